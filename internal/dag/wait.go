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
	AnsweredAt time.Time `json:"answered_at,omitzero"`
	Yes        bool      `json:"yes,omitempty"`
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

func (m *Machine) ask(i int, text string, now Instant) {
	t := m.task(i)
	t.Status, t.Question = Waiting, &Question{Text: text, Until: now.Time.Add(m.Job.Tasks[i].Timeout)}
	m.asking = append(m.asking, i)
	if m.halted {
		m.dropQuestions(now)
	}
}

func (m *Machine) answer(e Answer, now Instant) {
	t := m.task(e.Task)
	if t.Question.AnsweredBy, t.Question.AnsweredAt, t.Question.Yes = e.By, now.Time, e.Yes; e.Yes {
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
		m.note(fmt.Sprintf("Tables may have changed during the wait, so these ran again after it: %s.", words.Few(names)))
	}
	m.release()
	m.ready = slices.DeleteFunc(m.ready, func(i int) bool { return m.Run.Tasks[i].Status == Pending })
	m.derive(now)
}

// park notes which tasks wait, and whether only a person can now move the run on. The run's clock stops for as long as that is so.
func (m *Machine) park(now Instant) {
	run := m.Run
	var asks []string
	for _, i := range m.asking {
		if run.Tasks[i].Status == Waiting {
			asks = append(asks, run.Tasks[i].Name)
		}
	}
	if slices.Sort(asks); !slices.Equal(asks, run.Asks) {
		run.Asks, m.changes.Header = asks, true
	}
	idle := m.inFlight+len(m.ready)+len(m.held)+len(m.retrying) == 0
	m.Park(idle && len(asks) > 0 && len(m.Approved()) == 0)
	switch {
	case run.Parked && run.ParkedAt.IsZero():
		run.ParkedAt, m.changes.Header = now.Time, true
	case !run.Parked && !run.ParkedAt.IsZero():
		run.Extended, run.ParkedAt, m.changes.Header = run.Extended+max(0, now.Time.Sub(run.ParkedAt)), time.Time{}, true
	}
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
