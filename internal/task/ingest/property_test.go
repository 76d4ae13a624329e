package ingest

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"

	"medallion-bot/internal/task/script"
	"medallion-bot/internal/testrig"
	"medallion-bot/internal/testrig/tasktest"
	"medallion-bot/internal/words"
)

var randomTables = flag.Int("task.tables", testrig.Sweep(8, 24), "how many random tables to ingest")

// randomColumn makes values as SQL prints them, with "" for NULL.
type randomColumn struct {
	header, name, kind string
	readAs             string // the type through which its values are compared
	value              func(r *rand.Rand) string
}

func pick[T any](r *rand.Rand, among ...T) T { return among[r.IntN(len(among))] }

func randomTime(r *rand.Rand) time.Time { // a day past the 12th shows its order
	return time.Date(1950+r.IntN(100), time.Month(1+r.IntN(12)), 13+r.IntN(15), r.IntN(24)*r.IntN(2), 0, r.IntN(60)*r.IntN(2), 0, time.UTC)
}

var randomColumns = []randomColumn{
	{"Units", "units", "number", "BIGINT", func(r *rand.Rand) string { return fmt.Sprint(r.Int64N(pick[int64](r, 100, 1<<40)) - 50) }},
	{"Price $", "", "number", "DECIMAL(38,2)", randomMoney},
	{"Price €", "", "number", "DECIMAL(38,2)", randomMoney},
	{"Booked On", "booked_on", "date", "DATE", func(r *rand.Rand) string { return randomTime(r).Format(time.DateOnly) }},
	{"Seen At", "seen_at", "time", "TIMESTAMP", func(r *rand.Rand) string { return randomTime(r).Format(time.DateTime) }},
	{"Paid", "paid", "boolean", "BOOLEAN", func(r *rand.Rand) string { return pick(r, "true", "false") }},
	{"Zip-Code", "zip_code", "text", "VARCHAR", func(r *rand.Rand) string { return fmt.Sprintf("0%04d", r.IntN(10_000)) }},
	{"Note", "note", "text", "VARCHAR", func(r *rand.Rand) string {
		return "x" + pick(r, "", "Zoë €", `5" pipe`, "a,b;c|d\te", "two\nlines", `""`, "it's", `back\slash`, " n/a")
	}},
}

func randomMoney(r *rand.Rand) string {
	return fmt.Sprintf("%s%d.%s", pick(r, "", "", "-"), 1+r.IntN(pick(r, 100, 10_000_000)), pick(r, "00", "50", "05", "99"))
}

// habits are how the owner of one table saves its files.
type habits struct {
	r         *rand.Rand
	extension string
	comma     bool // is the decimal mark
}

// bare leaves out what a spreadsheet would: the zeros after a point, and the time at midnight.
func bare(c randomColumn, value string) string {
	if c.kind == "number" && strings.Contains(value, ".") {
		return strings.TrimSuffix(strings.TrimRight(value, "0"), ".")
	}
	return strings.TrimSuffix(value, " 00:00:00")
}

func (h habits) csv(cs []randomColumn, rows [][]string) string {
	r := h.r
	separator, quoteAll, grouped := pick(r, ",", ";", "\t", "|"), r.IntN(4) == 0, r.IntN(2) == 0
	layout, ends := pick(r, time.DateOnly, "02/01/2006", "1/2/2006", "02.01.2006", "2-Jan-2006"),
		pick(r, []string{"\n"}, []string{"\r\n"}, []string{"\n", "\r\n"})
	line := func(cells []string) string {
		return strings.Join(words.Each(cells, func(cell string) string {
			if quoteAll || strings.ContainsAny(cell, separator+"\"\n") {
				return `"` + strings.ReplaceAll(cell, `"`, `""`) + `"`
			}
			return cell
		}), separator) + pick(r, ends...)
	}
	text := pick(r, "", "", "Monthly report"+ends[0]+ends[0])
	text += line(words.Each(cs, func(c randomColumn) string { return pick(r, c.header, strings.ToUpper(c.header)) }))
	for _, row := range rows {
		cells := slices.Clone(row)
		for i, c := range cs {
			switch cells[i] = pick(r, row[i], bare(c, row[i])); {
			case row[i] == "":
			case c.kind == "number":
				for at := len(strings.Split(cells[i], ".")[0]) - 3; grouped && at > 0 && cells[i][at-1] != '-'; at -= 3 {
					cells[i] = cells[i][:at] + "," + cells[i][at:]
				}
				if h.comma {
					cells[i] = strings.NewReplacer(",", ".", ".", ",").Replace(cells[i])
				}
			case c.kind == "date" || c.kind == "time":
				day, _ := time.Parse(time.DateOnly, cells[i][:10])
				cells[i] = day.Format(layout) + cells[i][10:]
			}
		}
		text += line(cells) + pick(r, "", "", "", "", ends[0])
	}
	return pick(r, "\uFEFF"+text, encoded(charmap.Windows1252, text), encoded(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM), text))
}

