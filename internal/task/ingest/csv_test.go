package ingest

import (
	"strings"
	"testing"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"

	"medallion-bot/internal/engine"
	"medallion-bot/internal/testrig/tasktest"
)

const (
	cleanCSV  = "id,home_city,amount,day\n1,New York,1234.5,1995-03-04\n2,Rome,7.25,1995-03-15\n3,Oslo,,\n"
	cleanRows = "1|New York|1234.50|1995-03-04|NULL; 2|Rome|7.25|1995-03-15|NULL; 3|Oslo|NULL|NULL|NULL"
	csvRows   = "SELECT id, home_city, amount, day, _rescued_data FROM @bronze ORDER BY id"
)

func edited(pairs ...string) string { return strings.NewReplacer(pairs...).Replace(cleanCSV) }

func encoded(as encoding.Encoding, text string) string {
	bytes, err := as.NewEncoder().String(text)
	if err != nil {
		panic(err)
	}
	return bytes
}

func dated(first, second string) string { return edited("1995-03-04", first, "1995-03-15", second) }

func TestFilesAsPeopleSaveThemLoadLikeACleanOne(t *testing.T) {
	t.Parallel()
	cases := map[string]func(*tasktest.Warehouse){}
	for name, content := range map[string]string{
		"clean":                    cleanCSV,
		"BOM and CRLF":             "\uFEFF" + edited("\n", "\r\n"),
		"CR":                       edited("\n", "\r"),
		"no last line break":       strings.TrimSuffix(cleanCSV, "\n"),
		"mixed line ends":          edited("04\n", "04\r\n", "15\n", "15\r"),
		"UTF-16":                   encoded(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM), edited(",", "\t", "\n", "\r\n")),
		"dollars":                  edited("1234.5", `"$1,234.50"`, "7.25", "$7.25"),
		"euros":                    edited(",", ";", "1234.5", "1\u00a0234,50\u00a0€", "7.25", "7,25 €"),
		"totals":                   cleanCSV + "Total,,1241.75,\n",
		"totals with no label":     cleanCSV + ",,1241.75,\n",
		"subtotals and a note":     edited("\n2", "\nNew York Total,,1234.5,\n2") + "Grand Total,,1241.75,\nExported by Ann\n",
		"a closing note":           cleanCSV + "\n(3 rows)\n",
		"two files joined":         edited("\n2", "\nid,home_city,amount,day\n2"),
		"tabs":                     edited(",", "\t"),
		"bars":                     edited(",", "|"),
		"decimal commas":           edited(",", ";", "1234.5", "1.234,50", "7.25", "7,25"),
		"thousands":                edited("1234.5", `"1,234.50"`),
		"Excel's hint":             "sep=;\n" + edited(",", ";"),
		"header in other case":     edited("id,home_city,amount", " ID ,Home City,AMOUNT"),
		"everything quoted":        `"` + strings.TrimSuffix(edited(",", `","`, "\n", "\"\n\""), `"`),
		"empty rows":               "\n" + edited("\n2", "\n\n,,,\n  \n2") + ",,,\n\n",
		"a title":                  "Bookings, March\nExported 1995-04-01\n\n" + cleanCSV,
		"a title in a sheet":       "Bookings,,,\n,,,\n" + cleanCSV,
		"a title with no gap":      "Bookings\n" + cleanCSV,
		"a comment":                "# id, city, amount, day, and no more\n" + cleanCSV,
		"short rows":               edited("Oslo,,", "Oslo"),
		"trailing separators":      edited("\n", ",,\n"),
		"day first":                dated("04/03/1995", "15/03/1995"),
		"month first":              dated("3/4/1995", "3/15/1995"),
		"dotted dates":             dated("04.03.1995", "15.03.1995"),
		"year first":               dated("1995/03/04", "1995/3/15"),
		"month names":              dated(`"March 4, 1995"`, "15-MAR-1995"),
		"a space after each comma": edited(",", ", "),
		"spaces around figures":    edited(",1234.5,", ", 1234.5 , "),
	} {
		cases[name] = func(w *tasktest.Warehouse) {
			w.Save("a.csv", content)
			w.Run(w.Ingesting("*.csv"), "")
			w.Want(csvRows, cleanRows)
			w.Want("SELECT column_type FROM (DESCRIBE @bronze) LIMIT 5", "BIGINT; VARCHAR; DECIMAL(18,2); DATE; TIMESTAMP")
			w.Do("DELETE FROM @bronze")
			w.Save("b.csv", content) // now into known columns
			w.Run(w.Ingesting("*.csv"), "")
			w.Want(csvRows, cleanRows)
		}
	}
	tasktest.Engines["rehearsal"](t).Together(t, cases)
}

