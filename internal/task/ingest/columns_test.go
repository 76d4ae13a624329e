package ingest

import (
	"strings"
	"testing"

	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/japanese"
	"golang.org/x/text/encoding/unicode"

	"medallion-bot/internal/engine"
	"medallion-bot/internal/testrig/tasktest"
)

// parquet saves the rows of a query.
func parquet(w *tasktest.Warehouse, name, query string) {
	w.T.Helper()
	w.Do("COPY (" + query + ") TO '" + w.Save(name, "") + "'")
}

func TestAHeaderAlwaysLandsInTheSameColumn(t *testing.T) {
	const prices = "SELECT price, price_2 FROM @bronze ORDER BY id"
	onDuckDB(t, map[string]func(*tasktest.Warehouse){
		"together, then alone": func(w *tasktest.Warehouse) {
			load(w, "a.csv", "id,Price €,Price $\n1,9,10\n")
			load(w, "b.csv", "id,PRICE (€)\n2,18\n")
			w.Want(prices, "10|9; NULL|18")
		},
		"alone, then together": func(w *tasktest.Warehouse) {
			load(w, "a.csv", "id,Price €\n1,9\n")
			says(w, load(w, "b.csv", "id,Price $\n2,20\n"), "New columns in @bronze: price_2.")
			load(w, "c.csv", "id,Price $,Price €,Price 2\n3,30,27,1\n")
			w.Want(prices, "9|NULL; NULL|20; 27|30")
		},
		"apart only in letter case": func(w *tasktest.Warehouse) {
			load(w, "a.csv", "id,price\n1,1\n")
			load(w, "b.csv", "id,PRICE\n2,2\n")
			load(w, "c.csv", "id,price,PRICE\n3,3,30\n")
			load(w, "d.csv", "id,PRICE,price\n4,40,4\n")
			w.Want(prices, "1|NULL; 2|NULL; 3|30; 4|40")
		},
		"JSON": func(w *tasktest.Warehouse) {
			load(w, "a.jsonl", `{"id": 1, "price $": 10, "price €": 9}`)
			load(w, "b.jsonl", `{"id": 2, "price €": 18}`)
			w.Want(prices, "10|9; NULL|18")
		},
		"Parquet": func(w *tasktest.Warehouse) {
			parquet(w, "a.parquet", "SELECT 1 AS id, 10 AS `price $`, 9 AS `price €`")
			parquet(w, "b.parquet", "SELECT 2 AS id, 18 AS `price €`")
			w.Run(w.Ingesting("*.parquet"), "")
			w.Want(prices, "10|9; NULL|18")
		},
		"no header": func(w *tasktest.Warehouse) {
			load(w, "a.csv", "1;Ann\n2;Bob;x\n", "header_line: 0")
			w.Want("SELECT column_1 + 1, column_2, column_3 FROM @bronze ORDER BY 1", "2|Ann|NULL; 3|Bob|x")
		},
	})
}

