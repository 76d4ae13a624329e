// Package yamlfile reads YAML as people save it into typed structs, and reports every fault with its line.
package yamlfile

import (
	"regexp"
	"strconv"
	"strings"

	"gopkg.in/yaml.v3"
)

// Limits on one file.
const (
	MaxBytes         = 4 << 20
	MaxExpandedBytes = 16 << 20 // of text, once aliases are written out
	MaxValues        = 500_000  // likewise
	MaxDepth         = 32
	MaxDocuments     = 2_000
	MaxProblems      = 200 // of one document
)

// Document is one YAML document of a file.
type Document struct {
	File   string
	Source string     // its own text, as UTF-8 with LF line ends
	Root   *yaml.Node // without aliases and merge keys; nil when the text could not be parsed

	// Expand, if set, rewrites each value as it is decoded.
	Expand func(string) (string, error)

	firstLine  int
	lineStarts []int
	problems   Problems
	faults     int
	faulted    map[*yaml.Node]bool

	traced      *yaml.Node // the last value traced, which may hold many faults
	tracedLines []LineStart
}

// Parse returns the documents of a file that are not empty. Each is parsed by itself, so that a fault
// in one leaves the others readable. A fault of the whole file comes as one document with no Root.
func Parse(path string, source []byte) []*Document {
	refuse := func(format string, args ...any) []*Document {
		d := newDocument(path, "", 1)
		d.FaultOnLine(0, format, args...)
		return []*Document{d}
	}
	text, refusal := DecodeText(source)
	if refusal != "" {
		return refuse("%s", refusal)
	}
	if separators(text) > MaxValues {
		return refuse("The file holds more than the limit of %d values.", MaxValues)
	}
	parts := split(path, text)
	if len(parts) > MaxDocuments {
		return refuse("The file holds more than the limit of %d documents.", MaxDocuments)
	}
	var documents []*Document
	budget := size{values: MaxValues, bytes: MaxExpandedBytes}
	for _, d := range parts {
		if d.parse(&budget); d.Root != nil || d.faults > 0 {
			documents = append(documents, d)
		}
	}
	return documents
}

// separators bounds the number of nodes before the parser spends memory on them.
func separators(text string) (count int) {
	for _, mark := range []string{",", "[", "{", ": ", ":\n", "- ", "-\n", "? ", "?\n"} {
		count += strings.Count(text, mark)
	}
	return count
}

func newDocument(path, source string, firstLine int) *Document {
	return &Document{File: path, Source: source, firstLine: firstLine, faulted: map[*yaml.Node]bool{}}
}

// split cuts text at document markers, which YAML allows nowhere else at the start of a line.
func split(path, text string) (documents []*Document) {
	start, startLine, offset, number, hasContent := 0, 1, 0, 1, false
	cut := func(next, nextLine int) {
		if hasContent && len(documents) <= MaxDocuments {
			source := strings.TrimLeft(text[start:offset], "\uFEFF") // files joined with cat keep their BOMs
			documents = append(documents, newDocument(path, strings.TrimRight(source, " \t\n")+"\n", startLine))
		}
		start, startLine, hasContent = next, nextLine, false
	}
	for line := range strings.Lines(text) {
		isMarker := (strings.HasPrefix(line, "---") || strings.HasPrefix(line, "...")) && (len(line) == 3 || line[3] <= ' ')
		switch {
		case isMarker && isBlank(line[3:]), !hasContent && strings.HasPrefix(line, "%YAML"):
			cut(offset+len(line), number+1)
		case isMarker:
			cut(offset, number)
			hasContent = true
		default:
			hasContent = hasContent || !isBlank(line)
		}
		offset += len(line)
		number++
	}
	cut(offset, number)
	return documents
}

func isBlank(line string) bool {
	line = strings.TrimSpace(line)
	return line == "" || line[0] == '#'
}

func (d *Document) parse(budget *size) {
	if !d.checkCharacters() {
		return
	}
	var top yaml.Node
	if err := unmarshal(d.Source, &top); err != nil {
		d.syntaxFault(err)
		return
	}
	if len(top.Content) == 1 && !IsNull(top.Content[0]) {
		d.Root = d.flatten(top.Content[0], budget)
	}
}

