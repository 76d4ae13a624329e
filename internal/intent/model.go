// Package intent asks a language model to propose a command for free text, or to choose the few reads that answer it.
package intent

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"strconv"
	"strings"
	"time"

	openai "github.com/sashabaranov/go-openai"

	"medallion-bot/internal/command"
	"medallion-bot/internal/config"
)

const maxResponseBytes = 1 << 20

// Model is a configured language model.
type Model struct {
	client   *openai.Client
	name     string
	provider provider
	window   window
}

// New sends nothing.
func New(settings config.LLM) *Model {
	options := openai.DefaultConfig(settings.APIKey)
	if settings.BaseURL != "" {
		options.BaseURL = strings.TrimRight(settings.BaseURL, "/")
	}
	options.HTTPClient = boundedClient{}
	p := providers[settings.Server()]
	return &Model{client: openai.NewClientWithConfig(options), name: settings.Model, provider: p, window: newWindow(settings, p)}
}

// Check tries the model once, for `bot doctor`. The error says how to fix the fault.
func (m *Model) Check(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	talk := []openai.ChatCompletionMessage{{Role: openai.ChatMessageRoleUser, Content: "what jobs are there?"}}
	if _, failed := m.ask(ctx, &promptData{Verbs: command.Specs(), Now: time.Now()}, talk); failed != nil {
		return fmt.Errorf("the language model %s: %s", failed.what, failed.remedy)
	}
	return nil
}

// failure is why there is no proposal, in the bot's own words: a server's error text may repeat the key.
type failure struct{ what, remedy string }

var malformed = &failure{"gave an answer that is not a command", "choose a model and a server that support structured outputs (json_schema)"}

// ask gets one command, as a structured output. Tool calls are not used: some models lack them, and others have them only in another API.
func (m *Model) ask(ctx context.Context, data *promptData, talk []openai.ChatCompletionMessage) (proposal, *failure) {
	room := m.window.promptBytes
	for _, message := range talk {
		room -= len(message.Content)
	}
	prompt, failed := data.promptWithin(room)
	if failed != nil {
		return proposal{}, failed
	}
	request := openai.ChatCompletionRequest{
		Model:    m.name,
		Messages: append([]openai.ChatCompletionMessage{{Role: openai.ChatMessageRoleSystem, Content: prompt}}, talk...),
		ResponseFormat: &openai.ChatCompletionResponseFormat{
			Type:       openai.ChatCompletionResponseFormatTypeJSONSchema,
			JSONSchema: &openai.ChatCompletionResponseFormatJSONSchema{Name: "command", Schema: data.schema(), Strict: true},
		},
	}
	m.provider.tune(&request, m.window.answerTokens)
	response, err := m.client.CreateChatCompletion(ctx, request)
	if err != nil {
		return proposal{}, m.classify(err, response.Header())
	}
	if len(response.Choices) == 0 {
		return proposal{}, &failure{"gave no answer", "check that llm.base_url is an OpenAI-compatible server"}
	}
	switch choice := response.Choices[0]; {
	case choice.Message.Refusal != "" || choice.FinishReason == openai.FinishReasonContentFilter:
		return proposal{}, &failure{"declined to answer", "check the server's content filter"}
	case choice.FinishReason == openai.FinishReasonLength:
		return proposal{}, &failure{"was cut off before it finished", "choose a model that reasons less, or raise llm.context_tokens"}
	default:
		return decode(answerOf(choice.Message))
	}
}

// answerOf passes over a model's reasoning, which Databricks sends as another part of the content.
func answerOf(message openai.ChatCompletionMessage) string {
	answer := message.Content
	for _, part := range message.MultiContent {
		if part.Type == openai.ChatMessagePartTypeText {
			answer += part.Text
		}
	}
	return answer
}

func (m *Model) classify(err error, header http.Header) *failure {
	status := 0
	if apiErr, ok := errors.AsType[*openai.APIError](err); ok {
		status = apiErr.HTTPStatusCode
	} else if requestErr, ok := errors.AsType[*openai.RequestError](err); ok {
		status = requestErr.HTTPStatusCode
	}
	_, isNetwork := errors.AsType[net.Error](err)
	_, isTooLong := errors.AsType[*http.MaxBytesError](err)
	switch {
	case errors.Is(err, context.DeadlineExceeded) || errors.Is(err, context.Canceled):
		return &failure{"did not answer in time", fmt.Sprintf("choose a model that answers within %s", timeout)}
	case status == http.StatusTooManyRequests:
		what := "is over its rate limit or quota"
		if seconds, err := strconv.Atoi(header.Get("Retry-After")); err == nil && seconds > 0 {
			what += fmt.Sprintf(" for the next %d s", seconds)
		}
		return &failure{what, "wait, or raise the account's limit"}
	case status == http.StatusUnauthorized || status == http.StatusForbidden:
		return &failure{"did not accept the bot's key", "check llm.api_key"}
	case status == http.StatusNotFound:
		return &failure{"was not found on its server", "check llm.model, and that llm.base_url ends in " + m.provider.path}
	case status >= http.StatusInternalServerError:
		return &failure{fmt.Sprintf("is not working (HTTP %d)", status), "try again later"}
	case status != 0:
		return &failure{fmt.Sprintf("rejected the request (HTTP %d)", status), "check llm.provider, and " + malformed.remedy}
	case isTooLong:
		return &failure{fmt.Sprintf("sent more than the limit of %d MiB", maxResponseBytes>>20), "check that llm.base_url is an OpenAI-compatible server"}
	case isNetwork:
		return &failure{"could not be reached", "check llm.base_url and the network"}
	}
	return &failure{malformed.what, "check that llm.base_url is an OpenAI-compatible server, and llm.model a chat model"}
}

// boundedClient stops reading an answer that never ends.
type boundedClient struct{}

func (boundedClient) Do(request *http.Request) (*http.Response, error) {
	response, err := http.DefaultClient.Do(request)
	if err == nil {
		response.Body = http.MaxBytesReader(nil, response.Body, maxResponseBytes)
	}
	return response, err
}
