package ingest

import (
	"maps"
	"strings"
	"testing"

	"golang.org/x/text/encoding/charmap"

	"medallion-bot/internal/engine/duckdb"
	"medallion-bot/internal/job"
)

func ingestWith(keys string) (*job.Job, error) {
	return job.Restore("apiVersion: qry.dev/v1\nkind: Job\nmetadata: {name: j}\nspec: {tasks: [{name: t, type: ingest, datasource: "+
		"w, target: t, "+keys+"}]}",
		job.Environment{Datasources: map[string]job.Datasource{"w": job.DatasourceOf(&duckdb.Settings{})}})
}

func TestIngestKeys(t *testing.T) {
	j, err := ingestWith(`files: a.csv, encoding: IBM437, header_line: 0, on_change: replace, columns: {zip: Text, amount: ` +
		`"numeric(18, 2)", n: "decimal(5)"}`)
	if err != nil {
		t.Fatal(err)
	}
	got, types := j.Tasks[0].Body.(*Spec), map[string]string{"zip": "TEXT", "amount": "DECIMAL(18,2)", "n": "DECIMAL(5,0)"}
	if got.Encoding != charmap.CodePage437 || !got.NoHeader || got.OnChange != "replace" || !maps.Equal(got.Columns, types) {
		t.Errorf("got %+v", got)
	}
}

func TestFaultsInIngestKeys(t *testing.T) {
	for keys, want := range map[string]string{
		"files: a.csv, encoding: ansi":                         `"ansi" is not an encoding`,
		"files: a.parquet, encoding: latin1":                   "only for CSV and JSON",
		"files: a.csv, sheet: One":                             "only for .xlsx",
		"files: a.csv, columns: {a: 'int); DROP TABLE t; --'}": `The type of "a" must be`,
		"files: a.csv, columns: {a: 'decimal(39,2)'}":          "up to 38 digits",
		"files: a.csv, columns: {a: decimal(18,2)}":            "in quotes",
	} {
		if _, err := ingestWith(keys); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gave %v", keys, err)
		}
	}
}
