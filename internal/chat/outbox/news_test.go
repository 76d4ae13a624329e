package outbox_test

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"medallion-bot/internal/chat/mailbox"
	"medallion-bot/internal/command"
	"medallion-bot/internal/mail"
	"medallion-bot/internal/sqltext"
	. "medallion-bot/internal/testrig/chattest"
	"medallion-bot/internal/testrig/slackfake"
)

// regional fails for each region in the table closed, with an error that quotes a row.
var regional = JobFile("regional", "  tasks:\n"+Task("load", "", "CREATE TABLE IF NOT EXISTS closed (region TEXT)",
	"SELECT DATE {{ params.day }}, error('closed by ' || reverse('adlez')) FROM closed WHERE region = {{ params.region }}"))

func runSQL(w *World, statements ...string) {
	w.WriteJob("once", JobFile("once", "  tasks:\n"+Task("once", "", statements...)))
	w.Unattended(RunOn("once", ""))
}

func inRegion(region, day string) command.Command {
	c := RunOn("regional", day)
	c.Parameters["region"] = sqltext.TextValue(region)
	return c
}

func closeRegions(w *World) {
	w.WriteJob("regional", regional)
	runSQL(w, "CREATE TABLE closed AS SELECT unnest(['DE', 'ES']) AS region")
}

func TestAnIncidentGoesBySlice(t *testing.T) {
	InWorld(t, SignedHTTP, func(w *World) {
		closeRegions(w)
		w.Unattended(inRegion("DE", BadDay))
		w.Unattended(inRegion("ES", BadDay))
		w.Unattended(inRegion("FR", BadDay))
		backfill := command.Command{Verb: command.Backfill, Job: "regional", From: BadDay, To: BadDay}
		backfill.Parameters = sqltext.Values{"region": sqltext.TextValue("IT")}
		w.Unattended(backfill)
		root := w.Roots(Data, 1)[0]
		w.Shows(root, "!Resolved")
		w.Thread(root.TS, 1)

		runSQL(w, "DELETE FROM closed")
		w.WriteJob("regional", strings.Replace(regional, "spec:\n", "spec:\n  parameters: {added: 1}\n", 1))
		w.Unattended(inRegion("ES", BadDay))
		w.Shows(w.Thread(root.TS, 2)[1], "Still failed: "+BadDay+" with region = DE")
		backfill.Parameters["region"] = sqltext.TextValue("DE")
		w.Unattended(backfill)
		w.Shows(w.Roots(Data, 1)[0], "Resolved")
		w.Incidents(0)
	})
}

func TestAnIncidentOfTheFirstReleaseGainsItsSlices(t *testing.T) {
	InWorld(t, SignedHTTP, func(w *World) {
		closeRegions(w)
		w.Unattended(inRegion("DE", BadDay))
		w.Unattended(inRegion("ES", NextDay))
		w.StopChat()
		stored, _ := mailbox.Of(w.Dispatcher).Incidents()
		old := stored[0]
		old.Slices, old.Days, old.Headline, old.Signature = nil, map[string]time.Time{}, "closed by zelda", "load 1 closed by zelda"
		for _, run := range w.Runs("regional", 2) {
			old.Days[run.Day] = run.FinishedAt
		}
		if err := mailbox.Of(w.Dispatcher).Save(w.T.Context(), mail.Batch{Incidents: []mail.Incident{old}}); err != nil {
			w.T.Fatal(err)
		}
		w.RestartAll()

		w.Unattended(inRegion("DE", BadDay))
		runSQL(w, "DELETE FROM closed")
		w.Unattended(inRegion("DE", BadDay))
		w.Unattended(inRegion("DE", NextDay))
		w.Shows(w.Roots(Data, 1)[0], "!Resolved")
		w.Unattended(inRegion("ES", NextDay))
		w.Shows(w.Roots(Data, 1)[0], "Resolved", "!zelda")
	})
}

