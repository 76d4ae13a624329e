package all

import (
	"flag"
	"fmt"
	"strings"
	"testing"
	"time"

	"medallion-bot/internal/testrig/tasktest"
	"medallion-bot/internal/words"
)

var sizes = flag.String("task.rows", "1000000,10000000", "the sizes to benchmark")

// race is one task, and the best SQL found for the same result.
type race struct {
	name        string
	before      string // a task that has run before; the hand-written side has run beforeSQL instead
	beforeSQL   []string
	task        string
	handWritten []string
	compare     string // a query that must give the same on both sides
}

const (
	benchRows = `SELECT n AS id, n % 50000 AS customer, CAST((n * 7919) % 100000 / 100.0 - 10 AS DOUBLE PRECISION) AS amount,
		DATE '1995-01-01' + CAST(n % 365 AS INT) AS day, 'city ' || n % 1000 AS city,
		CASE WHEN n % 101 = 0 THEN 'd' ELSE 'u' END AS op FROM generate_series(CAST(1 AS BIGINT), ROWS) AS g(n)`
	benchRules = `target: '@target', quarantine: '@bad', source: bookings, expectations: [{name: has_id, rule: id IS NOT NULL, on_violation: fail},
		{name: positive, rule: amount > 0, on_violation: drop}, {name: has_city, rule: city IS NOT NULL}]`
	benchCounts = `SELECT assert_true(count(*) = count(id), 'has_id'), count(*) FILTER (WHERE (amount > 0) IS NOT TRUE), count(*) - count(city) FROM bookings`
	benchBad    = `CREATE TABLE @bad AS SELECT *, 'positive' AS _broken_rules FROM bookings WHERE (amount > 0) IS NOT TRUE`
	benchSum    = "SELECT count(*), sum(id), sum(CAST(amount AS DECIMAL(9, 2))), count(DISTINCT city) FROM @target"
	arrived     = "now()::TIMESTAMP AS _ingested_at, filename AS _source_file, '7' AS _batch_id, 'shop' AS _source_system, NULL::VARCHAR AS _rescued_data"
	textColumns = `SELECT CASE WHEN NOT contains(id, '.') THEN TRY_CAST(id AS BIGINT) END AS a,
		CASE WHEN NOT contains(customer, '.') THEN TRY_CAST(customer AS BIGINT) END AS b,
		TRY_CAST(amount AS DOUBLE) AS c, TRY_CAST(day AS DATE) AS d, *`
	rescuing = `INSERT INTO @target SELECT a, b, c, d, city, now(), filename, '7', 'shop',
		CASE WHEN a IS NULL AND id IS NOT NULL OR b IS NULL AND customer IS NOT NULL
		OR c IS NULL AND amount IS NOT NULL OR d IS NULL AND day IS NOT NULL THEN json_object('id', id, 'customer', customer, 'amount', amount, 'day', day) END`
	typedTarget = `CREATE TABLE @target (id BIGINT, customer BIGINT, amount DOUBLE, day DATE, city VARCHAR,
		_ingested_at TIMESTAMP, _source_file VARCHAR, _batch_id VARCHAR, _source_system VARCHAR, _rescued_data VARCHAR`
)

// A late change, a repeat or a clash can be told only from earlier changes, so the hand-written SQL keeps them too.
func changeRaces(scdType int, rows, write string) []race {
	task := fmt.Sprintf(`type: apply_changes, target: '@target', keys: [id], sequence_by: lsn, scd_type: %d, `+
		`delete_when: op = 'd', except_columns: [op], source: `,
		scdType)
	check := `SELECT assert_true(count(*) = 0, 'clash') FROM (SELECT 1 FROM @log WHERE %s GROUP BY id, lsn HAVING count(*) > 1 OR id IS NULL OR lsn IS NULL) AS c`
	first := func(source string) []string {
		return []string{"CREATE TABLE @log AS " + source, fmt.Sprintf(check, "TRUE"), "CREATE TABLE @target AS " + fmt.Sprintf(rows, "TRUE")}
	}
	const early, late, touched = "SELECT * FROM changes WHERE lsn % 10 <> 3", "SELECT * FROM changes WHERE lsn % 10 = 3", "id IN (SELECT id FROM fresh)"
	return []race{
		{name: fmt.Sprint("type ", scdType, " first"), task: task + "changes", handWritten: first("SELECT * FROM changes"), compare: benchSum},
		{name: fmt.Sprint("type ", scdType, " a tenth more"), before: task + `"` + early + `"`, beforeSQL: first(early), task: task + `"` + late +
			`"`, compare: benchSum, handWritten: []string{
			"CREATE TEMPORARY TABLE fresh AS " + late + " AND NOT EXISTS (SELECT 1 FROM @log AS l WHERE (l.id, l.lsn, l.amount, l.city, " +
				"l.op) = (changes.id, changes.lsn, changes.amount, changes.city, changes.op))",
			"ANALYZE fresh", "INSERT INTO @log SELECT * FROM fresh", fmt.Sprintf(check,
				"(id, lsn) IN (SELECT id, lsn FROM fresh)"), fmt.Sprintf(write, touched),
		}},
	}
}

