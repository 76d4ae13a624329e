package trigger_test

import (
	"fmt"
	"log/slog"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"medallion-bot/internal/core"
	"medallion-bot/internal/dispatch"
	"medallion-bot/internal/report"
	"medallion-bot/internal/trigger"
	"medallion-bot/internal/trigger/watch"
)

const (
	byDay    = "parameters: {day: {type: date, required: true}}"
	byRegion = "parameters: {day: {type: date, required: true}, region: {type: string, required: true}}"
	readsDay = "SELECT {{ params.day }}"
	readsAll = "SELECT {{ params.day }}, {{ params.region }}"
)

func TestAfterWaitsForAllItsJobsOnOneDay(t *testing.T) {
	w := newWorld(t, "", map[string]string{
		"crm": spec(byDay, readsDay), "erp": spec(byRegion, readsAll, "SELECT 1"),
		"gold": spec(byRegion+"\ntriggers: [{type: after, jobs: [CRM, erp]}]", readsAll),
		"mail": spec("triggers: [{type: after, jobs: [gold]}]", "SELECT {{ run_date }}"),
	})
	w.do("run crm day=2026-01-01", "run erp day=2026-01-01 region=de")
	w.ran("gold")
	w.do("resume gold", "resume mail", "run crm day=2026-01-02", "run erp day=2026-01-03 region=de", "run erp day=2026-01-02 region=de only t0")
	w.ran("gold")
	w.do("run erp day=2026-01-02 region=de", "run erp day=2026-01-02 region=fr")
	_, release := w.Hold("2026-01-02") // so that mail's trigger sees both of gold's runs at once
	w.tick()
	release()
	w.ran("gold", "2026-01-02 de", "2026-01-02 fr")
	w.crash()
	w.ran("mail", "2026-01-02") // it has no region, so the two are the same work
	w.do("run crm day=2026-01-03")
	w.ran("gold", "2026-01-02 de", "2026-01-02 fr", "2026-01-03 de")
	w.do("pause gold", "run crm day=2026-01-03", "resume gold")
	w.ran("gold", "2026-01-02 de", "2026-01-02 fr", "2026-01-03 de")
	if shown := report.ResultOf[report.JobResult](w.send("show gold")).Schedule; !shown.Enabled || shown.Words != "After CRM and erp" {
		t.Errorf("show has %+v", shown)
	}
}

func TestARepairUpstreamCountsAndSoDoesARunWithNoServer(t *testing.T) {
	w := newWorld(t, "", map[string]string{
		"up":   spec(byDay, readsDay, "SELECT * FROM needed"),
		"down": spec(byDay+"\ntriggers: [{type: after, jobs: [up]}]", readsDay),
	})
	w.do("resume down", "run up day=2026-01-01")
	w.ran("down")
	w.sql("CREATE TABLE needed (a INT)")
	w.do("rerun 1")
	w.ran("down", "2026-01-01")
	w.Stop()
	w.Open(core.OnDemand)
	w.do("reload 3", "run up day=2026-01-02")
	w.crash()
	w.ran("down", "2026-01-01", "2026-01-01", "2026-01-02")
}

func TestEventsDuringARunAreFoldedByDay(t *testing.T) {
	w := newWorld(t, "", map[string]string{
		"up":   spec(byDay, readsDay),
		"down": spec(byDay+"\ntriggers: [{type: after, jobs: [up]}]", readsDay+" AS held"),
	})
	w.do("resume down")
	reached, release := w.Hold("held")
	for i, day := range []string{"01", "01", "02", "01", "02", "01"} {
		w.await(w.send("run up day=2026-01-" + day).Run.ID)
		if w.tick(); i == 0 {
			<-reached
		}
	}
	release()
	w.ran("down", "2026-01-01", "2026-01-01", "2026-01-02")
}

// await returns once a run has ended, whatever else is running.
func (w *world) await(id string) {
	ended := make(chan struct{}, 1)
	defer w.Dispatcher.Subscribe(func(change dispatch.Change) {
		if change.ID == id && change.Ended {
			ended <- struct{}{}
		}
	})()
	if !w.send("status " + id).Run.Status.Ended() {
		<-ended
	}
}

