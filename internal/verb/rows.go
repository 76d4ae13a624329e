package verb

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"medallion-bot/internal/command"
	"medallion-bot/internal/dag"
	"medallion-bot/internal/engine"
	"medallion-bot/internal/fault"
	"medallion-bot/internal/job"
	"medallion-bot/internal/pii"
	"medallion-bot/internal/report"
	"medallion-bot/internal/runner"
	"medallion-bot/internal/sqltext"
	"medallion-bot/internal/store"
	"medallion-bot/internal/tables"
	"medallion-bot/internal/task"
	"medallion-bot/internal/words"
)

func init() {
	register(Verb{Read: rows, Result: report.RowsResult{}, Spec: command.Spec{
		Verb: command.Rows, Rank: 100, Usage: "rows RUN|JOB", Right: command.Inspect,
		Summary: "Show a few of the rows that broke a rule", Example: "rows 42", Title: "The rows at fault",
	}})
}

const (
	fewRows     = 10
	rowsTimeout = 2 * time.Minute
)

// rows shows an admin a few of the rows that failed a rule, or else of those that expect dropped.
// The request is audited before the query is sent; the rows are never stored.
func rows(ctx context.Context, req *Request) (report.Reply, error) {
	reply := report.Reply{Private: true}
	if _, err := req.resolveSubject(latestRun); err != nil {
		return reply, err
	}
	var run *dag.Run
	var source string
	if err := req.View(func(tx *store.Tx) error {
		found, err := FindSubject(tx, req.Command.Run)
		if err != nil {
			return err
		}
		run = found.currentRun(tx)
		source, _ = store.Versions.Get(tx, store.Within(run.Job, run.Version))
		return nil
	}); err != nil {
		return reply, err
	}
	sample, err := req.sampleOf(run, source)
	if err != nil || req.DryRun {
		reply.Text = "Dry run: the rows were not read."
		return reply, err
	}
	if err := req.Audit(ctx, req.Command.Run); err != nil {
		return reply, err
	}
	ctx, cancel := context.WithTimeout(ctx, rowsTimeout)
	defer cancel()
	ask := req.asker(ctx, sample.datasource)
	screen, err := req.piiScreen(sample, ask)
	if err != nil {
		return reply, err
	}
	result, err := sample.read(func(statement engine.Statement) (engine.Result, error) { return ask(statement.SQL, statement.KeepRows) })
	if err != nil {
		return req.readFailure(err, screen.Names != nil), nil
	}
	reply.Result = report.RowsResult{Rows: shownRows(result, screen)}
	reply.Text = fmt.Sprintf("%s now (at most %d), for you alone.", sample.title, fewRows)
	if len(result.Rows) == 0 {
		reply.Text = sample.none
	}
	return reply, nil
}

func (req *Request) asker(ctx context.Context, datasource string) engine.Ask {
	return func(sql string, keep int) (engine.Result, error) { return req.Query(ctx, datasource, sql, keep) }
}

// piiScreen works out which columns to mask, from the author's SQL. The SQL that the bot wraps around it renames no column.
func (req *Request) piiScreen(s sample, ask engine.Ask) (pii.Screen, error) {
	jobs, _ := req.Jobs.All()
	var t pii.Task
	var tags *pii.Tags
	if err := req.View(func(tx *store.Tx) error {
		i, _ := s.job.TaskIndex(s.task)
		t, tags = pii.TaskOf(tables.NewFootprint(s.job, tx.Ledger()), tx.Ledger(), i), Tags(tx, jobs)
		return nil
	}); err != nil {
		return pii.Screen{}, err
	}
	return t.Screen(tags, ask, s.derived...), nil
}

func shownRows(result engine.Result, screen pii.Screen) *report.Rows {
	names := words.Each(result.Columns, func(c engine.Column) string { return c.Name })
	return &report.Rows{Columns: names, Masked: screen.Apply(result), Rows: append([][]sqltext.Value{}, result.Rows...)}
}

