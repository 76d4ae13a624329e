// Package slackapi calls Slack's Web API within its rate limits, and says what each failure means.
package slackapi

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"strconv"
	"sync"
	"time"

	"github.com/slack-go/slack"

	"medallion-bot/internal/config"
)

const callTimeout = 20 * time.Second

// NewTransport reaches Slack over the network, through any proxy that the environment names.
func NewTransport() *http.Transport {
	return &http.Transport{
		Proxy: http.ProxyFromEnvironment, DialContext: new(net.Dialer).DialContext,
		ForceAttemptHTTP2: true, MaxIdleConnsPerHost: 16, IdleConnTimeout: time.Minute,
	}
}

// Client is slack-go's client, whose calls go inside Do.
type Client struct {
	*slack.Client
	http *http.Client

	mu        sync.Mutex
	throttles map[Call]*throttle
	self      *slack.AuthTestResponse
	trouble   error
	troubleAt time.Time
}

// New sends nothing.
func New(settings config.Slack, transport *http.Transport) *Client {
	c := &Client{throttles: map[Call]*throttle{}, http: &http.Client{
		Transport: transport, Timeout: callTimeout,
		// A redirect would carry the token, which is in the body, to another host.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}}
	c.Client = slack.New(settings.BotToken,
		slack.OptionAPIURL(settings.APIURL), slack.OptionAppLevelToken(settings.AppToken), slack.OptionHTTPClient(c.http))
	return c
}

// Close drops the idle connections.
func (c *Client) Close() { c.http.CloseIdleConnections() }

// Do waits for the call's turn and makes it, again after each 429. ctx bounds only the waiting.
func (c *Client) Do(ctx context.Context, call Call, do func() error) error {
	for {
		g, err := c.admit(ctx, call)
		if err != nil {
			return err
		}
		err = WithoutURL(do())
		limited, isLimited := errors.AsType[*slack.RateLimitedError](err)
		if !isLimited {
			if call.Method != ResponseURL {
				c.note(err)
			}
			return err
		}
		g.pause(max(limited.RetryAfter, time.Second))
	}
}

// Retry is Do until Slack gives an answer, or ctx ends. The call must be safe to repeat.
func (c *Client) Retry(ctx context.Context, call Call, do func() error) error {
	var backoff Backoff
	for {
		err := c.Do(ctx, call, do)
		if !Classify(err).Temporary() || !backoff.Wait(ctx) {
			return err
		}
	}
}

// Self says who the bot is, asking Slack until it has answered once.
func (c *Client) Self(ctx context.Context) (*slack.AuthTestResponse, error) {
	self := c.KnownSelf()
	if self != nil {
		return self, nil
	}
	if err := c.Retry(ctx, Call{Method: "auth.test"}, func() (err error) {
		self, err = c.AuthTestContext(ctx)
		return err
	}); err != nil {
		return nil, err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.self = self
	return self, nil
}

// KnownSelf is Self without asking; it is nil until Slack has answered.
func (c *Client) KnownSelf() *slack.AuthTestResponse {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.self
}

func (c *Client) note(err error) {
	if errors.Is(err, context.Canceled) {
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.trouble, c.troubleAt = nil, time.Now()
	if Classify(err).Temporary() {
		c.trouble = fmt.Errorf("Slack's Web API is failing: %w", err)
	}
}

// Trouble is why the last call got no answer. It lapses, since a call that nobody repeats proves nothing later.
func (c *Client) Trouble() error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if time.Since(c.troubleAt) > 2*maxBackoff {
		return nil
	}
	return c.trouble
}

// WithoutURL drops the address from a network error: a response_url, upload URL or socket URL is a credential.
func WithoutURL(err error) error {
	if failed, ok := errors.AsType[*url.Error](err); ok {
		return failed.Err
	}
	return err
}

// SentAt is the time that a message's ts stands for, to the second.
func SentAt(ts string) time.Time {
	seconds, _ := strconv.ParseFloat(ts, 64) // a ts that is no number counts as long ago
	return time.Unix(int64(seconds), 0)
}
