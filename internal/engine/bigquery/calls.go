package bigquery

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"net"
	"net/http"
	"net/url"
	"time"

	bq "google.golang.org/api/bigquery/v2"
	"google.golang.org/api/googleapi"

	"medallion-bot/internal/engine"
	"medallion-bot/internal/engine/remote"
)

// Why a task waits.
const (
	jobQueued   = "the job is queued in BigQuery"
	rateLimited = "BigQuery is limiting requests"
	contactLost = "BigQuery is not answering"
)

const maxPause = 5 * time.Second

// trouble is a call that failed.
type trouble struct {
	remote.Answer
	refusal *bq.ErrorProto // what BigQuery itself said, if anything
	own     *engine.Error  // from signing in
}

func troubleOf(err error) *trouble {
	if err == nil {
		return nil
	}
	if wrapped, ok := errors.AsType[*url.Error](err); ok { // whose address may hold an upload's key
		err = wrapped.Err
	}
	t := &trouble{Answer: remote.Answer{Err: err}}
	t.own, _ = errors.AsType[*engine.Error](err)
	network, _ := errors.AsType[*net.OpError](err)
	unreached := network != nil && (network.Op == "dial" || network.Op == "proxyconnect") || errors.As(err, new(*tls.CertificateVerificationError))
	t.Connected = t.own == nil && !unreached
	if reply, ok := errors.AsType[*googleapi.Error](err); ok {
		if t.Status = reply.Code; reply.Message != "" {
			t.refusal = &bq.ErrorProto{Message: reply.Message}
		}
		if t.refusal != nil && len(reply.Errors) > 0 {
			t.refusal.Reason = reply.Errors[0].Reason
		}
	}
	return t
}

func (t *trouble) limited() bool {
	return t.Status == http.StatusTooManyRequests || t.refusal != nil && isRateLimit(t.refusal)
}

// lasting reports that the same call would fail again.
func (t *trouble) lasting() bool {
	return t.Lasting() && !t.limited() || t.own != nil && t.own.Class == engine.SQLError
}

// hidden reports that what was asked for is not there, or not for this account to see.
func (t *trouble) hidden() bool {
	return t.Status == http.StatusNotFound || t.refusal != nil && t.refusal.Reason == "accessDenied"
}

// failure is the error of a call that changed nothing.
func (t *trouble) failure(ctx context.Context) *engine.Error {
	var failure *engine.Error
	switch {
	case ctx.Err() != nil:
		return engine.StoppedError()
	case t.own != nil:
		return t.own
	case t.Status == http.StatusUnauthorized:
		return signInRefused("BigQuery refused the service account's token")
	case t.refusal != nil:
		failure = readError(t.refusal)
	case t.Status != 0: // the body may be a proxy's page
		failure = engine.Errorf(engine.SQLError, "BigQuery answered HTTP %d", t.Status)
	default:
		failure = engine.Errorf(engine.SQLError, "BigQuery could not be reached: %v", t.Err)
	}
	if !t.lasting() {
		failure.Class = engine.Transient
	}
	return failure
}

// backoff paces the repeats of one call.
type backoff struct {
	*session
	began    time.Time
	attempts int
	// persistent waits out any passing trouble. Otherwise only a rate limit is, and the rest gets a few attempts.
	persistent bool
}

func (s *session) backoff(persistent bool) *backoff {
	return &backoff{session: s, began: time.Now(), persistent: persistent}
}

// again waits, and reports whether a call should be repeated. A refused token is renewed once.
func (b *backoff) again(ctx context.Context, t *trouble) bool {
	reason, waits := contactLost, b.persistent
	if t.limited() {
		reason, waits = rateLimited, true
	}
	switch b.attempts++; {
	case t.Status == http.StatusUnauthorized:
		return b.attempts == 1
	case ctx.Err() != nil, t.lasting(), time.Since(b.began) > b.Patience.Contact, !waits && b.attempts >= remote.AttemptsIfDown:
		return false
	}
	b.waiting.Set(reason)
	return remote.Pause(ctx, min(b.Patience.FirstPause<<min(b.attempts, 16), maxPause))
}

// request is a call of the API that gives a T, before it is made.
type request[R, T any] interface {
	Context(context.Context) R
	Do(...googleapi.CallOption) (T, error)
}

// ask makes a call that is safe to repeat.
func ask[R request[R, T], T any](ctx context.Context, s *session, call R) (T, *trouble) {
	return repeat(ctx, s.backoff(false), func(ctx context.Context) (T, error) { return call.Context(ctx).Do() })
}

// insist is ask for what a task cannot go on without knowing.
func insist[R request[R, T], T any](ctx context.Context, s *session, call R) (T, *trouble) {
	return repeat(ctx, s.backoff(true), func(ctx context.Context) (T, error) { return call.Context(ctx).Do() })
}

func repeat[T any](ctx context.Context, b *backoff, call func(context.Context) (T, error)) (T, *trouble) {
	for {
		limited, release := context.WithTimeout(ctx, b.Patience.Reply)
		reply, err := call(limited)
		release()
		if t := troubleOf(err); t == nil || !b.again(ctx, t) {
			if b.attempts > 0 {
				b.waiting.Set("")
			}
			return reply, t
		}
	}
}

type listRequest[R, Page any] interface {
	request[R, Page]
	PageToken(string) R
}

// eachPage asks for all the pages of a list. read takes one, and returns the token of the next.
func eachPage[R listRequest[R, Page], Page any](ctx context.Context, s *session, call R, read func(Page) string) *trouble {
	for token := ""; ; {
		page, t := ask(ctx, s, call.PageToken(token))
		if t != nil {
			return t
		}
		if token = read(page); token == "" {
			return nil
		}
	}
}

// orEmpty lets the fields of a reply be read where the API has left a part out.
func orEmpty[T any](part *T) *T { return cmp.Or(part, new(T)) }
