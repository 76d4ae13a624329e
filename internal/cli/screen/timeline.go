package screen

import (
	"strings"
	"time"

	"medallion-bot/internal/view"
	"medallion-bot/internal/words"
)

// Column widths of a timeline.
const (
	durationColumns  = 8
	leastNameColumns = 10
	leastBarColumns  = 8
	mostBarColumns   = 40
	detailColumns    = 26 // kept free for the detail before the bar grows
)

// mostBars is how much of a large run is drawn when it has ended. Plain lines and the JSON have all of it.
const mostBars = 200

func (d *drawing) Timeline(t view.Timeline) {
	now := d.Now()
	if d.verdict == nil && d.told == nil && d.height == 0 { // other blocks stand between it and its heading
		d.gap()
	}
	if d.verdict != nil && t.End.IsZero() {
		d.verdict = append(d.verdict, span{words.Labelled(" ·", t.Took(now)), faint})
	}
	if d.Size != nil {
		d.bars(t, now)
		return
	}
	for i := range t.Bars {
		b := &t.Bars[i]
		// To a live reader it is no news that a task has yet to start, or that a detail has gone away.
		if d.told != nil && b.Detail == "" && (b.State == view.Pending || strings.HasPrefix(d.told["task "+b.Name], string(b.State))) {
			continue
		}
		if d.news("task "+b.Name, string(b.State)+b.Detail) {
			d.add(stateLine(b.State, b.Name, words.If(!b.State.Live(), b.Took(now)), b.Detail))
		}
	}
}

// stateLine is a task or a day, where there is no terminal to draw on.
func stateLine(state view.State, parts ...string) line {
	return line{{"  " + fit(string(state), len(view.Completed)) + "  " + words.Join("  ", parts...), plain}}
}

// bars draws every task, or those that matter most and a count of the rest.
func (d *drawing) bars(timeline view.Timeline, now time.Time) {
	columns, _ := d.Size()
	most := mostBars
	if d.height > 0 {
		columns, most = columns-1, d.height
	}
	if len(timeline.Bars) > most {
		most-- // for the count
	}
	shown, hidden := timeline.Choose(most, now)
	names := 0
	for _, t := range shown {
		names = max(names, width(t.Name))
	}
	room := columns - len("  x ") - durationColumns - 3
	names = min(names, max(leastNameColumns, room/2))
	bars := min(mostBarColumns, max(leastBarColumns, room-names-detailColumns))
	if room-names < 2*leastBarColumns {
		bars = 0
	}

	// What a row has no room to say goes on a line of its own. A live frame can spare one such line, for a task that runs.
	spare := true
	for _, t := range shown {
		symbol, took := mark(t.Sign()), t.Took(now)
		row := line{spaces(2), symbol, {" " + fit(t.Name, names) + " ", plain}}
		if bars > 0 {
			before, filled, after := timeline.Cells(t, now, bars)
			row = append(row, span{strings.Repeat("·", before), faint}, span{strings.Repeat("█", filled), symbol.style},
				span{strings.Repeat("·", after), faint})
		}
		row = append(row, spaces(max(1, durationColumns+1-width(took))), span{took, plain}, spaces(2))
		beside, below := splitDetail(t.Detail, columns-row.width())
		if below == "" || d.height > 0 && (!spare || t.State != view.Running) {
			beside, below = t.Detail, ""
		}
		spare = spare && below == ""
		d.add(append(row, span{beside, faint}))
		d.add(paragraph("      ", faint, below)...)
	}
	d.add(paragraph("  ", faint, words.Labelled("…", hidden))...)
}

// splitDetail keeps as many whole parts of a detail as fit in so many columns.
func splitDetail(detail string, columns int) (fitting, rest string) {
	const separator = " · "
	parts := strings.Split(detail, separator)
	n := len(parts)
	for n > 0 && width(strings.Join(parts[:n], separator)) > columns {
		n--
	}
	return strings.Join(parts[:n], separator), strings.Join(parts[n:], separator)
}
