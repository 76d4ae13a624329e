package dag

import (
	"fmt"
	"slices"
	"time"

	"medallion-bot/internal/words"
)

// Question is what a task that waits for a person has asked, and what came of it.
type Question struct {
	Text       string    `json:"text"`
	Until      time.Time `json:"until"`
	AnsweredBy string    `json:"answered_by,omitempty"`
	// Cleared is set once the run has found out, after a yes, what it must check again.
	Cleared bool `json:"cleared,omitempty"`
}

// Approved reports whether a task has its yes, and its run has yet to find out what it must check again.
func (t *Task) Approved() bool {
	return t.Status == Pending && t.Question != nil && !t.Question.Cleared
}

// Approved lists the tasks that are ready for a Proceed.
func (m *Machine) Approved() []int {
	return slices.DeleteFunc(slices.Clone(m.asking), func(i int) bool { return !m.Run.Tasks[i].Approved() })
}

// ask makes a task wait. The time that it may take is no part of the run's limit.
func (m *Machine) ask(i int, text string, now Instant) {
	t, limit := m.task(i), m.Job.Tasks[i].Timeout
	t.Status, t.Question = Waiting, &Question{Text: text, Until: now.Time.Add(limit)}
	m.asking = append(m.asking, i)
	m.Run.Extended, m.changes.Header = m.Run.Extended+limit, true
	if m.halted {
		m.dropQuestions(now)
	}
}

// stopWaiting gives the run's limit back the time that was not used.
func (m *Machine) stopWaiting(i int, now Instant) *Task {
	t := m.task(i)
	unused := min(max(0, t.Question.Until.Sub(now.Time)), m.Job.Tasks[i].Timeout)
	t.Waited = m.Job.Tasks[i].Timeout - unused
	m.Run.Extended, m.changes.Header = m.Run.Extended-unused, true
	return t
}

func (m *Machine) answer(e Answer, now Instant) {
	t := m.stopWaiting(e.Task, now)
	if t.Question.AnsweredBy = e.By; e.Yes {
		t.Status = Pending
		return
	}
	m.giveUp(e.Task, &Failure{Class: Declined, Message: e.By + " declined: " + t.Question.Text}, now)
}

func (m *Machine) giveUp(i int, failure *Failure, now Instant) {
	m.asking = slices.DeleteFunc(m.asking, func(other int) bool { return other == i })
	m.conclude(i, Failed, failure, now)
}

func (m *Machine) expire(now Instant) {
	for _, i := range slices.Clone(m.asking) {
		if t := &m.Run.Tasks[i]; t.Status == Waiting && !now.Time.Before(t.Question.Until) {
			m.stopWaiting(i, now)
			m.giveUp(i, &Failure{Class: Timeout,
				Message: fmt.Sprintf("Nobody answered within %s (timeout_seconds): %s", words.Duration(m.Job.Tasks[i].Timeout), t.Question.Text)}, now)
		}
	}
}

// dropQuestions ends the waits of a run that will start no further task.
func (m *Machine) dropQuestions(now Instant) {
	asking := m.asking
	m.asking = nil
	for _, i := range asking {
		if !m.Run.Tasks[i].Status.Ended() {
			m.holdBack(i)
			m.passDown(i, now)
		}
	}
}

// proceed opens again the tasks that must run once more, and works the graph out afresh. The approved task completes after them.
func (m *Machine) proceed(e Proceed, now Instant) {
	m.task(e.Task).Question.Cleared = true
	var names []string
	for i := range m.Run.Tasks {
		if again, listed := e.Again[i]; listed {
			again.Statements, again.Attempts, again.StartedAt, again.FinishedAt = m.Run.Tasks[i].Statements, 0, time.Time{}, time.Time{}
			*m.task(i), names = again, append(names, again.Name)
		}
	}
	if len(names) > 0 {
		m.note(fmt.Sprintf("Tables may have changed during the wait, so these ran again after it: %s.", words.List(names, 8)))
	}
	m.release()
	m.ready = slices.DeleteFunc(m.ready, func(i int) bool { return m.Run.Tasks[i].Status == Pending })
	m.derive(now)
}

// park notes whether only a person can now move the run on.
func (m *Machine) park() {
	idle := m.inFlight+len(m.ready)+len(m.held)+len(m.retrying) == 0
	m.Park(m.Run.Status == Running && idle && len(m.asking) > 0 && len(m.Approved()) == 0)
}

// Park says that a run can go no further until a person answers.
func (m *Machine) Park(parked bool) {
	if m.Run.Parked != parked {
		m.Run.Parked, m.changes.Header = parked, true
	}
}

// AfterWait returns a copy of a run as a re-run would see it: standing on the tasks that have completed, with only those
// left to do that follow says yes to.
func AfterWait(run *Run, follows func(task int) bool) *Run {
	rest := *run
	rest.Tasks, rest.Notes = slices.Clone(run.Tasks), nil
	for i := range rest.Tasks {
		switch t := &rest.Tasks[i]; {
		case t.Status == Completed:
			t.inherit(run, &run.Tasks[i])
			t.CheckOnly, t.Checked, t.FirstLoad, t.Repeats = false, 0, false, ""
		case t.Status == Pending && !follows(i):
			t.Status = Running
		}
	}
	return &rest
}
