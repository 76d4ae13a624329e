package tasktest

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"medallion-bot/internal/engine"
)

func ReadsFiles(settings engine.Settings) bool {
	_, ok := settings.Flavour().(engine.FileReader)
	return ok
}

// Landing is this test's own folder of files.
func (w *Warehouse) Landing() string {
	return filepath.Join(w.Dir, strings.TrimPrefix(w.Prefix, w.Schema))
}

func (w *Warehouse) Save(name, content string) string {
	w.T.Helper()
	path := filepath.Join(w.Landing(), name)
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		w.T.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		w.T.Fatal(err)
	}
	return path
}

// Ingesting has a relative path on DuckDB.
func (w *Warehouse) Ingesting(glob string) string {
	folder := filepath.Base(w.Landing())
	if w.Slow {
		folder = w.Landing()
	}
	return fmt.Sprintf("type: ingest, target: '@bronze', source_system: shop, files: '%s/%s'", folder, glob)
}
