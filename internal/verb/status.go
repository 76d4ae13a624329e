package verb

import (
	"context"
	"fmt"

	"medallion-bot/internal/command"
	"medallion-bot/internal/report"
	"medallion-bot/internal/store"
)

func init() {
	register(Verb{Read: status, Spec: command.Spec{
		Verb: command.Status, Rank: 70, Usage: "status RUN|JOB",
		Summary: "Show how a run stands", Example: "status medallion-tpch",
	}})
	register(Verb{Read: status, Spec: command.Spec{
		Verb: command.Timeline, Rank: 90, Usage: "timeline RUN|JOB", Export: command.Picture,
		Summary: "Draw a run as a picture", Example: "timeline 42",
	}})
}

func status(_ context.Context, req *Request) (reply report.Reply, err error) {
	if _, err := req.resolveSubject(latestRun); err != nil {
		if _, unknown := req.Jobs.Find(req.Command.Job); req.Command.Run == "" && unknown == nil {
			return report.Reply{Text: err.Error()}, nil // that a job has not run is an answer
		}
		return reply, err
	}
	err = req.View(func(tx *store.Tx) (err error) {
		reply, err = ReadSubject(tx, req.Reader, req.Command.Run)
		AddRisk(tx, req.Jobs, reply.Run)
		return err
	})
	if b := reply.Backfill; b != nil {
		reply.Text = fmt.Sprintf("Back-fill %s of %s is %s.", b.ID, b.Job, b.Status)
	} else if r := reply.Run; r != nil {
		reply.Text = fmt.Sprintf("Run %s of %s: %s.", r.ID, r.Job, r.Summary)
	}
	if id, state := reply.Subject(); id != "" && !state.Ended() && req.InChannel {
		reply.Actions = []report.Action{{Label: "Tell me when it ends", Command: command.Command{Verb: command.Watch, Run: id}}}
	}
	return reply, err
}
