package web

import (
	"cmp"
	"net/url"

	"medallion-bot/internal/api/httpkit"
	"medallion-bot/internal/command"
	"medallion-bot/internal/fault"
	"medallion-bot/internal/report"
	"medallion-bot/internal/view"
)

// recentRuns is the first page of a job's runs, which has the calendar and lineage below it.
const recentRuns = 10

type jobPage struct {
	*report.Job
	Forms                 controls
	Graph                 view.Graph
	Durations             view.Plot
	Alerts                bool // there is a Slack to send them to
	HasFile               bool
	Usually               string
	Runs, Days            listPage
	RunForm, BackfillForm form
}

func (s *site) job(v *visit) error {
	return s.showJob(v, v.r.PathValue("job"), s.kept(v, v.query(keptForm)))
}

// showJob fills one of its forms in from sent, which may be nil. A job whose file is gone still shows its runs.
func (s *site) showJob(v *visit, name string, sent *answer) error {
	list := command.Command{Verb: command.Runs, Job: name, Status: v.query("status"), Limit: pageSize, Cursor: v.query("cursor")}
	if list.Cursor == "" {
		list.Limit = recentRuns
	}
	runs, runsErr := s.ask(v, list)
	job := &report.Job{Name: name}
	shown, err := s.ask(v, command.Command{Verb: command.Show, Job: name})
	if err == nil {
		job = report.ResultOf[report.JobResult](shown).Job
	} else if shown.Code != fault.NotFound || runsErr != nil {
		return err
	}
	path := report.JobPage(job.Name)
	page := jobPage{Job: job, Forms: newControls(v, path), Graph: report.TaskGraph(job.Tasks, s.lastStates(v, job)), Runs: newListPage(v, path, runs)}
	if stats, failed := s.ask(v, command.Command{Verb: command.Stats, Job: job.Name}); failed == nil {
		page.Durations, page.Usually = view.First[view.Plot](stats.View(view.Large)), stats.Text
	}
	page.Alerts, page.HasFile = s.dispatcher.Config().Slack != nil, len(job.Tasks) > 0 || s.dispatcher.HasFile(job.Name)
	daysErr := s.addDays(v, &page)
	formErr := page.fillForms(sent)
	return s.render(v, "job", job.Name, page, cmp.Or(err, formErr, runsErr, daysErr))
}

func (s *site) addDays(v *visit, page *jobPage) error {
	span := url.Values{"from": {v.query("from")}, "to": {v.query("to")}}
	days, err := s.ask(v, command.Command{Verb: command.Days, Job: page.Name, From: span.Get("from"), To: span.Get("to")})
	page.Days = newListPage(v, page.Forms.Path, days)
	if calendar := view.First[view.Calendar](page.Days.View); len(calendar) > 0 {
		span = url.Values{"from": {calendar[0].Date}, "to": {calendar[len(calendar)-1].Date}}
	}
	if page.Days.Filter = newForm("days", []input{dateInput("from", "From"), dateInput("to", "To")}, span, days); page.HasDays() {
		return shownInForm(err)
	}
	return err
}

func (p *jobPage) fillForms(sent *answer) error {
	run, backfill := &answer{}, &answer{}
	switch {
	case sent == nil || sent.form == nil:
		sent = run
	case sent.form.Get("verb") == string(command.Backfill):
		backfill = sent
	default:
		run = sent
	}
	p.RunForm = newForm("run", runInputs(p.Job), run.form, run.reply)
	p.BackfillForm = newForm("backfill", backfillInputs(p.Job), backfill.form, backfill.reply)
	if !p.HasForms() {
		return httpkit.Refusal(sent.reply)
	}
	return shownInForm(httpkit.Refusal(sent.reply))
}

// HasForms reports whether the reader can start the job.
func (p jobPage) HasForms() bool { return p.Forms.Admin && len(p.Tasks) > 0 }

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
