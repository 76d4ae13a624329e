package trustmodel

import (
	"fmt"
	"slices"
	"strings"

	"medallion-bot/internal/words"
)

// author writes one job's tasks, each in one of the ways that people do.
type author struct {
	*project
	*job
	current *task
}

func (p *project) write(j *job) {
	a := &author{project: p, job: j}
	for i, h := range j.hops {
		if i > 0 && a.oneIn(4) {
			ask := a.task("ask", i)
			ask.asks, ask.forgotten, ask.retries = true, false, false
		}
		a.load(h, i)
		if h.gate != noGate {
			a.gate(h, i)
		}
	}
	if p.oneIn(2) {
		for _, t := range slices.Backward(j.tasks[1:]) {
			if t.reads("day") || t.loads != nil && t.loads.style != rebuild {
				break
			}
			t.once = true
		}
	}
	j.yaml = fmt.Sprintf("apiVersion: qry.dev/v1\nkind: Job\nmetadata: {name: %s}\nspec:\n  parameters: {day: {type: date}%s}\n"+
		"  settings: {max_concurrent_runs: %d, fail_fast: %t}\n  tasks:\n", j.name, words.If(j.regional, ", region: DE"), 1+p.IntN(2), !p.oneIn(4))
	j.yaml = strings.Replace(j.yaml, "  tasks:", words.If(j.follows != "", "  triggers: [{type: after, jobs: ["+j.follows+"]}]\n")+"  tasks:", 1)
	for _, t := range j.tasks {
		j.yaml += "    - name: " + t.name + "\n" + t.keys()
		if t.after != nil && !t.forgotten {
			j.yaml += "      depends_on: " + t.after.name + "\n"
		}
		j.yaml += words.If(t.once, "      backfill: once\n") + words.If(t.retries, "      retry_count: 1\n      retry_delay_seconds: 1\n")
	}
}

// keys are those that go with the task's type.
func (t *task) keys() string {
	switch {
	case t.asks:
		return "      type: approval\n"
	case t.checks != "":
		return "      type: check\n      datasource: " + t.datasource + "\n      " + t.checks + "\n"
	}
	keys := "      type: sql\n      datasource: " + t.datasource + "\n      statements:\n"
	for _, statement := range t.statements {
		keys += fmt.Sprintf("        - %q\n", statement)
	}
	return keys
}

func (a *author) task(kind string, i int) *task {
	a.current = &task{
		name: fmt.Sprint(kind, i+1), datasource: pick(a.dice, "warehouse", "warehouse", "other"),
		after: a.current, forgotten: a.oneIn(6) && (a.current == nil || !a.current.asks), retries: a.oneIn(6),
	}
	a.tasks = append(a.tasks, a.current)
	return a.current
}

func (a *author) say(format string, args ...any) {
	a.current.statements = append(a.current.statements, fmt.Sprintf(format, args...))
}

func (a *author) spell(name string) string {
	return pick(a.dice, a.warehouse.spellings[a.current.datasource]...) + name
}

// source names a table, or a view of it that was made outside the bot, or that the task makes.
func (a *author) source(t *table) string {
	if t.dropped || !a.oneIn(3) {
		return a.spell(t.name)
	}
	if !t.viewed {
		t.viewed = true
		a.setUp = append(a.setUp, fmt.Sprintf("CREATE VIEW w.%[1]s_view AS SELECT * FROM w.%[1]s", t.name),
			fmt.Sprintf("CREATE VIEW w.%[1]s_nested AS SELECT * FROM w.%[1]s_view", t.name))
	}
	view := t.name + pick(a.dice, "_view", "_nested")
	if a.oneIn(4) {
		own := a.name + "_" + a.current.name + "_view"
		a.say("CREATE OR REPLACE VIEW %s AS SELECT * FROM %s", a.spell(own), a.spell(pick(a.dice, view, t.name)))
		view = own
	}
	return a.spell(view)
}

// values is how SQL names the run's slice and id.
type values struct{ day, region, run string }

var (
	inJob     = values{"DATE {{ params.day }}", "{{ params.region }}", "{{ run_id }}"}
	inRoutine = values{"$1", "$2", "$3"}
)

func (a *author) inSlice(v values) string {
	return "day = " + v.day + words.If(a.regional, " AND region = "+v.region)
}

func (a *author) query(h *hop, from string, v values) string {
	return fmt.Sprintf("SELECT day, region, amount, trail || '/%s:' || %s AS trail FROM %s", h.to.name, v.run, from) +
		words.If(h.style != rebuild && !h.from.staging, " WHERE "+a.inSlice(v))
}

