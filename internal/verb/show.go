package verb

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"medallion-bot/internal/command"
	"medallion-bot/internal/job"
	"medallion-bot/internal/report"
	"medallion-bot/internal/store"
	"medallion-bot/internal/words"
)

func init() {
	register(Verb{Read: show, Result: report.JobResult{}, Spec: command.Spec{
		Verb: command.Show, Rank: 140, Usage: "show JOB",
		Summary: "Show a job's parameters, schedule and graph", Example: "show medallion-tpch",
	}})
}

func show(_ context.Context, req *Request) (reply report.Reply, err error) {
	j, findErr := req.findJob()
	all, broken := req.Jobs.All()
	if findErr != nil {
		return req.showBroken(broken, findErr)
	}
	var shown report.Job
	err = req.View(func(tx *store.Tx) error {
		shown = describeJob(tx, req.Reader, j)
		shown.Lineage = graphOf(all, tx.Ledger()).trace(j.Name)
		return nil
	})
	if err != nil {
		return reply, err
	}
	shown.Tasks, shown.Source = report.Graph(j), req.Reader.Mask(req.Config.Redact(j.Source))
	reply.Result = report.JobResult{Job: &shown}
	reply.Text = fmt.Sprintf("%s has %s.", j.Name, words.Count(len(j.Tasks), "task"))
	return reply, nil
}

// showBroken also shows a job whose file is gone, if it was ever switched on.
func (req *Request) showBroken(broken []job.Broken, findErr error) (reply report.Reply, err error) {
	err = req.View(func(tx *store.Tx) error {
		found := req.gone(req.Command.Job)
		if at := slices.IndexFunc(broken, func(b job.Broken) bool { return strings.EqualFold(b.Name, found.Name) }); at >= 0 {
			found = broken[at]
		} else if !store.Schedules.Has(tx, found.Name) {
			return findErr
		}
		reply.Text, reply.Result = found.Name+" cannot run.", report.JobResult{Job: new(describeBrokenJob(tx, req.Reader, found))}
		return nil
	})
	return reply, err
}