func TestAGuessedTypeFollowsItsValues(t *testing.T) {
	cases := map[string]func(*tasktest.Warehouse){}
	for _, c := range []struct{ runs, sqlType, want, report string }{ // a space parts values, and a bar parts runs
		{"_|9 10", "BIGINT", "NULL; 9; 10", "rescued=0"},
		{"_|_|15/03/1995", "DATE", "NULL; NULL; 1995-03-15", ""},
		{"_|x|5", "VARCHAR", "NULL; x; 5", ""},
		{"n/a|9", "BIGINT", "NULL; 9", "rescued=0"},
		{"5|3.7|0.25", "DECIMAL(38,2)", "5.00; 3.70; 0.25", "Widened to hold the new values: v to DECIMAL(38,2)."},
		{"5|3.0", "BIGINT", "5; 3", "rescued=0"},
		{"0.5|123456789012345678.5", "DECIMAL(38,1)", "0.5; 123456789012345678.5", ""},
		{"5|99999999999999999999", "DECIMAL(38,0)", "5; 99999999999999999999", ""},
		{"0.5|1e-7", "DOUBLE", "0.5; 1e-7", ""},
		{"9007199254740993|1e-7", "BIGINT", "9007199254740993; NULL", "rescued=1"},
		{"9007199254740993|0.30000000000000004", "DECIMAL(38,17)", "9007199254740993.00000000000000000; 0.30000000000000004", ""},
		{"0.5 0.30000000000000004", "DOUBLE", "0.5; 0.30000000000000004", ""},
		{"1.123456789012345678", "DECIMAL(38,18)", "1.123456789012345678", ""},
		{"1995-03-15|1995-03-15T10:00:00", "TIMESTAMP", "1995-03-15T00:00:00Z; 1995-03-15T10:00:00Z", ""},
		{"101 Lobby 102", "VARCHAR", "101; Lobby; 102", "Loaded as text"},
		{"unknown N/A - 7", "BIGINT", "NULL; NULL; NULL; 7", "rescued=3"},
		{"2 0 2,4", "VARCHAR", "2; 0; 2,4", "set decimal_mark"},
		{"2|2,4", "BIGINT", "2; NULL", "rescued=1"},
		{"1/13/99 12/31/26", "VARCHAR", "1/13/99; 12/31/26", "their years have two digits"},
		{"$129.90 -$5 ($1,000.00)|€7.00 8", "DECIMAL(18,2)", "129.90; -5.00; -1000.00; NULL; 8.00", "rescued=1"},
		{"$5 €6", "VARCHAR", "$5; €6", "Loaded as text"},
		{"$5 R$6", "VARCHAR", "$5; R$6", "Loaded as text"},
		{"1995-03-15|34774", "DATE", "1995-03-15; 1995-03-16", "read as Excel's serial dates"},
	} {
		cases[c.runs] = func(w *tasktest.Warehouse) {
			id, report := 'a', ""
			for run := range strings.SplitSeq(c.runs, "|") {
				content := "id,v\n"
				for value := range strings.SplitSeq(run, " ") {
					id, content = id+1, content+string(id)+`,"`+strings.Trim(value, "_")+"\"\n"
				}
				report = load(w, string(id)+".csv", content)
			}
			types(w, "VARCHAR; "+c.sqlType)
			w.Want("SELECT v FROM @bronze ORDER BY id", c.want)
			says(w, report, c.report)
		}
	}
	cases["placeholders that came first are rescued, after a cut anywhere"] = func(w *tasktest.Warehouse) {
		w.Save("a.csv", "id,v,n\n1,n/a,?\n2,-,5\n3,,6\n")
		w.Save("b.csv", "id,v\n4,9\n")
		w.AfterEveryCut(func(fresh *tasktest.Warehouse) { fresh.Run(w.Ingesting("a.csv"), "") }, w.Ingesting("*.csv"), func(fresh *tasktest.Warehouse) {
			fresh.Want("SELECT v + 1, _rescued_data FROM @bronze ORDER BY id", `NULL|{"v":"n/a","n":"?"}; NULL|{"v":"-"}; NULL|NULL; 10|NULL`)
		})
	}
	cases["JSON"] = func(w *tasktest.Warehouse) {
		load(w, "a.jsonl", `{"n": 5, "later": null, "zip": null}`)
		load(w, "b.jsonl", `{"n": 3.7, "later": 10, "zip": "12345"}`)
		types(w, "DECIMAL(38,1); BIGINT; VARCHAR")
		w.Want("SELECT sum(n) FROM @bronze", "8.7")
	}
	cases["JSON whose keys show late"] = func(w *tasktest.Warehouse) {
		load(w, "a.jsonl", strings.Repeat(`{"n": 1, "zip": null}`+"\n", sampledDocuments)+`{"n": 1.5, "zip": "12345", "late": 2}`)
		types(w, "DECIMAL(18,1); VARCHAR; BIGINT")
	}
	cases["Parquet"] = func(w *tasktest.Warehouse) {
		parquet(w, "a.parquet", "SELECT 1 AS id, 1 AS n, DATE '1995-03-15' AS t, [] AS tags, {'x': []} AS nested, 0.5::FLOAT AS f")
		w.Run(w.Ingesting("*.parquet"), "")
		parquet(w, "b.parquet", "SELECT 5000000000 AS id, 2.25 AS n, TIMESTAMP '1995-03-15 10:00:00' AS t, ['x'] AS tags, 0.1::DOUBLE AS f")
		parquet(w, "c.parquet", "SELECT 3 AS id, [] AS tags")
		w.Run(w.Ingesting("*.parquet"), "")
		types(w, "BIGINT; DECIMAL(38,2); TIMESTAMP; VARCHAR[]; STRUCT(x VARCHAR[]); DOUBLE")
		w.Want("SELECT id, n, len(tags), f, _rescued_data FROM @bronze ORDER BY id", "1|1.00|0|0.5|NULL; 3|NULL|0|NULL|NULL; 5000000000|2.25|1|0.1|NULL")
	}
	onDuckDB(t, cases)
}

func TestColumnsSetsTypes(t *testing.T) {
	onDuckDB(t, map[string]func(*tasktest.Warehouse){
		"by name or header, and they never widen": func(w *tasktest.Warehouse) {
			report := load(w, "a.csv", "Zip Code,amount,n\n12345,1.5,2.5\n", `columns: {Zip Code: text, amount: "Decimal(9, 3)", n: int, amuont: date}`)
			says(w, report, "Named in columns, but in no file so far: amuont.")
			types(w, "VARCHAR; DECIMAL(9,3); INTEGER")
			w.Want("SELECT zip_code, amount, _rescued_data FROM @bronze", `12345|1.500|{"n":"2.5"}`)
		},
		"of a loaded column, unless that alters a value": func(w *tasktest.Warehouse) {
			says(w, load(w, "a.csv", "zip,amount,order_date\n12345,1.25,45000\n"), "may be Excel's serial dates: order_date.")
			load(w, "b.csv", "zip\n01234\n", "columns: {zip: text}")
			w.Want("SELECT zip FROM @bronze ORDER BY 1", "01234; 12345")
			w.Fails(w.Ingesting("*.csv")+", columns: {amount: bigint}", engine.SQLError, "it is DECIMAL(18,2), and 1 value would be altered")
		},
		"and settles the century": func(w *tasktest.Warehouse) {
			load(w, "a.csv", "id,day\n1,1995-03-15\n")
			w.Save("b.csv", "id,day\n2,1/13/99\n")
			w.Fails(w.Ingesting("*.csv"), engine.RuleFailed, "column day: its years have two digits")
			w.Run(w.Ingesting("*.csv")+", columns: {day: date}", "files=1 rescued=0 rows=1")
			w.Want("SELECT max(day) FROM @bronze", "1999-01-13")
		},
	})
}

