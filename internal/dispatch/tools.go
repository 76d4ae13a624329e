package dispatch

import (
	"context"
	"encoding/json"
	"time"

	"medallion-bot/internal/command"
	"medallion-bot/internal/config"
	"medallion-bot/internal/fault"
	"medallion-bot/internal/report"
	"medallion-bot/internal/runner"
	"medallion-bot/internal/store"
	"medallion-bot/internal/verb"
	"medallion-bot/internal/words"
)

// Tool is a verb that a model may call: the bot's own, or an agent's.
type Tool struct {
	command.Spec
	ReadOnly bool
}

// Tools lists what a model may call for someone of a role.
func Tools(role config.Role) (tools []Tool) {
	for _, v := range verb.All() {
		if isTool(v.Spec) && (v.Right == command.Read || role == config.Admin) {
			tools = append(tools, Tool{v.Spec, v.Read != nil})
		}
	}
	return tools
}

// isTool leaves out the verbs with private replies, which include all that give rows, and those that notify a person later.
func isTool(spec command.Spec) bool {
	return spec.Right != command.Inspect && !spec.Private && spec.Effect != command.Follows
}

func notATool(name command.Verb) error {
	return fault.New(fault.Forbidden, "What `%s` answers is for a person alone, so it is not a tool.", name)
}

// askModel has the model read a message. It returns either a reading to act on, or the reply that the model's tools made up.
func (d *Dispatcher) askModel(ctx context.Context, x *exchange, within command.Context) (command.Reading, *report.Reply) {
	o := d.model.Propose(ctx, d.config.Redact(x.Text), within, func(ctx context.Context, c command.Command) (report.Reply, bool) {
		if v, known := verb.Named(c.Verb); !known || v.Read == nil || !isTool(v.Spec) {
			return report.Reply{}, false
		}
		caller := x.Caller
		caller.Via.Agent = true
		return d.Handle(ctx, Request{Caller: caller, Command: &c, DryRun: x.DryRun}), true
	})
	x.jobs = d.jobs.AsOf(time.Now()) // a model takes long enough for a file to change
	if len(o.Replies) == 0 {
		return o.Reading, nil
	}
	read := words.Few(words.Each(o.Replies, func(r report.Reply) string { return "`" + r.Command.String() + "`" }))
	switch {
	case o.Reading.Kind != command.NotUnderstood:
		o.Reading.LeftOut = "I worked that out from " + read + "."
		return o.Reading, nil
	case len(o.Replies) == 1:
		return command.Reading{Kind: command.Understood, Command: *o.Replies[0].Command, LeftOut: o.Short}, nil
	}
	return o.Reading, &report.Reply{Outcome: report.Answered, Text: words.Sentences("I looked at "+read+".", o.Short), Result: report.Answers{Answers: o.Replies}}
}

// storeProposalOnce stores an agent's proposal, unless the very same one still waits. Agents repeat calls, and two proposals could get two yeses.
func storeProposalOnce(s *runner.Step, p store.Proposal) *proposal {
	same := p
	same.ExpiresAt = time.Time{}
	asked, _ := json.Marshal(same) // it holds nothing that JSON cannot
	key := "agent:" + digest(string(asked))
	receipt, _ := store.Receipts.Get(s.Tx, key)
	if first, found := store.Proposals.Get(s.Tx, receipt.Proposal); found && first.DecidedBy == "" && s.Now.Before(first.ExpiresAt) {
		return &proposal{receipt.Proposal, first}
	}
	stored := storeProposal(s, p)
	store.Receipts.Put(s.Tx, key, store.Receipt{At: s.Now, By: p.By, Command: p.Command, Proposal: stored.id})
	return stored
}
