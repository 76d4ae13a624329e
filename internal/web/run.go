package web

import (
	"cmp"
	"fmt"
	"net/url"
	"slices"
	"time"

	"medallion-bot/internal/api/httpkit"
	"medallion-bot/internal/command"
	"medallion-bot/internal/dispatch"
	"medallion-bot/internal/fault"
	"medallion-bot/internal/report"
)

const (
	// mostTasksInFull keeps a large run's page light: past it, a task that is not failed or running opens by a link.
	mostTasksInFull = 200
	// barGrowth is how often a running task's bar is drawn again when nothing else changes.
	barGrowth = time.Second
	// thinnestBar keeps the quickest task visible, as a part of the axis.
	thinnestBar = 0.006
)

type runPage struct {
	*report.Run
	controls
	Rows    []taskRow
	Elapsed time.Duration
	Live    string // where its updates come from; empty once it has ended
}

type taskRow struct {
	*report.Task
	Elapsed     time.Duration
	Left, Width string // of its bar; empty if it never started
	Open, Full  bool
}

// newRunPage opens the tasks that failed or wait to retry, and the one named.
func newRunPage(run *report.Run, forms controls, named string) runPage {
	now := time.Now()
	page := runPage{Run: run, controls: forms, Elapsed: run.Elapsed(now), Rows: make([]taskRow, len(run.Tasks))}
	for i := range run.Tasks {
		task := &run.Tasks[i]
		row := taskRow{Task: task, Elapsed: task.Elapsed(now), Open: inTrouble(task) || task.Name == named}
		row.Full = row.Open || task.Status == report.Running || len(run.Tasks) <= mostTasksInFull
		if from, to, ok := run.Span(task, now); ok {
			width := max(to-from, thinnestBar)
			row.Left, row.Width = percent(min(from, 1-width)), percent(width)
		}
		page.Rows[i] = row
	}
	if !run.Status.Ended() {
		page.Live = subjectPath(run.ID) + "/live?" + url.Values{"key": {forms.Key}, "task": {named}}.Encode()
	}
	return page
}

func inTrouble(task *report.Task) bool {
	failed := func(statement report.Statement) bool { return statement.Status == report.Failed }
	return task.Status == report.Failed || task.Status == report.Running && (task.Failure != nil || slices.ContainsFunc(task.Statements, failed))
}

func percent(fraction float64) string { return fmt.Sprintf("%.2f%%", 100*fraction) }

// liveControls keeps the key of the page that opened the stream, so an update never makes a second press count.
func liveControls(v *visit, id string) controls {
	forms := newControls(v, subjectPath(id))
	forms.Key = cmp.Or(v.query("key"), forms.Key)
	return forms
}

func (s *site) readRun(v *visit) (*report.Run, error) {
	run, err := s.dispatcher.Run(v.caller, v.r.PathValue("id"))
	if err != nil || run.Status != report.Failed && !run.Empty {
		return run, err
	}
	explained, _ := s.ask(v, command.Command{Verb: command.Explain, Run: run.ID})
	return cmp.Or(explained.Run, run), nil
}

func (s *site) run(v *visit) *httpkit.Problem {
	if id := v.r.PathValue("id"); dispatch.IsBackfill(id) {
		s.redirect(v.w, v.r, subjectPath(id))
		return nil
	}
	run, err := s.readRun(v)
	if err != nil {
		return httpkit.ProblemOf(err)
	}
	s.render(v, "run", runTitle(run), newRunPage(run, newControls(v, subjectPath(run.ID)), v.query("task")), nil)
	return nil
}

func runTitle(run *report.Run) string {
	return fmt.Sprintf("%s: run %s %s", run.Job, run.ID, run.Status)
}

// NextSteps adds Reload to a completed run, which needs no repair but may be wanted again.
func (p runPage) NextSteps() []button {
	if p.Status != report.Completed || len(p.Actions) > 0 {
		return p.Buttons(p.Actions)
	}
	buttons := p.Buttons([]report.Action{{Label: "Reload", Command: command.Command{Verb: command.Reload, Run: p.ID}}})
	for i := range buttons {
		buttons[i].Lead = false
	}
	return buttons
}

func (s *site) followRun(v *visit) *httpkit.Problem {
	return s.follow(v, func() (httpkit.Event, error) {
		run, err := s.readRun(v)
		if err != nil {
			return httpkit.Event{}, err
		}
		event, err := s.update("run", runTitle(run), newRunPage(run, liveControls(v, run.ID), v.query("task")), run.Status)
		if run.Status == report.Running {
			event.Stale = barGrowth
		}
		return event, err
	})
}

type backfillPage struct {
	*report.Backfill
	controls
	Live string
}

func newBackfillPage(backfill *report.Backfill, forms controls) backfillPage {
	page := backfillPage{Backfill: backfill, controls: forms}
	if !backfill.Status.Ended() {
		page.Live = subjectPath(backfill.ID) + "/live?key=" + url.QueryEscape(forms.Key)
	}
	return page
}

func backfillTitle(backfill *report.Backfill) string {
	return fmt.Sprintf("%s: back-fill %s %s", backfill.Job, backfill.ID, backfill.Status)
}

func (s *site) backfill(v *visit) *httpkit.Problem {
	backfill, err := s.dispatcher.Backfill(v.caller, v.r.PathValue("id"))
	if err != nil {
		return httpkit.ProblemOf(err)
	}
	s.render(v, "backfill", backfillTitle(backfill), newBackfillPage(backfill, newControls(v, subjectPath(backfill.ID))), nil)
	return nil
}

func (s *site) followBackfill(v *visit) *httpkit.Problem {
	return s.follow(v, func() (httpkit.Event, error) {
		backfill, err := s.dispatcher.Backfill(v.caller, v.r.PathValue("id"))
		if err != nil {
			return httpkit.Event{}, err
		}
		return s.update("backfill", backfillTitle(backfill), newBackfillPage(backfill, liveControls(v, backfill.ID)), backfill.Status)
	})
}

// update is a page's content drawn afresh, for its script to merge in.
func (s *site) update(name, title string, page any, status report.Status) (httpkit.Event, error) {
	content, err := s.html(name, page)
	return httpkit.Event{Name: "page", Last: status.Ended(), Data: struct {
		Title string `json:"title"`
		HTML  string `json:"html"`
	}{title, content}}, err
}

func (s *site) follow(v *visit, read func() (httpkit.Event, error)) *httpkit.Problem {
	changed, stop := s.dispatcher.Watch(v.r.PathValue("id"))
	defer stop()
	err := httpkit.Stream(v.w, v.r, changed, func() (httpkit.Event, error) {
		if _, ok := s.identify(v.r); !ok {
			return httpkit.Event{}, fault.New(fault.Forbidden, "You were signed out.")
		}
		return read()
	})
	if err != nil {
		return httpkit.ProblemOf(err)
	}
	return nil
}
