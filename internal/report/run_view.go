package report

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"medallion-bot/internal/command"
	"medallion-bot/internal/dag"
	"medallion-bot/internal/sqltext"
	"medallion-bot/internal/view"
	"medallion-bot/internal/words"
)

// View is a run's tasks, what went wrong, and what to do next.
func (r *Run) View(room view.Room) view.View {
	v := view.View{r.Heading(room)}
	if room == view.Large {
		v = append(v, r.facts())
	}
	explained := len(r.Differences) > 0
	if explained { // the cause was asked for, so it comes before the tasks
		v = append(v, r.diagnosis(room)...)
	}
	v = append(v, r.Timeline(room), r.expectedEndText())
	v = append(v, view.Notes(words.If(r.waitsFor() != "", "It "+r.waitsFor()+"."))...)
	v = append(v, view.Notes(slices.Concat(r.questions(), r.Notes)...)...)
	if room == view.Medium { // elsewhere these stand with their tasks
		v = append(v, view.Titled("Results", r.results().Cut(room)), view.Titled("Warnings", r.warnings().Cut(room)))
	}
	if !explained && room != view.Small {
		v = append(v, r.diagnosis(room)...)
	} else if !explained {
		v = append(v, view.Section{State: view.Failed, Blocks: r.Cause()})
	}
	v = append(v, r.posts(room)...)
	next := r.Next()
	if room == view.Large && r.Status == Completed { // it needs no repair, but may be wanted again
		next.Buttons = append(next.Buttons, view.Button{Action: action("Reload", command.Reload, r.ID)})
	}
	return append(v, next)
}

// Heading names the run, and says how it stands.
func (r *Run) Heading(room view.Room) view.Heading {
	h := view.Heading{Name: r.link(), Within: view.Line{jobLink(r.Job)}, Given: Assignments(r.Parameters), State: r.state(), Summary: r.verdict()}
	switch room {
	case view.Small:
		h.Given, h.About = cmp.Or(h.Given, r.Day), view.Plain(r.Trigger.String())
	case view.Medium:
		h.About = append(view.Line{{At: r.CreatedAt}}, r.origin()...)
	case view.Large:
		h.Within = append(h.Within, RunLink(r.Backfill))
	}
	return h
}

// Next offers the run's actions.
func (r *Run) Next() view.Actions { return view.Actions{Buttons: buttons(r.Actions...)} }

func (r *Run) link() view.Span {
	link := RunLink(r.ID)
	link.URL = r.URL
	return link
}

func (r *Run) period() view.Period { return view.Period{Start: r.StartedAt, End: r.FinishedAt} }

// state sets a run that warned, or loaded nothing, apart from a clean one.
func (r *Run) state() view.State {
	if r.Status == Completed && (r.Empty || r.Warnings > 0) {
		return view.Warning
	}
	if len(r.Waiting) > 0 {
		return view.Waiting
	}
	return view.State(r.Status)
}

func (r *Run) warningCount() string {
	return words.If(r.Warnings > 0, words.Count(r.Warnings, "warning"))
}

func (r *Run) verdict() string { return words.Dotted(r.Summary, r.warningCount()) }

func (r *Run) waitsFor() string {
	return words.If(r.Status == Queued, words.Labelled("waits for", r.WaitsFor))
}

// expectedEndText is left out for a run that ends before anyone could read it.
func (r *Run) expectedEndText() view.Text {
	if r.ExpectedEnd.Sub(r.StartedAt) < 5*time.Second {
		return view.Text{}
	}
	return view.Text{Line: view.Line{{Text: "It should end at about"}, {At: r.ExpectedEnd}}}
}

func (r *Run) origin() view.Line {
	backfill := view.Span{Text: words.Labelled("part of back-fill", r.Backfill), Page: RunLink(r.Backfill).Page}
	return append(view.Plain(r.Trigger.String(), words.Labelled("repeats run", r.RerunOf)), backfill)
}

func (r *Run) facts() view.Facts {
	return view.Facts{
		{Name: "Day", Value: view.Plain(words.If(!r.Undated, r.Day))},
		{Name: "Run date", Value: view.Plain(r.RunDate)},
		{Name: "Started by", Value: view.Plain(r.Trigger.String())},
		{Name: "Repeats", Value: view.Line{RunLink(r.RerunOf)}},
		{Name: "Asked for", Value: view.Line{{At: r.CreatedAt}}},
		{Name: "Job version", Value: view.Literal.Of(r.JobVersion)},
		{Name: "Commit", Value: r.commitLink()},
	}
}

