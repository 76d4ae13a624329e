package verb

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"medallion-bot/internal/command"
	"medallion-bot/internal/job"
	"medallion-bot/internal/report"
	"medallion-bot/internal/runner"
	"medallion-bot/internal/sqltext"
	"medallion-bot/internal/store"
	"medallion-bot/internal/tables"
	"medallion-bot/internal/task"
	"medallion-bot/internal/words"
)

func init() {
	register(Verb{Read: plan, Result: report.PlanResult{}, Spec: command.Spec{
		Verb: command.Plan, Rank: 20, Usage: "plan JOB [with NAME = VALUE, …] [only TASK | from TASK | through TASK]",
		Summary: "Show the tasks and SQL of a run, and send nothing", Example: "plan medallion-tpch with day = 1995-03-15",
	}})
}

func plan(_ context.Context, req *Request) (reply report.Reply, err error) {
	j, run, err := req.newRun()
	if err != nil {
		return reply, err
	}
	var footprint *tables.Footprint
	if err := req.View(func(tx *store.Tx) error {
		footprint = tables.NewFootprint(j, tx.Ledger())
		err := runner.Prepare(tx, j, run)
		for _, hold := range runner.Holds(tx, j, run) {
			run.Note(fmt.Sprintf("It would be blocked: %s is %s, since %s.", hold.Table.Name, hold.State, hold.Cause()))
		}
		return err
	}); err != nil {
		return reply, err
	}
	planned, err := report.NewPlan(footprint, run, time.Now().UTC(), func(spec *job.Task, scope sqltext.Scope) []string {
		work := req.Work(spec, scope)
		i, _ := j.TaskIndex(spec.Name)
		work.CheckOnly = run.Tasks[i].CheckOnly
		return task.Plan(work)
	})
	if err != nil {
		return reply, err
	}
	running, reader := 0, req.Reader
	for _, task := range planned.Tasks {
		for i, sql := range task.Statements {
			task.Statements[i] = reader.Mask(sql)
		}
		if !task.Skipped {
			running++
		}
	}
	reply.Result = report.PlanResult{Plan: planned}
	reply.Text = fmt.Sprintf("%s would run %s. Nothing was sent.", j.Name, words.Count(running, "task"))
	if reason := cmp.Or(runner.Unauthorised(req.Config, j), footprint.Misordered(run)); reason != "" {
		reply.Text = words.Sentences(j.Name+" would fail before its first task.", reason, "Nothing was sent.")
		return reply, nil
	}
	start := *req.Command
	start.Verb, start.Version = command.Run, j.Version
	reply.Actions = []report.Action{{Label: "Run it", Command: start}}
	return reply, nil
}
