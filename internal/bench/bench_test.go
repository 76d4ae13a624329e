package main

import (
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"medallion-bot/internal/command"
	"medallion-bot/internal/job"
	"medallion-bot/internal/testrig"
	"medallion-bot/internal/testrig/botproc"
)

// Each suite checks the answers that it times, so reaching its last row means that all of them were right.
func TestSuitesRunAtToySize(t *testing.T) {
	testrig.SkipUnlessThorough(t)
	binary, err := botproc.Build(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	for suite, lastRow := range map[string]string{
		"overhead": "start to ready", "commands": "start and exit", "watchers": "fan-out of 10", "wide": "backup -", "tpch": "back-fill of 2 days",
		"pipeline": "text", "triggers": "files in one folder", "tasks": "pipeline, 2 columns",
	} {
		t.Run(suite, func(t *testing.T) {
			t.Parallel()
			if suite != "tpch" {
				testrig.Postgres(t) // skips when there is none
			}
			var out strings.Builder
			args := []string{suite, "-bot", binary, "-rounds", "1", "-size", "0.01", "-scale", "0.01"}
			switch suite {
			case "pipeline", "tasks":
				args = append(args, "-size", "0.001")
			case "wide": // Slack's rates would space out the rest
				args = append(args, "-only", "^[^S]|^Slack (jobs|run job|backfill )")
			case "triggers": // a schedule's slot may be a minute away
				args = append(args, "-only", "^(one|all) [^s]|^idle")
			}
			if err := run(t.Context(), args, &out, t.Output()); err != nil {
				t.Fatalf("%v\n%s", err, &out)
			}
			if rows := strings.Split(strings.TrimSpace(out.String()), "\n"); !strings.HasPrefix(rows[len(rows)-1], "| "+lastRow+" |") {
				t.Errorf("the last row is not %q:\n%s", lastRow, &out)
			}
		})
	}
}

func TestWideAsksEveryVerb(t *testing.T) {
	for _, spec := range command.Specs() {
		if !slices.ContainsFunc(slices.Concat(questions, changes), func(a ask) bool { return a.is(spec.Verb) }) {
			t.Errorf("no row times %s", spec.Verb)
		}
	}
}

func TestWideLoadsEveryPage(t *testing.T) {
	sources, _ := filepath.Glob("../web/*.go")
	routes, untimed := http.NewServeMux(), map[string]bool{}
	for _, name := range slices.DeleteFunc(sources, func(name string) bool { return strings.HasSuffix(name, "_test.go") }) {
		source, err := os.ReadFile(name)
		if err != nil {
			t.Fatal(err)
		}
		for _, found := range regexp.MustCompile(`"(GET /[^"]*)"`).FindAllSubmatch(source, -1) {
			routes.Handle(string(found[1]), http.NotFoundHandler())
			untimed[string(found[1])] = true
		}
	}
	if !untimed["GET /jobs"] {
		t.Fatalf("the routes were not found: %v", untimed)
	}
	delete(untimed, "GET /answers/{id}") // it shows again what a form was answered with
	for _, a := range pages {
		call := request(a.route)
		_, pattern := routes.Handler(httptest.NewRequest(call.Method, call.Path, nil))
		delete(untimed, pattern)
	}
	if len(untimed) > 0 {
		t.Errorf("no row times %v", untimed)
	}
}

func TestEveryTriggerAndTaskTypeHasARow(t *testing.T) {
	for _, name := range job.TriggerTypes() {
		if !slices.ContainsFunc(triggerRows, func(r triggerRow) bool { return r.name == name }) {
			t.Errorf("no row times the trigger %s", name)
		}
	}
	for _, name := range job.TaskTypes() {
		if !slices.ContainsFunc(taskRows, func(r taskRow) bool { return r.kind == name }) {
			t.Errorf("no row times the task type %s", name)
		}
	}
}

func TestMediansInterleaveTheSides(t *testing.T) {
	var clock float64
	tick := func() (float64, error) { clock++; return clock * clock, nil }
	got, err := medians(3, tick, tick) // turns 1, 4 and 5 against 2, 3 and 6
	if want := []float64{16, 9}; err != nil || !slices.Equal(got, want) {
		t.Errorf("got %v, %v; want %v", got, err, want)
	}
}
