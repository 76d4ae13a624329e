package main

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"medallion-bot/internal/report"
	"medallion-bot/internal/testrig/botproc"
)

// taskRow is a job of one task, whose input has count of something.
//
// In its texts # is that count, and <TEXT> is that many copies of TEXT, each with its own number for #, between commas.
// The table source is made first, and target is dropped before each sample.
type taskRow struct {
	kind   string
	count  int
	of     string
	keys   string                        // of the task
	source string                        // a query
	files  func(n int) map[string]string // in the bot's folder
	keeps  bool                          // its target, so each sample but the first finds nothing new
}

const (
	manyRows = "SELECT n AS id, n % 997 AS shop, n * 7 % 5000 AS amount, md5(CAST(n AS TEXT)) AS note, n / 3 AS customer FROM generate_series(1, #) AS g(n)"
	fewRows  = "SELECT n AS id, n % 7 AS amount FROM generate_series(1, 1000) AS g(n)"
	wideRows = "SELECT n AS id, <n + # AS c#> FROM generate_series(1, 1000) AS g(n)"

	expectKeys  = "source: source, target: target, quarantine: target_bad, "
	changesKeys = "source: source, target: target, keys: [id], "
	ingestKeys  = `files: "landing/*.csv", target: target`
	moveKeys    = "source_datasource: other, source: source, target: target"
)

var taskRows = []taskRow{
	{kind: "sql", count: 200, of: "statements in a file", keys: "file: many.sql", source: fewRows, files: func(n int) map[string]string {
		return map[string]string{"jobs/many.sql": strings.Repeat("SELECT max(amount) FROM source WHERE id != {{ run_id }};\n", n)}
	}},
	{kind: "sql", count: 100, of: "items that each make a table", source: fewRows,
		keys: `for_each: [<#>], statements: ["DROP TABLE IF EXISTS {{ identifier('part_' + string(item)) }}",
  "CREATE TABLE {{ identifier('part_' + string(item)) }} AS SELECT * FROM source WHERE id = {{ item }}"]`},
	{kind: "condition", count: 100, of: "items", keys: "for_each: [<#>], branches: [{when: item == 7, tasks: []}, {tasks: []}]"},
	{kind: "approval", count: 10, of: "items, each answered", keys: "for_each: [<#>]"},
	{kind: "check", count: 100_000, of: "rows", source: manyRows,
		keys: "table: source, checks: [{not_null: note}, {unique: [id]}, {references: {column: id, table: source, to: id}}]"},
	{kind: "check", count: 100, of: "checks", source: wideRows, keys: "table: source, checks: [<{not_null: c#}>]"},
	{kind: "post", count: 100_000, of: "rows", source: manyRows, keys: `chart: bar, query: "SELECT shop, sum(amount) AS sales FROM source GROUP BY shop"`},
	{kind: "drift", count: 20, of: "figures", source: fewRows, keys: `query: "SELECT <avg(amount + #) AS mean_#> FROM source"`},
	{kind: "expect", count: 100_000, of: "rows", source: manyRows, keys: expectKeys + "expectations: [{name: paid, rule: amount != 0, on_violation: drop}]"},
	{kind: "expect", count: 20, of: "rules", source: fewRows, keys: expectKeys + "expectations: [<{name: rule_#, rule: id != #, on_violation: drop}>]"},
	{kind: "expect", count: 50, of: "columns, with keys", source: wideRows, keys: expectKeys + "keys: [id], expectations: [{name: known, rule: id != 0}]"},
	{kind: "apply_changes", count: 100_000, of: "rows", source: manyRows, keys: changesKeys + "sequence_by: amount, scd_type: 2"},
	{kind: "apply_changes", count: 50, of: "columns", source: wideRows, keys: changesKeys + "sequence_by: c1, scd_type: 2"},
	{kind: "ingest", count: 100_000, of: "rows", keys: ingestKeys, files: func(n int) map[string]string { return csvFiles(1, n, 4) }},
	{kind: "ingest", count: 50, of: "columns", keys: ingestKeys, files: func(n int) map[string]string { return csvFiles(1, 1000, n) }},
	{kind: "ingest", count: 20, of: "files of 1,000 rows", keys: ingestKeys, files: func(n int) map[string]string { return csvFiles(n, 1000, 12) }},
	{kind: "ingest", count: 200, of: "files of 10 rows", keys: ingestKeys, files: func(n int) map[string]string { return csvFiles(n, 10, 4) }},
	{kind: "ingest", count: 200, of: "files, all loaded", keys: ingestKeys, files: func(n int) map[string]string { return csvFiles(n, 10, 4) }, keeps: true},
	{kind: "pipeline", count: 100_000, of: "rows, merged", source: manyRows, keys: moveKeys + ", mode: merge, keys: [id]"},
	{kind: "pipeline", count: 50, of: "columns", source: wideRows, keys: moveKeys},
}

func csvFiles(count, rows, columns int) map[string]string {
	files := map[string]string{}
	for file := range count {
		var text strings.Builder
		text.WriteString(repeated("<Column #>\n", columns))
		for row := range rows {
			cells := []string{fmt.Sprint(file*rows + row), fmt.Sprintf("%d.%02d", row%900, row%100), fmt.Sprintf("2026-03-%02d", 1+row%28), "shop " + fmt.Sprint(row%97)}
			for column := range columns - 1 {
				text.WriteString(cells[column%len(cells)] + ",")
			}
			text.WriteString(cells[3] + "\n")
		}
		files[fmt.Sprintf("landing/%d.csv", file)] = text.String()
	}
	return files
}

