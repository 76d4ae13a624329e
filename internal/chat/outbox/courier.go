package outbox

import (
	"context"
	"errors"
	"time"

	"medallion-bot/internal/chat/layout"
	"medallion-bot/internal/chat/slackapi"
	"medallion-bot/internal/fault"
	"medallion-bot/internal/mail"
)

// promptLife is longer than any confirmation waits.
const promptLife = 48 * time.Hour

// courier delivers one notice.
type courier struct {
	*Outbox
	notice    mail.Notice
	recovered bool // it was in the outbox at start-up
}

// start keeps the order of a thread: a notice's first message waits for those of the notices before it.
func (c *courier) start(ctx context.Context) {
	n := c.notice
	turn := n.Place.Channel + ":" + n.Place.Thread
	switch {
	case n.Edit != nil:
		c.turns.Go(editTurn(n.Edit.Of), func() { c.finish(ctx, c.try(func() error { return c.replace(ctx, *n.Edit) })) })
	case n.News != nil:
		if n.News.Incident != "" {
			turn = n.News.Incident
		}
		c.turns.Go(turn, func() { c.finish(ctx, c.try(func() error { return c.tellNews(ctx) })) })
	case n.Subject != "":
		c.turns.Go(turn, func() {
			f := &follower{courier: c}
			if err := c.try(func() error { return f.begin(ctx) }); err != nil {
				c.finish(ctx, err)
				return
			}
			c.couriers.Go(func() { c.finish(ctx, c.try(func() error { return f.follow(ctx) })) })
		})
	default:
		c.turns.Go(turn, func() { c.finish(ctx, c.try(func() error { return c.reply(ctx) })) })
	}
}

var errPanicked = errors.New("its delivery panicked")

// try turns a panic in one part of a delivery into errPanicked.
func (c *courier) try(deliver func() error) (err error) {
	if fault.Contain(c.log, "delivering notice "+c.notice.ID, func() { err = deliver() }) {
		return errPanicked
	}
	return err
}

// apology takes the place of a notice whose delivery panicked. It is plain text, and gets no apology of its own.
func (c *courier) apology() (apologies []mail.Notice) {
	n := c.notice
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
func (c *courier) finish(ctx context.Context, err error) {
	var instead []mail.Notice
	if errors.Is(err, errPanicked) {
		instead = c.apology()
	} else if err != nil {
		if ctx.Err() != nil {
			return
		}
		c.log.Error("a message for Slack was given up", "channel", c.notice.Place.Channel, "run", c.notice.Subject, "error", err)
	}
	c.record(func(b *mail.Batch) {
		b.Delivered, b.Notices = append(b.Delivered, c.notice.ID), append(b.Notices, instead...)
	})
}

func (c *courier) reply(ctx context.Context) error {
	reply, place := c.notice.Reply, c.notice.Place
	if reply == nil {
		reply = &mail.Reply{Message: layout.Plain(c.notice.Text)}
	}
	if reply.Ephemeral {
		return c.Whisper(ctx, place, reply.Message)
	}
	p := c.parcel("reply", place, reply.Message)
	if reply.Approval {
		p.fallback = c.defaultChannel
	}
	p.detour = func() bool { return c.respond(ctx, place, reply.Message, everyone) }
	posted, err := c.post(ctx, p)
	if err != nil || posted.TS == "" {
		return err
	}
	if reply.Pending != "" {
		c.rememberPrompt(reply.Pending, posted, reply.Message)
		if posted.Thread == "" {
			c.noteBinding(ctx, c.d.BindPending(ctx, posted.Under().Conversation(), reply.Pending))
		}
	}
	if reply.Picture != "" {
		return c.sharePicture(ctx, c.read(ctx, reply.Picture).run, posted.Under())
	}
	return nil
}

// read waits out a store that fails. It returns an empty subject when ctx ends first.
func (c *courier) read(ctx context.Context, id string) (s subject) {
	c.persist(ctx, func() (err error) {
		s, err = c.subject(id)
		return err
	})
	return s
}

// bind lets a bare "rerun" in a thread that the bot began mean the notice's subject.
func (c *courier) bind(ctx context.Context, posted mail.Posted) {
	c.noteBinding(ctx, c.d.Bind(ctx, posted.Under().Conversation(), c.notice.Subject))
}

func (c *courier) noteBinding(ctx context.Context, err error) {
	if err != nil && ctx.Err() == nil {
		c.log.Warn("a thread could not be tied to what it is about", "channel", c.notice.Place.Channel, "run", c.notice.Subject, "error", err)
	}
}

func editTurn(of mail.Posted) string { return "edit " + of.Channel + ":" + of.TS }

// replace edits a message that nothing more hangs on, so one that cannot be edited is left as it is.
func (c *courier) replace(ctx context.Context, edit mail.Edit) error {
	// A run that a button starts can resolve its incident before the button's own edit has come.
	turn := editTurn(edit.Of)
	if _, final := c.finals.Load(turn); final {
		return nil
	}
	if edit.Final {
		c.finals.Store(turn, true)
		time.AfterFunc(promptLife, func() { c.finals.Delete(turn) })
	}
	err := c.api.Insist(ctx, slackapi.Call{Method: slackapi.Update}, func() error { return c.update(ctx, edit.Of, edit.Message) })
	if err != nil && ctx.Err() == nil {
		c.log.Debug("Slack refused an edit", "channel", edit.Of.Channel, "error", err)
	}
	return ctx.Err()
}

// rememberPrompt notes a message whose buttons a typed answer can use up: by its pending command, or by the run that failed.
func (o *Outbox) rememberPrompt(id string, posted mail.Posted, m mail.Message) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.prompts[id] = mail.Edit{Of: posted, Message: layout.Spent(m)}
	time.AfterFunc(promptLife, func() { o.TakePrompt(id) })
}

// TakePrompt returns the message that asked about a pending command or told of a run's failure, without its buttons.
// It is nil after a restart; those buttons then stay, and do nothing twice.
func (o *Outbox) TakePrompt(id string) *mail.Edit {
	o.mu.Lock()
	defer o.mu.Unlock()
	spent, known := o.prompts[id]
	if !known {
		return nil
	}
	delete(o.prompts, id)
	return &spent
}