func (a *author) load(h *hop, i int) {
	if h.style == clearThenLoad {
		clearing := a.task("clear", i)
		clearing.clears, clearing.forgotten = h, false // it reads nothing, so no table gives its place away
		a.say("DELETE FROM %s WHERE %s", a.spell(h.to.name), a.inSlice(inJob))
	}
	t := a.task("load", i)
	t.loads, t.forgotten = h, t.forgotten && h.style != clearThenLoad
	if a.warehouse.isPostgres() && (h.style == deleteInsert || h.style == plainInsert) && a.oneIn(3) {
		a.loadByRoutine(h)
		return
	}
	query := a.query(h, a.source(h.from), inJob)
	switch h.style {
	case stage, rebuild:
		a.replace(h.to.name, h.to.dropped, query)
		return
	case deleteInsert:
		a.say("DELETE FROM %s WHERE %s", a.spell(h.to.name), a.inSlice(inJob))
	case clearThenLoad, plainInsert:
	}
	a.say("INSERT INTO %s %s", a.spell(h.to.name), query)
}

func (a *author) replace(name string, drop bool, query string) {
	switch {
	case !drop:
		a.say("%s %s", pick(a.dice, "DELETE FROM", "TRUNCATE"), a.spell(name))
		a.say("INSERT INTO %s %s", a.spell(name), query)
	case a.warehouse.isPostgres() || a.oneIn(3):
		a.say("DROP TABLE IF EXISTS %s", a.spell(name))
		a.say("CREATE TABLE %s AS %s", a.spell(name), query)
	default:
		a.say("CREATE OR REPLACE TABLE %s AS %s", a.spell(name), query)
	}
}

func (a *author) loadByRoutine(h *hop) {
	name := a.name + "_" + a.current.name
	body := words.If(h.style == deleteInsert, fmt.Sprintf("DELETE FROM w.%s WHERE %s; ", h.to.name, a.inSlice(inRoutine))) +
		fmt.Sprintf("INSERT INTO w.%s %s;", h.to.name, a.query(h, "w."+h.from.name, inRoutine))
	kind, returns, call := "PROCEDURE", "", "CALL"
	if a.oneIn(2) {
		kind, returns, call = "FUNCTION", " RETURNS void", "SELECT"
	}
	a.setUp = append(a.setUp, fmt.Sprintf("CREATE %s w.%s(date, text, text)%s LANGUAGE plpgsql AS $$ BEGIN %s END $$", kind, name, returns, body))
	region := "''"
	if a.regional {
		region = inJob.region
	}
	a.say("%s %s(%s, %s, CAST(%s AS text))", call, a.spell(name), inJob.day, region, inJob.run)
}

func (a *author) gate(h *hop, i int) {
	const rule = "SELECT assert_true(count(*) = 0, 'negative amount') FROM %s"
	prefix := fmt.Sprintf("%s_gate%d", a.name, i+1)
	if a.oneIn(6) { // the task that loads also checks
		a.say(rule+" WHERE amount < 0%s", a.spell(h.to.name), words.If(h.gate == sliceGate, " AND "+a.inSlice(inJob)))
		return
	}
	t := a.task("gate", i)
	source := a.source(h.to)
	badRows := source + " WHERE amount < 0" + words.If(h.gate == sliceGate, " AND "+a.inSlice(inJob))
	switch style := a.IntN(8); {
	case style >= 6 && len(t.statements) == 0 && h.gate == tableGate:
		t.checks = "table: '" + source + "'\n      checks: [{not_null: day}, {accepted_values: {column: amount, values: [1]}}]"
	case style >= 6 && len(t.statements) == 0:
		t.checks = fmt.Sprintf("checks: [{name: negative, query: %q}]", "SELECT * FROM "+badRows)
	case style == 0:
		t.log = a.create(prefix + "_log")
		a.say("INSERT INTO %s VALUES (DATE '1999-01-01', '', 0, '/log:' || %s)", a.spell(t.log.name), inJob.run)
		if a.say(rule, badRows); a.oneIn(2) {
			n := len(t.statements)
			slices.Reverse(t.statements[n-2:])
		}
	case style <= 2:
		evidence := a.create(prefix + "_bad").name
		if a.replace(evidence, a.oneIn(2), "SELECT * FROM "+badRows); a.oneIn(3) {
			t.name = strings.Replace(t.name, "gate", "collect", 1)
			a.task("gate", i)
		}
		a.say(rule, a.spell(evidence))
	default:
		a.say(rule, badRows)
	}
}
