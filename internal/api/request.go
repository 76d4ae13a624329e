package api

import (
	"context"
	"encoding/json"
	"errors"
	"maps"
	"net/url"
	"slices"
	"strconv"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"medallion-bot/internal/api/httpkit"
	"medallion-bot/internal/command"
	"medallion-bot/internal/dispatch"
	"medallion-bot/internal/fault"
	"medallion-bot/internal/report"
	"medallion-bot/internal/sqltext"
)

const longestWait = time.Hour

// The parts of inputs are exported because huma fills them in by reflection.

// WithID is {id}.
type WithID struct {
	ID string `path:"id"`
}

// Waiting is ?wait=.
type Waiting struct {
	Wait patience `query:"wait" doc:"Hold the reply until the run or back-fill has ended, for at most this long: 30s, 5m, or seconds. Up to 1h."`
}

// Starting is what every request that changes something takes.
type Starting struct {
	Waiting
	Key string `header:"Idempotency-Key" maxLength:"255" doc:"A repeat with the same key and body does nothing again, and answers as the first did."`
}

// Paging is a page of a list.
type Paging struct {
	Limit  int    `query:"limit" minimum:"1" doc:"The most entries to return: 20 by default, 1000 at most"`
	Cursor string `query:"cursor" doc:"The next_cursor of the page before"`
}

type patience struct{ time.Duration }

func (p *patience) UnmarshalText(text []byte) (err error) {
	spelt := string(text)
	if _, err := strconv.ParseFloat(spelt, 64); err == nil {
		spelt += "s"
	}
	if p.Duration, err = time.ParseDuration(spelt); err != nil || p.Duration < 0 || p.Duration > longestWait {
		return errors.New("expected a length of time such as 30s, up to 1h")
	}
	return nil
}

// parameters are decoded one by one, so that a bad one can be named.
type parameters map[string]json.RawMessage

func (parameters) Schema(huma.Registry) *huma.Schema {
	return &huma.Schema{
		Type: huma.TypeObject, Nullable: true, AdditionalProperties: true,
		Description: "By name: text, a number, true, false or null. Numbers keep every digit.",
	}
}

func (p parameters) values() (sqltext.Values, error) {
	if len(p) == 0 {
		return nil, nil
	}
	values := make(sqltext.Values, len(p))
	for _, name := range slices.Sorted(maps.Keys(p)) {
		var value sqltext.Value
		if err := value.UnmarshalJSON(p[name]); err != nil {
			return nil, fault.New(fault.Invalid, "The parameter %q is not valid: %v.", name, err).At(name)
		}
		values[name] = value
	}
	return values, nil
}

// noFields is a body that may be left out, and is refused if it asks for anything.
type noFields struct{}

// ownedBy keeps one user's keys and conversations apart from everybody else's.
func ownedBy(caller dispatch.Caller, name string) string {
	if name == "" {
		return ""
	}
	return "api:" + url.QueryEscape(caller.Name) + ":" + name
}

// carryOut needs no further yes, since a route names exactly what to do.
func (s *server) carryOut(ctx context.Context, cmd command.Command, key string) (report.Reply, error) {
	caller := visitOf(ctx).caller
	answer := s.Dispatcher.Handle(ctx, dispatch.Request{Caller: caller, Command: &cmd, Key: ownedBy(caller, key), Yes: true})
	return answer, httpkit.Refusal(answer)
}

// read returns the result of a verb that changes nothing.
func read[Result any](ctx context.Context, s *server, cmd command.Command) (Result, error) {
	answer, err := s.carryOut(ctx, cmd, "")
	return report.ResultOf[Result](answer), err
}

// orEmpty makes an empty list [] in JSON.
func orEmpty[T any](list []T) []T {
	if list == nil {
		return []T{}
	}
	return list
}
