package slackapi

import (
	"context"
	"sync/atomic"
	"time"

	"golang.org/x/sync/semaphore"
	"golang.org/x/time/rate"
)

// The methods that have a pace, and one name for what is not a method.
const (
	PostMessage   = "chat.postMessage"
	PostEphemeral = "chat.postEphemeral"
	Update        = "chat.update"
	Replies       = "conversations.replies"
	History       = "conversations.history"
	BeginUpload   = "files.getUploadURLExternal"
	ResponseURL   = "response_url"
)

// Call says which of Slack's limits a call counts against.
type Call struct {
	Method  string
	Channel string // only for PostMessage, which Slack limits by channel
	// LowPriority calls take only what the others leave unused.
	LowPriority bool
}

// pace is a rate and a burst whose sum stays within Slack's limit over any minute.
func pace(call Call) (perMinute float64, burst int) {
	switch call.Method {
	case PostMessage:
		if call.Channel != "" {
			return 60, 3
		}
		return 280, 20
	case Update, Replies, History:
		return 40, 9
	case PostEphemeral, BeginUpload:
		return 80, 19
	default:
		return float64(rate.Inf), 1
	}
}

// throttle lets calls through in the order they came.
type throttle struct {
	limiter           *rate.Limiter
	line, lowPriority *semaphore.Weighted
	closedUntil       atomic.Int64 // Unix nanoseconds
}

func (c *Client) throttle(call Call) *throttle {
	call.LowPriority = false
	c.mu.Lock()
	defer c.mu.Unlock()
	g := c.throttles[call]
	if g == nil {
		perMinute, burst := pace(call)
		limit := rate.Limit(perMinute / 60)
		if perMinute == float64(rate.Inf) {
			limit = rate.Inf
		}
		g = &throttle{limiter: rate.NewLimiter(limit, burst), line: semaphore.NewWeighted(1), lowPriority: semaphore.NewWeighted(1)}
		c.throttles[call] = g
	}
	return g
}

// admit waits for the call's turn, and returns the throttle that a 429 closes.
func (c *Client) admit(ctx context.Context, call Call) (*throttle, error) {
	g := c.throttle(call)
	if call.LowPriority {
		if err := g.lowPriority.Acquire(ctx, 1); err != nil {
			return nil, err
		}
		defer g.lowPriority.Release(1)
		if !g.awaitSpareRate(ctx) {
			return nil, ctx.Err()
		}
	}
	if err := g.pass(ctx); err != nil || call.Channel == "" {
		return g, err
	}
	return g, c.throttle(Call{Method: call.Method}).pass(ctx)
}

func (g *throttle) pass(ctx context.Context) error {
	if err := g.line.Acquire(ctx, 1); err != nil {
		return err
	}
	defer g.line.Release(1)
	for g.closedFor() > 0 {
		if !Sleep(ctx, g.closedFor()) {
			return ctx.Err()
		}
	}
	return g.limiter.Wait(ctx)
}

// awaitSpareRate waits until half the burst is unused.
func (g *throttle) awaitSpareRate(ctx context.Context) bool {
	for g.limiter.Limit() != rate.Inf {
		short := float64(g.limiter.Burst())/2 + 1 - g.limiter.Tokens()
		wait := max(g.closedFor(), time.Duration(short/float64(g.limiter.Limit())*float64(time.Second)))
		if wait <= 0 {
			break
		}
		if !Sleep(ctx, wait) {
			return false
		}
	}
	return true
}

func (g *throttle) closedFor() time.Duration { return time.Until(time.Unix(0, g.closedUntil.Load())) }

func (g *throttle) pause(d time.Duration) {
	if d > g.closedFor() {
		g.closedUntil.Store(time.Now().Add(d).UnixNano())
	}
}
