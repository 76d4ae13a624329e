package verb

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"medallion-bot/internal/command"
	"medallion-bot/internal/dag"
	"medallion-bot/internal/fault"
	"medallion-bot/internal/report"
	"medallion-bot/internal/store"
	"medallion-bot/internal/words"
)

func init() {
	register(Verb{Read: listRuns, Result: report.RunList{}, Spec: command.Spec{
		Verb: command.Runs, Rank: 110, Usage: "runs [JOB] [STATE] [from DAY to DAY] [limit N]", States: command.States(),
		Takes:   command.DayField | command.PageField,
		Summary: "List recent runs, or those of a period", Example: "runs medallion-tpch failed",
	}})
}

func listRuns(_ context.Context, req *Request) (reply report.Reply, err error) {
	cmd := req.Command
	limit, before, err := page(*cmd)
	if err != nil {
		return reply, err
	}
	asked, err := req.period()
	if err = fault.All(req.checkFilter(), err); err != nil {
		return reply, err
	}
	var list report.RunList
	err = req.View(func(tx *store.Tx) error {
		runs := asked.runs(tx)
		runs.before = min(runs.before, before)
		for run := range runs.headers(store.Filter{Job: cmd.Job, Status: dag.Status(cmd.Status)}) {
			if cmd.Day != "" && run.Day != cmd.Day {
				continue
			}
			if len(list.Runs) == limit {
				list.NextCursor = list.Runs[limit-1].ID
				break
			}
			list.Runs = append(list.Runs, *req.Reader.Run(run))
		}
		return nil
	})
	reply.Text = words.Count(len(list.Runs), words.Sentences(cmd.Status, "run")) + words.Labelled(" of", cmd.Job)
	reply.Text += words.Labelled(" for", cmd.Day) + words.If(asked.words != "", " started "+asked.words) + listEnding(len(list.Runs), list.NextCursor)
	if asked.words != "" && len(list.Runs) == 0 {
		reply.Text += " For the days that runs loaded, see `days " + cmp.Or(cmd.Job, "JOB") + "`."
	}
	reply.Result = list
	return reply, err
}

// checkFilter puts the job and day that narrow a list of runs or back-fills in their one spelling.
func (req *Request) checkFilter() error {
	var badStatus, badJob, badDay error
	cmd := req.Command
	if cmd.Status != "" && !slices.Contains(command.States(), cmd.Status) {
		badStatus = fault.New(fault.Invalid, "A run's status is one of %s.", strings.Join(command.States(), ", ")).At("status")
	}
	if cmd.Job != "" {
		if badJob = req.resolveJobName(); badJob != nil {
			badJob = fault.From(badJob).At("job")
		}
	}
	if cmd.Day != "" {
		_, badDay = readDay(&cmd.Day, "day")
	}
	return fault.All(badStatus, badJob, badDay)
}
