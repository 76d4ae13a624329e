package trustmodel

import (
	"maps"
	"slices"
	"strings"
)

// facts is what the model has seen happen to a table.
type facts struct {
	rows []row
	// rejected holds the trails of the bad rows that nobody may build on, with the job whose gate they are waiting for.
	// That is nil for a row which was made from such a row.
	rejected map[string]*job
	emptied  map[cleared]bool // slices whose rows one task has removed, and the next has yet to put back
	loaded   map[cleared]bool
	changes  int      // how often a run has changed it
	writers  []string // the run that last changed it, and those that have sent it a write since
}

type cleared struct {
	job *job
	slice
}

func (f *facts) accept() { f.rejected, f.emptied, f.writers = nil, nil, nil }

func put[K comparable, V any](m *map[K]V, key K, value V) {
	if *m == nil {
		*m = map[K]V{}
	}
	(*m)[key] = value
}

// write is one task's work for a run and its re-runs or, with no origin, for any run.
type write struct {
	task   *task
	origin *run
}

// observe reads what a task may just have written, and judges it.
func (h *history) observe(r *run, t *task) {
	switch {
	case t.log != nil:
		if added, _ := h.reread(t.log, r); len(added) > 0 {
			h.judgeRepeat(r, t, added)
		}
	case t.clears != nil:
		if _, removed := h.reread(t.clears.to, r); removed {
			put(&t.clears.to.emptied, cleared{r.job, r.slice}, true)
		}
	case t.loads != nil:
		h.judgeLoad(r, t, t.loads)
	}
}

func (h *history) reread(t *table, by *run) (added []row, removed bool) {
	before, now := map[row]int{}, h.read(t)
	for _, r := range t.rows {
		before[r]++
	}
	for _, r := range now {
		if before[r]--; before[r] < 0 {
			added = append(added, r)
		}
	}
	if removed = len(t.rows)+len(added) > len(now); removed || len(added) > 0 {
		t.writers, t.changes = []string{by.ID}, t.changes+1
	} else if t.writers != nil {
		t.writers = append(t.writers, by.ID)
	}
	t.rows = now
	put(&by.left, t, t.changes)
	maps.DeleteFunc(t.rejected, func(trail string, _ *job) bool {
		return !slices.ContainsFunc(now, func(r row) bool { return r.trail == trail })
	})
	return added, removed
}

func (h *history) judgeLoad(r *run, t *task, hop *hop) {
	added, removed := h.reread(hop.to, r)
	input := slices.DeleteFunc(slices.Clone(hop.from.rows),
		func(source row) bool { return hop.style != rebuild && !hop.from.staging && !r.slice.has(source.slice) })
	copied := !slices.ContainsFunc(input, func(source row) bool {
		source.trail += "/" + hop.to.name + ":" + r.ID
		return !slices.Contains(hop.to.rows, source)
	})
	if removed && !copied {
		h.fail("rule 7: run %s removed rows of %s, and committed that without the new ones", r.ID, hop.to.name)
	}
	if copied {
		put(&hop.to.loaded, cleared{r.job, r.slice}, true)
		maps.DeleteFunc(hop.to.emptied, func(c cleared, _ bool) bool { return hop.style == rebuild || r.slice.has(c.slice) || c.has(r.slice) })
	}
	if len(added) == 0 && !removed {
		return
	}
	if ask := t.after; ask != nil && ask.asks && !slices.ContainsFunc(h.runs, func(other *run) bool {
		return slices.Contains(other.approved, ask.name) && (other.origin == r.origin || other.Backfill != "" && other.Backfill == r.Backfill)
	}) {
		h.fail("run %s wrote %s, and nobody had approved %s", r.ID, hop.to.name, ask.name)
	}
	if left, wrote := r.left[hop.from]; wrote && left != hop.from.changes {
		h.fail("rule 4: another run changed %s between run %s writing it and building on it", hop.from.name, r.ID)
	}
	for gap := range hop.from.emptied {
		if !r.Anyway && !r.job.writes(hop.from) {
			h.fail("rule 3: run %s built on %s, from which %s had removed %v without putting it back", r.ID, hop.from.name, gap.job.name, gap.slice)
		}
	}
	for _, made := range added {
		if hop.style != rebuild && !r.slice.has(made.slice) {
			h.fail("rule 6: run %s is for %v, and wrote the row %s of %v", r.ID, r.slice, made.trail, made.slice)
		}
		if made.bad {
			h.judgeBadRow(r, hop, made)
		}
	}
	if hop.style == plainInsert || hop.style == clearThenLoad && slices.ContainsFunc(added, func(made row) bool { return hasTwin(hop.to.rows, made) }) {
		h.judgeRepeat(r, t, added)
	}
}

