// Package chattest runs the whole bot against a fake Slack, for the tests of chat and its outbox.
package chattest

import (
	"bytes"
	"context"
	"fmt"
	"log/slog"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"medallion-bot/internal/chat"
	"medallion-bot/internal/chat/mailbox"
	"medallion-bot/internal/chat/slackapi"
	"medallion-bot/internal/command"
	"medallion-bot/internal/config"
	"medallion-bot/internal/dispatch"
	"medallion-bot/internal/report"
	"medallion-bot/internal/sqltext"
	"medallion-bot/internal/testrig/coretest"
	"medallion-bot/internal/testrig/slackfake"
)

const (
	Lead, Second, Analyst, Member, Nobody = "U0LEAD", "U0SECOND", "U0ANALYST", "U0MEMBER", "U0NOBODY"
	OnCall                                = "S0ONCALL"
	Data                                  = slackfake.Channel
)

func JobFile(name, spec string) string {
	return fmt.Sprintf("apiVersion: qry.dev/v1\nkind: Job\nmetadata: {name: %s}\nspec:\n%s", name, spec)
}

func Task(name, dependsOn string, statements ...string) string {
	quoted := make([]string, len(statements))
	for i, s := range statements {
		quoted[i] = fmt.Sprintf("%q", s)
	}
	return fmt.Sprintf("    - {name: %s, type: sql, datasource: warehouse, depends_on: [%s], statements: [%s]}\n", name, dependsOn, strings.Join(quoted, ", "))
}

// Jobs are in every World. sales loads a day, and fails its rule while that day is in the table bad.
var Jobs = map[string]string{
	"quick": JobFile("quick", "  settings: {max_concurrent_runs: 20}\n  tasks:\n"+Task("first", "", "SELECT 'first-marker'")+Task("then", "first",
		"SELECT 'then-marker'")),
	"sales": JobFile("sales", "  notify: {mention: [on-call]}\n  tasks:\n"+
		Task("silver", "", "CREATE TABLE IF NOT EXISTS bad (day DATE)", "CREATE OR REPLACE TABLE silver AS SELECT DATE {{ params.day }} AS day")+
		Task("check", "silver", "SELECT assert_true(count(*) = 1, 'silver is empty') FROM silver",
			"SELECT assert_true(count(*) = 0, 'silver: negative net revenue') FROM silver WHERE day IN (SELECT day FROM bad)")+
		Task("gold", "check", "CREATE OR REPLACE TABLE gold AS SELECT * FROM silver")),
	"spoil": JobFile("spoil", "  tasks:\n"+Task("spoil", "", "CREATE TABLE IF NOT EXISTS bad (day DATE)", "INSERT INTO bad VALUES (DATE {{ params.day }})")),
	"mend":  JobFile("mend", "  tasks:\n"+Task("mend", "", "DELETE FROM bad")),
}

// World is the real bot, on DuckDB and bbolt, facing a strict Slack with its real rate limits, under a fake clock.
type World struct {
	*coretest.Bot
	T        *testing.T
	Slack    *slackfake.Server
	Chat     *chat.Bot
	StopChat func()
	PanicAt  string // a log message

	log lockedBuffer
}

type lockedBuffer struct {
	sync.Mutex
	text bytes.Buffer
}

func (b *lockedBuffer) Write(p []byte) (int, error) {
	b.Lock()
	defer b.Unlock()
	return b.text.Write(p)
}

const (
	SocketMode = "app_token: " + slackfake.AppToken
	SignedHTTP = "signing_secret: " + slackfake.SigningSecret
)

// OverBoth runs a test over Socket Mode and over signed HTTP.
func OverBoth(t *testing.T, test func(*World)) {
	t.Run("socket", func(t *testing.T) { InWorld(t, SocketMode, test) })
	t.Run("http", func(t *testing.T) { InWorld(t, SignedHTTP, test) })
}

