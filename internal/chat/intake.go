package chat

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"strings"
	"time"

	"github.com/slack-go/slack"

	"medallion-bot/internal/chat/layout"
	"medallion-bot/internal/chat/mailbox"
	"medallion-bot/internal/chat/markup"
	"medallion-bot/internal/chat/slackapi"
	"medallion-bot/internal/command"
	"medallion-bot/internal/mail"
)

const (
	triggerLife = 3 * time.Second
	// promptRetries is how often Slack sends an event again within minutes. Later copies come hours after it.
	promptRetries = 3
)

// delivery is what Slack sent, over either transport. The zero value asks for nothing but an acknowledgement.
type delivery struct {
	message     *mail.Incoming
	unaddressed bool   // a reply in a thread that does not mention the bot
	homeUser    string // who opened or refreshed their App Home
	challenge   string

	// These two are credentials, and stay in memory.
	responseURL, trigger string
}

func (got delivery) thread() string {
	if got.message == nil {
		return ""
	}
	return threadOf(*got.message)
}

// threadOf names the messages that must be taken in order: those of one thread, or of one person outside a thread.
func threadOf(in mail.Incoming) string { return cmp.Or(in.Place.Conversation(), in.Place.User) }

// accept stores the delivery, then acknowledges it, and only then has it understood.
func (b *Bot) accept(ctx context.Context, got delivery, acknowledge func()) error {
	in := got.message
	if got.unaddressed {
		if bare, err := b.d.Addressed(ctx, in.Place.Conversation(), markup.Undo(in.Text, "")); err != nil {
			return err
		} else if !bare {
			in = nil
		}
	}
	if in == nil {
		acknowledge()
		if got.homeUser != "" {
			b.queueHome(got.homeUser)
		}
		return nil
	}
	b.outbox.Responder(in.Place, got.responseURL)
	if got.trigger != "" {
		b.triggers.Store(in.Key, got.trigger)
		time.AfterFunc(triggerLife, func() { b.triggers.Delete(in.Key) })
	}
	if err := mailbox.Of(b.d).Receive(ctx, *in); err != nil {
		b.log.Error("a request from Slack could not be stored, so it is not acknowledged", "error", err)
		return err
	}
	acknowledge()
	b.arrived.Raise()
	return nil
}

// envelope is the part of an Events API payload that the bot reads.
type envelope struct {
	Type      string `json:"type"`
	Challenge string `json:"challenge"`
	Event     struct {
		Type        string    `json:"type"`
		Subtype     string    `json:"subtype"`
		User        string    `json:"user"`
		BotID       string    `json:"bot_id"`
		Channel     string    `json:"channel"`
		ChannelType string    `json:"channel_type"`
		TS          string    `json:"ts"`
		ThreadTS    string    `json:"thread_ts"`
		Text        string    `json:"text"`
		Edited      *struct{} `json:"edited"`
		Tab         string    `json:"tab"`
	} `json:"event"`
}

func (b *Bot) readEvent(payload []byte, retry int) (delivery, error) {
	var env envelope
	// Other events give these names other types, and are of no interest.
	if err := json.Unmarshal(payload, &env); err != nil && env.Event.Type == "" {
		return delivery{}, err
	}
	e := env.Event
	switch {
	case env.Type == "url_verification":
		return delivery{challenge: env.Challenge}, nil
	case e.Type == "app_home_opened" && e.Tab == "home":
		return delivery{homeUser: e.User}, nil
	case e.Type != "app_mention" && e.Type != "message",
		e.Subtype != "" && e.Subtype != "thread_broadcast" && e.Subtype != "file_share",
		e.Edited != nil, e.BotID != "", e.User == "", e.Channel == "", e.TS == "":
		return delivery{}, nil
	}

	self := b.api.KnownSelf()
	addressed := e.Type == "app_mention" || e.ChannelType == "im" || self != nil && strings.Contains(e.Text, "<@"+self.UserID+">")
	thread := cmp.Or(e.ThreadTS, e.TS)
	if !addressed && thread == e.TS {
		return delivery{}, nil
	}
	at := time.Now()
	if retry > promptRetries {
		at = slackapi.SentAt(e.TS)
	}
	return delivery{unaddressed: !addressed, message: &mail.Incoming{
		Key: "slack:message:" + e.Channel + ":" + e.TS, At: at, Kind: mail.Typed, Text: e.Text,
		Place: mail.Place{Channel: e.Channel, Thread: thread, User: e.User}, Root: thread == e.TS,
	}}, nil
}

