package verb

import (
	"context"
	"fmt"
	"slices"
	"time"

	"medallion-bot/internal/command"
	"medallion-bot/internal/dag"
	"medallion-bot/internal/fault"
	"medallion-bot/internal/job"
	"medallion-bot/internal/report"
	"medallion-bot/internal/sqltext"
	"medallion-bot/internal/store"
	"medallion-bot/internal/task"
)

func init() {
	register(Verb{Read: rows, Result: report.RowsResult{}, Spec: command.Spec{
		Verb: command.Rows, Rank: 100, Usage: "rows RUN|JOB", Right: command.Inspect,
		Summary: "Show a few of the rows that broke a rule", Example: "rows 42",
	}})
}

const (
	fewRows     = 10
	rowsTimeout = 2 * time.Minute
)

// rows shows an admin a few of the rows that broke a rule. The request is audited before the query is sent; the rows are never stored.
func rows(ctx context.Context, req *Request) (report.Reply, error) {
	reply := report.Reply{Private: true}
	if _, err := req.locate(latestRun); err != nil {
		return reply, err
	}
	var run *dag.Run
	var source string
	if err := req.View(func(tx *store.Tx) error {
		found, err := FindSubject(tx, req.Command.Run)
		if err != nil {
			return err
		}
		if found.backfill != nil {
			run = tx.Run(found.backfill.Current)
		} else {
			run = tx.Run(found.run.ID)
		}
		source, _ = store.Versions.Get(tx, store.Within(run.Job, run.Version))
		return nil
	}); err != nil {
		return reply, err
	}
	spec, query, err := req.brokenRowsQuery(run, source)
	if err != nil || req.DryRun {
		reply.Text = "Dry run: the rows were not read."
		return reply, err
	}
	if err := req.Audit(ctx, req.Command.Run); err != nil {
		return reply, err
	}
	ctx, cancel := context.WithTimeout(ctx, rowsTimeout)
	defer cancel()
	result, err := req.Query(ctx, spec.Datasource, query, fewRows)
	if err != nil { // it may quote values, so it goes to the asker alone and not to the audit
		reply.Outcome, reply.Code = report.Refused, fault.Unavailable
		reply.Text = "The rows could not be read: " + command.Clip(req.Reader.Mask(req.Config.Redact(err.Error())))
		return reply, nil //nolint:nilerr // the reply carries it
	}
	found := &report.Rows{Rows: result.Rows}
	reply.Result = report.RowsResult{Rows: found}
	for _, column := range result.Columns {
		found.Columns = append(found.Columns, column.Name)
	}
	reply.Text = fmt.Sprintf("Rows that break the rule in %s now (at most %d), for you alone.", spec.Name, fewRows)
	if len(result.Rows) == 0 {
		reply.Text = "No row breaks the rule in " + spec.Name + " any more."
	}
	return reply, nil
}

func (req *Request) brokenRowsQuery(run *dag.Run, source string) (*job.Task, string, error) {
	at := slices.IndexFunc(run.Tasks, func(t dag.Task) bool { return t.Failure != nil && t.Failure.Class == dag.RuleFailed })
	if at < 0 {
		return nil, "", fault.New(fault.Conflict, "No rule failed in run %d, so there are no rows to show.", run.ID)
	}
	failed := &run.Tasks[at]
	if !req.Config.Datasources[failed.Failure.Datasource].ShowRows {
		return nil, "", fault.New(fault.Forbidden, "The datasource %s does not have `show_rows: true` in bot.yaml.", failed.Failure.Datasource)
	}
	j, err := req.Jobs.Find(run.Job)
	if err != nil || j.Version != run.Version {
		j, err = job.RestoreAsWritten(source, req.Jobs.Environment())
	}
	if err != nil {
		return nil, "", fault.New(fault.Conflict, "The job as run %d had it no longer loads: %v", run.ID, err)
	}
	at, _ = j.TaskIndex(failed.Name) // it is the run's own version
	spec := j.Tasks[at]
	var query string
	var ok bool
	if finder, finds := spec.Body.(task.RowFinder); finds {
		query, ok = finder.BrokenRows(req.Work(spec, dag.New(j, run).Scope()), fewRows)
	} else if k := slices.IndexFunc(failed.Statements, func(s dag.Statement) bool { return s.Failure != nil && s.Failure.Class == dag.RuleFailed }); k >= 0 && spec.Body == nil {
		query, ok = sqltext.BrokenRows(failed.Statements[k].SQL, spec.Dialect, fewRows)
	}
	if !ok {
		return nil, "", fault.New(fault.Conflict,
			"The rule in %s does not single out rows. One of the form SELECT assert_true(count(*) = 0, …) FROM … WHERE … does.", spec.Name)
	}
	return spec, query, nil
}
