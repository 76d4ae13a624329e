package dispatch

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"medallion-bot/internal/command"
	"medallion-bot/internal/config"
	"medallion-bot/internal/dag"
	"medallion-bot/internal/fault"
	"medallion-bot/internal/job"
	"medallion-bot/internal/pattern"
	"medallion-bot/internal/report"
	"medallion-bot/internal/runner"
	"medallion-bot/internal/sqltext"
	"medallion-bot/internal/store"
	"medallion-bot/internal/tables"
)

// answer carries out a verb that changes nothing.
func (d *Dispatcher) answer(ctx context.Context, x *exchange) (reply report.Reply, err error) {
	switch x.command.Verb {
	case command.Plan:
		reply, err = d.plan(x)
	case command.Status, command.Explain, command.Timeline:
		reply, err = d.status(x)
	case command.Rows:
		return d.rows(ctx, x)
	case command.Runs:
		reply, err = d.runs(x)
	case command.Days:
		reply, err = d.days(x)
	case command.Jobs:
		reply, err = d.listJobs(x)
	case command.Show:
		reply, err = d.show(x)
	case command.Audit:
		reply, err = d.listAudit(x)
	case command.Login:
		reply, err = d.login(x)
	default:
		reply = help()
	}
	reply.Outcome = report.Answered
	// What a person asks in words is audited. A page or a script that polls is not.
	if err == nil && (x.Text != "" || x.command.Verb == command.Login) {
		subject := ""
		if reply.Run != nil || reply.Backfill != nil {
			subject = x.command.Run
		}
		d.record(ctx, x, reply, subject)
	}
	return reply, err
}

func help() report.Reply {
	reply := report.Reply{Text: "Ask in your own words, or use one of these."}
	for _, spec := range command.Specs() {
		reply.Help = append(reply.Help, report.HelpLine{Usage: spec.Usage, Summary: spec.Summary, Example: spec.Example})
	}
	return reply
}

func (d *Dispatcher) plan(x *exchange) (reply report.Reply, err error) {
	j, run, err := d.newRun(x)
	if err != nil {
		return reply, err
	}
	var footprint *tables.Footprint
	if err := d.view(func(tx *store.Tx) error {
		footprint = tables.NewFootprint(j, tx.Ledger())
		err := runner.Prepare(tx, j, run)
		for _, hold := range runner.Holds(tx, j, run) {
			run.Note(fmt.Sprintf("It would be blocked: %s is %s, since %s.", hold.Table.Name, hold.State, hold.Cause()))
		}
		return err
	}); err != nil {
		return reply, err
	}
	reply.Plan, err = report.NewPlan(footprint, run, time.Now().UTC(), func(spec *job.Task, scope sqltext.Scope) []string {
		return pattern.Plan(d.runner.Work(spec, scope))
	})
	if err != nil {
		return reply, err
	}
	running, reader := 0, d.reader(x.Caller)
	for _, task := range reply.Plan.Tasks {
		for i, sql := range task.Statements {
			task.Statements[i] = reader.Mask(sql)
		}
		if !task.Skipped {
			running++
		}
	}
	reply.Text = fmt.Sprintf("%s would run %s. Nothing was sent.", j.Name, report.Count(running, "task"))
	start := x.command
	start.Verb, start.Version = command.Run, j.Version
	reply.Actions = []report.Action{{Label: "Run it", Command: start}}
	return reply, nil
}

