package chat_test

import (
	"context"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"net/url"
	"regexp"
	"strings"
	"testing"
	"time"

	"medallion-bot/internal/chat/mailbox"
	"medallion-bot/internal/command"
	"medallion-bot/internal/mail"
	"medallion-bot/internal/sqltext"
	"medallion-bot/internal/testrig/slackfake"
	"medallion-bot/internal/web"
)

// regional fails for each region in the table closed, with an error that quotes a row.
var regional = jobFile("regional", "  tasks:\n"+task("load", "", "CREATE TABLE IF NOT EXISTS closed (region TEXT)",
	"SELECT DATE {{ params.day }}, error('closed by ' || reverse('adlez')) FROM closed WHERE region = {{ params.region }}"))

func (w *world) sql(statements ...string) {
	w.WriteJob("once", jobFile("once", "  tasks:\n"+task("once", "", statements...)))
	w.unattended(runOn("once", ""))
}

func inRegion(region, day string) command.Command {
	c := runOn("regional", day)
	c.Parameters["region"] = sqltext.TextValue(region)
	return c
}

func (w *world) closeRegions() {
	w.WriteJob("regional", regional)
	w.sql("CREATE TABLE closed AS SELECT unnest(['DE', 'ES']) AS region")
}

func TestAnIncidentGoesBySlice(t *testing.T) {
	inWorld(t, signedHTTP, func(w *world) {
		w.closeRegions()
		w.unattended(inRegion("DE", badDay))
		w.unattended(inRegion("ES", badDay))
		w.unattended(inRegion("FR", badDay))
		backfill := command.Command{Verb: command.Backfill, Job: "regional", From: badDay, To: badDay}
		backfill.Parameters = sqltext.Values{"region": sqltext.TextValue("IT")}
		w.unattended(backfill)
		root := w.roots(data, 1)[0]
		w.shows(root, "!Resolved")
		w.thread(root.TS, 1)

		w.sql("DELETE FROM closed")
		w.WriteJob("regional", strings.Replace(regional, "spec:\n", "spec:\n  parameters: {added: 1}\n", 1))
		w.unattended(inRegion("ES", badDay))
		w.shows(w.thread(root.TS, 2)[1], "Still failed: "+badDay+" with region = DE")
		backfill.Parameters["region"] = sqltext.TextValue("DE")
		w.unattended(backfill)
		w.shows(w.roots(data, 1)[0], "Resolved")
		w.incidents(0)
	})
}

func TestAnIncidentOfTheFirstReleaseGainsItsSlices(t *testing.T) {
	inWorld(t, signedHTTP, func(w *world) {
		w.closeRegions()
		w.unattended(inRegion("DE", badDay))
		w.unattended(inRegion("ES", nextDay))
		w.stop()
		stored, _ := mailbox.Of(w.Dispatcher).Incidents()
		old := stored[0]
		old.Slices, old.Days, old.Headline, old.Signature = nil, map[string]time.Time{}, "closed by zelda", "load 1 closed by zelda"
		for _, run := range w.runs("regional", 2) {
			old.Days[run.Day] = run.FinishedAt
		}
		if err := mailbox.Of(w.Dispatcher).Save(w.t.Context(), mail.Batch{Incidents: []mail.Incident{old}}); err != nil {
			w.t.Fatal(err)
		}
		w.restart()

		w.unattended(inRegion("DE", badDay))
		w.sql("DELETE FROM closed")
		w.unattended(inRegion("DE", badDay))
		w.unattended(inRegion("DE", nextDay))
		w.shows(w.roots(data, 1)[0], "!Resolved")
		w.unattended(inRegion("ES", nextDay))
		w.shows(w.roots(data, 1)[0], "Resolved", "!zelda")
	})
}

func TestAnEnginesTextReachesSlackOnlyForAnAdminWhoAsks(t *testing.T) {
	overBoth(t, func(w *world) {
		w.closeRegions()
		w.unattended(inRegion("DE", badDay))
		root := w.roots(data, 1)[0]
		w.shows(root, "22000", "explain 2")
		w.ask(analyst, "explain 2")
		w.exactly(0, w.slack.Private(analyst))

		heal := w.slack.Inject(slackfake.Fault{Method: "chat.postEphemeral", Status: http.StatusServiceUnavailable})
		w.send(w.slack.Say(lead, data, root.TS, "explain"))
		var stored strings.Builder
		if err := w.Dispatcher.Backup(operator, &stored); err != nil || strings.Contains(stored.String(), "for you alone") {
			w.t.Errorf("the private reply is in the store: %v", err)
		}
		heal()
		w.pass(time.Minute)
		w.shows(w.exactly(1, w.slack.Private(lead))[0], "closed by zelda")
		w.WriteJob("loose", jobFile("loose", "  tasks:\n"+
			`    - {name: try, type: sql, datasource: warehouse, on_error: continue, statements: ["CREATE TABLE n AS SELECT reverse('adlez')::INT"]}`))
		w.unattended(runOn("loose", ""))
		w.ask(lead, "explain loose")
		w.shows(w.exactly(2, w.slack.Private(lead))[1], "Statement 1 of try failed", "zelda")
		if all := transcript(w.slack.Posts(data)); strings.Contains(all, "zelda") {
			w.t.Error(all)
		}
	})
}

