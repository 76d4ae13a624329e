package jobtest

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"medallion-bot/internal/config"
	"medallion-bot/internal/dag"
	"medallion-bot/internal/engine"
	"medallion-bot/internal/job"
	"medallion-bot/internal/pii"
	"medallion-bot/internal/runner"
	"medallion-bot/internal/store"
	"medallion-bot/internal/task/ingest"
	"medallion-bot/internal/verb"
)

// Status is how a test came out.
type Status string

const (
	Passed Status = "passed"
	Failed Status = "failed"
	Broken Status = "error" // it could not be run
)

// Result is one test's outcome.
type Result struct {
	Name    string  `json:"name"`
	Job     string  `json:"job,omitempty"`
	File    string  `json:"file"`
	Line    int     `json:"line,omitempty"`
	Status  Status  `json:"status"`
	Message string  `json:"message,omitempty"`
	Seconds float64 `json:"seconds"`
}

// Bench runs tests. Each has a runner and a store of its own, and no way in: so no trigger fires, and no notice is sent.
type Bench struct {
	Config     *config.Config
	Jobs       *job.Library
	Datasource string // the configured one that stands in for all of a job's; "" for scratch warehouses
	Log        *slog.Logger
}

// Run runs one test, and leaves no file behind.
func (b Bench) Run(ctx context.Context, t *Test) Result {
	began := time.Now()
	result := Result{Name: t.Name, Job: t.Job, File: t.Path, Line: t.Line, Status: Passed}
	if differences, err := b.run(ctx, t); err != nil {
		result.Status, result.Message = Broken, err.Error()
	} else if len(differences) > 0 {
		result.Status, result.Message = Failed, strings.Join(differences, "\n")
	}
	result.Message, result.Seconds = b.Config.Redact(result.Message), time.Since(began).Round(time.Millisecond).Seconds()
	return result
}

// trial is one test under way.
type trial struct {
	*Test
	job    *job.Job
	cfg    *config.Config
	runner *runner.Runner
}

func (b Bench) run(ctx context.Context, t *Test) (differences []string, err error) {
	if len(t.Problems) > 0 {
		return nil, t.Problems
	}
	folder, err := os.MkdirTemp("", "bot-test-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(folder)
	x := &trial{Test: t}
	env, err := b.setUp(x, filepath.Join(folder, "work"))
	if err != nil {
		return nil, err
	}
	db, err := store.Open(filepath.Join(folder, "store"))
	if err != nil {
		return nil, err
	}
	defer db.Close()
	tags := func(tx *store.Tx, asOf time.Time) *pii.Tags {
		all, _ := b.Jobs.AsOf(asOf).All()
		return verb.Tags(tx, all)
	}
	if x.runner, err = runner.Open(runner.Options{Config: x.cfg, Store: db, Jobs: env, Log: b.Log, Tags: tags, OnDemand: true}); err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, x.runner.Close(ctx)) }()
	if err := x.give(ctx); err != nil {
		return nil, err
	}
	run, err := x.runJob(ctx)
	if err != nil {
		return nil, err
	}
	if verdict := x.judgeEnd(run); verdict != "" {
		return []string{verdict}, nil
	}
	return x.compare(ctx), ctx.Err()
}

func (x *trial) give(ctx context.Context) error {
	for _, t := range x.given {
		for _, datasource := range datasourcesOf(x.job, t) {
			for _, sql := range t.statements(x.cfg.Datasources[datasource].Settings) {
				if _, err := x.runner.Query(ctx, datasource, engine.Statement{SQL: sql}); err != nil {
					cause, _, _ := strings.Cut(err.Error(), "\n")
					return fmt.Errorf("%s could not be given its rows: %s", t, cause)
				}
			}
		}
	}
	return nil
}

func (x *trial) runJob(ctx context.Context) (run *dag.Run, err error) {
	run = dag.NewRun(x.job, x.parameters, x.runDate, dag.Selection{})
	run.Trigger = dag.Trigger{Type: "test", By: config.Operator}
	for i, task := range x.job.Tasks {
		if x.standsInFor(task) {
			run.Tasks[i].Status, run.Tasks[i].SkipReason = dag.Skipped, dag.NotSelected
		}
	}
	var id uint64
	if err := x.runner.Do(ctx, func(s *runner.Step) error { err := s.Start(x.job, run); id = run.ID; return err }); err != nil {
		return nil, err
	}
	for { // A test grants every approval.
		if err := x.runner.Drain(ctx); err != nil {
			return nil, err
		}
		if err := x.runner.Store.View(func(tx *store.Tx) error { run = tx.Run(id); return nil }); err != nil || len(run.Asks) == 0 {
			return run, err
		}
		if err := x.runner.Do(ctx, func(s *runner.Step) error { return s.Answer(dag.RunID(id), run.Asks[0], true, config.Operator) }); err != nil {
			return nil, err
		}
	}
}

// standsInFor reports whether a task would only load files into a table that the test gives.
func (x *trial) standsInFor(task *job.Task) bool {
	_, ingests := task.Body.(*ingest.Spec)
	return ingests && len(x.files) == 0 && slices.ContainsFunc(x.given, func(t *table) bool { return t.among(task.Writes) })
}

// judgeEnd says how the run's end differs from what the test wants, or is "".
func (x *trial) judgeEnd(run *dag.Run) string {
	var failures []string
	for _, task := range run.Tasks {
		if task.Failure != nil && task.Status == dag.Failed {
			failures = append(failures, task.Name+": "+task.Failure.Message)
		}
	}
	if len(failures) == 0 && run.Failure != nil {
		failures = append(failures, run.Failure.Message)
	}
	all := strings.Join(failures, "\n")
	if strings.Contains(all, "disabled by configuration") {
		all += "\nA scratch warehouse reaches no network, and of files only copies of those under the folder of bot.yaml."
	}
	switch {
	case run.Status == dag.Completed && x.fails != "":
		return fmt.Sprintf("The job completed, and was to fail with %q.", x.fails)
	case run.Status == dag.Completed:
		return ""
	case run.Status != dag.Failed:
		return fmt.Sprintf("The run is %s, and has not completed.", run.Status)
	case x.fails == "":
		return "The job failed at " + all
	case !slices.ContainsFunc(failures, func(failure string) bool { return strings.Contains(failure, x.fails) }):
		return fmt.Sprintf("The job was to fail with %q, and failed at %s", x.fails, all)
	}
	return ""
}

func (x *trial) compare(ctx context.Context) (differences []string) {
	for _, t := range x.expect {
		datasource := datasourcesOf(x.job, t)[0]
		name := t.nameIn(x.cfg.Datasources[datasource].Settings.Dialect())
		result, err := x.runner.Query(ctx, datasource, engine.Statement{SQL: fmt.Sprint("SELECT * FROM ", name, " LIMIT ", MaxRows+1), KeepRows: MaxRows + 1})
		var difference string
		switch {
		case err != nil:
			cause, _, _ := strings.Cut(err.Error(), "\n")
			difference = fmt.Sprintf("%s could not be read: %s", t, cause)
		case len(result.Rows) > MaxRows:
			difference = fmt.Sprintf("%s has more than %d rows, and %d were expected.", t, MaxRows, len(t.rows))
		default:
			difference = t.difference(result)
		}
		if difference != "" {
			differences = append(differences, difference)
		}
	}
	return differences
}
