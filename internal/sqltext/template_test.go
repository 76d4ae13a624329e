package sqltext

import (
	"encoding/hex"
	"errors"
	"flag"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"pgregory.net/rapid"
)

func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "1")
	os.Exit(m.Run())
}

var testScope = Scope{
	Params: Values{
		"day": TextValue("1995-03-15"), "big": Typed("9007199254740993"), "neg": Typed("-5"), "store": Typed("0042"),
		"none": {}, "name": TextValue("O'B"), "on": BoolValue(true), "typed": TextValue("true"), "price": Typed("1.10"),
	},
	RunDate: "2027-02-01", RunStartedAt: "2027-02-01T03:00:00Z", RunID: "42", JobName: "sales",
	Task: func(task, field string) (Value, bool) {
		v, ok := Values{
			"load-day.rows_affected": IntValue(249), "load-day.status": TextValue("completed"),
			"1st.total": IntValue(25000000000), "1st.latest": {}, "1st.who": TextValue("secret"),
		}[task+"."+field]
		return v, ok
	},
}

func compiled(t testing.TB, sql string) *Template {
	t.Helper()
	template, err := Compile(sql, spark)
	if err != nil {
		t.Fatalf("%s: %v", sql, err)
	}
	return template
}

func TestRender(t *testing.T) {
	for sql, want := range map[string]string{
		"DATE {{ params.day | default(run_date) }}":                  "DATE '1995-03-15'",
		"date{{params.other|default(run_date)}}":                     "date '2027-02-01'",
		"{{ params.a | default(params.b) | default(1.50) }}":         "1.50",
		"{{ params.none | default(1) }}, {{ params.none ?? 1 }}":     "NULL, 1",
		"{{ tasks.1st.latest | default('x') }}":                      "'x'",
		"{{ params.big }}, {{ params.big + 1 }}, {{ params.store }}": "9007199254740993, 9007199254740994, '0042'",
		"{{ params.price * 3 }}, {{ 7 % 4 }}, {{ 1 / 8 }}":           "3.3, 3, 0.125",
		"1-{{ params.neg }}::text":                                   "1-(-5)::text",
		"INTERVAL {{ params.neg }} DAY":                              "INTERVAL '-5' DAY",
		"{{ params.name }}":                                          "decode(unhex('4f2742'), 'UTF-8')",
		"DATE {{ params.none }}":                                     "CAST(NULL AS DATE) ",
		"TIMESTAMP {{ params.name }}":                                "CAST(decode(unhex('4f2742'), 'UTF-8') AS TIMESTAMP) ",
		"r{{ job_name }}{{ run_id }}'x'":                             "r 'sales' '42' 'x'",
		"LIMIT{{ params.big }}e3":                                    "LIMIT 9007199254740993 e3",
		"{{ tasks.load-day.rows_affected - 9 }};":                    "240;",
		`{{ tasks["1st"].total }}`:                                   "25000000000",
		"{{ params.on ? upper('é') : 'b' }}, {{ params.on }}":        "'É', TRUE",
		"1 -- {{ params.old\n/* {{ x }} */":                          "1 -- {{ params.old\n/* {{ x }} */",
		`'{{1,2},{3,4}}'`:                                            `'{{1,2},{3,4}}'`,
	} {
		if got, err := compiled(t, sql).Render(testScope); got != want || err != nil {
			t.Errorf("%s\n got %q, %v\nwant %q", sql, got, err, want)
		}
	}
}

