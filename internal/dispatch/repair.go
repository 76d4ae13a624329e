package dispatch

import (
	"fmt"
	"slices"

	"medallion-bot/internal/command"
	"medallion-bot/internal/dag"
	"medallion-bot/internal/fault"
	"medallion-bot/internal/job"
	"medallion-bot/internal/report"
	"medallion-bot/internal/runner"
	"medallion-bot/internal/sqltext"
	"medallion-bot/internal/store"
)

// locate makes the command name one run or back-fill, so that a yes later on is for the one that was shown. It returns the job's name.
func (d *Dispatcher) locate(x *exchange) (jobName string, err error) {
	cmd := &x.command
	if cmd.Job != "" {
		if cmd.Job, err = d.jobName(cmd.Job); err != nil {
			return "", err
		}
	}
	err = d.view(func(tx *store.Tx) error {
		if cmd.Run == "" {
			if cmd.Run = latestOf(tx, cmd.Job, cmd.Verb); cmd.Run == "" {
				return fault.New(fault.NotFound, "%s has no runs yet.", cmd.Job)
			}
		}
		found, err := findSubject(tx, cmd.Run)
		if err != nil {
			return err
		}
		if cmd.Run, jobName = found.id, found.job; cmd.Job != "" && cmd.Job != jobName {
			return fault.New(fault.Invalid, "%s belongs to %s, not %s.", found, jobName, cmd.Job)
		}
		return nil
	})
	return jobName, err
}

// jobName spells a job's name as its history does. A job that is broken or gone still has history.
func (d *Dispatcher) jobName(name string) (string, error) {
	j, findErr := d.jobs.Find(name)
	if findErr == nil {
		return j.Name, nil
	}
	err := d.view(func(tx *store.Tx) error {
		if fault.From(findErr).Code == fault.NotFound && tx.Latest(store.Filter{Job: name}) == nil && !store.Schedules.Has(tx, name) {
			return findErr
		}
		return nil
	})
	return name, err
}

// latestOf picks a job's latest run. For cancel that is the latest which has not ended, or its back-fill.
func latestOf(tx *store.Tx, jobName string, verb command.Verb) string {
	filters := []store.Filter{{Job: jobName}}
	if verb == command.Cancel {
		filters = slices.Insert(filters, 0, store.Filter{Job: jobName, Status: dag.Queued}, store.Filter{Job: jobName, Status: dag.Running})
	}
	for _, filter := range filters {
		switch run := tx.Latest(filter); {
		case run == nil:
		case verb == command.Cancel && run.Backfill != 0:
			return dag.BackfillID(run.Backfill)
		default:
			return dag.RunID(run.ID)
		}
	}
	return ""
}

// subject is a run, read without its tasks, or a back-fill.
type subject struct {
	id, job  string
	status   dag.Status
	run      *dag.Run
	backfill *dag.Backfill
}

func (s subject) String() string {
	if s.backfill != nil {
		return "Back-fill " + s.id
	}
	return "Run " + s.id
}

func findSubject(tx *store.Tx, text string) (subject, error) {
	id, isBackfill := dag.ParseID(text)
	if isBackfill {
		if b, found := store.Backfills.Get(tx, store.Key(id)); found {
			return subject{id: dag.BackfillID(id), job: b.Job, status: b.Status, backfill: &b}, nil
		}
		return subject{}, fault.New(fault.NotFound, "There is no back-fill %s.", text)
	}
	if run := tx.Header(id); run != nil {
		return subject{id: dag.RunID(id), job: run.Job, status: run.Status, run: run}, nil
	}
	return subject{}, fault.New(fault.NotFound, "There is no run %.40s.", text)
}

func (d *Dispatcher) prepareCancel(x *exchange) (checker, error) {
	_, err := d.locate(x)
	return func(tx *store.Tx) (*order, error) {
		target, err := findSubject(tx, x.command.Run)
		if err != nil {
			return nil, err
		}
		if target.status.Ended() {
			return nil, fault.New(fault.Conflict, "%s has already ended: it is %s.", target, target.status)
		}
		return &order{perform: func(s *runner.Step, by dag.Trigger) (string, string, error) {
			s.Cancel(target.id, by.By)
			text := fmt.Sprintf("%s of %s is being cancelled.", target, target.job)
			if now, _ := findSubject(s.Tx, target.id); now.status.Ended() {
				text = fmt.Sprintf("%s of %s is cancelled.", target, target.job)
			}
			if target.run != nil && target.run.Backfill != 0 {
				text += " That stops its back-fill, " + dag.BackfillID(target.run.Backfill) + ", too."
			}
			return target.id, text, nil
		}}, nil
	}, err
}

func (d *Dispatcher) prepareRepair(x *exchange) (checker, error) {
	name, err := d.locate(x)
	if err != nil {
		return nil, err
	}
	j, err := d.jobs.Find(name)
	reload := x.command.Verb == command.Reload
	return func(tx *store.Tx) (*order, error) {
		target, err := findSubject(tx, x.command.Run)
		if err != nil {
			return nil, err
		}
		if target.backfill != nil {
			return repairBackfill(tx, j, target.backfill, reload, false)
		}
		return repairRun(tx, j, target.run, reload, x.Via == ViaSlack && x.Command != nil && x.approving == nil)
	}, err
}

