package ingest

import (
	"crypto/md5"
	"fmt"
	"slices"
	"strings"

	"medallion-bot/internal/task/script"
	"medallion-bot/internal/words"
)

// A report's totals, its closing notes and a repeated header are no rows. They are kept in the ledger's skipped_lines.

const (
	totalsLabel = "(?i:(.* )?(sub-?)?(totals?|totale|totaal|totalt|sum|suma|somme|(gesamt)?summe|gesamt|итого|合計|合计)([ :(].*)?)"
	// closingLines is how many lines at the end of a file may be totals or notes.
	closingLines = 5
	// mostSkipped is the most lines that are set aside in one file.
	mostSkipped = 10_000
)

var isTotalsLabel = matcher(totalsLabel)

// lineTest picks out the same lines in the bot and in SQL.
type lineTest struct {
	sql   string
	picks func(cells []string) bool
}

// sameLine compares by digest, since SQL is shown to readers who may not see a file's values.
func sameLine(file *csvFile, cells []string) lineTest {
	trimmed := words.Each(cellNames(file.layout), func(cell string) string { return "trim(coalesce(" + cell + ", ''))" })
	padded := append(slices.Clone(cells), make([]string, max(0, len(trimmed)-len(cells)))...)
	return lineTest{
		sql: fmt.Sprintf("CASE WHEN length(%s) = %d THEN md5(concat_ws('|', %s)) = '%x' ELSE FALSE END",
			trimmed[0], len([]rune(padded[0])), script.List(trimmed), md5.Sum([]byte(strings.Join(padded, "|")))),
		picks: func(other []string) bool { return slices.Equal(other, cells) },
	}
}

func (h head) without(tests ...lineTest) head {
	h.rows = slices.DeleteFunc(slices.Clone(h.rows), func(cells []string) bool {
		return slices.ContainsFunc(tests, func(test lineTest) bool { return test.picks(cells) })
	})
	return h
}

// setAsideNonRows finds a file's lines that are no rows, and returns its head without them.
func (in *ingestion) setAsideNonRows(file *csvFile, top head, names, tail []string) (head, error) {
	var tests []lineTest
	if header := sameLine(file, top.header); len(top.header) > 1 && slices.ContainsFunc(top.rows, header.picks) { // files were joined end to end
		tests = append(tests, header)
	}
	last := split(strings.Join(tail, "\n"), top.separator)
	last = last[max(0, len(last)-closingLines):]
	rowsEnd := len(last)
	for rowsEnd > 0 && len(top.header) > 1 && len(last[rowsEnd-1].cells) == 1 && isProse(last[rowsEnd-1].cells[0]) {
		rowsEnd--
	}
	if rowsEnd == 0 || in.Planning {
		return top, nil
	}
	final, notes := last[rowsEnd-1], script.Map(last[rowsEnd:], func(r record) lineTest { return sameLine(file, r.cells) })
	totals, found := in.findTotals(file, top.without(slices.Concat(tests, notes)...), names, final.cells)
	if found {
		tests = append(tests, totals)
	}
	if found || len(notes) > 0 && last[rowsEnd].line > final.lastLine+1 { // without a gap, a note could be a short row
		tests = append(tests, notes...)
	}
	if tests == nil {
		return top, in.Err
	}
	in.checkQuotes(file)
	whole, conditions := in.csvBatch(file), words.Each(tests, func(test lineTest) string { return test.sql })
	cells := script.List(words.Each(cellNames(file.layout), func(cell string) string { return "coalesce(" + cell + ", '')" }))
	lines := in.Rows(fmt.Sprintf("SELECT concat_ws(%s, %s) FROM %s AND (%s)",
		in.Dialect.Text(string(top.separator)), cells, whole.from(whole.files), strings.Join(conditions, " OR ")), mostSkipped+1)
	if len(lines) > mostSkipped {
		return top, fileFault("over %d of its lines are totals or headers. Save it without them.", mostSkipped)
	}
	for _, line := range lines {
		file.skipped += strings.TrimRight(line[0].Raw, string(top.separator)) + "\n"
	}
	if file.skipped, file.notRows = strings.TrimSuffix(file.skipped, "\n"), conditions; len(lines) > 0 {
		in.note("Lines of totals, closing notes or repeated headers are no rows in %s. They are kept in "+strings.ReplaceAll(in.ledger, "%",
			"%%")+".", file.name)
	}
	return top.without(tests...), in.Err
}

