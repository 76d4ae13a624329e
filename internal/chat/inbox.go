package chat

import (
	"cmp"
	"context"
	"errors"
	"time"

	"medallion-bot/internal/chat/layout"
	"medallion-bot/internal/chat/mailbox"
	"medallion-bot/internal/chat/markup"
	"medallion-bot/internal/chat/people"
	"medallion-bot/internal/command"
	"medallion-bot/internal/config"
	"medallion-bot/internal/dispatch"
	"medallion-bot/internal/fault"
	"medallion-bot/internal/mail"
	"medallion-bot/internal/report"
)

// lateAfter is when whoever asked has stopped expecting an answer, so that a change needs their yes again.
const lateAfter = 15 * time.Minute

// workInbox answers the messages that a restart left, and then each one that arrives.
func (b *Bot) workInbox(ctx context.Context) {
	defer b.threads.Wait()
	b.arrived.Raise()
	var cursor string
	for {
		select {
		case <-b.arrived:
			messages, err := mailbox.Of(b.d).InboxAfter(cursor)
			if err != nil {
				b.log.Error("the inbox cannot be read", "error", err)
			}
			for _, in := range messages {
				cursor = in.ID
				b.threads.Go(threadOf(in), func() {
					if fault.Contain(b.log, "answering message "+in.ID, func() { b.answer(ctx, in) }) {
						b.giveUp(ctx, in)
					}
				})
			}
		case user := <-b.homeUsers:
			b.threads.Go("home:"+user, func() { fault.Contain(b.log, "drawing an App Home", func() { b.drawHome(ctx, user) }) })
		case <-ctx.Done():
			return
		}
	}
}

// answer leaves the message in the inbox when the bot stops first. Its key keeps the next start from acting twice.
func (b *Bot) answer(ctx context.Context, in mail.Incoming) {
	done := mail.Batch{Answered: []string{in.ID}}
	caller, err := b.people.Identify(ctx, in.Place.User, people.MaxAge(in.Kind != mail.Typed && in.Kind != mail.Slash))
	if err == nil {
		reply := b.ask(ctx, in, caller)
		if reply.Code == fault.Unavailable && reply.Command != nil && reply.Command.Verb.Changes() {
			// The runner is stopping or broken. The message was acknowledged, so it and its thread wait for the next start.
			<-ctx.Done()
		}
		if ctx.Err() == nil {
			done.Notices = b.respond(ctx, in, caller, reply)
		}
	} else if !errors.Is(err, people.ErrBot) {
		return
	}
	if ctx.Err() != nil {
		return
	}
	if err := mailbox.Of(b.d).Save(ctx, done); err != nil && fault.From(err).Code != fault.Unavailable && ctx.Err() == nil {
		b.log.Error("an answer for Slack could not be stored", "error", err)
	}
	if in.Kind == mail.HomeButton {
		b.queueHome(in.Place.User)
	}
}

// giveUp answers a message that caused a panic, and takes it out of the inbox so that the next start does not meet it again.
func (b *Bot) giveUp(ctx context.Context, in mail.Incoming) {
	apology := mail.Notice{Place: in.Place, Reply: &mail.Reply{Message: layout.Plain(fault.From(nil).Message), Ephemeral: in.Kind != mail.Typed}}
	if apology.Reply.Ephemeral && in.Root {
		apology.Place.Thread = ""
	}
	if err := mailbox.Of(b.d).Save(context.WithoutCancel(ctx), mail.Batch{Answered: []string{in.ID}, Notices: []mail.Notice{apology}}); err != nil {
		b.log.Error("a message that caused a panic could not be dropped", "error", err)
	}
}

func (b *Bot) ask(ctx context.Context, in mail.Incoming, caller dispatch.Caller) report.Reply {
	request := dispatch.Request{
		Caller: caller, Command: in.Command, Key: in.Key, Late: time.Since(in.At) > lateAfter,
		Conversation: in.Place.Conversation(), Place: &in.Place, Retryable: in.Target != "",
	}
	switch {
	case in.HeldSecret:
		request.Text = in.Text
		return b.d.Submit(ctx, request, func(*command.Command) (string, error) { // with the secret taken out it is another request, so it must not run
			return "", fault.New(fault.Invalid,
				"That holds one of the bot's own secrets, so I did nothing. Slack has now seen it: delete the message and change the secret.")
		})
	case in.Pending != "":
		return b.d.Decide(ctx, request, in.Pending, in.Yes)
	case in.Command == nil:
		var botUser string
		if self := b.api.KnownSelf(); self != nil {
			botUser = self.UserID
		}
		request.Text = cmp.Or(markup.Undo(in.Text, botUser), "help")
		request.UserNamed = func(mention string) string { return b.people.NameOf(ctx, markup.Member(in.Text, mention)) }
	case in.Target != "" && caller.Role == config.Admin:
		request.Key = "slack:button:" + in.Target
	case in.Target != "":
		// Asking for approval does not use up the button for an admin.
		request.Key = "slack:button:" + in.Place.User + ":" + in.Target
	}
	return b.d.Handle(ctx, request)
}
