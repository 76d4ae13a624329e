package runner

import (
	"context"
	"fmt"
	"slices"

	"medallion-bot/internal/dag"
	"medallion-bot/internal/job"
	"medallion-bot/internal/tables"
)

// launch starts the ready tasks that may be sent, and lines up for the sessions that others need.
func (s *Step) launch(l *live) {
	if l.Run.Status != dag.Running {
		return
	}
	l.waitsFor = nil
	if s.refresh(l); l.Holds() {
		s.apply(l, dag.Release{})
	}
	for _, task := range l.Approved() {
		s.proceed(l, task)
	}
	hasRoom := func(datasource string) bool {
		return s.informed(l, datasource) && s.runner.warehouses[datasource].admits(l)
	}
	for s.passOn(l); l.Run.Status == dag.Running; s.passOn(l) {
		task, ok := l.Ready(hasRoom)
		if !ok {
			return
		}
		if s.start(l, task); l.Run.Tasks[task].Status.Ended() && l.Holds() { // it was never sent, and others may have waited for it
			s.apply(l, dag.Release{})
		}
	}
}

// start sends a ready task, sets it aside or refuses it.
func (s *Step) start(l *live, i int) {
	spec := l.Job.Tasks[i]
	for _, datasource := range spec.Datasources() {
		if doomed := l.trouble[datasource]; doomed != nil {
			delete(l.trouble, datasource)
			s.attempt(l, i, "", blame(spec, datasource, doomed))
			return
		}
	}
	what, failure := s.obstacle(l, i)
	if what != "" {
		s.apply(l, dag.Hold{Task: i, Reason: "waits for " + what})
		return
	}
	input := l.footprint.Input(s.Ledger(), l.Run, i)
	switch repeats := l.Run.Tasks[i].Repeats; {
	case failure != nil:
	case repeats != "" && !slices.Contains(l.Run.Confirmed, spec.Name):
		failure = &dag.Failure{Class: dag.Unconfirmed, Message: "Nothing was sent, because " + repeats + ", and that takes a yes."}
	case input.Blocker != nil && !l.Run.Anyway:
		failure = input.Blocker.Block(s.Ledger(), l.Run)
	default:
		s.attempt(l, i, input.Unsound, nil)
		return
	}
	s.apply(l, dag.Refuse{Task: i, Failure: failure})
}

// obstacle says what a task must wait for, or why it would wait for ever.
func (s *Step) obstacle(l *live, i int) (what string, failure *dag.Failure) {
	for _, earlier := range l.footprint.Tasks[i].After {
		switch t := &l.Run.Tasks[earlier]; {
		case t.Owed():
			return "", &dag.Failure{Class: dag.Blocked, Message: fmt.Sprintf("It reads a table that %s writes or checks, and that task did not complete.", t.Name)}
		case !t.Status.Ended():
			return t.Name + ", which writes or checks a table that it reads", nil
		}
	}
	if l.polled && len(l.footprint.Tasks[i].Reads) > 0 {
		if what, waits := s.awaitBackfill(l); waits {
			return what, nil
		}
		l.polled = false
		s.stake(l)
	}
	if rival, found := s.runner.queue.turns.TaskRival(&l.ticket, i); found {
		if s.tryWait(l, s.runner.queue.owner(rival)) {
			return describeRival(rival), nil
		}
		return "", &dag.Failure{Class: dag.Blocked,
			Message: fmt.Sprintf("It would wait for %s, and that run waits for this one. Re-run when that has ended.", describeRival(rival))}
	}
	return s.awaitOrphan(l, i), nil
}

