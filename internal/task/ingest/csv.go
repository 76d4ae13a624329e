package ingest

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"

	"medallion-bot/internal/engine"
	"medallion-bot/internal/sqltext"
	"medallion-bot/internal/task/script"
	"medallion-bot/internal/words"
)

const (
	// headLines is how much of a CSV file is looked at for its layout and spellings.
	headLines = 1000
	// spareCells is how many cells past the header's a row may have. They are rescued.
	spareCells = 8
)

// csvFile is a CSV file, or a sheet written as one, whose layout is known.
type csvFile struct {
	*inputFile
	layout   engine.CSVLayout
	unquoted bool
	fields   []field
	notRows  []string // conditions on the lines that are no rows
}

func (in *ingestion) openCSV(files []*inputFile) (batches []batch) {
	var heads map[*inputFile]csvText
	if !in.local {
		heads = in.headsInEngine(files)
	}
	described := map[*inputFile]*csvFile{}
	in.eachFile(files, func(f *inputFile) (err error) {
		text := heads[f]
		if in.local {
			err = in.readContent(f.path, func(content io.Reader) (err error) {
				text, err = scanCSV(content)
				return err
			})
		}
		if err == nil {
			described[f], err = in.describeCSV(f, text)
		}
		return err
	})
	files = slices.DeleteFunc(unrefused(files), func(f *inputFile) bool { return described[f] == nil })
	for _, alike := range groupBy(files, func(f *inputFile) string {
		c := described[f]
		return fmt.Sprint(c.layout, c.notRows, words.Each(c.fields, func(f field) string { return fmt.Sprint(f.name, f.value, f.spelling) }))
	}) {
		in.isolate(alike, func(files []*inputFile) {
			members := script.Map(files, func(f *inputFile) *csvFile { return described[f] })
			if in.checkQuotes(members...); in.Err == nil {
				batches = append(batches, in.csvBatch(members...))
			}
		})
	}
	return batches
}

// headsInEngine reads the first lines of files that the bot cannot open.
func (in *ingestion) headsInEngine(files []*inputFile) map[*inputFile]csvText {
	heads := map[*inputFile]csvText{}
	in.isolate(files, func(files []*inputFile) {
		queries := words.Each(files, func(f *inputFile) string { return "(" + in.reader.Lines(f.path, headLines) + ")" })
		rows := in.Rows(strings.Join(queries, "\nUNION ALL "), len(files)*headLines)
		slices.SortStableFunc(rows, func(a, b []sqltext.Value) int { return cmp.Compare(script.WholeNumber(a[2]), script.WholeNumber(b[2])) })
		lines := map[string][]string{}
		for _, row := range rows {
			lines[row[0].Raw] = append(lines[row[0].Raw], row[1].Raw)
		}
		for _, f := range files {
			text := csvText{head: lines[f.path]}
			if len(text.head) < headLines {
				text.tail = slices.Clone(text.head)
			}
			heads[f] = text
		}
	})
	return heads
}

// describeCSV returns nil for a file that has no rows yet.
func (in *ingestion) describeCSV(f *inputFile, text csvText) (*csvFile, error) {
	top, err := in.spec.readHead(text.head)
	switch {
	case in.Planning:
		top = head{separator: ',', header: []string{"…"}}
	case err != nil:
		return nil, fileFault("%v", err)
	case len(top.rows) == 0 && len(text.head) == headLines:
		return nil, fileFault("it has no row in its first %d lines.", headLines)
	case len(top.rows) == 0:
		return nil, nil
	case len(top.header) > script.MostColumns:
		return nil, fileFault("it has more than %d columns.", script.MostColumns)
	case !in.sharesColumn(top.header):
		return nil, fileFault("it names no column that the target or an earlier file has, so it seems to have no header. %s", headerAdvice)
	}
	if text.mixedEnds {
		if err := in.rewrite(f, func(to io.Writer, from io.Reader) error { return evenLineEnds(to, from, byte(top.separator)) }); err != nil {
			return nil, err
		}
	}
	names, err := in.placeHeaders(top.header)
	if err != nil {
		return nil, err
	}
	file := &csvFile{inputFile: f, unquoted: text.unquoted}
	file.layout = engine.CSVLayout{Separator: top.separator, Above: top.above, NoHeader: in.spec.NoHeader, Cells: len(names) + spareCells}
	if top, err = in.setAsideNonRows(file, top, names, text.tail); err != nil {
		return nil, err
	}
	if file.fields, err = in.csvFields(top, names); err != nil {
		return nil, err
	}
	if f.hasRows = len(top.rows) > 0; top.titled {
		in.note("The lines above the header were skipped in %s.", f.name)
	}
	for i, header := range top.header {
		in.known[columnName(header, i)] = true
	}
	return file, nil
}

// sharesColumn reports whether a header has a name in common with what came before. If not, it is more likely a row of words.
func (in *ingestion) sharesColumn(header []string) bool {
	for i, cell := range header {
		if in.known[columnName(cell, i)] {
			return true
		}
	}
	return len(in.known) == 0 || in.spec.HeaderLine > 0 || in.spec.NoHeader
}

func (in *ingestion) csvFields(top head, names []string) (fields []field, err error) {
	for i, name := range names {
		f := field{name: name, value: cellName(i), could: kinds}
		if top.spaced {
			f.value = "nullif(ltrim(" + f.value + "), '')"
		}
		if err := in.readSpellings(&f, top.values(i), top.separator); err != nil {
			return nil, &engine.FileFault{Place: "column " + name, Cause: err.Error()}
		}
		fields = append(fields, f)
	}
	return fields, nil
}

func cellName(position int) string { return fmt.Sprint("c", position+1) }

func cellNames(layout engine.CSVLayout) []string {
	cells := make([]string, layout.Cells)
	for i := range cells {
		cells[i] = cellName(i)
	}
	return cells
}

// checkQuotes finds out whether files of one layout have line breaks in their cells.
func (in *ingestion) checkQuotes(files ...*csvFile) {
	var paths []string
	for _, f := range files {
		if !f.unquoted {
			paths = append(paths, f.path)
		}
	}
	if paths != nil {
		spanning, err := in.reader.QuotesSpanLines(paths, files[0].layout.Separator, in.Ask)
		files[0].layout.Spanning = spanning
		in.Fail(err)
	}
}

// csvBatch takes its layout from the first file.
func (in *ingestion) csvBatch(files ...*csvFile) batch {
	first := files[0]
	layout := first.layout
	b := batch{fields: slices.Clone(first.fields), read: func(paths []string) string { return in.reader.CSV(paths, layout) }}
	for _, file := range files {
		b.files = append(b.files, file.inputFile)
		for i, f := range file.fields { // a column is left with the types that suit every file
			b.fields[i].could, b.fields[i].hint = common(b.fields[i].could, f.could), max(b.fields[i].hint, f.hint)
		}
	}
	cells := cellNames(layout)
	spare := script.List(cells[len(cells)-spareCells:])
	b.extra = fmt.Sprintf("CASE WHEN trim(coalesce(%[1]s)) IS NOT NULL THEN nullif(trim(concat_ws(' ', %[1]s)), '') END", spare)
	b.filled = fmt.Sprintf("CASE WHEN c1 >= '!' THEN TRUE ELSE trim(concat_ws('', %s)) <> '' END", script.List(cells))
	for _, condition := range first.notRows {
		b.filled += " AND NOT (" + condition + ")"
	}
	return b
}
