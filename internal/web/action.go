package web

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"strings"

	"medallion-bot/internal/api/httpkit"
	"medallion-bot/internal/command"
	"medallion-bot/internal/dispatch"
	"medallion-bot/internal/fault"
	"medallion-bot/internal/report"
	"medallion-bot/internal/sqltext"
)

const parameterPrefix = "p."

// button is a next step as the page offers it: a link, or a form that carries a whole command.
type button struct {
	controls
	Label   string
	Lead    bool
	Link    string // the run or back-fill to open
	Command string // as JSON
	Pending string // the request that it says yes to, in place of a command
}

// Buttons keeps the actions that this reader may take.
func (c controls) Buttons(actions []report.Action) (buttons []button) {
	for _, action := range actions {
		b := button{controls: c, Label: action.Label, Lead: len(buttons) == 0 && !action.Command.Verb.Does(command.Stops)}
		spec, _ := action.Command.Verb.Spec()
		switch {
		case spec.Right == command.Read && action.Command.Run != "":
			b.Link = action.Command.Run
		case c.Admin:
			encoded, _ := json.Marshal(action.Command) // it holds only text, numbers and booleans
			b.Command = string(encoded)
		default:
			continue
		}
		buttons = append(buttons, b)
	}
	return buttons
}

// readCommand takes the command of a button, or the fields of one of a job's forms.
func readCommand(form url.Values) (cmd command.Command, err error) {
	if form.Has("command") {
		err = json.Unmarshal([]byte(form.Get("command")), &cmd)
		return cmd, err
	}
	cmd = command.Command{
		Verb: command.Verb(form.Get("verb")), Job: form.Get("job"), Task: form.Get("task"),
		From: form.Get("from"), To: form.Get("to"), MissingOnly: form.Has("missing_only"), DateParameter: form.Get("date_parameter"),
	}
	cmd.Downstream, cmd.Upstream = cmd.Task != "" && form.Has("downstream"), cmd.Task != "" && form.Has("upstream")
	for field := range form {
		name, isParameter := strings.CutPrefix(field, parameterPrefix)
		if value := strings.TrimSpace(form.Get(field)); isParameter && value != "" {
			if cmd.Parameters == nil {
				cmd.Parameters = sqltext.Values{}
			}
			cmd.Parameters[name] = sqltext.Typed(value)
		}
	}
	return cmd, nil
}

// formKey is the same for the same form of the same page, however often it is sent.
func formKey(v *visit) string {
	if v.r.PostForm.Get("key") == "" {
		return ""
	}
	return fmt.Sprintf("web:%s:%.16x", url.QueryEscape(v.caller.Name), sha256.Sum256([]byte(v.r.PostForm.Encode())))
}

type answerPage struct {
	report.Reply
	Heading string
	Forms   controls
	Buttons []button // of a question; they replace the view's own
	Back    string
}

// act carries out every form.
func (s *site) act(v *visit) *httpkit.Problem {
	if err := v.r.ParseForm(); err != nil {
		return httpkit.NewProblem(http.StatusBadRequest, "The form cannot be read.")
	}
	form := v.r.PostForm
	cmd, err := readCommand(form)
	if err != nil {
		return httpkit.ProblemOf(fault.New(fault.Invalid, "The form's command cannot be read."))
	}
	var reply report.Reply
	if request := (dispatch.Request{Caller: v.caller}); form.Has("pending") {
		reply = s.dispatcher.Decide(v.r.Context(), request, form.Get("pending"), true)
	} else {
		if request.Command = &cmd; cmd.Verb.Changes() {
			request.Key = formKey(v)
		}
		reply = s.dispatcher.Handle(v.r.Context(), request)
	}
	if problem := httpkit.Refusal(reply); problem != nil {
		if cmd.Job == "" || form.Has("command") {
			return problem
		}
		return s.showJob(v, cmd.Job, form, problem)
	}
	s.showReply(v, reply)
	return nil
}

func (s *site) showReply(v *visit, reply report.Reply) {
	back := localPage(v.r.PostForm.Get("back"))
	started := reply.Outcome == report.Started
	switch id, _ := reply.Subject(); {
	case started && id != "":
		s.redirect(v.w, v.r, report.RunLink(id).Page)
	case started && len(reply.Actions) == 0:
		s.redirect(v.w, v.r, back)
	default:
		forms := newControls(v, back)
		page := answerPage{Reply: reply, Heading: reply.Command.String(), Forms: forms, Back: back}
		if reply.Outcome == report.Confirm {
			spec, _ := reply.Command.Verb.Spec()
			label := cmp.Or(spec.Confirm, "Yes, "+string(spec.Verb))
			page.Buttons = []button{{controls: forms, Label: label, Lead: true, Pending: reply.Pending.ID}}
		}
		s.render(v, "answer", page.Heading, page, nil)
	}
}
