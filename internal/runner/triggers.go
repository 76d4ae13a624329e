package runner

import (
	"context"
	"iter"
	"slices"

	"medallion-bot/internal/catalog"
	"medallion-bot/internal/dag"
	"medallion-bot/internal/engine"
	"medallion-bot/internal/fault"
	"medallion-bot/internal/job"
	"medallion-bot/internal/store"
	"medallion-bot/internal/tables"
)

// What the runner does for triggers.

// Live yields a job's runs that have not ended, in the order that they begin. They must not be changed.
func (s *Step) Live(job string) iter.Seq[*dag.Run] {
	return func(yield func(*dag.Run) bool) {
		for _, l := range s.runner.queue.byJob[job] {
			if !yield(l.Run) {
				return
			}
		}
	}
}

// Owes reports whether a run has yet to write or check a table, and can go on without a person.
func (s *Step) Owes(run uint64, table tables.Entry) bool {
	l := s.runner.queue.runs[run]
	if l == nil || l.Run.Parked {
		return false
	}
	for i := range l.Run.Tasks {
		if !l.Run.Tasks[i].Status.Ended() && slices.Contains(l.footprint.Tasks[i].Writes, table.ID) {
			return true
		}
	}
	return slices.ContainsFunc(table.Doubts, func(d tables.Doubt) bool { return d.Run == run && d.Verdict == tables.Awaited })
}

// Lookup asks a datasource what some names of tables mean, so that tables.Identify knows them.
func (r *Runner) Lookup(ctx context.Context, datasource string, names []string) error {
	w, q := r.warehouses[datasource], catalog.Question{Tables: names}.Compact()
	if w == nil {
		return fault.New(fault.NotFound, "There is no datasource %q.", datasource)
	}
	var answer catalog.Answer
	var at uint64
	if err := r.Do(ctx, func(*Step) error { at = r.atlas.tick(); return nil }); err != nil {
		return err
	}
	if err := w.withEngine(ctx, func(e engine.Engine) (err error) {
		answer, err = e.Lookup(ctx, engine.SessionOptions{}, q)
		return err
	}); err != nil {
		return err
	}
	return r.Do(ctx, func(s *Step) error {
		if w.redefinedAt > at {
			return fault.New(fault.Conflict, "A definition changed while %s was being asked.", datasource)
		}
		s.learn(w, q, answer)
		return nil
	})
}

// recordCompletion tells the jobs that follow this one that the day which a run was asked for is loaded whole.
func (s *Step) recordCompletion(asked *dag.Run, day dag.Day) {
	day.Day = asked.Day
	store.Completions.Put(s.Tx, store.Within(asked.Job, store.Key(s.Step())+store.Key(day.Run)), store.Completion{
		Job: asked.Job, Step: s.Step(), At: s.Now, Day: day, RunDate: asked.RunDate,
		Parameters: asked.Parameters, DateParameter: asked.DateParameter, Chain: asked.Chain,
	})
}

// HasSeen reports whether a repair works on all that another run had done by a step, so that a run set off by that would only repeat it.
func (s *Step) HasSeen(j *job.Job, repair uint64, cause *dag.Run, step uint64) bool {
	run := s.Run(repair)
	if run == nil || run.Version != j.Version {
		return false
	}
	f, follows := tables.NewFootprint(j, s.Ledger()), run.Status == dag.Queued || run.StartStep >= step
	for i := range run.Tasks {
		t := &run.Tasks[i]
		if t.From != 0 {
			if t = s.Task(t.From, t.Name); t == nil {
				return false
			}
		}
		for _, table := range f.Tasks[i].Reads {
			changed := s.Ledger().Entry(table).Changed
			if t.StartStep != 0 && changed.Step > t.StartStep && changed.Job != j.Name {
				return false
			}
			// It waited for its turn on the table, which may come before the other run's end.
			follows = follows || changed.Job == cause.Job && run.StartStep > cause.StartStep
		}
	}
	return follows
}

// idle reports whether an ended run is a round with nothing to tell. One that follows a failure tells that it is over.
func (s *Step) idle(l *live) bool {
	run := l.Run
	if !run.Round || !dag.Idle(l.Job, run) {
		return false
	}
	if round, _ := store.Rounds.Get(s.Tx, run.Job); round.Told {
		return false
	}
	var before *dag.Run
	for before = range s.Headers(store.Filter{Job: run.Job}, run.ID) {
		break
	}
	if before != nil && before.Status != dag.Completed {
		return false
	}
	warnings := dag.NotableWarnings(l.Job, run)
	return warnings == nil || before != nil && before.Version == run.Version && slices.Equal(warnings, dag.NotableWarnings(l.Job, s.Run(before.ID)))
}

// TellRound has Slack follow a job's present round, which is then kept in the history.
func (s *Step) TellRound(job string) {
	round, _ := store.Rounds.Get(s.Tx, job)
	if round.Notice != nil {
		s.Notify(*round.Notice)
	}
	round.Notice, round.Told = nil, true
	store.Rounds.Put(s.Tx, job, round)
}

// forgetRound takes an idle round out of the history. All that stays is that the job was up to date.
func (s *Step) forgetRound(l *live) {
	record, _ := store.Records.Get(s.Tx, l.Run.Job)
	record.LastSuccess, record.LastWhole = l.Run.FinishedAt, l.Run.FinishedAt
	store.Records.Put(s.Tx, l.Run.Job, record)
	s.DeleteRun(&dag.Run{ID: l.Run.ID, Job: l.Run.Job, Status: l.stored})
	l.forgotten = true
}
