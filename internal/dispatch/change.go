package dispatch

import (
	"context"
	"fmt"

	"medallion-bot/internal/command"
	"medallion-bot/internal/config"
	"medallion-bot/internal/dag"
	"medallion-bot/internal/fault"
	"medallion-bot/internal/report"
	"medallion-bot/internal/runner"
	"medallion-bot/internal/store"
	"medallion-bot/internal/verb"
	"medallion-bot/internal/words"
)

// change checks a command and, in one commit, either carries it out or stores it to wait for a yes.
func (d *Dispatcher) change(ctx context.Context, x *exchange, v verb.Verb) (reply report.Reply, err error) {
	check, err := v.Change(d.newVerbRequest(x))
	if err != nil {
		return reply, err
	}
	check = d.warnIfUnauthorised(check)
	if x.DryRun {
		err = d.View(func(tx *store.Tx) error {
			o, err := check(tx)
			if err == nil {
				reply = x.dryRunReply(o)
			}
			return err
		})
		return reply, err
	}
	if x.verbRequest.Starts != nil && x.Role == config.Admin {
		d.runner.AskAhead(ctx, x.verbRequest.Starts)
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
		return d.answerRepeat(ctx, x, first)
	case decided != nil:
		return d.alreadyDecided(ctx, x, decided)
	}
	if reply.Outcome == report.Started && subject == "" {
		d.switched.Raise()
	}
	d.attachSubject(&reply, x.Caller, subject)
	return reply, nil
}

// warnIfUnauthorised adds a warning to the text of a dry run or a confirmation, when the job is not authorised and would fail at once.
func (d *Dispatcher) warnIfUnauthorised(check verb.Check) verb.Check {
	return func(tx *store.Tx) (*verb.Order, error) {
		o, err := check(tx)
		if err == nil && o.Job != nil {
			o.Reply.Text = words.Sentences(o.Reply.Text, runner.Unauthorised(d.config, o.Job))
		}
		return o, err
	}
}

// needsYes reports whether an order needs a yes that it does not have.
func (x *exchange) needsYes(o *verb.Order) bool {
	if x.command.Verb.Does(command.Follows) {
		return false
	}
	if x.Via.Agent && x.approving == nil {
		return true
	}
	return x.Role != config.Admin || !x.Yes && (o.NeedsYes || x.guessed || x.Late) || o.Warns && (!x.Yes || x.untyped())
}

// untyped reports whether the request came from a button or a route, which may have been set up long before.
func (x *exchange) untyped() bool { return x.Command != nil && x.approving == nil }

func (x *exchange) dryRunReply(o *verb.Order) report.Reply {
	reply := o.Reply
	switch {
	case o.Perform == nil:
		reply.Outcome = report.Answered
	case x.needsYes(o):
		reply.Outcome, reply.Text = report.Confirm, x.confirmationText(o)
	default:
		reply.Outcome, reply.Text = report.Started, words.Sentences(fmt.Sprintf("Dry run: `%s` would be carried out.", x.command), reply.Text)
	}
	return reply
}

func (d *Dispatcher) carryOut(s *runner.Step, x *exchange, o *verb.Order) (reply report.Reply, subject string, err error) {
	reply = o.Reply
	if err := x.sameAsShown(o); err != nil {
		if p := x.approving; p != nil {
			p.Outdated = true
			store.Proposals.Put(s.Tx, p.id, p.Proposal)
		}
		return reply, "", err
	}
	switch {
	case o.Perform == nil:
		reply.Outcome = report.Answered
	case x.needsYes(o) && x.Via.Channel && len(x.command.String()) > command.MaxShown:
		return reply, "", fault.New(fault.Invalid, "That command needs a yes, and is too long to show whole: over %d bytes. Nothing was done.", command.MaxShown)
	case x.needsYes(o):
		reply.Outcome, reply.Text, reply.Pending = report.Confirm, x.confirmationText(o), d.propose(s, x, o)
	default:
		if subject, reply.Text, err = o.Perform(s, x.trigger()); err != nil {
			return reply, "", err
		}
		reply.Outcome, reply.Actions, reply.Result = report.Started, o.Reply.Actions, o.Reply.Result
		if o.Job != nil {
			if blocker := s.Blocker(subject); blocker != 0 {
				reply.Text += fmt.Sprintf(" It is queued behind run %d.", blocker)
			}
			x.verbRequest.Announce(s, o.Job, subject, reply.Text)
		}
	}
	if x.approving != nil {
		reply.Pending = x.approving.markDecided(s, x.Name, subject)
	}
	d.writeRecords(s, x, reply, subject)
	return reply, subject, nil
}

func (x *exchange) trigger() dag.Trigger {
	p := x.approving
	if p == nil {
		return dag.Trigger{Type: x.Via.Name, By: x.Name}
	}
	trigger := dag.Trigger{Type: p.Via, By: p.By}
	if p.By != x.Name {
		trigger.ApprovedBy = x.Name
	}
	return trigger
}
