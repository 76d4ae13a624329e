package screen

import (
	"slices"
	"strings"

	"github.com/rivo/uniseg"
)

// style is an SGR parameter.
type style string

const (
	plain   style = ""
	bold    style = "1"
	faint   style = "2"
	red     style = "31"
	green   style = "32"
	yellow  style = "33"
	cyan    style = "36"
	boldRed style = "1;31"
	// verbatim looks plain and is never wrapped, so that SQL can be copied whole.
	verbatim style = "0"
)

type span struct {
	text  string
	style style
}

type line []span

func width(text string) int { return uniseg.StringWidth(clean(text)) }

func spaces(n int) span { return span{text: strings.Repeat(" ", max(0, n))} }

// shorten cuts text to so many columns, marking the cut.
func shorten(text string, columns int) string {
	if width(text) <= columns {
		return text
	}
	if columns <= 0 {
		return ""
	}
	var b strings.Builder
	for g := uniseg.NewGraphemes(clean(text)); g.Next() && g.Width() < columns; columns -= g.Width() {
		b.WriteString(g.Str())
	}
	return b.String() + "…"
}

// fit makes text exactly so many columns wide.
func fit(text string, columns int) string {
	text = shorten(text, columns)
	return text + spaces(columns-width(text)).text
}

func (l line) width() (columns int) {
	for _, part := range l {
		columns += width(part.text)
	}
	return columns
}

func (l line) clipped(columns int) line {
	var out line
	for _, part := range l.trimmed() {
		part.text = shorten(part.text, columns)
		columns -= width(part.text)
		out = append(out, part)
	}
	return out
}

// trimmed drops the padding at the end of a line.
func (l line) trimmed() line {
	for ; len(l) > 0; l = l[:len(l)-1] {
		last := l[len(l)-1]
		if last.text = strings.TrimRight(last.text, " "); last.text != "" {
			return append(slices.Clone(l[:len(l)-1]), last)
		}
	}
	return nil
}

// wrapped breaks a long line between the words of its last span. They hang under that span's start where there is room.
func (l line) wrapped(columns int) []line {
	if l = l.trimmed(); l.width() <= columns || l[len(l)-1].style == verbatim {
		return []line{l}
	}
	var lines []line
	head, last := l[:len(l)-1], l[len(l)-1]
	if head.width() > columns*3/5 && head.trimmed() != nil {
		lines, head = []line{head}, line{spaces(4)}
	}
	row, room := "", columns-head.width()
	for word := range strings.SplitAfterSeq(last.text, " ") {
		if strings.TrimSpace(row) != "" && width(strings.TrimRight(row+word, " ")) > room {
			lines = append(lines, append(slices.Clone(head), span{row, last.style}))
			row, head = "", line{spaces(head.width())}
		}
		row += word
	}
	return append(lines, append(slices.Clone(head), span{row, last.style}))
}

// paragraph indents each line of text.
func paragraph(indent string, st style, text string) []line {
	return hanging(span{text: indent}, st, text)
}

// hanging puts label before the first line of text, and lines the others up with it.
func hanging(label span, st style, text string) []line {
	var lines []line
	for row := range strings.Lines(text) {
		lines = append(lines, line{label, {strings.ReplaceAll(strings.TrimRight(row, "\r\n"), "\t", "    "), st}})
		label = spaces(width(label.text))
	}
	return lines
}

// widestColumn keeps one long cell from pushing every other row aside.
const widestColumn = 60

// table lines up rows whose spans are cells.
func table(indent string, rows []line) []line {
	var widths []int
	for _, row := range rows {
		for i, cell := range row {
			if i == len(widths) {
				widths = append(widths, 0)
			}
			widths[i] = max(widths[i], min(widestColumn, width(cell.text)))
		}
	}
	lines := make([]line, len(rows))
	for r, row := range rows {
		lines[r] = line{{text: indent}}
		for i, cell := range row {
			if widths[i] > 0 {
				lines[r] = append(lines[r], cell, spaces(max(0, widths[i]-width(cell.text))+2))
			}
		}
	}
	return lines
}