func TestRenderNamesWhatIsMissing(t *testing.T) {
	for _, name := range []string{"params.other", "tasks.load-day.total"} {
		if _, err := compiled(t, "SELECT {{ "+name+" }}").Render(testScope); err == nil || !strings.Contains(err.Error(), name) {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestRenderPublicHoldsNoOutput(t *testing.T) {
	got := compiled(t, "{{ run_id }}, DATE {{ upper(tasks.1st.who) }}, {{ params.other }}, {{ tasks.load-day.status }}").RenderPublic(testScope)
	if want := "'42', DATE {{ upper(tasks.1st.who) }}, {{ params.other }}, 'completed'"; got != want {
		t.Errorf("got %s", got)
	}
}

func TestUses(t *testing.T) {
	got := compiled(t, "DATE {{ params.day | default(run_date) }} -- {{ params.old }}\n, TIMESTAMP {{ params.late ? tasks.a-b.at : params.at }}").Uses
	want := Uses{
		Params: []ParamUse{{Name: "day", HasDefault: true, OrRunDate: true, After: "date", Offset: 8}, {Name: "late", Offset: 77},
			{Name: "at", After: "timestamp", Offset: 106}},
		Tasks:   []TaskUse{{Task: "a-b", Field: "at", Offset: 91}},
		RunDate: true,
	}
	if diff := cmp.Diff(want, got, cmpopts.IgnoreUnexported(ParamUse{})); diff != "" {
		t.Error(diff)
	}
}

func TestCompileErrorsNameTheCauseAndPlace(t *testing.T) {
	for _, c := range []struct{ sql, at, says string }{
		{"DATE '{{ run_date }}'", "{{", "quoted string"},
		{"LIKE '%{{ upper(params.x) }}%'", "{{", "quoted string"},
		{"FROM `{{ params.t }}`", "{{", "quoted name"},
		{"SELECT 1; SELECT 2", "SELECT 2", "second statement"},
		{"-- nothing\n;", "--", "empty"},
		{"SELECT 'a", "'", "never closed"},
		{"SELECT {{ run_date", "{{", "never closed"},
		{"SELECT {{ 'é' + rundate }}", "rundate", `Did you mean "run_date"`},
		{"SELECT {{ param.day }}", "param", `Did you mean "params"`},
		{"SELECT {{ day }}", "day", "params.day"},
		{"SELECT {{ tasks.a }}", "tasks", "tasks.TASK.FIELD"},
		{"SELECT {{ 1..999999999 }}", "..", "operator .."},
		{"SELECT {{ repeat('a', 999999) }}", "repeat", "unknown function"},
		{"SELECT * FROM {{ ref('orders') }}", "ref", "the table's name"},
		{"SELECT {% for c in columns %} 1, {% endfor %} 2", "{%", "Jinja"},
		{"SELECT '{%', {'a': 5 % 2} {#- why #}", "{#", "Jinja"},
		{"SELECT {{ params.a | default(1995-03-15) }}", "1995", "needs quotes"},
		{"SELECT {{ params.a | default(0042) }}", "0042", "in quotes"},
		{"SELECT {{ 1 + params.a | default(1) }}", "default", "brackets"},
		{"SELECT {{" + strings.Repeat("(", 5000) + "}}", "(", "at most"},
	} {
		_, err := Compile(c.sql, spark)
		if fault, ok := errors.AsType[*Error](err); !ok || fault.Offset != strings.Index(c.sql, c.at) || !strings.Contains(fault.Message, c.says) {
			t.Errorf("%.60s: got %#v", c.sql, err)
		}
	}
}

func TestConditions(t *testing.T) {
	for source, want := range map[string]bool{
		"run_date >= '2020-01-01'":                                  true,
		"{{ params.day == '1995-03-15' }}":                          true,
		"params.big == 9007199254740993":                            true,
		"params.big == 9007199254740992":                            false,
		"params.price == 1.1 && params.neg == '-5'":                 true,
		"params.other == nil and params.none == null":               true,
		"params.other == 'full' || params.other":                    false,
		"params.other != nil && params.other > 3":                   false,
		"params.other | default(5) > 3":                             true,
		"params.neg == 'all'":                                       false,
		"params.typed && params.typed == true":                      true,
		"params.store not in ['42', '042']":                         true,
		"tasks.load-day.status == 'completed'":                      true,
		"tasks.load-day.rows_affected-249 > 0":                      false,
		"job_name startsWith 'sa' and run_date matches '-01$'":      true,
		"'tasks.a-b.c 2020-01-01' contains 'a-b' and not params.on": false,
	} {
		condition, err := CompileCondition(source)
		if err != nil {
			t.Errorf("%s: %v", source, err)
		} else if got, err := condition.Holds(testScope); got != want || err != nil {
			t.Errorf("%s: got %v, %v", source, got, err)
		}
	}
}

func TestMistakenConditionsAreNotSilentlyFalse(t *testing.T) {
	for source, says := range map[string]string{
		"run_date == 20270201":               "cannot compare text with a number",
		"run_date >= 2020-01-01":             "needs quotes",
		"tasks.1st.who > 3":                  "cannot compare",
		"tasks.1st.who":                      "expected true or false",
		"params.day == true":                 "cannot compare",
		"params.other > 3":                   "default",
		"params.mode = 'full'":               "==",
		"params.mode == full":                "needs quotes",
		"params.on AND params.on":            "lower case",
		"tasks.load-day.status == 'success'": "completed",
		"tasks.1st.totl == 0":                "no field totl",
		"{{ params.mode }} == 'full'":        "needs no {{ }}",
		"run_date":                           "true or false",
		"1 / 0 > 1":                          "division by zero",
	} {
		condition, err := CompileCondition(source)
		if err == nil {
			_, err = condition.Holds(testScope)
		}
		if err == nil || !strings.Contains(err.Error(), says) || strings.Contains(err.Error(), "secret") {
			t.Errorf("%s: got %v", source, err)
		}
	}
}

func TestAnyTextStaysOneValue(t *testing.T) {
	neighbours := rapid.SampledFrom([]string{"", "r", "E", "'a'", "1", "-", "x", "/"})
	rapid.Check(t, func(r *rapid.T) {
		d := rapid.SampledFrom([]Dialect{spark, standard}).Draw(r, "dialect")
		before, after := neighbours.Draw(r, "before"), neighbours.Draw(r, "after")
		text := rapid.OneOf(rapid.String(), rapid.StringOf(rapid.RuneFrom([]rune("'\\$-/*;{}\"`\n a")))).Draw(r, "text")
		template, err := Compile(before+"{{ params.p }}"+after, d)
		if err != nil {
			r.Fatal(err)
		}
		sql, _ := template.Render(Scope{Params: Values{"p": TextValue(text)}})
		literal := spellings(t, d.Literal(TextValue(text)), d)
		if literal[0] != "'"+text+"'" && !slices.Contains(literal, "'"+hex.EncodeToString([]byte(text))+"'") {
			r.Fatalf("%q is not in %q", text, literal)
		}
		if want := slices.Concat(spellings(t, before, d), literal, spellings(t, after, d)); !slices.Equal(spellings(t, sql, d), want) {
			r.Fatalf("%s does not lex as %q", sql, want)
		}
	})
}

func BenchmarkCompileAndRender(b *testing.B) {
	const sql = "INSERT INTO lake.silver.t SELECT a, b FROM lake.bronze.s WHERE day = DATE {{ params.day | default(run_date) }}"
	for b.Loop() {
		if _, err := compiled(b, sql).Render(testScope); err != nil {
			b.Fatal(err)
		}
	}
}
