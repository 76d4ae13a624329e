package layout

import (
	"strings"

	"medallion-bot/internal/view"
	"medallion-bot/internal/words"
)

const (
	barCells     = 10
	maxBars      = 40
	timelineRoom = 5000
)

// Timeline chooses its own lines, since those that matter most are not the first.
func (p *page) Timeline(t view.Timeline) {
	p.showTitle()
	for most := maxBars; ; most /= 2 {
		shown, rest := t.Choose(most, p.now)
		lines := words.Each(shown, func(b *view.Bar) string { return p.bar(t, b) })
		if size(strings.Join(lines, "\n")) <= timelineRoom {
			for _, text := range chunks(lines) {
				p.section(text)
			}
			p.context(words.Labelled("Not shown:", rest))
			return
		}
	}
}

func (p *page) bar(t view.Timeline, b *view.Bar) string {
	before, filled, after := t.Cells(b, p.now, barCells)
	cells := strings.Repeat("░", before) + strings.Repeat("█", filled) + strings.Repeat("░", after)
	// A running task's time would stand still between edits, so it is left out.
	took := escape(words.If(!b.State.Live(), b.Took(p.now)), maxName)
	text := marked(b.Sign(), "`"+cells+"` "+words.Dotted(prose(b.Name, maxName), took, prose(words.OneLine(b.Detail), 200)))
	for _, note := range b.Notes.Parts() {
		text += "\n        " + span(note, 500)
	}
	return text
}
