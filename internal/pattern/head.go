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

// readHead finds the separator and, unless headerLine gives it, the header. A file with no text has a nil header.
func readHead(lines []string, headerLine int) (top head, err error) {
	if len(lines) > 0 {
		if lines[0] = strings.TrimPrefix(lines[0], "\uFEFF"); separatorHint.MatchString(lines[0]) {
			lines[0] = ""
		}
	}
	if strings.Contains(strings.Join(lines, ""), "\x00") {
		return top, errors.New("it is not UTF-8 text. Save it as CSV UTF-8.")
	}
	clear(lines[:min(max(headerLine-1, 0), len(lines))])
	text := strings.Join(lines, "\n")
	var records []record
	best := -1
	for _, separator := range ",;\t|" {
		candidate := split(text, separator)
		if points := score(candidate); points > best {
			top.separator, records, best = separator, candidate, points
		}
	}
	if len(records) == 0 {
		return top, nil
	}
	at := 0
	if headerLine == 0 {
		at, err = findHeader(records)
	} else if records[0].line != headerLine {
		err = fmt.Errorf("line %d, the header_line, is empty.", headerLine)
	}
	top.above, top.titled, top.header = records[at].line-1, at > 0, records[at].cells
	top.spaced = len(top.header) > 1 && strings.Count(lines[top.above], string(top.separator)+" ") >= len(top.header)-1
	top.rows = each(records[at+1:], func(r record) []string { return r.cells })
	return top, err
}

// findHeader passes over a title only where it cannot be the header of longer rows, since the first row would be lost.
func findHeader(records []record) (at int, err error) {
	usual := mostCommon(each(records, func(r record) int { return len(r.cells) }))
	dataFrom := func(i int) bool { return slices.ContainsFunc(records[i:], holdsData) }
	full := max(0, slices.IndexFunc(records, func(r record) bool {
		return 2*filled(r) > usual || len(r.cells) == usual && filled(r) == usual-1 // pandas leaves its index unnamed
	}))
	// A title of several cells is followed by a full line of another length, which holds no figure.
	for at = full; at+1 < len(records); at++ {
		this, next := records[at], records[at+1]
		if len(this.cells) >= usual && this.width == next.width || filled(next) < usual || holdsData(next) || !dataFrom(at+2) {
			break
		}
	}
	header, rows := records[at], records[at+1:]
	setApart := at == 0 || header.line > records[at-1].line+1 || strings.HasPrefix(records[at-1].cells[0], "# ") ||
		filled(records[at-1]) == 1 && filled(header) > 2
	switch {
	case holdsData(header) || headsItsLike(header, rows):
		err = fmt.Errorf("line %d holds numbers or dates, so the file seems to have no header. Add a line of column names, or set header_line.", header.line)
	case at > 0 && records[0].width > 1 && slices.ContainsFunc(records[:at], func(r record) bool { return holdsData(r) && filled(r) > 2 }):
		err = fmt.Errorf("line %d looks like the header, but there are rows above it. Put the header first, or set header_line.", header.line)
	case !setApart && (at > full || !dataFrom(at+1)):
		err = fmt.Errorf("the header could be line %d or line %d, which differ in length. Set header_line.", records[at-1].line, header.line)
	case len(rows) > 1 && !slices.ContainsFunc(rows, func(r record) bool { return len(r.cells) <= header.width }):
		err = fmt.Errorf("every row has more cells than line %d, the header. Name each column, or set header_line to have the rest rescued.", header.line)
	}
	return at, err
}

// headsItsLike reports whether a year stands over years. Over other figures it names a column.
func headsItsLike(header record, rows []record) bool {
	for i, cell := range header.cells {
		if year.MatchString(cell) && len(rows) > 0 && !slices.ContainsFunc(rows, func(r record) bool { return i >= len(r.cells) || !year.MatchString(r.cells[i]) }) {
			return true
		}
	}
	return false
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
