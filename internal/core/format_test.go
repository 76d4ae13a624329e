package core_test

import (
	"bytes"
	"compress/gzip"
	"flag"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"medallion-bot/internal/chat/mailbox"
	"medallion-bot/internal/command"
	"medallion-bot/internal/config"
	"medallion-bot/internal/core"
	"medallion-bot/internal/dispatch"
	"medallion-bot/internal/mail"
	"medallion-bot/internal/report"
	"medallion-bot/internal/store"
	"medallion-bot/internal/testrig/coretest"
)

var newFixture = flag.String("new-fixture", "", "for a new format: first write a store to this file, such as testdata/format-3.db.gz")

const (
	people = "users: {lead: {role: admin}, analyst: {role: viewer}}\n"
	sales  = `apiVersion: qry.dev/v1
kind: Job
metadata: {name: sales}
spec:
  parameters: {day: {type: date, default: "1995-03-01"}, amount: 10}
  triggers: [{type: schedule, cron: "0 3 * * *", timezone: Europe/Madrid}]
  tasks:
    - name: silver
      type: sql
      datasource: warehouse
      statements:
        - CREATE OR REPLACE TABLE silver (day DATE, amount INT)
        - INSERT INTO silver VALUES ({{ params.day }}, {{ params.amount }})
        - SELECT max(amount) AS top FROM silver
    - {name: dq, type: sql, datasource: warehouse, depends_on: [silver], backfill: once,
       statements: ["SELECT assert_true(count(*) = 0, 'negative amount') FROM silver WHERE amount < 0"]}
    - {name: gold, type: sql, datasource: warehouse, depends_on: [dq], backfill: once,
       statements: ["CREATE OR REPLACE TABLE gold AS SELECT {{ tasks.silver.top | default(0) }} AS top"]}
`
)

var (
	lead    = dispatch.Caller{Name: "lead", Role: config.Admin, Via: coretest.ViaAPI}
	analyst = dispatch.Caller{Name: "analyst", Role: config.Viewer, Via: coretest.ViaSlack}
	thread  = mail.Place{Channel: "C1", Thread: "1.2", User: "U1"}
	keyed   = dispatch.Request{Caller: lead, Text: "run sales", Key: "first"}
)

type bot struct {
	*coretest.Bot
	t *testing.T
}

func start(t *testing.T) bot {
	return bot{coretest.Start(t, people, map[string]string{"sales": sales}), t}
}

func (b bot) must(err error) {
	b.t.Helper()
	if err != nil {
		b.t.Fatal(err)
	}
}

func (b bot) handle(r dispatch.Request) report.Reply {
	b.t.Helper()
	reply := b.Dispatcher.Handle(b.t.Context(), r)
	if reply.Code != "" {
		b.t.Fatalf("%s: %s", r.Text, reply.Text)
	}
	return reply
}

func (b bot) ask(text string) report.Reply {
	b.t.Helper()
	return b.handle(dispatch.Request{Caller: lead, Text: text, Yes: true})
}

func (b bot) ended(id string) *report.Run {
	b.t.Helper()
	b.must(b.Dispatcher.Wait(b.t.Context(), id))
	return b.ask("status " + id).Run
}

// is compares values, as fmt.Sprintln writes them.
func (b bot) is(want string, got ...any) {
	b.t.Helper()
	if text := strings.TrimSpace(fmt.Sprintln(got...)); text != want {
		b.t.Errorf("\n got %s\nwant %s", text, want)
	}
}

// writeFixture leaves what kill -9 would, in a bot that has used every table.
func writeFixture(b bot, path string) {
	ctx := b.t.Context()
	b.ended(b.handle(keyed).Run.ID)
	b.ended(b.handle(dispatch.Request{
		Caller: lead, Text: "run sales with day = 1995-03-02, amount = -1", Conversation: thread.Conversation(), Place: &thread,
	}).Run.ID)
	b.ended(b.ask("backfill sales from 1995-03-03 to 1995-03-04").Backfill.ID) // runs 3 to 5
	b.ask("resume sales")
	b.handle(dispatch.Request{Caller: analyst, Text: "reload 2"})
	b.must(mailbox.Of(b.Dispatcher).Receive(ctx, mail.Incoming{Key: "event", At: time.Now().UTC(), Kind: mail.Typed, Place: thread, Text: "status"}))
	posted := mail.Posted{Channel: "C1", TS: "1.2"}
	b.must(mailbox.Of(b.Dispatcher).Save(ctx, mail.Batch{
		Notices: []mail.Notice{{Place: thread, Posted: &posted, Reply: &mail.Reply{Message: mail.Message{Text: "owed"}}}},
		Incidents: []mail.Incident{{ID: "sales/1", Job: "sales", Run: "2", Headline: "negative amount", Posted: &posted,
			Days: map[string]time.Time{"1995-03-02": time.Now().UTC()}}},
	}))
	reached, _ := b.Hold("INSERT INTO silver")
	b.ask("run sales with day = 1995-03-05")
	b.ask("run sales with day = 1995-03-06, amount = 7")
	<-reached

	var packed bytes.Buffer
	packer := gzip.NewWriter(&packed)
	b.must(b.Dispatcher.Backup(dispatch.Caller{Name: config.Operator, Via: coretest.ViaCLI}, packer))
	b.must(packer.Close())
	b.must(os.WriteFile(path, packed.Bytes(), 0o644))
}

