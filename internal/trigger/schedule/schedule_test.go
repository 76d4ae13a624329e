package schedule_test

import (
	"context"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"medallion-bot/internal/config"
	"medallion-bot/internal/dispatch"
	"medallion-bot/internal/report"
	"medallion-bot/internal/store"
	"medallion-bot/internal/testrig/coretest"
	"medallion-bot/internal/trigger/schedule"
)

var operator = dispatch.Caller{Name: config.Operator, Role: config.Admin, Via: coretest.ViaCLI}

type bench struct {
	*coretest.Bot
	t     *testing.T
	clock *schedule.Clock
}

func nightly(trigger, statement string) string {
	return fmt.Sprintf(`apiVersion: qry.dev/v1
kind: Job
metadata: {name: nightly}
spec:
  triggers: [{type: schedule, %s}]
  tasks: [{name: load, type: sql, datasource: warehouse, statements: [%q]}]
`, trigger, statement)
}

func at(text string) time.Time {
	t, err := time.Parse("2006-01-02 15:04", text)
	if err != nil {
		panic(err)
	}
	return t
}

// start switches a schedule on, and has its slots dealt with up to a time of the test's choosing.
func start(t *testing.T, trigger, through string) *bench {
	t.Parallel()
	b := &bench{Bot: coretest.Start(t, "", map[string]string{"nightly": nightly(trigger, "SELECT DATE {{ run_date }}")}), t: t}
	b.ask("resume nightly")
	if err := b.Dispatcher.Commit(t.Context(), func(c dispatch.Commit) error {
		state, _ := store.Schedules.Get(c.Tx, "nightly")
		state.Through = at(through)
		store.Schedules.Put(c.Tx, "nightly", state)
		return nil
	}); err != nil {
		t.Fatal(err)
	}
	b.startAt(through)
	return b
}

func (b *bench) startAt(now string) {
	b.clock = &schedule.Clock{Dispatcher: b.Dispatcher, Log: slog.New(slog.DiscardHandler), Started: at(now)}
}

func (b *bench) ask(text string) report.Reply {
	b.t.Helper()
	reply := b.Dispatcher.Handle(b.t.Context(), dispatch.Request{Caller: operator, Text: text})
	if reply.Code != "" {
		b.t.Fatalf("%s: %s", text, reply.Text)
	}
	return reply
}

func (b *bench) tick(now time.Time) {
	b.t.Helper()
	if _, err := b.clock.Tick(b.t.Context(), now); err != nil {
		b.t.Fatal(err)
	}
	if err := b.Drain(b.t.Context()); err != nil {
		b.t.Fatal(err)
	}
}

func (b *bench) ran(want string) {
	b.t.Helper()
	var dates []string
	for _, run := range slices.Backward(report.ResultOf[report.RunList](b.ask("runs")).Runs) {
		dates = append(dates, run.RunDate[5:])
	}
	if got := strings.Join(dates, " "); got != want {
		b.t.Fatalf("ran for %q, want %q", got, want)
	}
}

func (b *bench) audited(text string) (n int) {
	for _, entry := range report.ResultOf[report.AuditList](b.ask("audit by schedule")).Audit {
		n += strings.Count(entry.Reason, text)
	}
	return n
}

func TestADailySlotFiresOnceWhenClocksChange(t *testing.T) {
	for from, want := range map[string]string{"2027-03-26 12:00": "03-27 03-28 03-29", "2027-10-29 12:00": "10-30 10-31 11-01"} {
		t.Run(from, func(t *testing.T) {
			b := start(t, `cron: "30 2 * * *", timezone: Europe/Madrid, catch_up: none`, from)
			for now := at(from); now.Before(at(from).AddDate(0, 0, 3)); now = now.Add(30 * time.Minute) {
				b.tick(now)
				b.tick(now)
			}
			b.ran(want)
		})
	}
}

func TestCatchUpAfterDowntime(t *testing.T) {
	for mode, want := range map[string][2]string{
		"latest": {"02-04", "missed 2 slots, on 2026-02-02, 2026-02-03."},
		"all":    {"02-02 02-03 02-04", ""},
		"none":   {"", "missed 3 slots"},
	} {
		t.Run(mode, func(t *testing.T) {
			b := start(t, `cron: "0 3 * * *", catch_up: `+mode, "2026-02-01 12:00")
			for range 2 {
				b.Restart()
				b.startAt("2026-02-04 12:00")
				b.tick(at("2026-02-04 12:00"))
			}
			b.ran(want[0])
			if want[1] != "" && b.audited(want[1]) != 1 {
				t.Fatalf("the missed slots were not reported once: %+v", report.ResultOf[report.AuditList](b.ask("audit")).Audit)
			}
		})
	}
}

