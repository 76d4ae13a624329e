package chat

import (
	"context"
	"errors"
	"time"

	"medallion-bot/internal/chat/layout"
	"medallion-bot/internal/chat/mailbox"
	"medallion-bot/internal/chat/people"
	"medallion-bot/internal/chat/slackapi"
	"medallion-bot/internal/command"
	"medallion-bot/internal/dispatch"
	"medallion-bot/internal/mail"
	"medallion-bot/internal/report"
)

// digestRecheck bounds how late a digest is after the clock jumps, or a try fails.
const digestRecheck = time.Minute

// postDigests posts the summary at each slot of slack.digest. The slots that passed while the bot was down make one digest.
func (b *Bot) postDigests(ctx context.Context) {
	for {
		if err := b.digestIfDue(ctx, time.Now().Round(0)); err != nil && ctx.Err() == nil {
			b.log.Warn("the digest could not be made, and will be tried again", "error", err)
		}
		wait := digestRecheck
		if next := b.settings.Digest.Next(time.Now()); !next.IsZero() {
			wait = min(wait, time.Until(next))
		}
		if !slackapi.Sleep(ctx, wait) {
			return
		}
	}
}

func (b *Bot) digestIfDue(ctx context.Context, now time.Time) error {
	box, slots := mailbox.Of(b.d), b.settings.Digest
	through, err := box.DigestedThrough(slots.Words())
	switch {
	case err != nil:
		return err
	case through.IsZero():
		return box.Digest(ctx, slots.Words(), now)
	case slots.Next(through).IsZero() || slots.Next(through).After(now):
		return nil
	}
	reply := b.d.Handle(ctx, dispatch.Request{Caller: people.Channel, Command: &command.Command{Verb: command.Summary}, DryRun: true})
	if reply.Outcome != report.Answered {
		return errors.New(reply.Text)
	}
	digest := &mail.Reply{Message: layout.Reply(reply, now)}
	return box.Digest(ctx, slots.Words(), now, mail.Notice{Place: mail.Place{Channel: b.settings.Channel}, Reply: digest})
}
