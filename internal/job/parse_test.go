package job_test

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"medallion-bot/internal/task/changes"
	"medallion-bot/internal/task/drift"
	"medallion-bot/internal/task/expect"
	"medallion-bot/internal/task/ingest"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"

	"medallion-bot/internal/job"
)

func everyKey(t testing.TB) string {
	source, err := os.ReadFile("testdata/every-key.yaml")
	if err != nil {
		t.Fatal(err)
	}
	return string(source)
}

func TestEveryKeyIsRead(t *testing.T) {
	j := parse(t, everyKey(t))
	load, expect, changes := j.Tasks[2], j.Tasks[5].Body.(*expect.Spec), j.Tasks[6].Body.(*changes.Spec)
	files := *j.Tasks[4].Body.(*ingest.Spec)
	files.Steps = nil
	got := []string{
		fmt.Sprintln(j.Name, j.Owner, j.Identity, j.FailFast, j.Concurrency, j.MaxDuration, j.MaxConcurrentRuns, j.Notify, j.Warnings),
		fmt.Sprintln(j.Triggers["schedule"].Words(), len(j.Triggers), len(j.Parameters), j.DateParameters()),
		fmt.Sprintln(j.Tasks[0].Branches[0].Tasks, j.Tasks[0].Branches[1]),
		fmt.Sprintln(load.Line, load.ContinueOnError, load.Retries, load.RetryDelay, load.Timeout, load.Condition.Source),
		fmt.Sprintln(files),
		fmt.Sprintln(expect.Source.Source, expect.Quarantine, expect.Keys, expect.Expectations[0].Rule.Source),
		fmt.Sprintln(changes.Keys, changes.SequenceBy, changes.SCDType, changes.DeleteWhen.Source, changes.Deletes, changes.ExceptColumns),
		fmt.Sprintln(j.Tasks[7].Body.(*drift.Spec).MaxChangePercent, j.Tasks[7].Body.(*drift.Spec).OnViolation),
	}
	for _, task := range j.Tasks {
		got = append(got, fmt.Sprintln(task.Name, task.Parents, task.Children, task.Gate, task.Reads, task.Writes, task.UnknownTables))
	}
	want := `every-key lead loader false 2 30m0s 3 {C0SALES [on-call] true false true false} 
Every day at 03:00 · Europe/Madrid 2 2 [day]
[1] {<nil> [2]}
29 true 2 0s 1m0s run_date >= '2020-01-01'
{<nil> /landing/*.CSV.gz csv lakehouse.bronze.Bookings desk   0 false <nil> map[]  }
SELECT * FROM lakehouse.bronze.bookings lakehouse.silver.` + "`bad bookings`" + ` [id] amount > 0
[passenger_id] [lsn] 2 op = 'd' soft [op]
12.5 warn
pick [] [1 2] false [] [] false
rebuild [0] [3] false [] [] true
load-day [0] [3] false [lakehouse.bronze.sales] [lakehouse.silver.sales] false
report [1 2] [] true [lakehouse.silver.sales] [] false
bronze [] [5] false [] [lakehouse.bronze.bookings] false
silver [4] [7] true [lakehouse.bronze.bookings lakehouse.silver.routes] [lakehouse.silver.bad bookings lakehouse.silver.bookings] false
passengers [] [] false [lakehouse.bronze.changes] [lakehouse.silver.passengers] false
watch [5] [] false [lakehouse.silver.bookings] [] false
`
	if diff := cmp.Diff(want, strings.Join(got, "")); diff != "" {
		t.Error(diff)
	}
}

func TestDefaults(t *testing.T) {
	j := load(t, "settings:\ntriggers: []"+oneTask)
	task := j.Tasks[0]
	got := fmt.Sprint(j.Owner, " ", j.Identity, " ", j.FailFast, j.Concurrency, j.MaxDuration, j.MaxConcurrentRuns, j.Notify, task.Timeout,
		task.RetryDelay, task.Retries)
	if want := "operator operator true 4 3h0m0s 1 { [] true true false true} 1h0m0s 30s 0"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestAFileIsTheSameJobHoweverItWasSaved(t *testing.T) {
	clean := everyKey(t)
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)
	want := parse(t, clean)
	for name, source := range map[string]string{
		"BOM": "\uFEFF" + clean, "CRLF": strings.ReplaceAll(clean, "\n", "\r\n"), "CR": strings.ReplaceAll(clean, "\n", "\r"), "UTF-16": utf16,
		"no last line end": strings.TrimSpace(clean), "markers": "%YAML 1.2\n---\n" + clean + "\n...\n---\n# the end\n",
	} {
		if got := parse(t, source); got.Version != want.Version || got.Source != want.Source {
			t.Errorf("%s: the version is %s, want %s", name, got.Version, want.Version)
		}
	}
}

