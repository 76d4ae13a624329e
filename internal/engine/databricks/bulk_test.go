package databricks

import (
	"errors"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"medallion-bot/internal/engine"
	"medallion-bot/internal/engine/bulk"
	"medallion-bot/internal/engine/duckdb"
	"medallion-bot/internal/testrig/enginetest"
	"medallion-bot/internal/testrig/volumefake"
)

func through(v *volumefake.Volume) *Settings {
	return &Settings{Host: v.URL, HTTPPath: volumefake.HTTPPath, Token: volumefake.Token, Staging: volumefake.Path}
}

// TestBulkOnSpark has Spark read the staged files, and give the rows back.
func TestBulkOnSpark(t *testing.T) {
	v := volumefake.OnSpark(t)
	enginetest.RunBulk(t, enginetest.Target{Settings: through(v), Schema: "lakehouse.suite", Series: "range(1, %d + 1)"})
	v.WantEmpty()
	s := enginetest.Connect(t, enginetest.Open(t, through(v)))
	for expression, want := range map[string]string{
		"CAST(-128 AS tinyint)": "int16 -128",
		"NULL":                  "text NULL",
		"named_struct('a', NULL, 'b', array(1.50), 'c', TIMESTAMP '2024-01-02 03:04:05.000006')": `json {"a":null,"b":[1.50],"c":"2024-01-02T03:04:05.000006Z"}`,
	} {
		s.WantBulkValue(expression, want)
	}
}

func TestBulkOnWorkspace(t *testing.T) {
	schema, staging := os.Getenv("DATABRICKS_TEST_SCHEMA"), os.Getenv("DATABRICKS_TEST_STAGING")
	if schema == "" || staging == "" {
		t.Skip("NOT TESTED on a real workspace: DATABRICKS_TEST_SCHEMA or DATABRICKS_TEST_STAGING is not set; see docs/pipeline.md")
	}
	settings := workspaceSettings()
	settings.Staging = staging
	enginetest.RunBulk(t, enginetest.Target{Settings: settings, Schema: schema, Series: "range(1, %d + 1)"})
}

func TestWriteStagesInTheVolume(t *testing.T) {
	rows := enginetest.RandomRows(1, enginetest.EveryType, 100)
	reader := enginetest.Connect(t, enginetest.Open(t, &duckdb.Settings{}))
	replies := &canned{columns: []string{"num_affected_rows"}, row: []int64{100}}
	var folder string
	var loads atomic.Int64
	v := volumefake.New(t, replies.serve(t), func(_, _, glob string) string {
		loads.Add(1)
		folder = filepath.Dir(glob)
		reader.Do("CREATE OR REPLACE TABLE loaded AS FROM '" + glob + "'")
		return "INSERT"
	})
	write := func(settings *Settings, last error) error {
		w := enginetest.Open(t, settings).(*warehouse)
		w.Patience.FirstPause = time.Millisecond
		columns := enginetest.ColumnsFor(t, flavour{}, rows.Columns[:1])
		return enginetest.Connect(t, w).Session.(bulk.Writer).Write(t.Context(), "a.b.c", columns, func(yield func(*bulk.Batch, error) bool) {
			_ = yield(&bulk.Batch{Columns: columns, Vectors: rows.Vectors[:1]}, nil) && last != nil && yield(nil, last)
		})
	}

	v.RefuseUploads(http.StatusServiceUnavailable, http.StatusTooManyRequests)
	enginetest.Connect(t, enginetest.Open(t, through(v))).Load(flavour{}, "a.b.c", rows)
	reader.WantRows("loaded", rows)
	v.WantEmpty()

	// What a killed load left is not loaded, and is cleared.
	if err := errors.Join(os.MkdirAll(folder, 0o755), os.WriteFile(folder+"/old-1.parquet", []byte("half"), 0o644), write(through(v), nil)); err != nil {
		t.Fatal(err)
	}
	v.WantEmpty()

	replies.row[0] = 99
	fails(t, write(through(v), nil), engine.Transient, "loaded 99 of the 100 rows")
	missing := through(v)
	missing.Staging += "-2"
	fails(t, write(missing, nil), engine.SQLError, "cannot write to the staging volume "+missing.Staging)
	if cut, before := errors.New("cut off"), loads.Load(); !errors.Is(write(through(v), cut), cut) || loads.Load() != before {
		t.Error("a source that failed was loaded, or its error was lost")
	}
	v.WantEmpty()
}

func TestStagingIsChecked(t *testing.T) {
	for staging, valid := range map[string]bool{
		"/Volumes/a/b/c": true, "/Volumes/a/b/c/d.e/": true, "/Volumes/a/b": false, "s3://a/b/c": false, "/Volumes/a/b/c/..": false, "/Volumes/a/b/it's": false,
	} {
		if err := (&Settings{Host: "h", HTTPPath: "p", Token: "t", Staging: staging}).Check(); (err == nil) != valid {
			t.Errorf("%s: %v", staging, err)
		}
	}
	if advice := (&Settings{}).Flavour().(bulk.Preflighter).CannotLoad(); !strings.Contains(advice, `"staging"`) {
		t.Errorf("with no staging, the advice is %q", advice)
	}
}
