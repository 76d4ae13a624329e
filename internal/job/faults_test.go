package job_test

import (
	"strings"
	"testing"

	"medallion-bot/internal/job"
)

const statements = "tasks:\n- name: a\n  type: sql\n  datasource: warehouse\n  statements:\n" // the first entry is on line 10

var faultCases = []struct {
	name, spec string
	want       []string
}{
	{"no tasks yet", "triggers: []\ntasks: []", []string{`6: "tasks" is empty`}},
	{"every fault at once", `
settings: {concurrency: 0, fail_fast: maybe}
tasks:
- {name: a, SQL, statments: [SELECT 1]}
- {name: b, type: sql, datasource: wharehouse, statements: [SELECT 1], depends_on: [aa, c]}
- {name: c, type: sqll}
- {name: B, SQL, statements: ["SELECT {{ rundate }}"], timeout_seconds: 86401}`,
		[]string{"5: true or false", "5: whole number from 1", `7: Did you mean "statements"?`, `8: Did you mean "warehouse"?`, `8: no task "aa"`,
			`9: Did you mean "sql"?`, "10: to 86400", "10: run_date", `10: already a task named "b", on line 8`}},
	{"cycle", "tasks:\n- {name: a, SQL, statements: [SELECT 1], depends_on: b}\n- {name: b, SQL, statements: [SELECT 1], depends_on: a}",
		[]string{"6: a → b → a"}},
	{"its own parent", "tasks:\n- {name: a, SQL, statements: [SELECT 1], depends_on: a}", []string{"6: a → a"}},
	{"output of a task that is no ancestor", `
tasks:
- {name: a-1, SQL, statements: [SELECT 1 AS n]}
- {name: b, SQL, statements: ["SELECT {{ tasks.a-1.n }}"]}
- {name: c, SQL, statements: [SELECT 1], condition: tasks.a-2.n > 0}`, []string{`7: "a-1" does not run before "b"`, `8: Did you mean "a-1"?`}},
	{"quoted placeholder", statements + "  - |\n\n    SELECT 1\n\n    WHERE d = DATE '{{ run_date }}'", []string{"14: inside a quoted string"}},
	{"fault in a folded statement", statements + "  - >-\n    SELECT 1,\n    2,\n    {{ nope }},\n    3", []string{"13: nope"}},
	{"fault in a quoted statement", statements + `  - "SELECT\n\"a\", \u00e9,` + "\n    {{ nope }},\n    3\"", []string{"11: nope"}},
	{"two statements in one entry", statements + "  - |\n    SELECT 1;\n    SELECT 2", []string{"12: second statement"}},
	{"comment in a folded statement", statements + "  - >\n    DELETE FROM t\n    -- only the old ones\n    WHERE old", []string{"12: as a | block"}},
	{"comment in a plain statement", statements + "  - DELETE FROM t -- old\n    WHERE old", []string{"10: as a | block"}},
	{"comment in a quoted statement", statements + "  - 'DELETE FROM t WHERE a = ''''\n    -- old\n    -- and\n    AND old'", []string{"12: as a | block"}},
	{"colon in a plain statement", statements + "  - SELECT assert_true(true, 'silver: bad')", []string{"10: in quotes"}},
	{"empty statements", statements + "  -\n  - ''\n  - -- nothing", []string{"10: empty entry", "11: is empty", "12: is empty"}},
	{"negation read as a tag", "tasks:\n- {name: a, SQL, statements: [SELECT 1],\n   condition: ! params.full }", []string{"7: leading !"}},
	{"once reads the date", `tasks: [{name: a, SQL, backfill: once, statements: ["SELECT DATE {{ params.day }}"]}]`, []string{"5: reads the date"}},
	{"otherwise comes first", "tasks:\n- {name: a, type: condition, branches: [{tasks: []}, {when: 'true', tasks: [x]}]}",
		[]string{"6: must come last", `6: no task "x"`}},
	{"bad defaults", `
parameters:
  day: 1995-02-30
  mode: {default: fast, enum: [full, incremental]}
  n: {type: integer, default: 1.5}
  list: [1]
  flag: {type: boolean, default: true}
tasks: [{name: a, SQL, statements: ["SELECT DATE {{ params.day }}, DATE {{ params.flag }}, {{ params.Mode }}"]}]`,
		[]string{"6: no such day", "7: Use full or incremental", "8: whole number", "9: must be text", "11: its type is boolean", `11: spelt "mode"`}},
	{"schedule with a required parameter", "parameters: {day: {required: true}}\ntriggers: [{type: schedule, cron: '@daily'}]" + oneTask,
		[]string{`6: "day" has no default`}},
	{"bad schedules", "triggers:\n- {type: schedule, cron: '0 3 30 2 *'}\n- {type: schedule, cron: '0 3 * * *',\n   timezone: Madrid}" + oneTask,
		[]string{"6: never fires", "8: not a time zone"}},
	{"bad webhook", `
parameters: {day: {required: true}, n: 1}
triggers:
- type: webhook
  secret: bronze-loder
  parameters: {dya: payload.day, n: body.n}
  when: paylod.ok` + oneTask,
		[]string{`7: must map it`, `8: Did you mean "bronze-loader"?`, `9: Did you mean "day"?`, "9: place in the payload", "10: paylod"}},
	{"too many triggers", "triggers: [" + strings.Repeat("{},", 101) + "]" + oneTask, []string{"5: the limit is 100"}},
	{"unknown mention", "notify: {mention: [oncall], events: [failed]}" + oneTask,
		[]string{"5: failure, recovery, warning or success", `5: Did you mean "on-call"?`}},
	{"service account with no name", "settings: {execution_identity: service_account}" + oneTask, []string{"5: Name the user"}},
	{"service account that is not used", "settings: {service_account: lead}" + oneTask, []string{"5: needs"}},
	{"ingest", "tasks:\n- {name: a, type: ingest, datasource: reporting, files: x/*, target: 'a; DROP TABLE b'}",
		[]string{"6: not a table name", "6: cannot read files", `6: Set "format"`}},
	{"expect", `
tasks:
- {name: a, type: expect, datasource: warehouse, source: DELETE FROM t, target: t, quarantine: T, keys: [a.b],
   expectations: [{name: n, rule: x}, {name: N, rule: y}, {name: o}]}`,
		[]string{"6: only reads", "6: not a column name", "6: another table", `7: "rule" is missing`, "7: already an expectation"}},
	{"apply_changes", "tasks:\n- {name: a, type: apply_changes, datasource: warehouse, source: s, target: t -- x, keys: [id], sequence_by: ID, " +
		"scd_type: 4, deletes: soft, except_columns: id}",
		[]string{"6: from 1 to 3", "6: not a table name", `6: among "keys"`, "6: is a key", `6: needs "delete_when"`}},
	{"cursors", `
tasks:
- {name: a, type: expect, datasource: warehouse, source: s, target: a, cursor: at, expectations: [{name: n, rule: x}]}
- {name: b, type: apply_changes, datasource: warehouse, source: s, target: b, keys: [id], sequence_by: [at, ID], lookback_seconds: 5}
- {name: c, type: apply_changes, datasource: warehouse, target: c, keys: [id], sequence_by: at}
- {name: d, type: apply_changes, datasource: warehouse, source: s, target: d, keys: [id]}`,
		[]string{`6: needs "keys"`, `7: needs "cursor"`, `7: among "keys"`, `8: needs "source"`, `9: needs "sequence_by"`}},
	{"change_feed", "tasks:\n- {name: a, type: apply_changes, datasource: reporting, change_feed: s, source: s, cursor: at, target: t, keys: [id]}",
		[]string{"6: needs a Databricks datasource", `6: takes no "source"`, `6: takes no "cursor"`}},
}

