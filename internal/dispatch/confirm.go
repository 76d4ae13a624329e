package dispatch

import (
	"cmp"
	"context"
	"fmt"
	"strconv"
	"time"

	"medallion-bot/internal/config"
	"medallion-bot/internal/fault"
	"medallion-bot/internal/report"
	"medallion-bot/internal/runner"
	"medallion-bot/internal/store"
	"medallion-bot/internal/verb"
	"medallion-bot/internal/words"
)

// How long a command waits for its yes.
const (
	confirmLifetime  = 30 * time.Minute
	approvalLifetime = 8 * time.Hour
)

type proposal struct {
	id string
	store.Proposal
}

func (p *proposal) pending() *report.Pending {
	return &report.Pending{ID: p.id, By: p.By, Approval: p.Approval, ExpiresAt: p.ExpiresAt}
}

func (p *proposal) markDecided(s *runner.Step, by, subject string) *report.Pending {
	p.DecidedBy, p.Subject = by, subject
	store.Proposals.Put(s.Tx, p.id, p.Proposal)
	return p.pending()
}

func (x *exchange) confirmationText(o *verb.Order) string {
	switch {
	case x.Role != config.Admin:
		return words.Sentences(fmt.Sprintf("%s asks for `%s`, which needs an admin's approval.", x.Name, x.command), o.Reply.Text)
	case x.Late:
		return words.Sentences(fmt.Sprintf("This reached me late, so I have not acted on it. Shall I still `%s`?", x.command), o.Reply.Text)
	default:
		return words.Sentences(fmt.Sprintf("Shall I `%s`?", x.command), o.Reply.Text)
	}
}

func (d *Dispatcher) propose(s *runner.Step, x *exchange, o *verb.Order) *report.Pending {
	p := store.Proposal{
		Command: x.command, By: x.Name, Via: x.Via.Name, Text: d.storable(x.typedText()), Shown: digest(o.State), ExpiresAt: s.Now.Add(confirmLifetime),
	}
	if p.Listed = o.Listed; x.Role != config.Admin {
		p.Approval, p.ExpiresAt = true, s.Now.Add(approvalLifetime)
	}
	if o.Job != nil {
		p.Version = o.Job.Version
	}
	if x.Via.Agent {
		return storeProposalOnce(s, p).pending()
	}
	return storeProposal(s, p).pending()
}

func storeProposal(s *runner.Step, p store.Proposal) *proposal {
	id := "p" + strconv.FormatUint(store.Proposals.NextID(s.Tx), 10)
	store.Proposals.Put(s.Tx, id, p)
	return &proposal{id, p}
}

// sameAsShown refuses a yes or a button press if the job's file, or the state that was shown with it, has changed since.
func (x *exchange) sameAsShown(o *verb.Order) error {
	version, state := x.command.Version, ""
	if x.approving != nil {
		version, state = x.approving.Version, x.approving.Shown
	}
	switch {
	case o.Job != nil && version != "" && version != o.Job.Version:
		return fault.New(fault.Conflict, "The file of %s has changed since this was asked, so nothing was started. Ask again.", o.Job.Name)
	case o.Perform != nil && state != "" && state != digest(o.State):
		return fault.New(fault.Conflict, "%s", words.Sentences("Things have changed since this was asked, so nothing was done.", o.Reply.Text, "Ask again."))
	}
	return nil
}

// Decide says yes or no to a pending command. It is used once; a second caller gets FirstBy.
func (d *Dispatcher) Decide(ctx context.Context, r Request, pendingID string, yes bool) report.Reply {
	r.Key = "" // the proposal is its own key
	return d.exchange(ctx, r, func(ctx context.Context, x *exchange) (report.Reply, error) {
		return d.decide(ctx, x, pendingID, yes)
	})
}

func (d *Dispatcher) proposal(id string) (p *proposal, err error) {
	err = d.View(func(tx *store.Tx) error {
		if stored, found := store.Proposals.Get(tx, id); found {
			p = &proposal{id, stored}
			return nil
		}
		return fault.New(fault.NotFound, "That request is not waiting for a yes. Ask again.")
	})
	return p, err
}

