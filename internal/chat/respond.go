package chat

import (
	"cmp"
	"context"
	"encoding/json"
	"strings"
	"time"

	"medallion-bot/internal/chat/layout"
	"medallion-bot/internal/chat/slackapi"
	"medallion-bot/internal/command"
	"medallion-bot/internal/dispatch"
	"medallion-bot/internal/fault"
	"medallion-bot/internal/mail"
	"medallion-bot/internal/report"
	"medallion-bot/internal/report/picture"
)

// privateWithin bounds the tries for a reply that is never stored, and holds up its thread meanwhile.
const privateWithin = 2 * time.Minute

// respond returns what the outbox is to deliver for a reply. A private reply and a form go at once instead.
func (b *Bot) respond(ctx context.Context, in mail.Incoming, caller dispatch.Caller, reply report.Reply) (notices []mail.Notice) {
	pressed := b.spentButtons(in, caller, reply)
	if pressed != nil {
		notices = append(notices, mail.Notice{Place: in.Place, Edit: pressed})
	}
	if failure := b.repairedFailure(caller, reply); failure != nil && (pressed == nil || pressed.Of.TS != failure.Of.TS) {
		notices = append(notices, mail.Notice{Place: in.Place, Edit: failure})
	}
	secondPress := reply.FirstBy != "" && (in.Kind == mail.Button || in.Kind == mail.HomeButton)
	if hasOwnMessage(reply) && !secondPress || b.openForm(ctx, in, reply) {
		return notices
	}

	aside := in.Place
	if in.Root {
		aside.Thread = ""
	}
	message := layout.Reply(reply, time.Now())
	switch {
	case reply.Private:
		ctx, cancel := context.WithTimeout(ctx, privateWithin)
		defer cancel()
		if err := b.outbox.PostPrivately(ctx, aside, message); err != nil {
			b.log.Warn("a private reply did not reach Slack", "user", in.Place.User, "error", err)
		}
		return notices
	case secondPress:
		return append(notices, mail.Notice{Place: aside, Reply: &mail.Reply{Message: layout.AlreadyPressed(reply), Ephemeral: true}})
	case !concernsOthers(in, reply):
		return append(notices, mail.Notice{Place: aside, Reply: &mail.Reply{Message: message, Ephemeral: true}})
	}

	if in.Kind != mail.Typed {
		message = layout.Noted(message, "Asked by "+caller.Name)
	}
	out, place := &mail.Reply{Message: message}, in.Place
	if reply.Outcome == report.Confirm && reply.Pending != nil {
		out.Pending, out.Approval = reply.Pending.ID, reply.Pending.Approval
		// No admin reads a viewer's direct messages.
		if out.Approval && isDirect(place) && b.settings.Channel != "" {
			notices = append(notices, mail.Notice{Place: place, Text: "This needs an admin's approval, so I have asked in the team's channel. It will report there."})
			place = mail.Place{Channel: b.settings.Channel, User: place.User}
		}
	}
	if wantsPicture(reply) && reply.Run != nil {
		out.Picture = reply.Run.ID
	} else if wantsPicture(reply) {
		out.Result, _ = json.Marshal(reply.Result) // it holds nothing that JSON cannot
	}
	return append(notices, mail.Notice{Place: place, Reply: out})
}

func isDirect(p mail.Place) bool { return p.Channel == p.User || strings.HasPrefix(p.Channel, "D") }

// hasOwnMessage reports whether the reply's run or back-fill was committed with a notice, which says all.
func hasOwnMessage(r report.Reply) bool {
	return r.Outcome == report.Started && r.Command != nil && r.Command.Verb.Does(command.Starts) && !r.Command.All
}

func wantsPicture(r report.Reply) bool {
	return r.Outcome == report.Answered && r.Command != nil && r.Command.Verb.Exports(command.Picture) && picture.Of(r) != nil
}

// concernsOthers is true of a reply to what everyone saw asked, and of any change. The rest is for the asker alone.
func concernsOthers(in mail.Incoming, r report.Reply) bool {
	switch {
	case in.Kind == mail.Typed, r.Outcome == report.Started, r.Outcome == report.Confirm, wantsPicture(r):
		return true
	case in.Kind == mail.Button:
		return r.Outcome == report.Answered && in.Place.Thread != ""
	default:
		return false
	}
}

// spentButtons is the edit, if any, that removes the buttons which this reply has used up.
func (b *Bot) spentButtons(in mail.Incoming, caller dispatch.Caller, reply report.Reply) *mail.Edit {
	decided := in.Pending
	if decided == "" && reply.Pending != nil && reply.Outcome != report.Confirm {
		decided = reply.Pending.ID
	}
	who, edit, note := cmp.Or(reply.FirstBy, caller.Name), in.Spent, ""
	switch {
	case reply.Code == fault.Forbidden, reply.Code == fault.Unavailable, reply.Code == fault.Internal:
		return nil
	case decided != "":
		edit = cmp.Or(b.outbox.TakePrompt(decided), edit)
		note = reply.Text
		if reply.Outcome == report.Started {
			note = "Go-ahead given by " + who
		}
	case reply.Outcome == report.Started && in.Command != nil:
		note = doneBy(cmp.Or(reply.Command, in.Command), who)
	default:
		return nil
	}
	if edit == nil {
		return nil
	}
	return &mail.Edit{Of: edit.Of, Message: layout.Noted(edit.Message, note)}
}

// repairedFailure is the edit, if any, that removes the buttons of the failure which this reply has taken up, however it was asked.
func (b *Bot) repairedFailure(caller dispatch.Caller, reply report.Reply) *mail.Edit {
	if !hasOwnMessage(reply) || reply.Command.Run == "" || reply.FirstBy != "" {
		return nil
	}
	edit := b.outbox.TakePrompt(reply.Command.Run)
	if edit != nil {
		edit.Message = layout.Noted(edit.Message, doneBy(reply.Command, caller.Name))
	}
	return edit
}

func doneBy(c *command.Command, who string) string { return c.String() + " · by " + who }

// openForm reports whether the asker now has a form for what is missing. It can only follow their act within seconds.
func (b *Bot) openForm(ctx context.Context, in mail.Incoming, reply report.Reply) bool {
	trigger, fresh := b.triggers.LoadAndDelete(in.Key)
	if !fresh || len(reply.Missing) == 0 || reply.Command == nil {
		return false
	}
	view, err := layout.Form{Command: *reply.Command, Place: in.Place}.View(reply.Missing)
	if err == nil {
		ctx, cancel := context.WithTimeout(ctx, triggerLife)
		defer cancel()
		err = b.api.Do(ctx, slackapi.Call{Method: "views.open"}, func() error {
			_, err := b.api.OpenViewContext(ctx, trigger.(string), view)
			return err
		})
	}
	if err != nil {
		b.log.Warn("a form could not be opened, so the question goes as a message", "error", err)
	}
	return err == nil
}
