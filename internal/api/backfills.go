package api

import (
	"context"

	"github.com/danielgtaylor/huma/v2"

	"medallion-bot/internal/command"
	"medallion-bot/internal/report"
	"medallion-bot/internal/verb"
)

const backfillsPath = "/api/lakeflow/backfills"

func (s *server) backfills() subjects[report.Backfill] {
	const misplaced = "That is not a back-fill's id, which looks like b7."
	return subjects[report.Backfill]{s, "backfill", backfillsPath, misplaced, func(r report.Reply) *report.Backfill { return r.Backfill }}
}

func (s *server) addBackfillRoutes(api huma.API) {
	const backfill = "GET " + backfillsPath + "/{id}"
	backfills := s.backfills()
	add(api, route{pattern: "GET " + backfillsPath, id: "list-backfills", summary: "List back-fills, newest first"}, s.listBackfills)
	add(api, route{pattern: backfill, id: "get-backfill", summary: "A back-fill with the state of each day"}, backfills.get)
	addOutput(api, route{pattern: backfill + "/events", id: "follow-backfill", summary: "The back-fill after each change, until it ends",
		produces: "text/event-stream"}, backfills.follow)
	addChange[plainInput](api, backfills, command.Cancel, "Cancel a back-fill")
	addChange[answerInput](api, backfills, command.Approve, "Say yes to the task that waits")
	addChange[answerInput](api, backfills, command.Decline, "Say no to the task that waits")
	addChange[repairInput](api, backfills, command.Rerun, "Run the rest of a back-fill")
}

func (s *server) listBackfills(ctx context.Context, in *struct {
	Job    string `query:"job"`
	Status string `query:"status" enum:"running,completed,failed,cancelled"`
	Paging
}) (verb.BackfillList, error) {
	return read[verb.BackfillList](ctx, s, command.Command{Verb: command.Backfills, Job: in.Job, Status: in.Status, Limit: in.Limit, Cursor: in.Cursor})
}
