package ingest

import (
	"encoding/csv"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"medallion-bot/internal/engine"
	"medallion-bot/internal/task/script"
	"medallion-bot/internal/words"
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
	line, lastLine int
	cells          []string // without the empty ones at the end
	width          int      // with them
}

var (
	separatorHint  = regexp.MustCompile(`(?i)^"?sep=.?"?\s*$`) // as Excel writes it
	figure         = regexp.MustCompile(`^-?[0-9][0-9.,:/ -]*$`)
	beginsAsFigure = regexp.MustCompile(`^[-−( ]*([A-Z]{0,2}\p{Sc})?[-−(\p{Zs}]*[0-9]`).MatchString
	year           = regexp.MustCompile(`^(19|20)[0-9]{2}$`)
)

const headerAdvice = "Add a line of column names, or set header_line to their line, or to 0 if there is none."

// readHead finds the separator and, unless the task gives it, the header. A file with no text has a nil header.
func (spec *Spec) readHead(lines []string) (top head, err error) {
	headerLine, separators := spec.HeaderLine, ","+words.If(spec.Format != "xlsx", ";\t|")
	if len(lines) > 0 {
		if lines[0] = strings.TrimPrefix(lines[0], "\uFEFF"); separatorHint.MatchString(lines[0]) {
			lines[0] = ""
		}
	}
	if text := strings.Join(lines, ""); 10*strings.Count(text, "\x00") > len(text) { // as in UTF-16; a stray one is only a character
		return top, errors.New(engine.NotUTF8)
	}
	clear(lines[:min(max(headerLine-1, 0), len(lines))])
	text := strings.Join(lines, "\n")
	var records []record
	best := -1
	for _, separator := range separators {
		candidate := split(text, separator)
		if points := score(candidate, spec.NoHeader); points > best {
			top.separator, records, best = separator, candidate, points
		}
	}
	if len(records) == 0 {
		return top, nil
	}
	cellsOf := func(r record) []string { return r.cells }
	if spec.NoHeader {
		top.above, top.rows = records[0].line-1, script.Map(records, cellsOf)
		top.header = make([]string, slices.Max(script.Map(records, func(r record) int { return len(r.cells) })))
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
	top.rows = script.Map(records[at+1:], cellsOf)
	return top, err
}

// findHeader passes over a title only where it cannot be the header of longer rows, since the first row would be lost.
func findHeader(records []record) (at int, err error) {
	usual := mostCommon(script.Map(records, func(r record) int { return len(r.cells) }))
	dataFrom := func(i int) bool { return slices.ContainsFunc(records[i:], holdsData) }
	full := max(0, slices.IndexFunc(records, func(r record) bool {
		return 2*filledCells(r) > usual || len(r.cells) == usual && filledCells(r) == usual-1 // pandas leaves its index unnamed
	}))
	// A title of several cells is followed by a full line of another length, which holds no figure.
	for at = full; at+1 < len(records); at++ {
		this, next := records[at], records[at+1]
		if len(this.cells) >= usual && this.width == next.width || filledCells(next) < usual || holdsData(next) || !dataFrom(at+2) {
			break
		}
	}
	header, rows := records[at], records[at+1:]
	setApart := at == 0 || header.line > records[at-1].line+1 || strings.HasPrefix(records[at-1].cells[0], "# ") ||
		filledCells(records[at-1]) == 1 && filledCells(header) > 2
	switch {
	case holdsData(header):
		err = fmt.Errorf("line %d holds numbers or dates, so the file seems to have no header. %s", header.line, headerAdvice)
	case looksLikeItsRows(header, rows):
		err = fmt.Errorf("line %d looks like the rows under it, so the file seems to have no header. %s", header.line, headerAdvice)
	case at > 0 && records[0].width > 1 && slices.ContainsFunc(records[:at], func(r record) bool { return holdsData(r) && filledCells(r) > 2 }):
		err = fmt.Errorf("line %d looks like the header, but there are rows above it. Put the header first, or set header_line.", header.line)
	case !setApart && (at > full || !dataFrom(at+1)):
		err = fmt.Errorf("the header could be line %d or line %d, which differ in length. Set header_line.", records[at-1].line, header.line)
	case len(rows) > 1 && !slices.ContainsFunc(rows, func(r record) bool { return len(r.cells) <= header.width }):
		err = fmt.Errorf("every row has more cells than line %d, the header. Name each column, or set header_line to have the rest rescued.", header.line)
	}
	return at, err
}

// valueForms are the forms of text that are values, and not names, where the whole column under them has the same form.
// A year over other figures is a name.
var valueForms = []func(string) bool{
	year.MatchString,
	boolean.matches,
	matcher(`[^@ ]+@[^@ ]+[.][^@ ]+`),
	matcher(`[a-z]+://.+`),
	matcher(`[-+−(]?\p{Sc}? ?[0-9][0-9.,() -]*[\p{Sc}%]?`),
	matcher(day + clock + ".*"),
	matcher(`[0-9]{1,2}[- ]\pL{3,9}[- ][0-9]{2,4}.*|\pL{3,9} [0-9]{1,2},? [0-9]{4}.*`),
	matcher(`(?i:[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12})`),
}

// looksLikeItsRows reports whether a cell of the header is of a kind with the cells under it: it has their form, or is one of them.
func looksLikeItsRows(header record, rows []record) bool {
	rows = slices.DeleteFunc(slices.Clone(rows), func(r record) bool { return slices.Equal(r.cells, header.cells) })
	below, recurs := head{rows: script.Map(rows, func(r record) []string { return r.cells })}, false
	for i, cell := range header.cells {
		forms := valueForms
		if year.MatchString(cell) {
			forms = forms[:1]
		} else if mask := codeMask(cell); strings.Count(mask, "9") > 1 {
			forms = append(slices.Clone(forms), func(other string) bool { return codeMask(other) == mask })
		}
		for _, has := range forms {
			if !has(cell) {
				continue
			}
			if under := below.values(i); len(under) > 0 && howMany(under, has) == len(under) {
				return true
			}
		}
		recurs = recurs || cell != "" && slices.ContainsFunc(below.rows, func(row []string) bool { return i < len(row) && row[i] == cell })
	}
	// Over a column of figures, a word is a name whatever else the line holds.
	return recurs && !slices.ContainsFunc(rows, holdsData)
}

// codeMask is the same for codes of one pattern, such as AB-123 and XY-987.
func codeMask(code string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case unicode.IsDigit(r):
			return '9'
		case unicode.IsLetter(r):
			return 'a'
		}
		return r
	}, code)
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
		r := record{cells: words.Each(cells, strings.TrimSpace), width: len(cells)}
		r.line, _ = reader.FieldPos(0)
		r.lastLine = r.line + strings.Count(strings.Join(cells, ""), "\n")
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
func score(records []record, noHeader bool) int {
	width := mostCommon(script.Map(records, func(r record) int { return r.width }))
	named := slices.ContainsFunc(records, func(r record) bool { return r.width > 1 && !holdsData(r) })
	if width < 2 || !named && !noHeader && records[0].width == 1 {
		return 0
	}
	alike := howMany(records, func(r record) bool { return r.width == width })
	return alike*script.MostColumns + min(width, script.MostColumns-1)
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

func filledCells(r record) int {
	return howMany(r.cells, func(cell string) bool { return cell != "" })
}

func holdsData(r record) bool {
	return slices.ContainsFunc(r.cells, func(cell string) bool { return figure.MatchString(cell) && !year.MatchString(cell) })
}

// values returns the cells of a column, without the empty ones and the placeholders.
func (h head) values(column int) (values []string) {
	for _, row := range h.rows {
		if column < len(row) && row[column] != "" && !isPlaceholder(row[column]) {
			values = append(values, row[column])
		}
	}
	return values
}