func (d *Dispatcher) decide(ctx context.Context, x *exchange, id string, yes bool) (report.Reply, error) {
	p, err := d.proposal(id)
	if err != nil {
		return report.Reply{}, err
	}
	if x.Via.Agent && (p.By != x.Name || p.Via != x.Via.Name) {
		return report.Reply{}, fault.New(fault.Forbidden, "An agent's user answers only for what that agent asked.")
	}
	x.command = p.Command
	switch {
	case p.DecidedBy != "":
		return d.alreadyDecided(ctx, x, p)
	case x.Role != config.Admin && (yes || x.Name != p.By):
		return report.Reply{}, fault.New(fault.Forbidden, "Only an admin may approve or decline `%s`.", p.Command)
	case time.Now().After(p.ExpiresAt):
		expired := words.Moment(p.ExpiresAt.In(cmp.Or(x.Zone, time.UTC)))
		return report.Reply{}, fault.New(fault.Conflict, "That request expired at %s, so nothing was done. Ask again.", expired)
	}
	x.approving, x.Yes = p, true
	if yes {
		return d.perform(ctx, x)
	}
	reply := report.Reply{Outcome: report.Answered, Text: fmt.Sprintf("%s declined `%s`. Nothing was done.", x.Name, p.Command)}
	if x.Name == p.By && !x.Via.Channel {
		reply.Text = fmt.Sprintf("All right, I will not `%s`. Nothing was done.", p.Command)
	}
	if x.DryRun {
		return reply, nil
	}
	var decided *proposal
	err = d.runner.Do(ctx, func(s *runner.Step) error {
		if decided = x.decidedMeanwhile(s.Tx); decided == nil {
			p.Declined = true
			reply.Pending = p.markDecided(s, x.Name, "")
			d.writeRecords(s, x, reply, "")
		}
		return nil
	})
	if err == nil && decided != nil {
		return d.alreadyDecided(ctx, x, decided)
	}
	return reply, err
}

// decidedMeanwhile looks at the proposal again inside the commit, where only one of two clicks finds it open.
func (x *exchange) decidedMeanwhile(tx *store.Tx) *proposal {
	if x.approving != nil {
		if stored, _ := store.Proposals.Get(tx, x.approving.id); stored.DecidedBy != "" {
			return &proposal{x.approving.id, stored}
		}
	}
	return nil
}

func (d *Dispatcher) alreadyDecided(ctx context.Context, x *exchange, p *proposal) (report.Reply, error) {
	reply := report.Reply{Outcome: report.Started, FirstBy: p.DecidedBy, Text: fmt.Sprintf("%s already confirmed `%s`.", p.DecidedBy, p.Command)}
	if p.Declined {
		reply.Outcome, reply.Text = report.Answered, fmt.Sprintf("%s already declined `%s`.", p.DecidedBy, p.Command)
	}
	return d.alreadyDone(ctx, x, reply, p.Subject)
}

func (d *Dispatcher) repeatProposal(ctx context.Context, x *exchange, first *store.Receipt) (report.Reply, error) {
	p, err := d.proposal(first.Proposal)
	if err != nil {
		return report.Reply{}, err
	}
	if p.DecidedBy != "" {
		return d.alreadyDecided(ctx, x, p)
	}
	// An admin has pressed the same button as the viewer whose request is waiting, so that counts as its approval.
	if p.Approval && x.Role == config.Admin && x.Command != nil {
		x.Key = ""
		return d.decide(ctx, x, p.id, true)
	}
	return report.Reply{Outcome: report.Confirm, Text: first.Text, Pending: p.pending(), FirstBy: first.By}, nil
}

// decideInThread takes a typed yes or no, if there is exactly one thing that it can mean.
func (d *Dispatcher) decideInThread(ctx context.Context, x *exchange, yes bool) (report.Reply, error) {
	var own, approvals, others []string
	for _, id := range x.thread.Proposals {
		p, err := d.proposal(id)
		switch {
		case err != nil:
			return report.Reply{}, err
		case p.Approval:
			approvals = append(approvals, id)
		case p.By == x.Name:
			own = append(own, id)
		default:
			others = append(others, id)
		}
	}
	open := append(own, approvals...)
	if len(own) == 0 && len(approvals) > 0 { // the yes may be for a colleague's command, so it must not approve a viewer's by mistake
		open = append(open, others...)
	}
	run, _ := d.Run(x.Caller, x.thread.Subject) // nil in a thread that is about none
	switch {
	case len(open) == 1:
		return d.decide(ctx, x, open[0], yes)
	case len(open) > 1:
		return report.Reply{}, fault.New(fault.Unclear, "%d requests are waiting here, so I cannot tell which you mean. Use its buttons.", len(open))
	case run != nil && len(run.Waiting) > 0:
		return report.Reply{}, fault.New(fault.Unclear, "A bare yes or no does not answer an approval. Say `approve %s` or `decline %[1]s`.", run.ID)
	case yes && x.Via.Channel:
		return report.Reply{}, fault.New(fault.Unclear,
			"Nothing here is waiting for your yes, so I did nothing. A yes counts in the thread of my question, until that expires.")
	case yes:
		return report.Reply{}, fault.New(fault.Unclear, "Nothing here is waiting for your yes, so I did nothing.")
	}
	reply := report.Reply{Outcome: report.Answered, Text: "All right. Nothing was done."}
	d.record(ctx, x, reply, "")
	return reply, nil
}