func (h habits) json(cs []randomColumn, rows [][]string) string {
	quote := func(text string) string { quoted, _ := json.Marshal(text); return string(quoted) }
	asLists := h.r.IntN(4) == 0
	documents := words.Each(rows, func(row []string) string {
		var members []string
		for i, c := range cs {
			value := bare(c, row[i])
			if value == "" {
				value = "null"
			} else if c.kind != "number" && c.kind != "boolean" {
				value = quote(value)
			}
			if asLists {
				members = append(members, value)
			} else if value != "null" || h.r.IntN(2) == 0 {
				members = append(members, quote(c.header)+": "+value)
			}
		}
		if asLists {
			return "[" + script.List(members) + "]"
		}
		return "{" + script.List(members) + "}"
	})
	if asLists {
		documents = slices.Insert(documents, 0, "["+script.List(words.Each(cs, func(c randomColumn) string { return quote(c.header) }))+"]")
	}
	return pick(h.r, strings.Join(documents, "\n"), strings.Join(documents, "\r\n")+"\r\n", "[\n"+strings.Join(documents, ",\n")+"\n]")
}

func (h habits) save(w *tasktest.Warehouse, name string, cs []randomColumn, rows [][]string) {
	switch name += "." + h.extension; h.extension {
	case "csv":
		w.Save(name, h.csv(cs, rows))
	case "csv.gz":
		var packed bytes.Buffer
		packer := gzip.NewWriter(&packed)
		fmt.Fprint(packer, h.csv(cs, rows))
		packer.Close()
		w.Save(name, packed.String())
	case "json":
		w.Save(name, h.json(cs, rows))
	case "parquet":
		parquet(w, name, strings.Join(words.Each(rows, func(row []string) string {
			var selected []string
			for i, c := range cs {
				selected = append(selected, fmt.Sprintf("CAST(nullif(%s, '') AS %s) AS `%s`", w.Settings.Dialect().Text(row[i]), c.readAs, c.header))
			}
			return "SELECT " + script.List(selected)
		}), " UNION ALL "))
	case "xlsx":
		sheet := [][]any{script.Map(cs, func(c randomColumn) any { return c.header })}
		for _, row := range rows {
			cells := script.Map(row, func(cell string) any { return cell })
			for i, c := range cs {
				if n, err := strconv.ParseFloat(row[i], 64); err == nil && c.kind == "number" {
					cells[i] = n
				} else if at, err := time.Parse(time.DateTime, row[i]); err == nil {
					cells[i] = at
				} else if c.kind == "boolean" && row[i] != "" {
					cells[i] = row[i] == "true"
				}
			}
			sheet = append(sheet, cells)
		}
		w.Save(name, workbook(w.T, sheet))
	}
}

func TestRandomTablesComeBackValueForValue(t *testing.T) {
	cases := map[string]func(*tasktest.Warehouse){}
	for seed := range uint64(*randomTables) {
		cases[fmt.Sprint("seed ", seed)] = func(w *tasktest.Warehouse) { ingestRandomTable(w, rand.New(rand.NewPCG(seed, 14))) }
	}
	onDuckDB(t, cases)
}

func ingestRandomTable(w *tasktest.Warehouse, r *rand.Rand) {
	h := habits{r: r, extension: pick(r, "csv", "csv", "csv", "csv.gz", "json", "parquet", "xlsx"), comma: r.IntN(2) == 0}
	task := w.Ingesting("*." + h.extension)
	if strings.HasPrefix(h.extension, "csv") {
		task += ", encoding: windows-1252, decimal_mark: " + map[bool]string{true: "comma", false: "point"}[h.comma]
	}
	want := map[string][]string{} // by header: each ID|VALUE
	id, files := 0, 1+r.IntN(4)
	for file := range files {
		cs := append(slices.DeleteFunc(slices.Clone(randomColumns), func(randomColumn) bool { return r.IntN(4) == 0 }),
			randomColumn{header: "Row ID", kind: "key", readAs: "VARCHAR"})
		r.Shuffle(len(cs), func(a, b int) { cs[a], cs[b] = cs[b], cs[a] })
		rows := make([][]string, 1+r.IntN(6))
		for n := range rows {
			id++
			rows[n] = words.Each(cs, func(c randomColumn) string {
				if c.kind == "key" {
					return fmt.Sprintf("k%03d", id)
				} else if r.IntN(4) == 0 {
					return ""
				}
				value := c.value(r)
				want[c.header] = append(want[c.header], fmt.Sprintf("k%03d|%s", id, value))
				return value
			})
		}
		if h.save(w, fmt.Sprint(file), cs, rows); r.IntN(4) == 0 {
			w.Cut(task, r.IntN(20))
		} else if r.IntN(2) == 0 {
			w.Run(task, "")
		}
	}
	w.Run(task, "")
	w.Want("SELECT count(*), count(DISTINCT row_id), count(_rescued_data) FROM @bronze", fmt.Sprintf("%d|%[1]d|0", id))
	for _, c := range randomColumns {
		if want[c.header] == nil {
			continue
		}
		if c.name == "" { // whichever came first is price
			c.name = w.Do("SELECT name FROM @bronze__columns WHERE lower(header) = lower('" + c.header + "')").Rows[0][0].Raw
		}
		w.Want(fmt.Sprintf("SELECT row_id, CAST(CAST(%[1]s AS %[2]s) AS VARCHAR) FROM @bronze WHERE %[1]s IS NOT NULL ORDER BY 1", c.name, c.readAs),
			strings.Join(want[c.header], "; "))
		w.Want("SELECT DISTINCT typeof("+c.name+") = 'VARCHAR' FROM @bronze", fmt.Sprint(c.kind == "text"))
	}
}