// readFailure gives the engine's error to the asker alone, and not to the audit, since it may quote values.
// If those may be personal, it gives only the SQLSTATE.
func (req *Request) readFailure(err error, personal bool) report.Reply {
	why := command.Clip(req.Reader.Mask(req.Config.Redact(err.Error())))
	if failure, _ := errors.AsType[*engine.Error](err); personal && failure != nil && !strings.HasPrefix(failure.Code, "42") && failure.Code != "" {
		why = "the engine's text may quote personal data. Its SQLSTATE is " + failure.Code + "."
	}
	return report.Reply{Outcome: report.Refused, Code: fault.Unavailable, Private: true, Text: "The rows could not be read: " + why}
}

func (req *Request) showsRows(datasource string) error {
	if !req.Config.Datasources[datasource].ShowRows {
		return fault.New(fault.Forbidden, "The datasource %s does not have `show_rows: true` in bot.yaml.", datasource)
	}
	return nil
}

type querier = func(engine.Statement) (engine.Result, error)

// sample is the rows to show for a run.
type sample struct {
	job              *job.Job
	task, datasource string
	derived          []string // the query, where it is cut from a rule of the author's
	read             func(querier) (engine.Result, error)
	title, none      string
}

func (req *Request) sampleOf(run *dag.Run, source string) (sample, error) {
	j, err := req.Jobs.Find(run.Job)
	if err != nil || j.Version != run.Version {
		j, err = job.RestoreAsWritten(source, req.Jobs.Environment())
	}
	if err != nil {
		return sample{}, fault.New(fault.Conflict, "The job as run %d had it no longer loads: %v", run.ID, err)
	}
	ran, spec := taskWithRows(run, j)
	if ran == nil {
		return sample{}, fault.New(fault.Conflict, "No rule failed or dropped a row in run %d, so there are no rows to show.", run.ID)
	}
	if err := req.showsRows(spec.Datasource); err != nil {
		return sample{}, err
	}
	work := req.Work(spec, dag.New(j, run).Scope())
	if dropper, drops := spec.Body.(task.RowDropper); drops && !failedRule(ran.Failure) {
		return sample{
			job: j, task: spec.Name, datasource: spec.Datasource,
			read:  func(query querier) (engine.Result, error) { return dropper.DroppedRows(work, fewRows, query) },
			title: "Rows that " + spec.Name + " has dropped, as of",
			none:  spec.Name + " has no dropped rows now.",
		}, nil
	}
	sql, ok := runner.BrokenRows(spec, work, ran, fewRows)
	if !ok {
		return sample{}, fault.New(fault.Conflict,
			"The rule in %s does not single out rows. One of the form SELECT assert_true(count(*) = 0, …) FROM … WHERE … does.", spec.Name)
	}
	var derived []string
	if spec.Body == nil {
		derived = []string{sql}
	}
	return sample{
		job: j, task: spec.Name, datasource: spec.Datasource, derived: derived,
		read: func(query querier) (engine.Result, error) {
			return query(engine.Statement{SQL: sql, KeepRows: fewRows})
		},
		title: "Rows that break the rule in " + spec.Name,
		none:  "No row breaks the rule in " + spec.Name + " any more.",
	}, nil
}

func failedRule(failure *dag.Failure) bool { return failure != nil && failure.Class == dag.RuleFailed }

// taskWithRows is the first task that failed a rule, or else that dropped rows, or else that may have dropped some in earlier runs.
func taskWithRows(run *dag.Run, j *job.Job) (*dag.Task, *job.Task) {
	counted := func(t *dag.Task, spec *job.Task) bool {
		_, drops := spec.Body.(task.RowDropper)
		return drops && t.Output["dropped"].Raw != ""
	}
	for _, has := range []func(*dag.Task, *job.Task) bool{
		func(t *dag.Task, _ *job.Task) bool { return failedRule(t.Failure) },
		func(t *dag.Task, spec *job.Task) bool { return counted(t, spec) && t.Output["dropped"].Raw != "0" },
		counted,
	} {
		for i := range run.Tasks {
			at, _ := j.TaskIndex(run.Tasks[i].Name) // it is the run's own version
			if has(&run.Tasks[i], j.Tasks[at]) {
				return &run.Tasks[i], j.Tasks[at]
			}
		}
	}
	return nil, nil
}
