package sqlcheck_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"medallion-bot/internal/config"
	"medallion-bot/internal/core"
	"medallion-bot/internal/engine"
	"medallion-bot/internal/engine/all"
	"medallion-bot/internal/sqlcheck"
	"medallion-bot/internal/testrig"
	"medallion-bot/internal/testrig/enginetest"
)

// project has a job of two tasks. The second runs the script.
func project(t *testing.T, datasource, script string) *config.Config {
	dir := t.TempDir()
	for name, text := range map[string]string{
		"a.sql": script,
		"job.yaml": `{apiVersion: qry.dev/v1, kind: Job, metadata: {name: j}, spec: {tasks: [
{name: first, type: sql, datasource: w, statements: ["CREATE TABLE fresh AS SELECT 1 AS id"]},
{name: second, type: sql, datasource: w, depends_on: first, file: a.sql}]}}
---
{apiVersion: qry.dev/v1, kind: Job, metadata: {name: other}, spec: {tasks: [
{name: first, type: sql, datasource: w, statements: ["CREATE TABLE theirs (id INT)"]}]}}`,
	} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	cfg, err := config.Parse(filepath.Join(dir, "bot.yaml"), []byte("jobs_dir: .\nsecrets: {key: a-long-secret}\ndatasources: {w: "+datasource+"}"), all.Drivers)
	if err != nil {
		t.Fatal(err)
	}
	return cfg
}

func check(t *testing.T, cfg *config.Config, connect bool) (sqlcheck.Findings, string) {
	jobs, broken := core.Library(cfg).All()
	if len(broken) > 0 {
		t.Fatal(broken)
	}
	found := sqlcheck.Check(t.Context(), cfg, jobs, connect)
	var lines []string
	for _, fault := range found.Faults {
		lines = append(lines, fmt.Sprint(fault.File, ":", fault.Line))
	}
	return found, strings.Join(lines, " ")
}

const script = `SELECT id FROM fresh;
DELETE FROM kept WHERE id = {{ tasks.first.rows_affected }} OR day > DATE {{ params.day }} - INTERVAL {{ params.n }} DAY;
SELEC * FORM x;
SELECT 'é', assert_true(count(*) = 0, {{ secrets.key }}),
  missing FROM kept;
CREATE SCHEMA more; CREATE TABLE more.t (id INT); INSERT INTO more.t VALUES (1);
SELECT * FROM theirs;
SELECT * FROM nowhere;
ALTER TABLE kept ADD COLUMN added INT; UPDATE kept SET added = 1; DROP TABLE kept;`

func TestAnEngineFindsFlawsAndRunsNothing(t *testing.T) {
	for name, datasource := range map[string]func(*testing.T) string{
		"duckdb": func(t *testing.T) string {
			return "{type: duckdb, path: " + filepath.Join(t.TempDir(), "w.duckdb") + "}"
		},
		"postgres": func(t *testing.T) string { return fmt.Sprintf("{type: postgres, dsn: %q}", testrig.Postgres(t)) },
	} {
		t.Run(name, func(t *testing.T) {
			cfg := project(t, datasource(t), script)
			warehouse := enginetest.Connect(t, enginetest.Open(t, cfg.Datasources["w"].Settings))
			if _, err := warehouse.Exec(t.Context(), engine.Statement{SQL: "CREATE TABLE kept AS SELECT 1 AS id, DATE '2020-01-01' AS day"}); err != nil {
				t.Fatal(err)
			}
			if found, lines := check(t, cfg, true); lines != "a.sql:3 a.sql:5 a.sql:8" || len(found.Warnings) != 1 || found.Warnings[0].Line != 7 {
				t.Errorf("got\n%v\nand\n%v", found.Faults, found.Warnings)
			}
			warehouse.Want("SELECT * FROM kept", "1|2020-01-01")
			warehouse.Want("SELECT count(*) FROM information_schema.tables WHERE table_name IN ('fresh', 't')", "0")
		})
	}
}

func TestParsingNeedsNoWarehouseAndOpensNoFile(t *testing.T) {
	for _, dialect := range []string{"duckdb", "databricks"} {
		cfg := project(t, "{type: duckdb, dialect: "+dialect+"}", script+"\nIMPORT DATABASE 'gone'; ATTACH {{ secrets.key }} AS x; PRAGMA nothing")
		if found, lines := check(t, cfg, false); lines != "a.sql:3" {
			t.Errorf("%s gave %v", dialect, found.Faults)
		}
		if _, err := os.Stat(cfg.DataDir); err == nil {
			t.Error("data_dir was made")
		}
	}
}
