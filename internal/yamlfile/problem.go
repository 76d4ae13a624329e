package yamlfile

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"

	"medallion-bot/internal/fault"
	"medallion-bot/internal/words"
)

// Problem is one fault in a file. It prints as "file:line: message".
type Problem struct {
	File    string `json:"file"`
	Line    int    `json:"line,omitempty"` // 0 for the file as a whole
	Message string `json:"message"`
}

func (p Problem) String() string {
	if p.Line == 0 {
		return p.File + ": " + p.Message
	}
	return fmt.Sprintf("%s:%d: %s", p.File, p.Line, p.Message)
}

// Problems is every fault found, in order. It is an error, one fault to a line.
type Problems []Problem

func (p Problems) Error() string {
	return strings.Join(words.Each(p, Problem.String), "\n")
}

// Sort orders problems by file and line, starting with one file's.
func (p Problems) Sort(first string) {
	rank := func(p Problem) string { return strings.TrimPrefix(p.File, first) }
	slices.SortStableFunc(p, func(a, b Problem) int { return cmp.Or(cmp.Compare(rank(a), rank(b)), cmp.Compare(a.Line, b.Line)) })
}

// Fault records a problem with a node. A single value gets only its first, since the rest follow from it.
func (d *Document) Fault(node *yaml.Node, format string, args ...any) {
	if node.Kind == yaml.ScalarNode && d.faulted[node] {
		return
	}
	d.faulted[node] = true
	d.FaultOnLine(node.Line, format, args...)
}

// FaultOnLine records a problem on a line of the file.
func (d *Document) FaultOnLine(line int, format string, args ...any) {
	d.FaultIn(d.File, line, format, args...)
}

// FaultIn records a problem on a line of a file that the document names.
func (d *Document) FaultIn(file string, line int, format string, args ...any) {
	d.faults++
	if d.full() {
		return
	}
	if problem := (Problem{file, line, fmt.Sprintf(format, args...)}); !slices.Contains(d.problems, problem) {
		d.problems = append(d.problems, problem)
	}
}

// Faults counts the problems recorded so far, so that a caller can tell whether a step added any.
func (d *Document) Faults() int { return d.faults }

// Problems lists what was recorded, by line.
func (d *Document) Problems() Problems {
	problems := slices.Clone(d.problems)
	problems.Sort(d.File)
	if d.full() {
		problems = append(problems, Problem{d.File, 0, fmt.Sprintf("Stopped after %d faults.", MaxProblems)})
	}
	return problems
}

// Suggest is fault.Suggest, except that it costs nothing once no more problems are kept.
func (d *Document) Suggest(name string, candidates []string) string {
	if d.full() {
		return ""
	}
	return fault.Suggest(name, candidates)
}

// Hint is Suggest, or else the candidates themselves when they are few.
func (d *Document) Hint(name string, candidates []string) string {
	if suggestion := d.Suggest(name, candidates); suggestion != "" || len(candidates) == 0 || len(candidates) > 25 {
		return suggestion
	}
	return " Use " + Choices(candidates) + "."
}

func (d *Document) full() bool { return len(d.problems) >= MaxProblems }

// Choices writes "a, b or c".
func Choices(names []string) string {
	if len(names) < 2 {
		return strings.Join(names, "")
	}
	last := len(names) - 1
	return strings.Join(names[:last], ", ") + " or " + names[last]
}
