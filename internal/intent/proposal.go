package intent

import (
	"encoding/json"
	"slices"
	"strings"

	"medallion-bot/internal/command"
	"medallion-bot/internal/fault"
	"medallion-bot/internal/job"
	"medallion-bot/internal/sqltext"
)

// What the model may answer in place of a verb.
const (
	noVerb      command.Verb = "none"
	notARequest command.Verb = "not_a_request"
)

// proposal is the model's answer. Some servers ignore the schema, so nothing in it is trusted.
type proposal struct {
	Verb       command.Verb `json:"verb"`
	Job        string       `json:"job"`
	Parameters []struct {
		Name  string        `json:"name"`
		Value sqltext.Value `json:"value"`
	} `json:"parameters"`
	Task        string `json:"task"`
	Downstream  bool   `json:"downstream"`
	From        string `json:"from"`
	To          string `json:"to"`
	MissingOnly bool   `json:"missing_only"`
	Run         string `json:"run"`
	Table       string `json:"table"`
	Anyway      bool   `json:"anyway"`
	Status      string `json:"status"`
	User        string `json:"user"`
}

func decode(content string) (proposal, *failure) {
	var p proposal
	decoder := json.NewDecoder(strings.NewReader(content))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&p); err != nil || decoder.More() || p.Verb == "" {
		return p, malformed
	}
	return p, nil
}

func (p proposal) reading(text string, b brief, c command.Context) command.Reading {
	switch {
	case p.Verb == noVerb:
		return command.Reject(fault.New(fault.Unclear, "I did not understand that. Say `help` to see what I can do."))
	case p.Verb == notARequest || p.Verb.Changes() && command.Asks(text):
		return command.Reject(fault.New(fault.Unclear, "That does not read as a request to act now. Nothing was started or changed. Say `help` to see the commands."))
	}
	proposed, invented := p.command(text, b)
	if invented != "" {
		return command.Reject(fault.New(fault.Unclear, "I did not understand that, and the language model proposed %s. %s", invented, typeIt))
	}
	return command.Settle(proposed, c)
}

// command checks every name against what the model was told. It says what is wrong without repeating the model's words.
func (p proposal) command(text string, b brief) (c command.Command, invented string) {
	c = command.Command{Verb: p.Verb, Job: p.Job, Task: p.Task, Downstream: p.Downstream && p.Task != "",
		MissingOnly: p.MissingOnly, Run: p.Run, Status: p.Status, User: p.User, Table: p.Table, Anyway: p.Anyway}
	j := &job.Job{}
	named := p.Job
	if named == "" && b.Last != nil {
		named = b.Last.Job
	}
	if i := slices.IndexFunc(b.Jobs, func(o outline) bool { return o.Name == named }); i >= 0 {
		j = b.Jobs[i].job
	} else if p.Job != "" {
		return c, "a job that does not exist"
	}
	for _, given := range p.Parameters {
		_, twice := c.Parameters[given.Name]
		if twice || len(given.Value.Raw) > command.MaxBytes || !slices.ContainsFunc(j.Parameters, func(p job.Parameter) bool { return p.Name == given.Name }) {
			return c, "a parameter that the job does not take"
		}
		if c.Parameters == nil {
			c.Parameters = sqltext.Values{}
		}
		c.Parameters[given.Name] = sqltext.Typed(given.Value.Raw)
	}
	var fromOK, toOK bool
	c.From, fromOK = day(p.From)
	c.To, toOK = day(p.To)
	spec, known := p.Verb.Spec()
	switch {
	case !known:
		return c, "a command that does not exist"
	case p.Task != "" && !slices.ContainsFunc(j.Tasks, func(t *job.Task) bool { return t.Name == p.Task }):
		return c, "a task that the job does not have"
	case !fromOK || !toOK:
		return c, "a date that is not clear"
	case p.Run != "" && p.Run != b.Run && !command.Mentions(text, p.Run):
		return c, "a run that you did not name"
	case p.User != "" && !strings.Contains(strings.ToLower(text), strings.ToLower(p.User)):
		return c, "a person that you did not name"
	case !strings.Contains(strings.ToLower(text), strings.ToLower(p.Table)):
		return c, "a table that you did not name"
	case p.Status != "" && !slices.Contains(command.States(), p.Status) || c.Given()&^spec.Takes != 0:
		return c, "details that do not fit the command"
	}
	return c, ""
}

func day(text string) (string, bool) {
	if text == "" {
		return "", true
	}
	parsed, err := job.ParseDate(text)
	return parsed, err == nil
}
