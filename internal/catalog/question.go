package catalog

import "slices"

// Compact returns the question with each name once, in order.
func (q Question) Compact() Question {
	once := func(names []string) []string { return slices.Compact(slices.Sorted(slices.Values(names))) }
	return Question{Tables: once(q.Tables), Functions: once(q.Functions)}
}
