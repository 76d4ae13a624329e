package runner

import (
	"cmp"
	"maps"
	"time"

	"medallion-bot/internal/dag"
	"medallion-bot/internal/fault"
	"medallion-bot/internal/job"
	"medallion-bot/internal/sqltext"
	"medallion-bot/internal/store"
)

// progress is what the runner knows of a back-fill that is under way. A restart forgets it, and so checks more.
type progress struct {
	current *live
	passed  map[int]bool // the gates that have passed, with nothing written since to what they read
	awaited bool         // another run waits for it, so its runs go ahead of queued ones
}

// StartBackfill gives a back-fill its id, and queues its first run. With no days, the job must have closing tasks.
func (s *Step) StartBackfill(j *job.Job, b *dag.Backfill, days []string) error {
	if err := s.Accepting(); err != nil {
		return err
	}
	if len(days) == 0 && !hasStage(j, dag.Closing) {
		return fault.New(fault.Conflict, "That back-fill has no day to load, and %s has no closing task.", j.Name)
	}
	b.ID, b.CreatedAt = store.Backfills.NextID(s.Tx), s.Now
	for _, day := range days {
		store.BackfillDays.Put(s.Tx, store.Key(b.ID)+day, dag.Day{Day: day, Status: dag.Pending})
	}
	first := runAfter(s.Tx, j, b, "")
	if len(days) > 0 && hasStage(j, dag.Opening) {
		first = stageRun(j, b, dag.Opening, days[0])
	}
	s.want(s.enqueueStage(j, b, first))
	s.settle()
	return nil
}

// Resumption returns the run with which a stopped back-fill goes on, on the job as it is now, or nil if none is left. The run that
// it stopped at is re-run or, with whole, done again from its first task. Days that were loaded another way are passed over.
func Resumption(tx *store.Tx, j *job.Job, b *dag.Backfill, whole bool) *dag.Run {
	b.SkipsLoaded = true
	previous := tx.Run(b.Current)
	_, loaded := loadedElsewhere(tx, b, previous.Day)
	switch stage := previous.Selection.Stage; {
	case previous.Status == dag.Completed, loaded && stage == dag.Daily, !hasStage(j, stage) && stage != dag.Daily:
		return successor(tx, j, b, previous)
	case whole:
		run := stageRun(j, b, stage, previous.RunDate)
		run.Follow(previous)
		run.RerunOf = previous.ID
		return run
	default:
		return dag.NewRerun(j, previous, parametersFor(b, previous.RunDate))
	}
}

// ResumeBackfill takes a stopped back-fill up again with the run that Resumption gave.
func (s *Step) ResumeBackfill(j *job.Job, b *dag.Backfill, run *dag.Run) error {
	if err := s.Accepting(); err != nil {
		return err
	}
	b.CancelledBy, b.Stopped, b.FinishedAt = "", b.Stopped+max(0, s.Now.Sub(b.FinishedAt)), time.Time{}
	if s.passOver(b, s.Header(b.Current), run); run == nil {
		s.endBackfill(b, dag.Completed)
		return nil
	}
	s.want(s.enqueueStage(j, b, run))
	s.settle()
	return nil
}

// Supersede links a back-fill to the one that starts it over.
func (s *Step) Supersede(old, by uint64) {
	b, _ := store.Backfills.Get(s.Tx, store.Key(old))
	b.RerunAs = by
	s.saveBackfill(&b)
}

// continueBackfill queues the run that follows one which has ended. It goes to the back, so other runs get in between.
func (s *Step) continueBackfill(l *live) {
	if l.Run.Status != dag.Completed {
		s.stopBackfill(l.Run, l.Run.Status)
		return
	}
	b, found := store.Backfills.Get(s.Tx, store.Key(l.Run.Backfill))
	if !found {
		return
	}
	b.CancelledBy, b.Unblocked = l.Run.CancelledBy, append(b.Unblocked, l.Run.Unblocked...)
	next := successor(s.Tx, l.Job, &b, l.Run)
	switch s.passOver(&b, l.Run, next); {
	case next == nil:
		s.endBackfill(&b, dag.Completed)
	case b.CancelledBy != "":
		s.endBackfill(&b, dag.Cancelled)
	default:
		next.JobFrom = cmp.Or(l.Run.JobFrom, l.Run.ID)
		queued := s.enqueueStage(l.Job, &b, next)
		next.Commit = l.Run.Commit // it keeps the job that the back-fill began with
		if queued.askedAfter = l.askedAfter; l.backfillWanted {
			s.want(queued)
		}
	}
}

func (s *Step) stopBackfill(last *dag.Run, status dag.Status) {
	if b, found := store.Backfills.Get(s.Tx, store.Key(last.Backfill)); found {
		b.CancelledBy = last.CancelledBy
		s.endBackfill(&b, status)
	}
}

