package dag

import (
	"fmt"
	"slices"
	"time"
)

// launch begins an attempt. Its first statement is recorded as running at once, which saves a commit per task.
func (m *Machine) launch(e Launch, now Instant) {
	i := e.Task
	m.unready(i)
	t := m.task(i)
	if len(t.Statements) > 0 {
		m.changes.Retried = append(m.changes.Retried, i)
	}
	if t.StartedAt.IsZero() {
		t.StartedAt = now.Time
	}
	t.Attempts++
	t.Status, t.StartStep, t.RetryAt = Running, now.Step, time.Time{}
	t.Failure, t.Waiting, t.Manner = nil, "", e.Manner
	t.setResult(Result{})

	var err error
	if t.Statements, err = m.render(i, e.Omit); err != nil {
		m.conclude(i, Failed, &Failure{Class: NotRun, Message: err.Error()}, now)
		return
	}
	started := false
	for k := range t.Statements {
		if s := m.statement(i, k); s.Status == Pending && !started {
			s.Status, started = Running, true
		}
	}
	m.inFlight++
	m.effects = append(m.effects, Execute{i})
}

func (m *Machine) unready(i int) {
	if at := slices.Index(m.ready, i); at == 0 {
		m.ready = m.ready[1:]
	} else {
		m.ready = slices.Delete(m.ready, at, at+1)
	}
}

func (m *Machine) hold(e Hold) {
	m.unready(e.Task)
	m.held = append(m.held, e.Task)
	if m.Run.Tasks[e.Task].Waiting != e.Reason {
		m.task(e.Task).Waiting = e.Reason
	}
}

func (m *Machine) release() {
	if len(m.held) > 0 {
		m.ready, m.held = append(m.held, m.ready...), nil
	}
}

func (m *Machine) render(i int, omit []int) ([]Statement, error) {
	templates, scope := m.Job.Tasks[i].Statements, m.Scope()
	statements := make([]Statement, len(templates))
	for k, template := range templates {
		sql, err := template.Render(scope)
		if err != nil {
			return nil, fmt.Errorf("Statement %d could not be filled in: %w", k+1, err)
		}
		statements[k] = Statement{SQL: sql, Outcome: Outcome{Status: Pending}}
		if len(template.Uses.Tasks) > 0 {
			statements[k].Public = template.RenderPublic(scope)
		}
		if slices.Contains(omit, k) {
			statements[k].Status = Skipped
		}
	}
	return statements, nil
}

func (m *Machine) wait(e Wait) {
	m.task(e.Task).Waiting = e.Reason
	if e.Unsent {
		m.record(e.Task, nil)
	}
}

func (m *Machine) send(e Send) {
	m.record(e.Task, e.Previous)
	if t := &m.Run.Tasks[e.Task]; e.Statement == len(t.Statements) {
		t.Statements = append(t.Statements, Statement{SQL: e.SQL, Public: e.Public})
	}
	m.statement(e.Task, e.Statement).Status = Running
}

// record gives the running statement its outcome. With none, the statement was never sent.
func (m *Machine) record(i int, outcome *Outcome) {
	if k := runningStatement(&m.Run.Tasks[i]); k >= 0 {
		if outcome == nil {
			outcome = &Outcome{Status: Pending}
		}
		m.statement(i, k).Outcome = *outcome
	}
}

func runningStatement(t *Task) int {
	return slices.IndexFunc(t.Statements, func(s Statement) bool { return s.Status == Running })
}

func (m *Machine) finish(e Finish, now Instant) {
	m.inFlight--
	m.record(e.Task, e.Last)
	m.task(e.Task).setResult(e.Result)
	if e.Waits != "" && e.Failure == nil {
		m.ask(e.Task, e.Waits, now)
		return
	}
	m.endAttempt(e.Task, e.Failure, now)
}

func (m *Machine) endAttempt(i int, failure *Failure, now Instant) {
	t, spec := m.task(i), m.Job.Tasks[i]
	t.Waiting = ""
	m.markRolledBack(i)
	unsent := !slices.ContainsFunc(t.Statements, func(s Statement) bool { return s.Status != Pending && s.Status != Skipped })
	for k := range t.Statements {
		if t.Statements[k].Status == Pending {
			m.statement(i, k).Status = Skipped
		}
	}
	switch {
	case failure == nil:
		m.conclude(i, Completed, nil, now)
	case failure.Class == RuleFailed, failure.Class == Unconfirmed:
		m.conclude(i, Failed, failure, now)
	case m.stopping():
		m.conclude(i, m.stoppedAs(), m.stopFailure(failure), now)
	case failure.Class == Interrupted && unsent: // nothing can be repeated, so it costs no retry
		t.Attempts--
		m.retry(i, failure, now.Time, now)
	case t.Attempts > spec.Retries:
		m.conclude(i, Failed, failure, now)
	default:
		m.retry(i, failure, now.Time.Add(spec.RetryDelay), now)
	}
}

