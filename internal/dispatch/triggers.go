package dispatch

import (
	"context"
	"fmt"

	"medallion-bot/internal/command"
	"medallion-bot/internal/config"
	"medallion-bot/internal/dag"
	"medallion-bot/internal/job"
	"medallion-bot/internal/mail"
	"medallion-bot/internal/report"
	"medallion-bot/internal/runner"
	"medallion-bot/internal/store"
)

// What triggers and the mailbox need of the gate. Other ways in cannot read or write through these, since they may not import the store.

// Jobs is the job files.
func (d *Dispatcher) Jobs() *job.Library { return d.jobs }

// Config is the configuration.
func (d *Dispatcher) Config() *config.Config { return d.config }

// Switched signals after a change that concerns no run, such as a job's triggers being switched on. It has one reader.
func (d *Dispatcher) Switched() <-chan struct{} { return d.switched }

// WakeTriggers has them look at once, after a commit that switched a job on.
func (d *Dispatcher) WakeTriggers() { d.switched.Raise() }

// Submit is like Handle, but build makes the command. build is not called if the request's key has been used.
// If it returns an error, the part of the command that it filled in is audited. If it gives a reason, that is the answer and nothing is done.
func (d *Dispatcher) Submit(ctx context.Context, r Request, build func(*command.Command) (reason string, err error)) report.Reply {
	return d.exchange(ctx, r, func(ctx context.Context, x *exchange) (report.Reply, error) {
		if reason, err := build(&x.command); reason != "" || err != nil {
			return report.Reply{Outcome: report.Answered, Text: reason}, err
		}
		return d.perform(ctx, x)
	})
}

// Commit is one commit of the runner's. What a trigger writes in it is on disk with the runs that it starts, or neither is.
type Commit struct {
	*runner.Step
	d *Dispatcher
}

// Commit runs change inside the next commit. What change wrote before it returned an error is kept.
func (d *Dispatcher) Commit(ctx context.Context, change func(Commit) error) error {
	return d.runner.Do(ctx, func(s *runner.Step) error { return change(Commit{s, d}) })
}

// Fire queues, audits and announces a run for a type of trigger. cause goes in the audit; how completes "Started run 7 of JOB …".
func (c Commit) Fire(trigger string, j *job.Job, run *dag.Run, cause, how string) error {
	run.Trigger = dag.Trigger{Type: trigger, By: trigger}
	if err := c.Start(j, run); err != nil {
		return err
	}
	if notice := c.NoticeOf(j, run, how); notice != nil {
		c.Notify(*notice)
	}
	c.AuditStart(run, cause)
	return nil
}

// NoticeOf is the notice that reports a trigger's run in the job's channel. It is nil when there is no channel.
func (c Commit) NoticeOf(j *job.Job, run *dag.Run, how string) *mail.Notice {
	id := dag.RunID(run.ID)
	return mail.Notice{Subject: id, Text: fmt.Sprintf("Started run %s of %s %s.", id, j.Name, how)}.ForJob(c.d.config, j)
}

// AuditStart records that a trigger started a run.
func (c Commit) AuditStart(run *dag.Run, cause string) {
	c.audit(run.Trigger.Type, store.AuditEntry{Job: run.Job, Text: cause, Outcome: string(report.Started), Subject: dag.RunID(run.ID)})
}

// Lookup asks a datasource what some names of tables mean.
func (d *Dispatcher) Lookup(ctx context.Context, datasource string, names []string) error {
	return d.runner.Lookup(ctx, datasource, names)
}

// Warn tells the log, the audit and the job's channel of runs that a trigger did not start. j is nil when its file does not load.
func (c Commit) Warn(trigger, jobName string, j *job.Job, text string) {
	c.d.log.Warn("a trigger's runs did not start", "trigger", trigger, "job", jobName, "reason", text)
	text = command.Clip(text)
	c.audit(trigger, store.AuditEntry{Job: jobName, Outcome: string(report.Refused), Reason: text})
	if channel := mail.ChannelOf(c.d.config, j); channel != "" {
		c.Notify(mail.Notice{Text: text, Place: mail.Place{Channel: channel}})
	}
}

func (c Commit) audit(trigger string, entry store.AuditEntry) {
	entry.At, entry.By, entry.Via, entry.Command = c.Now, trigger, trigger, &command.Command{Verb: command.Run, Job: entry.Job}
	c.AddAudit(entry)
}
