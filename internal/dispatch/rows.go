package dispatch

import (
	"context"
	"fmt"
	"slices"
	"time"

	"medallion-bot/internal/dag"
	"medallion-bot/internal/engine"
	"medallion-bot/internal/fault"
	"medallion-bot/internal/job"
	"medallion-bot/internal/pattern"
	"medallion-bot/internal/report"
	"medallion-bot/internal/runner"
	"medallion-bot/internal/sqltext"
	"medallion-bot/internal/store"
)

const (
	fewRows     = 10
	rowsTimeout = 2 * time.Minute
)

// rows shows an admin a few of the rows that broke a rule. The request is audited before the query is sent; the rows are never stored.
func (d *Dispatcher) rows(ctx context.Context, x *exchange) (report.Reply, error) {
	reply := report.Reply{Outcome: report.Answered, Private: true}
	if _, err := d.locate(x); err != nil {
		return reply, err
	}
	var run *dag.Run
	var source string
	if err := d.view(func(tx *store.Tx) error {
		found, err := findSubject(tx, x.command.Run)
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
	spec, query, err := d.brokenRowsQuery(run, source)
	if err != nil || x.DryRun {
		reply.Text = "Dry run: the rows were not read."
		return reply, err
	}
	if err := d.runner.Do(ctx, func(s *runner.Step) error { d.write(s, x, reply, x.command.Run); return nil }); err != nil {
		return reply, err
	}
	ctx, cancel := context.WithTimeout(ctx, rowsTimeout)
	defer cancel()
	result, err := d.runner.Query(ctx, spec.Datasource, engine.Statement{SQL: query, KeepRows: fewRows})
	if err != nil { // it may quote values, so it goes to the asker alone and not to the audit
		reply.Outcome, reply.Code = report.Refused, fault.Unavailable
		reply.Text = "The rows could not be read: " + clip(d.reader(x.Caller).Mask(d.config.Redact(err.Error())))
		return reply, nil //nolint:nilerr // the reply carries it
	}
	reply.Rows = &report.Rows{Rows: result.Rows}
	for _, column := range result.Columns {
		reply.Rows.Columns = append(reply.Rows.Columns, column.Name)
	}
	reply.Text = fmt.Sprintf("Rows that break the rule in %s now (at most %d), for you alone.", spec.Name, fewRows)
	if len(result.Rows) == 0 {
		reply.Text = "No row breaks the rule in " + spec.Name + " any more."
	}
	return reply, nil
}

func (d *Dispatcher) brokenRowsQuery(run *dag.Run, source string) (*job.Task, string, error) {
	at := slices.IndexFunc(run.Tasks, func(t dag.Task) bool { return t.Failure != nil && t.Failure.Class == dag.RuleFailed })
	if at < 0 {
		return nil, "", fault.New(fault.Conflict, "No rule failed in run %d, so there are no rows to show.", run.ID)
	}
	task := &run.Tasks[at]
	if !d.config.Datasources[task.Failure.Datasource].ShowRows {
		return nil, "", fault.New(fault.Forbidden, "The datasource %s does not have `show_rows: true` in bot.yaml.", task.Failure.Datasource)
	}
	j, err := d.jobs.Find(run.Job)
	if err != nil || j.Version != run.Version {
		j, err = job.RestoreAsWritten(source, d.jobs.Environment())
	}
	if err != nil {
		return nil, "", fault.New(fault.Conflict, "The job as run %d had it no longer loads: %v", run.ID, err)
	}
	at, _ = j.TaskIndex(task.Name) // it is the run's own version
	spec := j.Tasks[at]
	var query string
	var ok bool
	if spec.Type != job.SQLTask {
		query, ok = pattern.BrokenRows(d.runner.Work(spec, dag.New(j, run).Scope()), fewRows)
	} else if k := slices.IndexFunc(task.Statements, func(s dag.Statement) bool { return s.Failure != nil && s.Failure.Class == dag.RuleFailed }); k >= 0 {
		query, ok = sqltext.BrokenRows(task.Statements[k].SQL, spec.Dialect, fewRows)
	}
	if !ok {
		return nil, "", fault.New(fault.Conflict,
			"The rule in %s does not single out rows. One of the form SELECT assert_true(count(*) = 0, …) FROM … WHERE … does.", spec.Name)
	}
	return spec, query, nil
}
