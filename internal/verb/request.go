package verb

import (
	"context"
	"time"

	"medallion-bot/internal/command"
	"medallion-bot/internal/config"
	"medallion-bot/internal/engine"
	"medallion-bot/internal/fault"
	"medallion-bot/internal/job"
	"medallion-bot/internal/mail"
	"medallion-bot/internal/report"
	"medallion-bot/internal/runner"
	"medallion-bot/internal/sqltext"
	"medallion-bot/internal/store"
	"medallion-bot/internal/task"
)

// Request is a command that has passed the gate, with all that a verb may use.
type Request struct {
	Gate
	// Command has the verb's shape. The verb puts its names in their checked spelling, which is what is audited and confirmed.
	Command *command.Command
	Config  *config.Config
	Jobs    job.Listing
	Reader  report.Reader // what the asker may see
	Zone    *time.Location

	Asker  string      // for a yes, who asked in the first place
	Place  *mail.Place // where in Slack; nil for any other way in
	Listed []string    // for a yes, the Order.Listed that it was given to

	Admin     bool
	Terminal  bool // the asker's command can wait for a run
	InChannel bool // others read the reply too, unless it is private
	Untyped   bool // it came from a button or a route, which may have been set up long before
	Yes       bool // the asker has said yes
	DryRun    bool
	Serving   bool // a server runs, so triggers fire and there are pages

	// A verb sets these for the gate.
	Asks    string          // the field that its Unclear error asks for, so that the next message can answer
	Missing []job.Parameter // the parameters that still need a value
	Starts  *job.Job        // the job that the change would start
}

// Gate is what dispatch lets a verb do. None of it can write to the store.
type Gate interface {
	// View reads the store, in a transaction that refuses writes.
	View(func(*store.Tx) error) error
	// Work describes a task as its type would get it in a run.
	Work(*job.Task, sqltext.Scope) task.Work
	// Audit records the request now. A verb calls it before it reads a warehouse's rows.
	Audit(ctx context.Context, subject string) error
	// Query reads at most so many rows from a warehouse. Its error may quote data.
	Query(ctx context.Context, datasource, sql string, rows int) (engine.Result, error)
	// AskNames has the engines say what a job's names stand for. It waits only briefly for them.
	AskNames(context.Context, *job.Job)
	// SignIn makes the token of a link to the pages.
	SignIn() string
}

// Announce has Slack follow a run or back-fill: in the place that asked, or else in the job's channel.
func (req *Request) Announce(s *runner.Step, j *job.Job, subject, text string) {
	notice := mail.Notice{Subject: subject, Text: text}
	if req.Place != nil {
		notice.Place = *req.Place
		s.Notify(notice)
	} else if addressed := notice.ForJob(req.Config, j); addressed != nil {
		s.Notify(*addressed)
	}
}

// findJob looks up the command's job, and puts its name in the file's spelling.
func (req *Request) findJob() (*job.Job, error) {
	j, err := req.Jobs.Find(req.Command.Job)
	if err == nil {
		req.Command.Job = j.Name
	}
	return j, err
}

// resolveJobName is findJob for a verb that needs only the name. It also accepts a job whose file is broken, or gone but for its history.
func (req *Request) resolveJobName() error {
	_, findErr := req.findJob()
	if findErr == nil || fault.From(findErr).Code != fault.NotFound {
		return nil
	}
	return req.View(func(tx *store.Tx) error {
		if name := req.Command.Job; tx.Latest(store.Filter{Job: name}) == nil && !store.Schedules.Has(tx, name) {
			return findErr
		}
		return nil
	})
}
