package jobtest

import (
	"encoding/csv"
	"errors"
	"io"
	"slices"
	"strings"
	"unicode/utf8"

	"gopkg.in/yaml.v3"

	"medallion-bot/internal/sqltext"
	"medallion-bot/internal/yamlfile"
)

// csv reads a file whose first line names the columns. An empty cell is NULL, and "" is empty text.
func (r reader) csv(t *table, name *yaml.Node) {
	content, shown := r.beside(name)
	if shown == "" {
		return
	}
	text, refusal := yamlfile.DecodeText(content)
	if refusal != "" || !utf8.ValidString(text) || strings.ContainsRune(text, 0) {
		r.FaultIn(shown, 0, "The file is not UTF-8 or UTF-16 text. Save it as UTF-8.")
		return
	}
	lines := strings.Split(text, "\n")
	records := csv.NewReader(strings.NewReader(text))
	records.Comma, records.FieldsPerRecord = separatorOf(strings.TrimLeft(text, "\n ")), -1
	records.TrimLeadingSpace = records.Comma != '\t'
	var columns []int
	for !t.tooLarge() {
		record, err := records.Read()
		if misread, ok := errors.AsType[*csv.ParseError](err); ok {
			r.FaultIn(shown, misread.StartLine, "This is not CSV: %v.", misread.Err)
			return
		} else if errors.Is(err, io.EOF) {
			break
		}
		line, _ := records.FieldPos(0)
		for len(record) > len(columns) && record[len(record)-1] == "" { // a separator may end a line
			record = record[:len(record)-1]
		}
		switch {
		case strings.TrimSpace(lines[line-1]) == "", columns == nil && strings.HasPrefix(lines[line-1], "sep="): // as Excel writes
		case columns == nil:
			for i, field := range record[:min(len(record), MaxColumns+1)] {
				column := t.column(strings.TrimSpace(field))
				if t.columns[column] == "" || slices.Contains(columns, column) {
					r.FaultIn(shown, line, "Column %d needs a name of its own on the first line.", i+1)
					return
				}
				columns = append(columns, column)
			}
		case len(record) != len(columns):
			r.FaultIn(shown, line, "The first line names %d columns, and this line has %d.", len(columns), len(record))
			return
		default:
			cells := row{}
			for i, field := range record {
				line, at := records.FieldPos(i)
				cells[columns[i]] = csvCell(field, at <= len(lines[line-1]) && lines[line-1][at-1] == '"')
			}
			t.rows = append(t.rows, cells)
		}
	}
	if columns == nil {
		r.FaultIn(shown, 0, "The file is empty. Its first line must name the columns.")
	}
}

func separatorOf(text string) rune {
	header, _, _ := strings.Cut(text, "\n")
	return slices.MaxFunc([]rune(",;\t|"), func(a, b rune) int { return strings.Count(header, string(a)) - strings.Count(header, string(b)) })
}

func csvCell(field string, quoted bool) cell {
	switch {
	case field == "" && !quoted:
		return cell{}
	case strings.EqualFold(field, "true"), strings.EqualFold(field, "false"):
		return cell{Value: sqltext.Value{Kind: sqltext.Bool, Raw: field}}
	}
	return cell{Value: sqltext.Typed(field)}
}