func TestFaultsAreReportedWithTheirLines(t *testing.T) {
	for _, c := range faultCases {
		t.Run(c.name, func(t *testing.T) { wantProblems(t, problemsOf(file(c.spec)), c.want...) })
	}
}

func TestCommentsThatSwallowNothingLoad(t *testing.T) {
	for _, entry := range []string{
		"|\n    SELECT 1 -- one\n    + 1", ">\n    SELECT 1\n    -- one\n    -- two", ">\n    SELECT 1 -- one\n\n    + 1",
		">\n    SELECT 1 -- one\n      + 1", ">\n    SELECT '--'\n    AS a", `"SELECT 1 -- one\n + 1"`, "SELECT 1 -- one",
	} {
		load(t, statements+"  - "+entry+"\n  - SELECT 2")
	}
}

func TestJobNames(t *testing.T) {
	for name, want := range map[string]string{"42": "looks like the id", "B7": "looks like the id", "two words": "letters, digits",
		"a/b": "letters, digits", "end.": "letters, digits"} {
		wantProblems(t, problemsOf(strings.Replace(file(oneTask), "demo", name, 1)), "3: "+want)
	}
}

func TestOneFaultHidesNoOther(t *testing.T) {
	_, broken := job.Parse("demo.yaml", []byte(file(`
triggers: [{type: schedule, cron: "0 3 30 2 *", timezone: Europe/Madird}]
tasks:
  - {name: a, SQL, depends_on: [b], statements: ["SELECT {{ tasks.absent.n }}"]}
  - {name: b, SQL, depends_on: [a], statements: [SELECT 1]}`)), env)
	for _, want := range []string{"never fires", "is not a time zone", "in a cycle", `no task "absent"`} {
		if len(broken) != 1 || !strings.Contains(broken[0].Problems.Error(), want) {
			t.Errorf("%v lacks %q", broken, want)
		}
	}
}
