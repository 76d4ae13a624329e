package ingest

import (
	"errors"
	"fmt"
	"testing"
	"time"

	"github.com/xuri/excelize/v2"

	"medallion-bot/internal/engine"
	"medallion-bot/internal/testrig/tasktest"
)

// workbook returns an .xlsx file with these rows on its first sheet.
func workbook(t testing.TB, rows [][]any, edits ...func(*excelize.File) error) string {
	t.Helper()
	book := excelize.NewFile()
	defer book.Close()
	var err error
	for i, row := range rows {
		err = errors.Join(err, book.SetSheetRow("Sheet1", fmt.Sprint("A", i+1), &row))
	}
	for _, edit := range edits {
		err = errors.Join(err, edit(book))
	}
	saved, saveErr := book.WriteToBuffer()
	if err = errors.Join(err, saveErr); err != nil {
		t.Fatal(err)
	}
	return saved.String()
}

func formatted(cell string, style excelize.Style) func(*excelize.File) error {
	return func(book *excelize.File) error {
		id, err := book.NewStyle(&style)
		return errors.Join(err, book.SetCellStyle("Sheet1", cell, cell, id))
	}
}

func TestWorkbooks(t *testing.T) {
	custom := func(code string) excelize.Style { return excelize.Style{CustomNumFmt: &code} }
	onDuckDB(t, map[string]func(*tasktest.Warehouse){
		"a cell gives its value, not its look": func(w *tasktest.Warehouse) {
			tenth := 0.1
			load(w, "a.xlsx", workbook(w.T, [][]any{
				{"Bookings"}, {},
				{"ID", "Fare", "Day", "Left at", "Paid", "Zip", "Code", "Took", "Note"},
				{1, 1234.567, 34773, time.Date(1995, 3, 15, 10, 30, 59, 0, time.UTC), true, 1234, "0042", 1.0625, "a, \"b\"\nc"},
				{2, tenth + 0.2},
				{"Total", 1234.867},
			}, formatted("B4", custom(`[Red]#,##0.0 "days"`)), formatted("C4", custom(`[$-409]d\-mmm\-yy`)), formatted("F4", custom("00000")),
				formatted("H4", custom("[h]:mm"))))
			types(w, "BIGINT; DECIMAL(18,3); DATE; TIMESTAMP; BOOLEAN; VARCHAR; VARCHAR; VARCHAR; VARCHAR")
			w.Want("SELECT id, fare, day, left_at, paid, zip, code, took, note FROM @bronze ORDER BY id",
				"1|1234.567|1995-03-15|1995-03-15T10:30:59Z|true|01234|0042|25:30:00|a, \"b\"\nc; 2|0.300|NULL|NULL|NULL|NULL|NULL|NULL|NULL")
		},
		"dates from 1904, and a decimal comma": func(w *tasktest.Warehouse) {
			load(w, "a.xlsx", workbook(w.T, [][]any{{"day", "n"}, {33311, 1.234}, {nil, "2,5"}}, formatted("A2", excelize.Style{NumFmt: 14}),
				func(book *excelize.File) error {
					return book.SetWorkbookProps(&excelize.WorkbookPropsOptions{Date1904: new(true)})
				}), "decimal_mark: comma")
			w.Want("SELECT day, n FROM @bronze ORDER BY n", "1995-03-15|1.234; NULL|2.500")
		},
		"a formula with no saved result, in a workbook that is open": func(w *tasktest.Warehouse) {
			w.Save("~$a.xlsx", "Ann")
			report := load(w, "a.xlsx", workbook(w.T, [][]any{{"n", "twice", "odd"}, {1.5}}, func(book *excelize.File) error {
				return errors.Join(book.SetCellFormula("Sheet1", "B2", "A2*2"), book.SetCellFormula("Sheet1", "C2", "NOSUCH(A2)"))
			}))
			says(w, report, "could not be calculated")
			w.Want("SELECT twice, odd FROM @bronze", "3|NULL")
		},
		"each sheet is loaded once": func(w *tasktest.Warehouse) {
			book := workbook(w.T, [][]any{{"id"}, {1}}, func(book *excelize.File) error {
				_, err := book.NewSheet("März")
				return errors.Join(err, book.SetSheetCol("März", "A1", &[]any{"id", 2}))
			})
			for range 2 {
				load(w, "a.xlsx", book)
				load(w, "a.xlsx", book, "sheet: März")
			}
			w.Want("SELECT id FROM @bronze ORDER BY id", "1; 2")
			w.Fails(w.Ingesting("*.xlsx")+", sheet: May", engine.RuleFailed, `it has no sheet named "May". It has Sheet1, März.`)
		},
		"saving it again, or with more rows, repeats none": func(w *tasktest.Warehouse) {
			load(w, "a.xlsx", workbook(w.T, [][]any{{"id"}, {1}}))
			says(w, load(w, "a.xlsx", workbook(w.T, [][]any{{"id"}, {1}}, formatted("A1", excelize.Style{Font: &excelize.Font{Bold: true}}))), "files=0")
			load(w, "a.xlsx", workbook(w.T, [][]any{{"id"}, {1}, {2}}))
			w.Want("SELECT id FROM @bronze ORDER BY id", "1; 2")
		},
	})
}
