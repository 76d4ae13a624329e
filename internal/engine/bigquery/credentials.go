package bigquery

import (
	"cmp"
	"context"
	"encoding/json"
	"encoding/pem"
	"errors"
	"fmt"
	"net/http"
	"sync/atomic"
	"time"

	"golang.org/x/oauth2"
	"golang.org/x/oauth2/jwt"
	"golang.org/x/sync/semaphore"

	"medallion-bot/internal/engine"
	"medallion-bot/internal/engine/remote"
)

// scopes has Drive for external tables over Sheets. What the account may do is up to its roles.
var scopes = []string{"https://www.googleapis.com/auth/bigquery", "https://www.googleapis.com/auth/drive.readonly"}

// readKey takes only a service account's key. Google's other kinds of credentials name a program to run, or a metadata address to ask.
func readKey(content []byte) (*jwt.Config, error) {
	var key struct {
		Type       string `json:"type"`
		Email      string `json:"client_email"`
		PrivateKey string `json:"private_key"`
		KeyID      string `json:"private_key_id"`
		TokenURL   string `json:"token_uri"`
	}
	if json.Unmarshal(content, &key) != nil || key.Type != "service_account" || key.Email == "" {
		return nil, errors.New("credentials is not a service account's JSON key")
	}
	if block, _ := pem.Decode([]byte(key.PrivateKey)); block == nil {
		return nil, errors.New("credentials has a private_key that is not PEM: give the key as Google wrote it")
	}
	key.TokenURL = cmp.Or(key.TokenURL, "https://oauth2.googleapis.com/token")
	if _, err := remote.ParseOrigin(key.TokenURL); err != nil {
		return nil, fmt.Errorf("the token_uri in credentials %w", err)
	}
	return &jwt.Config{Email: key.Email, PrivateKey: []byte(key.PrivateKey), PrivateKeyID: key.KeyID, TokenURL: key.TokenURL, Scopes: scopes}, nil
}

// signer adds the service account's token to each request.
type signer struct {
	key       func() (*jwt.Config, error)
	transport http.RoundTripper

	current  atomic.Pointer[oauth2.Token]
	renewing *semaphore.Weighted
}

func (s *signer) RoundTrip(request *http.Request) (*http.Response, error) {
	token, err := s.token(request.Context())
	if err != nil {
		if request.Body != nil {
			request.Body.Close()
		}
		return nil, err
	}
	request = request.Clone(request.Context())
	token.SetAuthHeader(request)
	response, err := s.transport.RoundTrip(request)
	if err == nil && response.StatusCode == http.StatusUnauthorized {
		s.current.CompareAndSwap(token, nil)
	}
	return response, err
}

// token returns one that has not expired. An error is an *engine.Error. A key's file is read for each, so it can be rotated.
func (s *signer) token(ctx context.Context) (*oauth2.Token, error) {
	if s.renewing.Acquire(ctx, 1) != nil {
		return nil, engine.StoppedError()
	}
	defer s.renewing.Release(1)
	if token := s.current.Load(); token.Valid() {
		return token, nil
	}
	key, err := s.key()
	if err != nil {
		return nil, signInRefused("%v", err)
	}
	ctx, release := context.WithTimeout(ctx, 30*time.Second)
	defer release()
	var reached bool
	client := remote.NewClient(roundTripper(func(request *http.Request) (*http.Response, error) { // the library drops the context
		reached = true
		return s.transport.RoundTrip(request.WithContext(ctx))
	}))
	token, err := key.TokenSource(context.WithValue(ctx, oauth2.HTTPClient, client)).Token()
	answer, answered := errors.AsType[*oauth2.RetrieveError](err) // its text is the whole body, which may echo the signed request
	switch {
	case err == nil:
		s.current.Store(token)
		return token, nil
	case !reached:
		return nil, signInRefused("credentials has a private_key that is not an RSA key")
	case !answered:
		return nil, engine.Errorf(engine.Transient, "signing in to Google failed: %v", err)
	case remote.Answer{Status: answer.Response.StatusCode}.Lasting():
		return nil, signInRefused("Google refused the key of %s (HTTP %d): it may have been deleted, or this machine's clock may be wrong",
			key.Email, answer.Response.StatusCode)
	}
	return nil, engine.Errorf(engine.Transient, "signing in to Google failed (HTTP %d)", answer.Response.StatusCode)
}

func (w *warehouse) key() (*jwt.Config, error) {
	if w.settings.holdsKey() {
		return readKey([]byte(w.settings.Credentials))
	}
	content, err := w.ReadKeyFile(w.settings.Credentials)
	if err != nil {
		return nil, fmt.Errorf("credentials is not JSON, and names no file that can be read: %w", err)
	}
	return readKey(content)
}

func signInRefused(format string, args ...any) *engine.Error {
	failure := engine.Errorf(engine.SQLError, format, args...)
	failure.Code = badCredentials
	return failure
}

type roundTripper func(*http.Request) (*http.Response, error)

func (r roundTripper) RoundTrip(request *http.Request) (*http.Response, error) { return r(request) }