func successor(tx *store.Tx, j *job.Job, b *dag.Backfill, previous *dag.Run) *dag.Run {
	var next *dag.Run
	switch previous.Selection.Stage {
	case dag.Opening:
		next = runAfter(tx, j, b, "")
	case dag.Daily:
		next = runAfter(tx, j, b, previous.RunDate)
	case dag.Closing:
	}
	if next != nil {
		next.Follow(previous)
	}
	return next
}

// runAfter returns the run of the first day to be loaded after the given one, else of the closing tasks, else nil.
func runAfter(tx *store.Tx, j *job.Job, b *dag.Backfill, day string) *dag.Run {
	for _, next := range store.BackfillDays.From(tx, store.Key(b.ID), day+"\x00") {
		if _, loaded := loadedElsewhere(tx, b, next.Day); !loaded {
			return stageRun(j, b, dag.Daily, next.Day)
		}
	}
	if !hasStage(j, dag.Closing) {
		return nil
	}
	return stageRun(j, b, dag.Closing, cmp.Or(day, b.To))
}

// loadedElsewhere finds a day that the back-fill need not load, because another run has since it was asked for.
func loadedElsewhere(tx *store.Tx, b *dag.Backfill, date string) (day dag.Day, loaded bool) {
	if !b.SkipsLoaded {
		return day, false
	}
	day, _ = store.Days.Get(tx, store.SliceKey(b.Job, date, b.Parameters))
	by := tx.Header(day.Run)
	return day, by != nil && day.Status == dag.Completed && by.Backfill != b.ID && !by.FinishedAt.Before(b.CreatedAt)
}

// passOver shows the days between two of a back-fill's runs as loaded by the runs that did load them.
func (s *Step) passOver(b *dag.Backfill, previous, next *dag.Run) {
	if !b.SkipsLoaded || previous.Selection.Stage == dag.Closing {
		return
	}
	var passed []dag.Day
	for _, own := range store.BackfillDays.From(s.Tx, store.Key(b.ID), previous.RunDate) {
		if next != nil && next.Selection.Stage != dag.Closing && own.Day >= next.Day {
			break
		}
		if day, loaded := loadedElsewhere(s.Tx, b, own.Day); loaded {
			passed = append(passed, day)
		}
	}
	for _, day := range passed {
		store.BackfillDays.Put(s.Tx, store.Key(b.ID)+day.Day, day)
	}
}

// skipIfLoaded empties a day's run if another run loaded that day while this one was queued.
func (s *Step) skipIfLoaded(l *live) {
	if l.Run.Selection.Stage != dag.Daily {
		return
	}
	b, _ := store.Backfills.Get(s.Tx, store.Key(l.Run.Backfill))
	if day, loaded := loadedElsewhere(s.Tx, &b, l.Run.Day); loaded {
		l.Run.PassOver(day.Run)
		l.rewrite = true
		store.BackfillDays.Put(s.Tx, store.Key(b.ID)+day.Day, day)
	}
}

func hasStage(j *job.Job, stage dag.Stage) bool { return dag.Selection{Stage: stage}.Count(j) > 0 }

func stageRun(j *job.Job, b *dag.Backfill, stage dag.Stage, day string) *dag.Run {
	run := dag.NewRun(j, parametersFor(b, day), day, dag.Selection{Stage: stage})
	run.Day, run.DateParameter = day, cmp.Or(b.DateParameter, run.DateParameter)
	return run
}

func parametersFor(b *dag.Backfill, day string) sqltext.Values {
	parameters := sqltext.Values{}
	maps.Copy(parameters, b.Parameters)
	if b.DateParameter != "" {
		parameters[b.DateParameter] = sqltext.TextValue(day)
	}
	return parameters
}

func (s *Step) enqueueStage(j *job.Job, b *dag.Backfill, run *dag.Run) *live {
	run.Backfill, run.Trigger, run.Anyway = b.ID, cmp.Or(b.ResumedBy, b.Trigger), b.Anyway
	l := s.enqueue(j, run)
	b.Status, b.Version, b.Current = dag.Running, j.Version, run.ID
	switch run.Selection.Stage {
	case dag.Opening:
		b.OpeningRun = run.ID
	case dag.Closing:
		b.ClosingRun = run.ID
	case dag.Daily:
		store.BackfillDays.Put(s.Tx, store.Key(b.ID)+run.Day, dag.Day{Day: run.Day, Status: dag.Running, Run: run.ID})
	}
	s.saveBackfill(b)
	return l
}

func (s *Step) endBackfill(b *dag.Backfill, status dag.Status) {
	b.Status, b.FinishedAt, b.Unblocked = status, s.Now, Unrepaired(s.Tx, b.Unblocked)
	delete(s.runner.queue.backfills, b.ID)
	s.saveBackfill(b)
}

func (s *Step) saveBackfill(b *dag.Backfill) {
	store.Backfills.Put(s.Tx, store.Key(b.ID), *b)
	s.changes = append(s.changes, Change{ID: dag.BackfillID(b.ID), Job: b.Job, Status: string(b.Status), Ended: b.Status.Ended()})
}
