package layout

import (
	"fmt"
	"slices"
	"strings"
	"text/tabwriter"

	"medallion-bot/internal/view"
	"medallion-bot/internal/words"
)

// Heading begins with what it belongs to, in bold.
func (p *page) Heading(h view.Heading) {
	title := append(h.Within.Parts(), h.Name, view.Span{Text: h.Summary})
	title[0].Style = view.Strong
	p.section(marked(h.State, line(title)))
	p.context(line(append(view.Plain(h.Given), h.About...)))
	p.ping()
}

func (p *page) Section(s view.Section) {
	if p.home {
		p.header(s.Title)
		s.Blocks.Draw(p)
		return
	}
	p.showTitle()
	p.title, p.inSection = s.Title, s.Title != ""
	s.Blocks.Draw(p)
	p.showTitle()
	p.inSection = false
}

// showTitle gives a section's title a line of its own, before a block that cannot take it.
func (p *page) showTitle() {
	if p.title != "" {
		p.list(part{})
	}
}

func (p *page) Text(t view.Text) {
	p.showTitle()
	switch t.Kind {
	case view.Body:
		p.section(words.If(t.Label != "", "*"+prose(t.Label, maxName)+":* ") + line(t.Line))
	case view.Headline:
		p.headline(t.Line.Parts()[0])
	case view.Note:
		// Notes share a list, so that many of them do not use up the message's blocks.
		if last := len(p.body) - 1; last < 0 || !p.body[last].notes {
			p.list(part{notes: true})
		}
		notes := &p.body[len(p.body)-1]
		notes.lines = append(notes.lines, "• "+line(t.Line))
	case view.SmallPrint:
		p.context(line(t.Line))
	}
}

// headline puts the first line in a header, and under it the whole text if there is more.
func (p *page) headline(s view.Span) {
	first, _, _ := strings.Cut(s.Text, "\n")
	if whole := p.header(first); !whole || first != s.Text {
		p.section(codeBlock(s.Text, maxLine))
	}
	p.context(words.If(clip(s.Text, maxLine) != s.Text, link(s.URL, "Its page")+" and the API have the whole message."))
}

func (p *page) Facts(facts view.Facts) {
	p.list(part{lines: words.Each(facts, func(f view.Fact) string { return "*" + prose(f.Name, maxName) + ":* " + line(f.Value) })})
}

// A row with buttons takes blocks of its own, which cannot be cut. Rows past these limits are listed without their buttons.
const (
	maxButtonRows = 25 // of one table
	// Of all that comes before the row. They leave later lists room in a message's bytes, and in an App Home's 100 blocks.
	maxPartsBeforeButtons     = 7
	maxHomePartsBeforeButtons = 70
)

func (p *page) hasRoomForButtons() bool {
	drawn := 0
	for _, part := range p.body {
		if part.block != nil || part.title != "" || len(part.lines)+part.more > 0 {
			drawn++
		}
	}
	return drawn < maxPartsBeforeButtons || p.home && drawn < maxHomePartsBeforeButtons
}

func (p *page) Table(t view.Table) {
	if t.Data {
		p.list(part{lines: aligned(t), more: t.More, fixedWidth: true})
		return
	}
	var lines []string
	for i, row := range t.Rows {
		cells := slices.Concat(slices.Concat(row.Cells, row.Notes)...)
		text := words.If(p.inSection && row.State == "", "• ") + marked(row.State, line(cells))
		if len(row.Buttons) == 0 || i >= maxButtonRows || !p.hasRoomForButtons() {
			lines = append(lines, text)
			continue
		}
		p.list(part{lines: lines})
		p.rowWithButtons(text, row.Buttons)
		lines = nil
	}
	p.list(part{lines: lines, more: t.More})
}

func aligned(t view.Table) (lines []string) {
	var table strings.Builder
	columns := tabwriter.NewWriter(&table, 0, 0, 2, ' ', 0)
	fmt.Fprintln(columns, strings.Join(words.Each(t.Columns, words.OneLine), "\t"))
	for _, row := range t.Rows {
		fmt.Fprintln(columns, strings.Join(words.Each(row.Cells, func(cell view.Line) string { return words.Clip(cell.String(), 60) }), "\t"))
	}
	_ = columns.Flush() // a strings.Builder takes everything
	for text := range strings.Lines(table.String()) {
		lines = append(lines, clip(strings.TrimRight(text, " \n"), maxLine))
	}
	return lines
}

func (p *page) Tree(tree view.Tree) {
	p.list(part{fixedWidth: true, lines: words.Each(tree, func(n view.Node) string {
		branch := words.If(n.Depth > 0, strings.Repeat("  ", max(0, n.Depth-1))+"← ")
		return clip(branch+words.Dotted(n.Name, n.About.String()), maxLine)
	})})
}

func (p *page) Code(steps view.Code) {
	room := max(300, min(maxLine, maxList/len(steps)-200))
	p.list(part{lines: words.Each(steps, func(s view.Step) string {
		number, source := marked(s.State, fmt.Sprintf("%d. ", s.Number)), strings.Join(words.Each(s.Sources, strings.TrimSpace), ";\n\n")
		caption := line(append(slices.Clip(s.Caption), view.Span{Text: s.Error}))
		if s.Brief {
			return number + words.Dotted(code(source, 110), caption)
		}
		return number + caption + words.If(source != "", "\n"+codeBlock(source, min(room, maxSection-size(caption))))
	})})
}

// Picture is left to the outbox, which shares it as a file.
func (*page) Picture(view.Picture) {}

func (*page) Graph(view.Graph) {}
func (*page) Plot(view.Plot)   {}