func TestUnclearFilesFailNamingTheCause(t *testing.T) {
	t.Parallel()
	cases := map[string]func(*tasktest.Warehouse){}
	for _, c := range []struct{ content, message, option, rows string }{
		{dated("04/03/1995", "05/03/1995"), "a.csv, column day: its dates could have the day or the month first", "date_order: dmy",
			"1995-03-04|1234.50"},
		{edited("1234.5", `"1,234"`, "7.25", "7"), "a.csv, column amount: in its numbers the mark could be", "decimal_mark: comma", "1995-03-04|1.234"},
		{edited(",", ";", "1234.5", "1.234", "7.25", "7"), "Set decimal_mark", "decimal_mark: comma", "1995-03-04|1234"},
		{content: dated("14/03/1995", "03/15/1995"), message: "the day or the month first"},
		{content: edited("id,home_city,amount,day\n", ""), message: "a.csv: line 1 holds numbers or dates, so the file seems to have no header"},
		{edited("Rome", "Li\xe8ge"), "a.csv, line 3: it is not UTF-8. Set encoding", "encoding: cp1252", "1995-03-04|1234.50"},
		{encoded(unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM), cleanCSV), "not UTF-8", "encoding: utf-16be", "1995-03-04|1234.50"},
		{content: "Ann,ann@example.com\nBob,bob@example.com\n", message: "line 1 looks like the rows under it"},
		{content: "Ann,Oslo\nBob,Rome\nCy,Oslo\n", message: "looks like the rows under it, so"},
		{content: "AB-123,bolt\nXY-987,nut\n", message: "looks like the rows"},
		{content: "bolt,$1.50\nnut,$12.00\n", message: "or to 0 if there is none"},
		{content: edited("Rome", `"Rome`), message: "a.csv: it has a quote that is never closed"},
		{content: edited("New York", `5" York`, "Rome", `"Rome`), message: "has a quote that is never closed"},
		{content: edited("2,Rome", `2",'"Rome`, ",7.25", `,"7.25`), message: "quote that is never closed"},
		{"Bookings, March, final\n" + cleanCSV, "the header could be line 1 or line 2", "header_line: 2", "1995-03-04|1234.50"},
		{edited("home_city", "1995-03"), "line 1 holds numbers or dates", "header_line: 1", "1995-03-04|1234.50"},
		{edited("04\n", "04,1\n", "15\n", "15,2\n", ",,\n", ",,,3\n"), "every row has more cells than line 1", "header_line: 1", "1995-03-04|1234.50"},
		{content: "name\nSmith, Ann\nJones, Bob\n", message: "could be line 1 or line 2"},
		{content: "name,city\nAnn,Oslo,n/a\nBob,Rome,5\nCy,Bern,6\n", message: "line 1 or line 2, which differ"},
		{content: "Ann,1985\nBob,1990\n", message: "seems to have no header"},
		{content: edited("Rome", `"Rome`, "Oslo", `"Oslo`), message: "a quoted cell does not end"},
		{content: edited("Rome", `"Rome" Sud`), message: "a.csv, line 3: a quoted cell does not end"},
		{content: edited("Oslo,,", "Oslo"+strings.Repeat(",x", 20)), message: "line 4: the row has far more cells"},
	} {
		cases[c.message] = func(w *tasktest.Warehouse) {
			w.Save("a.csv", c.content)
			w.Fails(w.Ingesting("*.csv"), engine.RuleFailed, c.message)
			if w.Do(w.Settings.Flavour().Exists(w.Expand("@bronze"))).Rows != nil {
				w.Want("SELECT count(*) FROM @bronze", "0")
			}
			if c.option != "" {
				w.Run(w.Ingesting("*.csv")+", "+c.option, "")
				w.Want("SELECT day, amount FROM @bronze WHERE id = 1", c.rows)
			}
		}
	}
	tasktest.Engines["rehearsal"](t).Together(t, cases)
}

