package runner

import (
	"slices"

	"medallion-bot/internal/dag"
	"medallion-bot/internal/fault"
)

// Answer says yes or no to a task that waits in a run or back-fill.
func (s *Step) Answer(subject, task string, yes bool, by string) error {
	l := s.find(subject)
	at := -1
	if l != nil {
		at = slices.IndexFunc(l.Run.Tasks, func(t dag.Task) bool { return t.Status == dag.Waiting && t.Name == task })
	}
	if at < 0 {
		return fault.New(fault.Conflict, "Nothing in %s is waiting for an answer.", subject)
	}
	l.askedAfter = s.runner.atlas.clock // names too may have changed during the wait
	s.tell(l, dag.Answer{Task: at, Yes: yes, By: by})
	s.want(l)
	s.settle()
	return nil
}

// proceed takes a run's turns again after a yes, and then has it check whatever may have changed while it held none.
func (s *Step) proceed(l *live, task int) {
	for datasource := range l.survey.questions {
		if !s.informed(l, datasource) {
			return
		}
	}
	if _, waits := s.awaitBackfill(l); waits {
		return
	}
	s.runner.queue.turns.Stake(&l.ticket, l.footprint, false)
	for i := range l.Run.Tasks {
		if rival, found := s.runner.queue.turns.TaskRival(&l.ticket, i); found && s.tryWait(l, s.runner.queue.owner(rival)) {
			return
		}
	}
	s.apply(l, dag.Proceed{Task: task, Again: newGuard(s.Tx, l.footprint, l.Run, nil).AfterWait(task)})
	s.stake(l)
}

// leaveParked moves on what need not wait for a run that only a person can move on. A command with no server then returns.
func (s *Step) leaveParked(l *live) {
	q := &s.runner.queue
	if s.runner.OnDemand && l.Run.Parked && l.wanted {
		l.wanted, q.wanted = false, q.wanted-1
	}
	changed := l.parked != l.Run.Parked || l.asking != len(l.Run.Asks)
	if id := l.Run.Backfill; changed && id != 0 && !l.Run.Status.Ended() { // those who follow the back-fill watch only its own id
		s.changes = append(s.changes, Change{ID: dag.BackfillID(id), Job: l.Run.Job, Status: string(dag.Running), Parked: l.Run.Parked})
	}
	newly := l.Run.Parked && !l.parked
	if l.parked, l.asking = l.Run.Parked, len(l.Run.Asks); !newly {
		return
	}
	s.wake(l)
	for _, behind := range q.byJob[l.Run.Job] {
		s.visit(behind)
		s.wake(behind)
	}
}

// unpark has a queued run look afresh at what it waits for: the run that it was parked behind may have had its answer.
func (l *live) unpark() {
	if l.Run.Status == dag.Queued {
		l.Park(false)
		l.parked = false
	}
}
