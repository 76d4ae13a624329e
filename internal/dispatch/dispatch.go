// Package dispatch is the only gate: it authorises, checks, confirms, deduplicates and audits.
package dispatch

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"time"

	"medallion-bot/internal/command"
	"medallion-bot/internal/config"
	"medallion-bot/internal/editor"
	"medallion-bot/internal/english"
	"medallion-bot/internal/fault"
	"medallion-bot/internal/intent"
	"medallion-bot/internal/job"
	"medallion-bot/internal/report"
	"medallion-bot/internal/runner"
	"medallion-bot/internal/serial"
	"medallion-bot/internal/store"
	"medallion-bot/internal/verb"
	"medallion-bot/internal/words"
)

// Dispatcher is safe for concurrent use.
type Dispatcher struct {
	config *config.Config
	store  *store.Store
	runner *runner.Runner
	jobs   *job.Library
	editor *editor.Editor
	model  *intent.Model // nil with no `llm`
	log    *slog.Logger

	logins   logins
	switched serial.Signal
}

// New returns the gate to a runner and its store.
func New(r *runner.Runner, jobs *job.Library) *Dispatcher {
	d := &Dispatcher{config: r.Config, store: r.Store, runner: r, jobs: jobs, log: r.Log, switched: serial.NewSignal()}
	d.editor = editor.New(r.Config, jobs, r.Git)
	d.logins.tokens = map[string]login{}
	verb.All() // it panics if a verb has a form but no Read or Change
	if d.config.LLM != nil {
		d.model = intent.New(*d.config.LLM)
	}
	return d
}

// exchange is one request on its way to a reply.
type exchange struct {
	Request
	command          command.Command   // as understood, and then as checked
	guessed          bool              // part of the command was guessed, so a change needs a yes
	question         *command.Question // what the reply asks for
	verbRequest      verb.Request      // what the verb was given, and has filled in
	audited, signsIn bool
	thread           store.Conversation
	jobs             job.Listing

	approving *proposal // set when this request is the yes to an earlier one
}

// Handle understands, authorises and carries out a request. Every failure is a reply, with a Code.
// When it starts a run or back-fill, the request's key, its audit entry and its notice are in the same commit.
func (d *Dispatcher) Handle(ctx context.Context, r Request) report.Reply {
	return d.exchange(ctx, r, d.handle)
}

func (d *Dispatcher) exchange(ctx context.Context, r Request, handle func(context.Context, *exchange) (report.Reply, error)) report.Reply {
	x := &exchange{Request: r, jobs: d.jobs.AsOf(time.Now())}
	var reply report.Reply
	err := requireRole(r.Caller)
	if err == nil && fault.Contain(d.log, "a request", func() { reply, err = d.handleOnce(ctx, x, handle) }) {
		err = fault.From(nil)
	}
	if err != nil {
		reply = d.refuse(ctx, x, err)
	}
	if reply.Command == nil && x.command.Verb != "" {
		reply.Command = &x.command
	}
	return reply
}

func (d *Dispatcher) handle(ctx context.Context, x *exchange) (report.Reply, error) {
	reading, answered := d.understand(ctx, x)
	if answered != nil {
		d.record(ctx, x, *answered, "")
		return *answered, nil
	}
	if user := &reading.Command.User; *user != "" && x.UserNamed != nil {
		*user = cmp.Or(x.UserNamed(*user), *user)
	}
	x.command, x.guessed, x.question = reading.Command, reading.Guessed, reading.Question
	switch reading.Kind {
	case command.Yes, command.No:
		return d.decideInThread(ctx, x, reading.Kind == command.Yes)
	case command.Rejected:
		return report.Reply{}, reading.Fault
	case command.NotUnderstood:
		return report.Reply{}, fault.New(fault.Unclear, "%s", reading.Text)
	case command.Remark:
		return report.Reply{Outcome: report.Answered, Text: reading.Text}, nil
	case command.Understood:
	}
	reply, err := d.perform(ctx, x)
	reply.Text = words.Sentences(reply.Text, d.config.Redact(reading.LeftOut))
	return reply, err
}

