package dispatch

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"medallion-bot/internal/command"
	"medallion-bot/internal/config"
	"medallion-bot/internal/dag"
	"medallion-bot/internal/fault"
	"medallion-bot/internal/job"
	"medallion-bot/internal/mail"
	"medallion-bot/internal/report"
	"medallion-bot/internal/runner"
	"medallion-bot/internal/store"
)

// order is a change that has passed every check against one state of the store.
type order struct {
	reply    report.Reply // its text says what the change means; a plan or actions may go with it
	job      *job.Job     // of the run or back-fill that it starts; nil when it starts none
	needsYes bool
	// warns is set when the text tells something that the command does not, so that a route's yes in advance cannot cover it.
	warns bool
	// state is what the order rests on. A yes is refused if that has changed since it was asked for.
	state string
	// perform carries it out, and returns the run or back-fill concerned and what to say. Nil means that there is nothing to do.
	perform func(s *runner.Step, by dag.Trigger) (subject, text string, err error)
}

// checker finishes the checking of a change against the store. What is slow, such as reading job files, is done before.
type checker func(*store.Tx) (*order, error)

func (d *Dispatcher) prepare(x *exchange) (checker, error) {
	switch x.command.Verb {
	case command.Run:
		return d.prepareRun(x)
	case command.Backfill:
		return d.prepareBackfill(x)
	case command.Rerun, command.Reload:
		return d.prepareRepair(x)
	case command.Cancel:
		return d.prepareCancel(x)
	case command.Accept:
		return d.prepareAccept(x), nil
	case command.Pause, command.Resume:
		return d.prepareSwitch(x)
	default:
		return nil, fault.New(fault.Invalid, "`%s` cannot be carried out.", x.command.Verb).At("verb")
	}
}

// change checks a command and, in one commit, either carries it out or files it to wait for a yes.
func (d *Dispatcher) change(ctx context.Context, x *exchange) (reply report.Reply, err error) {
	check, err := d.prepare(x)
	if err != nil {
		return reply, err
	}
	if x.DryRun {
		err = d.view(func(tx *store.Tx) error {
			o, err := check(tx)
			if err == nil {
				reply = x.rehearse(o)
			}
			return err
		})
		return reply, err
	}
	if x.starts != nil && x.Role == config.Admin {
		d.runner.AskAhead(ctx, x.starts)
	}
	var subject string
	var first *store.Receipt
	var decided *proposal
	err = d.runner.Do(ctx, func(s *runner.Step) error {
		if first, decided = x.receipt(s.Tx), x.decidedMeanwhile(s.Tx); first != nil || decided != nil {
			return nil
		}
		o, err := check(s.Tx)
		if err == nil {
			reply, subject, err = d.carryOut(s, x, o)
		}
		return err
	})
	switch {
	case err != nil:
		return reply, err
	case first != nil:
		return d.repeat(ctx, x, first)
	case decided != nil:
		return d.alreadyDecided(ctx, x, decided)
	}
	d.attach(&reply, x.Caller, subject)
	return reply, nil
}

// waits reports whether an order needs a yes that it does not have.
func (x *exchange) waits(o *order) bool {
	return x.Role != config.Admin || !x.Yes && (o.needsYes || x.guessed || x.Late) || o.warns && (!x.Yes || x.untyped())
}

// untyped reports whether the request came from a button or a route, which may have been set up long before.
func (x *exchange) untyped() bool { return x.Command != nil && x.approving == nil }

func (x *exchange) rehearse(o *order) report.Reply {
	reply := o.reply
	switch {
	case o.perform == nil:
		reply.Outcome = report.Answered
	case x.waits(o):
		reply.Outcome, reply.Text = report.Confirm, x.asking(o)
	default:
		reply.Outcome, reply.Text = report.Started, sentences(fmt.Sprintf("Dry run: `%s` would be carried out.", x.command), reply.Text)
	}
	return reply
}

func (d *Dispatcher) carryOut(s *runner.Step, x *exchange, o *order) (reply report.Reply, subject string, err error) {
	reply = o.reply
	if err := x.sameAsShown(o); err != nil {
		return reply, "", err
	}
	switch {
	case o.perform == nil:
		reply.Outcome = report.Answered
	case x.waits(o) && x.Via == ViaSlack && len(x.command.String()) > command.MaxShown:
		return reply, "", fault.New(fault.Invalid, "That command needs a yes, and is too long to show whole: over %d bytes. Nothing was done.", command.MaxShown)
	case x.waits(o):
		reply.Outcome, reply.Text, reply.Pending = report.Confirm, x.asking(o), d.propose(s, x, o)
	default:
		if subject, reply.Text, err = o.perform(s, x.trigger()); err != nil {
			return reply, "", err
		}
		reply.Outcome, reply.Actions = report.Started, o.reply.Actions
		if o.job != nil {
			if blocker := s.Blocker(subject); blocker != 0 {
				reply.Text += fmt.Sprintf(" It is queued behind run %d.", blocker)
			}
			d.notify(s, o.job, x.Place, subject, reply.Text)
		}
	}
	if x.approving != nil {
		reply.Pending = x.approving.settle(s, x.Name, subject)
	}
	d.write(s, x, reply, subject)
	return reply, subject, nil
}

func (x *exchange) trigger() dag.Trigger {
	p := x.approving
	if p == nil {
		return dag.Trigger{Type: string(x.Via), By: x.Name}
	}
	trigger := dag.Trigger{Type: p.Via, By: p.By}
	if p.By != x.Name {
		trigger.ApprovedBy = x.Name
	}
	return trigger
}

// notify owes Slack a report: in the place that asked, else where the job's unattended runs go.
func (d *Dispatcher) notify(s *runner.Step, j *job.Job, place *mail.Place, subject, text string) {
	if place != nil {
		s.Notify(mail.Notice{Subject: subject, Text: text, Place: *place})
		return
	}
	channel := d.channel(j)
	if channel == "" {
		return
	}
	unattended := &mail.Unattended{Failure: j.Notify.Failure, Recovery: j.Notify.Recovery, Success: j.Notify.Success, Warning: j.Notify.Warning}
	for _, name := range j.Notify.Mention {
		if id := d.config.Users[name].Slack; id != "" {
			unattended.Mention = append(unattended.Mention, id)
		}
	}
	s.Notify(mail.Notice{Subject: subject, Text: text, Place: mail.Place{Channel: channel}, Unattended: unattended})
}

// channel is where a job reports when nobody asked in Slack, or "". The job is nil when its file is broken.
func (d *Dispatcher) channel(j *job.Job) string {
	switch {
	case d.config.Slack == nil:
		return ""
	case j != nil && j.Notify.Channel != "":
		return j.Notify.Channel
	default:
		return d.config.Slack.Channel
	}
}

func sentences(parts ...string) string {
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), " ")
}
