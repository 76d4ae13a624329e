package yamlfile

import (
	"regexp"
	"sort"
	"strings"
	"unicode"
	"unicode/utf8"

	"gopkg.in/yaml.v3"
)

// starts lists the offset of each line of Source, and then its length.
func (d *Document) starts() []int {
	if d.lineStarts == nil {
		d.lineStarts = []int{0}
		for line := range strings.Lines(d.Source) {
			d.lineStarts = append(d.lineStarts, d.lineStarts[len(d.lineStarts)-1]+len(line))
		}
	}
	return d.lineStarts
}

// lineOf is the file's line for an offset in Source.
func (d *Document) lineOf(offset int) int {
	return d.firstLine + sort.SearchInts(d.starts(), offset+1) - 1
}

// from returns Source from where a node begins.
func (d *Document) from(node *yaml.Node) string {
	starts := d.starts()
	rest := d.Source[starts[min(node.Line-d.firstLine, len(starts)-1)]:]
	for range node.Column - 1 {
		_, width := utf8.DecodeRuneInString(rest)
		rest = rest[width:]
	}
	return rest
}

// LineStart says where in a value's text a line of the file begins.
type LineStart struct{ Offset, Line int }

// opening is what stands before a value's text: anchor, tag, and a quote or a block's header line.
var opening = regexp.MustCompile(`^(?:[&!]\S*\s+)*(?:[|>][^\n]*\n|["'])?`)

// LineStarts lists the lines of the file that a value's text came from.
func (d *Document) LineStarts(node *yaml.Node) []LineStart {
	if d.traced != node {
		d.traced, d.tracedLines = node, d.trace(node)
	}
	return d.tracedLines
}

// trace matches a value with its source by their visible characters, since YAML folds and strips only white space.
func (d *Document) trace(node *yaml.Node) (lines []LineStart) {
	if node.Line-d.firstLine >= len(d.starts())-2 {
		return []LineStart{{0, node.Line}}
	}
	source := d.from(node)
	source = source[len(opening.FindString(source)):]
	at := len(d.Source) - len(source)
	for offset, r := range node.Value {
		if unicode.IsSpace(r) {
			continue
		}
		width, visible := 0, false
		for !visible && at+width < len(d.Source) {
			at += width
			width, visible = nextCharacter(d.Source[at:], node.Style)
		}
		if len(lines) == 0 || at >= d.starts()[min(lines[len(lines)-1].Line-d.firstLine+1, len(d.starts())-1)] {
			lines = append(lines, LineStart{offset, d.lineOf(at)})
		}
		at += width
	}
	return lines
}

// nextCharacter measures the character that source begins with, as written in a value of the given style.
func nextCharacter(source string, style yaml.Style) (width int, visible bool) {
	switch {
	case style&yaml.SingleQuotedStyle != 0 && strings.HasPrefix(source, "''"):
		return 2, true
	case style&yaml.DoubleQuotedStyle != 0 && source[0] == '\\' && len(source) > 1:
		digits := map[byte]int{'x': 2, 'u': 4, 'U': 8}[source[1]]
		width = min(2+digits, len(source))
		var meant string
		return width, yaml.Unmarshal([]byte(`"`+source[:width]+`"`), &meant) == nil && strings.TrimSpace(meant) != ""
	}
	r, width := utf8.DecodeRuneInString(source)
	return width, !unicode.IsSpace(r)
}

// LineAt is the line of the file that holds the given offset of a value's text.
func (d *Document) LineAt(node *yaml.Node, offset int) int {
	lines := d.LineStarts(node)
	if len(lines) == 0 {
		return node.Line
	}
	after := sort.Search(len(lines), func(i int) bool { return lines[i].Offset > offset })
	return lines[max(after-1, 0)].Line
}