func tableRaces() []race {
	const newest = "SELECT * FROM (SELECT *, row_number() OVER (PARTITION BY id ORDER BY lsn DESC) AS n FROM @log WHERE %s) AS l WHERE n = 1"
	const versions = `SELECT id, lsn, amount, city, lsn AS valid_from, valid_to, valid_to IS NULL AS is_current
		FROM (SELECT *, lead(lsn) OVER (PARTITION BY id ORDER BY lsn) AS valid_to FROM @log WHERE %s) AS l WHERE op <> 'd'`
	races := []race{
		{name: "expect", task: "type: expect, " + benchRules, compare: benchSum,
			handWritten: []string{benchCounts, benchBad, "CREATE TABLE @target AS SELECT * FROM bookings WHERE amount > 0"}},
		{name: "expect with keys", task: "type: expect, keys: [id], " + benchRules, compare: benchSum,
			beforeSQL: []string{"CREATE TABLE @target AS SELECT * FROM bookings WHERE id % 2 = 0"},
			handWritten: []string{benchCounts, "SELECT assert_true(count(DISTINCT id) = count(*), 'repeated key') FROM bookings WHERE amount > 0", benchBad,
				`MERGE INTO @target AS t USING (SELECT * FROM bookings WHERE amount > 0) AS s ON t.id = s.id
				WHEN MATCHED THEN UPDATE SET customer = s.customer, amount = s.amount, day = s.day, city = s.city
				WHEN NOT MATCHED THEN INSERT VALUES (s.id, s.customer, s.amount, s.day, s.city)`}},
		{name: "drift", task: "type: drift, query: SELECT avg(amount) AS mean FROM bookings",
			handWritten: []string{"SELECT avg(amount) FROM bookings"}, compare: "SELECT 1"},
	}
	races = append(races, changeRaces(1, "SELECT id, lsn, amount, city FROM ("+newest+") AS n WHERE op <> 'd'",
		"MERGE INTO @target AS t USING ("+newest+`) AS s ON t.id = s.id WHEN MATCHED AND s.op = 'd' THEN DELETE
		WHEN MATCHED AND s.lsn > t.lsn THEN UPDATE SET lsn = s.lsn, amount = s.amount, city = s.city
		WHEN NOT MATCHED AND s.op <> 'd' THEN INSERT VALUES (s.id, s.lsn, s.amount, s.city)`)...)
	return append(races, changeRaces(2, versions, "MERGE INTO @target AS t USING ("+versions+`) AS s ON t.id = s.id AND t.valid_from = s.valid_from
		WHEN MATCHED AND t.valid_to IS DISTINCT FROM s.valid_to THEN UPDATE SET valid_to = s.valid_to, is_current = s.is_current
		WHEN NOT MATCHED THEN INSERT VALUES (s.id, s.lsn, s.amount, s.city, s.valid_from, s.valid_to, s.is_current)`)...)
}

