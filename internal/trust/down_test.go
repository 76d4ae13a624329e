package trust_test

import (
	"os"
	"path/filepath"
	"testing"

	"medallion-bot/internal/core"
	"medallion-bot/internal/report"
)

func TestATableIsOneTableWhileItsDatasourceIsDownAndAfter(t *testing.T) {
	t.Parallel()
	b := start(t, "type: duckdb, path: house.duckdb", "")
	failed := b.spoil()
	file := filepath.Join(b.Config.BaseDir, "house.duckdb")
	b.Stop()
	b.is("<nil> <nil>", os.Rename(file, file+".away"), os.Mkdir(file, 0o700))
	b.Open(core.Serving)
	b.Job("other", "", task("load", "", "INSERT INTO main.s SELECT * FROM bronze WHERE false"))
	b.runs("run other", "failed: load=failed")
	b.ask("accept s", report.Confirm, "house.main.s is unchecked")
	b.ask("accept main.s", report.Confirm, "house.main.s is unchecked")

	b.is("<nil> <nil>", os.Remove(file), os.Rename(file+".away", file))
	b.reportJob()
	b.blocked("run report", "house.main.s is unchecked")
	b.is("house.main.s", b.ledger("s"))
	b.SQL(mendBronze)
	b.runs("reload "+failed.ID, "completed: load=completed dq=completed")
	b.runs("run report", "completed: sum=completed")
}
