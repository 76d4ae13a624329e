package ingest

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"medallion-bot/internal/engine"
	"medallion-bot/internal/engine/postgres"
	"medallion-bot/internal/testrig/enginetest"
	"medallion-bot/internal/testrig/tasktest"
)

var (
	readFiles  = regexp.MustCompile(`read_files\(('[^']*'|decode\(.*?'UTF-8'\)), format => '(\w+)'(?:, schema => '([^']*)')?([^)]*)\)`)
	rescueCell = regexp.MustCompile(`, rescuedDataColumn => '(\w+)'`)
	// Spark has no skipRows, but with a schema and no rescued column its header skips one line.
	inSparksWords = strings.NewReplacer("header => false, skipRows => 1", "header true", ", skipRows => 0", "", ", schemaEvolutionMode => 'none'",
		"", " =>", "")
)

// standInForReadFiles lets Spark run the rest of Databricks' SQL: each read_files becomes Spark's reader of that format.
func standInForReadFiles(s enginetest.Session, sql string) (string, error) {
	views := 0
	return readFiles.ReplaceAllStringFunc(sql, func(call string) string {
		views++
		view, parts := fmt.Sprint("files_", views), readFiles.FindStringSubmatch(call)
		if parts[3] == "" {
			return parts[2] + ".`" + strings.Trim(parts[1], "'") + "`"
		}
		if strings.Contains(call, "header => true") {
			s.Do("SELECT raise_error('Databricks would match these cells by name')")
		}
		s.Do(fmt.Sprintf("CREATE OR REPLACE TEMPORARY VIEW %s (%s, %s STRING) USING csv OPTIONS (path %s%s)",
			view, parts[3], rescueCell.FindStringSubmatch(call)[1], parts[1], inSparksWords.Replace(rescueCell.ReplaceAllString(parts[4], ""))))
		return view
	}), nil
}

// elsewhere makes DuckDB stand for an engine that is not in the bot: the bot opens no file, and has no transaction.
type elsewhere struct{ engine.Settings }

type remoteFlavour struct {
	engine.Flavour
	engine.FileReader
}

func (s elsewhere) Flavour() engine.Flavour {
	return remoteFlavour{s.Settings.Flavour(), s.Settings.Flavour().(engine.FileReader)}
}

func (f remoteFlavour) Matches(text, pattern string) string { return f.Flavour.Matches(text, pattern) }

func (remoteFlavour) Embedded() bool { return false }

// onEveryReader runs cases on each engine that reads files.
func onEveryReader(t *testing.T, cases map[string]func(*tasktest.Warehouse)) {
	t.Parallel()
	for name, datasource := range map[string]string{"duckdb": "duckdb", "rehearsal": "rehearsal", "elsewhere": "rehearsal", "spark": "spark"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := tasktest.Engines[datasource](t)
			if w.Slow {
				w.Intercept = standInForReadFiles
			} else if name == "elsewhere" {
				w.Settings = elsewhere{w.Settings}
			}
			w.Together(t, cases)
		})
	}
}

func onDuckDB(t *testing.T, cases map[string]func(*tasktest.Warehouse)) {
	t.Parallel()
	tasktest.Engines["rehearsal"](t).Together(t, cases)
}

// load saves a file and runs the task for all files with its extension. It returns the task's report.
func load(w *tasktest.Warehouse, name, content string, keys ...string) string {
	w.T.Helper()
	w.Save(name, content)
	outcome, err := w.Try(strings.Join(append([]string{w.Ingesting("*" + filepath.Ext(name))}, keys...), ", "))
	if err != nil {
		w.T.Fatal(err)
	}
	return tasktest.Summary(outcome)
}

func says(w *tasktest.Warehouse, report, want string) {
	w.T.Helper()
	if !strings.Contains(report, w.Expand(want)) {
		w.T.Errorf("the report\n got %s\nwant %s", report, w.Expand(want))
	}
}

