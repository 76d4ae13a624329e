package web

import (
	"cmp"
	"slices"
	"strings"

	"medallion-bot/internal/command"
	"medallion-bot/internal/editor"
	"medallion-bot/internal/job"
	"medallion-bot/internal/jobedit"
	"medallion-bot/internal/report"
	"medallion-bot/internal/view"
	"medallion-bot/internal/yamlfile"
)

// mostResults is how many items of a for_each show their statements at once.
const mostResults = 5

// checked is all that the page shows of a draft.
type checked struct {
	Path       string            `json:"path"`  // of the job's own file
	Files      []editor.File     `json:"files"` // the SQL files that it names, as they are on disk
	Edited     map[int]string    `json:"edited,omitempty"`
	Selected   string            `json:"selected"`
	Line       int               `json:"line,omitempty"` // of the selected task
	JobVersion string            `json:"job_version,omitempty"`
	Marks      []mark            `json:"marks"`
	Readable   bool              `json:"readable"` // it is YAML, so there are panels for its tasks
	Live       bool              `json:"live"`     // a run is going
	Panels     map[string]string `json:"panels"`   // HTML, by the id of its place
}

// mark is a fault or a warning.
type mark struct {
	Path    string `json:"path"` // "" for a file that is not open
	Line    int    `json:"line"`
	Warning bool   `json:"warning"`
	File    string `json:"-"`
	Message string `json:"-"`
}

// panels is what their templates get.
type panels struct {
	Forms        controls
	Marks        []mark
	Tasks        []outlined
	Graph        view.Graph
	Task         *selection
	Triggers     []jobedit.Field
	NextTrigger  jobedit.Path
	TriggerTypes []string
	Settings     []jobedit.Field
	Parameters   form
	LastRun      *report.Run
	Saved        *report.Job
}

type outlined struct {
	jobedit.Task
	Selected bool
	Faults   []string
	State    report.Status
}

type selection struct {
	jobedit.TaskForm
	Index   int
	Picked  string // with its item, if one of a for_each was picked
	Faults  []string
	Implied []string // what else it comes after: by a branch, or by the tables that it reads
	Offered []string // what it could depend on
	Results []result
}

// result is how a task last went.
type result struct {
	report.Task
	Run *report.Run
}

func (s *site) checkDraft(v *visit) error {
	d, err := readDraft(v)
	if err = cmp.Or(err, s.dispatcher.MayEdit(v.caller)); err != nil {
		return err
	}
	var answer checked
	if d.Edit != nil {
		if answer.Edited, err = d.apply(s.dispatcher.Datasources()); err != nil {
			return err
		}
	}
	c, err := s.dispatcher.CheckSource(v.r.Context(), v.caller, d.Job, d.source())
	if err != nil {
		return err
	}
	var runs []*report.Run
	if d.Job != "" {
		if runs, err = s.dispatcher.LastRuns(v.caller, d.Job); err != nil {
			return err
		}
	}
	answer.Path, answer.Files, answer.Selected, answer.Marks = c.Path, c.Bared().Files, d.Selected, marksOf(c)
	p, names := panels{Forms: newControls(v, ""), Marks: answer.Marks}, []string{"faults", "last-run"}
	if len(runs) > 0 {
		p.LastRun, answer.Live = runs[0], slices.ContainsFunc(runs, func(run *report.Run) bool { return !run.Status.Ended() })
	}
	if answer.Readable = c.Written != nil; answer.Readable {
		p.describe(c, d.Selected, lastResults(runs), s.dispatcher.Datasources())
		names = append(names, "outline", "graph", "task", "triggers", "settings", "parameters")
	}
	if p.Task != nil {
		answer.Line = p.Task.Line
	}
	if c.Read != nil {
		answer.JobVersion = c.Read.Version
	}
	if d.Job != "" && !d.Typing {
		shown, _ := s.ask(v, command.Command{Verb: command.Show, Job: d.Job}) // a job that has gone has no switch
		p.Saved, names = report.ResultOf[report.JobResult](shown).Job, append(names, "switch")
	}
	answer.Panels = map[string]string{}
	for _, name := range names {
		if answer.Panels[name], err = s.rendererFor(v).html("editor-"+name, p); err != nil {
			return err
		}
	}
	return sendJSON(v, answer)
}

