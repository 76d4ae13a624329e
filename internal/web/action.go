package web

import (
	"crypto/rand"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"time"

	"medallion-bot/internal/api/httpkit"
	"medallion-bot/internal/command"
	"medallion-bot/internal/dispatch"
	"medallion-bot/internal/fault"
	"medallion-bot/internal/report"
	"medallion-bot/internal/view"
)

// button is a next step as the page offers it: a link, or a form that carries a whole command.
type button struct {
	controls
	Label   string
	Lead    bool
	Link    string // the page to open
	Command string // as JSON
	Pending string // the request that it says yes to, in place of a command
}

// Offer keeps the buttons that this reader may press.
func (c controls) Offer(offered []view.Button) (buttons []button) {
	for _, action := range offered {
		b := button{controls: c, Label: action.Label, Lead: action.Lead}
		spec, _ := action.Command.Verb.Spec()
		switch {
		case action.Command.Verb == command.Status && action.Command.Run != "":
			b.Link = report.RunLink(action.Command.Run).Page
		case c.Admin || spec.Right == command.Read:
			encoded, _ := json.Marshal(action.Command) // it holds only text, numbers and booleans
			b.Command = string(encoded)
		default:
			continue
		}
		buttons = append(buttons, b)
	}
	return buttons
}

// formKey is the same for the same form of the same page, however often it is sent.
func formKey(v *visit) string {
	if v.r.PostForm.Get("key") == "" {
		return ""
	}
	return fmt.Sprintf("web:%s:%.16x", url.QueryEscape(v.caller.Name), sha256.Sum256([]byte(v.r.PostForm.Encode())))
}

// submit carries out a form's command, or says yes to the request that the form names.
func (s *site) submit(v *visit) (cmd command.Command, reply report.Reply, err error) {
	if err := v.r.ParseForm(); err != nil {
		return cmd, reply, httpkit.NewProblem(http.StatusBadRequest, "The form cannot be read.")
	}
	if cmd, err = readCommand(v.r.PostForm); err != nil {
		return cmd, reply, fault.New(fault.Invalid, "The form's command cannot be read.")
	}
	request := dispatch.Request{Caller: v.caller}
	if v.r.PostForm.Has("pending") {
		return cmd, s.dispatcher.Decide(v.r.Context(), request, v.r.PostForm.Get("pending"), true), nil
	}
	if request.Command = &cmd; cmd.Verb.Changes() {
		request.Key = formKey(v)
	}
	return cmd, s.dispatcher.Handle(v.r.Context(), request), nil
}

// act takes every form outside the editor.
func (s *site) act(v *visit) error {
	cmd, reply, err := s.submit(v)
	if err != nil {
		return err
	}
	form := v.r.PostForm
	sent := &answer{id: rand.Text(), at: time.Now(), role: v.caller.Role, reply: reply, back: localPage(form.Get("back"))}
	if !form.Has("command") && cmd.Job != "" {
		sent.form = form
	} else if len(reply.Faults) > 0 && slices.Contains(formVerbs, cmd.Verb) && v.admin() { // a button lacks a value, which the form can ask for
		sent.form = formOf(cmd)
	}
	return s.answer(v, sent)
}
