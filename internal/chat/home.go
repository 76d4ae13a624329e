package chat

import (
	"context"
	"time"

	"github.com/slack-go/slack"

	"medallion-bot/internal/chat/layout"
	"medallion-bot/internal/chat/people"
	"medallion-bot/internal/chat/slackapi"
	"medallion-bot/internal/dispatch"
	"medallion-bot/internal/fault"
)

const homeWithin = time.Minute

// queueHome has a user's App Home drawn. When too many wait, one is dropped: opening it again draws it.
func (b *Bot) queueHome(user string) {
	select {
	case b.homeUsers <- user:
	default:
	}
}

func (b *Bot) drawHome(ctx context.Context, user string) {
	caller, err := b.people.Identify(ctx, user, people.Recent)
	if err != nil {
		return
	}
	tries, cancel := context.WithTimeout(ctx, homeWithin)
	defer cancel()
	if err := b.api.Retry(tries, slackapi.Call{Method: "views.publish"}, func() error {
		_, err := b.api.PublishViewContext(tries, slack.PublishViewContextRequest{UserID: user, View: b.home(tries, caller)})
		return err
	}); err != nil && ctx.Err() == nil {
		b.log.Warn("an App Home could not be drawn", "user", user, "error", err)
	}
}

func (b *Bot) home(ctx context.Context, caller dispatch.Caller) slack.HomeTabViewRequest {
	overview, err := b.d.Overview(ctx, caller)
	if err != nil {
		return layout.HomeNotice(fault.From(err).Message)
	}
	return layout.Home(overview)
}