func TestAfterWaitsForASiblingThatIsLoadingTheDayAgain(t *testing.T) {
	w := newWorld(t, "", map[string]string{
		"a": spec(byDay, readsDay), "b": spec(byDay, readsDay+" AS held"),
		"down": spec(byDay+"\ntriggers: [{type: after, jobs: [a, b]}]", readsDay),
	})
	w.do("run b day=2026-01-01", "resume down")
	_, release := w.Hold("held")
	w.send("run b day=2026-01-01")
	w.await(w.send("run a day=2026-01-01").Run.ID)
	w.tick()
	w.count("down", 0)
	release()
	w.ran("down", "2026-01-01")
}

func TestAJobThatReadsNoDateCountsForEarlierDays(t *testing.T) {
	w := newWorld(t, "", map[string]string{
		"facts": spec(byDay, readsDay), "names": spec("", "SELECT 1"),
		"down": spec(byDay+"\ntriggers: [{type: after, jobs: [facts, names]}]", readsDay),
	})
	w.do("resume down", "run facts day=2026-01-01")
	w.ran("down")
	w.do("run names", "run facts day=2026-01-02")
	w.ran("down", "2026-01-01", "2026-01-02")
}

func TestABackfillCarriesItsDaysOnceTheyAreChecked(t *testing.T) {
	w := newWorld(t, "", map[string]string{
		"up": spec("", "INSERT INTO days VALUES ({{ run_date }})") + "    - {name: dq, type: sql, datasource: warehouse, depends_on: [t0], backfill: once, " +
			"statements: [\"SELECT assert_true(count(*) = 0, 'bad') FROM days WHERE day = 'bad'\"]}\n",
		"down": spec("triggers: [{type: after, jobs: [up]}]", "SELECT {{ run_date }}"),
	})
	w.sql("CREATE TABLE days AS SELECT 'bad' AS day")
	w.do("resume down", "backfill up from 2026-01-01 to 2026-01-03")
	w.ran("down")
	w.crash()
	w.sql("DELETE FROM days WHERE day = 'bad'")
	w.ran("down")
	w.do("rerun b1")
	w.ran("down", "2026-01-01", "2026-01-02", "2026-01-03")
}

func TestAValueThatTheFollowerRefusesIsReportedOnce(t *testing.T) {
	w := newWorld(t, "", map[string]string{
		"up":   spec(byRegion, readsAll),
		"down": spec("parameters: {region: {type: string, enum: [de], default: de}}\ntriggers: [{type: after, jobs: [up]}]", "SELECT {{ params.region }}"),
	})
	w.do("resume down", "run up day=2026-01-01 region=fr")
	w.ran("down")
	w.audited("after", `"fr" is not allowed`)
}

func TestATriggerAddedToAResumedJobIgnoresThePast(t *testing.T) {
	w := newWorld(t, "", map[string]string{"up": spec(byDay, readsDay), "down": spec(`triggers: [{type: schedule, cron: "0 3 * * *"}]`, "SELECT 1")})
	w.do("resume down", "run up day=2026-01-01")
	w.ran("down")
	w.WriteJob("down", jobFile("down", spec("triggers: [{type: after, jobs: [up]}]", "SELECT 1")))
	w.do("run up day=2026-01-02")
	w.ran("down", "2026-01-02")
}

// A trigger that is added counts from the last listing of the jobs, so that listing must not stay older than a run's end for long.
func TestALookThatSkipsTheListingComesBackForIt(t *testing.T) {
	w := newWorld(t, "", nil)
	for _, kind := range trigger.Followers {
		watcher := kind.Watch(watch.Bot{Dispatcher: w.Dispatcher, Log: slog.New(slog.DiscardHandler), Lag: time.Hour})
		now := time.Now().Add(2 * time.Hour)
		for _, listed := range []bool{true, false} {
			if next, err := watcher.Tick(t.Context(), now); err != nil || next.After(now) != listed {
				t.Errorf("%s, after a look that listed the jobs (%v): the next is in %v, %v", kind.Name, listed, next.Sub(now), err)
			}
		}
	}
}