// repairRun does not let a button, which may have stood for days, reload what someone has repaired since.
func repairRun(tx *store.Tx, j *job.Job, asked *dag.Run, reload, byButton bool) (*order, error) {
	// Whatever took the run up since is what now stands, so going back to the first would repeat completed tasks.
	latest := asked
	for next := asked; next != nil; next = tx.Header(next.RerunAs) {
		latest = next
	}
	switch {
	case !latest.Status.Ended() && latest == asked:
		return nil, fault.New(fault.Conflict, "Run %d is still %s. Wait for it, or cancel it first.", asked.ID, asked.Status)
	case !latest.Status.Ended():
		return nil, fault.New(fault.Conflict, "%s already took run %d up again, as run %d, which is %s.", latest.Trigger.By, asked.ID, latest.ID, latest.Status)
	case latest.Status == dag.Completed && latest != asked && (byButton || !reload):
		return nil, fault.New(fault.Conflict, "Run %d was already repaired by run %d (%s). `reload %[2]d` runs every task again.", asked.ID, latest.ID, latest.Trigger.By)
	}
	if b, found := store.Backfills.Get(tx, store.Key(latest.Backfill)); found && b.Current == latest.ID && latest.Status != dag.Completed {
		closing := latest.Selection.Stage == dag.Closing // it loads no day, so only all of them can be reloaded
		return repairBackfill(tx, j, &b, reload && closing, reload)
	}
	parameters, err := rebind(j, latest.Parameters, "")
	if err != nil {
		return nil, err
	}
	if reload {
		run := dag.NewRun(j, parameters, latest.RunDate, dag.Selection{})
		run.RerunOf, run.Day = latest.ID, latest.Day
		if latest.Version != j.Version {
			run.Note(fmt.Sprintf("The job file has changed since run %d; this run uses today's.", latest.ID))
		}
		return startOrder(tx, j, run, fmt.Sprintf("It does every task of run %d again.", asked.ID))
	}
	switch {
	case latest.Status == dag.Completed:
		return nil, fault.New(fault.Conflict, "Run %d completed, so nothing is left to re-run. `reload %[1]d` runs every task again.", asked.ID)
	case latest.Selection.Count(j) == 0:
		return nil, fault.New(fault.Conflict, "The tasks of run %d are no longer in %s.", asked.ID, j.Name)
	}
	return startOrder(tx, j, dag.NewRerun(j, tx.Run(latest.ID), parameters), fmt.Sprintf("It does what run %d left undone.", latest.ID))
}

// rebind fits an earlier run's parameters to the job as it is now. A back-fill sets the parameter exempt by itself.
func rebind(j *job.Job, earlier sqltext.Values, exempt string) (sqltext.Values, error) {
	given, asTheyWere := sqltext.Values{}, sqltext.Values{}
	for _, p := range j.Parameters {
		switch value, had := earlier[p.Name]; {
		case !had:
		case value.Raw == "": // NULL or empty: only a default gives these, and Check would drop them
			asTheyWere[p.Name] = value
		default:
			given[p.Name] = value
		}
	}
	checked, err := j.Check(given)
	if err != nil {
		return nil, fault.New(fault.Conflict, "The earlier parameters no longer fit %s: %v", j.Name, err)
	}
	bound, missing := j.Bind(checked)
	for name, value := range asTheyWere {
		bound[name] = value
	}
	missing = slices.DeleteFunc(missing, func(p job.Parameter) bool {
		_, has := bound[p.Name]
		return has || p.Name == exempt
	})
	if len(missing) > 0 {
		return nil, fault.New(fault.Conflict, "%s now needs %s, which the earlier run did not have. Start a new run with it.", j.Name, describeParameters(missing))
	}
	return bound, nil
}

// repairBackfill starts a back-fill over, or resumes it: with whole, from the first task of the run that it stopped at.
func repairBackfill(tx *store.Tx, j *job.Job, b *dag.Backfill, startOver, whole bool) (*order, error) {
	id := dag.BackfillID(b.ID)
	if !b.Status.Ended() {
		return nil, fault.New(fault.Conflict, "Back-fill %s is still running. Wait for it, or cancel it first.", id)
	}
	var err error
	if b.Parameters, err = rebind(j, b.Parameters, b.DateParameter); err != nil {
		return nil, err
	}
	if startOver {
		var days []string
		for _, day := range store.BackfillDays.All(tx, store.Key(b.ID)) {
			days = append(days, day.Day)
		}
		again := &dag.Backfill{Job: j.Name, From: b.From, To: b.To, Parameters: b.Parameters, DateParameter: b.DateParameter}
		return backfillOrder(tx, j, again, days), nil
	}
	if b.Status == dag.Completed {
		return nil, fault.New(fault.Conflict, "Back-fill %s completed, so nothing is left to re-run. `reload %[1]s` loads every day again.", id)
	}
	note := "The days that are done are not run again."
	if b.Version != j.Version {
		note += " The job file has changed since; the rest uses today's."
	}
	return &order{job: j, reply: report.Reply{Text: note}, perform: func(s *runner.Step, by dag.Trigger) (string, string, error) {
		b.Trigger = by
		return id, fmt.Sprintf("Resumed back-fill %s of %s. %s", id, j.Name, note), s.ResumeBackfill(j, b, whole)
	}}, nil
}