func (b bot) restore(path string) {
	b.Stop()
	packed, err := os.ReadFile(path)
	b.must(err)
	unpacker, err := gzip.NewReader(bytes.NewReader(packed))
	b.must(err)
	content, err := io.ReadAll(unpacker)
	b.must(err)
	b.must(os.WriteFile(filepath.Join(b.Config.DataDir, store.FileName), content, 0o600))
	b.Open(core.Serving)
}

func TestAStoreOfEveryFormatOpensWhole(t *testing.T) {
	if *newFixture != "" {
		writeFixture(start(t), *newFixture)
	}
	paths, err := filepath.Glob("testdata/format-*.db.gz")
	if err != nil || len(paths) == 0 {
		t.Fatal("there is no store to open", err)
	}
	for _, path := range paths {
		t.Run(filepath.Base(path), func(t *testing.T) {
			b := start(t)
			b.restore(path)
			b.hasItsRuns()
			b.hasItsRequests()
			b.hasItsMail()
			b.is("8", b.ask("run sales").Run.ID)
		})
	}
}

func (b bot) hasItsRuns() {
	good, failed, cutOff, queued := b.ended("1"), b.ended("2"), b.ended("6"), b.ended("7")
	b.is("completed lead via api 10 1 inserted", good.Status, good.Trigger, good.Tasks[0].Output["top"], good.Tasks[0].Statements[1].Detail)
	b.is("Failed at dq negative amount [gold] upstream_failed", failed.Summary, failed.Failure.Message, failed.StaleTables, failed.Tasks[2].SkipReason)
	b.is("outcome_unknown 1", cutOff.Failure.Class, b.Sent("INSERT INTO silver"))
	b.is("completed 7", queued.Status, queued.Tasks[0].Output["top"])
	b.is("true", strings.Contains(cutOff.Tables[1].Text, "run 5"))
	b.is("2 failed runs of sales, newest first.", b.ask("runs sales failed").Text)

	backfill := b.ask("status b1").Backfill
	b.is("completed 2 loaded 5", backfill.Status, report.Tally(backfill.Days), backfill.ClosingRun)
	b.is("4 loaded, 2 failed", report.Tally(report.ResultOf[report.DaysResult](b.ask("days sales from 1995-03-01 to 1995-03-06")).Days.Days))
}

func (b bot) hasItsRequests() {
	again := b.handle(keyed)
	b.is("1 lead", again.Run.ID, again.FirstBy)
	b.is("2", b.handle(dispatch.Request{Caller: lead, Text: "status", Conversation: thread.Conversation()}).Run.ID)

	entries := report.ResultOf[report.AuditList](b.handle(dispatch.Request{Caller: lead, Command: &command.Command{Verb: command.Audit, User: "analyst"}})).Audit
	b.is("1 reload 2 confirm", len(entries), entries[0].Text, entries[0].Outcome)
	// The proposal lapses some hours after the store is written. Both answers show that it was read.
	decision := b.Dispatcher.Decide(b.t.Context(), dispatch.Request{Caller: lead}, "p1", false)
	if !strings.Contains(decision.Text, "declined `reload 2`") && !strings.Contains(decision.Text, "expired at") {
		b.t.Errorf("the proposal: %s", decision.Text)
	}

	b.must(b.Dispatcher.View(func(tx *store.Tx) error {
		schedule, _ := store.Schedules.Get(tx, "sales")
		b.is("true 1 false", schedule.Enabled, len(schedule.Crons), schedule.Through.IsZero())
		return nil
	}))
}

func (b bot) hasItsMail() {
	b.must(mailbox.Of(b.Dispatcher).Receive(b.t.Context(), mail.Incoming{Key: "event"}))
	messages, err := mailbox.Of(b.Dispatcher).InboxAfter("")
	b.must(err)
	b.is("1 status {C1 1.2 U1}", len(messages), messages[0].Text, messages[0].Place)

	notices, err := mailbox.Of(b.Dispatcher).NoticesAfter("")
	b.must(err)
	b.is("2 owed 1.2", notices[0].Subject, notices[1].Reply.Message.Text, notices[1].Posted.TS)

	incidents, err := mailbox.Of(b.Dispatcher).Incidents()
	b.must(err)
	b.is("negative amount [1995-03-02]", incidents[0].Headline, slices.Collect(maps.Keys(incidents[0].Days)))
}
