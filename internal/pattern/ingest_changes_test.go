package pattern

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"medallion-bot/internal/engine"
	"medallion-bot/internal/testrig/enginetest"
)

const idsAndValues = "SELECT id, v FROM @bronze ORDER BY id, v"

func TestAFileThatChanges(t *testing.T) {
	onEveryReader(t, map[string]func(*warehouse){
		"is appended, and when it then grows only its last rows are replaced": func(w *warehouse) {
			w.load("today.csv", "id,v\n1,2\n")
			w.says(w.load("today.csv", "id,v\n2,12"), "Changed after loading, and added as new rows")
			w.says(w.load("today.csv", "id,v\n2,12345\n3,4\n"), "files=1 rescued=0 rows=2")
			w.says(w.load("today.csv", "id,v\n2,12345\n3,4\n"), "files=0")
			w.want(idsAndValues, "1|2; 2|12345; 3|4")
			w.want("SELECT count(*), sum(loaded_rows) FROM @bronze__files", "1|2")
		},
		"replaces its rows, but not while it has none": func(w *warehouse) {
			w.save("other.csv", "id,v\n9,9\n")
			w.load("a.csv", "id,v\n1,2\n", "on_change: replace")
			w.load("a.csv", "id,v\n", "on_change: replace")
			w.want(idsAndValues, "1|2; 9|9")
			w.load("a.csv", "id,v\n1,3\n", "on_change: replace")
			w.want("SELECT id, v FROM @bronze ORDER BY _ingested_at", "9|9; 1|3")
		},
		"is ignored, and a touched one is no change": func(w *warehouse) {
			touched := w.save("b.csv", "id,v\n2,2\n")
			w.load("a.csv", "id,v\n1,1\n")
			if err := os.Chtimes(touched, time.Time{}, time.Unix(1e9, 0)); err != nil {
				w.t.Fatal(err)
			}
			report := w.load("a.csv", "id,v\n7,7\n", "on_change: ignore")
			if w.says(report, "not loaded again"); strings.Contains(report, "b.csv") {
				w.t.Error(report)
			}
			w.want(idsAndValues, "1|1; 2|2")
		},
		"survives a cut anywhere": func(w *warehouse) {
			w.afterEveryCut(func(fresh *warehouse) {
				w.save("grows.csv", "id,v\n1,1")
				w.save("daily.csv", "id,v\n2,2\n")
				fresh.run(w.ingesting("*.csv"), "")
				w.save("grows.csv", "id,v\n1,1.5\n")
				w.save("daily.csv", "v,id\n3,3\n")
			}, w.ingesting("*.csv"), func(fresh *warehouse) {
				fresh.run(w.ingesting("*.csv"), "files=0 rescued=0 rows=0")
				fresh.want("SELECT id, CAST(v AS DOUBLE) FROM @bronze ORDER BY id", "1|1.5; 2|2; 3|3")
				fresh.want("SELECT count(*) FROM @bronze__files", "2")
			})
		},
		"gets a later time, even if the clock went back": func(w *warehouse) {
			w.load("a.csv", "id,v\n1,1\n")
			w.do("UPDATE @bronze SET _ingested_at = TIMESTAMP '2999-01-01 00:00:00'")
			w.load("b.csv", "id,v\n2,2\n")
			w.want("SELECT id FROM @bronze WHERE _ingested_at > TIMESTAMP '2999-01-01 00:00:00'", "2")
		},
	})
}

func TestATargetIsTheUsersTable(t *testing.T) {
	onDuckDB(t, map[string]func(*warehouse){
		"it keeps its indexes and comments, and is never seen empty": func(w *warehouse) {
			w.load("a.csv", "id,v\n1,1\n")
			index := strings.TrimPrefix(w.prefix, w.schema) + "by_id"
			w.do("CREATE UNIQUE INDEX "+index+" ON @bronze (id)", "COMMENT ON TABLE @bronze IS 'mine'", "COMMENT ON INDEX "+w.schema+index+" IS 'quick'")
			watched := *w
			watched.intercept = func(_ enginetest.Session, sql string) (string, error) {
				w.want("SELECT count(*), (SELECT count(*) FROM duckdb_indexes() WHERE index_name = '"+index+"') FROM @bronze", "1|1")
				return sql, nil
			}
			w.says(watched.load("a.csv", "id,v\n1,2.5\n", "on_change: replace"), "Widened to hold the new values: v to DECIMAL(38,1).")
			w.want(idsAndValues, "1|2.5")
			w.want("SELECT is_unique, i.comment, t.comment FROM duckdb_indexes() AS i JOIN duckdb_tables() AS t USING (table_oid) "+
				"WHERE index_name = '"+index+"'",
				"true|quick|mine")

			w.says(w.load("b.csv", "id,v\n2.5,1\n"), "could not be changed: id.")
			w.want("SELECT _rescued_data FROM @bronze WHERE id IS NULL", `{"id":"2.5"}`)
			w.want("SELECT count(*) FROM duckdb_indexes() WHERE index_name = '"+index+"'", "1")
		},
		"also while it is empty": func(w *warehouse) {
			w.run(w.ingesting("*.csv"), "")
			w.do("COMMENT ON TABLE @bronze IS 'kept while empty'")
			w.load("a.csv", "id,v\n1,1\n")
			w.want("SELECT count(*) FROM duckdb_tables() WHERE comment = 'kept while empty'", "1")
		},
	})
}