func TestWarningsOfAnUnattendedRunArePostedAndFolded(t *testing.T) {
	const tasks = `  tasks:
    - {name: watch, type: drift, datasource: warehouse, query: "SELECT max(n) AS sales FROM measured WHERE DATE {{ params.day }} IS NOT NULL"}
`
	inWorld(t, signedHTTP, func(w *world) {
		w.WriteJob("watched", jobFile("watched", "  notify: {mention: [on-call]}\n"+tasks))
		w.WriteJob("quiet", jobFile("quiet", "  notify: {events: [failure]}\n"+tasks))
		measure := func(n string) {
			w.sql("CREATE OR REPLACE TABLE measured AS SELECT " + n + " AS n")
			w.unattended(runOn("watched", badDay))
			w.unattended(runOn("quiet", badDay))
		}
		for range 5 {
			measure("1")
		}
		w.roots(data, 0)
		measure("10000")
		root := w.roots(data, 1)[0]
		if w.shows(root, "Completed with warnings", "watched", "watch: ", "sales"); len(root.Pings()) != 1 {
			w.t.Error("it pings", root.Pings())
		}
		w.restart()
		measure("90000")
		again := w.thread(root.TS, 1)[0]
		if w.shows(again, "Warned again"); len(again.Pings()) > 0 {
			w.t.Error("it pings anew")
		}

		w.WriteJob("watched", jobFile("watched", "  tasks:\n"+task("watch", "", "SELECT DATE {{ params.day }}")))
		w.unattended(runOn("watched", nextDay))
		w.shows(w.roots(data, 1)[0], "!Resolved")
		w.thread(root.TS, 1)
		w.incidents(0)

		w.WriteJob("loose", jobFile("loose", "  tasks:\n"+
			`    - {name: try, type: sql, datasource: warehouse, on_error: continue, statements: ["DELETE FROM nowhere", "SELECT DATE {{ params.day }}"]}`))
		w.unattended(command.Command{Verb: command.Backfill, Job: "loose", From: badDay, To: nextDay})
		w.shows(w.roots(data, 2)[1], "back-fill b1", badDay+" · try: Statement 1 failed", nextDay+" · try")
		w.drained()
	})
}

func TestAWebSessionHasTheRoleThatSlackGivesNow(t *testing.T) {
	inWorld(t, signedHTTP, func(w *world) {
		pages := web.New(w.Dispatcher, "", slog.New(slog.DiscardHandler))
		var cookies []*http.Cookie
		request := func(want int, method, path string, form url.Values) {
			w.t.Helper()
			r, reply := httptest.NewRequest(method, path, strings.NewReader(form.Encode())), httptest.NewRecorder()
			r.Header.Set("Content-Type", "application/x-www-form-urlencoded")
			for _, cookie := range cookies {
				r.AddCookie(cookie)
			}
			if pages.ServeHTTP(reply, r); reply.Code != want {
				w.t.Fatalf("%s %s: %d, want %d", method, path, reply.Code, want)
			}
			cookies = append(cookies, (&http.Response{Header: reply.Header()}).Cookies()...)
		}
		w.ask(member, "login")
		token := regexp.MustCompile(`token=(\w+)`).FindStringSubmatch(w.exactly(1, w.slack.Private(member))[0].Shown())[1]
		request(http.StatusSeeOther, "POST", "/login", url.Values{"link": {token}})
		request(http.StatusOK, "GET", "/audit", nil)

		heal := w.slack.Inject(unavailable)
		run := url.Values{"verb": {"run"}, "job": {"quick"}}
		request(http.StatusServiceUnavailable, "POST", "/do", run)
		heal()

		w.slack.SetGroup(onCall)
		request(http.StatusForbidden, "POST", "/do", run)
		request(http.StatusForbidden, "GET", "/audit", nil)
		w.runs("quick", 0)
		w.slack.SetGroup(onCall, member)
		request(http.StatusSeeOther, "POST", "/do", run)
		w.settle()
	})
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

func TestAPanicEndsOneMessageOrNoticeAlone(t *testing.T) {
	for name, c := range map[string]struct {
		message string
		fault   slackfake.Fault
		request string
	}{
		"a message": {"will not say who", slackfake.Fault{Method: "users.info", Error: "user_not_found"}, "jobs"},
		"a notice":  {"picture did not reach", slackfake.Fault{Method: "files.getUploadURLExternal", Error: "missing_scope"}, "timeline 1"},
	} {
		t.Run(name, func(t *testing.T) {
			inWorld(t, socketMode, func(w *world) {
				w.unattended(runOn("quick", ""))
				w.panicAt = c.message
				w.restart()
				heal := w.slack.Inject(c.fault)
				root := w.ask(lead, c.request)
				replies := w.slack.Replies(data, root)
				w.shows(replies[len(replies)-1], "Something went wrong inside the bot")
				w.drained()
				w.restart()
				w.settle()
				heal()
				w.shows(w.thread(w.ask(second, "jobs"), 1)[0], "quick")
				if n := strings.Count(w.log.text.String(), "panic contained"); n != 1 {
					w.t.Errorf("%d panics were logged", n)
				}
			})
		})
	}
}
