package view

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"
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
var urgency = []State{Failed, Running, Cancelled, Warning, Queued, Pending, Completed, Skipped}

// Choose picks at most so many bars: the most urgent, and of those the slowest. They keep their order. rest is a Tally of the others.
func (t Timeline) Choose(most int, now time.Time) (shown []*Bar, rest string) {
	type ranked struct {
		index, urgency int
		took           time.Duration
	}
	order := make([]ranked, len(t.Bars))
	for i := range t.Bars {
		b := &t.Bars[i]
		state := b.Sign()
		if state == Cancelled && b.Start.IsZero() {
			state = Skipped
		}
		order[i] = ranked{i, slices.Index(urgency, state), b.Elapsed(now)}
	}
	if most = max(0, most); len(order) > most {
		slices.SortFunc(order, func(a, b ranked) int {
			return cmp.Or(a.urgency-b.urgency, cmp.Compare(b.took, a.took), a.index-b.index)
		})
		hidden := map[State]int{}
		for _, r := range order[most:] {
			hidden[t.Bars[r.index].State]++
		}
		order, rest = order[:most], tally(hidden)
		slices.SortFunc(order, func(a, b ranked) int { return a.index - b.index })
	}
	for _, r := range order {
		shown = append(shown, &t.Bars[r.index])
	}
	return shown, rest
}

// Tally reads "1 failed, 180 completed, 6 skipped".
func (t Timeline) Tally() string {
	_, all := t.Choose(0, t.Start)
	return all
}

func tally(counts map[State]int) string {
	return strings.Join(words.Each(inOrder(counts, urgency), func(c Count) string { return fmt.Sprintf("%d %s", c.N, c.State) }), ", ")
}
