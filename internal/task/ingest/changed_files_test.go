package ingest

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"medallion-bot/internal/engine"
	"medallion-bot/internal/testrig/enginetest"
	"medallion-bot/internal/testrig/tasktest"
)

const idsAndValues = "SELECT id, v FROM @bronze ORDER BY id, v"

func TestAFileThatChanges(t *testing.T) {
	onEveryReader(t, map[string]func(*tasktest.Warehouse){
		"is appended, and when it then grows only its last rows are replaced": func(w *tasktest.Warehouse) {
			load(w, "today.csv", "id,v\n1,2\n")
			says(w, load(w, "today.csv", "id,v\n2,12"), "Changed after loading, and added as new rows")
			says(w, load(w, "today.csv", "id,v\n2,12345\n3,4\n"), "files=1 rescued=0 rows=2")
			says(w, load(w, "today.csv", "id,v\n2,12345\n3,4\n"), "files=0")
			w.Want(idsAndValues, "1|2; 2|12345; 3|4")
			w.Want("SELECT count(*), sum(loaded_rows) FROM @bronze__files", "1|2")
		},
		"is named if it has the content of another": func(w *tasktest.Warehouse) {
			load(w, "a.csv", "id,v\n1,2\n")
			says(w, load(w, "b.csv", "id,v\n1,2\n"), "b.csv. Set on_change if that is meant")
			if report := load(w, "c.csv", "id,v\n3,4\n"); strings.Contains(report, "same content") {
				w.T.Error(report)
			}
		},
		"replaces its rows, but not while it has none": func(w *tasktest.Warehouse) {
			w.Save("other.csv", "id,v\n9,9\n")
			load(w, "a.csv", "id,v\n1,2\n", "on_change: replace")
			load(w, "a.csv", "id,v\n", "on_change: replace")
			w.Want(idsAndValues, "1|2; 9|9")
			load(w, "a.csv", "id,v\n1,3\n", "on_change: replace")
			w.Want("SELECT id, v FROM @bronze ORDER BY _ingested_at", "9|9; 1|3")
		},
		"is ignored, and a touched one is no change": func(w *tasktest.Warehouse) {
			touched := w.Save("b.csv", "id,v\n2,2\n")
			load(w, "a.csv", "id,v\n1,1\n")
			if err := os.Chtimes(touched, time.Time{}, time.Unix(1e9, 0)); err != nil {
				w.T.Fatal(err)
			}
			report := load(w, "a.csv", "id,v\n7,7\n", "on_change: ignore")
			if says(w, report, "not loaded again"); strings.Contains(report, "b.csv") {
				w.T.Error(report)
			}
			w.Want(idsAndValues, "1|1; 2|2")
		},
		"survives a cut anywhere": func(w *tasktest.Warehouse) {
			w.AfterEveryCut(func(fresh *tasktest.Warehouse) {
				w.Save("grows.csv", "id,v\n1,1")
				w.Save("daily.csv", "id,v\n2,2\n")
				fresh.Run(w.Ingesting("*.csv"), "")
				w.Save("grows.csv", "id,v\n1,1.5\n")
				w.Save("daily.csv", "v,id\n3,3\n")
			}, w.Ingesting("*.csv"), func(fresh *tasktest.Warehouse) {
				fresh.Run(w.Ingesting("*.csv"), "files=0 rescued=0 rows=0")
				fresh.Want("SELECT id, CAST(v AS DOUBLE) FROM @bronze ORDER BY id", "1|1.5; 2|2; 3|3")
				fresh.Want("SELECT count(*) FROM @bronze__files", "2")
			})
		},
		"gets a later time, even if the clock went back": func(w *tasktest.Warehouse) {
			load(w, "a.csv", "id,v\n1,1\n")
			w.Do("UPDATE @bronze SET _ingested_at = TIMESTAMP '2999-01-01 00:00:00'")
			load(w, "b.csv", "id,v\n2,2\n")
			w.Want("SELECT id FROM @bronze WHERE _ingested_at > TIMESTAMP '2999-01-01 00:00:00'", "2")
		},
	})
}

