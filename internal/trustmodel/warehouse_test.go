package trustmodel

import (
	"context"
	"fmt"
	"path/filepath"
	"testing"

	"medallion-bot/internal/engine"
	"medallion-bot/internal/engine/duckdb"
	"medallion-bot/internal/engine/postgres"
	"medallion-bot/internal/testrig"
)

// warehouse is one database, with the model's own session on it. All histories share it, in the schema w.
type warehouse struct {
	name      string
	keys      map[string]string   // of each datasource in bot.yaml
	spellings map[string][]string // the prefixes that reach the schema w through each
	session   engine.Session
}

func (w *warehouse) isPostgres() bool { return w.name == "postgres" }

func openDuckDB(t *testing.T) *warehouse {
	path := filepath.Join(t.TempDir(), "lake.duckdb")
	keys := fmt.Sprintf("type: duckdb, path: %q", path)
	return connect(t, &duckdb.Settings{Path: path, Threads: 1}, &warehouse{
		name:      "duckdb",
		keys:      map[string]string{"warehouse": keys, "other": keys},
		spellings: map[string][]string{"warehouse": {"w.", "W."}, "other": {"lake.w.", `"lake".w.`}},
	})
}

func openPostgres(t *testing.T) *warehouse {
	dsn := testrig.Postgres(t)
	const keys = "type: postgres, dsn: %q"
	return connect(t, &postgres.Settings{DSN: dsn}, &warehouse{
		name:      "postgres",
		keys:      map[string]string{"warehouse": fmt.Sprintf(keys, dsn), "other": fmt.Sprintf(keys, dsn+"&search_path=w")},
		spellings: map[string][]string{"warehouse": {"w.", "postgres.w."}, "other": {"", "W."}},
	})
}

func connect(t *testing.T, settings engine.Settings, w *warehouse) *warehouse {
	e := settings.Open(engine.Environment{Instance: "model", Datasource: "model", DataDir: t.TempDir(), MaxSessions: 1})
	t.Cleanup(func() { _ = e.Close() })
	var err error
	if w.session, err = e.Session(context.Background(), engine.SessionOptions{}); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(w.session.Close)
	return w
}

// row is a row of any table. Its trail is that of the row which it was made from, and then /TABLE:RUN.
type row struct {
	slice
	bad   bool
	trail string
}

func (h *history) sql(format string, args ...any) engine.Result {
	sql := fmt.Sprintf(format, args...)
	result, err := h.warehouse.session.Exec(context.Background(), engine.Statement{SQL: sql, KeepRows: 1 << 20})
	if err != nil {
		h.fail("the model's own statement failed: %s: %v", sql, err)
	}
	return result
}

func (h *history) read(t *table) (rows []row) {
	for _, r := range h.sql("SELECT day, region, amount, trail FROM w.%s", t.name).Rows {
		rows = append(rows, row{slice{r[0].Raw, r[1].Raw}, r[2].Raw[0] == '-', r[3].Raw})
	}
	return rows
}
