package runner

import (
	"time"

	"medallion-bot/internal/dag"
	"medallion-bot/internal/fault"
	"medallion-bot/internal/store"
	"medallion-bot/internal/tables"
)

// Step is one commit in the making. What it decides is performed only after it is on disk.
type Step struct {
	*store.Tx
	Now time.Time

	runner           *Runner
	head             func() string // the jobs folder's commit, read once for all the runs that this step queues
	todo             []*live       // to be moved on and saved
	touched          []*live
	begun, asking    []*dag.Run // that start in this step; that have a new question for a person
	launched, halted []*attempt
	changes          []Change
	questions        []func() // to engines, each for a goroutine of its own
}

func (s *Step) instant() dag.Instant { return dag.Instant{Time: s.Now, Step: s.Step()} }

// apply gives a run an event. An illegal one means that memory is corrupt, so nothing more may be recorded.
func (s *Step) apply(l *live, event dag.Event) {
	effects, err := l.Apply(event, s.instant())
	if err != nil {
		s.Fail(err)
	}
	for _, e := range effects {
		if halt, ok := e.(dag.Halt); ok {
			s.halted = append(s.halted, l.attempts[halt.Task])
		}
	}
}

// tell gives a run an event, and has it moved on.
func (s *Step) tell(l *live, event dag.Event) {
	s.contain(l, func() { s.apply(l, event) })
	s.visit(l)
}

func (s *Step) visit(runs ...*live) { s.todo = append(s.todo, runs...) }

// settle moves each run that is due a visit as far as it can go, and saves it.
func (s *Step) settle() {
	for i := 0; i < len(s.todo); i++ {
		l := s.todo[i]
		s.contain(l, func() {
			if l.wanted && !s.runner.draining {
				s.admit(l)
				s.launch(l)
			}
			s.save(l)
			s.leaveParked(l)
		})
	}
	s.todo = s.todo[:0]
}

// passOn gives up the turns of the tasks that have ended.
func (s *Step) passOn(l *live) {
	freed := false
	for _, i := range l.TakeEnded() {
		if l.Run.Tasks[i].SkipReason == dag.Condition {
			s.recorder(l.footprint, l.Run).Skip(i)
		}
		freed = s.runner.queue.turns.Release(&l.ticket, i) || freed
		l.polled = l.polled || l.footprint.Polls(i)
	}
	if freed {
		s.wake(l)
	}
}

func (s *Step) recorder(f *tables.Footprint, run *dag.Run) tables.Recorder {
	return tables.Recorder{Footprint: f, Ledger: s.Ledger(), Run: run, Now: s.instant()}
}

func (s *Step) save(l *live) {
	s.passOn(l)
	ended := l.Run.Status.Ended()
	if ended && s.idle(l) {
		s.forgetRound(l)
	} else if ended {
		s.remember(l)
	}
	changes := l.TakeChanges()
	changes.Header = changes.Header || l.headerChanged
	switch {
	case l.forgotten:
	case l.rewrite:
		s.PutRun(l.Run, l.stored)
	case changes.Header || len(changes.Tasks)+len(changes.Statements) > 0:
		s.UpdateRun(l.Run, l.stored, changes)
	default:
		s.touch(l) // its timer may still be due a change
		return
	}
	l.stored, l.rewrite, l.headerChanged, l.changed = l.Run.Status, false, false, true
	s.touch(l)
	if ended {
		s.runner.queue.turns.Drop(&l.ticket)
		s.retire(l)
	}
}

// retire takes an ended run out of the queue, and moves on what waited for it.
func (s *Step) retire(l *live) {
	s.runner.queue.remove(l)
	s.visitNext(l.Run.Job)
	s.wake(l)
	if fault.Contain(s.runner.Log, "back-fill "+dag.BackfillID(l.Run.Backfill), func() { s.continueBackfill(l) }) {
		s.stopBackfill(l.Run, dag.Failed)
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
		if !run.Round {
			r.Log.Info("run started", "run", dag.RunID(run.ID), "job", run.Job, "via", run.Trigger.Type, "by", run.Trigger.By)
		}
	}
	for _, run := range s.asking {
		r.Log.Info("run waits for approval", "run", dag.RunID(run.ID), "job", run.Job)
	}
	for _, a := range s.halted {
		a.halt(errHalted)
	}
	for _, a := range s.launched {
		r.execute(a)
	}
	for _, ask := range s.questions {
		r.attempts.Go(ask)
	}
	for _, l := range s.touched {
		r.arm(l)
		if l.forgotten {
			s.changes = append(s.changes, Change{ID: dag.RunID(l.Run.ID), Job: l.Run.Job, Status: string(l.Run.Status), Ended: true})
		} else if l.changed {
			s.changes = append(s.changes, r.announce(l.Run))
		}
		l.touched, l.changed = false, false
	}
	r.publish(r.Log, s.changes)
	if r.queue.wanted == 0 {
		for _, idle := range r.idle {
			close(idle)
		}
		r.idle = nil
	}
}

func (r *Runner) announce(run *dag.Run) Change {
	change := Change{ID: dag.RunID(run.ID), Job: run.Job, Status: string(run.Status), Ended: run.Status.Ended(), Parked: run.Parked}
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
