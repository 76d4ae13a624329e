package runner

import (
	"cmp"
	"maps"
	"time"

	"medallion-bot/internal/dag"
	"medallion-bot/internal/job"
	"medallion-bot/internal/sqltext"
	"medallion-bot/internal/store"
)

// StartBackfill gives a back-fill its id, and queues its first run. With no days, the job must have closing tasks.
func (s *Step) StartBackfill(j *job.Job, b *dag.Backfill, days []string) error {
	if err := s.Accepting(); err != nil {
		return err
	}
	b.ID, b.CreatedAt = store.Backfills.NextID(s.Tx), s.Now
	for _, day := range days {
		store.BackfillDays.Put(s.Tx, store.Key(b.ID)+day, dag.Day{Day: day, Status: dag.Pending})
	}
	first := s.runAfter(j, b, "")
	if len(days) > 0 && hasStage(j, dag.Opening) {
		first = stageRun(j, b, dag.Opening, days[0])
	}
	s.want(s.enqueueStage(j, b, first))
	s.settle()
	return nil
}

// ResumeBackfill takes a stopped back-fill up again, on the job as it is now. The run that it
// stopped at is re-run or, with whole, done again from its first task.
func (s *Step) ResumeBackfill(j *job.Job, b *dag.Backfill, whole bool) error {
	if err := s.Accepting(); err != nil {
		return err
	}
	previous := s.Run(b.Current)
	var run *dag.Run
	switch {
	case previous.Status == dag.Completed:
		run = s.successor(j, b, previous)
	case whole:
		run = stageRun(j, b, previous.Selection.Stage, previous.RunDate)
		run.Follow(previous)
		run.RerunOf = previous.ID
	default:
		run = dag.NewRerun(j, previous, parametersFor(b, previous.RunDate))
	}
	b.CancelledBy, b.FinishedAt = "", time.Time{}
	if run == nil { // the job has lost its closing tasks since
		s.endBackfill(b, dag.Completed)
		return nil
	}
	s.want(s.enqueueStage(j, b, run))
	s.settle()
	return nil
}

// continueBackfill queues the run that follows one which has ended. It goes to the back, so other runs get in between.
func (s *Step) continueBackfill(l *live) {
	b, found := store.Backfills.Get(s.Tx, store.Key(l.Run.Backfill))
	if !found {
		return
	}
	b.CancelledBy = l.Run.CancelledBy
	if l.Run.Status != dag.Completed {
		s.endBackfill(&b, l.Run.Status)
		return
	}
	switch next := s.successor(l.Job, &b, l.Run); {
	case next == nil:
		s.endBackfill(&b, dag.Completed)
	case b.CancelledBy != "":
		s.endBackfill(&b, dag.Cancelled)
	default:
		if queued := s.enqueueStage(l.Job, &b, next); l.backfillWanted {
			s.want(queued)
		}
	}
}

func (s *Step) successor(j *job.Job, b *dag.Backfill, previous *dag.Run) *dag.Run {
	var next *dag.Run
	switch previous.Selection.Stage {
	case dag.Opening:
		next = s.runAfter(j, b, "")
	case dag.Daily:
		next = s.runAfter(j, b, previous.RunDate)
	default:
	}
	if next != nil {
		next.Follow(previous)
	}
	return next
}

// runAfter returns the run of the first day after the given one, else of the closing tasks, else nil.
func (s *Step) runAfter(j *job.Job, b *dag.Backfill, day string) *dag.Run {
	for _, next := range store.BackfillDays.From(s.Tx, store.Key(b.ID), day+"\x00") {
		return stageRun(j, b, dag.Daily, next.Day)
	}
	if !hasStage(j, dag.Closing) {
		return nil
	}
	return stageRun(j, b, dag.Closing, cmp.Or(day, b.To))
}

func hasStage(j *job.Job, stage dag.Stage) bool { return dag.Selection{Stage: stage}.Count(j) > 0 }

func stageRun(j *job.Job, b *dag.Backfill, stage dag.Stage, day string) *dag.Run {
	run := dag.NewRun(j, parametersFor(b, day), day, dag.Selection{Stage: stage})
	run.Day = day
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
	run.Backfill, run.Trigger = b.ID, b.Trigger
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
	b.Status, b.FinishedAt = status, s.Now
	s.saveBackfill(b)
}

func (s *Step) saveBackfill(b *dag.Backfill) {
	store.Backfills.Put(s.Tx, store.Key(b.ID), *b)
	s.changes = append(s.changes, Change{ID: dag.BackfillID(b.ID), Job: b.Job, Status: string(b.Status), Ended: b.Status.Ended()})
}
