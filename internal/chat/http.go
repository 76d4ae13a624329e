package chat

import (
	"bytes"
	"errors"
	"io"
	"net/http"
	"strconv"

	"github.com/slack-go/slack"
)

// maxDelivery is far above Slack's largest: a message of 40,000 characters, sent as text and as blocks.
const maxDelivery = 2 << 20

// Handler serves POST /slack/events, /slack/commands and /slack/interactions; it is nil without a signing secret.
func (b *Bot) Handler() http.Handler {
	if b.settings.SigningSecret == "" {
		return nil
	}
	routes := http.NewServeMux()
	routes.Handle("POST /slack/events", b.signed(func(r *http.Request, body []byte) (delivery, error) {
		retry, _ := strconv.Atoi(r.Header.Get("X-Slack-Retry-Num")) // absent on the first try
		return b.readEvent(body, retry)
	}))
	routes.Handle("POST /slack/commands", b.signed(func(r *http.Request, _ []byte) (delivery, error) {
		slash, err := slack.SlashCommandParse(r)
		if err != nil || r.PostFormValue("ssl_check") != "" {
			return delivery{}, err
		}
		return readSlash(slash)
	}))
	routes.Handle("POST /slack/interactions", b.signed(func(r *http.Request, _ []byte) (delivery, error) {
		return readInteraction([]byte(r.PostFormValue("payload")))
	}))
	return routes
}

func (b *Bot) signed(read func(r *http.Request, body []byte) (delivery, error)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		body, err := b.verify(w, r)
		if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
			http.Error(w, "The request is larger than any that Slack sends.", http.StatusRequestEntityTooLarge)
			return
		}
		if err != nil {
			http.Error(w, "The request does not carry a current signature made with slack.signing_secret.", http.StatusUnauthorized)
			return
		}
		r.Body = io.NopCloser(bytes.NewReader(body))
		got, err := read(r, body)
		if err != nil {
			b.log.Warn("a delivery from Slack cannot be read", "path", r.URL.Path, "error", err)
			http.Error(w, "The request is signed, but is not what Slack sends to this path.", http.StatusBadRequest)
			return
		}
		if err := b.accept(r.Context(), got, func() {
			w.Header().Set("Content-Type", "text/plain; charset=utf-8")
			w.Header().Set("Content-Length", strconv.Itoa(len(got.challenge)))
			_, _ = io.WriteString(w, got.challenge)
			_ = http.NewResponseController(w).Flush()
		}); err != nil {
			http.Error(w, "The bot cannot record the request now.", http.StatusServiceUnavailable)
		}
	}
}

func (b *Bot) verify(w http.ResponseWriter, r *http.Request) ([]byte, error) {
	verifier, err := slack.NewSecretsVerifier(r.Header, b.settings.SigningSecret)
	if err != nil {
		return nil, err
	}
	body, err := io.ReadAll(io.TeeReader(http.MaxBytesReader(w, r.Body, maxDelivery), &verifier))
	if err != nil {
		return nil, err
	}
	return body, verifier.Ensure()
}