func marksOf(c *editor.Checked) []mark {
	marks := []mark{}
	for i, problems := range []yamlfile.Problems{c.Faults, c.Warnings} {
		for _, p := range problems {
			marks = append(marks, mark{Path: c.PathsOf[p.File], Line: p.Line, Warning: i == 1, File: cmp.Or(c.PathsOf[p.File], p.File), Message: p.Message})
		}
	}
	return marks
}

// lastResults finds each task in the newest run that did not leave it out.
func lastResults(runs []*report.Run) map[string]result {
	results := map[string]result{}
	for _, run := range slices.Backward(runs) {
		for _, task := range run.Tasks {
			if task.SkipReason != "not_selected" {
				results[task.Name] = result{task, run}
			}
		}
	}
	return results
}

func (p *panels) describe(c *editor.Checked, selected string, results map[string]result, datasources []string) {
	forms, picked := jobedit.Forms{Job: c.Written, Datasources: datasources}, c.Written.Owner(selected)
	p.Triggers, p.NextTrigger = forms.Triggers()
	p.TriggerTypes, p.Settings = job.TriggerTypes(), forms.Settings()
	faulty := map[string]bool{}
	for i, task := range c.Written.Tasks() {
		entry := outlined{Task: task, Selected: i == picked, State: results[task.Name].Status}
		for _, m := range p.Marks {
			if !m.Warning && m.Path == c.Path && task.Line <= m.Line && m.Line <= task.LastLine {
				entry.Faults, faulty[task.Name] = append(entry.Faults, m.Message), true
			}
		}
		p.Tasks = append(p.Tasks, entry)
	}
	var tasks []report.JobTask
	if c.Read != nil {
		tasks = slices.DeleteFunc(report.Graph(c.Read), func(task report.JobTask) bool { return task.Name == "" })
		for _, parameter := range report.Parameters(c.Read.Parameters) {
			in := parameterInput(parameter)
			in.ID = "run-" + in.Name
			p.Parameters.Inputs = append(p.Parameters.Inputs, in)
		}
	}
	states := map[string]report.Status{}
	for name, last := range results {
		states[name] = last.Status
	}
	p.Graph = report.TaskGraph(tasks, states)
	for i, task := range tasks {
		if vertex := &p.Graph.Vertices[i]; faulty[cmp.Or(task.Group, task.Name)] {
			vertex.State, vertex.Caption = view.Warning, strings.TrimPrefix(task.Type+" · to mend", " · ")
		}
	}
	if picked >= 0 {
		p.Task = &selection{TaskForm: forms.Task(picked), Index: picked, Picked: selected, Faults: p.Tasks[picked].Faults}
		p.Task.relate(p.Tasks, tasks, results)
	}
}

func (s *selection) relate(written []outlined, read []report.JobTask, results map[string]result) {
	for _, other := range written {
		if other.Name != "" && !other.Selected && !slices.Contains(s.DependsOn, other.Name) {
			s.Offered = append(s.Offered, other.Name)
		}
	}
	for _, task := range read {
		if last, ran := results[task.Name]; ran && (task.Name == s.Picked || task.Group == s.Picked) && len(s.Results) < mostResults {
			s.Results = append(s.Results, last)
		}
		for _, parent := range task.DependsOn {
			named := func(name string) bool {
				return name == parent || strings.HasPrefix(parent, name+".") || strings.Contains(name, "{{")
			}
			if task.Name == s.Picked && !slices.ContainsFunc(s.DependsOn, named) {
				s.Implied = append(s.Implied, parent)
			}
		}
	}
}