func fileRaces() []race {
	task := "type: ingest, target: '@target', source_system: shop, files: bookings."
	return []race{
		{name: "ingest CSV, finding types", task: task + "csv", compare: benchSum, handWritten: []string{
			"CREATE TABLE @target AS SELECT * EXCLUDE filename, " + arrived + " FROM read_csv('bookings.csv', filename = true, sample_size = -1)"}},
		{name: "ingest CSV", beforeSQL: []string{typedTarget + ")"}, task: task + "csv", compare: benchSum, handWritten: []string{
			rescuing + " FROM (" + textColumns + " FROM read_csv('bookings.csv', filename = true, all_varchar = true))"}},
		{name: "ingest JSON", beforeSQL: []string{typedTarget + ", _raw_payload VARCHAR)"}, task: task + "jsonl", compare: benchSum,
			handWritten: []string{
				"SELECT DISTINCT unnest(json_keys(json)) FROM read_ndjson_objects('bookings.jsonl')", // is there a new column?
				rescuing + ", json FROM (" + textColumns + ` FROM (SELECT json, filename, unnest(from_json(json,
			'{"id": "VARCHAR", "customer": "VARCHAR", "amount": "VARCHAR", "day": "VARCHAR", "city": "VARCHAR"}'))
			FROM read_ndjson_objects('bookings.jsonl', filename = true)))`}},
		{name: "ingest JSON, finding types", task: task + "jsonl", compare: benchSum, handWritten: []string{
			"CREATE TABLE @target AS SELECT * EXCLUDE filename, " + arrived + " FROM read_json('bookings.jsonl', filename = true, sample_size = -1)" +
				" POSITIONAL JOIN (SELECT CAST(json AS VARCHAR) AS _raw_payload FROM read_ndjson_objects('bookings.jsonl'))"}},
		{name: "ingest Parquet", task: task + "parquet", compare: benchSum, handWritten: []string{
			"CREATE TABLE @target AS SELECT * EXCLUDE filename, " + arrived + " FROM read_parquet('bookings.parquet', filename = true)"}},
	}
}

// BenchmarkTasks reports each task's best time, and its ratio to the hand-written SQL's best, taken in turns.
func BenchmarkTasks(b *testing.B) {
	for _, name := range []string{"duckdb", "postgres"} {
		for rows := range strings.SplitSeq(*sizes, ",") {
			b.Run(name+"/"+rows, func(b *testing.B) {
				w, races := tasktest.Engines[name](b), tableRaces()
				generated := "(" + strings.Replace(benchRows, "ROWS", rows, 1) + ") AS r"
				w.Do("CREATE TABLE bookings AS SELECT id, customer, amount, day, city FROM "+generated,
					"CREATE TABLE changes AS SELECT (id - 1) % ("+rows+" / 4 + 1)::BIGINT AS id, id AS lsn, amount, city, op FROM "+generated, "ANALYZE")
				if tasktest.ReadsFiles(w.Settings) {
					races = append(races, fileRaces()...)
					for _, extension := range []string{"csv", "jsonl", "parquet"} {
						w.Do("COPY bookings TO '" + w.Dir + "/bookings." + extension + "'")
					}
				}
				for _, r := range races {
					b.Run(r.name, func(b *testing.B) { r.measure(b, w) })
				}
			})
		}
	}
}

func (r race) measure(b *testing.B, datasource *tasktest.Warehouse) {
	side := func(prepare, work func(*tasktest.Warehouse)) (time.Duration, string) {
		w := datasource.Fresh(b)
		prepare(w)
		w.Do("CHECKPOINT")
		began := time.Now()
		work(w)
		w.Do("CHECKPOINT") // or the next side pays for this one's writes
		took, result := time.Since(began), fmt.Sprint(w.Do(r.compare).Rows)
		w.Do(words.Each([]string{"target", "bad", "log", "target__changes", "target__files", "target__columns"},
			func(table string) string { return "DROP TABLE IF EXISTS @" + table })...)
		return took, result
	}
	best, bestByHand := time.Hour, time.Hour
	for b.Loop() {
		took, got := side(func(w *tasktest.Warehouse) {
			if r.before != "" {
				w.Run(r.before, "")
			} else {
				w.Do(r.beforeSQL...)
			}
		}, func(w *tasktest.Warehouse) { w.Run(r.task, "") })
		byHand, want := side(func(w *tasktest.Warehouse) { w.Do(r.beforeSQL...) }, func(w *tasktest.Warehouse) { w.Do(r.handWritten...) })
		if got != want {
			b.Fatalf("the task gave %s, and the hand-written SQL %s", got, want)
		}
		best, bestByHand = min(best, took), min(bestByHand, byHand)
	}
	b.ReportMetric(float64(best), "ns/op")
	b.ReportMetric(float64(best)/float64(bestByHand), "ratio")
}