// repeated writes out a text of a taskRow.
func repeated(text string, n int) string {
	before, rest, found := strings.Cut(text, "<")
	part, after, _ := strings.Cut(rest, ">")
	if !found {
		return numbered(text, n)
	}
	parts := make([]string, n)
	for i := range parts {
		parts[i] = numbered(part, i+1)
	}
	return numbered(before, n) + strings.Join(parts, ",") + repeated(after, n)
}

// taskTypes times a whole run of each type of task, through the API.
func taskTypes(b *bench) error {
	dsn, err := b.postgres()
	if err != nil {
		return err
	}
	g := &growth{bench: b}
	fmt.Fprintln(b.out, "Each cell is in ms: the input that the row names → ten times it (growth).")
	g.section("Task", "DuckDB", "PostgreSQL")
	for i, r := range taskRows {
		var bots []*bot
		on := func(engine string) cell {
			return cell{column: engine, open: func(size int) (sampler, error) {
				p, err := b.newTaskBot(fmt.Sprintf("task_%d_%s_%d", i, engine, size), dsn, engine, r, size)
				if err != nil {
					return nil, err
				}
				bots = append(bots, p)
				return b.taskSampler(p, r, size), nil
			}}
		}
		cells := []cell{on("duckdb"), on("postgres")}
		if r.kind == "ingest" {
			cells[1] = cell{}
		}
		g.line(fmt.Sprintf("%s, %d %s", r.kind, b.sized(r.count), r.of), cells...)
		for _, p := range bots {
			g.err = errors.Join(g.err, p.stop())
		}
	}
	return g.outcome()
}

// newTaskBot serves the jobs work and reset. On PostgreSQL it has a schema of its own name.
func (b *bench) newTaskBot(name, dsn, engine string, r taskRow, size int) (*bot, error) {
	n := b.sized(r.count) * tenfold[size]
	sql := func(datasource string, statements ...string) string {
		return fmt.Sprintf(`{name: on-%[1]s, type: sql, datasource: %[1]s, statements: ["%s"]}`, datasource, strings.Join(statements, `", "`))
	}
	warehouse, other := "{type: duckdb}", fmt.Sprintf("{type: postgres, dsn: %q}", dsn+"&search_path="+name)
	if engine == "postgres" {
		warehouse, other = other, warehouse
	}
	task, from := "datasource: warehouse, ", "warehouse"
	switch r.kind {
	case "condition", "approval":
		task = ""
	case "pipeline":
		from = "other"
	}
	fill := []string{"CREATE SCHEMA IF NOT EXISTS " + name}
	if r.source != "" {
		fill = append(fill, "CREATE TABLE source AS "+repeated(r.source, n), "ANALYZE source")
	}
	p, err := b.newBot(name, fmt.Sprintf("datasources: {warehouse: %s, other: %s}\n", warehouse, other), map[string]string{
		"fill":  jobFile("fill", "tasks: ["+sql(from, fill...)+"]"),
		"reset": jobFile("reset", "tasks: ["+sql("warehouse", fill[0], "DROP TABLE IF EXISTS target", "DROP TABLE IF EXISTS target_bad")+"]"),
		"work":  jobFile("work", fmt.Sprintf("tasks: [{name: work, type: %s, %s%s}]", r.kind, task, repeated(r.keys, n))),
	})
	if err == nil && r.files != nil {
		err = writeFiles(p.dir, r.files(n))
	}
	if err := errors.Join(err, b.startAt(size, p)); err != nil {
		return nil, err
	}
	if r.keeps {
		return p, p.complete("work")
	}
	return p, p.complete("fill")
}

func (b *bench) taskSampler(p *bot, r taskRow, size int) sampler {
	return func() (float64, error) {
		if !r.keeps {
			if err := p.complete("reset"); err != nil {
				return 0, err
			}
		}
		if r.kind == "approval" {
			return b.spent(p, func() error { return p.approveEach(b.sized(r.count) * tenfold[size]) })
		}
		return b.spent(p, func() error { return p.complete("work") })
	}
}

// approveEach runs work, and answers each of its approvals as soon as that waits.
func (p *bot) approveEach(count int) error {
	run, err := botproc.JSON[ended](p.ctx, p.Server, request("POST "+lakeflow+"/jobs/work/run"))
	for i, giveUp := 1, time.Now().Add(patience); err == nil && i <= count; {
		if _, refusal := p.Do(p.ctx, request(fmt.Sprintf("POST %s/runs/%s/approve?task=work.%d", lakeflow, run.ID, i))); refusal == nil {
			i++
		} else if time.Now().After(giveUp) {
			return refusal
		}
	}
	if err == nil {
		run, err = botproc.JSON[ended](p.ctx, p.Server, request(get("/runs/"+run.ID+untilDone)))
	}
	if err == nil && run.Status != report.Completed {
		err = errors.New(run.Summary)
	}
	return err
}
