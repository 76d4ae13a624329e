package pattern

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"medallion-bot/internal/engine"
	"medallion-bot/internal/engine/enginetest"
	"medallion-bot/internal/engine/postgres"
)

// landing is this test's own folder of files.
func (w *warehouse) landing() string {
	return filepath.Join(w.dir, strings.TrimPrefix(w.prefix, w.schema))
}

func (w *warehouse) save(name, content string) string {
	w.t.Helper()
	path := filepath.Join(w.landing(), name)
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		w.t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		w.t.Fatal(err)
	}
	return path
}

// ingesting has a relative path on DuckDB.
func (w *warehouse) ingesting(glob string) string {
	folder := filepath.Base(w.landing())
	if w.slow {
		folder = w.landing()
	}
	return fmt.Sprintf("type: ingest, target: '@bronze', source_system: shop, files: '%s/%s'", folder, glob)
}

var (
	readFiles  = regexp.MustCompile(`read_files\(('[^']*'|decode\(.*?'UTF-8'\)), format => '(\w+)'(?:, schema => '([^']*)')?([^)]*)\)`)
	otherKeys  = regexp.MustCompile(`, rescuedDataColumn => '(\w+)'|, skipRows => 0|, schemaEvolutionMode => 'none'`)
	rescueCell = regexp.MustCompile(`rescuedDataColumn => '(\w+)'`)
)

// standInForReadFiles lets Spark run the rest of Databricks' SQL: each read_files becomes a view on Spark's reader of that format.
func standInForReadFiles(s enginetest.Session, sql string) (string, error) {
	views := 0
	return readFiles.ReplaceAllStringFunc(sql, func(call string) string {
		views++
		view, parts, schema := fmt.Sprint("files_", views), readFiles.FindStringSubmatch(call), ""
		if parts[3] != "" {
			schema = "(" + parts[3] + ", " + rescueCell.FindStringSubmatch(call)[1] + " STRING)"
		}
		options := strings.ReplaceAll(otherKeys.ReplaceAllString(parts[4], ""), " =>", "")
		s.Do(fmt.Sprintf("CREATE OR REPLACE TEMPORARY VIEW %s %s USING %s OPTIONS (path %s%s)", view, schema, parts[2], parts[1], options))
		return view
	}), nil
}

const bronze = "SELECT id, amount, day, _rescued_data FROM @bronze ORDER BY id"

