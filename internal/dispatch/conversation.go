package dispatch

import (
	"cmp"
	"context"
	"slices"
	"time"

	"medallion-bot/internal/command"
	"medallion-bot/internal/dag"
	"medallion-bot/internal/english"
	"medallion-bot/internal/job"
	"medallion-bot/internal/report"
	"medallion-bot/internal/runner"
	"medallion-bot/internal/store"
	"medallion-bot/internal/verb"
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

func (d *Dispatcher) readingContext(thread store.Conversation, c Caller, jobs job.Listing) command.Context {
	within := command.Context{
		Jobs: knownJobs{jobs, d.store}, Now: time.Now().In(cmp.Or(c.Zone, time.UTC)),
		Run: thread.Subject, Last: thread.Last, Confirming: len(thread.Proposals) > 0, HasModel: d.model != nil,
	}
	if thread.AskedOf == c.Name { // only the person who was asked can answer
		within.Question = thread.Question
	}
	return within
}

// updateConversation brings the conversation up to date with a reply.
func (x *exchange) updateConversation(s *runner.Step, reply report.Reply, subject string) {
	if x.Conversation == "" || requireRole(x.Caller) != nil {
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
		addPending(&thread, reply.Pending.ID)
	}
	// A passing question about another run does not change which run the thread's "rerun" means.
	if subject != "" && (reply.Outcome == report.Started && x.command.Verb.Changes() || thread.Subject == "" || !x.Via.Channel) {
		setSubject(s.Tx, &thread, subject)
	}
	if thread.Subject != "" || thread.Question != nil || len(thread.Proposals) > 0 || store.Conversations.Has(s.Tx, x.Conversation) {
		thread.At = s.Now
		store.Conversations.Put(s.Tx, x.Conversation, thread)
	}
}

func addPending(thread *store.Conversation, pendingID string) {
	if !slices.Contains(thread.Proposals, pendingID) {
		thread.Proposals, thread.Talked = append(thread.Proposals, pendingID), false
	}
}

// setSubject makes a conversation be about a run or back-fill.
func setSubject(tx *store.Tx, thread *store.Conversation, subject string) {
	thread.Subject = subject
	if found, err := verb.FindSubject(tx, subject); err == nil {
		thread.Last = found.Command()
	}
}

// Bind makes a conversation be about a run or back-fill, for a thread that the bot itself began.
func (d *Dispatcher) Bind(ctx context.Context, conversation, subject string) error {
	return d.editConversation(ctx, conversation, func(tx *store.Tx, thread *store.Conversation) { setSubject(tx, thread, subject) })
}

// BindPending lets a typed yes or no decide a pending command, in a thread that the bot began by asking about it.
func (d *Dispatcher) BindPending(ctx context.Context, conversation, pendingID string) error {
	return d.editConversation(ctx, conversation, func(_ *store.Tx, thread *store.Conversation) { addPending(thread, pendingID) })
}

func (d *Dispatcher) editConversation(ctx context.Context, conversation string, change func(*store.Tx, *store.Conversation)) error {
	return d.runner.Do(ctx, func(s *runner.Step) error {
		thread := openThread(s.Tx, conversation)
		change(s.Tx, &thread)
		thread.At = s.Now
		store.Conversations.Put(s.Tx, conversation, thread)
		return nil
	})
}

// Addressed reports whether text, which did not mention the bot, is a bare command or answer in one of its conversations.
// Other talk is not stored. While a command waits for a yes, the conversation is marked as having had some.
func (d *Dispatcher) Addressed(ctx context.Context, conversation, text string) (bool, error) {
	var stored, thread store.Conversation
	var subject verb.Subject
	if err := d.View(func(tx *store.Tx) error {
		stored, _ = store.Conversations.Get(tx, conversation)
		thread = openThread(tx, conversation)
		subject, _ = verb.FindSubject(tx, thread.Subject) // it may have none
		return nil
	}); err != nil || thread.At.IsZero() {
		return false, err
	}
	within := d.readingContext(thread, Caller{Name: thread.AskedOf}, d.jobs.AsOf(time.Now()))
	// A yes that comes too late still gets an answer.
	within.Confirming, within.Talked, within.Failed = len(stored.Proposals) > 0, thread.Talked, subject.Status == dag.Failed
	if bare := english.IsBare(text, within); bare || !within.Confirming || thread.Talked {
		return bare, nil
	}
	return false, d.editConversation(ctx, conversation, func(_ *store.Tx, thread *store.Conversation) { thread.Talked = true })
}
