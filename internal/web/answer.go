package web

import (
	"cmp"
	"net/http"
	"net/url"
	"slices"
	"time"

	"medallion-bot/internal/api/httpkit"
	"medallion-bot/internal/command"
	"medallion-bot/internal/config"
	"medallion-bot/internal/report"
	"medallion-bot/internal/view"
)

const (
	answerLifetime = 30 * time.Minute
	// keptForm is the part of a job page's query that names the answer whose form it shows.
	keptForm = "form"
)

// answer is what a press came to. Its session keeps it and a GET shows it, so that Back and Refresh work, and send nothing again.
type answer struct {
	id    string
	at    time.Time
	role  config.Role // it is not shown to the same person in another role
	reply report.Reply
	form  url.Values // a job's form as it was filled in; nil after a button
	back  string
}

func (a *answer) formPage() string {
	return report.JobPage(a.form.Get("job")) + "?" + keptForm + "=" + a.id
}

// answer sends the browser on to the page that shows what its press did.
func (s *site) answer(v *visit, a *answer) error {
	started := a.reply.Outcome == report.Started
	switch id, _ := a.reply.Subject(); {
	case started && id != "":
		if !a.reply.Command.Verb.Does(command.Starts) && !a.reply.Command.Verb.Does(command.Stops) { // the page itself tells of those
			s.notify(v, a.reply.Text)
		}
		return s.redirect(v, report.RunLink(id).Page)
	case started && len(a.reply.Actions) == 0:
		s.notify(v, a.reply.Text)
		return s.redirect(v, a.back)
	case !v.wantsPage() || !s.sessions.use(v.token(), func(own *session) { own.keep(a) }):
		return s.showAnswer(v, a)
	case a.form != nil && httpkit.Refusal(a.reply) != nil:
		return s.redirect(v, a.formPage())
	default:
		return s.redirect(v, "/answers/"+a.id)
	}
}

// notify puts a sentence at the top of the visitor's next page.
func (s *site) notify(v *visit, text string) {
	s.sessions.use(v.token(), func(own *session) { own.notice = text })
}

// kept finds one of the visitor's own answers, or gives nil.
func (s *site) kept(v *visit, id string) (found *answer) {
	s.sessions.use(v.token(), func(own *session) {
		own.answers = slices.DeleteFunc(own.answers, func(a *answer) bool { return time.Since(a.at) > answerLifetime || a.role != v.caller.Role })
		if at := slices.IndexFunc(own.answers, func(a *answer) bool { return a.id == id }); at >= 0 {
			found = own.answers[at]
		}
	})
	return found
}

func (s *site) showKept(v *visit) error {
	if a := s.kept(v, v.r.PathValue("id")); a != nil {
		return s.showAnswer(v, a)
	}
	return httpkit.NewProblem(http.StatusGone, "An answer is kept for half an hour, in the browser that asked for it. Go back, and ask again.")
}

func (s *site) showAnswer(v *visit, a *answer) error {
	switch refusal := httpkit.Refusal(a.reply); {
	case refusal == nil:
	case a.form != nil:
		return s.showJob(v, a.form.Get("job"), a)
	default:
		s.refuse(v, refusal, a.back)
		return nil
	}
	page := newAnswerPage(v, a.reply, a.back)
	if page.Forms.Key, page.Forms.Back = a.id, a.back; a.form != nil {
		page.Back = a.formPage()
	}
	if a.reply.Outcome == report.Confirm {
		spec, _ := a.reply.Command.Verb.Spec()
		page.Buttons = []button{{controls: page.Forms, Label: cmp.Or(spec.Confirm, "Yes, "+string(spec.Verb)), Lead: true, Pending: a.reply.Pending.ID}}
	}
	return s.render(v, "answer", page.Heading, page, nil)
}

type answerPage struct {
	report.Reply
	Heading string
	Subject view.Line
	Forms   controls
	Buttons []button // of a question; they replace the view's own
	Back    string
}

func newAnswerPage(v *visit, reply report.Reply, back string) answerPage {
	cmd := cmp.Or(reply.Command, &command.Command{})
	spec, _ := cmd.Verb.Spec()
	return answerPage{
		Reply: reply, Forms: newControls(v, v.r.URL.Path), Back: back,
		Heading: view.Heading{Name: view.Span{Text: cmp.Or(spec.Title, string(cmd.Verb))}}.Title(),
		Subject: view.Line{{Text: cmd.Job, Page: report.JobPage(cmd.Job)}, report.RunLink(cmd.Run), report.TableLink(cmd.Table)},
	}
}

// Blocks is the reply's view, less its actions if the page asks a question.
func (p answerPage) Blocks() arranged {
	return arrange(slices.DeleteFunc(p.View(view.Large), func(b view.Block) bool {
		_, offers := b.(view.Actions)
		return offers && len(p.Buttons) > 0
	}))
}
