package verb

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"medallion-bot/internal/command"
	"medallion-bot/internal/fault"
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
	if findErr != nil && fault.From(findErr).Code == fault.NotFound {
		return reply, findErr
	}
	all, broken := req.Jobs.All()
	if findErr != nil {
		at := slices.IndexFunc(broken, func(b job.Broken) bool { return strings.EqualFold(b.Name, req.Command.Job) })
		if at < 0 {
			return reply, findErr
		}
		shown := req.Reader.BrokenJob(broken[at])
		return report.Reply{Text: shown.Name + " cannot run.", Result: report.JobResult{Job: &shown}}, nil
	}
	var shown report.Job
	err = req.View(func(tx *store.Tx) error {
		shown = summarise(tx, req.Reader, j)
		return nil
	})
	if err != nil {
		return reply, err
	}
	shown.Tasks, shown.Lineage, shown.Source = report.Graph(j), report.Trace(j, all), req.Reader.Mask(req.Config.Redact(j.Source))
	reply.Result = report.JobResult{Job: &shown}
	reply.Text = fmt.Sprintf("%s has %s.", j.Name, words.Count(len(j.Tasks), "task"))
	return reply, nil
}