func InWorld(t *testing.T, slackSettings string, test func(*World)) {
	synctest.Test(t, func(t *testing.T) {
		fake, err := slackfake.New(slackfake.Options{InMemory: true, RateLimits: true})
		if err != nil {
			t.Fatal(err)
		}
		defer fake.Close()
		for _, id := range []string{Lead, Second, Analyst, Member, Nobody} {
			fake.SetUser(slackfake.User{ID: id, Name: strings.ToLower(id[2:]), Zone: "Europe/Madrid"})
		}
		fake.SetGroup(OnCall, Member)
		w := &World{T: t, Slack: fake, Bot: coretest.Start(t, fmt.Sprintf(`
public_url: https://bot.example.com
users:
  lead: {role: admin, slack: %s}
  second: {role: admin, slack: %s}
  analyst: {role: viewer, slack: %s}
  on-call: {role: admin, slack: %s}
slack: {bot_token: %s, channel: %s, api_url: %q, %s}
`, Lead, Second, Analyst, OnCall, slackfake.BotToken, Data, fake.APIURL(), slackSettings), Jobs)}
		w.StartChat()
		defer func() { w.StopChat() }()
		test(w)

		w.StopChat()
		if rejections := fake.Rejections(); len(rejections) > 0 {
			t.Errorf("Slack rejected calls: %q", rejections)
		}
		if log := w.Logged(); strings.Contains(log, "secret-hook") || strings.Contains(log, slackfake.BotToken) {
			t.Error("the log holds a secret")
		}
		if t.Failed() {
			t.Log(w.Logged(), Transcript(fake.Posts(Data)))
		}
	})
}

func (w *World) StartChat() {
	log := slog.New(tripwire{slog.NewTextHandler(&w.log, &slog.HandlerOptions{Level: slog.LevelDebug}), w.PanicAt})
	transport := slackapi.NewTransport()
	transport.Proxy, transport.DialContext = nil, w.Slack.Dial
	w.Chat = chat.New(w.Config, w.Dispatcher, transport, log)
	if handler := w.Chat.Handler(); handler != nil {
		w.Slack.SendOverHTTP(handler)
	}
	ctx, cancel := context.WithCancel(context.Background())
	var running sync.WaitGroup
	running.Go(func() { w.Chat.Run(ctx) })
	w.StopChat = func() {
		cancel()
		running.Wait()
		synctest.Wait()
	}
	synctest.Wait()
}

// Logged is what chat has logged so far.
func (w *World) Logged() string {
	w.log.Lock()
	defer w.log.Unlock()
	return w.log.text.String()
}

// RestartAll restarts the core and chat.
func (w *World) RestartAll() {
	w.StopChat()
	w.Restart()
	w.StartChat()
}

// Pass lets time go by on the fake clock, and returns when all that it set off has come to rest.
func (w *World) Pass(d time.Duration) {
	time.Sleep(d)
	synctest.Wait()
}

func (w *World) Settle() { w.Pass(10 * time.Second) }

func (w *World) Deliver(e slackfake.Envelope) string {
	w.T.Helper()
	if err := w.Slack.Send(w.T.Context(), e); err != nil {
		w.T.Fatal(err)
	}
	return e.TS
}

func (w *World) Send(e slackfake.Envelope) string {
	w.T.Helper()
	defer w.Settle()
	return w.Deliver(e)
}

// Ask mentions the bot in a new thread, and returns the thread.
func (w *World) Ask(user, text string) string {
	w.T.Helper()
	return w.Send(w.Slack.Mention(user, Data, "", text))
}

func (w *World) Must(e slackfake.Envelope, err error) slackfake.Envelope {
	w.T.Helper()
	if err != nil {
		w.T.Fatal(err)
	}
	return e
}

func (w *World) Click(user string, m slackfake.Message, label string) {
	w.T.Helper()
	w.Send(w.Must(w.Slack.Click(user, m, label)))
}

// Thread returns the bot's messages under a root, which must be n.
func (w *World) Thread(root string, n int) []slackfake.Message {
	w.T.Helper()
	return w.Exactly(n, w.Slack.Replies(Data, root))
}