func TestARerunKeepsTheSlotsDate(t *testing.T) {
	b := start(t, `cron: "0 3 * * *"`, "2026-02-01 00:00")
	b.WriteJob("nightly", nightly(`cron: "0 3 * * *"`, "SELECT assert_true(false, {{ run_date }})"))
	b.tick(at("2026-02-01 03:00"))
	b.ask("rerun 1")
	b.tick(at("2026-02-01 04:00"))
	if run := b.ask("status 2").Run; run.Failure.Message != "2026-02-01" {
		t.Fatalf("the re-run saw %q", run.Failure.Message)
	}
}

func TestAnEditedScheduleFiresNoSlotFromBeforeTheEdit(t *testing.T) {
	b := start(t, `cron: "0 3 * * *"`, "2026-02-01 00:00")
	b.tick(at("2026-02-01 03:00"))
	b.tick(at("2026-02-01 12:00"))
	b.WriteJob("nightly", nightly(`cron: "0 9 * * *"`, "SELECT 1"))
	b.tick(at("2026-02-01 12:01"))
	b.ran("02-01")
	b.tick(at("2026-02-02 09:00"))
	b.ran("02-01 02-02")
}

func TestABrokenFileReportsItsSlotAndCatchesUpWhenMended(t *testing.T) {
	b := start(t, `cron: "0 3 * * *"`, "2026-02-01 00:00")
	b.WriteJob("nightly", nightly(`cron: "0 3 * * *"`, "SELECT {{ nonsense }}"))
	b.tick(at("2026-02-01 03:00"))
	b.tick(at("2026-02-01 03:01"))
	if b.audited("nightly.yaml:") != 1 {
		t.Fatalf("the lost slot was not reported once: %+v", report.ResultOf[report.AuditList](b.ask("audit")).Audit)
	}
	b.WriteJob("nightly", nightly(`cron: "0 3 * * *"`, "SELECT 1"))
	b.tick(at("2026-02-01 08:00"))
	b.ran("02-01")
}

func TestTheScheduleOfARemovedJobCanBePaused(t *testing.T) {
	b := start(t, `cron: "0 3 * * *"`, "2026-02-01 00:00")
	if err := os.Remove(filepath.Join(b.Config.JobsDir, "nightly.yaml")); err != nil {
		t.Fatal(err)
	}
	b.tick(at("2026-02-01 03:00"))
	if reply := b.ask("pause nightly"); !strings.Contains(reply.Text, "is off") {
		t.Fatalf("it was not paused: %s", reply.Text)
	}
	b.tick(at("2026-02-02 03:00"))
	if n := b.audited("`pause nightly` ends these warnings"); n != 1 {
		t.Fatalf("got %d warnings, want 1", n)
	}
}

func TestAPausedScheduleFiresNothing(t *testing.T) {
	b := start(t, `cron: "0 3 * * *", catch_up: all`, "2026-02-01 00:00")
	b.ask("pause nightly")
	b.tick(time.Now().AddDate(0, 0, 3))
	if reply := b.ask("resume nightly"); !strings.Contains(reply.Text, "Every day at 03:00 · UTC") {
		t.Fatalf("the schedule was not read back: %s", reply.Text)
	}
	b.tick(time.Now())
	b.ran("")
}

func TestEachDateGetsOneRunWhenClocksCarryTheSlotOverMidnight(t *testing.T) {
	for _, catchUp := range []string{"none", "latest", "all"} {
		for from, want := range map[string]string{"2026-03-27 12:00": "03-28 03-29 03-30", "2026-10-23 12:00": "10-23 10-24 10-25 10-26 10-27"} {
			t.Run(catchUp+" "+from, func(t *testing.T) {
				b := start(t, `cron: "30 0 * * *", timezone: Europe/London, catch_up: `+catchUp, from)
				for now := at(from); now.Before(at(from).AddDate(0, 0, 4)); now = now.Add(30 * time.Minute) {
					b.tick(now)
				}
				b.ran(want)
			})
		}
	}
}

func TestAJobThatReadsNoDateKeepsEverySlot(t *testing.T) {
	const trigger = `cron: "30 0 * * *", timezone: Europe/London, catch_up: all`
	b := start(t, trigger, "2026-03-27 12:00")
	b.WriteJob("nightly", nightly(trigger, "SELECT 1"))
	b.tick(at("2026-03-31 12:00"))
	b.ran("03-28 03-29 03-29 03-30")
}

