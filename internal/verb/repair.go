package verb

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"medallion-bot/internal/command"
	"medallion-bot/internal/dag"
	"medallion-bot/internal/fault"
	"medallion-bot/internal/job"
	"medallion-bot/internal/report"
	"medallion-bot/internal/runner"
	"medallion-bot/internal/sqltext"
	"medallion-bot/internal/store"
	"medallion-bot/internal/words"
)

func init() {
	register(Verb{Change: prepareRepair, Result: TargetList{}, Spec: command.Spec{
		Verb: command.Rerun, Rank: 40, Usage: "rerun RUN|all failed [from DAY to DAY] [anyway]", Effect: command.Starts,
		Summary: "Run again what failed and what that held up", Example: "rerun 42",
	}})
	register(Verb{Change: prepareRepair, Result: report.PlanResult{}, Spec: command.Spec{
		Verb: command.Reload, Rank: 50, Usage: "reload RUN [anyway]", Effect: command.Starts,
		Summary: "Run every task again, with the same parameters and date", Example: "reload 42",
	}})
}

func prepareRepair(req *Request) (Check, error) {
	if req.Command.All {
		return prepareRerunAll(req)
	}
	if req.Command.Given().Has(command.RangeField) {
		return nil, fault.New(fault.Invalid, "A period goes only with `rerun all failed`.").At("from")
	}
	name, err := req.resolveSubject(latestRun)
	if err != nil {
		return nil, err
	}
	j, err := req.Jobs.Find(name)
	req.Starts = j
	r := repair{job: j, reload: req.Command.Verb == command.Reload, anyway: req.Command.Anyway, untyped: req.Untyped, byButton: req.Untyped && !req.Yes}
	typedInChannel := req.InChannel && !req.Untyped
	return req.onSubject(func(tx *store.Tx, target Subject) (*Order, error) {
		if target.backfill != nil {
			return r.backfill(tx, target.backfill, r.reload)
		}
		// After a repair, the thread's run is the repair. A second person's bare "reload" then names it, but means the run that failed.
		if repaired := tx.Header(target.run.RerunOf); typedInChannel && repaired != nil && target.run.Status == dag.Completed {
			return r.run(tx, repaired)
		}
		return r.run(tx, target.run)
	}), err
}

// repair is a rerun or a reload. Each happens once: to repeat one that has succeeded takes a typed command and a yes.
type repair struct {
	job                               *job.Job
	reload, anyway, untyped, byButton bool
}

func (r repair) run(tx *store.Tx, asked *dag.Run) (*Order, error) {
	// Go on from the latest re-run, since starting from the first would repeat completed tasks.
	latest := asked
	for next := asked; next != nil; next = tx.Header(next.RerunAs) {
		latest = next
	}
	switch {
	case !latest.Status.Ended() && latest == asked:
		return nil, fault.New(fault.Conflict, "Run %d is still %s. Wait for it, or cancel it first.", asked.ID, asked.Status)
	case !latest.Status.Ended():
		return nil, fault.New(fault.Conflict, "%s already took run %d up again, as run %d, which is %s.", latest.Trigger.By, asked.ID, latest.ID, latest.Status)
	}
	if b, found := store.Backfills.Get(tx, store.Key(latest.Backfill)); found && b.Current == latest.ID && b.RerunAs == 0 && latest.Status != dag.Completed {
		closing := latest.Selection.Stage == dag.Closing // it loads no day, so only all of them can be reloaded
		return r.backfill(tx, &b, r.reload && closing)
	}
	repeat := r.repairedBy(tx, asked, latest)
	switch {
	case repeat != "" && (r.untyped || !r.reload && latest.Status == dag.Completed):
		return nil, fault.New(fault.Conflict, "%s `reload %d` runs every task again, after a yes.", repeat, asked.ID)
	case repeat == "" && r.byButton && latest != asked:
		repeat = fmt.Sprintf("%s already took run %d up again, as run %d, which is %s.", latest.Trigger.By, asked.ID, latest.ID, latest.Status)
	}
	run, purpose, err := r.successor(tx, asked, latest)
	if err != nil {
		return nil, err
	}
	run.Anyway = r.anyway
	o, err := startOrder(tx, r.job, run, words.Sentences(repeat, purpose))
	if err == nil {
		o.NeedsYes, o.State = o.NeedsYes || repeat != "", words.Sentences(o.State, repeat, dag.RunID(latest.ID))
	}
	return o, err
}

// repairedBy says which run has repaired one since, or is about to. It gives "" when none has.
func (r repair) repairedBy(tx *store.Tx, asked, latest *dag.Run) string {
	by := latest
	if latest.Status != dag.Completed {
		var checked bool
		// A load that is yet to be checked leaves the failure standing, unless the load is what a re-run would do.
		if by, checked = runner.LoadedSince(tx, latest); by != nil && !checked && (r.reload || !dag.OwesDay(r.job, tx.Run(latest.ID))) {
			by = nil
		}
		// The slice may have failed anew since its repair. That is another run's failure.
		if first := repairingRun(tx, latest); by == nil && first != nil && first.Selection == (dag.Selection{}) {
			by = first
		}
	}
	if by != nil && by != asked {
		return fmt.Sprintf("Run %d was already repaired by run %d (%s).", asked.ID, by.ID, by.Trigger.By)
	}
	if latest.Status != dag.Completed && !latest.Undated {
		day := Calendar(tx, r.job.Name, r.job, []string{latest.Day}, SameSlice(r.job, latest.Slice()))[0]
		if day.State == report.DayRunning || day.State == report.DayPending {
			return fmt.Sprintf("%s is already being loaded again, by %s.", latest.Day, cmp.Or(words.Labelled("run", day.Run), "a back-fill"))
		}
	}
	if latest.Status != dag.Completed && latest.Undated {
		for run := range runsIn(tx, r.job.Name, dag.Running, dag.Queued) {
			if run.ID > latest.ID && run.Selection == (dag.Selection{}) && dag.SameSlice(r.job, run.Slice(), latest.Slice()) {
				return fmt.Sprintf("%s is already being run again, as run %d (%s).", r.job.Name, run.ID, run.Trigger.By)
			}
		}
	}
	return ""
}

