package duckdb

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	api "github.com/duckdb/duckdb-go-bindings"
)

// sampleFile returns the file that holds TPC-H at a scale, generating it if there is none.
// Each scale has its own file, so a change of scale destroys nothing, and a file gets its
// name only once it is whole.
func sampleFile(ctx context.Context, c *conn, dir string, scale float64, progress func(string)) (string, error) {
	file := filepath.Join(dir, fmt.Sprintf("samples.tpch-%g.duckdb", scale))
	if _, err := os.Stat(file); !errors.Is(err, fs.ErrNotExist) {
		return file, err
	}
	partial := file + ".partial"
	// A log left by a deleted file would be replayed into the new one.
	for _, leftover := range []string{partial, partial + ".wal", file + ".wal"} {
		if err := os.RemoveAll(leftover); err != nil {
			return "", err
		}
	}
	// DuckDB has no figure for the first seconds, which at a small scale are nearly all of them.
	notice := fmt.Sprintf("generating TPC-H at scale %g, once", scale)
	progress(notice)
	stop := watchProgress(c, func(percent int) { progress(fmt.Sprintf("%s (%d%%)", notice, percent)) })
	defer stop()
	err := c.do(ctx,
		"SET enable_progress_bar = true", "SET enable_progress_bar_print = false", "SET progress_bar_time = 0",
		attach(partial, "generating"),
		"CREATE SCHEMA generating.tpch",
		fmt.Sprintf("CALL dbgen(sf = %g, catalog = 'generating', schema = 'tpch')", scale),
		"CHECKPOINT generating",
		"DETACH generating")
	if err != nil {
		return "", err
	}
	return file, os.Rename(partial, file)
}

// watchProgress reports each tenth of the connection's work, until stop is called.
func watchProgress(c *conn, report func(percent int)) (stop func()) {
	quit, done := make(chan struct{}), make(chan struct{})
	go func() {
		defer close(done)
		ticker := time.NewTicker(200 * time.Millisecond)
		defer ticker.Stop()
		for reported := 0; ; {
			select {
			case <-quit:
				return
			case <-ticker.C:
			}
			state := api.QueryProgress(c.handle)
			exact, _, _ := api.QueryProgressTypeMembers(&state)
			// DuckDB counts generating as the first half of the work; the second takes no time.
			if percent := min(int(2*exact)/10*10, 90); percent > reported {
				reported = percent
				report(percent)
			}
		}
	}()
	return func() { close(quit); <-done }
}
