package view

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"medallion-bot/internal/words"
)

// Line is a few short parts, which are shown with a dot between them.
type Line []Span

// Span is one part of a line.
type Span struct {
	Text  string    `json:",omitempty"`
	At    time.Time `json:",omitzero"` // shown after Text, in the reader's zone where that is known
	Style Style     `json:",omitempty"`
	State State     `json:",omitempty"` // gives it a sign or a colour
	Page  string    `json:",omitempty"` // the path of the bot's page that it leads to
	URL   string    `json:",omitempty"` // where it leads from outside the pages
}

// Style is what a span is, which decides how it looks.
type Style string

const (
	Strong   Style = "strong"
	Muted    Style = "muted"
	Literal  Style = "literal"  // a name or a value, which may be copied
	Sentence Style = "sentence" // the bot's own words, with commands between backticks
	Problem  Style = "problem"  // what went wrong

	// A page writes At in these ways, and the others as usual.
	Clock Style = "clock" // the time of day alone
	Age   Style = "age"   // how long ago
)

// Plain makes a line of unstyled parts.
func Plain(parts ...string) (line Line) {
	for _, part := range parts {
		line = append(line, Span{Text: part})
	}
	return line
}

// Of makes a line of one part in this style.
func (s Style) Of(text string) Line { return Line{{Text: text, Style: s}} }

// Parts leaves out the spans that say nothing.
func (l Line) Parts() Line {
	return slices.DeleteFunc(slices.Clone(l), func(s Span) bool { return s.Text == "" && s.At.IsZero() })
}

// String is the span's text and time.
func (s Span) String() string {
	if s.At.IsZero() {
		return s.Text
	}
	return words.Join(" ", s.Text, words.Moment(s.At))
}

// String is the line as plain text.
func (l Line) String() string { return words.Dotted(words.Each(l, Span.String)...) }

// State is how something stands. Its value is the word that readers see; each renderer has a sign for it.
type State string

const (
	Failed    State = "failed"
	Running   State = "running"
	Cancelled State = "cancelled"
	Warning   State = "warning" // it went through, but deserves a look
	Waiting   State = "waiting" // for a person
	Queued    State = "queued"
	Pending   State = "pending"
	Completed State = "completed"
	Skipped   State = "skipped"

	// These are of a day in a calendar.
	Loaded    State = "loaded"
	Empty     State = "empty"
	Unchecked State = "unchecked"
	Missing   State = "missing"

	// These are of an incident.
	Late      State = "late"
	Taken     State = "taken"
	Dismissed State = "dismissed"
)

// Live reports whether the state is that of work which has yet to end.
func (s State) Live() bool { return s == Running || s == Waiting || s == Queued || s == Pending }

// Count is how many things are in a state.
type Count struct {
	State State
	N     int
}

// Tally is the counts of the states that occur.
type Tally []Count

func newTally(counts map[State]int, order []State) (tally Tally) {
	for _, state := range order {
		if counts[state] > 0 {
			tally = append(tally, Count{state, counts[state]})
		}
	}
	return tally
}

// String reads "1 failed, 180 completed".
func (t Tally) String() string {
	return strings.Join(words.Each(t, func(c Count) string { return fmt.Sprintf("%d %s", c.N, c.State) }), ", ")
}
