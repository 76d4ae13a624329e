package job_test

import (
	"errors"
	"strings"
	"testing"

	"medallion-bot/internal/engine/databricks"
	_ "medallion-bot/internal/task/all"

	"medallion-bot/internal/fault"
	"medallion-bot/internal/job"
	_ "medallion-bot/internal/trigger" // registers the triggers, and with them the verbs
)

var env = job.Environment{
	Datasources: map[string]job.Datasource{
		"warehouse": job.DatasourceOf(&databricks.Settings{}),
		"reporting": {},
	},
	Users:          []string{"lead", "on-call", "loader"},
	WebhookSecrets: []string{"bronze-loader"},
}

// file wraps a spec in a job named demo. The spec's first line is line 5.
func file(spec string) string {
	spec = strings.ReplaceAll(strings.Trim(spec, "\n"), "\n", "\n  ")
	return "apiVersion: qry.dev/v1\nkind: Job\nmetadata: {name: demo}\nspec:\n  " + strings.ReplaceAll(spec, "SQL,", "type: sql, datasource: warehouse,") + "\n"
}

const oneTask = "\ntasks: [{name: a, SQL, statements: [SELECT 1]}]"

func parse(t testing.TB, source string) *job.Job {
	t.Helper()
	sound, broken := job.Parse("demo.yaml", []byte(source), env)
	if len(broken) > 0 || len(sound) != 1 {
		t.Fatalf("got %d jobs and %v", len(sound), broken)
	}
	return sound[0]
}

func load(t testing.TB, spec string) *job.Job {
	t.Helper()
	return parse(t, file(spec))
}

// wantProblems checks every problem, each against "LINE: a part of the message".
func wantProblems(t testing.TB, problems job.Problems, want ...string) {
	t.Helper()
	if len(problems) != len(want) {
		t.Fatalf("got:\n%v\nwant:\n%s", problems, strings.Join(want, "\n"))
	}
	for i, problem := range problems {
		line, part, _ := strings.Cut(want[i], ": ")
		if got := problem.String(); !strings.Contains(got, ":"+line+": ") || !strings.Contains(got, part) {
			t.Errorf("got %s, want %s", got, want[i])
		}
	}
}

func problemsOf(source string) (problems job.Problems) {
	_, broken := job.Parse("demo.yaml", []byte(source), env)
	for _, b := range broken {
		problems = append(problems, b.Problems...)
	}
	return problems
}

// wantRefusal returns the field at fault.
func wantRefusal(t testing.TB, err error, code fault.Code, part string) string {
	t.Helper()
	refusal, ok := errors.AsType[*fault.Error](err)
	if !ok || refusal.Code != code || !strings.Contains(refusal.Message, part) {
		t.Fatalf("got %#v, want %s with %q", err, code, part)
	}
	return refusal.Field
}
