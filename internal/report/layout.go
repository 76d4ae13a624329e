package report

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"medallion-bot/internal/sqltext"
)

// Elapsed is how long the run took, or has taken so far.
func (r *Run) Elapsed(now time.Time) time.Duration { return elapsed(r.StartedAt, r.FinishedAt, now) }

// Elapsed is how long the task took, or has taken so far.
func (t *Task) Elapsed(now time.Time) time.Duration { return elapsed(t.StartedAt, t.FinishedAt, now) }

func elapsed(start, finish, now time.Time) time.Duration {
	switch {
	case start.IsZero():
		return 0
	case finish.IsZero():
		return max(0, now.Sub(start))
	default:
		return max(0, finish.Sub(start))
	}
}

// Span places a task on the run's time axis, as fractions from 0 to 1. ok is false for a task that never started.
func (r *Run) Span(t *Task, now time.Time) (from, to float64, ok bool) {
	if t.StartedAt.IsZero() {
		return 0, 0, false
	}
	total := float64(max(r.Elapsed(now), 1))
	from = min(1, max(0, float64(t.StartedAt.Sub(r.StartedAt))/total))
	return from, min(1, from+float64(t.Elapsed(now))/total), true
}

// Duration writes a length of time the way every renderer shows it.
func Duration(d time.Duration) string {
	switch {
	case d < time.Millisecond:
		return "<1 ms"
	case d < time.Second:
		return fmt.Sprintf("%d ms", d.Milliseconds())
	case d < time.Minute:
		return fmt.Sprintf("%.1f s", d.Seconds())
	case d < time.Hour:
		return fmt.Sprintf("%d min %d s", int(d.Minutes()), int(d.Seconds())%60)
	default:
		return fmt.Sprintf("%d h %d min", int(d.Hours()), int(d.Minutes())%60)
	}
}

// Moment writes a point in time, in its own zone.
func Moment(t time.Time) string { return t.Format("2006-01-02 15:04 MST") }

// Assignments writes values as "a = 1, b = x", by name.
func Assignments(values sqltext.Values) string {
	parts := make([]string, 0, len(values))
	for _, name := range slices.Sorted(maps.Keys(values)) {
		parts = append(parts, name+" = "+values[name].String())
	}
	return strings.Join(parts, ", ")
}

// String reads "lead via slack" or "schedule".
func (t Trigger) String() string {
	text := t.Type
	if t.By != "" && t.By != t.Type {
		text = t.By + " via " + t.Type
	}
	if t.ApprovedBy != "" {
		text += ", approved by " + t.ApprovedBy
	}
	return text
}

// CodeLine is what goes under a failure's headline: "USER_RAISED_EXCEPTION · SQLSTATE P0001".
func (f *Failure) CodeLine() string {
	var parts []string
	if f.Kind != "" {
		parts = append(parts, f.Kind)
	}
	if f.Code != "" {
		parts = append(parts, "SQLSTATE "+f.Code)
	}
	return strings.Join(parts, " · ")
}