// types checks the types of the target's own columns.
func types(w *tasktest.Warehouse, want string) {
	w.T.Helper()
	w.Want("SELECT column_type FROM (DESCRIBE @bronze) WHERE NOT starts_with(column_name, '_')", want)
}

const bronze = "SELECT id, CAST(amount AS DOUBLE), day, _rescued_data FROM @bronze ORDER BY id"

func TestIngest(t *testing.T) {
	onEveryReader(t, map[string]func(*tasktest.Warehouse){
		"each file is loaded once, and what does not fit is rescued": func(w *tasktest.Warehouse) {
			w.Save("a.csv", "id,amount,day\n1,10,1995-03-15\n2,20,1995-03-16\n")
			w.Run(w.Ingesting("*.csv"), "files=1 rescued=0 rows=2")
			w.Save("b.CSV", "Day;ID;Amount;Seat No\n16/03/1995;3;2 kg;0042\nsoon;4;7;12A;stray\n")
			w.Run(w.Ingesting("*.csv"), "files=1 rescued=2 rows=2 Loaded as text, since some values are not plain numbers or dates: seat_no. "+
				"New columns in @bronze: seat_no. In 2 rows, values that do not fit their column are kept in _rescued_data.")
			w.Run(w.Ingesting("*.csv"), "files=0 rescued=0 rows=0")
			w.Want(bronze, `1|10|1995-03-15|NULL; 2|20|1995-03-16|NULL; 3|NULL|1995-03-16|{"amount":"2 kg"}; 4|7|NULL|{"day":"soon","_extra":"stray"}`)
			w.Want("SELECT seat_no, right(_source_file, 6), _batch_id, _source_system, _ingested_at IS NOT NULL FROM @bronze WHERE id = 3",
				"0042|/b.CSV|7|shop|true")
		},
		"JSON Lines keep their payload": func(w *tasktest.Warehouse) {
			const second = `{"id": 9007199254740993, "Amount": 2.5, "zip": "12345", "tags": {"a":[1]}, "a/b": true}`
			w.Save("a.jsonl", "\uFEFF"+`{"id":1,"amount":10,"day":"1995-03-15"}`+"\r\n\r\n"+second+"\n")
			w.Run(w.Ingesting("*.jsonl"), "files=1 rescued=0 rows=2")
			w.Save("b.jsonl", `{"id":2,"amount":"lots"}`+"\n[3]\n")
			w.Run(w.Ingesting("*.jsonl"), "")
			w.Want(bronze+" NULLS LAST",
				`1|10|1995-03-15|NULL; 2|NULL|NULL|{"amount":"lots"}; 9007199254740993|2.5|NULL|NULL; NULL|NULL|NULL|{"_extra":"[3]"}`)
			w.Want("SELECT zip || '', tags, a_b, _raw_payload FROM @bronze WHERE a_b", `12345|{"a":[1]}|true|`+second)
		},
		"Parquet keeps its types": func(w *tasktest.Warehouse) {
			w.Save("keep", "")
			w.Do("CREATE TABLE @bronze (id INT, amount INT)")
			tasktest.Engines["duckdb"](w.T).Do(
				"COPY (SELECT 1 AS id, 10 AS amount, DATE '1995-03-15' AS day, {'order': '0042'} AS nested) TO '"+w.Landing()+"/a.parquet'",
				"COPY (FROM (VALUES ('1995-03-16', 2.5, 2), ('never', 3.0, 3)) AS v(Day, amount, id)) TO '"+w.Landing()+"/b.parquet'")
			w.Run(w.Ingesting("*.parquet"), "")
			w.Want(bronze, `1|10|1995-03-15|NULL; 2|NULL|1995-03-16|{"amount":"2.5"}; 3|3|NULL|{"day":"never"}`)
			w.Want("SELECT nested.`order` FROM @bronze WHERE id = 1", "0042")
		},
		"no file yet": func(w *tasktest.Warehouse) {
			outcome, err := w.Try(w.Ingesting("*.csv"))
			if says(w, tasktest.Summary(outcome), "files=0 rescued=0 rows=0 No file matches"); err != nil {
				w.T.Error(err)
			}
		},
		"dates, money and totals as a spreadsheet saves them": func(w *tasktest.Warehouse) {
			load(w, "a.csv", "id,amount $,day,born\n1,$0.10,34773,15/03/69\n2,$0.20,34774,1/2/68\nTotal,$0.30,,\n", "columns: {day: date, born: date}")
			w.Want("SELECT id, amount + 0.2 = 0.3, day, born FROM @bronze ORDER BY id", "1|true|1995-03-15|1969-03-15; 2|false|1995-03-16|2068-02-01")
			w.Want("SELECT skipped_lines FROM @bronze__files", "Total,$0.30")
		},
		"a folder gives a column": func(w *tasktest.Warehouse) {
			w.Save("country=ES/month=03/p.csv", "id\n1\n")
			w.Save("country=FR/month=11/p.csv", "id\n2\n")
			w.Save("country=__HIVE_DEFAULT_PARTITION__/month=11/p.csv", "id,month\n3,12\n")
			w.Run(w.Ingesting("*/*/*.csv"), "files=3 rescued=0 rows=3")
			w.Want("SELECT id, country, month + 0 FROM @bronze ORDER BY id", "1|ES|3; 2|FR|11; 3|NULL|12")
		},
	})
}

