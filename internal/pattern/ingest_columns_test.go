package pattern

import (
	"strings"
	"testing"

	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/japanese"
	"golang.org/x/text/encoding/unicode"

	"medallion-bot/internal/engine"
)

// parquet saves the rows of a query.
func (w *warehouse) parquet(name, query string) {
	w.t.Helper()
	w.do("COPY (" + query + ") TO '" + w.save(name, "") + "'")
}

func TestAHeaderAlwaysLandsInTheSameColumn(t *testing.T) {
	const prices = "SELECT price, price_2 FROM @bronze ORDER BY id"
	onDuckDB(t, map[string]func(*warehouse){
		"together, then alone": func(w *warehouse) {
			w.load("a.csv", "id,Price €,Price $\n1,9,10\n")
			w.load("b.csv", "id,PRICE (€)\n2,18\n")
			w.want(prices, "10|9; NULL|18")
		},
		"alone, then together": func(w *warehouse) {
			w.load("a.csv", "id,Price €\n1,9\n")
			w.says(w.load("b.csv", "id,Price $\n2,20\n"), "New columns in @bronze: price_2.")
			w.load("c.csv", "id,Price $,Price €,Price 2\n3,30,27,1\n")
			w.want(prices, "9|NULL; NULL|20; 27|30")
		},
		"apart only in letter case": func(w *warehouse) {
			w.load("a.csv", "id,price\n1,1\n")
			w.load("b.csv", "id,PRICE\n2,2\n")
			w.load("c.csv", "id,price,PRICE\n3,3,30\n")
			w.load("d.csv", "id,PRICE,price\n4,40,4\n")
			w.want(prices, "1|NULL; 2|NULL; 3|30; 4|40")
		},
		"JSON": func(w *warehouse) {
			w.load("a.jsonl", `{"id": 1, "price $": 10, "price €": 9}`)
			w.load("b.jsonl", `{"id": 2, "price €": 18}`)
			w.want(prices, "10|9; NULL|18")
		},
		"Parquet": func(w *warehouse) {
			w.parquet("a.parquet", "SELECT 1 AS id, 10 AS `price $`, 9 AS `price €`")
			w.parquet("b.parquet", "SELECT 2 AS id, 18 AS `price €`")
			w.run(w.ingesting("*.parquet"), "")
			w.want(prices, "10|9; NULL|18")
		},
		"no header": func(w *warehouse) {
			w.load("a.csv", "1;Ann\n2;Bob;x\n", "header_line: 0")
			w.want("SELECT column_1 + 1, column_2, column_3 FROM @bronze ORDER BY 1", "2|Ann|NULL; 3|Bob|x")
		},
	})
}

func TestAGuessedTypeFollowsItsValues(t *testing.T) {
	cases := map[string]func(*warehouse){}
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
		cases[c.runs] = func(w *warehouse) {
			id, report := 'a', ""
			for run := range strings.SplitSeq(c.runs, "|") {
				content := "id,v\n"
				for value := range strings.SplitSeq(run, " ") {
					id, content = id+1, content+string(id)+`,"`+strings.Trim(value, "_")+"\"\n"
				}
				report = w.load(string(id)+".csv", content)
			}
			w.types("VARCHAR; " + c.sqlType)
			w.want("SELECT v FROM @bronze ORDER BY id", c.want)
			w.says(report, c.report)
		}
	}
	cases["placeholders that came first are rescued, after a cut anywhere"] = func(w *warehouse) {
		w.save("a.csv", "id,v,n\n1,n/a,?\n2,-,5\n3,,6\n")
		w.save("b.csv", "id,v\n4,9\n")
		w.afterEveryCut(func(fresh *warehouse) { fresh.run(w.ingesting("a.csv"), "") }, w.ingesting("*.csv"), func(fresh *warehouse) {
			fresh.want("SELECT v + 1, _rescued_data FROM @bronze ORDER BY id", `NULL|{"v":"n/a","n":"?"}; NULL|{"v":"-"}; NULL|NULL; 10|NULL`)
		})
	}
	cases["JSON"] = func(w *warehouse) {
		w.load("a.jsonl", `{"n": 5, "later": null, "zip": null}`)
		w.load("b.jsonl", `{"n": 3.7, "later": 10, "zip": "12345"}`)
		w.types("DECIMAL(38,1); BIGINT; VARCHAR")
		w.want("SELECT sum(n) FROM @bronze", "8.7")
	}
	cases["JSON whose keys show late"] = func(w *warehouse) {
		w.load("a.jsonl", strings.Repeat(`{"n": 1, "zip": null}`+"\n", sampledDocuments)+`{"n": 1.5, "zip": "12345", "late": 2}`)
		w.types("DECIMAL(18,1); VARCHAR; BIGINT")
	}
	cases["Parquet"] = func(w *warehouse) {
		w.parquet("a.parquet", "SELECT 1 AS id, 1 AS n, DATE '1995-03-15' AS t, [] AS tags, {'x': []} AS nested, 0.5::FLOAT AS f")
		w.run(w.ingesting("*.parquet"), "")
		w.parquet("b.parquet", "SELECT 5000000000 AS id, 2.25 AS n, TIMESTAMP '1995-03-15 10:00:00' AS t, ['x'] AS tags, 0.1::DOUBLE AS f")
		w.parquet("c.parquet", "SELECT 3 AS id, [] AS tags")
		w.run(w.ingesting("*.parquet"), "")
		w.types("BIGINT; DECIMAL(38,2); TIMESTAMP; VARCHAR[]; STRUCT(x VARCHAR[]); DOUBLE")
		w.want("SELECT id, n, len(tags), f, _rescued_data FROM @bronze ORDER BY id", "1|1.00|0|0.5|NULL; 3|NULL|0|NULL|NULL; 5000000000|2.25|1|0.1|NULL")
	}
	onDuckDB(t, cases)
}