func isProse(cell string) bool {
	return strings.Contains(cell, " ") && !beginsAsFigure(strings.TrimPrefix(cell, "(")) || isRowCount(cell)
}

var isRowCount = matcher(`(?i:[(]?[0-9]+ (rows?|records?)( [a-z]+)?[.)]?)`)

// findTotals takes a file's last line for its totals only if it looks like them, and its figures are the sums of the other rows.
func (in *ingestion) findTotals(file *csvFile, top head, names, cells []string) (totals lineTest, found bool) {
	first := slices.IndexFunc(cells, func(cell string) bool { return cell != "" })
	figures, words := howMany(cells, beginsAsFigure), howMany(cells, func(cell string) bool { return cell != "" && !beginsAsFigure(cell) })
	line := sameLine(file, cells)
	gaps := 0 // cells that only this line leaves empty
	for i := range top.header {
		if (i >= len(cells) || cells[i] == "") && len(top.values(i)) >= len(top.rows)-1 {
			gaps++
		}
	}
	labelled := isTotalsLabel(cells[first]) && (words == 1 || gaps > 0)
	unlabelled := first > 0 && words == 0 && gaps > 0 && len(top.without(line).rows) > 1
	if figures == 0 || !labelled && !unlabelled || len(top.without(line).rows) == 0 {
		return totals, false
	}
	candidates := []lineTest{line}
	if labelled { // there may be subtotals as well
		candidates = append(candidates, lineTest{
			sql:   in.reader.Matches("trim(coalesce("+cellName(first)+", ''))", totalsLabel),
			picks: func(other []string) bool { return first < len(other) && isTotalsLabel(other[first]) },
		})
	}
	in.checkQuotes(file)
	for _, candidate := range candidates {
		switch sums := in.countSums(file, top.without(candidate), names, line, candidate); {
		case sums > 0 && labelled || sums == figures && gaps+sums > 2:
			return candidate, true
		case sums == figures:
			labelled = true // too little sets it apart from a row, but enough to say so
		}
	}
	if labelled {
		in.note("The last line looks like totals, but is not certain to be, so it was loaded as a row: %s.", file.name)
	}
	return totals, false
}

// countSums says in how many columns the line holds the sum of the rows that are not left out. It may be rounded to the cent.
func (in *ingestion) countSums(file *csvFile, top head, names []string, line, leftOut lineTest) (sums int) {
	fields, _ := in.csvFields(top, names) // a fault in them is reported when the file is described
	var values, agree []string
	for i, f := range fields {
		values = append(values, fmt.Sprintf("%s AS v%d", in.cast(f, number, number.shape, "DOUBLE"), i))
		total, rest := fmt.Sprintf("max(CASE WHEN is_total THEN v%d END)", i), fmt.Sprintf("sum(CASE WHEN NOT left_out THEN v%d END)", i)
		agree = append(agree, fmt.Sprintf("CASE WHEN %[1]s <> 0 AND abs(%[1]s - %[2]s) <= 0.011 + abs(%[1]s) * 1e-9 THEN 1 END", total, rest))
	}
	if fields == nil {
		return 0
	}
	whole := in.csvBatch(file)
	from := fmt.Sprintf("(SELECT %s AS is_total, %s AS left_out, %s FROM %s) AS figures", line.sql, leftOut.sql, script.List(values),
		whole.from(whole.files))
	for _, n := range in.Counts(from, agree...) {
		sums += int(n)
	}
	return sums
}