func (w *World) Roots(channel string, n int) []slackfake.Message {
	w.T.Helper()
	return w.Exactly(n, slices.DeleteFunc(w.Slack.Posts(channel), func(m slackfake.Message) bool { return m.Thread != "" }))
}

func (w *World) Exactly(n int, messages []slackfake.Message) []slackfake.Message {
	w.T.Helper()
	if len(messages) != n {
		w.T.Fatalf("%d messages, want %d:\n%s\n%s", len(messages), n, Transcript(messages), w.Logged())
	}
	return messages
}

func Transcript(messages []slackfake.Message) (all string) {
	for _, m := range messages {
		all += fmt.Sprintf("\n--- %s under %q\n%s", m.TS, m.Thread, m.Shown())
	}
	return all
}

// Shows wants each text in what is shown, but for one that begins with "!", which must be absent.
func (w *World) Shows(m interface{ Shown() string }, texts ...string) {
	w.T.Helper()
	for _, text := range texts {
		if absent, negated := strings.CutPrefix(text, "!"); strings.Contains(m.Shown(), absent) == negated {
			w.T.Errorf("want %q in:\n%s", text, m.Shown())
		}
	}
}

var Operator = dispatch.Caller{Name: config.Operator, Via: coretest.ViaCLI}

var ViaAPI = dispatch.Caller{Name: "lead", Role: config.Admin, Via: coretest.ViaAPI}

// Unattended starts something from outside Slack.
func (w *World) Unattended(c command.Command) report.Reply {
	w.T.Helper()
	reply := w.Dispatcher.Handle(w.T.Context(), dispatch.Request{Caller: ViaAPI, Command: &c, Yes: true})
	if reply.Outcome != report.Started {
		w.T.Fatalf("%s: %s", c, reply.Text)
	}
	w.Settle()
	return reply
}

func RunOn(job, day string) command.Command {
	c := command.Command{Verb: command.Run, Job: job}
	if day != "" {
		c.Parameters = sqltext.Values{"day": sqltext.TextValue(day)}
	}
	return c
}

func (w *World) Runs(job string, n int) []report.Run {
	w.T.Helper()
	runs := report.ResultOf[report.RunList](w.Dispatcher.Handle(w.T.Context(),
		dispatch.Request{Caller: ViaAPI, Command: &command.Command{Verb: command.Runs, Job: job, Limit: 100}})).Runs
	if len(runs) != n {
		w.T.Fatalf("%d runs of %s, want %d", len(runs), job, n)
	}
	return runs
}

// Drained wants nothing left in the inbox or the outbox.
func (w *World) Drained() {
	w.T.Helper()
	messages, _ := mailbox.Of(w.Dispatcher).InboxAfter("")
	notices, _ := mailbox.Of(w.Dispatcher).NoticesAfter("")
	if len(messages)+len(notices) > 0 {
		w.T.Errorf("left over: %+v %+v", messages, notices)
	}
}

var Unavailable = slackfake.Fault{Status: http.StatusServiceUnavailable}

const BadDay, NextDay = "1995-03-15", "1995-03-16"

func (w *World) Incidents(n int) {
	w.T.Helper()
	if all, err := mailbox.Of(w.Dispatcher).Incidents(); err != nil || len(all) != n {
		w.T.Errorf("want %d incidents: %+v, %v", n, all, err)
	}
}

// tripwire is a log that panics at one message, and so stands in for a fault in whichever goroutine writes it.
type tripwire struct {
	slog.Handler
	message string
}

func (t tripwire) Handle(ctx context.Context, r slog.Record) error {
	if t.message != "" && strings.Contains(r.Message, t.message) {
		panic("tripped")
	}
	return t.Handler.Handle(ctx, r)
}

func (w *World) NotStored(text string) {
	w.T.Helper()
	file, err := os.ReadFile(filepath.Join(w.Config.DataDir, "bot.db"))
	if err != nil || bytes.Contains(file, []byte(text)) {
		w.T.Errorf("the store holds %q (%v)", text, err)
	}
}