func TestATargetIsTheUsersTable(t *testing.T) {
	onDuckDB(t, map[string]func(*tasktest.Warehouse){
		"it keeps its indexes and comments, and is never seen empty": func(w *tasktest.Warehouse) {
			load(w, "a.csv", "id,v\n1,1\n")
			index := strings.TrimPrefix(w.Prefix, w.Schema) + "by_id"
			w.Do("CREATE UNIQUE INDEX "+index+" ON @bronze (id)", "COMMENT ON TABLE @bronze IS 'mine'", "COMMENT ON INDEX "+w.Schema+index+" IS 'quick'")
			watched := *w
			watched.Intercept = func(_ enginetest.Session, sql string) (string, error) {
				w.Want("SELECT count(*), (SELECT count(*) FROM duckdb_indexes() WHERE index_name = '"+index+"') FROM @bronze", "1|1")
				return sql, nil
			}
			says(w, load(&watched, "a.csv", "id,v\n1,2.5\n", "on_change: replace"), "Widened to hold the new values: v to DECIMAL(38,1).")
			w.Want(idsAndValues, "1|2.5")
			w.Want("SELECT is_unique, i.comment, t.comment FROM duckdb_indexes() AS i JOIN duckdb_tables() AS t USING (table_oid) "+
				"WHERE index_name = '"+index+"'",
				"true|quick|mine")

			says(w, load(w, "b.csv", "id,v\n2.5,1\n"), "could not be changed: id.")
			w.Want("SELECT _rescued_data FROM @bronze WHERE id IS NULL", `{"id":"2.5"}`)
			w.Want("SELECT count(*) FROM duckdb_indexes() WHERE index_name = '"+index+"'", "1")
		},
		"also while it is empty": func(w *tasktest.Warehouse) {
			w.Run(w.Ingesting("*.csv"), "")
			w.Do("COMMENT ON TABLE @bronze IS 'kept while empty'")
			load(w, "a.csv", "id,v\n1,1\n")
			w.Want("SELECT count(*) FROM duckdb_tables() WHERE comment = 'kept while empty'", "1")
		},
	})
}

func TestAFileWrittenDuringItsLoad(t *testing.T) {
	during := func(w *tasktest.Warehouse, content string) *tasktest.Warehouse {
		writing := *w
		writing.Intercept = func(_ enginetest.Session, sql string) (string, error) {
			if sql == "BEGIN" {
				w.Save("a.csv", content)
			}
			return sql, nil
		}
		w.Save("a.csv", "id,v\n1,1\n")
		return &writing
	}
	onDuckDB(t, map[string]func(*tasktest.Warehouse){
		"anew is left for the next run": func(w *tasktest.Warehouse) {
			during(w, "id,v\n2,22\n").Fails(w.Ingesting("*.csv"), engine.RuleFailed, "a.csv: it was replaced while it was being read")
			w.Want(idsAndValues, "")
			w.Run(w.Ingesting("*.csv"), "files=1 rescued=0 rows=1")
		},
		"further repeats no row": func(w *tasktest.Warehouse) {
			during(w, "id,v\n1,1\n2,2\n").Run(w.Ingesting("*.csv"), "")
			w.Run(w.Ingesting("*.csv"), "")
			w.Want(idsAndValues, "1|1; 2|2")
		},
	})
}