func TestAFileWrittenDuringItsLoad(t *testing.T) {
	during := func(w *warehouse, content string) *warehouse {
		writing := *w
		writing.intercept = func(_ enginetest.Session, sql string) (string, error) {
			if sql == "BEGIN" {
				w.save("a.csv", content)
			}
			return sql, nil
		}
		w.save("a.csv", "id,v\n1,1\n")
		return &writing
	}
	onDuckDB(t, map[string]func(*warehouse){
		"anew is left for the next run": func(w *warehouse) {
			during(w, "id,v\n2,22\n").fails(w.ingesting("*.csv"), engine.RuleFailed, "a.csv: it was replaced while it was being read")
			w.want(idsAndValues, "")
			w.run(w.ingesting("*.csv"), "files=1 rescued=0 rows=1")
		},
		"further repeats no row": func(w *warehouse) {
			during(w, "id,v\n1,1\n2,2\n").run(w.ingesting("*.csv"), "")
			w.run(w.ingesting("*.csv"), "")
			w.want(idsAndValues, "1|1; 2|2")
		},
	})
}

func TestABadFileHoldsUpNoOther(t *testing.T) {
	cases := map[string]func(*warehouse){}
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
		cases[c.cause] = func(w *warehouse) {
			w.do("CREATE TABLE @bronze (id INT NOT NULL)")
			w.save("3."+c.extension, c.bad)
			for _, id := range []int{1, 2, 4} {
				switch name := fmt.Sprint(id, ".", c.extension); {
				case c.good != "":
					w.save(name, fmt.Sprintf(c.good, id))
				case c.extension == "xlsx":
					w.save(name, workbook(w.t, [][]any{{"id"}, {id}}))
				default:
					w.do(fmt.Sprintf("COPY (SELECT %d AS id) TO '%s/%s'", id, w.landing(), name))
				}
			}
			for _, files := range []int{3, 0} {
				outcome, err := w.try(w.ingesting("*." + c.extension))
				failure, _ := errors.AsType[*engine.Error](err)
				if failure == nil || failure.Code != "" || len(failure.Message) > 300 || strings.Contains(failure.Message, "secr") {
					w.t.Fatalf("the error is %#v", err)
				}
				w.says(failure.Message, "/3."+c.extension)
				w.says(failure.Message, c.cause)
				w.says(summary(outcome), fmt.Sprint("files=", files))
				w.want("SELECT id FROM @bronze ORDER BY id", "1; 2; 4")
			}
		}
	}
	onDuckDB(t, cases)
}

func TestAReaderThatLosesAFilesRowsFailsTheTask(t *testing.T) {
	w := engines["duckdb"](t)
	w.save("a.csv", "id\n1\n")
	w.intercept = func(_ enginetest.Session, sql string) (string, error) {
		return strings.Replace(sql, ") AS typed", ") AS typed WHERE FALSE", 1), nil
	}
	w.fails(w.ingesting("*.csv"), engine.RuleFailed, "a.csv: it has rows, but the engine's reader gave none")
	w.intercept = nil
	w.run(w.ingesting("*.csv"), "files=1 rescued=0 rows=1")
}

func TestTheSQLThatEveryoneSeesHoldsNoValueOfAFile(t *testing.T) {
	w := engines["duckdb"](t)
	w.save("a.csv", "name,amount\nAnn,70001\nBob,70002\nTotal,140003\n")
	s, work := enginetest.Connect(t, w.engine), w.work(w.ingesting("*.csv"))
	outcome, err := Run(t.Context(), work, func(ctx context.Context, statement engine.Statement, public string) (engine.Result, error) {
		if shown := cmp.Or(public, statement.SQL); strings.Contains(shown, "Total,140003") || strings.Contains(shown, "'140003") {
			t.Error(shown)
		}
		return s.Exec(ctx, statement)
	})
	if w.says(summary(outcome), "rows=2"); err != nil {
		t.Error(err)
	}
}

