package report_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"medallion-bot/internal/dag"
	"medallion-bot/internal/view"
)

func TestARefusedFileIsNotExplainedByTheBotsOwnSQL(t *testing.T) {
	const refusal = "landing/b.jsonl: it is not valid JSON."
	run := runOf(dag.Failed)
	run.Failure = &dag.Failure{Task: "silver", Class: dag.RuleFailed, Message: refusal, Rowless: true}
	task := &run.Tasks[0]
	task.Status, task.Gate, task.Failure, task.Rows = dag.Failed, false, run.Failure, new(int64(3))
	task.Statements = []dag.Statement{{SQL: "SELECT json_keys", Outcome: dag.Outcome{Status: dag.Failed, Failure: &dag.Failure{Class: dag.SQLError}}}}
	r := readAt(time.Hour, run)
	if damage := fmt.Sprint(r.Impact(view.Medium)); strings.Contains(damage, "json_keys") || !strings.Contains(damage, "What it did load stays") {
		t.Error(damage)
	}
	if all := fmt.Sprint(r.Timeline(view.Large)); !strings.Contains(all, refusal) || !strings.Contains(all, "json_keys") {
		t.Error(all)
	}
}