func TestColumnsSetsTypes(t *testing.T) {
	onDuckDB(t, map[string]func(*warehouse){
		"by name or header, and they never widen": func(w *warehouse) {
			report := w.load("a.csv", "Zip Code,amount,n\n12345,1.5,2.5\n", `columns: {Zip Code: text, amount: "Decimal(9, 3)", n: int, amuont: date}`)
			w.says(report, "Named in columns, but in no file so far: amuont.")
			w.types("VARCHAR; DECIMAL(9,3); INTEGER")
			w.want("SELECT zip_code, amount, _rescued_data FROM @bronze", `12345|1.500|{"n":"2.5"}`)
		},
		"of a loaded column, unless that alters a value": func(w *warehouse) {
			w.says(w.load("a.csv", "zip,amount,order_date\n12345,1.25,45000\n"), "may be Excel's serial dates: order_date.")
			w.load("b.csv", "zip\n01234\n", "columns: {zip: text}")
			w.want("SELECT zip FROM @bronze ORDER BY 1", "01234; 12345")
			w.fails(w.ingesting("*.csv")+", columns: {amount: bigint}", engine.SQLError, "it is DECIMAL(18,2), and 1 value would be altered")
		},
		"and settles the century": func(w *warehouse) {
			w.load("a.csv", "id,day\n1,1995-03-15\n")
			w.save("b.csv", "id,day\n2,1/13/99\n")
			w.fails(w.ingesting("*.csv"), engine.RuleFailed, "column day: its years have two digits")
			w.run(w.ingesting("*.csv")+", columns: {day: date}", "files=1 rescued=0 rows=1")
			w.want("SELECT max(day) FROM @bronze", "1999-01-13")
		},
	})
}

func TestARowThatOnlyLooksLikeTotalsStays(t *testing.T) {
	cases := map[string]func(*warehouse){}
	for name, last := range map[string]string{
		"a company":         "Total,FR,31",
		"with the same sum": "Total Energies,FR,30",
		"a missing name":    ",FR,30",
		"a short row":       "Cy van Dam",
	} {
		cases[name] = func(w *warehouse) {
			w.load("a.csv", "name,country,amount\nAnn,NO,10\nBob,IT,20\n"+last+"\n")
			w.want("SELECT count(*) FROM @bronze", "3")
		}
	}
	cases["a missing key"] = func(w *warehouse) {
		w.says(w.load("a.csv", "id,amount\n1,10\n2,20\n,30\n"), "rows=3 The last line looks like totals")
	}
	cases["but those of a long file are found"] = func(w *warehouse) {
		w.says(w.load("a.csv", "id;amount\r\n"+strings.Repeat("7;1,50\r\n", 20_000)+"Summe;30.000,00\r\n"), "rows=20000 Lines of totals")
		w.want("SELECT sum(id), sum(amount) FROM @bronze", "140000|30000.00")
	}
	onDuckDB(t, cases)
}

func TestText(t *testing.T) {
	const names = "SELECT name FROM @bronze ORDER BY id"
	onDuckDB(t, map[string]func(*warehouse){
		"a byte order mark outranks the encoding": func(w *warehouse) {
			w.save("b.csv", "\uFEFFid,name\n2,Zoë\n")
			w.save("c.csv", encoded(unicode.UTF16(unicode.BigEndian, unicode.UseBOM), "id,name\n3,東京\n"))
			w.load("a.csv", encoded(charmap.Windows1252, "id,name\n1,Zoë €\n"), "encoding: windows-1252")
			w.want(names, "Zoë €; Zoë; 東京")
		},
		"JSON has encodings too": func(w *warehouse) {
			w.load("a.jsonl", encoded(japanese.ShiftJIS, `{"id": 1, "name": "東京"}`), "encoding: Shift_JIS")
			w.want(names, "東京")
		},
		"a wrong encoding loses no byte": func(w *warehouse) {
			w.save("a.csv", "id,name\n1,\x81\n")
			w.fails(w.ingesting("*.csv")+", encoding: windows-1252", engine.RuleFailed, "mean nothing in the task's encoding")
		},
		"line breaks in a cell stay when line ends are mixed": func(w *warehouse) {
			w.load("a.csv", "id,name\r\n1,\"a\r\nb\nc\"\"\r\"\n2,5\" pipe\r\n3,x")
			w.want(names, "a\r\nb\nc\"\r; 5\" pipe; x")
		},
		"a stray NUL is a character": func(w *warehouse) {
			w.load("a.csv", "id,name\n1,Ann\x00\n")
			w.want(names, "Ann\x00")
		},
		"JSON lists, one to a line": func(w *warehouse) {
			w.load("a.jsonl", "[\"id\", \"name\"]\n[1, \"Rome\"]\n[9007199254740993]\n")
			w.want("SELECT id, name FROM @bronze ORDER BY id", "1|Rome; 9007199254740993|NULL")
		},
		"JSON lists in a list": func(w *warehouse) {
			w.load("a.json", "[\n [\"id\", \"name\"],\n [1, \"Rome\"],\n [2, \"Oslo\"]\n]\n")
			w.want(names, "Rome; Oslo")
		},
	})
}