// perform hands a command to its verb, if the caller may use it.
func (d *Dispatcher) perform(ctx context.Context, x *exchange) (report.Reply, error) {
	v, known := verb.Named(x.command.Verb)
	if !known {
		return report.Reply{}, fault.New(fault.Invalid, "That is not a command. `help` lists them.").At("verb")
	}
	if err := d.checkCommand(x, v.Spec); err != nil {
		return report.Reply{}, err
	}
	if v.Change != nil {
		return d.change(ctx, x, v)
	}
	return d.answer(ctx, x, v)
}

// understand tries the grammar, and the model only for what the grammar cannot account for. The model's tools may answer outright.
func (d *Dispatcher) understand(ctx context.Context, x *exchange) (command.Reading, *report.Reply) {
	if x.Command != nil {
		return command.Reading{Kind: command.Understood, Command: *x.Command}, nil
	}
	within := d.readingContext(x.thread, x.Caller, x.jobs)
	if x.DryRun {
		within = x.Setting.Over(within)
	}
	if len(x.Args) > 0 {
		return english.FromArgs(x.Args, x.Flags, within), nil
	}
	reading := english.Parse(x.Text, within)
	switch {
	case d.model == nil:
	case reading.Kind == command.NotUnderstood:
		return d.askModel(ctx, x, within)
	case reading.Kind == command.Understood && reading.LeftOut != "" && !reading.Command.Verb.Changes():
		// The grammar left part of the question out. The model's answer is taken only if it combines several verbs:
		// with one verb the grammar's is better, since it says what it left out.
		if _, answered := d.askModel(ctx, x, within); answered != nil {
			return command.Reading{}, answered
		}
	}
	return reading, nil
}

// refuse turns an error into a reply, and audits it.
func (d *Dispatcher) refuse(ctx context.Context, x *exchange, err error) report.Reply {
	cause := d.publicError(err)
	reply := report.Reply{Outcome: report.Refused, Text: d.config.Redact(cause.Message), Code: cause.Code, Field: cause.Field}
	for _, each := range cause.Each() {
		if each.Field != "" {
			reply.Faults = append(reply.Faults, report.Fault{Field: each.Field, OfParameter: each.OfParameter, Text: d.config.Redact(each.Message)})
		}
	}
	if cause.Code == fault.Unclear {
		reply.Outcome, reply.Missing = report.Clarify, report.Parameters(x.verbRequest.Missing)
		if x.verbRequest.Asks != "" {
			x.question = &command.Question{Command: x.command, Field: x.verbRequest.Asks, Guessed: x.guessed}
		}
	} else {
		x.question = nil
	}
	d.removeSecrets(&x.command)
	if x.question != nil {
		d.removeSecrets(&x.question.Command)
	}
	if lookup := x.Command != nil && !x.command.Verb.Changes() && cause.Code != fault.Forbidden; !lookup {
		d.record(ctx, x, reply, "")
	}
	return reply
}

// publicError logs an error that is not safe to show, and returns one that is.
func (d *Dispatcher) publicError(err error) *fault.Error {
	if errors.Is(err, context.Canceled) || errors.Is(err, context.DeadlineExceeded) {
		return fault.New(fault.Unavailable, "The request was given up before it was carried out.")
	}
	cause := fault.From(err)
	if cause.Code == fault.Internal {
		d.log.Error("a request failed", "error", d.config.Redact(err.Error()))
	}
	return cause
}

// View reads the store. Its error is safe to show.
func (d *Dispatcher) View(read func(*store.Tx) error) error {
	if err := d.store.View(read); err != nil {
		return d.publicError(err)
	}
	return nil
}

func (d *Dispatcher) reader(c Caller) report.Reader {
	return report.Reader{
		Values: c.seesValues(), Now: time.Now().UTC(), Zone: c.Zone, PublicURL: d.config.PublicURL,
		ShowsRows: func(datasource string) bool { return d.config.Datasources[datasource].ShowRows },
	}
}
