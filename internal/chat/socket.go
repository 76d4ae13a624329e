package chat

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"time"

	"github.com/gorilla/websocket"
	"github.com/slack-go/slack"
	"github.com/slack-go/slack/socketmode"
	"golang.org/x/time/rate"

	"medallion-bot/internal/chat/slackapi"
	"medallion-bot/internal/fault"
	"medallion-bot/internal/serial"
)

const (
	retryTokenEvery = time.Minute
	redialEvery     = 5 * time.Second
	redialBurst     = 5
	handshakeWithin = 20 * time.Second
)

var (
	errConnecting = errors.New("Socket Mode is not connected yet")
	errRedialling = errors.New("Socket Mode lost its connection, and is connecting again")
)

// listen keeps Socket Mode connected until ctx ends.
func (b *Bot) listen(ctx context.Context) {
	client := socketmode.New(b.api.Client, socketmode.OptionDialer(b.socketDialer()), socketmode.OptionReadLimit(maxDelivery))
	var intake serial.Queues
	defer intake.Wait()
	refused := make(chan error)
	go func() {
		defer close(refused)
		for {
			// The client redials by itself, and gives up only when the token is refused.
			refused <- client.RunContext(ctx)
			if !slackapi.Sleep(ctx, retryTokenEvery) {
				return
			}
		}
	}()
	for {
		select {
		case event := <-client.Events:
			b.onSocketEvent(ctx, client, &intake, event)
		case err, open := <-refused:
			if !open {
				return
			}
			if ctx.Err() == nil {
				b.setSocket(fmt.Errorf("Slack refuses the app token (%w); run `bot doctor`", slackapi.WithoutURL(err)))
			}
		}
	}
}

// socketDialer spaces out redials, which the client makes at once when a socket is accepted and then dropped.
func (b *Bot) socketDialer() *websocket.Dialer {
	dialer := &websocket.Dialer{HandshakeTimeout: handshakeWithin, Proxy: b.transport.Proxy}
	redials := rate.NewLimiter(rate.Every(redialEvery), redialBurst)
	dialer.NetDialContext = func(ctx context.Context, network, address string) (net.Conn, error) {
		if err := redials.Wait(ctx); err != nil {
			return nil, err
		}
		return b.transport.DialContext(ctx, network, address)
	}
	return dialer
}

func (b *Bot) onSocketEvent(ctx context.Context, client *socketmode.Client, intake *serial.Queues, event socketmode.Event) {
	request := event.Request
	switch data := event.Data.(type) {
	case *slack.ConnectingEvent:
		if data.ConnectionCount > 0 && data.Attempt == 1 {
			b.setSocket(errRedialling)
		}
	case *slack.ConnectionErrorEvent:
		b.setSocket(fmt.Errorf("Socket Mode cannot connect: %w", slackapi.WithoutURL(data.ErrorObj)))
	case *socketmode.ConnectedEvent:
		b.setSocket(nil)
	case *socketmode.ErrorBadMessage:
		// The client could not read it, but Slack will send it again until it is acknowledged.
		_ = json.Unmarshal(data.Message, &request)
	}
	if request == nil || request.EnvelopeID == "" {
		return
	}

	var got delivery
	var err error
	fault.Contain(b.log, "reading a delivery from Slack", func() { got, err = b.readEnvelope(request) })
	if err != nil {
		b.log.Warn("a delivery from Slack cannot be read", "type", request.Type, "error", err)
	}
	// Messages of different threads share a commit, and those of one thread keep their order.
	intake.Go(got.thread(), func() {
		acknowledge := func() {
			if err := client.AckCtx(ctx, request.EnvelopeID, nil); err != nil && ctx.Err() == nil {
				b.log.Warn("a delivery from Slack could not be acknowledged", "error", err)
			}
		}
		if fault.Contain(b.log, "accepting a delivery from Slack", func() { _ = b.accept(ctx, got, acknowledge) }) {
			acknowledge() // or Slack would send it again
		}
	})
}

func (b *Bot) readEnvelope(request *socketmode.Request) (delivery, error) {
	switch request.Type {
	case socketmode.RequestTypeEventsAPI:
		return b.readEvent(request.Payload, request.RetryAttempt)
	case socketmode.RequestTypeInteractive:
		return readInteraction(request.Payload)
	case socketmode.RequestTypeSlashCommands:
		var slash slack.SlashCommand
		if err := json.Unmarshal(request.Payload, &slash); err != nil {
			return delivery{}, err
		}
		return readSlash(slash)
	}
	return delivery{}, nil
}

func (b *Bot) setSocket(trouble error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	switch {
	case trouble == nil:
		b.log.Info("Socket Mode is connected")
	case !errors.Is(trouble, errRedialling): // Slack asks for that every few hours
		b.log.Warn("Socket Mode is down", "error", trouble)
	}
	b.socket = trouble
}