func (d *Dispatcher) status(x *exchange) (reply report.Reply, err error) {
	if _, err := d.locate(x); err != nil {
		if x.command.Run == "" && x.command.Job != "" && d.exists(x.command.Job) {
			return report.Reply{Text: err.Error()}, nil // that a job has not run is an answer
		}
		return reply, err
	}
	err = d.view(func(tx *store.Tx) (err error) {
		explained := &reply.Run
		if id := x.command.Run; IsBackfill(id) {
			if reply.Backfill, err = d.readBackfill(tx, x.Caller, id); err != nil {
				return err
			}
			reply.Text = fmt.Sprintf("Back-fill %s of %s is %s.", id, reply.Backfill.Job, reply.Backfill.Status)
			explained = &reply.Backfill.FailedRun
		} else {
			if reply.Run, err = d.readRun(tx, x.Caller, id); err != nil {
				return err
			}
			reply.Text = fmt.Sprintf("Run %s of %s: %s.", id, reply.Run.Job, reply.Run.Summary)
		}
		if run := *explained; run != nil && x.command.Verb == command.Explain {
			id, _ := dag.ParseID(run.ID)
			if x.Role == config.Admin && run.Withholds() { // only Slack withholds from an admin, for the others in the channel
				reader := d.reader(x.Caller)
				reader.ErrorText, reply.Private = true, true
				*run = *reader.Run(tx.Run(id))
				reply.Text += " The engine's text may quote data, so this is for you alone."
			}
			run.Differences = report.Differences(tx.Run(id), lastGoodBefore(tx, run.Job, id))
		}
		return nil
	})
	return reply, err
}

func (d *Dispatcher) exists(jobName string) bool {
	_, err := d.jobs.Find(jobName)
	return err == nil
}

// lastGoodBefore prefers a run that did every task, since only such a run has counts for them all.
func lastGoodBefore(tx *store.Tx, jobName string, id uint64) *dag.Run {
	const furthestBack = 100
	var newest uint64
	looked := 0
	for run := range tx.Headers(store.Filter{Job: jobName, Status: dag.Completed}, id) {
		if run.LoadsDay() {
			return tx.Run(run.ID)
		}
		newest = cmp.Or(newest, run.ID)
		if looked++; looked == furthestBack {
			break
		}
	}
	return tx.Run(newest)
}

func (d *Dispatcher) listJobs(x *exchange) (reply report.Reply, err error) {
	jobs, broken := d.jobs.All()
	reader := d.reader(x.Caller)
	err = d.view(func(tx *store.Tx) error {
		for _, j := range jobs {
			reply.Jobs = append(reply.Jobs, summarise(tx, reader, j))
		}
		return nil
	})
	for _, b := range broken {
		reply.Jobs = append(reply.Jobs, reader.BrokenJob(b))
	}
	slices.SortStableFunc(reply.Jobs, func(a, b report.Job) int { return strings.Compare(a.Name, b.Name) })
	reply.Text = report.Count(len(reply.Jobs), "job") + "."
	if len(broken) > 0 {
		reply.Text = fmt.Sprintf("%s, of which %d cannot run.", report.Count(len(reply.Jobs), "job"), len(broken))
	}
	return reply, err
}

func summarise(tx *store.Tx, reader report.Reader, j *job.Job) report.Job {
	schedule, _ := store.Schedules.Get(tx, j.Name)
	summary := reader.Job(j, schedule.Enabled, tx.Latest(store.Filter{Job: j.Name}))
	passOverFired(summary.Schedule, j, schedule)
	return summary
}

func (d *Dispatcher) show(x *exchange) (reply report.Reply, err error) {
	j, findErr := d.findJob(x)
	if findErr != nil && fault.From(findErr).Code == fault.NotFound {
		return reply, findErr
	}
	all, broken := d.jobs.All()
	if findErr != nil {
		at := slices.IndexFunc(broken, func(b job.Broken) bool { return strings.EqualFold(b.Name, x.command.Job) })
		if at < 0 {
			return reply, findErr
		}
		return report.Reply{Text: broken[at].Name + " cannot run.", Job: new(d.reader(x.Caller).BrokenJob(broken[at]))}, nil
	}
	err = d.view(func(tx *store.Tx) error {
		reply.Job = new(summarise(tx, d.reader(x.Caller), j))
		return nil
	})
	if err != nil {
		return reply, err
	}
	reply.Job.Tasks, reply.Job.Lineage, reply.Job.Source = report.Graph(j), report.Trace(j, all), d.reader(x.Caller).Mask(d.config.Redact(j.Source))
	reply.Text = fmt.Sprintf("%s has %s.", j.Name, report.Count(len(j.Tasks), "task"))
	return reply, nil
}
