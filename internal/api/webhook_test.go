package api

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"net/url"
	"testing"
	"time"
)

const (
	hook   = "POST /hooks/daily"
	loaded = `{"kind": "loaded", "day": "1995-03-15"}`
)

func mac(key, text string) []byte {
	h := hmac.New(sha256.New, []byte(key))
	h.Write([]byte(text))
	return h.Sum(nil)
}

func standard(key, id string, at time.Time, body string) []string {
	signature := base64.StdEncoding.EncodeToString(mac(key, fmt.Sprintf("%s.%d.%s", id, at.Unix(), body)))
	return []string{"webhook-id", id, "webhook-timestamp", fmt.Sprint(at.Unix()), "webhook-signature", "v1,b2xk v1," + signature}
}

func github(key, id, event, body string) []string {
	return []string{"X-GitHub-Delivery", id, "X-GitHub-Event", event, githubSignature, fmt.Sprintf("sha256=%x", mac(key, body))}
}

func TestARepeatedDeliveryMakesOneRunAcrossRestarts(t *testing.T) {
	r := start(t).as("")
	form := "payload=" + url.QueryEscape(loaded)
	deliveries := []struct {
		body    string
		headers []string
	}{
		{loaded, standard(plainSecret, "1", time.Now(), loaded)},
		{loaded, standard("secret-of-the-second-loader", "1", time.Now(), loaded)},
		{loaded, github(plainSecret, "2", "push", loaded)},
		{loaded, github(plainSecret, "3", "push", loaded)},
		{loaded, github(plainSecret, "", "push", loaded)},
		{form, github(plainSecret, "4", "push", form)},
		{loaded, []string{"Authorization", "Bearer " + plainSecret, "Idempotency-Key", "5"}},
	}
	for range 2 {
		for i, d := range deliveries {
			r.call(hook, d.body, d.headers...).is(202, fmt.Sprintf(`"id":"%d"`, i+1), `"day":"1995-03-15"`).lacks("tasks")
		}
		r.Restart()
		r.listen()
	}
	r.wantRuns(len(deliveries))
	r.as(plainSecret).call(hook, loaded).is(202)
	r.as(plainSecret).call(hook, loaded).is(202)
	r.wantRuns(len(deliveries) + 2)
}

func TestDeliveriesThatStartNothing(t *testing.T) {
	r := start(t).as("")
	for _, headers := range [][]string{
		nil,
		{"Authorization", "Bearer " + leadToken},
		standard("another secret", "1", time.Now(), loaded),
		standard(plainSecret, "1", time.Now(), loaded+" "),
		standard(plainSecret, "1", time.Now().Add(-time.Hour), loaded),
		github("another secret", "1", "push", loaded),
		github("another secret", "1", "ping", loaded),
		append(github("another secret", "1", "push", loaded), "Authorization", "Bearer "+plainSecret),
	} {
		r.call(hook, loaded, headers...).problem(401, "")
	}
	ping := `{"zen": "Be brief.", "hook_id": 7, "kind": "loaded", "day": "1995-03-15"}`
	r.call(hook, loaded, github(plainSecret, "1", "ping", loaded)...).is(200, "ping")
	r.call(hook, ping, github(plainSecret, "2", "push", ping)...).is(200, "ping")

	sender := r.as(plainSecret)
	sender.call("POST /hooks/nightly", loaded).problem(404, "")
	sender.call("POST /hooks/dialy", loaded).problem(404, "").lacks("daily")
	sender.call(hook, `{"kind": "deleted", "day": "1995-03-15"}`).is(200, `"outcome":"answered"`)
	sender.call(hook, `{"kind": "loaded"}`).problem(422, "day")
	sender.call(hook, `{"kind": "loaded", "day": "1995-02-30"}`).problem(422, "day")
	sender.call(hook, `not JSON`).is(422)
	r.wantRuns(0)
}

func TestADeliveryToABrokenJobFileIsAskedForAgain(t *testing.T) {
	sender := start(t).as(plainSecret)
	sender.WriteJob("daily", dailyJob+"  taks: []\n")
	sender.call(hook, loaded, "Idempotency-Key", "1").problem(503, "", "again").lacks("taks")
	sender.WriteJob("daily", dailyJob)
	sender.call(hook, loaded, "Idempotency-Key", "1").is(202)
	sender.wantRuns(1)
}