func TestIngest(t *testing.T) {
	t.Parallel()
	cases := map[string]func(*warehouse){
		"each file is loaded once, and what does not fit is rescued": func(w *warehouse) {
			w.save("a.csv", "id,amount,day\n1,10,1995-03-15\n2,20,1995-03-16\n")
			w.run(w.ingesting("*.csv"), "files=1 rescued=0 rows=2")
			w.save("b.CSV", "Day;ID;Amount;Seat No\n16/03/1995;3;2,5;0042\nsoon;4;7;12A;stray\n")
			w.run(w.ingesting("*.csv"), "files=1 rescued=2 rows=2 Loaded as text, since some values are not plain numbers or dates: seat_no. New columns in @bronze: seat_no. In 2 rows, values that do not fit their column are kept in _rescued_data.")
			w.run(w.ingesting("*.csv"), "files=0 rescued=0 rows=0")
			w.want(bronze, `1|10|1995-03-15|NULL; 2|20|1995-03-16|NULL; 3|NULL|1995-03-16|{"amount":"2,5"}; 4|7|NULL|{"day":"soon","_extra":"stray"}`)
			w.want("SELECT seat_no, right(_source_file, 6), _batch_id, _source_system, _ingested_at IS NOT NULL FROM @bronze WHERE id = 3", "0042|/b.CSV|7|shop|true")
		},
		"JSON Lines keep their payload": func(w *warehouse) {
			const second = `{"id": 9007199254740993, "Amount": 2.5, "zip": "12345", "tags": {"a":[1]}, "a/b": true}`
			w.save("a.jsonl", "\uFEFF"+`{"id":1,"amount":10,"day":"1995-03-15"}`+"\r\n\r\n"+second+"\n")
			w.run(w.ingesting("*.jsonl"), "files=1 rescued=0 rows=2")
			w.save("b.jsonl", `{"id":2,"amount":"lots"}`+"\n[3]\n")
			w.run(w.ingesting("*.jsonl"), "")
			w.want("SELECT id, amount, day, _rescued_data FROM @bronze ORDER BY id NULLS LAST",
				`1|10|1995-03-15|NULL; 2|NULL|NULL|{"amount":"lots"}; 9007199254740993|2.5|NULL|NULL; NULL|NULL|NULL|{"_extra":"[3]"}`)
			w.want("SELECT zip || '', tags, a_b, _raw_payload FROM @bronze WHERE a_b", `12345|{"a":[1]}|true|`+second)
		},
		"Parquet keeps its types": func(w *warehouse) {
			w.save("keep", "")
			engines["duckdb"](w.t).do(
				"COPY (SELECT 1 AS id, 10 AS amount, DATE '1995-03-15' AS day, {'order': '0042'} AS nested) TO '"+w.landing()+"/a.parquet'",
				"COPY (FROM (VALUES ('1995-03-16', 2.5, 2), ('never', 3.0, 3)) AS v(Day, amount, id)) TO '"+w.landing()+"/b.parquet'")
			w.run(w.ingesting("*.parquet"), "")
			w.want(bronze, `1|10|1995-03-15|NULL; 2|NULL|1995-03-16|{"amount":"2.5"}; 3|3|NULL|{"day":"never"}`)
			w.want("SELECT nested.`order` FROM @bronze WHERE id = 1", "0042")
		},
		"a changed file is reported, and a touched one is not": func(w *warehouse) {
			w.save("a.csv", "id\n1\n")
			touched := w.save("b.csv", "id\n2\n")
			w.run(w.ingesting("*.csv"), "")
			w.save("a.csv", "id\n7\n")
			if err := os.Chtimes(touched, time.Time{}, time.Unix(1e9, 0)); err != nil {
				w.t.Fatal(err)
			}
			outcome, err := w.try(w.ingesting("*.csv"))
			if got := summary(outcome); err != nil || !strings.Contains(got, "Changed after loading") || !strings.Contains(got, "a.csv") || strings.Contains(got, "b.csv") {
				w.t.Error(got, err)
			}
			w.want("SELECT id FROM @bronze ORDER BY id", "1; 2")
		},
	}
	for _, name := range []string{"duckdb", "rehearsal", "spark"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := engines[name](t)
			if w.slow {
				w.intercept = standInForReadFiles
			}
			w.together(t, cases)
		})
	}
}