func TestAnEnginesTextReachesSlackOnlyForAnAdminWhoAsks(t *testing.T) {
	OverBoth(t, func(w *World) {
		closeRegions(w)
		w.Unattended(inRegion("DE", BadDay))
		root := w.Roots(Data, 1)[0]
		w.Shows(root, "22000", "explain 2")
		w.Ask(Analyst, "explain 2")
		w.Exactly(0, w.Slack.Private(Analyst))

		heal := w.Slack.Inject(slackfake.Fault{Method: "chat.postEphemeral", Status: http.StatusServiceUnavailable})
		w.Send(w.Slack.Say(Lead, Data, root.TS, "explain"))
		var stored strings.Builder
		if err := w.Dispatcher.Backup(Operator, &stored); err != nil || strings.Contains(stored.String(), "for you alone") {
			w.T.Errorf("the private reply is in the store: %v", err)
		}
		heal()
		w.Pass(time.Minute)
		w.Shows(w.Exactly(1, w.Slack.Private(Lead))[0], "closed by zelda")
		w.WriteJob("loose", JobFile("loose", "  tasks:\n"+
			`    - {name: try, type: sql, datasource: warehouse, on_error: continue, statements: ["CREATE TABLE n AS SELECT reverse('adlez')::INT"]}`))
		w.Unattended(RunOn("loose", ""))
		w.Ask(Lead, "explain loose")
		w.Shows(w.Exactly(2, w.Slack.Private(Lead))[1], "Statement 1 of try failed", "zelda")
		if all := Transcript(w.Slack.Posts(Data)); strings.Contains(all, "zelda") {
			w.T.Error(all)
		}
	})
}

func TestWarningsOfAnUnattendedRunArePostedAndFolded(t *testing.T) {
	const tasks = `  tasks:
    - {name: watch, type: drift, datasource: warehouse, query: "SELECT max(n) AS sales FROM measured WHERE DATE {{ params.day }} IS NOT NULL"}
`
	InWorld(t, SignedHTTP, func(w *World) {
		w.WriteJob("watched", JobFile("watched", "  notify: {mention: [on-call]}\n"+tasks))
		w.WriteJob("quiet", JobFile("quiet", "  notify: {events: [failure]}\n"+tasks))
		measure := func(n string) {
			runSQL(w, "CREATE OR REPLACE TABLE measured AS SELECT "+n+" AS n")
			w.Unattended(RunOn("watched", BadDay))
			w.Unattended(RunOn("quiet", BadDay))
		}
		for range 5 {
			measure("1")
		}
		w.Roots(Data, 0)
		measure("10000")
		root := w.Roots(Data, 1)[0]
		if w.Shows(root, "Completed with warnings", "watched", "watch: ", "sales"); len(root.Pings()) != 1 {
			w.T.Error("it pings", root.Pings())
		}
		w.RestartAll()
		measure("90000")
		again := w.Thread(root.TS, 1)[0]
		if w.Shows(again, "Warned again"); len(again.Pings()) > 0 {
			w.T.Error("it pings anew")
		}

		w.WriteJob("watched", JobFile("watched", "  tasks:\n"+Task("watch", "", "SELECT DATE {{ params.day }}")))
		w.Unattended(RunOn("watched", NextDay))
		w.Shows(w.Roots(Data, 1)[0], "!Resolved")
		w.Thread(root.TS, 1)
		w.Incidents(0)

		w.WriteJob("loose", JobFile("loose", "  tasks:\n"+
			`    - {name: try, type: sql, datasource: warehouse, on_error: continue, statements: ["DELETE FROM nowhere", "SELECT DATE {{ params.day }}"]}`))
		w.Unattended(command.Command{Verb: command.Backfill, Job: "loose", From: BadDay, To: NextDay})
		w.Shows(w.Roots(Data, 2)[1], "back-fill b1", BadDay+" · try: Statement 1 failed", NextDay+" · try")
		w.Drained()
	})
}
