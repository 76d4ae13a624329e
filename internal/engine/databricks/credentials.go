package databricks

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"time"

	"golang.org/x/oauth2"
	"golang.org/x/oauth2/clientcredentials"
	"golang.org/x/sync/semaphore"

	"medallion-bot/internal/engine"
	"medallion-bot/internal/engine/remote"
)

// credentials gives the bearer token. The driver's own OAuth knows only Databricks' public
// domains, ignores the transport and the context, and logs its errors.
type credentials struct {
	secrets []string
	oauth   *clientcredentials.Config // nil with a personal access token
	client  *http.Client

	current  atomic.Pointer[oauth2.Token]
	renewing *semaphore.Weighted
}

func newCredentials(s *Settings, o remote.Origin, transport http.RoundTripper) *credentials {
	c := &credentials{secrets: s.Secrets(), renewing: semaphore.NewWeighted(1)}
	if s.Token != "" {
		c.current.Store(&oauth2.Token{AccessToken: strings.TrimSpace(s.Token)})
		return c
	}
	c.oauth = &clientcredentials.Config{
		ClientID: strings.TrimSpace(s.ClientID), ClientSecret: strings.TrimSpace(s.ClientSecret),
		TokenURL: o.String() + "/oidc/v1/token",
		Scopes:   []string{"all-apis"}, AuthStyle: oauth2.AuthStyleInHeader,
	}
	c.client = remote.NewClient(transport)
	c.client.Timeout = 30 * time.Second
	return c
}

// errSignInRefused is for a client id or secret that is wrong, as against a sign-in that may work later.
var errSignInRefused = errors.New("client_id and client_secret were refused")

// token returns one that has not expired. With OAuth it is not the one that was refused.
func (c *credentials) token(ctx context.Context, refused *oauth2.Token) (*oauth2.Token, error) {
	if c.oauth == nil {
		return c.current.Load(), nil
	}
	if err := c.renewing.Acquire(ctx, 1); err != nil {
		return nil, err
	}
	defer c.renewing.Release(1)
	if token := c.current.Load(); token != refused && token.Valid() {
		return token, nil
	}
	token, err := c.oauth.Token(context.WithValue(ctx, oauth2.HTTPClient, c.client))
	if answer := new(oauth2.RetrieveError); errors.As(err, &answer) { // its text is the whole body, which may echo the secret
		status := answer.Response.StatusCode
		if status < 500 && status != http.StatusTooManyRequests {
			return nil, fmt.Errorf("%w (HTTP %d)", errSignInRefused, status)
		}
		return nil, fmt.Errorf("signing in failed (HTTP %d)", status)
	}
	if err != nil {
		return nil, err
	}
	c.current.Store(token)
	return token, nil
}

// scrub removes from an error any credential that the server quoted back.
func (c *credentials) scrub(failure *engine.Error) *engine.Error {
	for _, secret := range c.secrets {
		failure.Message = hide(failure.Message, secret)
	}
	if token := c.current.Load(); token != nil {
		failure.Message = hide(failure.Message, token.AccessToken)
	}
	return failure
}

// hide leaves alone a secret so short that it is a stand-in, and occurs in ordinary words.
func hide(text, secret string) string {
	if len(secret) < 8 {
		return text
	}
	return strings.ReplaceAll(text, secret, "[hidden]")
}
