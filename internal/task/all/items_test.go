package all

import (
	"fmt"
	"strings"
	"testing"

	"medallion-bot/internal/engine/duckdb"
	"medallion-bot/internal/job"
)

func TestItemsDoNotReplaceOneTable(t *testing.T) {
	const pipeline, expect = "type: pipeline, source_datasource: b, ", "type: expect, expectations: [{name: ok, rule: id > 0}], "
	source := job.DatasourceOf(&duckdb.Settings{})
	for keys, refused := range map[string]bool{
		pipeline + "target: t":                                     true,
		pipeline + "target: t, mode: append":                       false,
		pipeline + `target: t, condition: "item == 'eu'"`:          false,
		expect + "target: t":                                       true,
		expect + "target: t, keys: [id]":                           false,
		expect + "target: '{{ identifier(item) }}'":                false,
		expect + "target: '{{ identifier(item) }}', quarantine: q": true,
	} {
		_, broken := job.Parse("j.yaml", []byte("apiVersion: qry.dev/v1\nkind: Job\nmetadata: {name: j}\n"+
			"spec: {tasks: [{name: t, for_each: [eu, us], datasource: a, source: s, "+keys+"}]}"),
			job.Environment{Datasources: map[string]job.Datasource{"a": source, "b": source}})
		if got := fmt.Sprint(broken); refused != (len(broken) > 0) || refused && !strings.Contains(got, "only the last would stay") {
			t.Errorf("%s: %s", keys, got)
		}
	}
}
