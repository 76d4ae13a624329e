package report

import (
	"bytes"
	"cmp"
	"encoding/json"
	"reflect"
	"slices"
	"strings"

	"medallion-bot/internal/view"
)

// Result is what one verb answers with: a struct whose JSON keys join those of the Reply, and which says how it is shown.
type Result interface {
	View(view.Room) view.View
}

// The results that are one value under a key of its own.
type (
	PlanResult struct {
		*Plan `json:"plan"`
	}
	JobResult struct {
		*Job `json:"job"`
	}
	DaysResult struct {
		*Days `json:"days"`
	}
	RowsResult struct {
		*Rows `json:"rows"`
	}
)

// SignIn is a link to the pages.
type SignIn struct {
	Link string `json:"link"`
}

// View is the link.
func (s SignIn) View(view.Room) view.View {
	return view.View{view.Text{Line: view.Line{{Text: "Sign in to the run pages", URL: s.Link}}}}
}

// Received is a result that was read from JSON, by a process that need not know its type.
type Received struct {
	Keys  map[string]json.RawMessage
	Shown view.View // as the sender laid it out, if it sent that too
}

// View is what the sender gave.
func (r *Received) View(view.Room) view.View { return r.Shown }

// MarshalJSON writes the keys as they came.
func (r *Received) MarshalJSON() ([]byte, error) { return encode(r.Keys) }

// ResultOf returns a reply's result as a T. It is the zero T when the reply has none of T's keys.
func ResultOf[T any](r Reply) T {
	result, is := r.Result.(T)
	if !is {
		encoded, _ := encode(r.Result) // what cannot be a T gives the zero T
		_ = json.Unmarshal(encoded, &result)
	}
	return result
}

// ownKeys is a Reply without its methods.
type ownKeys Reply

// MarshalJSON writes the reply's keys and its result's as one object.
func (r Reply) MarshalJSON() ([]byte, error) {
	own, err := encode(ownKeys(r))
	if err != nil || r.Result == nil {
		return own, err
	}
	result, err := encode(r.Result)
	if err != nil || string(result) == "{}" {
		return own, err
	}
	return slices.Concat(own[:len(own)-1], []byte(","), result[1:]), nil
}

// UnmarshalJSON takes the keys that are not the reply's own as a *Received.
func (r *Reply) UnmarshalJSON(data []byte) error {
	var keys map[string]json.RawMessage
	if err := cmp.Or(json.Unmarshal(data, (*ownKeys)(r)), json.Unmarshal(data, &keys)); err != nil {
		return err
	}
	for field := range reflect.TypeFor[Reply]().Fields() {
		key, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		delete(keys, key)
	}
	if len(keys) > 0 {
		r.Result = &Received{Keys: keys}
	}
	return nil
}

// encode leaves the escaping of HTML to whoever encodes the reply.
func encode(value any) ([]byte, error) {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(value)
	return bytes.TrimSpace(out.Bytes()), err
}
