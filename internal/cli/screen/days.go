package screen

import (
	"fmt"
	"slices"
	"time"

	"medallion-bot/internal/report"
)

var dayStates = []report.DayState{
	report.DayLoaded, report.DayEmpty, report.DayUnchecked, report.DayFailed,
	report.DayCancelled, report.DayRunning, report.DayPending, report.DayMissing,
}

func dayMark(state report.DayState) span {
	switch state {
	case report.DayLoaded:
		return mark(report.Completed)
	case report.DayEmpty:
		return span{"0", yellow}
	case report.DayUnchecked:
		return span{"?", yellow}
	case report.DayFailed:
		return mark(report.Failed)
	case report.DayCancelled:
		return mark(report.Cancelled)
	case report.DayRunning:
		return mark(report.Running)
	case report.DayPending:
		return mark(report.Waiting)
	default:
		return span{"·", red}
	}
}

// calendar is a ruler and then a row for each month, with a column for each day.
func calendar(days []report.Day) []line {
	if len(days) == 0 {
		return nil
	}
	lines := []line{{{"           1       5         10        15        20        25        30", faint}}}
	month := ""
	for _, d := range days {
		date, err := time.Parse(time.DateOnly, d.Day)
		if err != nil {
			continue
		}
		if name := date.Format("2006-01"); name != month {
			month = name
			lines = append(lines, line{{"  " + name + " ", plain}, spaces(2 * (date.Day() - 1))})
		}
		lines[len(lines)-1] = append(lines[len(lines)-1], spaces(1), dayMark(d.State))
	}
	return lines
}

// legend explains the symbols in use, and counts their days.
func legend(days []report.Day) line {
	counts := map[report.DayState]int{}
	for _, d := range days {
		counts[d.State]++
	}
	var l line
	for _, state := range dayStates {
		if counts[state] > 0 {
			l = append(l, spaces(2), dayMark(state), span{fmt.Sprintf(" %s (%d)", state, counts[state]), plain})
		}
	}
	return l
}

func days(d *report.Days) []line {
	if len(d.Days) == 0 {
		return nil
	}
	var trouble []line
	for _, day := range d.Days {
		if day.Run != "" && day.State != report.DayLoaded {
			trouble = append(trouble, dayRow(day))
		}
	}
	return blocks(append(calendar(d.Days), legend(d.Days)), capped(table("  ", nil, trouble)))
}

func dayRow(d report.Day) line {
	return line{{d.Day, plain}, {string(d.State), dayMark(d.State).style}, {labelled("run", d.Run), plain}}
}

func backfillHeading(b *report.Backfill) line {
	return line{{"Back-fill " + b.ID, bold}, {" · " + joined(" · ", b.Job, b.From+" to "+b.To, report.Assignments(b.Parameters)), plain}}
}

func backfillSummary(b *report.Backfill) line {
	symbol := mark(b.Status)
	return line{symbol, {" " + b.Summary, symbol.style}}
}

func backfill(b *report.Backfill) []line {
	return slices.Concat([]line{backfillHeading(b)}, calendar(b.Days), []line{legend(b.Days)}, backfillConclusion(b))
}

func backfillConclusion(b *report.Backfill) []line {
	lines := append([]line{backfillSummary(b)}, bullets("  ", yellow, b.Notes)...)
	if b.FailedRun == nil {
		return lines
	}
	return blocks(lines, append([]line{runHeading(b.FailedRun)}, diagnosis(b.FailedRun)...))
}

// backfillFrame is a back-fill in at most height lines, with the months that lead up to the day being loaded.
func backfillFrame(b *report.Backfill, height int) []line {
	months := calendar(b.Days)
	if room := max(1, height-4); len(months)-1 > room {
		next := slices.IndexFunc(b.Days, func(d report.Day) bool { return d.State == report.DayRunning || d.State == report.DayPending })
		end := len(months)
		if next >= 0 {
			end = max(room+1, len(calendar(b.Days[:next+1])))
		}
		months = append(months[:1:1], months[end-room:end]...)
	}
	return slices.Concat([]line{backfillHeading(b)}, months, []line{legend(b.Days), backfillSummary(b)})
}
