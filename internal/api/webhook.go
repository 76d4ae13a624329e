package api

import (
	"bytes"
	"cmp"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"io"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/gin-gonic/gin"
	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"medallion-bot/internal/api/httpkit"
	"medallion-bot/internal/fault"
	"medallion-bot/internal/report"
	"medallion-bot/internal/sqltext"
	"medallion-bot/internal/trigger/webhook"
)

const (
	githubSignature = "X-Hub-Signature-256"
	longestDelivery = 255
)

// receipt is all that a sender is told: it is not a user, so it sees no task, SQL or failure.
type receipt struct {
	Outcome    report.Outcome `json:"outcome"`
	Text       string         `json:"text,omitempty" doc:"Why nothing was started"`
	ID         string         `json:"id,omitempty" doc:"The run"`
	Job        string         `json:"job,omitempty"`
	Status     report.Status  `json:"status,omitempty"`
	Parameters sqltext.Values `json:"parameters,omitempty"`
	URL        string         `json:"url,omitempty"`
}

// delivery is a webhook request whose sender has proved that it holds a secret.
type delivery struct {
	secretName string
	id         string // the same for each attempt at one delivery; may be empty
	payload    []byte
	ping       bool
}

func (s *server) hook(c *gin.Context) {
	job := c.Param("job")
	got, err := s.receive(c.Request, job)
	if err != nil {
		httpkit.ProblemOf(err).Write(c.Writer)
		return
	}
	if got.ping {
		c.JSON(http.StatusOK, receipt{Outcome: report.Answered, Text: "The signature is right. A ping starts nothing."})
		return
	}
	answer := webhook.Deliver(c.Request.Context(), s.Dispatcher, job, got.secretName, got.key(job), got.payload)
	if err := httpkit.Refusal(answer); err != nil {
		httpkit.ProblemOf(err).Write(c.Writer)
		return
	}
	run := answer.Run
	if run == nil {
		c.JSON(http.StatusOK, receipt{Outcome: answer.Outcome, Text: answer.Text})
		return
	}
	if answer.FirstBy != "" {
		c.Header("Idempotent-Replayed", "true")
	}
	c.JSON(http.StatusAccepted, receipt{Outcome: report.Started, ID: run.ID, Job: run.Job, Status: run.Status, Parameters: run.Parameters, URL: run.URL})
}

// key keeps apart the ids of different senders, and one event that is sent to several jobs.
func (d delivery) key(job string) string {
	if d.id == "" {
		return ""
	}
	return "hook:" + url.QueryEscape(strings.ToLower(job)) + ":" + url.QueryEscape(d.secretName) + ":" + d.id
}

func (s *server) receive(r *http.Request, job string) (delivery, error) {
	secrets, err := webhook.Secrets(s.Dispatcher, job)
	if err != nil {
		return delivery{}, err
	}
	body, err := io.ReadAll(r.Body)
	if _, over := errors.AsType[*http.MaxBytesError](err); over {
		return delivery{}, tooLarge()
	} else if err != nil {
		return delivery{}, httpkit.NewProblem(http.StatusBadRequest, "The request's body did not arrive whole.")
	}

	verify, hint := schemeOf(r)
	for _, name := range slices.Sorted(maps.Keys(secrets)) {
		got, ok := verify(r, body, secrets[name])
		switch {
		case !ok:
			continue
		case !s.senders.Allow(name):
			return got, s.tooFast()
		case len(got.id) > longestDelivery:
			return got, fault.New(fault.Invalid, "The delivery's id is longer than %d bytes.", longestDelivery)
		}
		got.secretName = name
		return got, nil
	}
	return delivery{}, s.failures.Refuse(r, hint)
}

type verifier func(r *http.Request, body []byte, secret string) (delivery, bool)

// schemeOf picks one way to check a request, so a wrong signature is never excused by another credential.
func schemeOf(r *http.Request) (verify verifier, hint string) {
	switch {
	case r.Header.Get(standardwebhooks.HeaderWebhookSignature) != "":
		return verifyStandard, "The signature does not match, or webhook-timestamp is more than five minutes from now."
	case r.Header.Get(githubSignature) != "":
		return verifyGitHub, "The signature does not match."
	default:
		return verifyBearer, "Sign the request as Standard Webhooks or GitHub do, or send the trigger's secret as a bearer token."
	}
}

// verifyStandard takes the secret both as base64, which is how Standard Webhooks libraries read it, and as plain text.
func verifyStandard(r *http.Request, body []byte, secret string) (delivery, bool) {
	verified := func(hook *standardwebhooks.Webhook, err error) bool {
		return err == nil && hook.Verify(body, r.Header) == nil
	}
	ok := verified(standardwebhooks.NewWebhook(secret)) || verified(standardwebhooks.NewWebhookRaw([]byte(secret)))
	return delivery{id: r.Header.Get(standardwebhooks.HeaderWebhookID), payload: body}, ok
}

// verifyGitHub goes by the delivery id, although GitHub does not sign it: two real events can have the same body,
// and going by the body would drop the second for good.
func verifyGitHub(r *http.Request, body []byte, secret string) (delivery, bool) {
	mac := hmac.New(sha256.New, []byte(secret))
	mac.Write(body)
	signature := "sha256=" + hex.EncodeToString(mac.Sum(nil))
	if !hmac.Equal([]byte(signature), []byte(strings.ToLower(r.Header.Get(githubSignature)))) {
		return delivery{}, false
	}
	if bytes.HasPrefix(body, []byte("payload=")) { // GitHub's default content type is a form
		if form, err := url.ParseQuery(string(body)); err == nil {
			body = []byte(form.Get("payload"))
		}
	}
	digest := sha256.Sum256(body)
	return delivery{
		id:      cmp.Or(r.Header.Get("X-GitHub-Delivery"), hex.EncodeToString(digest[:])),
		payload: body,
		ping:    r.Header.Get("X-GitHub-Event") == "ping" || isPingPayload(body),
	}, true
}

// isPingPayload knows a ping by its signed body, whatever the unsigned header calls it.
func isPingPayload(body []byte) bool {
	var ping struct {
		Zen    string `json:"zen"`
		HookID int64  `json:"hook_id"`
	}
	return json.Unmarshal(body, &ping) == nil && ping.Zen != "" && ping.HookID != 0
}

func verifyBearer(r *http.Request, body []byte, secret string) (delivery, bool) {
	token := httpkit.BearerToken(r)
	given, wanted := sha256.Sum256([]byte(token)), sha256.Sum256([]byte(secret))
	id := cmp.Or(r.Header.Get("Idempotency-Key"), r.Header.Get(standardwebhooks.HeaderWebhookID))
	return delivery{id: id, payload: body}, token != "" && hmac.Equal(given[:], wanted[:])
}
