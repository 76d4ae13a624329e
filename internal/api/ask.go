package api

import (
	"context"
	"reflect"
	"strings"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"medallion-bot/internal/api/httpkit"
	"medallion-bot/internal/dispatch"
	"medallion-bot/internal/fault"
	"medallion-bot/internal/report"
	"medallion-bot/internal/verb"
)

func (s *server) addAskRoutes(api huma.API) {
	add(api, route{pattern: "POST /api/ask", id: "ask", summary: "Ask in words, as in chat"}, s.ask)
	add(api, route{pattern: "POST /api/pending/{id}", id: "decide", summary: "Say yes or no to a command that waits for it"}, s.decide)

	// A reply also has the keys of its verb's result.
	schemas := api.OpenAPI().Components.Schemas
	keys := schemas.Schema(reflect.TypeFor[report.Reply](), false, "").Properties
	for _, v := range append(verb.All(), verb.Verb{Result: report.Answers{}}) {
		if v.Result != nil {
			for field := range reflect.TypeOf(v.Result).Fields() {
				key, _, _ := strings.Cut(field.Tag.Get("json"), ",")
				keys[key] = huma.SchemaFromField(schemas, field, "")
			}
		}
	}
}

type askRequest struct {
	Text         string `json:"text"`
	DryRun       bool   `json:"dry_run,omitempty" doc:"Say what would happen, and change nothing"`
	Yes          bool   `json:"yes,omitempty" doc:"Confirm in advance"`
	Conversation string `json:"conversation,omitempty" maxLength:"255" doc:"Requests that share it can answer the bot's questions and refer to its last run"`
	Timezone     string `json:"timezone,omitempty" maxLength:"64" doc:"For relative dates, such as Europe/Madrid. UTC by default."`
}

func (s *server) ask(ctx context.Context, in *struct {
	Starting
	Body askRequest
}) (report.Reply, error) {
	caller := visitOf(ctx).caller
	zone, err := time.LoadLocation(in.Body.Timezone)
	if err != nil {
		return report.Reply{}, fault.New(fault.Invalid, "%q is not a time zone. Use a name such as Europe/Madrid.", in.Body.Timezone).At("timezone")
	}
	caller.Zone = zone
	return s.converse(ctx, in.Wait, s.Dispatcher.Handle(ctx, dispatch.Request{
		Caller: caller, Text: in.Body.Text, DryRun: in.Body.DryRun, Yes: in.Body.Yes,
		Key: ownedBy(caller, in.Key), Conversation: ownedBy(caller, in.Body.Conversation),
	}))
}

type decision struct {
	Yes          bool   `json:"yes"`
	Conversation string `json:"conversation,omitempty" maxLength:"255" doc:"The conversation in which it was asked"`
}

func (s *server) decide(ctx context.Context, in *struct {
	WithID
	Waiting
	Body decision
}) (report.Reply, error) {
	caller := visitOf(ctx).caller
	request := dispatch.Request{Caller: caller, Conversation: ownedBy(caller, in.Body.Conversation)}
	answer := s.Dispatcher.Decide(ctx, request, in.ID, in.Body.Yes)
	if answer.Code == fault.NotFound {
		return answer, httpkit.Refusal(answer)
	}
	return s.converse(ctx, in.Wait, answer)
}

// converse passes a reply on whatever its outcome, unless the fault lies with the caller or the bot rather than with the words.
func (s *server) converse(ctx context.Context, wait patience, answer report.Reply) (report.Reply, error) {
	if err := httpkit.Refusal(answer); err != nil && !aboutTheWords(fault.From(err)) {
		return answer, err
	}
	return s.settle(ctx, answer, wait), nil
}

func aboutTheWords(refusal *fault.Error) bool {
	switch refusal.Code {
	case fault.Invalid, fault.Unclear, fault.NotFound:
		return true
	case fault.Conflict:
		return refusal.Field != "Idempotency-Key"
	case fault.Forbidden, fault.Limit, fault.Unavailable, fault.Internal:
	}
	return false
}