func TestABadFileHoldsUpNoOther(t *testing.T) {
	cases := map[string]func(*tasktest.Warehouse){}
	for _, c := range []struct{ extension, good, bad, cause string }{
		{"csv", "id,v\n%d,1\n", "id,v\n9,\"secret\n", "never closed"},
		{"csv", "id,v\n%d,1\n", "id,v\n" + strings.Repeat("9,1\n", 2*headLines) + strings.Repeat("secret,", 20) + "x\n",
			"line 2002: the row has far more cells"},
		{"csv", "id,v\n%d,1\n", "id,v\n9,secr\xe9t\n", "line 2: it is not UTF-8"},
		{"csv", "id,v\n%d,1\n", "id,v\n9,1\n,2\n", "breaks a constraint"},
		{"jsonl", `{"id": %d}`, `{"id": 9}` + "\n" + `{"secret": `, "not valid JSON"},
		{"jsonl", `{"id": %d}`, "{\"id\": 9, \"v\": \"secr\xe9t\"}\n", "Set encoding"},
		{"jsonl", `{"id": %d}`, "[9, \"secret\"]\n[8, \"x\"]\n", "the first does not name the columns"},
		{"parquet", "", "secret secret secret", "not a Parquet file"},
		{"parquet", "", "PAR1secret secret\x08\x00\x00\x00PAR1", "damaged"},
		{"csv.gz", "", "secret", "not packed as its extension says"},
		{"xlsx", "", "secret", "not an .xlsx workbook"},
	} {
		cases[c.cause] = func(w *tasktest.Warehouse) {
			w.Do("CREATE TABLE @bronze (id INT NOT NULL)")
			w.Save("3."+c.extension, c.bad)
			for _, id := range []int{1, 2, 4} {
				switch name := fmt.Sprint(id, ".", c.extension); {
				case c.good != "":
					w.Save(name, fmt.Sprintf(c.good, id))
				case c.extension == "xlsx":
					w.Save(name, workbook(w.T, [][]any{{"id"}, {id}}))
				default:
					w.Do(fmt.Sprintf("COPY (SELECT %d AS id) TO '%s/%s'", id, w.Landing(), name))
				}
			}
			for _, files := range []int{3, 0} {
				outcome, err := w.Try(w.Ingesting("*." + c.extension))
				failure, _ := errors.AsType[*engine.Error](err)
				if failure == nil || failure.Code != "" || len(failure.Message) > 300 || strings.Contains(failure.Message, "secr") {
					w.T.Fatalf("the error is %#v", err)
				}
				says(w, failure.Message, "/3."+c.extension)
				says(w, failure.Message, c.cause)
				says(w, tasktest.Summary(outcome), fmt.Sprint("files=", files))
				w.Want("SELECT id FROM @bronze ORDER BY id", "1; 2; 4")
			}
		}
	}
	onDuckDB(t, cases)
}

func TestAReaderThatLosesAFilesRowsFailsTheTask(t *testing.T) {
	w := tasktest.Engines["duckdb"](t)
	w.Save("a.csv", "id\n1\n")
	w.Intercept = func(_ enginetest.Session, sql string) (string, error) {
		return strings.Replace(sql, ") AS typed", ") AS typed WHERE FALSE", 1), nil
	}
	w.Fails(w.Ingesting("*.csv"), engine.RuleFailed, "a.csv: it has rows, but the engine's reader gave none")
	w.Intercept = nil
	w.Run(w.Ingesting("*.csv"), "files=1 rescued=0 rows=1")
}

func TestTheSQLThatEveryoneSeesHoldsNoValueOfAFile(t *testing.T) {
	w := tasktest.Engines["duckdb"](t)
	w.Save("a.csv", "name,amount\nAnn,70001\nBob,70002\nTotal,140003\n")
	outcome, err := w.Attempt(w.Work(w.Ingesting("*.csv")), func(sql, public string) {
		if shown := cmp.Or(public, sql); strings.Contains(shown, "Total,140003") || strings.Contains(shown, "'140003") {
			t.Error(shown)
		}
	})
	if says(w, tasktest.Summary(outcome), "rows=2"); err != nil {
		t.Error(err)
	}
}