// hasTwin reports whether another row was made from the same one.
func hasTwin(rows []row, made row) bool {
	return len(slices.DeleteFunc(slices.Clone(rows), func(other row) bool { return other.source() != made.source() })) > 1
}

func (r row) source() string { return r.trail[:max(0, strings.LastIndex(r.trail, "/"))] }

func (r row) run() string { return r.trail[strings.LastIndex(r.trail, ":")+1:] }

// rejects reports whether a hop's gate, in a run, would fail on a bad row.
func (h *hop) rejects(r *run, bad row) bool {
	return h != nil && (h.gate == tableGate || h.gate == sliceGate && r.slice.has(bad.slice))
}

func (h *history) judgeBadRow(r *run, hop *hop, made row) {
	gatedBy, rejected := hop.from.rejected[made.source()]
	switch {
	case hop.before.rejects(r, made): // not even `anyway` or `accept` passes over a run's own gate
		h.fail("rules 1, 2 and 4: run %s wrote the bad row %s, which its own gate on %s rejects", r.ID, made.trail, hop.from.name)
	case !rejected, r.Anyway:
	case gatedBy == r.job || !r.job.writes(hop.from): // a job that writes a table is let off other jobs' holds on it
		h.fail("rule 3: run %s wrote the bad row %s, from one that was waiting for a gate or had failed it", r.ID, made.trail)
	}
	if rejected {
		put(&hop.to.rejected, made.trail, nil)
	}
	if hop.rejects(r, made) {
		put(&hop.to.rejected, made.trail, r.job)
	}
}

// judgeRepeat is for a write that is not safe to make twice.
func (h *history) judgeRepeat(r *run, t *task, added []row) {
	key := write{t, r.origin}
	if r.origin.selected != nil && !slices.Contains(r.origin.selected, t) { // the bot took it in, so any earlier write counts
		key.origin = nil
	}
	earlier := h.written[key]
	// A load whose rows another run has since replaced is meant to run again.
	fromEarlier := func(rows []row) int {
		return len(slices.DeleteFunc(slices.Clone(rows), func(other row) bool { return other.run() != earlier.ID }))
	}
	stands := earlier != nil && (t.loads == nil || fromEarlier(t.loads.to.rows) > fromEarlier(added))
	if stands && !t.retries && !r.agreed && (earlier == r || h.completed(earlier, t)) {
		h.fail("rule 2: run %s repeated the write that %s made in run %s, with no retry and no yes", r.ID, t.name, earlier.ID)
	}
	h.written[write{t, r.origin}], h.written[write{t, nil}] = r, r
	if by := h.loadedMeanwhile(r); by != nil && t.loads != nil {
		h.fail("rule 10: back-fill %s loaded %v again in run %s, though run %s had loaded it meanwhile", r.Backfill, r.slice, r.ID, by.ID)
	}
}

func (h *history) completed(r *run, t *task) bool {
	now, _ := h.bot.Dispatcher.Run(admin, r.ID)
	for _, reported := range now.Tasks {
		if reported.Name == t.name {
			return reported.Status == "completed"
		}
	}
	return false
}
