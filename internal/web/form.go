package web

import (
	"encoding/json"
	"net/url"
	"slices"
	"strings"

	"medallion-bot/internal/api/httpkit"
	"medallion-bot/internal/command"
	"medallion-bot/internal/report"
	"medallion-bot/internal/sqltext"
	"medallion-bot/internal/words"
)

const parameterPrefix = "p."

// formVerbs are those that a job's page has a form for.
var formVerbs = []command.Verb{command.Run, command.Plan, command.Backfill}

// input is one field of a form.
type input struct {
	Name, Label, Hint string
	Example           string // shown while it is empty
	// Date offers a calendar beside it. It is still text, since a browser's own date field misreads 1995-03-15 and 03/15/95.
	Date     bool
	Required bool
	Choices  []string
	Blank    string // what the choice of nothing is called

	ID, Value, Fault string
}

func dateInput(name, label string) input {
	return input{Name: name, Label: label, Date: true, Example: "YYYY-MM-DD"}
}

// form is inputs with what was typed in them, and what is wrong with that.
type form struct {
	Inputs []input
	Values url.Values
	Alert  string // a refusal that belongs to no input
}

// newForm puts each fault of a reply at its input.
func newForm(id string, inputs []input, values url.Values, reply report.Reply) form {
	f := form{Inputs: slices.Clone(inputs), Values: values}
	for i := range f.Inputs {
		f.Inputs[i].ID, f.Inputs[i].Value = id+"-"+inputs[i].Name, values.Get(inputs[i].Name)
	}
	if len(reply.Faults) == 0 && httpkit.Refusal(reply) != nil {
		f.Alert = reply.Text
	}
	for _, fault := range reply.Faults {
		name := words.If(fault.OfParameter, parameterPrefix) + fault.Field
		if at := slices.IndexFunc(inputs, func(in input) bool { return in.Name == name }); at < 0 {
			f.Alert = words.Sentences(f.Alert, fault.Text)
		} else if f.Inputs[at].Fault == "" {
			f.Inputs[at].Fault = strings.TrimPrefix(fault.Text, fault.Field+": ")
		}
	}
	return f
}

// shownInForm keeps a refusal's status for a page whose form says what is wrong.
func shownInForm(refusal error) error {
	if refusal == nil {
		return nil
	}
	return httpkit.NewProblem(httpkit.ProblemOf(refusal).Status, "")
}

// readCommand takes the command of a button, or the fields of one of a job's forms.
func readCommand(form url.Values) (cmd command.Command, err error) {
	if form.Has("command") {
		err = json.Unmarshal([]byte(form.Get("command")), &cmd)
		return cmd, err
	}
	cmd = command.Command{
		Verb: command.Verb(form.Get("verb")), Job: form.Get("job"), Task: form.Get("task"), Version: form.Get("job_version"),
		From: form.Get("from"), To: form.Get("to"), MissingOnly: form.Has("missing_only"), DateParameter: form.Get("date_parameter"),
	}
	cmd.Downstream, cmd.Upstream = cmd.Task != "" && form.Has("downstream"), cmd.Task != "" && form.Has("upstream")
	for field := range form {
		if name, isParameter := strings.CutPrefix(field, parameterPrefix); isParameter && form.Get(field) != "" {
			if cmd.Parameters == nil {
				cmd.Parameters = sqltext.Values{}
			}
			cmd.Parameters[name] = sqltext.Typed(form.Get(field))
		}
	}
	return cmd, nil
}

// formOf fills a job's form in from a command.
func formOf(cmd command.Command) url.Values {
	form := url.Values{"verb": {string(cmd.Verb)}, "job": {cmd.Job}, "task": {cmd.Task}, "from": {cmd.From}, "to": {cmd.To}, "date_parameter": {cmd.DateParameter}}
	for name, ticked := range map[string]bool{"downstream": cmd.Downstream, "upstream": cmd.Upstream, "missing_only": cmd.MissingOnly} {
		if ticked {
			form.Set(name, "on")
		}
	}
	for name, value := range cmd.Parameters {
		form.Set(parameterPrefix+name, value.Raw)
	}
	return form
}
