package screen

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"medallion-bot/internal/report"
)

// Column widths of a timeline.
const (
	durationColumns  = 8
	leastNameColumns = 10
	leastBarColumns  = 8
	mostBarColumns   = 40
	detailColumns    = 26 // kept free for the detail before the bar grows
)

// mark is a state's symbol. Symbols differ in shape, so that they can be read without colour.
func mark(status report.Status) span {
	switch status {
	case report.Completed:
		return span{"✓", green}
	case report.Failed:
		return span{"✗", red}
	case report.Running:
		return span{"●", cyan}
	case report.Cancelled:
		return span{"■", yellow}
	case report.Skipped:
		return span{"–", faint}
	default:
		return span{"○", faint}
	}
}

func statusWord(status report.Status) span { return span{string(status), mark(status).style} }

// runHeading reads "Run 4 · medallion-tpch · day = 1995-03-15".
func runHeading(r *report.Run) line {
	return line{{"Run " + r.ID, bold}, {" · " + joined(" · ", r.Job, report.Assignments(r.Parameters)), plain}}
}

func (s *Screen) runSummary(r *report.Run) line {
	symbol := mark(r.Status)
	summary := line{symbol, {" " + r.Summary, symbol.style}}
	if r.Status == report.Running {
		summary = append(summary, span{" · " + report.Duration(r.Elapsed(s.Now())), faint})
	}
	return summary
}

// timeline draws at most height rows: a bar for each task, or for those that matter most and a count of the rest.
// What a row has no room to say of its task follows on a line of its own, if spills allows that.
func (s *Screen) timeline(r *report.Run, columns, height int, spills func(*report.Task) bool) []line {
	shown, hidden := window(r.Tasks, height)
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

	now := s.Now()
	var lines []line
	for _, t := range shown {
		symbol, duration := mark(t.Status), taskDuration(t, now)
		row := line{spaces(2), symbol, {" " + fit(t.Name, names) + " ", plain}}
		if bars > 0 {
			row = append(row, bar(r, t, now, bars)...)
		}
		row = append(row, spaces(max(1, durationColumns+1-width(duration))), span{duration, plain}, spaces(2))
		beside, below := splitDetail(t.Detail, columns-row.width())
		if below == "" || !spills(t) {
			beside, below = t.Detail, ""
		}
		lines = append(append(lines, append(row, span{beside, faint})), paragraph("      ", faint, below)...)
	}
	if hidden != "" {
		lines = append(lines, line{{"  … " + hidden, faint}})
	}
	return lines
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

func taskDuration(t *report.Task, now time.Time) string {
	return when(!t.StartedAt.IsZero(), report.Duration(t.Elapsed(now)))
}

func bar(r *report.Run, t *report.Task, now time.Time, columns int) line {
	from, to, ok := r.Span(t, now)
	if !ok {
		return line{{strings.Repeat("·", columns), faint}}
	}
	first := min(columns-1, int(math.Round(from*float64(columns))))
	last := max(first+1, int(math.Round(to*float64(columns))))
	return line{
		{strings.Repeat("·", first), faint},
		{strings.Repeat("█", last-first), mark(t.Status).style},
		{strings.Repeat("·", columns-last), faint},
	}
}

// window picks the tasks to draw in height lines, in their own order, and counts the others by state.
func window(tasks []report.Task, height int) (shown []*report.Task, hidden string) {
	byInterest := []report.Status{report.Failed, report.Running, report.Cancelled, report.Queued, report.Waiting, report.Completed, report.Skipped}
	order := make([]int, len(tasks))
	for i := range order {
		order[i] = i
	}
	if len(tasks) > height {
		slices.SortStableFunc(order, func(a, b int) int {
			return cmp.Compare(slices.Index(byInterest, tasks[a].Status), slices.Index(byInterest, tasks[b].Status))
		})
		kept := max(0, height-1)
		counts := map[report.Status]int{}
		for _, i := range order[kept:] {
			counts[tasks[i].Status]++
		}
		for _, status := range byInterest {
			hidden = joined(", ", hidden, when(counts[status] > 0, fmt.Sprintf("%d %s", counts[status], status)))
		}
		order = order[:kept]
		slices.Sort(order)
	}
	for _, i := range order {
		shown = append(shown, &tasks[i])
	}
	return shown, hidden
}

// taskLine is a task where there is no terminal to draw on.
func (s *Screen) taskLine(t *report.Task) line {
	duration := when(t.Status.Ended(), taskDuration(t, s.Now()))
	return line{{"  " + fit(string(t.Status), len(report.Completed)) + "  " + joined("  ", t.Name, duration, t.Detail), plain}}
}
