package view

import (
	"cmp"
	"math"
	"slices"
	"time"

	"medallion-bot/internal/words"
)

// Period is when something ran. Start is zero until it starts, and End until it ends.
type Period struct {
	Start, End time.Time `json:",omitzero"`
}

// Elapsed is how long it took, or has taken so far.
func (p Period) Elapsed(now time.Time) time.Duration {
	if p.Start.IsZero() {
		return 0
	}
	if !p.End.IsZero() {
		now = p.End
	}
	return max(0, now.Sub(p.Start))
}

// Took writes Elapsed, or nothing for what never started.
func (p Period) Took(now time.Time) string {
	if p.Start.IsZero() {
		return ""
	}
	return words.Duration(p.Elapsed(now))
}

// Timeline is tasks as bars on one time axis. It holds times and not lengths, so a renderer can move it on by itself.
type Timeline struct {
	Period
	Bars []Bar
}

// Bar is one task of a timeline.
type Bar struct {
	Period
	Name   string
	State  State
	Detail string `json:",omitempty"` // a few words: "249 inserted"
	Tag    string `json:",omitempty"` // what kind of task it is: "gate"
	Warned bool   `json:",omitempty"`
	Notes  Line   `json:",omitempty"` // in a chat message, each part is a line under the bar
	Inside View   `json:",omitempty"` // on a page, what the bar opens to
	Open   bool   `json:",omitempty"` // it is in trouble, so the page opens it unasked
}

// Sign is the state whose sign the bar gets.
func (b *Bar) Sign() State {
	if b.Warned && b.State == Completed {
		return Warning
	}
	return b.State
}

// Place puts a bar on the axis, as fractions from 0 to 1. ok is false for one that never started.
func (t Timeline) Place(b *Bar, now time.Time) (from, to float64, ok bool) {
	if b.Start.IsZero() {
		return 0, 0, false
	}
	total := float64(max(t.Elapsed(now), 1))
	from = min(1, max(0, float64(b.Start.Sub(t.Start))/total))
	return from, min(1, from+float64(b.Elapsed(now))/total), true
}

// Cells shares out an axis of so many characters. A bar that started gets at least one.
func (t Timeline) Cells(b *Bar, now time.Time, cells int) (before, filled, after int) {
	from, to, ok := t.Place(b, now)
	if !ok {
		return cells, 0, 0
	}
	before = min(cells-1, int(math.Round(from*float64(cells))))
	filled = max(1, int(math.Round(to*float64(cells)))-before)
	return before, filled, cells - before - filled
}

// urgency orders states by how much a reader needs to see them.
var urgency = []State{Failed, Waiting, Running, Cancelled, Warning, Queued, Pending, Completed, Skipped}

// Choose picks at most so many bars: the most urgent, and of those the slowest. They keep their order. rest counts the others.
func (t Timeline) Choose(most int, now time.Time) (shown []*Bar, rest string) {
	type ranked struct {
		index, urgency int
		took           time.Duration
	}
	compare := func(a, b ranked) int {
		return cmp.Or(a.urgency-b.urgency, cmp.Compare(b.took, a.took), a.index-b.index)
	}
	// Only the best so far are kept in order, so most bars of a large run cost one comparison.
	var best []ranked
	hidden := map[State]int{}
	for i := range t.Bars {
		b := &t.Bars[i]
		hidden[b.State]++
		state := b.Sign()
		if state == Cancelled && b.Start.IsZero() {
			state = Skipped
		}
		r := ranked{i, slices.Index(urgency, state), b.Elapsed(now)}
		if len(best) < most || most > 0 && compare(r, best[most-1]) < 0 {
			at, _ := slices.BinarySearchFunc(best, r, compare)
			best = slices.Insert(best[:min(len(best), most-1)], at, r)
		}
	}
	slices.SortFunc(best, func(a, b ranked) int { return a.index - b.index })
	for _, r := range best {
		shown = append(shown, &t.Bars[r.index])
		hidden[t.Bars[r.index].State]--
	}
	return shown, newTally(hidden, urgency).String()
}
