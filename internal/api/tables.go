package api

import (
	"context"

	"github.com/danielgtaylor/huma/v2"

	"medallion-bot/internal/command"
	"medallion-bot/internal/fault"
	"medallion-bot/internal/verb"
)

func (s *server) addTableRoutes(api huma.API) {
	add(api, route{pattern: "GET /api/lakeflow/tables", id: "list-tables", summary: "The tables that jobs write, the least sound first"}, s.listTables)
	add(api, route{pattern: "GET /api/lakeflow/tables/{name}", id: "get-table", summary: "A table with its lineage, checks and columns"}, s.getTable)
	add(api, route{pattern: "POST /api/lakeflow/tables/{name}/accept", id: "accept-table", summary: "Declare a table sound"}, s.acceptTable)
}

func (s *server) listTables(ctx context.Context, in *struct {
	Word  string `query:"word" doc:"A part of a table's, datasource's or job's name"`
	State string `query:"state" enum:"ok,stale,unchecked,partial,unknown"`
}) (verb.TableList, error) {
	return read[verb.TableList](ctx, s, command.Command{Verb: command.Tables, Word: in.Word, Status: in.State})
}

func (s *server) getTable(ctx context.Context, in *struct {
	Name string `path:"name" doc:"Any end of the table's name that only it has"`
}) (*verb.TableDetail, error) {
	found, err := read[verb.TableResult](ctx, s, command.Command{Verb: command.Table, Table: in.Name})
	if err == nil && found.Table == nil {
		err = fault.New(fault.NotFound, "%.200q is a schema, not a table. /tables?word= lists a schema's tables.", in.Name).At("table")
	}
	return found.Table, err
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

func (s *server) acceptTable(ctx context.Context, in *acceptInput) (acceptedTable, error) {
	answer, err := s.carryOut(ctx, command.Command{Verb: command.Accept, Table: in.Name}, in.Key)
	accepted := acceptedTable{Text: answer.Text, Blocked: []string{}}
	for _, offer := range answer.Actions {
		if offer.Command.Verb == command.Rerun {
			accepted.Blocked = append(accepted.Blocked, offer.Command.Run)
		}
	}
	return accepted, err
}
