package report

import (
	"fmt"
	"time"

	"medallion-bot/internal/command"
	"medallion-bot/internal/dag"
	"medallion-bot/internal/view"
	"medallion-bot/internal/words"
)

// Approval is what an approval task asked, and what came of it.
type Approval struct {
	Message    string    `json:"message"`
	ExpiresAt  time.Time `json:"expires_at"`
	ApprovedBy string    `json:"approved_by,omitempty"`
	DeclinedBy string    `json:"declined_by,omitempty"`
	AnsweredAt time.Time `json:"answered_at,omitzero"`
}

func approval(t *dag.Task) *Approval {
	q := t.Question
	if q == nil {
		return nil
	}
	return &Approval{
		Message: q.Text, ExpiresAt: q.Until, AnsweredAt: q.AnsweredAt,
		ApprovedBy: words.If(q.Yes, q.AnsweredBy), DeclinedBy: words.If(!q.Yes, q.AnsweredBy),
	}
}

// answer is "approved by lead", or "" while there is none.
func (a *Approval) answer() string {
	if a == nil {
		return ""
	}
	return words.Labelled("approved by", a.ApprovedBy) + words.Labelled("declined by", a.DeclinedBy)
}

// answers offers a yes and a no for each task that waits. Each names its task, so that an old button cannot answer a later question.
func answers(run string, tasks ...string) (offers []Action) {
	for _, task := range tasks {
		which := words.If(len(tasks) > 1, " "+task)
		offers = append(offers,
			Action{Label: "Approve" + which, Command: command.Command{Verb: command.Approve, Run: run, Task: task}},
			Action{Label: "Decline" + which, Command: command.Command{Verb: command.Decline, Run: run, Task: task}})
	}
	return offers
}

// questions has a sentence for each task that waits.
func (r *Run) questions() (sentences []string) {
	for i := 0; len(r.Waiting) > 0 && i < len(r.Tasks); i++ {
		if t := &r.Tasks[i]; t.Status == Waiting {
			sentences = append(sentences, fmt.Sprintf("%s asks, until %s: %s", t.Name, words.Moment(t.Approval.ExpiresAt), t.Approval.Message))
		}
	}
	return sentences
}

// Question tells of one approval task: with its buttons while it waits, and then with what came of it.
func (r *Run) Question(t *Task) Notice {
	heading := r.Heading(view.Small)
	var next view.Actions
	switch a := t.Approval; {
	case t.Status == Waiting:
		heading.State, heading.Summary = view.Waiting, t.Name+" needs an admin's approval"
		heading.About, next.Buttons = append(heading.About, view.Span{Text: "expires", At: a.ExpiresAt}), buttons(answers(r.ID, t.Name)...)
	case a.ApprovedBy != "":
		heading.State, heading.Summary = view.Completed, t.Name+" was "+a.answer()
	case a.DeclinedBy != "":
		heading.State, heading.Summary = view.Cancelled, t.Name+" was "+a.answer()
	case t.Status == Failed:
		heading.State, heading.Summary = view.Cancelled, t.Name+" expired with no answer"
	default:
		heading.State, heading.Summary = view.Cancelled, t.Name+" needs no answer: the run has stopped"
	}
	return Notice{heading.String(), view.View{heading, view.Text{Line: view.Strong.Of(t.Approval.Message)}, next}}
}

// Parked reports whether the reply's run or back-fill can go no further until a person answers.
func (r Reply) Parked() bool {
	return r.Run != nil && r.Run.Parked || r.Backfill != nil && r.Backfill.Parked
}

// Task finds a task by name, or returns nil. A nil run has none.
func (r *Run) Task(name string) *Task {
	for i := 0; r != nil && i < len(r.Tasks); i++ {
		if r.Tasks[i].Name == name {
			return &r.Tasks[i]
		}
	}
	return nil
}