func TestTriggersThatDoNotLoad(t *testing.T) {
	faults := map[string][2]string{
		"self": {"triggers: [{type: after, jobs: [self]}]", "self.yaml:5: These triggers would fire each other for ever: self → self."},
		"ring-a": {"triggers: [{type: after, jobs: [ring-b]}]",
			"ring-a.yaml:5: These triggers would fire each other for ever: ring-a → the table s.ring_a → ring-b → ring-a."},
		"ring-b":   {"\ntriggers: [{type: table, tables: [S.ring_a]}]", "ring-b.yaml:6: These triggers"},
		"stranger": {"triggers: [{type: after, jobs: [suond]}]", `stranger.yaml:5: There is no job "suond" to follow. Did you mean`},
		"needy":    {byDay + "\ntriggers: [{type: after, jobs: [sound]}]", `needy.yaml:6: The parameter "day" has no default`},
		"none":     {"triggers: [{type: after, jobs: []}]", `none.yaml:5: `},
		"twice":    {"triggers: [{type: after, jobs: [sound, Sound]}]", "listed twice"},
		"table":    {byDay + "\ntriggers: [{type: table, tables: [a.b]}]", "table.yaml:6: A table trigger gives no parameters"},
		"name":     {"triggers: [{type: table, tables: ['a b']}]", "is not a table name"},
		"source":   {"triggers: [{type: table, tables: [a], datasource: nope}]", `no datasource "nope"`},
		"glob":     {"triggers: [{type: files, files: 'in/[a.csv'}]", "is not a glob"},
		"url":      {"triggers: [{type: files, files: 'https://example.com/a.csv'}]", "s3://BUCKET/GLOB"},
		"rounds":   {"triggers: [{type: continuous}, {type: continuous}]", "already has a continuous"},
		"pause":    {"triggers: [{type: continuous, pause_seconds: -1}]", "pause.yaml:5: "},
		"late":     {"deadline: {cron: '0 6 * * *', timezone: Mars}", `late.yaml:5: "Mars" is not a time zone`},
		"no-cron":  {"deadline: {timezone: UTC}", `"cron"`},
	}
	specs := map[string]string{"sound": spec("", "SELECT 1"), "behind": spec("triggers: [{type: after, jobs: [ring-a, late]}]", "SELECT 1")}
	for name, fault := range faults {
		specs[name] = spec(fault[0], "CREATE TABLE db.s.\""+strings.ReplaceAll(name, "-", "_")+"\" AS SELECT 1")
	}
	w := newWorld(t, "", specs)
	for name, fault := range faults {
		if _, err := w.Jobs.Find(name); err == nil || !strings.Contains(err.Error(), fault[1]) {
			t.Errorf("%s: %v, want %q", name, err, fault[1])
		}
	}
	if _, err := w.Jobs.Find("behind"); err != nil {
		t.Errorf("a job that follows a broken one: %v", err)
	}
	w.WriteJob("ring-b", jobFile("ring-b", spec("", "SELECT 1")))
	if _, err := w.Jobs.Find("ring-a"); err != nil {
		t.Errorf("once the circle is broken: %v", err)
	}
}

func TestResumeNamesTheDaysThatAFollowerMissed(t *testing.T) {
	w := newWorld(t, "", map[string]string{"up": spec(byRegion, readsAll), "down": spec(byRegion+"\ntriggers: [{type: after, jobs: [UP]}]", readsAll)})
	w.do("resume down", "pause down", "backfill up from 2026-01-01 to 2026-01-03 with region = de", "run down day=2026-01-01 region=de")
	reply := w.send("resume down")
	if !strings.Contains(reply.Text, "completed for 2026-01-02, 2026-01-03.") || len(reply.Actions) != 1 {
		t.Fatalf("%s %v", reply.Text, reply.Actions)
	}
	w.do(reply.Actions[0].Command.String())
	w.ran("down", "2026-01-01 de", "2026-01-02 de", "2026-01-03 de")
	w.do("pause down", "run up day=2026-01-05 region=de", "run up day=2026-01-07 region=de")
	if reply = w.send("resume down"); !strings.Contains(reply.Text, "2026-01-05, 2026-01-07.") || len(reply.Actions) != 0 {
		t.Errorf("with a day between that up lacks: %s %v", reply.Text, reply.Actions)
	}
}

func TestSiblingsThatEndInTheWatchersOwnCommitStartOneRun(t *testing.T) {
	w := newWorld(t, "", map[string]string{
		"a": spec(byDay, readsDay), "b": spec(byDay, readsDay+" AS held"),
		"down": spec(byDay+"\ntriggers: [{type: after, jobs: [a, b]}]", readsDay),
	})
	w.do("resume down")
	var days []string
	for i := range 25 {
		day := fmt.Sprintf("2026-01-%02d", i+1)
		days = append(days, day)
		reached, release := w.Hold("held")
		id := w.send("run b day=" + day).Run.ID
		<-reached
		w.await(w.send("run a day=" + day).Run.ID)
		var ended atomic.Bool
		go func() { release(); _ = w.Dispatcher.Wait(t.Context(), id); ended.Store(true) }()
		for !ended.Load() {
			w.tick()
		}
		w.settle()
	}
	w.ran("down", days...)
}