// markRolledBack keeps the statements of a transaction that did not commit from being reported as done.
func (m *Machine) markRolledBack(i int) {
	t := &m.Run.Tasks[i]
	for _, span := range t.Transactions {
		if last := t.Statements[span.Last]; last.Status == Completed || last.Failure.InDoubt() {
			continue
		}
		for k := span.First; k < span.Last; k++ {
			if t.Statements[k].Status == Completed {
				m.statement(i, k).Outcome = Outcome{Status: Cancelled, Duration: t.Statements[k].Duration, RolledBack: true}
			}
		}
	}
}

// stopFailure is what to say of an attempt that ended badly while the run was stopping.
func (m *Machine) stopFailure(failure *Failure) *Failure {
	switch {
	case failure.Class != Stopped:
		return failure
	case m.Run.TimedOut:
		return m.overdue()
	default:
		return nil
	}
}

func (m *Machine) retry(i int, failure *Failure, at time.Time, now Instant) {
	t := m.task(i)
	t.Failure, t.RetryAt = failure, at
	m.awaitRetry(i, now)
}

func (m *Machine) awaitRetry(i int, now Instant) {
	if m.Run.Tasks[i].RetryAt.After(now.Time) {
		m.retrying = append(m.retrying, i)
	} else {
		m.ready = append(m.ready, i)
	}
}

// conclude ends a task that had started, and moves the graph on.
func (m *Machine) conclude(i int, status Status, failure *Failure, now Instant) {
	m.close(i, status, failure, now)
	if status == Failed {
		m.failFast(now)
	}
	m.passDown(i, now)
}

func (m *Machine) close(i int, status Status, failure *Failure, now Instant) {
	t := m.task(i)
	t.Status, t.Failure, t.RetryAt, t.Waiting, t.FinishedAt, t.EndStep = status, failure, time.Time{}, "", now.Time, now.Step
	if failure == nil {
		return
	}
	// An outcome in doubt leads over any other failure: it must be checked before anything is run again.
	inDoubt := failure.Class == OutcomeUnknown && (m.Run.Failure == nil || m.Run.Failure.Class != OutcomeUnknown)
	if inDoubt || status == Failed && m.Run.Failure == nil {
		first := *failure
		if m.Run.TimedOut && !inDoubt {
			first = *m.overdue()
		}
		first.Task = t.Name
		m.Run.Failure, m.changes.Header = &first, true
	}
}

func (m *Machine) recover(now Instant) {
	var started []int
	for i := range m.Run.Tasks {
		if m.Run.Tasks[i].Status == Running {
			started = append(started, i)
		}
	}
	if !m.Run.Parked { // it was doing nothing, and with no server every command is a restart
		m.note("The bot restarted during this run.")
	}
	m.derive(now)
	for _, i := range started {
		t := &m.Run.Tasks[i]
		if !t.RetryAt.IsZero() {
			m.awaitRetry(i, now)
			continue
		}
		if k := runningStatement(t); k >= 0 {
			m.statement(i, k)
		}
		m.endAttempt(i, cutOff(t), now)
	}
}

// cutOff marks the statement that a crash caught, and says what is known of the attempt.
func cutOff(t *Task) *Failure {
	k := runningStatement(t)
	if k < 0 {
		return &Failure{Class: Interrupted, Message: "The bot stopped while the task was waiting; no statement was running."}
	}
	known := ""
	if k > 0 {
		known = " The statements before it had ended."
	}
	failure := &Failure{Class: OutcomeUnknown,
		Message: fmt.Sprintf("The bot stopped during statement %d, so its outcome is unknown: it may or may not have committed.%s", k+1, known)}
	if span, within := t.SpanOf(k); within && k < span.Last {
		failure = &Failure{Class: Interrupted, Message: fmt.Sprintf("The bot stopped during statement %d, whose transaction was rolled back.", k+1)}
	}
	t.Statements[k].Status, t.Statements[k].Failure = Failed, failure
	return failure
}
