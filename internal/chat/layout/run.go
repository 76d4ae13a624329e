package layout

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"medallion-bot/internal/mail"
	"medallion-bot/internal/report"
)

const (
	barCells     = 10
	maxTaskLines = 40
)

func icon(s report.Status) string {
	switch s {
	case report.Completed:
		return "✅"
	case report.Failed:
		return "❌"
	case report.Running:
		return "🔄"
	case report.Cancelled:
		return "🛑"
	case report.Skipped:
		return "➖"
	default:
		return "⏳"
	}
}

// Run is the one message that follows a run from its start to its end. intro is the reply that started it.
func Run(r *report.Run, intro string, now time.Time) mail.Message {
	var p page
	p.run(r, now)
	p.intro(intro, r.Status)
	// The buttons of a failure are on the failure's own message.
	if r.Failure == nil || r.Status != report.Failed {
		p.actions(r.Actions, Press{Live: !r.Status.Ended()})
	}
	return p.message(runFallback(r))
}

// intro says such things as what a run is queued behind, which are stale by its end.
func (p *page) intro(text string, status report.Status) {
	if !status.Ended() {
		p.footnote(speech(text, maxSentence))
	}
}

func runFallback(r *report.Run) string {
	return escape(fmt.Sprintf("%s, run %s: %s", r.Job, r.ID, r.Summary), maxFallback)
}

func runName(r *report.Run) string {
	return dotted("*"+prose(r.Job, maxName)+"*", link(r.URL, "run "+prose(r.ID, maxName)))
}

func runTitle(r *report.Run) string {
	mark := icon(r.Status)
	if r.Empty {
		mark = "⚠️"
	}
	return mark + " " + dotted(runName(r), prose(r.Summary, maxSentence))
}

func runOrigin(r *report.Run) string {
	return prose(dotted(cmp.Or(report.Assignments(r.Parameters), r.Day), r.Trigger.String()), maxSentence)
}

func (p *page) run(r *report.Run, now time.Time) {
	p.section(runTitle(r))
	p.context(runOrigin(r))
	p.timeline(r, now)
	p.sentences("", r.Notes, 1500)
}

func (p *page) timeline(r *report.Run, now time.Time) {
	order := make([]int, len(r.Tasks))
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(interest(&r.Tasks[b]), interest(&r.Tasks[a])) })

	// What matters most is chosen first, and then shown in the job's order.
	lines := make([]string, len(r.Tasks))
	hidden := map[report.Status]int{}
	room := 6000
	for n, i := range order {
		if n < maxTaskLines {
			line := taskLine(r, &r.Tasks[i], now)
			if room -= size(line); room >= 0 {
				lines[i] = line
				continue
			}
		}
		hidden[r.Tasks[i].Status]++
	}
	for _, text := range chunks(slices.DeleteFunc(lines, func(line string) bool { return line == "" })) {
		p.section(text)
	}

	var counts []string
	for _, status := range []report.Status{report.Failed, report.Running, report.Cancelled, report.Completed, report.Skipped, report.Queued, report.Waiting} {
		if hidden[status] > 0 {
			counts = append(counts, fmt.Sprintf("%d %s", hidden[status], status))
		}
	}
	if len(counts) > 0 {
		p.context("Not shown: " + strings.Join(counts, ", "))
	}
}

func interest(t *report.Task) int {
	switch {
	case t.Status == report.Failed:
		return 3
	case t.Status == report.Running, t.Status == report.Cancelled && !t.StartedAt.IsZero():
		return 2
	case len(t.Warnings) > 0:
		return 1
	default:
		return 0
	}
}

func taskLine(r *report.Run, t *report.Task, now time.Time) string {
	bar, took := strings.Repeat("░", barCells), ""
	if from, to, started := r.Span(t, now); started {
		first := min(int(from*barCells), barCells-1)
		last := max(first+1, int(math.Round(to*barCells)))
		bar = strings.Repeat("░", first) + strings.Repeat("█", last-first) + strings.Repeat("░", barCells-last)
		// A running task's time would stand still between edits, so it is left out.
		if t.Status.Ended() {
			took = escape(report.Duration(t.Elapsed(now)), maxName)
		}
	}
	line := icon(t.Status) + " `" + bar + "` " + dotted(prose(t.Name, maxName), took, prose(oneLine(t.Detail), 200))
	if len(t.Figures) > 0 {
		figures := each(t.Figures, func(f report.Figure) string { return f.Name + " " + f.Value.String() })
		line += "\n        " + prose(strings.Join(figures, ", "), 400)
	}
	if len(t.Warnings) > 0 {
		line += "\n        ⚠️ " + prose(oneLine(strings.Join(t.Warnings, "; ")), maxSentence)
	}
	return line
}

// AltText makes a picture's description fit.
func AltText(text string) string { return escape(text, maxFallback) }