// Timeline has a bar for each task.
func (r *Run) Timeline(room view.Room) view.Timeline {
	bars := make([]view.Bar, len(r.Tasks))
	for i := range r.Tasks {
		t, bar := &r.Tasks[i], &bars[i]
		bar.Name, bar.State, bar.Detail, bar.Tag = t.Name, view.State(t.Status), t.Detail, words.If(t.Gate, "gate")
		bar.Start, bar.End, bar.Warned = t.StartedAt, t.FinishedAt, len(t.Warnings) > 0
		switch {
		case room == view.Large:
			bar.Inside, bar.Open = t.View(), t.inTrouble()
		case room == view.Small && (bar.Warned || len(t.Figures) > 0):
			bar.Notes = view.Line{{Text: t.figures()}, {Text: strings.Join(t.Warnings, "; "), State: view.Warning}}
		}
	}
	return view.Timeline{Period: r.period(), Bars: bars}
}

// FailedStatement is the index of the first statement that failed, or -1.
func (t *Task) FailedStatement() int {
	return slices.IndexFunc(t.Statements, func(s Statement) bool { return s.Status == Failed })
}

// failedWithoutStatement is true of a task that judged its own input or keys, as when it refuses a file. None of its statements explains that.
func (t *Task) failedWithoutStatement() bool {
	if t.Failure == nil || t.Failure.Class != string(dag.RuleFailed) && t.Failure.Class != string(dag.SQLError) {
		return false
	}
	return !slices.ContainsFunc(t.Statements, func(s Statement) bool {
		return s.Status == Failed && (s.Failure == nil || s.Failure.Class == t.Failure.Class)
	})
}

// inTrouble is true of a task that failed, or waits to retry.
func (t *Task) inTrouble() bool {
	return t.Status == Failed || t.Status == Running && (t.Failure != nil || t.FailedStatement() >= 0)
}

func (t *Task) figures() string {
	return strings.Join(words.Each(t.Figures, func(f dag.Figure) string { return f.Name + " = " + f.Value.String() }), ", ")
}

// View is all that a task did.
func (t *Task) View() view.View {
	v := view.Notes(t.Warnings...)
	if t.Attempts > 1 {
		v = append(v, view.Text{Kind: view.SmallPrint, Line: view.Plain(fmt.Sprintf("The last of %d attempts.", t.Attempts))})
	}
	steps, told := make(view.Code, len(t.Statements)), t.failedWithoutStatement()
	if told {
		v = append(v, view.Text{Line: view.Problem.Of(t.Failure.Message)})
	}
	for i, s := range t.Statements {
		steps[i] = s.step(i, false)
		if s.Failure != nil {
			steps[i].Error, told = s.Failure.Message, true
		}
	}
	v = append(v, steps)
	if t.Approval != nil {
		v = append(v, view.Text{Line: view.Plain(t.Approval.Message)})
	} else if len(steps) == 0 {
		v = append(v, view.Text{Kind: view.SmallPrint, Line: view.Plain("No statement was sent.")})
	}
	if t.Failure != nil && !told {
		v = append(v, view.Text{Line: view.Problem.Of(t.Failure.Message)})
	}
	var facts view.Facts
	for _, f := range t.Figures {
		facts = append(facts, view.Fact{Name: f.Name, Value: view.Plain(f.Value.String())})
	}
	if len(t.Output) > 0 {
		facts = append(facts, view.Fact{Name: "Output", Value: view.Literal.Of(Assignments(t.Output))})
	}
	return append(v, facts)
}

// results are the figures of medallion tasks and the outputs of queries. The NULL that a rule answers with is no result.
func (r *Run) results() (table view.Table) {
	for i := range r.Tasks {
		t := &r.Tasks[i]
		if len(t.Figures)+len(t.Output) == 0 {
			continue
		}
		output := maps.Clone(t.Output)
		maps.DeleteFunc(output, func(_ string, v sqltext.Value) bool { return t.Gate && v.Kind == sqltext.Null })
		if result := cmp.Or(t.figures(), Assignments(output)); result != "" {
			table.Add(view.Plain(t.Name), view.Plain(result))
		}
	}
	return table
}

// warnings include the statements that failed under on_error: continue.
func (r *Run) warnings() (table view.Table) {
	for i := range r.Tasks {
		t := &r.Tasks[i]
		texts := slices.Clip(t.Warnings)
		for n, s := range t.Statements {
			if t.Status == Completed && s.Failure != nil {
				texts = append(texts, fmt.Sprintf("statement %d failed: %s", n+1, s.Failure.Message))
			}
		}
		for _, text := range texts {
			table.Add(view.Plain(t.Name), view.Line{{Text: text, State: view.Warning}})
		}
	}
	return table
}

// Assignments writes values as "a = 1, b = x", by name.
func Assignments(values sqltext.Values) string {
	parts := make([]string, 0, len(values))
	for _, name := range slices.Sorted(maps.Keys(values)) {
		parts = append(parts, name+" = "+values[name].String())
	}
	return strings.Join(parts, ", ")
}
