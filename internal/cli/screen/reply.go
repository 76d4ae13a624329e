package screen

import (
	"medallion-bot/internal/report"
	"medallion-bot/internal/view"
	"medallion-bot/internal/words"
)

// Reply prints a reply: its text, its view, and what to type next.
func (s *Screen) Reply(r report.Reply) {
	d := drawing{Screen: s, lines: paragraph("", plain, r.Text)}
	s.print(d.draw(r.View(view.Medium)))
}

// drawing turns one view into lines, and is a view.Renderer.
type drawing struct {
	*Screen
	lines  []line
	indent int
	joined bool // the next block follows with no empty line, as under a title

	// These wait for their places: the verdict goes under its heading's timeline or calendar, and the rest end the view.
	verdict     line
	next        []line
	cursor, url string

	height int               // in a live frame, the most lines for a timeline or calendar; otherwise 0
	told   map[string]string // in live plain lines, what was last said of each thing; otherwise nil
}

func (d *drawing) draw(v view.View) []line {
	v.Draw(d)
	d.giveVerdict()
	d.paragraph(faint, words.If(d.cursor != "" && d.Program != "", "There are more: repeat this with --cursor "+Quote(d.cursor)))
	if len(d.next) > 0 {
		d.paragraph(bold, "Next")
		d.add(table("  ", d.next)...)
	}
	d.paragraph(faint, d.url)
	return d.lines
}

func (d *drawing) add(lines ...line) {
	for _, l := range lines {
		d.lines, d.joined = append(d.lines, append(line{spaces(d.indent)}, l...)), false
	}
}

// gap leaves an empty line before a new block.
func (d *drawing) gap() {
	d.giveVerdict()
	if len(d.lines) > 0 && !d.joined {
		d.lines, d.joined = append(d.lines, nil), true
	}
}

func (d *drawing) giveVerdict() {
	if d.verdict != nil {
		d.add(d.verdict)
		d.verdict = nil
	}
}

func (d *drawing) paragraph(st style, text string) {
	if text != "" {
		d.gap()
		d.add(paragraph("", st, text)...)
	}
}

// news reports whether to print a thing. Live plain lines print it again only once its state has changed.
func (d *drawing) news(thing, state string) bool {
	if d.told == nil {
		return true
	}
	last, known := d.told[thing]
	d.told[thing] = state
	return !known || last != state
}
