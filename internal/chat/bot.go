// Package chat is the way in and out through Slack.
//
// A delivery, by socket.go or http.go, becomes a message (intake.go) that is stored and then acknowledged.
// The inbox has dispatch answer each message, and the outbox takes the answers to Slack.
package chat

import (
	"cmp"
	"context"
	"log/slog"
	"net/http"
	"sync"

	"medallion-bot/internal/chat/outbox"
	"medallion-bot/internal/chat/people"
	"medallion-bot/internal/chat/slackapi"
	"medallion-bot/internal/config"
	"medallion-bot/internal/dispatch"
	"medallion-bot/internal/serial"
)

// Bot is the Slack app.
type Bot struct {
	settings  config.Slack
	transport *http.Transport
	d         *dispatch.Dispatcher
	log       *slog.Logger
	api       *slackapi.Client
	people    *people.Directory
	outbox    *outbox.Outbox

	arrived   serial.Signal // the inbox has new messages
	homeUsers chan string   // users whose App Home is to be drawn
	threads   serial.Queues
	triggers  sync.Map // a message's key → the trigger_id that may open a form for it

	mu     sync.Mutex
	socket error // why Socket Mode is not connected
}

const maxQueuedHomes = 100

// New sends nothing. cfg.Slack is set.
func New(cfg *config.Config, d *dispatch.Dispatcher, transport *http.Transport, log *slog.Logger) *Bot {
	b := &Bot{settings: *cfg.Slack, transport: transport, d: d, log: log, arrived: serial.NewSignal(), homeUsers: make(chan string, maxQueuedHomes)}
	b.api = slackapi.New(b.settings, transport)
	b.people = people.New(cfg, b.api, log)
	b.outbox = outbox.New(d, b.api, b.settings.Channel, log)
	if b.settings.AppToken != "" {
		b.socket = errConnecting
	}
	return b
}

// Run works the inbox, the outbox and (with an app token) the socket until ctx ends. Slack being down or refusing does not end it.
func (b *Bot) Run(ctx context.Context) {
	var parts sync.WaitGroup
	parts.Go(func() { b.checkToken(ctx) })
	parts.Go(func() { b.workInbox(ctx) })
	parts.Go(func() { b.outbox.Run(ctx) })
	if b.settings.Digest != nil {
		parts.Go(func() { b.postDigests(ctx) })
	}
	if b.settings.AppToken != "" {
		parts.Go(func() { b.listen(ctx) })
	}
	parts.Wait()
	b.api.Close()
}

// checkToken asks early who the bot is, so that Link shows a bad token before anyone has written.
func (b *Bot) checkToken(ctx context.Context) {
	self, err := b.api.Self(ctx)
	if err == nil {
		b.log.Info("signed in to Slack", "workspace", self.Team, "as", self.User)
	} else if ctx.Err() == nil {
		b.log.Error("Slack refuses the bot token; run `bot doctor`", "error", err)
	}
}

// Link is nil while Slack is reachable, and otherwise says what is wrong.
func (b *Bot) Link() error {
	b.mu.Lock()
	defer b.mu.Unlock()
	return cmp.Or(b.socket, b.api.Trouble())
}
