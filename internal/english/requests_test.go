package english_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"reflect"
	"slices"
	"testing"
	"time"

	"medallion-bot/internal/command"
	"medallion-bot/internal/english"
	"medallion-bot/internal/eval"
	"medallion-bot/internal/fault"
	"medallion-bot/internal/job"
)

var environment = job.Environment{Datasources: map[string]job.Datasource{"warehouse": {}}}

var samples = job.NewLibrary(os.DirFS("../../prompts/jobs"), "jobs", environment)

// sample is Wednesday 20 March 2024, where in UTC it is still Tuesday.
func sample() command.Context {
	return command.Context{
		Jobs: samples,
		Now:  time.Date(2024, 3, 20, 1, 30, 0, 0, time.FixedZone("JST", 9*3600)),
	}
}

// outcome stands in for dispatch, with its checks of parameters and tasks.
func outcome(text string, c command.Context) (string, *command.Command) {
	reading := english.Parse(text, c)
	switch {
	case reading.Kind == command.Remark:
		return "answered", nil
	case reading.Kind == command.Rejected && reading.Fault.Code == fault.Invalid:
		return "refused", nil
	case reading.Kind != command.Understood:
		return "clarify", nil
	}
	cmd := reading.Command
	if j, err := c.Jobs.Find(cmd.Job); err == nil && (cmd.Verb == command.Run || cmd.Verb == command.Plan) {
		checked, err := j.Check(cmd.Parameters)
		if err == nil && cmd.Task != "" {
			_, err = j.TaskIndex(cmd.Task)
		}
		if _, missing := j.Bind(checked); err != nil || len(missing) > 0 {
			return "refused", &cmd
		}
		cmd.Parameters = checked
	}
	switch {
	case !cmd.Verb.Changes():
		return "answered", &cmd
	case reading.Guessed || cmd.Verb == command.Backfill || cmd.Verb == command.Refresh || cmd.All:
		return "confirm", &cmd
	}
	return "started", &cmd
}

func score(t *testing.T, path string, c command.Context) eval.Report {
	t.Helper()
	file, err := os.Open(path)
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	report, err := eval.Score(file, func(text string, setting command.Setting) (string, *command.Command, error) {
		said, cmd := outcome(text, setting.Over(c))
		return said, cmd, nil
	})
	if err != nil {
		t.Fatal(err)
	}
	return report
}

func TestLabelledRequests(t *testing.T) {
	c := sample()
	c.Now = c.Now.AddDate(2, 0, 0)
	if report := score(t, "../../prompts/requests.jsonl", c); !report.Passed() || report.Understood != report.Commands {
		t.Errorf("\n%s", report)
	}
}

// labelledTexts lists the messages of the general labelled file.
func labelledTexts(t *testing.T) (texts []string) {
	t.Helper()
	file, err := os.ReadFile("../../prompts/requests.jsonl")
	if err != nil {
		t.Fatal(err)
	}
	for line := range bytes.Lines(file) {
		var request struct{ Text string }
		if err := json.Unmarshal(line, &request); err != nil {
			t.Fatal(err)
		}
		texts = append(texts, request.Text)
	}
	return texts
}

func TestNoHedgedRequestStarts(t *testing.T) {
	c := sample()
	c.Now = c.Now.AddDate(2, 0, 0)
	hedges := []string{"don't %s", "do not %s", "if bronze is in, %s", "Sam said: %s", "“%s”", "> %s", "should I %s", "why %s", "tomorrow, %s", "I might %s",
		"%s if bronze is in", "%s unless", "%s tomorrow", "%s TOMORROW", "%s at 6", "%s later", "%s, not", "%s or not", "%s... no wait", "%s, Sam said",
		"%s and pause it", "%s on Monday", "%s weekly"}
	starts := func(text string) bool { said, _ := outcome(text, c); return said == "started" }
	orders := slices.DeleteFunc(labelledTexts(t), func(text string) bool { return !starts(text) })
	if len(orders) < 100 {
		t.Errorf("only %d requests start anything", len(orders))
	}
	for _, hedge := range hedges {
		t.Run(hedge, func(t *testing.T) {
			t.Parallel()
			for _, order := range orders {
				if text := fmt.Sprintf(hedge, order); starts(text) {
					t.Errorf("%q starts %s", text, said(english.Parse(text, c)))
				}
			}
		})
	}
}

func TestNoRuleDependsOnItsPlace(t *testing.T) {
	texts := slices.Concat(english.Orders("orders-daily"), english.Orders("it"), labelledTexts(t))
	c := sample()
	c.Run, c.Last = "42", &command.Command{Verb: command.Run, Job: "orders-daily"}
	want := map[string]command.Reading{}
	for _, text := range texts {
		want[text] = english.Parse(text, c)
	}
	for seed := range uint64(2) {
		english.Shuffle(t, seed)
		for _, text := range texts {
			if got := english.Parse(text, c); !reflect.DeepEqual(got, want[text]) {
				t.Errorf("%q is read as %s, and after a shuffle as %s", text, said(want[text]), said(got))
			}
		}
	}
}
