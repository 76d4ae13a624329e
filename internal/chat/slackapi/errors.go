package slackapi

import (
	"context"
	"errors"
	"time"

	"github.com/slack-go/slack"
)

// Result is what came of a call.
type Result uint8

const (
	OK           Result = iota
	Unsure              // no answer, or a broken one: it may have been done all the same
	TokenRefused        // the token is refused, until somebody repairs it
	ThreadGone          // the root to reply under is not there
	MessageGone         // the message cannot be edited any more
	Malformed           // Slack will never take this content
	Refused             // any other no: the channel is archived, the bot is not in it, there is no such user
)

// Temporary reports whether the same call may succeed later.
func (r Result) Temporary() bool { return r == Unsure || r == TokenRefused }

// Code is the name that Slack gave its refusal, if err is one.
func Code(err error) string {
	refusal, _ := errors.AsType[slack.SlackErrorResponse](err)
	return refusal.Err
}

// Classify says what an error from the client means.
func Classify(err error) Result {
	if err == nil {
		return OK
	}
	switch Code(err) {
	case "", "fatal_error", "internal_error", "service_unavailable", "request_timeout", "ratelimited", "rate_limited", "message_limit_exceeded",
		"team_added_to_org":
		return Unsure
	case "invalid_auth", "not_authed", "token_revoked", "token_expired", "account_inactive", "not_allowed_token_type":
		return TokenRefused
	case "thread_not_found", "invalid_thread_ts", "cannot_reply_to_message", "restricted_action_thread_locked", "restricted_action_non_threadable_channel":
		return ThreadGone
	case "message_not_found", "cant_update_message", "edit_window_closed":
		return MessageGone
	case "invalid_blocks", "invalid_blocks_format", "msg_blocks_too_long", "msg_too_long", "no_text":
		return Malformed
	default:
		return Refused
	}
}

const maxBackoff = 30 * time.Second

// Backoff spaces out attempts, from a quarter of a second to half a minute. The zero value is ready.
type Backoff struct{ last time.Duration }

// Wait reports false when ctx ended first.
func (b *Backoff) Wait(ctx context.Context) bool {
	b.last = min(max(2*b.last, time.Second/4), maxBackoff)
	return Sleep(ctx, b.last)
}

// Sleep reports false when ctx ended first.
func Sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-time.After(d):
		return ctx.Err() == nil
	case <-ctx.Done():
		return false
	}
}
