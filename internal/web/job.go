package web

import (
	"cmp"
	"net/url"

	"medallion-bot/internal/api/httpkit"
	"medallion-bot/internal/command"
	"medallion-bot/internal/report"
	"medallion-bot/internal/sqltext"
)

type jobPage struct {
	*report.Job
	controls
	Graph     graph
	Runs      runList
	Days      report.Reply
	From, To  string     // the calendar's range
	Submitted url.Values // a form that was refused, to be shown again as it was
}

func (s *site) job(v *visit) *httpkit.Problem { return s.showJob(v, v.r.PathValue("job"), nil, nil) }

func (s *site) showJob(v *visit, name string, submitted url.Values, refusal *httpkit.Problem) *httpkit.Problem {
	shown, problem := s.ask(v, command.Command{Verb: command.Show, Job: name})
	if problem != nil {
		return problem
	}
	job := shown.Job
	page := jobPage{Job: job, controls: newControls(v, jobPath(job.Name)), Submitted: submitted, From: v.query("from"), To: v.query("to")}
	page.Graph = newGraph(job.Tasks, s.lastStates(v, job))

	var runsProblem, daysProblem *httpkit.Problem
	page.Runs, runsProblem = s.listRuns(v, job.Name)
	page.Days, daysProblem = s.ask(v, command.Command{Verb: command.Days, Job: job.Name, From: page.From, To: page.To})
	if calendar := page.Days.Days; calendar != nil && len(calendar.Days) > 0 {
		page.From, page.To = calendar.Days[0].Day, calendar.Days[len(calendar.Days)-1].Day
	}
	s.render(v, "job", job.Name, page, cmp.Or(refusal, runsProblem, daysProblem))
	return nil
}

// lastStates says how each task went in the job's last run.
func (s *site) lastStates(v *visit, job *report.Job) map[string]report.Status {
	if job.LastRun == nil {
		return nil
	}
	run, err := s.dispatcher.Run(v.caller, job.LastRun.ID)
	if err != nil {
		return nil // it has just expired
	}
	states := make(map[string]report.Status, len(run.Tasks))
	for _, task := range run.Tasks {
		states[task.Name] = task.Status
	}
	return states
}

// HasDays is false where a calendar would only call days missing on which nothing was due.
func (p jobPage) HasDays() bool { return p.Schedule != nil || p.LastRun != nil && !p.LastRun.Undated }

// field is the input for one parameter.
type field struct {
	report.Parameter
	Input   string // its name in the form
	Value   string
	Choices []sqltext.Value
}

// RunFields are the inputs of the run form.
func (p jobPage) RunFields() (fields []field) {
	for _, parameter := range p.Parameters {
		f := field{Parameter: parameter, Input: parameterPrefix + parameter.Name, Choices: parameter.Enum}
		f.Value = p.Submitted.Get(f.Input)
		if parameter.Type == "boolean" && len(f.Choices) == 0 {
			f.Choices = []sqltext.Value{sqltext.BoolValue(true), sqltext.BoolValue(false)}
		}
		fields = append(fields, f)
	}
	return fields
}

// Dates names the parameters that could take a back-fill's day.
func (p jobPage) Dates() (names []string) {
	for _, parameter := range p.Parameters {
		if parameter.Type == "date" {
			names = append(names, parameter.Name)
		}
	}
	return names
}

// BackfillFields leaves out the date that a back-fill sets. Of several dates, any may be that one, so none is required.
func (p jobPage) BackfillFields() (fields []field) {
	several := len(p.Dates()) > 1
	for _, f := range p.RunFields() {
		if f.Type != "date" || several {
			f.Required = f.Required && f.Type != "date"
			fields = append(fields, f)
		}
	}
	return fields
}

// Switch is the button that pauses or resumes the schedule.
func (p jobPage) Switch() []button {
	action := report.Action{Label: "Resume", Command: command.Command{Verb: command.Resume, Job: p.Name}}
	if p.Schedule.Enabled {
		action.Label, action.Command.Verb = "Pause", command.Pause
	}
	return p.Buttons([]report.Action{action})
}

// branch is a table with the tables that it is made from.
type branch struct {
	report.Lineage
	Sources []branch
}

// Tree nests the lineage, which comes as indented lines.
func (p jobPage) Tree() []branch {
	lines := p.Lineage
	var from func(depth int) []branch
	from = func(depth int) (branches []branch) {
		for len(lines) > 0 && lines[0].Depth >= depth {
			line := lines[0]
			lines = lines[1:]
			branches = append(branches, branch{line, from(line.Depth + 1)})
		}
		return branches
	}
	return from(0)
}
