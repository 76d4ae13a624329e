package intent_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"regexp"
	"slices"
	"testing"

	"medallion-bot/internal/config"
	"medallion-bot/internal/intent"
)

const apiKey = "sk-plum-tree-7"

type chatRequest struct {
	Model    string `json:"model"`
	Messages []struct {
		Role    string `json:"role"`
		Content string `json:"content"`
	} `json:"messages"`
	Stream              bool `json:"stream"`
	MaxCompletionTokens int  `json:"max_completion_tokens"`
	ResponseFormat      struct {
		Type       string `json:"type"`
		JSONSchema struct {
			Name   string `json:"name"`
			Strict bool   `json:"strict"`
			Schema node   `json:"schema"`
		} `json:"json_schema"`
	} `json:"response_format"`
}

// node has only the keywords that strict mode allows, so allOf, not, if and nullable fail to decode.
type node struct {
	Type                 string          `json:"type"`
	Enum                 []string        `json:"enum"`
	AnyOf                []node          `json:"anyOf"`
	Items                *node           `json:"items"`
	Properties           map[string]node `json:"properties"`
	Required             []string        `json:"required"`
	AdditionalProperties *bool           `json:"additionalProperties"`
}

func (n node) check(depth int, enums *int) error {
	*enums += len(n.Enum)
	switch {
	case depth > 10 || *enums > 1000:
		return errors.New("too deep, or too many enum values")
	case (n.Type == "") == (n.AnyOf == nil) || n.Type == "array" && n.Items == nil || n.Enum != nil && len(n.Enum) == 0:
		return errors.New("incomplete schema")
	case n.Type == "object" && (n.AdditionalProperties == nil || *n.AdditionalProperties):
		return errors.New("additionalProperties must be false")
	case !slices.Equal(slices.Sorted(maps.Keys(n.Properties)), slices.Sorted(slices.Values(n.Required))):
		return errors.New("every property must be required")
	}
	children := slices.AppendSeq(slices.Clone(n.AnyOf), maps.Values(n.Properties))
	if n.Items != nil {
		children = append(children, *n.Items)
	}
	for _, child := range children {
		if err := child.check(depth+1, enums); err != nil {
			return err
		}
	}
	return nil
}

func (r *chatRequest) read(request *http.Request) error {
	decoder := json.NewDecoder(request.Body)
	decoder.DisallowUnknownFields() // temperature and max_tokens, which reasoning models refuse
	if err := decoder.Decode(r); err != nil {
		return err
	}
	format := r.ResponseFormat.JSONSchema
	switch {
	case request.Method != http.MethodPost || request.URL.Path != "/v1/chat/completions" || request.Header.Get("Authorization") != "Bearer "+apiKey:
		return errors.New("wrong method, path or key")
	case r.ResponseFormat.Type != "json_schema" || !format.Strict || !regexp.MustCompile(`^[A-Za-z0-9_-]{1,64}$`).MatchString(format.Name):
		return errors.New("not a strict, named json_schema")
	case format.Schema.Type != "object":
		return errors.New("the root must be an object")
	}
	return format.Schema.check(1, new(0))
}

// fake starts a server that fails the test on what OpenAI rejects. It returns a model for it, and the last request.
func fake(t *testing.T, respond http.HandlerFunc) (*intent.Model, *chatRequest) {
	t.Helper()
	var last chatRequest
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		last = chatRequest{}
		if err := last.read(r); err != nil {
			t.Errorf("OpenAI would reject the request: %v", err)
			w.WriteHeader(http.StatusBadRequest)
			return
		}
		respond(w, r)
	}))
	t.Cleanup(server.Close)
	return intent.New(config.LLM{Model: "gpt-5", APIKey: apiKey, BaseURL: server.URL + "/v1/"}), &last
}

func sends(status int, body string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Retry-After", "7")
		w.WriteHeader(status)
		fmt.Fprint(w, body)
	}
}

func answers(content string) http.HandlerFunc {
	return sends(http.StatusOK, fmt.Sprintf(`{"choices": [{"finish_reason": "stop", "message": {"role": "assistant", "content": %q}}]}`, content))
}
