package dispatch

import (
	"cmp"
	"context"
	"slices"
	"time"

	"medallion-bot/internal/command"
	"medallion-bot/internal/dag"
	"medallion-bot/internal/report"
	"medallion-bot/internal/runner"
	"medallion-bot/internal/store"
)

// questionLifetime is how long a message may still be the answer to the bot's question.
const questionLifetime = time.Hour

// openThread reads a conversation, without the question and proposals that have lapsed.
func openThread(tx *store.Tx, name string) store.Conversation {
	if name == "" {
		return store.Conversation{}
	}
	thread, _ := store.Conversations.Get(tx, name)
	if time.Since(thread.AskedAt) > questionLifetime {
		thread.Question = nil
	}
	thread.Proposals = slices.DeleteFunc(thread.Proposals, func(id string) bool {
		p, found := store.Proposals.Get(tx, id)
		return !found || p.DecidedBy != "" || time.Now().After(p.ExpiresAt)
	})
	return thread
}

func (d *Dispatcher) readingContext(thread store.Conversation, c Caller) command.Context {
	within := command.Context{
		Jobs: d.jobs, Now: time.Now().In(cmp.Or(c.Zone, time.UTC)),
		Run: thread.Subject, Last: thread.Last, Confirming: len(thread.Proposals) > 0,
	}
	if thread.AskedOf == c.Name { // what others say meanwhile is no answer
		within.Question = thread.Question
	}
	return within
}

// converse brings the conversation up to date with a reply.
func (x *exchange) converse(s *runner.Step, reply report.Reply, subject string) {
	if x.Conversation == "" || admit(x.Caller) != nil {
		return
	}
	thread := openThread(s.Tx, x.Conversation)
	switch {
	case x.question != nil:
		thread.Question, thread.AskedOf, thread.AskedAt = x.question, x.Name, s.Now
	case thread.AskedOf == x.Name && (x.command.Verb.Changes() || reply.Outcome == report.Answered && x.command.Verb == ""):
		thread.Question = nil
	}
	// A new order replaces the asker's unconfirmed one. A viewer's stays, so that an admin's typed yes never lands on a swapped command.
	if x.command.Verb.Changes() {
		thread.Proposals = slices.DeleteFunc(thread.Proposals, func(id string) bool {
			p, _ := store.Proposals.Get(s.Tx, id)
			return p.By == x.Name && !p.Approval
		})
	}
	if reply.Outcome == report.Confirm {
		thread.Proposals = append(thread.Proposals, reply.Pending.ID)
	}
	// A passing question about another run does not change which run the thread's "rerun" means.
	if subject != "" && (reply.Outcome == report.Started || thread.Subject == "" || x.Via != ViaSlack) {
		turnTo(s.Tx, &thread, subject)
	}
	if thread.Subject != "" || thread.Question != nil || len(thread.Proposals) > 0 || store.Conversations.Has(s.Tx, x.Conversation) {
		thread.At = s.Now
		store.Conversations.Put(s.Tx, x.Conversation, thread)
	}
}

// turnTo makes a conversation be about a run or back-fill.
func turnTo(tx *store.Tx, thread *store.Conversation, subject string) {
	thread.Subject = subject
	switch id, isBackfill := dag.ParseID(subject); {
	case isBackfill:
		if b, found := store.Backfills.Get(tx, store.Key(id)); found {
			thread.Last = new(backfillCommand(&b))
		}
	default:
		if run := tx.Header(id); run != nil {
			thread.Last = &command.Command{
				Verb: command.Run, Job: run.Job, Parameters: run.Parameters, Task: run.Selection.Task, Downstream: run.Selection.Downstream,
			}
		}
	}
}

// Bind makes a conversation be about a run or back-fill, for a thread that the bot itself began.
func (d *Dispatcher) Bind(ctx context.Context, conversation, subject string) error {
	return d.runner.Do(ctx, func(s *runner.Step) error {
		thread := openThread(s.Tx, conversation)
		turnTo(s.Tx, &thread, subject)
		thread.At = s.Now
		store.Conversations.Put(s.Tx, conversation, thread)
		return nil
	})
}

// Addressed reports whether text, which did not mention the bot, is a bare command or answer in one of its conversations.
// It stores nothing.
func (d *Dispatcher) Addressed(conversation, text string) bool {
	var thread store.Conversation
	if err := d.view(func(tx *store.Tx) error { thread = openThread(tx, conversation); return nil }); err != nil || thread.At.IsZero() {
		return false
	}
	return command.IsBare(text, d.readingContext(thread, Caller{Name: thread.AskedOf}))
}
