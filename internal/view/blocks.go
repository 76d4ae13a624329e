package view

import (
	"slices"
	"strings"
	"time"
	"unicode"

	"medallion-bot/internal/command"
	"medallion-bot/internal/words"
)

// Heading names what the blocks after it are about, and says how that stands.
type Heading struct {
	Name    Span   // "run 42"
	Within  Line   // what it belongs to, the outermost first
	Given   string // what sets it apart from its like: "day = 1995-03-15"
	State   State
	Summary string // "Failed at dq-silver"
	About   Line   // small print: when, and for whom
}

// Title is the name as it begins a line: "Run 42". A Literal name stays as it is.
func (b Heading) Title() string {
	if name := []rune(b.Name.Text); len(name) > 0 && b.Name.Style != Literal {
		return string(unicode.ToUpper(name[0])) + string(name[1:])
	}
	return b.Name.Text
}

// String reads "sales, run 42: Failed at check".
func (b Heading) String() string {
	return strings.Join(words.Each(append(b.Within.Parts(), b.Name), Span.String), ", ") + ": " + b.Summary
}

// Section keeps blocks together, under a title if it has one.
type Section struct {
	Title  string
	State  State // Failed sets the whole section off
	Blocks View
}

// Titled makes a section.
func Titled(title string, blocks ...Block) Section { return Section{Title: title, Blocks: blocks} }

// Text is a paragraph.
type Text struct {
	Kind  TextKind `json:",omitempty"`
	Label string   `json:",omitempty"` // a word or two that lead a Body
	Line  Line
}

// TextKind is how much attention a paragraph asks for.
type TextKind uint8

const (
	Body       TextKind = iota
	Headline            // what went wrong, in large type
	Note                // something that the reader should not miss
	SmallPrint          // about the block before it
)

// Notes makes a note of each of the bot's sentences.
func Notes(sentences ...string) (notes View) {
	for _, sentence := range sentences {
		notes = append(notes, Text{Kind: Note, Line: Sentence.Of(sentence)})
	}
	return notes
}

// Facts are named values. One with no value is not shown.
type Facts []Fact

// Fact is one named value.
type Fact struct {
	Name  string
	Value Line
}

func (b Facts) given() Facts {
	return slices.DeleteFunc(slices.Clone(b), func(f Fact) bool { return len(f.Value.Parts()) == 0 })
}

// Table is a list of like things. In a chat message each row is one line with no column titles, so a cell should explain itself.
type Table struct {
	Columns []string // may be nil
	Rows    []Row
	Data    bool   // the cells are warehouse values: keep them in columns, and never wrap one
	Terse   bool   // a row's end may be cut, to keep the row on one line
	More    int    // how many rows were cut from the end
	Cursor  string // where the next page begins, if there is one
}

// Row is one thing in a table.
type Row struct {
	State   State     `json:",omitempty"` // gives it a sign
	Group   string    `json:",omitempty"` // on a page, neighbours with the same group stand under it
	Day     time.Time `json:",omitzero"`  // or under the date of this, in the reader's zone
	Cells   []Line
	Notes   []Line   `json:",omitempty"` // go under the cells
	Buttons []Button `json:",omitempty"`
}

// Add appends a row of cells.
func (b *Table) Add(cells ...Line) { b.Rows = append(b.Rows, Row{Cells: cells}) }

// List makes a table of one column.
func List(style Style, texts []string) (list Table) {
	for _, text := range texts {
		list.Add(style.Of(text))
	}
	return list
}

// mostRows is where a side list is cut, so that it does not bury what follows it.
const mostRows = 20

// Cut keeps a side list short, except on a page, where it can scroll.
func (b Table) Cut(room Room) Table {
	if room == Large {
		return b
	}
	return b.Keep(mostRows)
}

// Keep cuts the table to so many rows, and counts the rest.
func (b Table) Keep(most int) Table {
	kept := min(most, len(b.Rows))
	b.Rows, b.More = b.Rows[:kept], b.More+len(b.Rows)-kept
	return b
}

// Tree is nodes in drawing order, each under the last one that is less deep.
type Tree []Node

// Node is one line of a tree.
type Node struct {
	Depth int
	Name  string
	About Line
	Page  string `json:",omitempty"` // the path of the bot's page that its name leads to
}

// Code is a list of steps with their source text, such as statements.
type Code []Step

// Step is one entry of a Code block.
type Step struct {
	Number  int
	State   State
	Caption Line
	Error   string
	Sources []string
	Brief   bool // the start of the source, on one line, is enough
}

// Picture is an image that only a page shows. It says nothing that the blocks beside it do not.
type Picture struct {
	Page string // its path among the bot's pages
	Text string // for those who cannot see it
}

// Action is a next step that a reader can take.
type Action struct {
	Label   string          `json:"label"`
	Command command.Command `json:"command"`
}

// Button is an action as it is offered.
type Button struct {
	Action
	Lead   bool // the one to press first
	Danger bool // it stops something
}

// Actions are the next steps that a view offers.
type Actions struct {
	Buttons []Button
	// Round tells apart the times that the same commands are offered, when each time allows one press.
	Round string
}
