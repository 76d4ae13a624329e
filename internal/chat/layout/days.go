package layout

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"medallion-bot/internal/mail"
	"medallion-bot/internal/report"
)

// Past this many days the cells are letters, which take a quarter of the room: ten years fit one message.
const maxColouredDays = 93

type cell struct {
	state          report.DayState
	square, letter string
}

var cells = []cell{
	{report.DayLoaded, "🟩", "#"}, {report.DayEmpty, "🟨", "0"}, {report.DayUnchecked, "🟧", "?"}, {report.DayFailed, "🟥", "X"},
	{report.DayCancelled, "🟫", "c"}, {report.DayRunning, "🟦", "R"}, {report.DayMissing, "⬛", "-"}, {report.DayPending, "⬜", "."},
}

// Backfill is the one message that follows a back-fill, with a cell for each day.
func Backfill(b *report.Backfill, intro string) mail.Message {
	var p page
	p.backfill(b)
	p.intro(intro, b.Status)
	if b.FailedRun == nil || b.Status != report.Failed {
		p.actions(b.Actions, Press{Round: round(b), Live: !b.Status.Ended()})
	}
	return p.message(escape(fmt.Sprintf("%s, back-fill %s: %s", b.Job, b.ID, b.Summary), maxFallback))
}

// round changes each time that a back-fill stops, or gets on.
func round(b *report.Backfill) string {
	if b.Status.Ended() {
		return fmt.Sprint(b.FinishedAt.UnixNano())
	}
	last := cmp.Or(b.ClosingRun, b.OpeningRun)
	for _, day := range b.Days {
		if day.State == report.DayRunning {
			last = day.Run
		}
	}
	return "during " + last
}

func (p *page) backfill(b *report.Backfill) {
	p.section(icon(b.Status) + " " + dotted("*"+prose(b.Job, maxName)+"*", link(b.URL, "back-fill "+prose(b.ID, maxName)), prose(b.Summary, maxSentence)))
	p.context(prose(dotted(b.From+" to "+b.To, report.Assignments(b.Parameters), b.Trigger.String()), maxSentence))
	p.calendar(b.Days)
	p.sentences("", b.Notes, 1500)
}

// calendar draws a line for each week, or for each month of a long range, headed by its first day.
func (p *page) calendar(days []report.Day) {
	coloured := len(days) <= maxColouredDays
	mark := func(c cell) string {
		if coloured {
			return c.square
		}
		return c.letter
	}
	var lines []string
	counts := make([]int, len(cells))
	for i, day := range days {
		switch {
		case coloured && i%7 == 0:
			lines = append(lines, "`"+day.Day+"` ")
		case !coloured && (i == 0 || strings.HasSuffix(day.Day, "-01")):
			lines = append(lines, day.Day+" ")
		}
		at := max(0, slices.IndexFunc(cells, func(c cell) bool { return c.state == day.State }))
		lines[len(lines)-1] += mark(cells[at])
		counts[at]++
	}
	for _, text := range chunks(lines) {
		if !coloured {
			text = listing(text, maxSection)
		}
		p.section(text)
	}

	var legend []string
	for at, c := range cells {
		if counts[at] > 0 {
			legend = append(legend, fmt.Sprintf("%s %s: %d", mark(c), c.state, counts[at]))
		}
	}
	p.context(dotted(legend...))
}