func readSlash(slash slack.SlashCommand) (delivery, error) {
	if slash.UserID == "" || slash.ChannelID == "" || slash.TriggerID == "" {
		return delivery{}, errors.New("a slash command lacks its user, channel or trigger")
	}
	return delivery{responseURL: slash.ResponseURL, trigger: slash.TriggerID, message: &mail.Incoming{
		Key: "slack:slash:" + slash.TriggerID, At: time.Now(), Kind: mail.Slash, Text: slash.Text,
		Place: mail.Place{Channel: slash.ChannelID, User: slash.UserID},
	}}, nil
}

func readInteraction(payload []byte) (delivery, error) {
	var callback slack.InteractionCallback
	if err := json.Unmarshal(payload, &callback); err != nil {
		return delivery{}, err
	}
	switch {
	case callback.User.ID == "":
		return delivery{}, errors.New("an interaction names no user")
	case callback.Type == slack.InteractionTypeViewSubmission:
		return readSubmission(callback)
	case callback.Type == slack.InteractionTypeBlockActions && len(callback.ActionCallback.BlockActions) > 0:
		return readClick(callback)
	default:
		return delivery{}, nil
	}
}

func readSubmission(callback slack.InteractionCallback) (delivery, error) {
	form, err := layout.ReadForm(callback.View)
	if err != nil {
		return delivery{}, err
	}
	form.Place.User = callback.User.ID
	return delivery{message: &mail.Incoming{
		Key: "slack:form:" + callback.View.ID, At: time.Now(), Kind: mail.Form, Place: form.Place, Command: &form.Command,
	}}, nil
}

func readClick(callback slack.InteractionCallback) (delivery, error) {
	action, user, container := callback.ActionCallback.BlockActions[0], callback.User.ID, callback.Container
	press, err := layout.ReadPress(action.Value)
	if err != nil {
		return delivery{}, err
	}
	if press.Command == nil && press.Pending == "" {
		return delivery{homeUser: user}, nil
	}
	in := &mail.Incoming{
		Key: "slack:click:" + user + ":" + action.ActionTs + ":" + callback.TriggerID, At: time.Now(),
		Command: press.Command, Pending: press.Pending, Yes: press.Yes,
	}

	// A button that names a run acts on that run, wherever it is shown. Any other acts once for the message or view that it is in.
	var shownIn string
	if channel := cmp.Or(container.ChannelID, callback.Channel.ID); channel == "" {
		in.Kind, in.Place, shownIn = mail.HomeButton, mail.Place{Channel: user}, callback.View.ID+":"+callback.View.Hash
	} else {
		source := mail.Posted{Channel: channel, Thread: cmp.Or(container.ThreadTs, callback.Message.ThreadTimestamp),
			TS: cmp.Or(container.MessageTs, callback.Message.Timestamp)}
		in.Kind, in.Place, shownIn = mail.Button, mail.Place{Channel: channel, Thread: source.Thread}, channel+":"+source.TS
		if !container.IsEphemeral {
			in.Place, in.Root = source.Under(), source.Thread == ""
			if press.Changes() && !press.Live && len(callback.Message.Blocks.BlockSet) > 0 {
				in.Spent = &mail.Edit{Of: source, Message: layout.SpentBy(layout.Received(callback.Message), press)}
			}
		}
	}
	in.Place.User = user
	if press.Command != nil && press.Changes() {
		if press.Command.Run != "" && !press.Command.Verb.Does(command.Marks) { // an incident may be opened again
			shownIn = press.Round
		}
		in.Target = press.Command.String() + " @" + shownIn
	}
	return delivery{message: in, responseURL: callback.ResponseURL, trigger: callback.TriggerID}, nil
}
