package trigger_test

import (
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"testing"
	"time"

	"medallion-bot/internal/config"
	"medallion-bot/internal/core"
	"medallion-bot/internal/dispatch"
	"medallion-bot/internal/report"
	"medallion-bot/internal/testrig/coretest"
	"medallion-bot/internal/trigger"
)

// world is a bot whose watchers look only when the test has them.
var operator = dispatch.Caller{Name: config.Operator, Role: config.Admin, Via: coretest.ViaCLI}

type world struct {
	*coretest.Bot
	t        *testing.T
	watchers *trigger.Watchers
	now      time.Time
}

func jobFile(name, spec string) string {
	return fmt.Sprintf("apiVersion: qry.dev/v1\nkind: Job\nmetadata: {name: %s}\nspec:\n%s", name, spec)
}

// spec takes the keys other than tasks, and a statement for each of the tasks t0, t1 and so on, which run in order.
func spec(keys string, statements ...string) string {
	text := "  " + strings.ReplaceAll(keys, "\n", "\n  ") + "\n  tasks:\n"
	for i, statement := range statements {
		parent := ""
		if i > 0 {
			parent = fmt.Sprint("t", i-1)
		}
		text += fmt.Sprintf("    - {name: t%d, type: sql, datasource: warehouse, depends_on: [%s], statements: [%q]}\n", i, parent, statement)
	}
	return text
}

func newWorld(t *testing.T, config string, specs map[string]string) *world {
	t.Parallel()
	files := map[string]string{}
	for name, text := range specs {
		files[name] = jobFile(name, text)
	}
	w := &world{Bot: coretest.Start(t, config, files), t: t, now: time.Now()}
	w.watch()
	t.Cleanup(func() { w.watchers.Close() })
	return w
}

func (w *world) watch() {
	if w.watchers != nil {
		w.watchers.Close()
	}
	w.watchers = trigger.NewWatchers(w.Dispatcher, slog.New(slog.DiscardHandler))
}

func (w *world) crash() {
	w.Crash()
	w.Open(core.Serving)
	w.watch()
}

// send does not wait for what it starts.
func (w *world) send(text string) report.Reply {
	w.t.Helper()
	reply := w.Dispatcher.Handle(w.t.Context(), dispatch.Request{Caller: operator, Text: text, Yes: true})
	if reply.Code != "" {
		w.t.Fatalf("%s: %s", text, reply.Text)
	}
	return reply
}

func (w *world) do(commands ...string) {
	w.t.Helper()
	for _, text := range commands {
		w.send(text)
		w.drain()
	}
}

func (w *world) sql(statement string) {
	w.t.Helper()
	w.WriteJob("by-hand", jobFile("by-hand", spec("", statement)))
	w.do("run by-hand")
	if run := w.runs("by-hand"); run[len(run)-1].Status != report.Completed {
		w.t.Fatalf("%s: %+v", statement, run[len(run)-1].Failure)
	}
}

func (w *world) drain() {
	w.t.Helper()
	if err := w.Drain(w.t.Context()); err != nil {
		w.t.Fatal(err)
	}
}

func (w *world) tick() {
	w.t.Helper()
	if err := w.watchers.Tick(w.t.Context(), w.now); err != nil {
		w.t.Fatal(err)
	}
}

// settle lets a chain of triggers run to its end.
func (w *world) settle() {
	w.t.Helper()
	for range 4 {
		w.drain()
		w.tick()
	}
	w.drain()
}

func (w *world) runs(job string) []report.Run {
	runs := report.ResultOf[report.RunList](w.send("runs " + job + " limit 100")).Runs
	slices.Reverse(runs)
	return runs
}

// ran settles, and compares a job's runs so far, each as its day and its other parameters.
func (w *world) ran(job string, want ...string) {
	w.t.Helper()
	w.settle()
	var got []string
	for _, run := range w.runs(job) {
		text := run.Day
		if region, given := run.Parameters["region"]; given {
			text += " " + region.Raw
		}
		if run.Status != report.Completed {
			text += " " + string(run.Status)
		}
		got = append(got, text)
	}
	if !slices.Equal(got, want) {
		w.t.Fatalf("%s ran for %q, want %q", job, got, want)
	}
}

func (w *world) count(job string, want int) {
	w.t.Helper()
	if got := len(w.runs(job)); got != want {
		w.t.Fatalf("%s has %d runs, want %d", job, got, want)
	}
}

func (w *world) audit(by string) (lines []string) {
	for _, entry := range slices.Backward(report.ResultOf[report.AuditList](w.send("audit limit 100")).Audit) {
		if entry.Via == by {
			lines = append(lines, strings.TrimSpace(fmt.Sprint(entry.Outcome, " ", entry.Reason)))
		}
	}
	return lines
}

func (w *world) audited(by string, want ...string) {
	w.t.Helper()
	if got := w.audit(by); !slices.EqualFunc(got, want, strings.Contains) {
		w.t.Fatalf("the audit of %s has %q, want %q", by, got, want)
	}
}
