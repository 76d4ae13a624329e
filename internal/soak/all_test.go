package soak_test

import (
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"medallion-bot/internal/testrig"
	"medallion-bot/internal/testrig/slackfake"
)

func newLoad(t *testing.T, config string, slack *slackfake.Server, lake *lake) *load {
	jobs := loadJobs()
	maps.Copy(jobs, triggeredJobs())
	jobs["sign-off"], jobs["edited"] = signOffJob, editedJob(0)
	if lake != nil {
		maps.Copy(jobs, lakeJobs)
	}
	l := &load{rig: newRig(t, config, jobs), slack: slack, lake: lake, random: rand.New(rand.NewPCG(*seed, 0))}
	l.completes("set-up")
	for job := range triggeredJobs() {
		l.resume(job)
	}
	if lake != nil {
		l.resume("landing")
	}
	return l
}

func TestSoak(t *testing.T) {
	postgres := testrig.PostgresFor(t)
	lake := newLake(t, postgres.DSN)
	t.Parallel()                                 // this is the package's first test, so all the others run while S3 warms up
	for _, key := range []string{"warm", "up"} { // or objects would land only once the kills were over
		lake.s3.Put(t, key, strings.NewReader(key))
	}
	slack, err := slackfake.New(slackfake.Options{})
	must(t, err)
	defer slack.Close()
	slack.SetUser(slackfake.User{ID: "U0LEAD"})
	config := fmt.Sprintf("datasources: {warehouse: {type: postgres, dsn: %q}, lake: {type: duckdb}}\n", postgres.DSN) + lake.storage() +
		fmt.Sprintf("slack: {bot_token: %s, signing_secret: %s, channel: %s, api_url: %q}\n",
			slackfake.BotToken, slackfake.SigningSecret, slackfake.Channel, slack.APIURL())
	l := newLoad(t, config, slack, lake)
	slack.SendOverHTTP(l.rig)

	faults := []func(){
		l.fillDisk,
		l.outage(func(wait func()) error {
			err := postgres.Stop()
			wait()
			return errors.Join(err, postgres.Start())
		}),
		l.aside(l.landDuringOutage),
		l.outage(func(wait func()) error {
			defer slack.Inject(slackfake.Fault{Status: http.StatusServiceUnavailable})()
			wait()
			return nil
		}),
		func() { slack.Inject(slackfake.Fault{Times: 2, RetryAfter: time.Second}) },
		func() { slack.Inject(slackfake.Fault{Method: "chat.postMessage", Times: 1, DropReply: true}) },
	}
	l.send(*runs, append(slices.Repeat([]func(){l.crash}, *kills), slices.Repeat(faults, max(1, *kills/10))...)...)
	l.verify()

	// No process lives long while the kills go on, so growth is looked for in one that is left alone.
	var goroutines []int
	for round := range 2 {
		l.send(*runs / 10)
		l.verify()
		goroutines = append(goroutines, l.metric("go_goroutines"))
		t.Logf("round %d with no kills: %d goroutines, next collection at %d MiB of heap",
			round+1, goroutines[round], l.metric("go_memstats_next_gc_bytes")>>20)
	}
	must(t, eventually(t.Context(), func() error { // some end only once their messages have been sent
		if now := l.metric("go_goroutines"); now-goroutines[0] > min(2*(*runs/10)/3, 100) {
			return fmt.Errorf("goroutines grow with the runs: %v, and now %d", goroutines, now)
		}
		return nil
	}))
	if rejected := slack.Rejections(); len(rejected) > 0 {
		t.Errorf("Slack rejected: %v", rejected)
	}
}

func TestKillsLoseAndRepeatNothingOnDuckDB(t *testing.T) {
	l := newLoad(t, "datasources: {warehouse: {type: duckdb}}\n", nil, nil)
	l.send(min(*runs, 1000), append(slices.Repeat([]func(){l.crash}, *kills), slices.Repeat([]func(){l.fillDisk}, max(1, *kills/10))...)...)
	l.verify()
}

func (l *load) metric(name string) int {
	body, err := l.current().Do(l.t.Context(), get("/metrics"))
	must(l.t, err)
	value, err := strconv.ParseFloat(string(regexp.MustCompile(`(?m)^` + name + ` (\S+)$`).FindSubmatch(body)[1]), 64)
	must(l.t, err)
	return int(value)
}
