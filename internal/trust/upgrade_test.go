package trust_test

import (
	"compress/gzip"
	"io"
	"os"
	"path/filepath"
	"testing"

	"medallion-bot/internal/core"
	"medallion-bot/internal/store"
)

// The first release wrote this store. In it, run 2 of `silver` wrote main.s and failed its gate; `regions` failed for DE and then
// completed for FR; and kill -9 cut run 5 off as it wrote fuse, with a back-fill of `forgot` queued behind it. That job lists the task
// that reads fuse before the one that writes it, with no order between them.
const firstRelease = "testdata/first-release.db.gz"

func TestTheFirstReleasesHistoryBecomesTheLedger(t *testing.T) {
	b := onDuckDB(t)
	b.Stop()
	packed, err := os.Open(firstRelease)
	b.is("<nil>", err)
	defer packed.Close()
	unpacked, err := gzip.NewReader(packed)
	b.is("<nil>", err)
	content, err := io.ReadAll(unpacked)
	b.is("<nil> <nil>", err, os.WriteFile(filepath.Join(b.Config.DataDir, store.FileName), content, 0o600))
	b.Job("regions", "", task("load", "", "SELECT {{ params.region }}, "+day))
	b.Open(core.Serving)

	b.is("completed", b.backfill("b1").Status)
	b.has("1 2 3", "n", "fuse")
	b.has("1 2 3", "total", "gold")
	b.is("unknown", b.state("fuse"))
	b.is("failed loaded", b.days("days regions"), b.days("days regions with region = FR"))

	b.Restart()
	b.Job("sum", "", task("gold", "", sumUp))
	b.blocked("run sum", "local.main.s is unchecked", "run 2 of silver", "negative amount")
	b.silverJob()
	b.runs("reload 2", "completed: load=completed dq=completed")
	b.runs("run sum", "completed: gold=completed")
}