func TestIngestOnDuckDB(t *testing.T) {
	t.Parallel()
	const ids = "SELECT id FROM @bronze ORDER BY id"
	engines["rehearsal"](t).together(t, map[string]func(*warehouse){
		"a first load survives a cut anywhere": func(w *warehouse) {
			w.save("a.csv", "id\n1\n")
			w.save("b.csv", "id,more\n2,x\n")
			w.afterEveryCut(func(*warehouse) {}, w.ingesting("*.csv"), func(w *warehouse) { w.want(ids, "1; 2") })
		},
		"and so does a later one": func(w *warehouse) {
			w.save("a.csv", "id\n1\n")
			w.save("b.csv", "id,more\n2,x\n")
			w.afterEveryCut(func(fresh *warehouse) { fresh.run(w.ingesting("a.csv"), "") }, w.ingesting("*.csv"), func(w *warehouse) { w.want(ids, "1; 2") })
		},
		"deleting rows loads nothing again, nor does losing the ledger, but dropping the target does": func(w *warehouse) {
			w.save("a.csv", "id\n1\n")
			w.run(w.ingesting("*.csv"), "")
			w.do("DROP TABLE @bronze__files")
			w.run(w.ingesting("*.csv"), "files=0 rescued=0 rows=0")
			w.do("DELETE FROM @bronze")
			w.run(w.ingesting("*.csv"), "files=0 rescued=0 rows=0")
			w.do("DROP TABLE @bronze")
			w.run(w.ingesting("*.csv"), "files=1 rescued=0 rows=1")
		},
		"a file that is still empty is loaded once it has rows": func(w *warehouse) {
			w.run(w.ingesting("*.csv"), "files=0 rescued=0 rows=0 No file matches "+filepath.Base(w.landing())+"/*.csv.")
			for _, content := range []string{"", "\n", "id\n", "id\n1\n"} {
				w.save("a.csv", content)
				w.run(w.ingesting("*.csv"), "")
			}
			w.want("SELECT id + 1 FROM @bronze", "2")
		},
		"odd names stay names": func(w *warehouse) {
			w.save(`day=1/it's [1] $x*.csv`, "id,\"x`); DROP TABLE y; --\",_source_file,ID,,Größe\n1,a,b,c,d,e\n")
			w.save(`day=1/it's 1 $xy.csv`, "id\n2\n")
			w.run(w.ingesting("**/*.csv"), "files=2 rescued=0 rows=2")
			w.want("SELECT x_drop_table_y, file_source_file, id_2, column_5, `größe` FROM @bronze WHERE id = 1", "a|b|c|d|e")
		},
		"a type fits every value of every file": func(w *warehouse) {
			w.save("a.csv", "id,n,code,big,at,ok,size\n"+strings.Repeat("1,1,1,1,1995-03-15,TRUE,L\n", 3*headLines)+"2,1.5,007,99999999999999999999,N/A,false,42\n")
			w.save("b.csv", "at,id\n1995-03-15T10:00:00+02:00,3\n")
			w.run(w.ingesting("*.csv"), "")
			w.want("SELECT column_type FROM (DESCRIBE @bronze) LIMIT 7", "BIGINT; DOUBLE; VARCHAR; VARCHAR; TIMESTAMP; BOOLEAN; VARCHAR")
			w.want("SELECT n, code, big, `at`, _rescued_data FROM @bronze WHERE id > 1 ORDER BY id",
				`1.5|007|99999999999999999999|NULL|{"at":"N/A"}; NULL|NULL|NULL|1995-03-15T08:00:00Z|NULL`)
		},
		"a table of the user's sets the types, and alters no value": func(w *warehouse) {
			w.do("CREATE TABLE @bronze (ID INTEGER, amount DECIMAL(6, 2), day DATE)")
			w.save("a.csv", "id,amount,day\n1.0,1.50,1995-03-15 00:00:00\n2,1.505,1995-03-15 10:00:00\n3,1e99,19950317\n")
			w.run(w.ingesting("*.csv"), "")
			w.want(bronze, `1|1.50|1995-03-15|NULL; 2|NULL|NULL|{"amount":"1.505","day":"1995-03-15 10:00:00"}; 3|NULL|1995-03-17|{"amount":"1e99"}`)
		},
		"many files, and packed ones": func(w *warehouse) {
			for i := range 2*filesAtOnce + 1 {
				var packed bytes.Buffer
				writer := gzip.NewWriter(&packed)
				fmt.Fprintf(writer, "id\n%d\n", i)
				writer.Close()
				w.save(fmt.Sprint(i, ".csv.gz"), packed.String())
			}
			w.run(w.ingesting("*.csv.gz"), "files=201 rescued=0 rows=201")
			w.want("SELECT sum(id) FROM @bronze", "20100")
		},
		"two tasks take turns": func(w *warehouse) {
			w.save("a.csv", "id\n1\n")
			done := make(chan error)
			for range 4 {
				go func() { _, err := w.try(w.ingesting("*.csv")); done <- err }()
			}
			for range 4 {
				if err := <-done; err != nil {
					w.t.Error(err)
				}
			}
			w.want(ids, "1")
		},
		"two keys for one column are rescued": func(w *warehouse) {
			w.save("a.jsonl", `{"id":1,"ID":2}`+"\n"+`{"ID":3}`)
			w.run(w.ingesting("*.jsonl"), "")
			w.want("SELECT id, _rescued_data IS NOT NULL FROM @bronze ORDER BY id", "2|true; 3|false")
		},
		"broken JSON names its file": func(w *warehouse) {
			w.save("a.jsonl", "{\"id\":1}\n{\"id\":")
			w.fails(w.ingesting("*.jsonl"), engine.RuleFailed, "a.jsonl")
		},
	})
}

func TestPostgresReadsNoFiles(t *testing.T) {
	if ReadsFiles(&postgres.Settings{}) {
		t.Error("an ingest task would load there")
	}
}