func TestAClockThatIsPutRightNeitherSilencesNorRepeats(t *testing.T) {
	for _, restart := range []bool{false, true} {
		for _, catchUp := range []string{"none", "latest"} {
			t.Run(fmt.Sprint(restart, catchUp), func(t *testing.T) {
				b := start(t, `cron: "0 3 * * *", catch_up: `+catchUp, "2026-02-01 00:00")
				b.tick(at("2026-02-01 03:00"))
				b.startAt("2026-02-04 02:00")
				b.tick(at("2026-02-04 03:00"))
				b.tick(at("2026-02-05 03:00"))
				if restart {
					b.Restart()
					b.startAt("2026-02-01 02:00")
				}
				for now := at("2026-02-01 02:00"); now.Before(at("2026-02-07 00:00")); now = now.Add(time.Hour) {
					b.tick(now)
				}
				b.ran("02-01 02-04 02-05 02-02 02-03 02-06")
				if b.audited("The clock was set back") != 1 || b.audited("from 2026-02-04 03:00 UTC to 2026-02-05 03:00 UTC ran early") != 1 {
					t.Errorf("it was not reported once: %+v", report.ResultOf[report.AuditList](b.ask("audit")).Audit)
				}
			})
		}
	}
}

func TestASlotThatRanEarlyIsNotPromised(t *testing.T) {
	b := start(t, `cron: "@yearly"`, time.Now().UTC().Format("2006-01-02 15:04"))
	promised := report.ResultOf[report.JobList](b.ask("jobs")).Jobs[0].Schedule.NextRun
	b.tick(promised)
	b.tick(time.Now())
	if next := report.ResultOf[report.JobList](b.ask("jobs")).Jobs[0].Schedule.NextRun; !next.Equal(promised.AddDate(1, 0, 0)) || b.audited("ran early") != 1 {
		t.Errorf("the next run is at %v: %+v", next, report.ResultOf[report.AuditList](b.ask("audit")).Audit)
	}
}

func TestOnlyAMissingDayIsToBeBackfilled(t *testing.T) {
	for name, c := range map[string]struct{ trigger, loaded, back, advice string }{
		"the day runs now":    {trigger: `cron: "* * * * *"`, back: "2026-02-01 12:10"},
		"the day runs later":  {trigger: `cron: "0 * * * *", catch_up: none`, back: "2026-02-01 15:30"},
		"the day was loaded":  {trigger: `cron: "0 3 * * *"`, loaded: "2026-02-02", back: "2026-02-03 12:00"},
		"one day is left out": {trigger: `cron: "0 * * * *"`, loaded: "2026-02-01", back: "2026-02-03 12:00", advice: "from 2026-02-02 to 2026-02-02"},
	} {
		t.Run(name, func(t *testing.T) {
			b := start(t, c.trigger, "2026-02-01 12:00")
			if c.loaded != "" {
				b.Dispatcher.Handle(t.Context(), dispatch.Request{Caller: operator, Yes: true, Text: "backfill nightly from " + c.loaded + " to " + c.loaded})
				b.tick(at("2026-02-01 12:00"))
			}
			b.startAt(c.back)
			b.tick(at(c.back))
			if b.audited("missed") != 1 || b.audited("`backfill nightly "+c.advice) != min(len(c.advice), 1) {
				t.Errorf("%+v", report.ResultOf[report.AuditList](b.ask("audit by schedule")).Audit)
			}
		})
	}
}

// fragile panics at its first commit.
type fragile struct {
	*dispatch.Dispatcher
	broke atomic.Bool
}

func (f *fragile) Commit(ctx context.Context, change func(dispatch.Commit) error) error {
	if !f.broke.Swap(true) {
		panic("a fault in firing")
	}
	return f.Dispatcher.Commit(ctx, change)
}

func TestAPanicCostsOneJobItsSlotAndIsNotReplayed(t *testing.T) {
	b := start(t, `cron: "@yearly"`, time.Now().UTC().Format("2006-01-02 15:04"))
	b.WriteJob("other", strings.Replace(nightly(`cron: "@yearly"`, "SELECT 1"), "nightly", "other", 1))
	b.ask("resume other")
	slot := report.ResultOf[report.JobList](b.ask("jobs")).Jobs[0].Schedule.NextRun
	b.clock.Dispatcher = &fragile{Dispatcher: b.Dispatcher}
	b.tick(slot)
	b.Restart()
	b.startAt(slot.Format("2006-01-02 15:04"))
	b.tick(slot)
	if runs := report.ResultOf[report.RunList](b.ask("runs")).Runs; len(runs) != 1 || b.audited("may have lost slots") != 1 || b.audited(runs[0].Job+" may") != 0 {
		t.Errorf("%+v\n%+v", runs, report.ResultOf[report.AuditList](b.ask("audit")).Audit)
	}
}
