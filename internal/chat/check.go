package chat

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/slack-go/slack"

	"medallion-bot/internal/chat/slackapi"
	"medallion-bot/internal/config"
)

// scopes is what deploy/slack-manifest.yaml asks for, and what each is needed for.
var scopes = []struct{ name, use string }{
	{"app_mentions:read", "to hear mentions"},
	{"channels:history", "to hear replies in its threads"},
	{"chat:write", "to answer"},
	{"commands", "for the slash command"},
	{"files:write", "to share timeline pictures"},
	{"groups:history", "to hear replies in its threads in private channels"},
	{"im:history", "to hear direct messages"},
	{"mpim:history", "to hear replies in its threads in group messages"},
	{"usergroups:read", "to give rights to user groups"},
	{"users:read", "to tell members from guests"},
}

// Check tries the tokens and scopes for `bot doctor`. Each error says how to fix its fault. It posts nothing.
func Check(ctx context.Context, settings config.Slack) (faults []error) {
	api := slackapi.New(settings, slackapi.NewTransport())
	defer api.Close()

	self, err := api.AuthTestContext(ctx)
	switch {
	case slackapi.Classify(err) == slackapi.Unsure:
		return []error{fmt.Errorf("Slack does not answer (%w). Check the network, any proxy, and slack.api_url.", slackapi.WithoutURL(err))}
	case err != nil:
		faults = append(faults, fmt.Errorf("Slack refuses slack.bot_token (%w). "+
			"Copy the Bot User OAuth Token (xoxb-…) from the app's OAuth & Permissions page.", err))
	default:
		faults = append(missingScopes(self.Header.Get("X-OAuth-Scopes")), checkChannel(ctx, api, settings.Channel, self.User)...)
	}

	if settings.AppToken != "" {
		if _, _, err := api.StartSocketModeContext(ctx); err != nil {
			faults = append(faults, fmt.Errorf("Slack refuses slack.app_token (%w). Switch Socket Mode on, "+
				"and under Basic Information make an app-level token (xapp-…) with the scope connections:write.", slackapi.WithoutURL(err)))
		}
	}
	return faults
}

func missingScopes(header string) (faults []error) {
	if header == "" {
		return nil // a proxy dropped it, so nothing is known
	}
	granted := strings.Split(strings.ReplaceAll(header, " ", ""), ",")
	for _, scope := range scopes {
		if !slices.Contains(granted, scope.name) {
			faults = append(faults, fmt.Errorf("The bot token lacks the scope %s, which it needs %s. Add it under OAuth & Permissions, and reinstall the app.",
				scope.name, scope.use))
		}
	}
	return faults
}

func checkChannel(ctx context.Context, api *slackapi.Client, channel, botName string) []error {
	if channel == "" {
		return nil
	}
	_, err := api.GetConversationHistoryContext(ctx, &slack.GetConversationHistoryParameters{ChannelID: channel, Limit: 1})
	if code := slackapi.Code(err); code == "not_in_channel" || code == "channel_not_found" {
		return []error{fmt.Errorf("The bot is not in slack.channel %s (%s). Check that this is the channel's id, and type /invite @%s there.", channel,
			code, botName)}
	}
	return nil
}
