package outbox

import (
	"context"
	"encoding/json"
	"reflect"
	"time"

	"medallion-bot/internal/chat/layout"
	"medallion-bot/internal/chat/slackapi"
	"medallion-bot/internal/mail"
)

// editEvery is the least time between two edits that only show progress.
const editEvery = time.Second

// follower keeps one message current, from a run's start to its end.
type follower struct {
	*sender
	state      subject
	shown      []json.RawMessage // the blocks that Slack is known to have
	uneditable bool              // the message takes no more edits
	detoured   bool              // the bot cannot post where it was asked
}

// render reads the subject again, unless it has ended: a back-fill that is resumed gets a message of its own.
func (f *follower) render(ctx context.Context) mail.Message {
	if f.state.id == "" || !f.state.ended() {
		f.state = f.read(ctx, f.notice.Subject)
	}
	return f.state.message(f.notice.Text)
}

func (f *follower) begin(ctx context.Context) error {
	if f.notice.Posted == nil {
		if err := f.postState(ctx, "state", f.notice.Place); err != nil {
			return err
		}
	}
	f.rememberThread()
	return nil
}

func (f *follower) postState(ctx context.Context, part string, place mail.Place) error {
	p := f.outgoing(part, place, mail.Message{})
	p.render = func() mail.Message {
		m := f.render(ctx)
		f.shown = m.Blocks
		return m
	}
	p.detour = func() bool {
		const note = "I cannot post in this channel, so this goes on in our direct messages. Invite me, and next time it stays here."
		f.detoured = f.respond(ctx, place, layout.Noted(f.render(ctx), note), asker) && !f.state.ended()
		return false
	}
	posted, err := f.post(ctx, p)
	if err != nil {
		return err
	}
	if posted.Thread == "" {
		f.bind(ctx, posted, f.notice.Subject)
	}
	f.notice.Posted = &posted
	f.record(func(b *mail.Batch) { b.Notices = append(b.Notices, f.notice) })
	return nil
}

func (f *follower) follow(ctx context.Context) error {
	f.showProgress(ctx)
	if ctx.Err() != nil {
		return ctx.Err()
	}
	if err := f.showEnd(ctx); err != nil {
		return err
	}
	last, failed := f.render(ctx), f.state.failed()
	if failed != nil {
		last = f.state.failure()
	}
	if f.detoured {
		f.respond(ctx, f.notice.Place, last, asker)
	}
	if failed == nil {
		return nil
	}
	posted, err := f.post(ctx, f.outgoing("failure", f.thread(), last))
	if err != nil {
		return err
	}
	f.rememberPrompt(f.notice.Subject, posted, last)
	return f.shareFailure(ctx, failed, posted.Under())
}

func (f *follower) thread() mail.Place {
	place := f.notice.Posted.Under()
	place.User = f.notice.Place.User
	return place
}

// showProgress returns when the subject has ended. Its edits have a lower priority than those of final states.
func (f *follower) showProgress(ctx context.Context) {
	changed, stop := f.d.Watch(f.notice.Subject)
	defer stop()
	for f.render(ctx); ctx.Err() == nil && !f.state.ended(); f.render(ctx) {
		f.editUntilEnd(ctx, changed)
	}
}

func (f *follower) editUntilEnd(ctx context.Context, changed <-chan struct{}) {
	running, stop := context.WithCancel(ctx)
	defer stop()
	f.senders.Go(func() {
		if f.d.Wait(running, f.notice.Subject) == nil {
			stop()
		}
	})
	var backoff slackapi.Backoff
	for slackapi.Sleep(running, editEvery) {
		if m := f.render(ctx); !f.uneditable && !reflect.DeepEqual(m.Blocks, f.shown) {
			// The edit itself is never cut off, or it could land after the final one.
			err := f.api.Do(running, slackapi.Call{Method: slackapi.Update, LowPriority: true}, func() error { return f.edit(ctx, f.render(ctx)) })
			if slackapi.Classify(err).Temporary() {
				backoff.Wait(running)
				continue
			}
			f.uneditable = err != nil
		}
		if f.state.ended() {
			return
		}
		var slow <-chan time.Time
		if r := f.state.run; r != nil && time.Now().Before(r.SlowAt) {
			slow = time.After(time.Until(r.SlowAt))
		}
		select {
		case <-changed:
		case <-slow:
		case <-running.Done():
		}
	}
}

func (f *follower) edit(ctx context.Context, m mail.Message) error {
	err := f.update(ctx, *f.notice.Posted, m)
	if f.shown = nil; err == nil {
		f.shown = m.Blocks
	}
	return err
}

// showEnd posts the final state anew when the message was deleted, or its channel archived.
func (f *follower) showEnd(ctx context.Context) error {
	final := f.render(ctx)
	if reflect.DeepEqual(final.Blocks, f.shown) {
		return nil
	}
	err := f.api.Retry(ctx, slackapi.Call{Method: slackapi.Update}, func() error { return f.edit(ctx, final) })
	if err == nil || ctx.Err() != nil {
		return err
	}
	posted := f.notice.Posted
	return f.postState(ctx, "final", mail.Place{Channel: posted.Channel, Thread: posted.Thread, User: f.notice.Place.User})
}
