package pattern

import (
	"encoding/csv"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// head is the top of a CSV file. DuckDB's sniffer is not asked for it: that skips rows without saying so, and Databricks has none.
type head struct {
	separator rune
	above     int  // lines
	titled    bool // some of them are not empty
	spaced    bool // a space follows each separator
	header    []string
	rows      [][]string
}

type record struct {
	line  int
	cells []string // without the empty ones at the end
	width int      // with them
}

var (
	separatorHint  = regexp.MustCompile(`(?i)^"?sep=.?"?\s*$`) // as Excel writes it
	figure         = regexp.MustCompile(`^-?[0-9][0-9.,:/ -]*$`)
	beginsAsFigure = regexp.MustCompile(`^[-−(\p{Sc} ]*[0-9]`).MatchString
	year           = regexp.MustCompile(`^(19|20)[0-9]{2}$`)
)

// readHead finds the separator and the header. A file with no text has a nil header.
func readHead(lines []string) (top head, err error) {
	if len(lines) > 0 {
		if lines[0] = strings.TrimPrefix(lines[0], "\uFEFF"); separatorHint.MatchString(lines[0]) {
			lines[0] = ""
		}
	}
	text := strings.Join(lines, "\n")
	if strings.ContainsAny(text, "\x00") {
		return top, errors.New("it is not UTF-8 text. Save it as CSV UTF-8.")
	}
	var records []record
	best := -1
	for _, separator := range ",;\t|" {
		if candidate := split(text, separator); score(candidate) > best {
			top.separator, records, best = separator, candidate, score(candidate)
		}
	}
	usual := mostCommon(each(records, func(r record) int { return len(r.cells) }))
	at := slices.IndexFunc(records, func(r record) bool { return 2*filled(r) > usual })
	if at < 0 {
		return top, nil
	}
	// A title of a few cells is told from a header with long rows by the full line under it, which holds no figure.
	for at+1 < len(records) && len(records[at].cells) < usual && filled(records[at+1]) >= usual && !holdsData(records[at+1]) &&
		slices.ContainsFunc(records[at+2:], holdsData) {
		at++
	}
	if holdsData(records[at]) {
		return top, fmt.Errorf("line %d holds numbers or dates, so the file seems to have no header. Add a line of column names.", records[at].line)
	}
	if at > 0 && records[0].width > 1 && slices.ContainsFunc(records[:at], func(r record) bool { return holdsData(r) && filled(r) > 2 }) {
		return top, fmt.Errorf("line %d looks like the header, but there are rows above it. Put the header first.", records[at].line)
	}
	top.above, top.titled, top.header = records[at].line-1, at > 0, records[at].cells
	top.spaced = len(top.header) > 1 && strings.Count(lines[top.above], string(top.separator)+" ") >= len(top.header)-1
	top.rows = each(records[at+1:], func(r record) []string { return r.cells })
	return top, nil
}

// split leaves out the empty rows.
func split(text string, separator rune) (records []record) {
	reader := csv.NewReader(strings.NewReader(text))
	reader.Comma, reader.FieldsPerRecord, reader.LazyQuotes, reader.TrimLeadingSpace = separator, -1, true, separator != '\t'
	for {
		cells, err := reader.Read()
		if err != nil {
			return records
		}
		r := record{cells: each(cells, strings.TrimSpace), width: len(cells)}
		r.line, _ = reader.FieldPos(0)
		for len(r.cells) > 0 && r.cells[len(r.cells)-1] == "" {
			r.cells = r.cells[:len(r.cells)-1]
		}
		if len(r.cells) > 0 {
			records = append(records, r)
		}
	}
}

// score is higher the more rows a separator splits alike, and then the more cells it gives.
// It is 0 unless it splits a line of names: 1,50 under the one name "amount" is one column.
func score(records []record) int {
	width := mostCommon(each(records, func(r record) int { return r.width }))
	named := slices.ContainsFunc(records, func(r record) bool { return r.width > 1 && !holdsData(r) })
	if width < 2 || !named && records[0].width == 1 {
		return 0
	}
	alike := 0
	for _, r := range records {
		if r.width == width {
			alike++
		}
	}
	return alike*mostColumns + min(width, mostColumns-1)
}

// mostCommon takes the larger of two that are as common.
func mostCommon(numbers []int) (most int) {
	seen := map[int]int{}
	for _, n := range numbers {
		if seen[n]++; seen[n] > seen[most] || seen[n] == seen[most] && n > most {
			most = n
		}
	}
	return most
}

func filled(r record) (n int) {
	for _, cell := range r.cells {
		if cell != "" {
			n++
		}
	}
	return n
}

func holdsData(r record) bool {
	return slices.ContainsFunc(r.cells, func(cell string) bool { return figure.MatchString(cell) && !year.MatchString(cell) })
}

// values returns the cells of a column that are not words, or all that are filled when words clearly prevail.
func (h head) values(column int) []string {
	const clearLead = 20
	var figures, words []string
	for _, row := range h.rows {
		switch {
		case column >= len(row) || row[column] == "":
		case isWord(row[column]):
			words = append(words, row[column])
		default:
			figures = append(figures, row[column])
		}
	}
	if len(words) > len(figures)+clearLead {
		return append(figures, words...)
	}
	return figures
}
