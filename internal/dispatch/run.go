package dispatch

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"medallion-bot/internal/command"
	"medallion-bot/internal/dag"
	"medallion-bot/internal/fault"
	"medallion-bot/internal/job"
	"medallion-bot/internal/runner"
	"medallion-bot/internal/sqltext"
	"medallion-bot/internal/store"
)

// findJob looks up the command's job, and puts its name in the file's spelling.
func (d *Dispatcher) findJob(x *exchange) (*job.Job, error) {
	j, err := d.jobs.Find(x.command.Job)
	if err == nil {
		x.command.Job = j.Name
	}
	return j, err
}

// checkParameters puts the command's parameters in their checked form. An ambiguous one is asked for again.
func (x *exchange) checkParameters(j *job.Job) error {
	checked, err := j.Check(x.command.Parameters)
	if cause, _ := errors.AsType[*fault.Error](err); cause != nil && cause.Code == fault.Unclear {
		x.command.Parameters = maps.Clone(x.command.Parameters)
		maps.DeleteFunc(x.command.Parameters, func(name string, _ sqltext.Value) bool { return strings.EqualFold(name, cause.Field) })
		x.ask(cause.Field)
	}
	if err == nil {
		x.command.Parameters = checked
	}
	return err
}

func (x *exchange) ask(field string) {
	x.question = &command.Question{Command: x.command, Field: field, Guessed: x.guessed}
}

// askFor asks for the first of the parameters that have no value, if there are any.
func (x *exchange) askFor(j *job.Job, missing []job.Parameter) error {
	if len(missing) == 0 {
		return nil
	}
	x.missing = missing
	x.ask(missing[0].Name)
	return fault.New(fault.Unclear, "%s needs a value for %s. What is %s?", j.Name, describeParameters(missing), missing[0].Name).At(missing[0].Name)
}

func describeParameters(parameters []job.Parameter) string {
	var described []string
	for _, p := range parameters {
		var choices []string
		for _, value := range p.Enum {
			choices = append(choices, value.String())
		}
		switch {
		case len(choices) > 0:
			described = append(described, p.Name+" (one of "+dag.List(choices)+")")
		case p.Type != "":
			described = append(described, p.Name+" ("+string(p.Type)+")")
		default:
			described = append(described, p.Name)
		}
	}
	return dag.List(described)
}

// newRun checks a run or plan command, and makes the run that it asks for.
func (d *Dispatcher) newRun(x *exchange) (*job.Job, *dag.Run, error) {
	j, err := d.findJob(x)
	if err != nil {
		return nil, nil, err
	}
	if x.command.Downstream && x.command.Task == "" {
		return nil, nil, fault.New(fault.Invalid, "`downstream` needs a task to start from.").At("task")
	}
	if x.command.Task != "" {
		i, err := j.TaskIndex(x.command.Task)
		if err != nil {
			return nil, nil, err
		}
		x.command.Task = j.Tasks[i].Name
	}
	if err := x.checkParameters(j); err != nil {
		return nil, nil, err
	}
	bound, missing := j.Bind(x.command.Parameters)
	if err := x.askFor(j, missing); err != nil {
		return nil, nil, err
	}
	selection := dag.Selection{Task: x.command.Task, Downstream: x.command.Downstream}
	run := dag.NewRun(j, bound, time.Now().UTC().Format(time.DateOnly), selection)
	run.Anyway = x.command.Anyway
	return j, run, nil
}

func (d *Dispatcher) prepareRun(x *exchange) (checker, error) {
	j, run, err := d.newRun(x)
	x.starts = j
	return func(tx *store.Tx) (*order, error) { return startOrder(tx, j, run, "") }, err
}

// checkRun makes a run safe to start, and returns an order that says what the run needs a yes for.
func checkRun(tx *store.Tx, j *job.Job, run *dag.Run) (*order, error) {
	if err := runner.Prepare(tx, j, run); err != nil {
		return nil, err
	}
	o, warnings := &order{job: j, needsYes: run.Anyway}, run.Repeats()
	if o.warns = len(warnings) > 0; run.Anyway {
		for _, hold := range runner.Holds(tx, j, run) {
			warnings = append(warnings, fmt.Sprintf("It builds on %s, which is %s: %s.", hold.Table.Name, hold.State, hold.Cause()))
		}
		warnings = append(warnings, "What it makes from a table that is not sound is left unchecked.")
	}
	o.state = sentences(warnings...)
	o.reply.Text = sentences(slices.Concat(run.Notes[:min(len(run.Notes), 3)], warnings)...)
	return o, nil
}

// startOrder is the order to queue a run. purpose, if set, says what the run does for an earlier one.
func startOrder(tx *store.Tx, j *job.Job, run *dag.Run, purpose string) (*order, error) {
	o, err := checkRun(tx, j, run)
	if err != nil {
		return nil, err
	}
	o.reply.Text = sentences(purpose, o.reply.Text)
	o.perform = func(s *runner.Step, by dag.Trigger) (string, string, error) {
		run.Trigger = by
		err := s.Start(j, run)
		return dag.RunID(run.ID), sentences(fmt.Sprintf("Started run %d of %s.", run.ID, j.Name), o.reply.Text), err
	}
	return o, nil
}
