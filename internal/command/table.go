package command

import (
	"fmt"
	"slices"
	"strings"
)

// Right is what a verb needs.
type Right uint8

const (
	Read    Right = iota // any viewer
	Inspect              // an admin; changes nothing
	Change               // an admin; a viewer may ask in Slack for an admin's approval
)

// Export is a kind of file that a terminal can make of a verb's result.
type Export uint8

const (
	Picture Export = iota + 1
	JSONLines
)

// Effect is what a change does to runs, for those who show its buttons and replies.
type Effect uint8

const (
	Starts  Effect = iota + 1 // a run or back-fill, which then reports for itself
	Stops                     // one that someone else may have started
	Marks                     // a failure or a job as taken, closed or muted, which leaves its repair still to do
	Follows                   // one for the asker alone, so any viewer may, and it counts as no change
)

// Spec declares a verb. Reading it from text, its flags, its help and what the model is told all follow from this.
type Spec struct {
	Verb    Verb
	Usage   string // the verb, then the forms of its clauses. Brackets mark what is optional, and | a choice
	Summary string
	Example string
	Right   Right
	Private bool     // its reply is for the asker alone, so it is no tool for a model. Inspect implies this
	States  []string // what STATE may be
	Export  Export
	Effect  Effect
	Confirm string // the label of its yes on a page, if not "Yes, VERB"
	Done    string // what the audit calls it once carried out, if not "started" or "done"
	Title   string // heads its answer on a page, if not the verb
	Rank    int    // its place in help, lowest first

	// Register fills these in from Usage. A Spec lists in Takes only what Usage leaves out.
	Takes    Field // what the verb may be given
	Needs    Field // its subject: it must be given one of these
	Requires Field // its other parts that are not optional
	Clauses  []Clause
}

var table []Spec

// Register adds verbs to the table. Package verb calls it from init: a wrong Spec panics.
func Register(specs ...Spec) {
	for _, spec := range specs {
		if _, taken := spec.Verb.Spec(); taken {
			panic(fmt.Sprintf("the verb %s is registered twice", spec.Verb))
		}
		spec.readUsage()
		if spec.Takes.Has(StatusField) && len(spec.States) == 0 {
			panic(fmt.Sprintf("the verb %s takes a STATE, and lists no States", spec.Verb))
		}
		for _, clause := range clauses {
			if clause.Slot == StateSlot {
				clause.Choices = spec.States
			}
			if spec.Takes.Has(clause.Field) {
				spec.Clauses = append(spec.Clauses, clause)
			}
		}
		table = append(table, spec)
	}
	slices.SortStableFunc(table, func(a, b Spec) int { return a.Rank - b.Rank })
}

func (s *Spec) readUsage() {
	rest, optional := strings.TrimPrefix(s.Usage, string(s.Verb)), false
	required := &s.Needs
	for rest != "" {
		if strings.Contains("[]| ", rest[:1]) {
			optional = rest[0] == '[' || optional && rest[0] != ']'
			if rest[0] == ' ' && s.Needs != 0 {
				required = &s.Requires
			}
			rest = rest[1:]
			continue
		}
		i := slices.IndexFunc(clauses, func(c Clause) bool { return c.Form() != "" && strings.HasPrefix(rest, c.Form()) })
		if i < 0 {
			panic(fmt.Sprintf("the form of %s has no clause for %q", s.Verb, rest))
		}
		field := clauses[i].Field
		if field == RunField {
			field |= JobField // a job stands for its latest run
		}
		if s.Takes |= field; !optional {
			*required |= field
		}
		rest = rest[len(clauses[i].Form()):]
	}
}

// Specs returns the table.
func Specs() []Spec { return slices.Clone(table) }

// Spec returns the verb's row of the table.
func (v Verb) Spec() (Spec, bool) {
	i := slices.IndexFunc(table, func(s Spec) bool { return s.Verb == v })
	if i < 0 {
		return Spec{}, false
	}
	return table[i], true
}

// row is Spec for a caller to whom an unknown verb is one that takes and does nothing.
func (v Verb) row() Spec {
	spec, _ := v.Spec()
	return spec
}

// Changes reports whether the verb starts, stops or switches something.
func (v Verb) Changes() bool { return v.row().Right == Change }

// Does reports whether the verb has that effect.
func (v Verb) Does(effect Effect) bool { return v.row().Effect == effect }

// Exports reports whether the verb's result is made into that kind of file.
func (v Verb) Exports(kind Export) bool { return v.row().Export == kind }

// Takes reports whether the verb may be given any of the fields.
func (v Verb) Takes(fields Field) bool { return v.row().Takes.Has(fields) }