// asFirstRelease makes the tables as commit b1dd0d9 left them after loading a.csv, and after being cut off before it
// completed the ledger's row for b.csv.
func asFirstRelease(w *tasktest.Warehouse) {
	w.Save("a.csv", "id,Price $,Price €,refund,net\n1,10,9,,0.1\n")
	w.Save("b.csv", "id,net\n2,0.2\n")
	name := strings.TrimPrefix(w.Landing(), w.Dir+"/")
	w.Do("CREATE TABLE @bronze (id BIGINT, price BIGINT, price_2 BIGINT, refund VARCHAR, net DOUBLE, "+
		"_ingested_at TIMESTAMP, _source_file VARCHAR, _batch_id VARCHAR, _source_system VARCHAR, _rescued_data VARCHAR)",
		fmt.Sprintf("INSERT INTO @bronze VALUES (1, 10, 9, NULL, 0.1, now(), '%[1]s/a.csv', '1', NULL, NULL), (2, NULL, NULL, "+
			"NULL, 0.2, now(), '%[1]s/b.csv', '2', NULL, NULL)", name),
		fmt.Sprintf("CREATE TABLE @bronze__files AS SELECT replace(filename, '%s/', '') AS file, size, CAST(NULL AS TIMESTAMP) AS "+
			"modified, md5(content) AS digest, "+
			"CAST(CASE WHEN filename LIKE '%%a.csv' THEN 1 END AS BIGINT) AS loaded_rows FROM read_blob('%s/*.csv')", w.Dir, w.Landing()))
}

func TestTablesOfTheFirstReleaseGoOnWorking(t *testing.T) {
	onDuckDB(t, map[string]func(*tasktest.Warehouse){
		"nothing is loaded twice": func(w *tasktest.Warehouse) {
			asFirstRelease(w)
			for range 2 {
				w.Run(w.Ingesting("*.csv"), "files=0 rescued=0 rows=0")
			}
			w.Want("SELECT count(*), sum(loaded_rows) FROM @bronze__files", "2|2")
		},
		"headers keep their columns, guesses widen, and a file that grew is replaced, after a cut anywhere": func(w *tasktest.Warehouse) {
			for statements, more := 0, true; more && !w.T.Failed(); statements++ {
				fresh := w.Fresh(w.T)
				asFirstRelease(fresh)
				fresh.Save("b.csv", "id,net\n2,0.2\n3,0.3\n")
				fresh.Save("c.csv", "id,Price €,refund\n4,18.5,10\n")
				more = fresh.Cut(fresh.Ingesting("*.csv"), statements)
				fresh.Run(fresh.Ingesting("*.csv"), "")
				fresh.Want("SELECT id, price, price_2, refund + 1 FROM @bronze ORDER BY id",
					"1|10|9.0|NULL; 2|NULL|NULL|NULL; 3|NULL|NULL|NULL; 4|NULL|18.5|11")
			}
		},
		"a header that could be either of two columns is refused": func(w *tasktest.Warehouse) {
			asFirstRelease(w)
			if err := os.Remove(w.Landing() + "/a.csv"); err != nil {
				w.T.Fatal(err)
			}
			w.Save("c.csv", "id,Price €\n4,18\n")
			w.Fails(w.Ingesting("*.csv"), engine.RuleFailed, "could belong to price or to price_2")
			w.Do("INSERT INTO @bronze__columns (name, header) VALUES ('price_2', 'Price €')")
			w.Run(w.Ingesting("*.csv"), "files=1 rescued=0 rows=1")
			w.Want("SELECT price, price_2 FROM @bronze WHERE id = 4", "NULL|18")
		},
		"a large file, of which it kept only the time, is known from then on": func(w *tasktest.Warehouse) {
			asFirstRelease(w)
			if err := os.Chtimes(w.Landing()+"/a.csv", time.Time{}, time.Unix(1e9, 0)); err != nil {
				w.T.Fatal(err)
			}
			w.Do("UPDATE @bronze__files SET modified = '2001-09-09 01:46:40', digest = '2001-09-09 01:46:40+00' WHERE loaded_rows = 1")
			w.Run(w.Ingesting("*.csv"), "files=0 rescued=0 rows=0")
			load(w, "a.csv", "id,Price $,Price €,refund,net\n1,10,9,,0.1\n5,1,1,,1\n")
			w.Want("SELECT id FROM @bronze ORDER BY id", "1; 2; 5")
		},
		"money becomes exact": func(w *tasktest.Warehouse) {
			asFirstRelease(w)
			w.Run(w.Ingesting("*.csv")+", columns: {net: 'decimal(18,2)'}", "files=0 rescued=0 rows=0")
			w.Want("SELECT sum(net) FROM @bronze", "0.30")
		},
	})
}
