package outbox

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/slack-go/slack"

	"medallion-bot/internal/chat/layout"
	"medallion-bot/internal/chat/slackapi"
	"medallion-bot/internal/mail"
)

const (
	metadataType = "medallion_notice"
	// retryRefusedEvery is the wait before trying again channels that have all refused, in case the bot is invited.
	retryRefusedEvery = time.Minute
	searchPages       = 5
	searchPageSize    = 200
)

// outgoing is one message to post.
type outgoing struct {
	id       string // in its metadata
	since    time.Time
	unsure   bool // it may be posted already
	place    mail.Place
	fallback string              // the channel to try when place refuses
	render   func() mail.Message // called when its turn has come
	// detour, if set, is tried once when place refuses, and reports whether that is the end of it.
	detour func() bool
}

// outgoing names one of a notice's messages. What a person asked for falls back to their direct messages, the rest to the default channel.
func (snd *sender) outgoing(part string, place mail.Place, m mail.Message) outgoing {
	return outgoing{
		id: fmt.Sprintf("%s-%d-%s", snd.notice.ID, snd.notice.At.Unix(), part), since: snd.notice.At, unsure: snd.recovered,
		place: place, fallback: cmp.Or(place.User, snd.defaultChannel), render: func() mail.Message { return m },
	}
}

// post returns when the message stands in Slack once, or will never. It has no TS when its detour took it.
func (o *Outbox) post(ctx context.Context, p outgoing) (mail.Posted, error) {
	for {
		posted, err := o.postIn(ctx, p, p.place)
		if slackapi.Classify(err) != slackapi.Refused {
			return posted, err
		}
		if p.detour != nil && p.detour() {
			return mail.Posted{}, nil
		}
		p.detour = nil
		o.log.Warn("Slack refuses posts in a channel; invite the bot, or unarchive it", "channel", p.place.Channel, "error", err)
		if p.fallback != "" && p.fallback != p.place.Channel {
			if posted, err = o.postIn(ctx, p, mail.Place{Channel: p.fallback}); slackapi.Classify(err) != slackapi.Refused {
				return posted, err
			}
		}
		if time.Since(p.since) > giveUpAfter || !slackapi.Sleep(ctx, retryRefusedEvery) {
			return mail.Posted{}, err
		}
	}
}

// postIn waits out Slack's failures. After one that leaves the outcome open, it looks before it posts again.
func (o *Outbox) postIn(ctx context.Context, p outgoing, place mail.Place) (mail.Posted, error) {
	var backoff slackapi.Backoff
	textOnly := false
	for ctx.Err() == nil {
		if p.unsure {
			if posted, found := o.search(ctx, p, place); found {
				return posted, nil
			}
		}
		var posted mail.Posted
		err := o.api.Do(ctx, slackapi.Call{Method: slackapi.PostMessage, Channel: place.Channel}, func() (err error) {
			m := p.render()
			if textOnly {
				m.Blocks = nil
			}
			posted.Channel, posted.TS, err = o.api.PostMessageContext(ctx, place.Channel, content(m, place.Thread),
				slack.MsgOptionMetadata(slack.SlackMetadata{EventType: metadataType, EventPayload: map[string]any{"id": p.id}}))
			posted.Channel, posted.Thread = cmp.Or(posted.Channel, place.Channel), place.Thread
			return err
		})
		switch result := slackapi.Classify(err); {
		case result.Temporary():
			p.unsure = p.unsure || result == slackapi.Unsure
			backoff.Wait(ctx)
		case result == slackapi.ThreadGone && place.Thread != "":
			place.Thread = ""
		case result == slackapi.Malformed && !textOnly:
			o.log.Error("Slack refused a message's layout, so it goes as plain text", "error", err)
			textOnly = true
		default:
			return posted, err
		}
	}
	return mail.Posted{}, ctx.Err()
}

func content(m mail.Message, thread string) slack.MsgOption {
	options := []slack.MsgOption{slack.MsgOptionText(m.Text, false), slack.MsgOptionDisableLinkUnfurl(), slack.MsgOptionDisableMediaUnfurl()}
	if len(m.Blocks) > 0 {
		options = append(options, slack.MsgOptionBlocks(layout.Blocks(m)...))
	}
	if thread != "" {
		options = append(options, slack.MsgOptionTS(thread))
	}
	return slack.MsgOptionCompose(options...)
}

func (o *Outbox) update(ctx context.Context, posted mail.Posted, m mail.Message) error {
	_, _, _, err := o.api.UpdateMessageContext(ctx, posted.Channel, posted.TS, content(m, ""))
	return err
}

// search looks for the message's id. Where Slack will not let the bot read, a second post is better than none.
func (o *Outbox) search(ctx context.Context, p outgoing, place mail.Place) (mail.Posted, bool) {
	cursor := ""
	for range searchPages {
		messages, next, err := o.page(ctx, place, cursor)
		if slackapi.Classify(err) == slackapi.ThreadGone && place.Thread != "" {
			place.Thread, cursor = "", ""
			continue
		}
		if at := slices.IndexFunc(messages, func(m slack.Message) bool {
			return m.Metadata.EventType == metadataType && m.Metadata.EventPayload["id"] == p.id
		}); at >= 0 {
			return mail.Posted{Channel: place.Channel, Thread: place.Thread, TS: messages[at].Timestamp}, true
		}
		// A channel's history comes newest first.
		if cursor = next; cursor == "" || place.Thread == "" && len(messages) > 0 &&
			slackapi.SentAt(messages[len(messages)-1].Timestamp).Before(p.since.Add(-time.Hour)) {
			break
		}
	}
	return mail.Posted{}, false
}

func (o *Outbox) page(ctx context.Context, place mail.Place, cursor string) (messages []slack.Message, next string, err error) {
	if place.Thread != "" {
		err = o.api.Retry(ctx, slackapi.Call{Method: slackapi.Replies}, func() (err error) {
			messages, _, next, err = o.api.GetConversationRepliesContext(ctx, &slack.GetConversationRepliesParameters{
				ChannelID: place.Channel, Timestamp: place.Thread, Cursor: cursor, Limit: searchPageSize, IncludeAllMetadata: true,
			})
			return err
		})
		return messages, next, err
	}
	err = o.api.Retry(ctx, slackapi.Call{Method: slackapi.History}, func() error {
		history, err := o.api.GetConversationHistoryContext(ctx, &slack.GetConversationHistoryParameters{
			ChannelID: place.Channel, Cursor: cursor, Limit: searchPageSize, IncludeAllMetadata: true,
		})
		if err == nil {
			messages, next = history.Messages, history.ResponseMetaData.NextCursor
		}
		return err
	})
	return messages, next, err
}
