package chat_test

import (
	"bytes"
	"context"
	"fmt"
	"log/slog"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"medallion-bot/internal/chat"
	"medallion-bot/internal/chat/mailbox"
	"medallion-bot/internal/command"
	"medallion-bot/internal/config"
	"medallion-bot/internal/dispatch"
	"medallion-bot/internal/report"
	"medallion-bot/internal/sqltext"
	"medallion-bot/internal/testrig/coretest"
	"medallion-bot/internal/testrig/slackfake"
)

const (
	lead, second, analyst, member, nobody = "U0LEAD", "U0SECOND", "U0ANALYST", "U0MEMBER", "U0NOBODY"
	onCall                                = "S0ONCALL"
	data                                  = slackfake.Channel
)

func jobFile(name, spec string) string {
	return fmt.Sprintf("apiVersion: qry.dev/v1\nkind: Job\nmetadata: {name: %s}\nspec:\n%s", name, spec)
}

func task(name, dependsOn string, statements ...string) string {
	quoted := make([]string, len(statements))
	for i, s := range statements {
		quoted[i] = fmt.Sprintf("%q", s)
	}
	return fmt.Sprintf("    - {name: %s, type: sql, datasource: warehouse, depends_on: [%s], statements: [%s]}\n", name, dependsOn, strings.Join(quoted, ", "))
}

// sales loads a day, and fails its rule while that day is in the table bad.
var jobs = map[string]string{
	"quick": jobFile("quick", "  settings: {max_concurrent_runs: 20}\n  tasks:\n"+task("first", "", "SELECT 'first-marker'")+task("then", "first",
		"SELECT 'then-marker'")),
	"sales": jobFile("sales", "  notify: {mention: [on-call]}\n  tasks:\n"+
		task("silver", "", "CREATE TABLE IF NOT EXISTS bad (day DATE)", "CREATE OR REPLACE TABLE silver AS SELECT DATE {{ params.day }} AS day")+
		task("check", "silver", "SELECT assert_true(count(*) = 1, 'silver is empty') FROM silver",
			"SELECT assert_true(count(*) = 0, 'silver: negative net revenue') FROM silver WHERE day IN (SELECT day FROM bad)")+
		task("gold", "check", "CREATE OR REPLACE TABLE gold AS SELECT * FROM silver")),
	"spoil": jobFile("spoil", "  tasks:\n"+task("spoil", "", "CREATE TABLE IF NOT EXISTS bad (day DATE)", "INSERT INTO bad VALUES (DATE {{ params.day }})")),
	"mend":  jobFile("mend", "  tasks:\n"+task("mend", "", "DELETE FROM bad")),
}

// world is the real bot, on DuckDB and bbolt, facing a strict Slack with its real rate limits, under a fake clock.
type world struct {
	*coretest.Bot
	t       *testing.T
	slack   *slackfake.Server
	chat    *chat.Bot
	log     lockedBuffer
	stop    func()
	panicAt string // a log message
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
	socketMode = "app_token: " + slackfake.AppToken
	signedHTTP = "signing_secret: " + slackfake.SigningSecret
)

// overBoth runs a test over Socket Mode and over signed HTTP.
func overBoth(t *testing.T, test func(*world)) {
	t.Run("socket", func(t *testing.T) { inWorld(t, socketMode, test) })
	t.Run("http", func(t *testing.T) { inWorld(t, signedHTTP, test) })
}

func inWorld(t *testing.T, slackSettings string, test func(*world)) {
	synctest.Test(t, func(t *testing.T) {
		fake, err := slackfake.New(slackfake.Options{InMemory: true, RateLimits: true})
		if err != nil {
			t.Fatal(err)
		}
		defer fake.Close()
		for _, id := range []string{lead, second, analyst, member, nobody} {
			fake.SetUser(slackfake.User{ID: id, Name: strings.ToLower(id[2:]), Zone: "Europe/Madrid"})
		}
		fake.SetGroup(onCall, member)
		w := &world{t: t, slack: fake, Bot: coretest.Start(t, fmt.Sprintf(`
public_url: https://bot.example.com
users:
  lead: {role: admin, slack: %s}
  second: {role: admin, slack: %s}
  analyst: {role: viewer, slack: %s}
  on-call: {role: admin, slack: %s}
slack: {bot_token: %s, channel: %s, api_url: %q, %s}
`, lead, second, analyst, onCall, slackfake.BotToken, data, fake.APIURL(), slackSettings), jobs)}
		w.startChat()
		defer func() { w.stop() }()
		test(w)

		w.stop()
		if rejections := fake.Rejections(); len(rejections) > 0 {
			t.Errorf("Slack rejected calls: %q", rejections)
		}
		if log := w.log.text.String(); strings.Contains(log, "secret-hook") || strings.Contains(log, slackfake.BotToken) {
			t.Error("the log holds a secret")
		}
		if t.Failed() {
			t.Log(w.log.text.String(), transcript(fake.Posts(data)))
		}
	})
}