// attempt records a task as running. It is sent once that is committed.
func (s *Step) attempt(l *live, i int, builtOn string, doomed error) {
	spec, sending := l.Job.Tasks[i], l.footprint.Sending(l.Run, i)
	s.apply(l, dag.Launch{Task: i, Omit: sending.Omit(), Manner: dag.Manner{Transactions: sending.Transactions, BuiltOn: builtOn}})
	t := &l.Run.Tasks[i]
	if !t.Attempting() { // its statements could not be filled in
		return
	}
	a := &attempt{
		runner: s.runner, run: l, job: l.Job, task: i, spec: spec, scope: l.FrozenScope(i), statements: slices.Clone(t.Statements),
		footprint: l.footprint, sending: sending, doomed: doomed, personal: s.personalOf(l, i),
	}
	a.recorded = slices.IndexFunc(a.statements, func(s dag.Statement) bool { return s.Status == dag.Running })
	a.ctx, a.halt = context.WithCancelCause(s.runner.sending)
	if spec.Type != job.SQLTask {
		a.checkOnly, a.checksTarget = t.CheckOnly, l.footprint.ChecksTarget(s.Ledger(), l.Run, i)
		a.identities = map[string]string{}
		for _, name := range slices.Concat(spec.Reads, spec.Writes) {
			id, _ := tables.Identify(s.Ledger(), spec.Datasource, name)
			a.identities[name] = id.Key()
		}
	}
	if l.attempts == nil {
		l.attempts = map[int]*attempt{}
	}
	l.attempts[i] = a
	a.countSessions(+1)
	s.launched = append(s.launched, a)
}

func (a *attempt) countSessions(change int) {
	for _, datasource := range a.spec.Datasources() {
		a.runner.warehouses[datasource].busy += change
	}
}

// finish records the end of an attempt, and what it did to its tables, in one commit.
func (s *Step) finish(a *attempt, end dag.Finish) {
	l := a.run
	delete(l.attempts, a.task)
	if l.stored.Ended() && len(l.attempts) == 0 { // a run that was cut short keeps its turns until its statements have stopped
		s.runner.queue.turns.Drop(&l.ticket)
		s.wake(l)
	}
	s.contain(l, func() {
		s.apply(l, end)
		s.noteRowless(l, a.task)
		s.record(l, a.footprint, a.task)
		s.recordPersonal(a)
		if end.Waits != "" { // it gives up the turns of the tasks after it
			s.stake(l)
		}
		if len(l.Run.Asks) > 0 {
			s.recorder(l.footprint, l.Run).Wait()
		}
		t := &l.Run.Tasks[a.task]
		if t.Status == dag.Waiting {
			s.asking = append(s.asking, l.Run)
		}
		if t.Status == dag.Waiting || t.Post != nil {
			s.tellAside(l, a.task)
		}
	})
	a.countSessions(-1)
	// The sessions go to the runs that have waited longest.
	for _, datasource := range a.spec.Datasources() {
		for w := s.runner.warehouses[datasource]; w.busy < w.limit && len(w.line) > 0; s.settle() {
			s.visit(w.nextInLine())
		}
	}
	s.visit(l)
}

// record writes an attempt that has ended into the ledger.
func (s *Step) record(l *live, f *tables.Footprint, i int) {
	task, t, unblocked := &f.Tasks[i], &l.Run.Tasks[i], len(l.Run.Unblocked)
	s.recorder(f, l.Run).Attempt(i)
	s.countRows(f, l.Run, i)
	l.headerChanged = l.headerChanged || len(l.Run.Unblocked) > unblocked
	w := s.runner.warehouses[l.Job.Tasks[i].Datasource]
	s.outdate(w, task)
	if t.Failure.InDoubt() && task.MayWrite() && !w.private {
		s.adopt(l, i, task.Reach)
	}
	for _, b := range s.runner.queue.backfills {
		for gate := range b.passed {
			if task.Disturbs(b.current.footprint.Tasks[gate].Reach) {
				delete(b.passed, gate)
			}
		}
	}
	if b := s.runner.queue.backfills[l.Run.Backfill]; b != nil && (task.Gate || !task.MayWrite()) && t.Status == dag.Completed {
		b.passed[i] = true
	}
}
