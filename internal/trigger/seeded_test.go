package trigger_test

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"medallion-bot/internal/core"
	"medallion-bot/internal/dispatch"
	"medallion-bot/internal/report"
)

var histories = flag.Uint64("trigger.histories", 4, "how many seeded histories to try")

// Whatever commit the bot is killed at, no event starts two runs, and the last of each kind starts one.
func TestSeededKillsNeitherLoseNorRepeatAnEvent(t *testing.T) {
	for seed := range *histories {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			keys := "parameters: {day: {type: date, required: true}, amount: 1}"
			w := newWorld(t, "", map[string]string{
				"a": spec(keys, "CREATE OR REPLACE TABLE orders AS SELECT {{ params.amount }} AS amount, {{ params.day }} AS day",
					"SELECT assert_true(min(amount) > 0, 'negative') FROM orders"),
				"b":     spec(byDay, readsDay, "SELECT 1"),
				"both":  spec(byDay+"\ntriggers: [{type: after, jobs: [a, b]}]", readsDay),
				"table": spec("triggers: [{type: table, tables: [main.orders]}]", "SELECT 1"),
			})
			w.do("resume both", "resume table")
			random := rand.New(rand.NewPCG(seed, 0))
			for range 10 {
				w.killDuring(random, func() {
					for range 1 + random.IntN(3) {
						day := fmt.Sprint(" day=2026-01-0", 1+random.IntN(3))
						w.send([]string{"run a" + day, "run a" + day, "run a amount=-1" + day, "run b" + day, "run b" + day, "run b" + day + " only t1"}[random.IntN(6)])
						if random.IntN(2) == 0 {
							w.drain()
						}
						w.tick()
					}
				})
			}
			w.settle()
			w.verifyFollowers()
		})
	}
}

// killDuring does work, and often goes back to one of its commits, as if killed there.
func (w *world) killDuring(random *rand.Rand, work func()) {
	var mu sync.Mutex
	var snapshot []byte
	left := random.IntN(24)
	stop := w.Dispatcher.Subscribe(func(dispatch.Change) {
		mu.Lock()
		defer mu.Unlock()
		if left--; left == 0 {
			snapshot = w.Snapshot()
		}
	})
	work()
	w.drain()
	stop()
	if snapshot != nil {
		w.CrashTo(snapshot)
		w.Open(core.Serving)
		w.watch()
	}
}

var causeInNote = regexp.MustCompile(`run \d+`)

func (w *world) verifyFollowers() {
	whole := func(job, day string) []report.Run {
		return slices.DeleteFunc(w.runs(job), func(r report.Run) bool { return r.Partial || day != "" && r.Day != day })
	}
	completed := func(r report.Run) bool { return r.Status == report.Completed }
	follows := func(runs []report.Run, event report.Run) bool {
		return slices.ContainsFunc(runs, func(r report.Run) bool { return !r.StartedAt.Before(event.FinishedAt) })
	}
	for _, day := range []string{"2026-01-01", "2026-01-02", "2026-01-03"} {
		a, b, both := whole("a", day), whole("b", day), whole("both", day)
		for _, run := range both {
			before := func(r report.Run) bool { return completed(r) && !r.FinishedAt.After(run.CreatedAt) }
			if !slices.ContainsFunc(a, before) || !slices.ContainsFunc(b, before) {
				w.t.Errorf("run %s began before both jobs had completed for %s", run.ID, day)
			}
		}
		if len(a) > 0 && len(b) > 0 && completed(a[len(a)-1]) && completed(b[len(b)-1]) &&
			(!follows(both, a[len(a)-1]) || !follows(both, b[len(b)-1])) {
			w.t.Errorf("the last completion for %s started nothing", day)
		}
	}
	causes := map[string]int{}
	for _, run := range slices.Concat(w.runs("both"), w.runs("table")) {
		cause := run.Job + " " + causeInNote.FindString(strings.Join(w.send("status "+run.ID).Run.Notes, " "))
		if causes[cause]++; causes[cause] > 1 {
			w.t.Errorf("%q started two runs", cause)
		}
	}
	writes := whole("a", "")
	for i, run := range writes {
		fired := causes["table run "+run.ID] > 0
		if fired && run.Parameters["amount"].Raw == "-1" {
			w.t.Errorf("the bad rows of run %s set the table trigger off", run.ID)
		}
		if i == len(writes)-1 && completed(run) && !fired && !follows(w.runs("table"), run) {
			w.t.Errorf("the write of run %s started nothing", run.ID)
		}
	}
}
