package api

import (
	"context"
	"net/http"

	"github.com/danielgtaylor/huma/v2"

	"medallion-bot/internal/command"
	"medallion-bot/internal/report"
)

type repairRequest struct {
	Anyway bool `json:"anyway,omitempty" doc:"Build on tables that hold up other jobs, and leave the result unchecked"`
}

type repairInput struct {
	WithID
	Starting
	Body *repairRequest
}

func (s *server) repairRun(verb command.Verb) func(context.Context, *repairInput) (*accepted[*report.Run], error) {
	return func(ctx context.Context, in *repairInput) (*accepted[*report.Run], error) {
		answer, err := s.carryOutOnRun(ctx, command.Command{Verb: verb, Run: in.ID, Anyway: in.Body != nil && in.Body.Anyway}, in.Key)
		if err != nil {
			return nil, err
		}
		return s.acceptRun(ctx, answer, in.Wait)
	}
}

func (s *server) addAcceptRoute(api huma.API) {
	add(api, route{pattern: "POST /api/lakeflow/tables/{name}/accept", id: "accept-table", summary: "Declare a table sound", status: http.StatusOK}, s.acceptTable)
}

type acceptInput struct {
	Name string `path:"name" doc:"Any end of the table's name that only it has"`
	Key  string `header:"Idempotency-Key" maxLength:"255" doc:"A repeat with the same key accepts nothing again."`
	Body *noFields
}

type acceptedTable struct {
	Text    string   `json:"text" doc:"What was in doubt"`
	Blocked []string `json:"blocked_runs" doc:"The runs that the table held up, which may now be re-run"`
}

func (s *server) acceptTable(ctx context.Context, in *acceptInput) (*reply[acceptedTable], error) {
	answer, err := s.carryOut(ctx, command.Command{Verb: command.Accept, Table: in.Name}, in.Key)
	if err != nil {
		return nil, err
	}
	accepted := acceptedTable{Text: answer.Text, Blocked: []string{}}
	for _, offer := range answer.Actions {
		if offer.Command.Verb == command.Rerun {
			accepted.Blocked = append(accepted.Blocked, offer.Command.Run)
		}
	}
	return &reply[acceptedTable]{accepted}, nil
}
