// Package view describes what to show, and not how. A result makes a View; Slack, the terminal and the pages each lay it out.
// All text in a view is plain and untrusted: the renderer escapes it.
package view

import (
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
)

// View is a list of blocks, in reading order.
type View []Block

// Block is one of the types that a Renderer takes.
type Block interface {
	draw(Renderer)
	empty() bool
}

// Renderer lays out blocks. Each method has the name of its block, so a renderer that misses a kind does not compile.
type Renderer interface {
	Heading(Heading)
	Section(Section)
	Text(Text)
	Facts(Facts)
	Table(Table)
	Tree(Tree)
	Code(Code)
	Actions(Actions)
	Timeline(Timeline)
	Calendar(Calendar)
	Picture(Picture)
	Graph(Graph)
	Plot(Plot)
}

func (b Heading) draw(r Renderer)  { r.Heading(b) }
func (b Section) draw(r Renderer)  { r.Section(b) }
func (b Text) draw(r Renderer)     { r.Text(b) }
func (b Facts) draw(r Renderer)    { r.Facts(b.given()) }
func (b Table) draw(r Renderer)    { r.Table(b) }
func (b Tree) draw(r Renderer)     { r.Tree(b) }
func (b Code) draw(r Renderer)     { r.Code(b) }
func (b Actions) draw(r Renderer)  { r.Actions(b) }
func (b Timeline) draw(r Renderer) { r.Timeline(b) }
func (b Calendar) draw(r Renderer) { r.Calendar(b) }
func (b Picture) draw(r Renderer)  { r.Picture(b) }
func (b Graph) draw(r Renderer)    { r.Graph(b) }
func (b Plot) draw(r Renderer)     { r.Plot(b) }

func (b Heading) empty() bool  { return false }
func (b Section) empty() bool  { return b.Blocks.Empty() }
func (b Text) empty() bool     { return len(b.Line.Parts()) == 0 }
func (b Facts) empty() bool    { return len(b.given()) == 0 }
func (b Table) empty() bool    { return len(b.Rows) == 0 }
func (b Tree) empty() bool     { return len(b) == 0 }
func (b Code) empty() bool     { return len(b) == 0 }
func (b Actions) empty() bool  { return len(b.Buttons) == 0 }
func (b Timeline) empty() bool { return len(b.Bars) == 0 }
func (b Calendar) empty() bool { return len(b) == 0 }
func (b Picture) empty() bool  { return b.Page == "" }
func (b Graph) empty() bool    { return len(b.Vertices) == 0 }
func (b Plot) empty() bool     { return len(b.Points) == 0 }

// Draw hands the renderer each block that has something to show, so whoever makes a view need not leave the others out.
func (v View) Draw(r Renderer) {
	for _, block := range v {
		if !block.empty() {
			block.draw(r)
		}
	}
}

// Empty reports whether there is nothing to draw.
func (v View) Empty() bool { return !slices.ContainsFunc(v, func(b Block) bool { return !b.empty() }) }

// Room is how much a reader has space for. A result may say more of itself where there is more.
type Room uint8

const (
	Small  Room = iota // a chat message, often read on a phone
	Medium             // a terminal: lines that line up, and no links
	Large              // a page, which can link and fold
)

// Progress is the start of a view, up to its first section or actions: the part that is redrawn while its subject runs.
func (v View) Progress() View {
	for i, block := range v {
		switch block.(type) {
		case Section, Actions:
			return v[:i:i]
		}
	}
	return v
}

// First returns the view's first block of a kind that has something to show, or the zero block. It does not look inside sections.
func First[B Block](v View) (first B) {
	for _, block := range v {
		if found, ok := block.(B); ok && !block.empty() {
			return found
		}
	}
	return first
}

type tagged[T any] struct {
	Kind  string
	Block T
}

// MarshalJSON writes each block with the name of its kind.
func (v View) MarshalJSON() ([]byte, error) {
	var blocks []tagged[Block]
	for _, block := range v {
		blocks = append(blocks, tagged[Block]{reflect.TypeOf(block).Name(), block})
	}
	return json.Marshal(blocks)
}

// UnmarshalJSON refuses a kind that it does not know, rather than drop it.
func (v *View) UnmarshalJSON(data []byte) error {
	var blocks []tagged[json.RawMessage]
	if err := json.Unmarshal(data, &blocks); err != nil {
		return err
	}
	*v = nil
	for _, b := range blocks {
		draw, known := reflect.TypeFor[Renderer]().MethodByName(b.Kind) // it takes the block of that name
		if !known {
			return fmt.Errorf("a view has a block of the unknown kind %q", b.Kind)
		}
		block := reflect.New(draw.Type.In(0))
		if err := json.Unmarshal(b.Block, block.Interface()); err != nil {
			return err
		}
		*v = append(*v, block.Elem().Interface().(Block))
	}
	return nil
}
