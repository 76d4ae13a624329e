package report

import (
	"maps"
	"slices"
	"strings"
	"time"

	"medallion-bot/internal/sqltext"
)

// Elapsed is how long the run took, or has taken so far.
func (r *Run) Elapsed(now time.Time) time.Duration { return r.period().Elapsed(now) }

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