// checkCharacters finds what the parser would misread, or refuse without naming a line.
func (d *Document) checkCharacters() bool {
	line, indenting := d.firstLine, true
	for i, r := range d.Source {
		switch {
		case r == '\n':
			line++
		case r == '\u00A0' && indenting:
			d.FaultOnLine(line, "This line is indented with no-break spaces, as text copied from a web page can be. YAML needs plain spaces.")
			return false
		case r == '\uFFFD' && !strings.HasPrefix(d.Source[i:], "\uFFFD"), r == 0:
			d.FaultOnLine(line, "This line is not UTF-8 text. Save the file as UTF-8.")
			return false
		case r < ' ' && r != '\t', r >= 0x7F && r < 0xA0, r == '\u2028', r == '\u2029':
			d.FaultOnLine(line, "This line holds the control character %U. Remove it.", r)
			return false
		}
		indenting = r == '\n' || indenting && r == ' '
	}
	return true
}

var (
	syntaxError   = regexp.MustCompile(`^yaml: (?:line (\d+): )?(.*)`)
	unknownAnchor = regexp.MustCompile(`^unknown anchor '(.*)' referenced`)
)

// syntaxFault explains the parser's error. It quotes nothing of the file, which may hold secrets.
func (d *Document) syntaxFault(err error) {
	line, cause := 1, "it cannot be parsed"
	if match := syntaxError.FindStringSubmatch(err.Error()); match != nil {
		number, _ := strconv.Atoi(match[1])
		line, cause = max(number, 1), match[2]
	}
	if anchor := unknownAnchor.FindStringSubmatch(cause); anchor != nil {
		d.FaultOnLine(d.lineOf(max(strings.Index(d.Source, "*"+anchor[1]), 0)),
			"This alias names no anchor above it in the same document. Put text that starts with * in quotes.")
		return
	}
	if strings.HasPrefix(cause, "exceeded max depth") {
		d.FaultOnLine(d.firstLine+line-1, tooDeep, MaxDepth)
		return
	}
	start, end := d.failingLine(line, err)
	text := d.Source[start:end]
	hint := ""
	switch {
	case strings.HasPrefix(strings.TrimLeft(text, " -"), "\t"):
		d.FaultOnLine(d.lineOf(start), "This line is indented with a tab. YAML needs spaces.")
		return
	case strings.HasPrefix(text, "```"):
		hint = " Remove the Markdown fence."
	case strings.Contains(d.Source[:end], ":\u00A0"):
		hint = " A colon on this line or above is followed by a no-break space. Use a plain one."
	case strings.Contains(text, "${"), strings.Contains(text, "{{"):
		hint = " Put a value that holds { or } in quotes."
	case strings.HasPrefix(cause, "mapping values"):
		hint = ` Check the indentation, and put a value that holds ": " in quotes.`
	case strings.HasPrefix(cause, "did not find expected key"), strings.Contains(cause, "'-' indicator"):
		hint = " Check the indentation and the quotes."
	}
	d.FaultOnLine(d.lineOf(start), "This is not valid YAML: %s.%s", cause, hint)
}

// failingLine finds the line that brings on err. The parser names the line where the enclosing
// block began, which can be far above; the shortest beginning of the text that fails alike ends at the fault.
func (d *Document) failingLine(named int, err error) (start, end int) {
	const largestSearched = 512 << 10 // each step parses the text again
	starts := d.starts()
	low, high := min(named, len(starts)-1), len(starts)-1
	for low < high && len(d.Source) <= largestSearched {
		middle := (low + high) / 2
		var top yaml.Node
		if got := unmarshal(d.Source[:starts[middle]], &top); got != nil && got.Error() == err.Error() {
			high = middle
		} else {
			low = middle + 1
		}
	}
	return starts[low-1], starts[low]
}

// IsNull reports whether a value is absent, empty, ~ or null.
func IsNull(node *yaml.Node) bool {
	return node == nil || node.Kind == yaml.ScalarNode && node.Tag == "!!null"
}
