package report

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"medallion-bot/internal/view"
	"medallion-bot/internal/words"
)

// How much of a failed task is spelt out. Its page and its JSON have all of it.
const (
	mostStatements = 8
	mostSQLLines   = 12
	mostNamed      = 12
)

// Headline is what went wrong, as plain text.
func (r *Run) Headline() string {
	if r.Failure == nil || strings.TrimSpace(r.Failure.Message) == "" {
		return "The run failed"
	}
	return strings.TrimSpace(r.Failure.Message)
}

// FailureNotice leads with the rule's own words, and ends with what to do next. It is brief when the reader has seen the same failure before.
func (r *Run) FailureNotice(next view.Actions, again bool) Notice {
	heading := r.Heading(view.Small)
	v := slices.Concat(r.Cause(), view.View{heading}, r.Impact(view.Small))
	if again {
		v = oneLineNotice(view.Failed, "Failed again", r.Job, r.link(), view.Span{Text: heading.Given}, view.Span{Text: r.Trigger.String()}).View
		v = append(v, view.Text{Line: view.Plain(r.Headline())}, r.Incident.Text())
	}
	return Notice{words.Dotted(words.Clip(r.Headline(), 300), heading.String()), append(v, next)}
}

// Cause leads with the failure's own words. It is empty for a run that has no failure.
func (r *Run) Cause() view.View {
	f := r.Failure
	if f == nil {
		return nil
	}
	codes := view.Plain(words.Labelled("in", f.Task), words.If(f.Class == "blocked", f.Class), f.Kind, words.Labelled("SQLSTATE", f.Code))
	return view.View{
		view.Text{Kind: view.Headline, Line: view.Line{{Text: r.Headline(), URL: r.URL}}},
		view.Text{Kind: view.SmallPrint, Line: codes},
		r.Incident.Text(),
	}
}

// Impact is what a run that did not complete did and did not do, and the advice that follows from it.
func (r *Run) Impact(room view.Room) (v view.View) {
	var others, tables view.Table
	var skipped []string
	for i := range r.Tasks {
		switch t := &r.Tasks[i]; {
		case t.Status == Failed && r.Failure != nil && t.Name == r.Failure.Task:
			if room != view.Large && !t.failedWithoutStatement() { // on a page, the task's bar opens to its statements
				v = append(v, t.aroundFailure())
			}
		case t.Status == Failed && t.Failure != nil:
			others.Add(view.Plain(t.Name), view.Problem.Of(t.Failure.Message))
		case t.SkipReason == "upstream_failed", t.SkipReason == "fail_fast":
			skipped = append(skipped, t.Name)
		}
	}
	for _, t := range r.Tables {
		about := view.Line{{Text: t.Text}}
		if room == view.Large {
			about = append(about, RunLink(t.HeldRun))
		}
		name := TableLink(t.Name)
		name.Page = words.If(t.Name != unknownTable, name.Page)
		tables.Add(view.Line{name}, view.Line{{Text: t.State, State: view.Warning}}, about)
	}
	v = append(v, view.Titled("Also failed", others.Cut(room)), view.Text{Label: "Skipped", Line: view.Plain(words.List(skipped, mostNamed))},
		view.Titled("Tables", tables.Cut(room)), r.AtRisk.text())
	if r.Failure != nil {
		v = append(v, view.Text{Label: words.If(room == view.Small, "Next"), Line: view.Sentence.Of(r.Failure.Advice)})
	}
	return v
}

func (r *Run) diagnosis(room view.Room, lead ...view.Block) view.View {
	return view.View{
		view.Section{State: view.Failed, Blocks: slices.Concat(lead, r.Cause(), r.Impact(room))},
		view.Titled("Since the last good run", view.List(view.Sentence, r.Differences)),
		r.changedSQL(room),
	}
}

// aroundFailure shows the statement that failed, with its neighbours in brief.
func (t *Task) aroundFailure() view.Section {
	failed, all := t.FailedStatement(), len(t.Statements)
	from := max(0, min(failed-mostStatements+2, all-mostStatements))
	to := min(all, from+mostStatements)
	var steps view.Code
	for i := from; i < to; i++ {
		s := t.Statements[i]
		s.SQL = firstLines(strings.TrimSpace(s.SQL), mostSQLLines)
		steps = append(steps, s.step(i, i != failed))
	}
	return view.Titled("Statements of "+t.Name+words.If(len(steps) < all, fmt.Sprintf(" (%d to %d of %d)", from+1, to, all)), steps)
}

func (s Statement) step(index int, brief bool) view.Step {
	var took string
	if s.DurationMS != nil {
		took = words.Duration(time.Duration(*s.DurationMS) * time.Millisecond)
	}
	caption := view.Plain(took, s.Detail)
	if !brief {
		caption = view.Line{
			{Text: string(s.Status), Style: view.Strong},
			{Text: words.Dotted(took, s.Detail, words.Labelled("query", s.QueryID)), Style: view.Muted},
		}
	}
	return view.Step{Number: index + 1, State: view.State(s.Status), Caption: caption, Sources: []string{s.SQL}, Brief: brief}
}
