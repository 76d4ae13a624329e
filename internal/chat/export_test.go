package chat

import (
	"context"
	"net"

	"medallion-bot/internal/chat/slackapi"
)

// WithDialer reaches Slack, Web API and socket alike, through dial.
func WithDialer(dial func(ctx context.Context, network, address string) (net.Conn, error)) Option {
	return func(o *slackapi.Options) { o.Dial = dial }
}

// WithoutPacing sends as fast as there is work, to a Slack that has no rate limits.
func WithoutPacing() Option { return func(o *slackapi.Options) { o.Unpaced = true } }