func TestALaterFileOfWordsNeedsItsHeader(t *testing.T) {
	w := tasktest.Engines["duckdb"](t)
	w.Save("a.csv", ",city\nAnn,Oslo\n")
	w.Run(w.Ingesting("*.csv"), "files=1 rescued=0 rows=1")
	w.Save("b.csv", "Bob,Rome\nCy,Bern\n")
	w.Fails(w.Ingesting("*.csv"), engine.RuleFailed, "b.csv: it names no column that the target")
	w.Want("SELECT column_1, city FROM @bronze", "Ann|Oslo")
}

func TestFilesOfOneRunAgreeWhateverTheirOrderOfColumns(t *testing.T) {
	w := tasktest.Engines["duckdb"](t)
	w.Save("a.csv", "Change,Change %\n5,50\n")
	w.Save("b.csv", "Change %,Change\n50,5\n")
	w.Run(w.Ingesting("*.csv"), "")
	w.Want("SELECT change, change_2, count(DISTINCT _ingested_at) FROM @bronze GROUP BY ALL", "5|50|1")
}

func TestNoFigureIsMisread(t *testing.T) {
	w := tasktest.Engines["duckdb"](t)
	w.Save("a.csv", "id;amount;fine\n"+strings.Repeat("1;5;5\n", headLines)+"2;1.234;999999999,999999999\n")
	w.Run(w.Ingesting("*.csv")+", decimal_mark: comma", "")
	w.Want("SELECT amount, fine FROM @bronze WHERE id = 2", "1234|999999999.999999999")
}

func TestAccountantsFigures(t *testing.T) {
	w := tasktest.Engines["duckdb"](t)
	w.Save("a.csv", "id,amount,price\n1,\"(1,200.50)\",$5\n2,3-,$6\n3,−4,$7\n4,#DIV/0!,$8\n")
	w.Run(w.Ingesting("*.csv"), "files=1 rescued=1 rows=4 In 1 row, values that do not fit their column are kept in _rescued_data.")
	w.Want("SELECT amount, price FROM @bronze ORDER BY id", "-1200.50|5; -3.00|6; -4.00|7; NULL|8")
}

func TestQuotedCellsKeepTheirText(t *testing.T) {
	w := tasktest.Engines["duckdb"](t)
	w.Save("a.csv", "id,note\r\n1,\"two\nlines; \"\"quoted\"\", too\"\r\n2\r\n")
	w.Save("b.csv", "id,note\n3,a 5\" pipe\n4,\"\n\"\"a\"\",\n\"\n")
	w.Run(w.Ingesting("a.csv"), "")
	w.Run(w.Ingesting("*.csv"), "")
	w.Want("SELECT id, note FROM @bronze ORDER BY id", "1|two\nlines; \"quoted\", too; 2|NULL; 3|a 5\" pipe; 4|\n\"a\",\n")
}

func FuzzReadHead(f *testing.F) {
	f.Add(cleanCSV)
	f.Add("Title;;\n\na;\"b\nc\";d\n1,5;2;3\n")
	f.Fuzz(func(t *testing.T, text string) {
		lines := strings.Split(text, "\n")
		if top, err := (&Spec{}).readHead(lines); err == nil && top.header != nil &&
			(top.above >= len(lines) || len(top.header) == 0) {
			t.Errorf("the header %q is under line %d of %d", top.header, top.above, len(lines))
		}
	})
}