func (r repair) successor(tx *store.Tx, asked, latest *dag.Run) (run *dag.Run, purpose string, err error) {
	j := r.job
	parameters, err := rebind(j, latest.Parameters, "")
	switch {
	case err != nil:
		return nil, "", err
	case r.reload:
		run = dag.NewRun(j, parameters, latest.RunDate, dag.Selection{})
		run.RerunOf, run.Day, run.DateParameter = latest.ID, latest.Day, cmp.Or(run.DateParameter, latest.DateParameter)
		if latest.Version != j.Version {
			run.Note(fmt.Sprintf("The job file has changed since run %d; this run uses today's.", latest.ID))
		}
		return run, fmt.Sprintf("It does every task of run %d again.", asked.ID), nil
	case latest.Status == dag.Completed:
		return nil, "", fault.New(fault.Conflict, "Run %d completed, so nothing is left to re-run. `reload %[1]d` runs every task again.", asked.ID)
	case latest.Selection.Count(j) == 0:
		return nil, "", fault.New(fault.Conflict, "The tasks of run %d are no longer in %s.", asked.ID, j.Name)
	}
	return dag.NewRerun(j, tx.Run(latest.ID), parameters), fmt.Sprintf("It does what run %d left undone.", latest.ID), nil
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
	maps.Copy(bound, asTheyWere)
	missing = slices.DeleteFunc(missing, func(p job.Parameter) bool {
		_, has := bound[p.Name]
		return has || p.Name == exempt
	})
	if len(missing) > 0 {
		return nil, fault.New(fault.Conflict, "%s now needs %s, which the earlier run did not have. Start a new run with it.", j.Name, describeParameters(missing))
	}
	return bound, nil
}

// backfill starts a back-fill over, or resumes it. A reload resumes from the first task of the run that it stopped at.
func (r repair) backfill(tx *store.Tx, b *dag.Backfill, startOver bool) (*Order, error) {
	j, id := r.job, dag.BackfillID(b.ID)
	if !b.Status.Ended() {
		return nil, fault.New(fault.Conflict, "Back-fill %s is still running. Wait for it, or cancel it first.", id)
	}
	if b.RerunAs != 0 {
		return nil, fault.New(fault.Conflict, "Back-fill %s was already started over as %s. Go on from that one.", id, dag.BackfillID(b.RerunAs))
	}
	var err error
	if b.Parameters, err = rebind(j, b.Parameters, b.DateParameter); err != nil {
		return nil, err
	}
	if startOver {
		return r.startOver(tx, b)
	}
	if b.Status == dag.Completed {
		return nil, fault.New(fault.Conflict, "Back-fill %s completed, so nothing is left to re-run. `reload %[1]s` loads every day again.", id)
	}
	o, run := &Order{Job: j}, runner.Resumption(tx, j, b, r.reload)
	if b.Anyway = r.anyway; run != nil {
		run.Anyway = r.anyway
		if o, err = checkRun(tx, j, run); err != nil {
			return nil, err
		}
	}
	note := words.Sentences("The days that are done are not run again.",
		words.If(b.Version != j.Version, "The job file has changed since; the rest uses today's."), o.State)
	o.Reply.Text, o.State = note, words.Sentences(o.State, dag.RunID(b.Current))
	o.Perform = func(s *runner.Step, by dag.Trigger) (string, string, error) {
		b.ResumedBy = by
		return id, fmt.Sprintf("Resumed back-fill %s of %s. %s", id, j.Name, note), s.ResumeBackfill(j, b, run)
	}
	return o, nil
}

func (r repair) startOver(tx *store.Tx, b *dag.Backfill) (*Order, error) {
	var days []string
	for _, day := range store.BackfillDays.All(tx, store.Key(b.ID)) {
		days = append(days, day.Day)
	}
	if len(days) == 0 && (dag.Selection{Stage: dag.Closing}).Count(r.job) == 0 {
		return nil, fault.New(fault.Conflict, "Back-fill %s loaded no day, and %s no longer has a closing task, so there is nothing to reload.",
			dag.BackfillID(b.ID), r.job.Name)
	}
	again := &dag.Backfill{Job: b.Job, From: b.From, To: b.To, Parameters: b.Parameters, DateParameter: b.DateParameter, Anyway: r.anyway}
	o := backfillOrder(tx, r.job, again, days)
	start := o.Perform
	o.Perform = func(s *runner.Step, by dag.Trigger) (subject, text string, err error) {
		if subject, text, err = start(s, by); err == nil {
			s.Supersede(b.ID, again.ID)
		}
		return subject, text, err
	}
	return o, nil
}
