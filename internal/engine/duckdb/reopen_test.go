package duckdb

import (
	"os"
	"os/signal"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"medallion-bot/internal/engine"
	"medallion-bot/internal/testrig/enginetest"
)

// kill makes a checkpoint of the catalog fail for want of space, after which DuckDB refuses to use it.
func kill(t *testing.T, s enginetest.Session, catalog string) {
	t.Helper()
	table := catalog + ".main.kept"
	s.Do("CREATE OR REPLACE TABLE " + table + " AS SELECT md5(range::VARCHAR) AS text FROM range(100000)")
	var usual syscall.Rlimit
	_ = syscall.Getrlimit(syscall.RLIMIT_FSIZE, &usual)
	signal.Ignore(syscall.SIGXFSZ)
	if err := syscall.Setrlimit(syscall.RLIMIT_FSIZE, &syscall.Rlimit{Cur: 1 << 20, Max: usual.Max}); err != nil {
		t.Fatal(err)
	}
	_, err := s.Exec(t.Context(), engine.Statement{SQL: "CHECKPOINT " + catalog})
	_ = syscall.Setrlimit(syscall.RLIMIT_FSIZE, &usual)
	if _, after := s.Exec(t.Context(), engine.Statement{SQL: "FROM " + table}); after == nil || !strings.Contains(after.Error(), "invalidated") {
		t.Fatalf("the checkpoint gave %v, and the next query %v", err, after)
	}
}

func TestADeadDatabaseReopens(t *testing.T) {
	for _, catalog := range []string{"local", "lake"} {
		e := enginetest.Open(t, &Settings{Schemas: []string{"lake.silver"}})
		held := enginetest.Connect(t, e)
		kill(t, held, catalog)
		enginetest.Connect(t, e).Want("SELECT count(*) FROM "+catalog+".main.kept", "100000")
		held.Fails("SELECT 1", engine.Transient)
		if err := e.Health(); err != nil {
			t.Error(err)
		}
	}
}

func TestHealthTellsOfADatabaseThatCannotReopen(t *testing.T) {
	dir := t.TempDir()
	folder := filepath.Join(dir, "disk")
	e := enginetest.OpenIn(t, &Settings{Path: "disk/w.duckdb"}, dir)
	if err := e.Health(); err != nil {
		t.Errorf("before its first use: %v", err)
	}
	if err := os.Mkdir(folder, 0o700); err != nil {
		t.Fatal(err)
	}
	kill(t, enginetest.Connect(t, e), "w")
	if err := os.Rename(folder, folder+".away"); err != nil {
		t.Fatal(err)
	}
	for range 2 {
		if e.Health() == nil {
			t.Error("a dead database is called healthy")
		}
	}
	if err := os.Rename(folder+".away", folder); err != nil {
		t.Fatal(err)
	}
	enginetest.Connect(t, e).Want("SELECT count(*) FROM kept", "100000")
	if err := e.Health(); err != nil {
		t.Error(err)
	}
}
