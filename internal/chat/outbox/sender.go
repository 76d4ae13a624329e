package outbox

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"sync"
	"time"

	"medallion-bot/internal/chat/layout"
	"medallion-bot/internal/chat/slackapi"
	"medallion-bot/internal/fault"
	"medallion-bot/internal/mail"
	"medallion-bot/internal/report"
)

// remember keeps a value in memory for longer than any confirmation waits.
func remember(in *sync.Map, key string, value any) {
	in.Store(key, value)
	time.AfterFunc(48*time.Hour, func() { in.Delete(key) })
}

// sender delivers one notice.
type sender struct {
	*Outbox
	notice    mail.Notice
	recovered bool // it was in the outbox at start-up
}

// start keeps the order of a thread: a notice's first message waits for those of the notices before it.
func (snd *sender) start(ctx context.Context) {
	turn, first, rest := snd.plan()
	snd.turns.Go(turn, func() {
		if err := snd.try(ctx, first); err != nil || rest == nil {
			snd.finish(ctx, err)
			return
		}
		snd.senders.Go(func() { snd.finish(ctx, snd.try(ctx, rest)) })
	})
}

// plan says how the notice is delivered: first after the earlier notices that have the same turn, and any rest without holding up later ones.
func (snd *sender) plan() (turn string, first, rest func(context.Context) error) {
	n := snd.notice
	thread := n.Place.Channel + ":" + n.Place.Thread
	switch {
	case n.Edit != nil:
		return editTurn(n.Edit.Of), func(ctx context.Context) error { return snd.replace(ctx, *n.Edit) }, nil
	case n.Late != nil:
		return "late:" + n.Late.Job, snd.tellLate, nil
	case n.News != nil:
		return cmp.Or(n.News.Incident, thread), snd.tellNews, nil
	case n.Watch != "":
		return "watch:" + n.ID, snd.tellWatcher, nil
	case n.Handled != "":
		return "handled", snd.passOnHandling, nil
	case n.Unmuted != "":
		return thread, snd.tellUnmuted, nil
	case n.Aside != nil:
		return thread, snd.postAside, snd.followAside
	case n.Subject != "":
		f := &follower{sender: snd}
		return thread, f.begin, f.follow
	default:
		return thread, snd.reply, nil
	}
}

var errPanicked = errors.New("its delivery panicked")

// try turns a panic in one part of a delivery into errPanicked.
func (snd *sender) try(ctx context.Context, deliver func(context.Context) error) (err error) {
	if fault.Contain(snd.log, "delivering notice "+snd.notice.ID, func() { err = deliver(ctx) }) {
		return errPanicked
	}
	return err
}

// apology takes the place of a notice whose delivery panicked. It is plain text, and gets no apology of its own.
func (snd *sender) apology() (apologies []mail.Notice) {
	n := snd.notice
	if n.Subject == "" && n.Reply == nil {
		return nil
	}
	text := fault.From(nil).Message
	if n.Subject != "" {
		text = "A report could not be laid out; `status " + n.Subject + "` may still tell how it went. " + text
	}
	if n.Posted != nil {
		n.Place = n.Posted.Under()
	}
	return []mail.Notice{{Place: n.Place, Text: text}}
}

// finish takes the notice out of the outbox, unless its delivery was cut short by the bot stopping.
func (snd *sender) finish(ctx context.Context, err error) {
	var instead []mail.Notice
	if errors.Is(err, errPanicked) {
		instead = snd.apology()
	} else if err != nil {
		if ctx.Err() != nil {
			return
		}
		snd.log.Error("a message for Slack was given up", "channel", snd.notice.Place.Channel, "run", snd.notice.Subject, "error", err)
	}
	snd.record(func(b *mail.Batch) {
		b.Delivered, b.Notices = append(b.Delivered, snd.notice.ID), append(b.Notices, instead...)
	})
}

func (snd *sender) reply(ctx context.Context) error {
	reply, place := snd.notice.Reply, snd.notice.Place
	if reply == nil {
		reply = &mail.Reply{Message: layout.Plain(snd.notice.Text, snd.notice.Offers...)}
	}
	if reply.Ephemeral {
		return snd.PostPrivately(ctx, place, reply.Message)
	}
	p := snd.outgoing("reply", place, reply.Message)
	if reply.Approval {
		p.fallback = snd.defaultChannel
	}
	p.detour = func() bool { return snd.respond(ctx, place, reply.Message, everyone) }
	posted, err := snd.post(ctx, p)
	if err != nil || posted.TS == "" {
		return err
	}
	if reply.Pending != "" {
		snd.rememberPrompt(reply.Pending, posted, reply.Message)
		if posted.Thread == "" {
			snd.noteBinding(ctx, snd.d.BindPending(ctx, posted.Under().Conversation(), reply.Pending))
		}
	}
	var drawn report.Reply
	if reply.Picture != "" {
		drawn.Run = snd.read(ctx, reply.Picture).run
	} else if reply.Result != nil {
		err = json.Unmarshal(reply.Result, &drawn)
	}
	return cmp.Or(err, snd.sharePicture(ctx, drawn, posted.Under()))
}

// read waits out a store that fails. It returns an empty subject when ctx ends first.
func (snd *sender) read(ctx context.Context, id string) (s subject) {
	snd.retryStore(ctx, func() (err error) {
		s, err = snd.subject(id)
		return err
	})
	return s
}

// bind lets a bare "rerun" in a thread that the bot began mean a run or back-fill.
func (snd *sender) bind(ctx context.Context, posted mail.Posted, subject string) {
	snd.noteBinding(ctx, snd.d.Bind(ctx, posted.Under().Conversation(), subject))
}

func (snd *sender) noteBinding(ctx context.Context, err error) {
	if err != nil && ctx.Err() == nil {
		snd.log.Warn("a thread could not be tied to what it is about", "channel", snd.notice.Place.Channel, "run", snd.notice.Subject, "error", err)
	}
}

func editTurn(of mail.Posted) string { return "edit " + of.Channel + ":" + of.TS }

// replace edits a message that nothing more hangs on, so one that cannot be edited is left as it is.
func (snd *sender) replace(ctx context.Context, edit mail.Edit) error {
	// A run that a button starts can resolve its incident before the button's own edit has come.
	turn := editTurn(edit.Of)
	if _, final := snd.finals.Load(turn); final {
		return nil
	}
	if edit.Final {
		remember(&snd.finals, turn, true)
	}
	err := snd.api.Retry(ctx, slackapi.Call{Method: slackapi.Update}, func() error { return snd.update(ctx, edit.Of, edit.Message) })
	if err != nil && ctx.Err() == nil {
		snd.log.Debug("Slack refused an edit", "channel", edit.Of.Channel, "error", err)
	}
	return ctx.Err()
}

// rememberPrompt notes a message whose buttons a typed answer can use up: by its pending command, or by the run that failed.
func (o *Outbox) rememberPrompt(id string, posted mail.Posted, m mail.Message) {
	remember(&o.prompts, id, &mail.Edit{Of: posted, Message: layout.Spent(m)})
}

// TakePrompt returns the message that asked about a pending command or told of a run's failure, without its buttons.
// It is nil after a restart; those buttons then stay, and do nothing twice.
func (o *Outbox) TakePrompt(id string) *mail.Edit {
	stored, _ := o.prompts.LoadAndDelete(id)
	spent, _ := stored.(*mail.Edit)
	return spent
}
