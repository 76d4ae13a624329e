package soak_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"testing"
	"time"

	"medallion-bot/internal/testrig"
	"medallion-bot/internal/testrig/botproc"
	"medallion-bot/internal/testrig/slackfake"
)

func newLoad(t *testing.T, config string, slack *slackfake.Server) *load {
	jobs := loadJobs()
	maps.Copy(jobs, triggeredJobs())
	jobs["sign-off"] = signOffJob
	l := &load{rig: newRig(t, config, jobs), slack: slack, random: rand.New(rand.NewPCG(*seed, 0))}
	l.completes("set-up")
	for job := range triggeredJobs() {
		l.resume(job)
	}
	return l
}

func TestKillsLoseAndRepeatNothingOnDuckDB(t *testing.T) {
	l := newLoad(t, "datasources: {warehouse: {type: duckdb}}\n", nil)
	l.send(min(*runs, 1000), slices.Repeat([]func(){l.crash}, *kills)...)
	l.verify()
}

func TestSoak(t *testing.T) {
	postgres := testrig.PostgresFor(t)
	slack, err := slackfake.New(slackfake.Options{})
	must(t, err)
	defer slack.Close()
	slack.SetUser(slackfake.User{ID: "U0LEAD"})
	l := newLoad(t, fmt.Sprintf("datasources: {warehouse: {type: postgres, dsn: %q}}\nslack: {bot_token: %s, signing_secret: %s, channel: %s, api_url: %q}\n",
		postgres.DSN, slackfake.BotToken, slackfake.SigningSecret, slackfake.Channel, slack.APIURL()), slack)
	slack.SendOverHTTP(l.rig)

	mishaps := append(slices.Repeat([]func(){l.crash}, *kills), func() { must(t, postgres.Restart()) })
	for range 1 + *kills/10 {
		mishaps = append(mishaps,
			func() { slack.Inject(slackfake.Fault{Times: 2, RetryAfter: time.Second}) },
			func() { slack.Inject(slackfake.Fault{Times: 2, Status: http.StatusServiceUnavailable}) },
			func() { slack.Inject(slackfake.Fault{Method: "chat.postMessage", Times: 1, DropReply: true}) })
	}
	l.send(*runs, mishaps...)
	l.verify()

	// No process lives long while the kills go on, so growth is looked for in one that is left alone.
	var goroutines []int
	for round := range 3 {
		l.send(*runs / 5)
		l.verify()
		goroutines = append(goroutines, l.metric("go_goroutines"))
		t.Logf("round %d with no kills: %d goroutines, next collection at %d MiB of heap",
			round+1, goroutines[round], l.metric("go_memstats_next_gc_bytes")>>20)
	}
	if leaked := goroutines[2] - goroutines[0]; leaked > 2*(*runs/5)/3 || leaked > 100 {
		t.Errorf("goroutines grow with the runs: %v", goroutines)
	}
	if rejected := slack.Rejections(); len(rejected) > 0 {
		t.Errorf("Slack rejected: %v", rejected)
	}
}

func (l *load) metric(name string) int {
	body, err := l.current().Do(l.t.Context(), botproc.Call{Method: "GET", Path: "/metrics"})
	must(l.t, err)
	value, err := strconv.ParseFloat(string(regexp.MustCompile(`(?m)^` + name + ` (\S+)$`).FindSubmatch(body)[1]), 64)
	must(l.t, err)
	return int(value)
}