func TestEachDocumentStandsAlone(t *testing.T) {
	named := func(name string) string { return strings.Replace(file(oneTask), "demo", name, 1) }
	sound, broken := job.Parse("many.yaml", []byte(named("one")+"---\n"+named("two")+"  oops: [\n---\n"+named("three")), env)
	if len(sound) != 2 || len(broken) != 1 || broken[0].Name != "two" {
		t.Fatalf("got %v and %v", sound, broken)
	}
	wantProblems(t, broken[0].Problems, "12: not valid YAML")
	restored, err := job.Restore(sound[1].Source, env)
	if err != nil || restored.Name != "three" || restored.Version != sound[1].Version || sound[1].Tasks[0].Line != 18 {
		t.Errorf("restored %+v, %v", restored, err)
	}
}

func TestAStoredJobOutlivesItsUsersAndSecrets(t *testing.T) {
	if _, err := job.Restore(everyKey(t), job.Environment{Datasources: env.Datasources}); err != nil {
		t.Error(err)
	}
}

func TestGatesAndTables(t *testing.T) {
	for keys, want := range map[string]string{
		`SQL, statements: ["SELECT 1 / count(*) FROM s.a"]`:                                             "true [s.a] [] false",
		`SQL, statements: ["DELETE FROM s.a", "SELECT assert_true(true, 'm')"]`:                         "true [] [s.a] false",
		`SQL, statements: ["DELETE FROM s.a", "SELECT 1"]`:                                              "false [] [s.a] false",
		`SQL, statements: ["CREATE TEMP VIEW v AS SELECT * FROM s.a", "INSERT INTO s.b FROM v"]`:        "false [s.a] [s.b] false",
		`SQL, statements: ["SELECT 1"], gate: false`:                                                    "false [] [] false",
		`SQL, statements: ["CALL check()"], gate: true, reads: S.A`:                                     "true [s.a] [] true",
		`SQL, statements: ["CALL load()"], writes: [s.b, s.a, S.B]`:                                     "false [] [s.a s.b] false",
		`SQL, statements: ["DELETE FROM s.a"], writes: []`:                                              "false [] [] false",
		`type: drift, datasource: warehouse, query: SELECT count(*) FROM s.a, on_violation: fail`:       "true [s.a] [] false",
		`type: expect, datasource: warehouse, source: a, target: b, expectations: [{name: n, rule: x}]`: "false [a] [b] false",
	} {
		task := load(t, "tasks: [{name: a, "+keys+"}]").Tasks[0]
		if got := fmt.Sprint(task.Gate, task.Reads, task.Writes, task.UnknownTables); got != want {
			t.Errorf("%s: got %s, want %s", keys, got, want)
		}
	}
}

func TestAFingerprintFollowsWhatTheTaskDoes(t *testing.T) {
	fingerprint := func(keys string) string { return load(t, "tasks: [{name: a, SQL, "+keys+"}]").Tasks[0].Fingerprint }
	base := fingerprint(`statements: ["SELECT 'a b', {{ run_id }}"]`)
	for keys, same := range map[string]bool{
		`statements: ["SELECT\n  'a b',{{run_id}}; -- why"], retry_count: 3, timeout_seconds: 5`: true,
		`statements: ["SELECT 'a  b', {{ run_id }}"]`:                                            false,
		`statements: ["SELECT 'a b', {{ job_name }}"]`:                                           false,
		`statements: ["SELECT 'a b', {{ run_id }}"], on_error: continue`:                         false,
		`statements: ["SELECT 'a b', {{ run_id }}"], condition: "run_date > '2020'"`:             false,
	} {
		if (fingerprint(keys) == base) != same {
			t.Errorf("%s: want same = %v", keys, same)
		}
	}
}

