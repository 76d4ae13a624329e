package pattern

import (
	"fmt"
	"slices"
	"strings"

	"medallion-bot/internal/engine"
)

const (
	// headLines is how much of a CSV file is looked at for its layout and spellings.
	headLines = 1000
	// spareCells is how many cells past the header's a row may have. They are rescued.
	spareCells = 8
)

type csvFile struct {
	path   string
	layout engine.CSVLayout
	fields []field
}

func (in *ingestion) openCSV(paths []string, has columns) (batches []batch) {
	heads := map[string][]string{}
	for _, row := range in.rows(strings.Join(each(paths, func(path string) string {
		return fmt.Sprintf("(%s LIMIT %d)", in.reader.Lines(path), headLines)
	}), "\nUNION ALL "), len(paths)*headLines) {
		heads[row[0].Raw] = append(heads[row[0].Raw], row[1].Raw)
	}
	var files []csvFile
	var titled []string
	for _, path := range paths {
		top, err := readHead(heads[path], in.spec.HeaderLine)
		if in.planning {
			top = head{separator: ',', header: []string{"…"}}
		}
		if err != nil {
			in.reject("%s: %v", in.shown(path), err)
		}
		if len(top.rows) == 0 && !in.planning { // it would make every new column text
			if len(heads[path]) == headLines {
				in.reject("%s has no row in its first %d lines.", in.shown(path), headLines)
			}
			continue
		}
		if top.titled {
			titled = append(titled, in.shown(path))
		}
		in.checkKinship(path, columnNames(top.header))
		files = append(files, in.describeCSV(path, top, has))
	}
	if titled != nil {
		in.warn("The lines above the header were skipped in %s.", some(titled))
	}
	for _, alike := range groupBy(files, func(f csvFile) string {
		return fmt.Sprint(f.layout, each(f.fields, func(f field) string { return fmt.Sprint(f.name, f.value, f.spelling) }))
	}) {
		batches = append(batches, in.csvBatch(alike))
	}
	return batches
}

// checkKinship fails a file that shares no column with those before it: its first line is more likely a row of words.
func (in *ingestion) checkKinship(path string, names []string) {
	if len(in.known) > 0 && in.spec.HeaderLine == 0 && !slices.ContainsFunc(names, func(name string) bool { return in.known[name] }) {
		in.reject("%s names no column that the target or an earlier file has, so it seems to have no header. Add one, or set header_line.", in.shown(path))
	}
	for _, name := range names {
		in.known[name] = true
	}
}

func (in *ingestion) describeCSV(path string, top head, has columns) csvFile {
	file := csvFile{path: path, layout: engine.CSVLayout{Separator: top.separator, Above: top.above, Cells: len(top.header) + spareCells}}
	if len(top.header) > mostColumns {
		in.reject("%s has more than %d columns.", in.shown(path), mostColumns)
	}
	for i, name := range columnNames(top.header) {
		values := top.values(i)
		f := field{name: name, value: fmt.Sprint("c", i+1), could: kinds, figures: 2*howMany(values, beginsAsFigure) > len(top.rows)}
		if top.spaced {
			f.value = "nullif(ltrim(" + f.value + "), '')"
		}
		held, known := has.find(name)
		if known {
			f.could = slices.DeleteFunc([]*kindOf{kindOfType(held.kind)}, func(k *kindOf) bool { return k == nil })
		}
		var err error
		if f.could, f.spelling, err = in.spellings(values, f.could, known, top.separator); err != nil {
			in.reject("%s, column %s: %v", in.shown(path), name, err)
		}
		file.fields = append(file.fields, f)
	}
	return file
}

func (in *ingestion) csvBatch(files []csvFile) batch {
	layout, b := files[0].layout, batch{fields: files[0].fields}
	for i := range b.fields { // a column is left with the types that suit every file
		for _, file := range files[1:] {
			b.fields[i].could = common(b.fields[i].could, file.fields[i].could)
		}
	}
	var err error
	if b.query, err = in.reader.CSV(each(files, func(f csvFile) string { return f.path }), layout, in.ask); err != nil {
		in.stop(err)
	}
	cells := make([]string, layout.Cells)
	for i := range cells {
		cells[i] = fmt.Sprint("c", i+1)
	}
	spare := cells[len(b.fields):]
	b.extra = fmt.Sprintf("CASE WHEN trim(coalesce(%[1]s)) IS NOT NULL THEN nullif(trim(concat_ws(' ', %[1]s)), '') END", list(spare))
	b.filled = fmt.Sprintf("CASE WHEN c1 >= '!' THEN TRUE ELSE trim(concat_ws('', %s)) <> '' END", list(cells))
	return b
}
