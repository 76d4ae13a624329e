package pipeline

import (
	"testing"

	_ "medallion-bot/internal/task/ingest"
	"medallion-bot/internal/testrig/tasktest"
)

func TestAFileThatGrewIsAppendedOnce(t *testing.T) {
	t.Parallel()
	appendAGrowingFile(newPair(t, tasktest.Engines["duckdb"](t), tasktest.Engines["postgres"](t)))
}

func appendAGrowingFile(p *pair) {
	p.from.Do("DROP TABLE IF EXISTS @from")
	for _, step := range [][2]string{
		{"1,a\n", "1|a"},
		{"2,b\n3,ha", "1|a; 2|b; 3|ha"}, // a new file under the old name
		{"2,b\n3,half\n4,d\n", "1|a; 2|b; 3|half; 4|d"},
	} {
		path := p.from.Save("today.csv", "id,name\n"+step[0])
		p.from.Run("type: ingest, files: '"+path+"', target: '@from'", "")
		p.run("mode: append, cursor: _ingested_at", -1, "…")
		p.ids(step[1])
	}
}
