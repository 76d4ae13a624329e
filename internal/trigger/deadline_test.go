package trigger_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"medallion-bot/internal/dispatch"
	"medallion-bot/internal/report"
	"medallion-bot/internal/verb"
)

// deadlineAgo has a daily slot that passed an hour ago.
func deadlineAgo() string {
	slot := time.Now().UTC().Add(-time.Hour)
	return fmt.Sprintf(`deadline: {cron: "%d %d * * *"}`, slot.Minute(), slot.Hour())
}

// backdate has a job's deadline count since the day before yesterday.
func (w *world) backdate(name string) {
	j, err := w.Jobs.Find(name)
	if err == nil {
		err = w.Dispatcher.Commit(w.t.Context(), func(c dispatch.Commit) error { verb.BeginDeadline(c.Tx, j, w.now.AddDate(0, 0, -2)); return nil })
	}
	if err != nil {
		w.t.Fatal(err)
	}
}

func (w *world) late(name string) *report.Late {
	return report.ResultOf[report.JobResult](w.send("show " + name)).Deadline.Late
}

func TestADeadlineAlertsOnceASlotAndResolves(t *testing.T) {
	w := newWorld(t, "", map[string]string{"daily": spec(deadlineAgo(), "SELECT 1", "SELECT 2")})
	w.settle()
	w.audited("deadline") // the slot passed before the bot knew of it
	w.backdate("daily")
	w.do("run daily only t0")
	w.settle()
	w.crash()
	w.settle()
	w.audited("deadline", "never started")
	if late := w.late("daily"); late == nil || late.State != "never_started" {
		t.Fatalf("show has %+v", late)
	}
	w.do("run daily")
	w.settle()
	w.audited("deadline", "late", "resolved Run 2 completed")
	if late := w.late("daily"); late != nil {
		t.Fatalf("show still has %+v", late)
	}
	w.after(24 * time.Hour)
	w.audited("deadline", "late", "resolved")
	w.WriteJob("daily", jobFile("daily", "  tasks: oops"))
	w.after(24 * time.Hour)
	w.after(24 * time.Hour)
	w.audited("deadline", "late", "resolved", "Its file does not load.", "late")
	w.do("pause daily")
	w.after(24 * time.Hour)
	w.audited("deadline", "late", "resolved", "late", "late")
}

func TestADeadlineSaysHowTheJobStands(t *testing.T) {
	w := newWorld(t, "", map[string]string{
		"silver":  spec("", "CREATE TABLE orders AS SELECT -1 AS n", "SELECT assert_true(min(n) > 0, 'negative') FROM orders"),
		"blocked": spec(deadlineAgo(), "CREATE TABLE gold AS SELECT * FROM orders"),
		"failed":  spec(deadlineAgo(), "SELECT CAST('private' AS INT)"),
		"running": spec(deadlineAgo(), "CREATE TABLE slow AS SELECT 1 AS held"),
		"queued":  spec(deadlineAgo(), "INSERT INTO slow VALUES (1)"),
		"paused":  spec(deadlineAgo()+"\ntriggers: [{type: after, jobs: [silver]}]", "SELECT 1"),
	})
	w.do("run silver", "run blocked", "run failed")
	reached, release := w.Hold("held")
	defer release()
	w.send("run running")
	<-reached
	w.send("run queued")
	for name, reason := range map[string]string{
		"blocked": "Run 2 is blocked at t0, since ", "failed": "Run 3 failed at t0.", "running": "Run 4 is still running at t0.", "queued": "Run 5 is still queued",
	} {
		w.backdate(name)
		if late := w.late(name); late == nil || late.State != name || !strings.HasPrefix(late.Reason, reason) {
			t.Errorf("%s: %+v", name, late)
		}
	}
	w.backdate("paused")
	w.tick()
	w.audited("deadline", "late", "late", "late", "late")
	if w.send("resume paused"); w.late("paused") != nil {
		t.Error("a slot that passed during a pause counts")
	}
}