// asFirstRelease makes the tables as commit b1dd0d9 left them after loading a.csv, and after being cut off before it
// completed the ledger's row for b.csv.
func (w *warehouse) asFirstRelease() {
	w.save("a.csv", "id,Price $,Price €,refund,net\n1,10,9,,0.1\n")
	w.save("b.csv", "id,net\n2,0.2\n")
	name := strings.TrimPrefix(w.landing(), w.dir+"/")
	w.do("CREATE TABLE @bronze (id BIGINT, price BIGINT, price_2 BIGINT, refund VARCHAR, net DOUBLE, "+
		"_ingested_at TIMESTAMP, _source_file VARCHAR, _batch_id VARCHAR, _source_system VARCHAR, _rescued_data VARCHAR)",
		fmt.Sprintf("INSERT INTO @bronze VALUES (1, 10, 9, NULL, 0.1, now(), '%[1]s/a.csv', '1', NULL, NULL), (2, NULL, NULL, "+
			"NULL, 0.2, now(), '%[1]s/b.csv', '2', NULL, NULL)", name),
		fmt.Sprintf("CREATE TABLE @bronze__files AS SELECT replace(filename, '%s/', '') AS file, size, CAST(NULL AS TIMESTAMP) AS "+
			"modified, md5(content) AS digest, "+
			"CAST(CASE WHEN filename LIKE '%%a.csv' THEN 1 END AS BIGINT) AS loaded_rows FROM read_blob('%s/*.csv')", w.dir, w.landing()))
}

func TestTablesOfTheFirstReleaseGoOnWorking(t *testing.T) {
	onDuckDB(t, map[string]func(*warehouse){
		"nothing is loaded twice": func(w *warehouse) {
			w.asFirstRelease()
			for range 2 {
				w.run(w.ingesting("*.csv"), "files=0 rescued=0 rows=0")
			}
			w.want("SELECT count(*), sum(loaded_rows) FROM @bronze__files", "2|2")
		},
		"headers keep their columns, guesses widen, and a file that grew is replaced, after a cut anywhere": func(w *warehouse) {
			for statements, more := 0, true; more && !w.t.Failed(); statements++ {
				fresh := w.apart(w.t)
				fresh.asFirstRelease()
				fresh.save("b.csv", "id,net\n2,0.2\n3,0.3\n")
				fresh.save("c.csv", "id,Price €,refund\n4,18.5,10\n")
				more = fresh.cut(fresh.ingesting("*.csv"), statements)
				fresh.run(fresh.ingesting("*.csv"), "")
				fresh.want("SELECT id, price, price_2, refund + 1 FROM @bronze ORDER BY id", "1|10|9.0|NULL; 2|NULL|NULL|NULL; 3|NULL|NULL|NULL; 4|NULL|18.5|11")
			}
		},
		"a header that could be either of two columns is refused": func(w *warehouse) {
			w.asFirstRelease()
			if err := os.Remove(w.landing() + "/a.csv"); err != nil {
				w.t.Fatal(err)
			}
			w.save("c.csv", "id,Price €\n4,18\n")
			w.fails(w.ingesting("*.csv"), engine.RuleFailed, "could belong to price or to price_2")
			w.do("INSERT INTO @bronze__columns (name, header) VALUES ('price_2', 'Price €')")
			w.run(w.ingesting("*.csv"), "files=1 rescued=0 rows=1")
			w.want("SELECT price, price_2 FROM @bronze WHERE id = 4", "NULL|18")
		},
		"a large file, of which it kept only the time, is known from then on": func(w *warehouse) {
			w.asFirstRelease()
			if err := os.Chtimes(w.landing()+"/a.csv", time.Time{}, time.Unix(1e9, 0)); err != nil {
				w.t.Fatal(err)
			}
			w.do("UPDATE @bronze__files SET modified = '2001-09-09 01:46:40', digest = '2001-09-09 01:46:40+00' WHERE loaded_rows = 1")
			w.run(w.ingesting("*.csv"), "files=0 rescued=0 rows=0")
			w.load("a.csv", "id,Price $,Price €,refund,net\n1,10,9,,0.1\n5,1,1,,1\n")
			w.want("SELECT id FROM @bronze ORDER BY id", "1; 2; 5")
		},
		"money becomes exact": func(w *warehouse) {
			w.asFirstRelease()
			w.run(w.ingesting("*.csv")+", columns: {net: 'decimal(18,2)'}", "files=0 rescued=0 rows=0")
			w.want("SELECT sum(net) FROM @bronze", "0.30")
		},
	})
}