func (w *world) startChat() {
	log := slog.New(tripwire{slog.NewTextHandler(&w.log, &slog.HandlerOptions{Level: slog.LevelDebug}), w.panicAt})
	w.chat = chat.New(w.Config, w.Dispatcher, log, chat.WithDialer(w.slack.Dial))
	if handler := w.chat.Handler(); handler != nil {
		w.slack.SendOverHTTP(handler)
	}
	ctx, cancel := context.WithCancel(context.Background())
	var running sync.WaitGroup
	running.Go(func() { w.chat.Run(ctx) })
	w.stop = func() {
		cancel()
		running.Wait()
		synctest.Wait()
	}
	synctest.Wait()
}

func (w *world) restart() {
	w.stop()
	w.Restart()
	w.startChat()
}

// pass lets time go by on the fake clock, and returns when all that it set off has come to rest.
func (w *world) pass(d time.Duration) {
	time.Sleep(d)
	synctest.Wait()
}

func (w *world) settle() { w.pass(10 * time.Second) }

func (w *world) deliver(e slackfake.Envelope) string {
	w.t.Helper()
	if err := w.slack.Send(w.t.Context(), e); err != nil {
		w.t.Fatal(err)
	}
	return e.TS
}

func (w *world) send(e slackfake.Envelope) string {
	w.t.Helper()
	defer w.settle()
	return w.deliver(e)
}

// ask mentions the bot in a new thread, and returns the thread.
func (w *world) ask(user, text string) string {
	w.t.Helper()
	return w.send(w.slack.Mention(user, data, "", text))
}

func (w *world) must(e slackfake.Envelope, err error) slackfake.Envelope {
	w.t.Helper()
	if err != nil {
		w.t.Fatal(err)
	}
	return e
}

func (w *world) click(user string, m slackfake.Message, label string) {
	w.t.Helper()
	w.send(w.must(w.slack.Click(user, m, label)))
}

// thread returns the bot's messages under a root, which must be n.
func (w *world) thread(root string, n int) []slackfake.Message {
	w.t.Helper()
	return w.exactly(n, w.slack.Replies(data, root))
}

func (w *world) roots(channel string, n int) []slackfake.Message {
	w.t.Helper()
	return w.exactly(n, slices.DeleteFunc(w.slack.Posts(channel), func(m slackfake.Message) bool { return m.Thread != "" }))
}

func (w *world) exactly(n int, messages []slackfake.Message) []slackfake.Message {
	w.t.Helper()
	if len(messages) != n {
		w.t.Fatalf("%d messages, want %d:\n%s\n%s", len(messages), n, transcript(messages), w.log.text.String())
	}
	return messages
}

func transcript(messages []slackfake.Message) (all string) {
	for _, m := range messages {
		all += fmt.Sprintf("\n--- %s under %q\n%s", m.TS, m.Thread, m.Shown())
	}
	return all
}

// shows wants each text in what is shown, but for one that begins with "!", which must be absent.
func (w *world) shows(m interface{ Shown() string }, texts ...string) {
	w.t.Helper()
	for _, text := range texts {
		if absent, negated := strings.CutPrefix(text, "!"); strings.Contains(m.Shown(), absent) == negated {
			w.t.Errorf("want %q in:\n%s", text, m.Shown())
		}
	}
}

var operator = dispatch.Caller{Name: config.Operator, Via: dispatch.ViaCLI}

var viaAPI = dispatch.Caller{Name: "lead", Role: config.Admin, Via: dispatch.ViaAPI}

// unattended starts something from outside Slack.
func (w *world) unattended(c command.Command) report.Reply {
	w.t.Helper()
	reply := w.Dispatcher.Handle(w.t.Context(), dispatch.Request{Caller: viaAPI, Command: &c, Yes: true})
	if reply.Outcome != report.Started {
		w.t.Fatalf("%s: %s", c, reply.Text)
	}
	w.settle()
	return reply
}

func runOn(job, day string) command.Command {
	c := command.Command{Verb: command.Run, Job: job}
	if day != "" {
		c.Parameters = sqltext.Values{"day": sqltext.TextValue(day)}
	}
	return c
}

func (w *world) runs(job string, n int) []report.Run {
	w.t.Helper()
	runs := report.ResultOf[report.RunList](w.Dispatcher.Handle(w.t.Context(),
		dispatch.Request{Caller: viaAPI, Command: &command.Command{Verb: command.Runs, Job: job, Limit: 100}})).Runs
	if len(runs) != n {
		w.t.Fatalf("%d runs of %s, want %d", len(runs), job, n)
	}
	return runs
}

// drained wants nothing left in the inbox or the outbox.
func (w *world) drained() {
	w.t.Helper()
	messages, _ := mailbox.Of(w.Dispatcher).InboxAfter("")
	notices, _ := mailbox.Of(w.Dispatcher).NoticesAfter("")
	if len(messages)+len(notices) > 0 {
		w.t.Errorf("left over: %+v %+v", messages, notices)
	}
}

var unavailable = slackfake.Fault{Status: http.StatusServiceUnavailable}
