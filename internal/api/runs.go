package api

import (
	"context"

	"github.com/danielgtaylor/huma/v2"

	"medallion-bot/internal/command"
	"medallion-bot/internal/report"
	"medallion-bot/internal/report/picture"
)

const runsPath = "/api/lakeflow/runs"

func (s *server) runs() subjects[report.Run] {
	const misplaced = "That is a back-fill's id. Its routes are under " + backfillsPath + "."
	return subjects[report.Run]{s, "run", runsPath, misplaced, func(r report.Reply) *report.Run { return r.Run }}
}

func (s *server) addRunRoutes(api huma.API) {
	const run = "GET " + runsPath + "/{id}"
	runs := s.runs()
	add(api, route{pattern: "GET " + runsPath, id: "list-runs", summary: "List runs, newest first"}, s.listRuns)
	add(api, route{pattern: run, id: "get-run", summary: "A run with its tasks and statements"}, runs.get)
	add(api, route{pattern: run + "/explain", id: "explain-run", summary: "A run, and what differs from the last good one"}, s.explainRun)
	addOutput(api, route{pattern: run + "/events", id: "follow-run", summary: "The run after each change, until it ends",
		produces: "text/event-stream"}, runs.follow)
	addOutput(api, route{pattern: run + "/timeline.png", id: "draw-run", summary: "A run as a picture", produces: "image/png"}, s.drawRun)
	addChange[plainInput](api, runs, command.Cancel, "Cancel a run")
	addChange[answerInput](api, runs, command.Approve, "Say yes to the task that waits")
	addChange[answerInput](api, runs, command.Decline, "Say no to the task that waits")
	addChange[repairInput](api, runs, command.Rerun, "Run what failed, and what that held up")
	addChange[repairInput](api, runs, command.Reload, "Run every task again")
}

func (s *server) listRuns(ctx context.Context, in *struct {
	Job    string `query:"job"`
	Status string `query:"status" enum:"queued,running,completed,failed,cancelled"`
	Day    string `query:"day" doc:"Only the runs that load this day, YYYY-MM-DD"`
	DayRange
	Paging
}) (report.RunList, error) {
	list, err := read[report.RunList](ctx, s, command.Command{
		Verb: command.Runs, Job: in.Job, Status: in.Status, Day: in.Day, From: in.From, To: in.To, Limit: in.Limit, Cursor: in.Cursor,
	})
	list.Runs = orEmpty(list.Runs)
	return list, err
}

func (s *server) explainRun(ctx context.Context, in *WithID) (*report.Run, error) {
	if err := s.runs().checkID(in.ID); err != nil {
		return nil, err
	}
	answer, err := s.carryOut(ctx, command.Command{Verb: command.Explain, Run: in.ID}, "")
	return answer.Run, err
}

func (s *server) drawRun(ctx context.Context, in *WithID) (*huma.StreamResponse, error) {
	run, err := s.Dispatcher.Run(visitOf(ctx).caller, in.ID)
	if err != nil {
		return nil, err
	}
	image, _, err := picture.Timeline(run)
	if err != nil {
		s.Log.Error("a timeline could not be drawn", "run", run.ID, "error", err)
		return nil, err
	}
	return &huma.StreamResponse{Body: func(out huma.Context) {
		out.SetHeader("Content-Type", "image/png")
		_, _ = out.BodyWriter().Write(image) // only a client that has gone can fail it
	}}, nil
}
