package dispatch

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"slices"
	"strings"
	"time"

	"medallion-bot/internal/command"
	"medallion-bot/internal/fault"
	"medallion-bot/internal/report"
	"medallion-bot/internal/runner"
	"medallion-bot/internal/store"
	"medallion-bot/internal/verb"
)

// maxKeyBytes bounds a request key or conversation, which become keys in the store.
const maxKeyBytes = 1000

// handleOnce reads the request's conversation, and has it handled unless its key has been used.
func (d *Dispatcher) handleOnce(ctx context.Context, x *exchange, handle func(context.Context, *exchange) (report.Reply, error)) (report.Reply, error) {
	if len(x.Key) > maxKeyBytes || len(x.Conversation) > maxKeyBytes {
		x.Key, x.Conversation = "", ""
		return report.Reply{}, fault.New(fault.Invalid, "A request key or conversation may have at most %d bytes.", maxKeyBytes)
	}
	var first *store.Receipt
	if x.Key != "" || x.Conversation != "" {
		if err := d.View(func(tx *store.Tx) error {
			x.thread, first = openThread(tx, x.Conversation), x.receipt(tx)
			return nil
		}); err != nil {
			return report.Reply{}, err
		}
	}
	if first != nil {
		return d.answerRepeat(ctx, x, first)
	}
	return handle(ctx, x)
}

func (x *exchange) receipt(tx *store.Tx) *store.Receipt {
	if x.Key == "" {
		return nil
	}
	receipt, found := store.Receipts.Get(tx, x.Key)
	if found && x.Retryable && receipt.Proposal != "" {
		p, _ := store.Proposals.Get(tx, receipt.Proposal)
		found = !p.Declined && (p.DecidedBy != "" || !p.Outdated && time.Now().Before(p.ExpiresAt))
	}
	if !found {
		return nil
	}
	return &receipt
}

// digest tells a repeat of a request from another request under the same key.
func (x *exchange) digest() string {
	if x.Via.Redelivers {
		return ""
	}
	asked := []byte(x.typedText())
	if x.Command != nil {
		asked, _ = json.Marshal(x.Command) // it holds nothing that JSON cannot
	}
	return digest(string(asked))
}

func digest(text string) string {
	sum := sha256.Sum256([]byte(text))
	return hex.EncodeToString(sum[:12])
}

func (x *exchange) typedText() string {
	if len(x.Args) == 0 {
		return x.Text
	}
	return strings.Join(slices.Concat(x.Args, x.Flags.AsFlags()), " ")
}

// answerRepeat answers a request that was carried out before, and does nothing again.
func (d *Dispatcher) answerRepeat(ctx context.Context, x *exchange, first *store.Receipt) (report.Reply, error) {
	if first.Digest != x.digest() {
		return report.Reply{}, fault.New(fault.Conflict, "That key was already used for another request: %s", first.Command).At("Idempotency-Key")
	}
	x.command = first.Command
	if first.Proposal != "" {
		return d.repeatProposal(ctx, x, first)
	}
	return d.alreadyDone(ctx, x, report.Reply{Outcome: report.Started, Text: first.Text, FirstBy: first.By}, first.Subject)
}

func (d *Dispatcher) alreadyDone(ctx context.Context, x *exchange, reply report.Reply, subject string) (report.Reply, error) {
	// The process that took the first request may have exited, so this one must finish its run.
	if d.runner.OnDemand && !x.DryRun && x.command.Verb.Changes() && !x.command.Verb.Does(command.Stops) {
		if err := d.runner.Do(ctx, func(s *runner.Step) error { s.Want(subject); return nil }); err != nil {
			return reply, err
		}
	}
	d.attachSubject(&reply, x.Caller, subject)
	return reply, nil
}

// attachSubject adds a run or back-fill to a reply. What was done stays done even if it cannot be read back, so there is no error.
func (d *Dispatcher) attachSubject(reply *report.Reply, c Caller, subject string) {
	if subject != "" {
		read, _ := d.Subject(c, subject)
		reply.Run, reply.Backfill = read.Run, read.Backfill
	}
}

// record audits a request that changed nothing. The answer stands even when the store cannot be written.
func (d *Dispatcher) record(ctx context.Context, x *exchange, reply report.Reply, subject string) {
	if x.DryRun {
		return
	}
	if err := d.runner.Do(ctx, func(s *runner.Step) error { d.writeRecords(s, x, reply, subject); return nil }); err != nil {
		d.log.Warn("a request was not audited", "by", x.Name, "error", err)
	}
}

// writeRecords puts all that a request leaves behind in the step: its audit entry, its conversation and, if it did something, its key.
func (d *Dispatcher) writeRecords(s *runner.Step, x *exchange, reply report.Reply, subject string) {
	entry := store.AuditEntry{At: s.Now, By: x.Name, Via: x.Via.Name, Text: d.storable(x.typedText()), Outcome: string(reply.Outcome), Subject: subject}
	if x.command.Verb != "" {
		entry.Command = &x.command
	}
	if reply.Outcome == report.Refused || reply.Outcome == report.Clarify {
		entry.Reason = command.Clip(reply.Text)
	}
	if p := x.approving; p != nil {
		entry.By, entry.Via, entry.Text = p.By, p.Via, p.Text
		if reply.Outcome == report.Started {
			entry.ApprovedBy = x.Name
		} else if p.Declined {
			entry.Outcome, entry.Reason = string(report.Refused), "Declined by "+x.Name+"."
		}
	}
	if entry.Job = x.command.Job; entry.Job == "" {
		found, _ := verb.FindSubject(s.Tx, x.command.Run)
		entry.Job = found.Job
	}
	s.AddAudit(entry)
	if x.Key != "" && (reply.Outcome == report.Started || reply.Outcome == report.Confirm) {
		receipt := store.Receipt{At: s.Now, By: x.Name, Digest: x.digest(), Command: x.command, Text: reply.Text, Subject: subject}
		if reply.Outcome == report.Confirm {
			receipt.Proposal = reply.Pending.ID
		}
		store.Receipts.Put(s.Tx, x.Key, receipt)
	}
	x.updateConversation(s, reply, subject)
}

// storable is someone's words as they may be stored.
func (d *Dispatcher) storable(text string) string { return command.Clip(d.config.Redact(text)) }