func TestIngestOnDuckDB(t *testing.T) {
	const ids = "SELECT id FROM @bronze ORDER BY id"
	onDuckDB(t, map[string]func(*tasktest.Warehouse){
		"a first load survives a cut anywhere": func(w *tasktest.Warehouse) {
			w.Save("a.csv", "id\n1\n")
			w.Save("b.csv", "id,more\n2,x\n")
			w.AfterEveryCut(func(*tasktest.Warehouse) {}, w.Ingesting("*.csv"), func(w *tasktest.Warehouse) { w.Want(ids, "1; 2") })
		},
		"and so does a later one": func(w *tasktest.Warehouse) {
			w.Save("a.csv", "id\n1\n")
			w.Save("b.csv", "id,more\n2,x\n")
			w.AfterEveryCut(func(fresh *tasktest.Warehouse) { fresh.Run(w.Ingesting("a.csv"), "") }, w.Ingesting("*.csv"),
				func(w *tasktest.Warehouse) { w.Want(ids, "1; 2") })
		},
		"deleting rows loads nothing again, nor does losing the ledger, but dropping the target does": func(w *tasktest.Warehouse) {
			w.Save("a.csv", "id\n1\n")
			w.Run(w.Ingesting("*.csv"), "")
			w.Do("DROP TABLE @bronze__files")
			w.Run(w.Ingesting("*.csv"), "files=0 rescued=0 rows=0")
			w.Do("DELETE FROM @bronze")
			w.Run(w.Ingesting("*.csv"), "files=0 rescued=0 rows=0")
			w.Do("DROP TABLE @bronze")
			w.Run(w.Ingesting("*.csv"), "files=1 rescued=0 rows=1")
		},
		"a file that is still empty is loaded once it has rows": func(w *tasktest.Warehouse) {
			w.Run(w.Ingesting("*.csv"), "files=0 rescued=0 rows=0 No file matches "+filepath.Base(w.Landing())+"/*.csv.")
			for _, content := range []string{"", "\n", "id\n", "id\n1\n"} {
				w.Save("a.csv", content)
				w.Run(w.Ingesting("*.csv"), "")
			}
			w.Want("SELECT id + 1 FROM @bronze", "2")
		},
		"odd names stay names": func(w *tasktest.Warehouse) {
			w.Save(`day=1/it's [1] $x*.csv`, "id,\"x`); DROP TABLE y; --\",_source_file,ID,,Größe\n1,a,b,c,d,e\n")
			w.Save(`day=1/it's 1 $xy.csv`, "id\n2\n")
			w.Run(w.Ingesting("**/*.csv"), "files=2 rescued=0 rows=2")
			w.Want("SELECT x_drop_table_y, file_source_file, id_2, column_5, `größe` FROM @bronze WHERE id = 1", "a|b|c|d|e")
		},
		"a type fits every value of every file": func(w *tasktest.Warehouse) {
			w.Save("a.csv", "id,n,code,big,at,ok,size\n"+strings.Repeat("1,1,1,1,1995-03-15,TRUE,L\n", 3*headLines)+"2,1.5,007,99999999999999999999,N/A,false,42\n")
			w.Save("b.csv", "at,id\n1995-03-15T10:00:00+02:00,3\n")
			w.Run(w.Ingesting("*.csv"), "")
			w.Want("SELECT column_type FROM (DESCRIBE @bronze) LIMIT 7", "BIGINT; DECIMAL(18,1); VARCHAR; VARCHAR; TIMESTAMP; BOOLEAN; VARCHAR")
			w.Want("SELECT n, code, big, `at`, _rescued_data FROM @bronze WHERE id > 1 ORDER BY id",
				`1.5|007|99999999999999999999|NULL|{"at":"N/A"}; NULL|NULL|NULL|1995-03-15T08:00:00Z|NULL`)
		},
		"a table of the user's sets the types, and alters no value": func(w *tasktest.Warehouse) {
			w.Do("CREATE TABLE @bronze (ID INTEGER, amount DECIMAL(6, 2), day DATE)")
			w.Save("a.csv", "id,amount,day\n1.0,1.50,1995-03-15 00:00:00\n2,1.505,1995-03-15 10:00:00\n3,1e99,19950317\n")
			w.Run(w.Ingesting("*.csv"), "")
			w.Want(bronze, `1|1.5|1995-03-15|NULL; 2|NULL|NULL|{"amount":"1.505","day":"1995-03-15 10:00:00"}; 3|NULL|1995-03-17|{"amount":"1e99"}`)
		},
		"many files, and packed ones": func(w *tasktest.Warehouse) {
			for i := range 2*filesAtOnce + 1 {
				var packed bytes.Buffer
				writer := gzip.NewWriter(&packed)
				fmt.Fprintf(writer, "id\n%d\n", i)
				writer.Close()
				w.Save(fmt.Sprint(i, ".csv.gz"), packed.String())
			}
			w.Run(w.Ingesting("*.csv.gz"), "files=201 rescued=0 rows=201")
			w.Want("SELECT sum(id) FROM @bronze", "20100")
		},
		"two tasks take turns": func(w *tasktest.Warehouse) {
			w.Save("a.csv", "id\n1\n")
			done := make(chan error)
			for range 4 {
				go func() { _, err := w.Try(w.Ingesting("*.csv")); done <- err }()
			}
			for range 4 {
				if err := <-done; err != nil {
					w.T.Error(err)
				}
			}
			w.Want(ids, "1")
		},
		"two keys for one column are rescued": func(w *tasktest.Warehouse) {
			w.Save("a.jsonl", `{"id":1,"ID":2}`+"\n"+`{"ID":3}`)
			w.Run(w.Ingesting("*.jsonl"), "")
			w.Want("SELECT id, _rescued_data IS NOT NULL FROM @bronze ORDER BY id", "2|true; 3|false")
		},
		"broken JSON names its file": func(w *tasktest.Warehouse) {
			w.Save("a.jsonl", "{\"id\":1}\n{\"id\":")
			w.Fails(w.Ingesting("*.jsonl"), engine.RuleFailed, "a.jsonl")
		},
	})
}

func TestPostgresReadsNoFiles(t *testing.T) {
	if tasktest.ReadsFiles(&postgres.Settings{}) {
		t.Error("an ingest task would load there")
	}
}