func TestARowThatOnlyLooksLikeTotalsStays(t *testing.T) {
	cases := map[string]func(*tasktest.Warehouse){}
	for name, last := range map[string]string{
		"a company":         "Total,FR,31",
		"with the same sum": "Total Energies,FR,30",
		"a missing name":    ",FR,30",
		"a short row":       "Cy van Dam",
	} {
		cases[name] = func(w *tasktest.Warehouse) {
			load(w, "a.csv", "name,country,amount\nAnn,NO,10\nBob,IT,20\n"+last+"\n")
			w.Want("SELECT count(*) FROM @bronze", "3")
		}
	}
	cases["a missing key"] = func(w *tasktest.Warehouse) {
		says(w, load(w, "a.csv", "id,amount\n1,10\n2,20\n,30\n"), "rows=3 The last line looks like totals")
	}
	cases["but those of a long file are found"] = func(w *tasktest.Warehouse) {
		says(w, load(w, "a.csv", "id;amount\r\n"+strings.Repeat("7;1,50\r\n", 20_000)+"Summe;30.000,00\r\n"), "rows=20000 Lines of totals")
		w.Want("SELECT sum(id), sum(amount) FROM @bronze", "140000|30000.00")
	}
	onDuckDB(t, cases)
}

func TestText(t *testing.T) {
	const names = "SELECT name FROM @bronze ORDER BY id"
	onDuckDB(t, map[string]func(*tasktest.Warehouse){
		"a byte order mark outranks the encoding": func(w *tasktest.Warehouse) {
			w.Save("b.csv", "\uFEFFid,name\n2,Zoë\n")
			w.Save("c.csv", encoded(unicode.UTF16(unicode.BigEndian, unicode.UseBOM), "id,name\n3,東京\n"))
			load(w, "a.csv", encoded(charmap.Windows1252, "id,name\n1,Zoë €\n"), "encoding: windows-1252")
			w.Want(names, "Zoë €; Zoë; 東京")
		},
		"JSON has encodings too": func(w *tasktest.Warehouse) {
			load(w, "a.jsonl", encoded(japanese.ShiftJIS, `{"id": 1, "name": "東京"}`), "encoding: Shift_JIS")
			w.Want(names, "東京")
		},
		"a wrong encoding loses no byte": func(w *tasktest.Warehouse) {
			w.Save("a.csv", "id,name\n1,\x81\n")
			w.Fails(w.Ingesting("*.csv")+", encoding: windows-1252", engine.RuleFailed, "mean nothing in the task's encoding")
		},
		"line breaks in a cell stay when line ends are mixed": func(w *tasktest.Warehouse) {
			load(w, "a.csv", "id,name\r\n1,\"a\r\nb\nc\"\"\r\"\n2,5\" pipe\r\n3,x")
			w.Want(names, "a\r\nb\nc\"\r; 5\" pipe; x")
		},
		"a stray NUL is a character": func(w *tasktest.Warehouse) {
			load(w, "a.csv", "id,name\n1,Ann\x00\n")
			w.Want(names, "Ann\x00")
		},
		"JSON lists, one to a line": func(w *tasktest.Warehouse) {
			load(w, "a.jsonl", "[\"id\", \"name\"]\n[1, \"Rome\"]\n[9007199254740993]\n")
			w.Want("SELECT id, name FROM @bronze ORDER BY id", "1|Rome; 9007199254740993|NULL")
		},
		"JSON lists in a list": func(w *tasktest.Warehouse) {
			load(w, "a.json", "[\n [\"id\", \"name\"],\n [1, \"Rome\"],\n [2, \"Oslo\"]\n]\n")
			w.Want(names, "Rome; Oslo")
		},
	})
}

func TestANullDocumentIsKeptWithNoWarning(t *testing.T) {
	t.Parallel()
	w := tasktest.Engines["duckdb"](t)
	w.Save("a.jsonl", "{\"id\": 1}\nnull\n")
	w.Run(w.Ingesting("*.jsonl"), "files=1 rescued=0 rows=2")
	w.Want("SELECT _raw_payload FROM @bronze WHERE id IS NULL", "null")
}
