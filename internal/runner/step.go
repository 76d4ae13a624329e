package runner

import (
	"fmt"
	"slices"
	"time"

	"medallion-bot/internal/config"
	"medallion-bot/internal/dag"
	"medallion-bot/internal/job"
	"medallion-bot/internal/store"
)

// Step is one commit in the making. What it decides is performed only after it is on disk.
type Step struct {
	*store.Tx
	Now time.Time

	runner  *Runner
	todo    []*live // to be moved on and saved
	touched []*live
	begun   []*dag.Run
	effects []effect
	changes []Change
}

type effect struct {
	dag.Effect
	run *live
}

func (s *Step) instant() dag.Instant { return dag.Instant{Time: s.Now, Step: s.Step()} }

// apply gives a run an event. An illegal one means that memory is corrupt, so nothing more may be recorded.
func (s *Step) apply(l *live, event dag.Event) {
	effects, err := l.Apply(event, s.instant())
	if err != nil {
		s.Fail(err)
	}
	for _, e := range effects {
		s.effects = append(s.effects, effect{e, l})
		if execute, ok := e.(dag.Execute); ok {
			s.runner.warehouses[l.Job.Tasks[execute.Task].Datasource].busy++
		}
	}
}

// tell gives a run an event, and has it moved on.
func (s *Step) tell(l *live, event dag.Event) {
	s.apply(l, event)
	s.visit(l)
}

func (s *Step) visit(runs ...*live) { s.todo = append(s.todo, runs...) }

// settle moves each run that is due a visit as far as it can go, and saves it.
func (s *Step) settle() {
	for i := 0; i < len(s.todo); i++ {
		l := s.todo[i]
		if l.stored.Ended() {
			continue
		}
		if l.wanted && !s.runner.draining {
			s.admit(l)
			s.launch(l)
		}
		s.save(l)
	}
	s.todo = s.todo[:0]
}

// admit begins a queued run that nothing blocks.
func (s *Step) admit(l *live) {
	q := &s.runner.queue
	if l.Run.Status != dag.Queued {
		return
	}
	if blocker := q.blocker(l); blocker != nil {
		// A job's own runs hand over to each other, in save and below.
		if blocker.Run.Job != l.Run.Job && !slices.Contains(blocker.waiters, l) {
			blocker.waiters = append(blocker.waiters, l)
		}
		return
	}
	if reason := unauthorised(s.runner.Config, l.Job); reason != "" {
		s.abandon(l, reason)
		return
	}
	if l.Run.Selection != (dag.Selection{}) || l.Run.RerunOf != 0 {
		// Passes may have ended while it was queued. An output that is gone fails the task that reads it, by name.
		_ = dag.Guard(l.Job, l.Run, history{s.Tx, l.Job, q})
		l.rewrite = true
	}
	l.Run.Usual = usualDuration(s.Tx, l.Run)
	s.apply(l, dag.Begin{})
	s.begun = append(s.begun, l.Run)
	s.visitNext(l.Run.Job)
}

func (s *Step) visitNext(job string) {
	if head, _ := s.runner.queue.next(job); head != nil {
		s.visit(head)
	}
}

func unauthorised(cfg *config.Config, j *job.Job) string {
	const rule = "The job's %s, %s, is not an admin in bot.yaml, so the job may not send SQL."
	if cfg.RoleOf(j.Owner) != config.Admin {
		return fmt.Sprintf(rule, "owner", j.Owner)
	}
	if cfg.RoleOf(j.Identity) != config.Admin {
		return fmt.Sprintf(rule, "service account", j.Identity)
	}
	return ""
}

func (s *Step) abandon(l *live, reason string) {
	dag.Abandon(l.Run, reason, s.instant())
	l.rewrite = true
}

// launch starts the ready tasks whose warehouses have a session to spare, and lines up for the others.
func (s *Step) launch(l *live) {
	hasRoom := func(datasource string) bool { return s.runner.warehouses[datasource].admits(l) }
	for l.Run.Status == dag.Running {
		task, ok := l.Ready(hasRoom)
		if !ok {
			return
		}
		s.apply(l, dag.Launch{Task: task})
	}
}

// release hands a session that an attempt has given up to the runs that have waited longest.
func (s *Step) release(w *warehouse) {
	w.busy--
	for w.busy < w.limit && len(w.line) > 0 {
		s.visit(w.nextInLine())
		s.settle()
	}
}

func (s *Step) save(l *live) {
	ended := l.Run.Status.Ended()
	if ended {
		s.remember(l.Job, l.Run)
	}
	changes := l.TakeChanges()
	switch {
	case l.rewrite:
		s.PutRun(l.Run, l.stored)
	case changes.Header || len(changes.Tasks)+len(changes.Statements) > 0:
		s.UpdateRun(l.Run, l.stored, changes)
	default:
		s.touch(l) // its timer may still be due a change
		return
	}
	l.stored, l.rewrite, l.changed = l.Run.Status, false, true
	s.touch(l)
	if ended {
		s.runner.queue.remove(l)
		s.visitNext(l.Run.Job)
		s.visit(l.waiters...)
		s.continueBackfill(l)
	}
}

func (s *Step) touch(l *live) {
	if !l.touched {
		l.touched = true
		s.touched = append(s.touched, l)
	}
}

// perform acts on what has just been committed.
func (s *Step) perform() {
	r := s.runner
	for _, run := range s.begun {
		r.Log.Info("run started", "run", dag.RunID(run.ID), "job", run.Job, "via", run.Trigger.Type, "by", run.Trigger.By)
	}
	for _, e := range s.effects {
		switch do := e.Effect.(type) {
		case dag.Execute:
			r.execute(e.run, do.Task)
		case dag.Halt:
			if halt := e.run.halts[do.Task]; halt != nil {
				halt(errHalted)
			}
		}
	}
	for _, l := range s.touched {
		r.arm(l)
		if l.changed {
			s.changes = append(s.changes, r.announce(l.Run))
		}
		l.touched, l.changed = false, false
	}
	r.publish(s.changes)
	if r.queue.wanted == 0 {
		for _, idle := range r.idle {
			close(idle)
		}
		r.idle = nil
	}
}

func (r *Runner) announce(run *dag.Run) Change {
	change := Change{ID: dag.RunID(run.ID), Job: run.Job, Status: string(run.Status), Ended: run.Status.Ended()}
	if change.Ended {
		if !run.StartedAt.IsZero() {
			change.Duration = run.FinishedAt.Sub(run.StartedAt)
		}
		r.Log.Info("run ended", "run", change.ID, "job", run.Job, "status", change.Status, "duration", change.Duration)
	}
	return change
}

// arm sets the run's one timer for its next retry or its deadline.
func (r *Runner) arm(l *live) {
	at := l.WakeAt()
	if !l.wanted || at.Equal(l.wakeAt) {
		return
	}
	l.disarm()
	if at.IsZero() {
		return
	}
	l.wakeAt = at
	l.timer = time.AfterFunc(time.Until(at), func() {
		r.post(func(s *Step) {
			if l.Run.Status == dag.Running {
				l.disarm()
				s.tell(l, dag.Tick{})
			}
		})
	})
}
