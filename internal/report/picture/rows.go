package picture

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"medallion-bot/internal/report"
)

// maxRows keeps the picture about as tall as a phone's screen.
const maxRows = 14

// urgency orders the states by how much a reader needs to see them.
var urgency = []report.Status{report.Failed, report.Running, report.Cancelled, report.Completed, report.Skipped, report.Queued, report.Waiting}

// choose keeps the failed tasks and then the slowest, in the job's order, and returns the rest apart.
func choose(run *report.Run, now time.Time) (shown, rest []*report.Task) {
	ranked := make([]int, len(run.Tasks))
	for i := range ranked {
		ranked[i] = i
	}
	slices.SortStableFunc(ranked, func(i, j int) int {
		a, b := &run.Tasks[i], &run.Tasks[j]
		return cmp.Or(slices.Index(urgency, a.Status)-slices.Index(urgency, b.Status), cmp.Compare(b.Elapsed(now), a.Elapsed(now)))
	})
	kept := min(len(ranked), maxRows)
	slices.Sort(ranked[:kept])
	tasks := make([]*report.Task, len(ranked))
	for n, i := range ranked {
		tasks[n] = &run.Tasks[i]
	}
	return tasks[:kept], tasks[kept:]
}

// tally reads "1 failed, 180 completed, 6 skipped".
func tally(tasks []*report.Task) string {
	counts := map[report.Status]int{}
	for _, task := range tasks {
		counts[task.Status]++
	}
	var parts []string
	for _, status := range urgency {
		if counts[status] > 0 {
			parts = append(parts, fmt.Sprintf("%d %s", counts[status], status))
		}
	}
	return strings.Join(parts, ", ")
}

// state is a task's state in words, with its duration if it ran.
func state(task *report.Task, now time.Time) string {
	if task.StartedAt.IsZero() {
		return string(task.Status)
	}
	return string(task.Status) + " · " + report.Duration(task.Elapsed(now))
}

// maxAltText is Slack's limit for an uploaded file's alt text.
const maxAltText = 1000

func describe(run *report.Run, shown, rest []*report.Task, now time.Time) string {
	text := fmt.Sprintf("Timeline of run %s of %s. %s.", run.ID, clip(run.Job, 100), clip(run.Summary, 150))
	if run.Failure != nil {
		text += " " + strings.TrimSuffix(clip(run.Failure.Message, 300), ".") + "."
	}
	if len(shown) > 0 {
		text += " Tasks: " + tally(slices.Concat(shown, rest)) + "."
	}
	for _, task := range shown {
		text += fmt.Sprintf(" %s: %s.", clip(task.Name, 60), strings.Replace(state(task, now), " ·", ",", 1))
	}
	return clip(text, maxAltText)
}

// clip puts text on one line of at most limit characters.
func clip(text string, limit int) string {
	runes := []rune(strings.Join(strings.Fields(text), " "))
	if len(runes) > limit {
		runes = append(runes[:limit-1], '…')
	}
	return string(runes)
}