func TestBackfillPhases(t *testing.T) {
	kinds := map[rune]string{
		'd': `statements: ["SELECT {{ run_date }}"]`, 'o': "statements: [SELECT 1], backfill: once",
		'u': "statements: [SELECT 1]", 'e': "statements: [SELECT 1], backfill: each",
	}
	// A chain of dated, once, unmarked and each tasks gives: Before, Each day, After, or a fault.
	for chain, want := range map[string]string{
		"odoo": "BEAA", "oo": "BB", "udu": "EEE", "duo": "EEA", "uo": "EA", "uod": "BBE", "dou": "EAA", "oud": "BEE",
		"dod": "", "eod": "", "duoue": "",
	} {
		spec := "tasks:"
		for i, kind := range chain {
			spec += fmt.Sprintf("\n- {name: t%d, SQL, %s, depends_on: [%s]}", i, kinds[kind], strings.TrimSuffix(fmt.Sprint("t", i-1), "t-1"))
		}
		if want == "" {
			wantProblems(t, problemsOf(file(spec)), fmt.Sprint(6+strings.Index(chain, "o"), ": lies between"))
			continue
		}
		got := ""
		for _, task := range load(t, spec).Tasks {
			got += map[job.Phase]string{job.BeforeDays: "B", job.EachDay: "E", job.AfterDays: "A"}[task.Phase]
		}
		if got != want {
			t.Errorf("%s: got %s, want %s", chain, got, want)
		}
	}
}

func TestWarnings(t *testing.T) {
	j := load(t, `
parameters: {region: ALL}
triggers: [{type: schedule, cron: "30 1 * * *", timezone: Europe/Madrid}]
tasks:
- {name: a, SQL, catalog: c, statements: ["SELECT {{ params.regoin | default(1) }}"],
   schema_name: s}
settings: {execution_identity: service_account, service_account: laoder}`)
	wantProblems(t, j.Warnings, `8: "catalog" is accepted`, `8: Did you mean "region"?`, `9: "schema_name"`, "10: every run will fail")
}

func TestTaskIndex(t *testing.T) {
	j := parse(t, everyKey(t))
	if i, err := j.TaskIndex("LOAD-Day"); i != 2 || err != nil {
		t.Errorf("got %d, %v", i, err)
	}
	_, err := j.TaskIndex("load-dya")
	wantRefusal(t, err, "invalid", `Did you mean "load-day"?`)
}

func chain(tasks int) string {
	var spec strings.Builder
	spec.WriteString("tasks:\n- {name: t0, SQL, statements: [SELECT 0 AS n]}")
	for i := 1; i < tasks; i++ {
		fmt.Fprintf(&spec, "\n- name: t%d\n  type: sql\n  datasource: warehouse\n  depends_on: "+
			"[t%d]\n  statements:\n  - INSERT INTO s.t%d SELECT {{ tasks.t0.n }} FROM s.a WHERE d = DATE {{ run_date }}", i, i-1, i)
	}
	return file(spec.String())
}

func TestTheLimitOnTasks(t *testing.T) {
	if j := parse(t, chain(job.MaxTasks)); !slices.Equal(j.Tasks[job.MaxTasks-1].Parents, []int{job.MaxTasks - 2}) {
		t.Error("the chain is not linked")
	}
	wantProblems(t, problemsOf(chain(job.MaxTasks+1)), "6: the limit is 10000")
}

func BenchmarkParse(b *testing.B) {
	for _, tasks := range []int{200, 2000} {
		source := chain(tasks)
		b.Run(fmt.Sprint(tasks), func(b *testing.B) {
			for b.Loop() {
				parse(b, source)
			}
		})
	}
}

func FuzzParse(f *testing.F) {
	f.Add(everyKey(f))
	for _, c := range faultCases {
		f.Add(file(c.spec))
	}
	f.Fuzz(func(t *testing.T, source string) {
		sound, broken := job.Parse("demo.yaml", []byte(source), env)
		if len(sound)+len(broken) == 0 || slices.ContainsFunc(broken, func(b job.Broken) bool { return len(b.Problems) == 0 }) {
			t.Fatal("neither a job nor a reason")
		}
		for _, j := range sound {
			if restored, err := job.Restore(j.Source, env); err != nil || restored.Version != j.Version {
				t.Fatalf("it is not restored: %v", err)
			}
			for i, task := range j.Tasks {
				if slices.ContainsFunc(task.Parents, func(p int) bool { return p >= i }) {
					t.Fatalf("%s comes before a parent", task.Name)
				}
			}
		}
	})
}
