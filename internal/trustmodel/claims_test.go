package trustmodel

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"medallion-bot/internal/dispatch"
	"medallion-bot/internal/report"
	"medallion-bot/internal/tables"
	"medallion-bot/internal/words"
)

func (h *history) ledger() []tables.Entry {
	return h.bot.Ledger()
}

// judgeLedger holds the ledger to the rows, while nothing runs.
func (h *history) judgeLedger() {
	entries := h.ledger()
	for _, t := range h.tables[1:] {
		var e tables.Entry
		for _, other := range entries {
			if strings.HasSuffix(other.Name, "w."+t.name) && !other.Provisional() {
				if e.Name != "" {
					h.fail("the ledger has %s twice, as %v and %v", t.name, e.ID, other.ID)
				}
				e = other
			}
		}
		if e.State().HoldsUp() {
			continue
		}
		for trail := range t.rejected {
			h.fail("the ledger calls %s %s, and it holds the bad row %s", t.name, e.State(), trail)
		}
		for gap := range t.emptied {
			h.fail("the ledger calls %s %s, and %s removed %v from it without putting it back", t.name, e.State(), gap.job.name, gap.slice)
		}
		if t.writers != nil && !slices.Contains(t.writers, fmt.Sprint(e.Written.Run)) {
			h.fail("the ledger says that run %d last wrote %s, and it was run %s", e.Written.Run, t.name, t.writers[0])
		}
	}
}

// calendar is what `days` says of each of a job's slices.
func (h *history) calendar(j *job, each func(slice, report.Day)) {
	all := []string{""}
	if j.regional {
		all = regions
	}
	for _, region := range all {
		text := fmt.Sprintf("days %s from %s to %s%s", j.name, days[0], days[len(days)-1], words.If(j.regional, " with region = "+region))
		reply := h.bot.Dispatcher.Handle(context.Background(), dispatch.Request{Caller: admin, Text: text})
		if report.ResultOf[report.DaysResult](reply).Days == nil {
			h.fail("%s: %s", text, reply.Text)
		}
		for _, day := range report.ResultOf[report.DaysResult](reply).Days.Days {
			each(slice{day.Day, region}, day)
		}
	}
}

// judgeDays holds `days` to the rows, while nothing runs.
func (h *history) judgeDays(j *job) {
	h.calendar(j, func(s slice, day report.Day) {
		lie := func(format string, args ...any) {
			h.fail("rule 9: `days %s` calls %v %s, by run %s, and %s", j.name, s, day.State, day.Run, fmt.Sprintf(format, args...))
		}
		switch last := h.lastToLoad(j, s); day.State {
		case report.DayRunning, report.DayPending:
			lie("nothing runs")
		case report.DayMissing, report.DayFailed, report.DayCancelled:
			if last != nil && last.Status == "completed" {
				lie("run %s loaded it last", last.ID)
			}
		case report.DayLoaded, report.DayEmpty, report.DayUnchecked:
			for _, hop := range j.hops {
				if hop.style != rebuild && !hop.to.loaded[cleared{j, s}] && h.run(day.Run).origin.selected == nil {
					lie("%s never got its rows", hop.to.name)
				}
				if hop.to.emptied[cleared{j, s}] && last != nil && last.ID != day.Run && last.FinishedAt.After(h.run(day.Run).FinishedAt) {
					lie("run %s has since removed its rows from %s", last.ID, hop.to.name)
				}
				for _, r := range hop.to.rows {
					if day.State != report.DayUnchecked && hop.to.rejected[r.trail] == j && s.has(r.slice) && h.run(r.run()).origin == h.run(day.Run).origin {
						lie("that left the bad row %s", r.trail)
					}
				}
			}
		}
	})
}

// lastToLoad returns the last run to end that was to load a slice, and sent something.
func (h *history) lastToLoad(j *job, s slice) (last *run) {
	for _, r := range h.runs {
		sent := slices.ContainsFunc(r.Tasks, func(t report.Task) bool { return t.Attempts > 0 })
		if r.job == j && r.slice == s && r.LoadsDay && sent && !isLive(r.Run) && (last == nil || !r.FinishedAt.Before(last.FinishedAt)) {
			last = r
		}
	}
	return last
}

// loadedMeanwhile returns the run that loaded a slice after a back-fill was asked for, and before that came to it.
func (h *history) loadedMeanwhile(r *run) *run {
	if !r.resumed {
		return nil
	}
	h.runsThat(isLive)
	backfill, _ := h.bot.Dispatcher.Backfill(admin, r.Backfill)
	by := h.lastToLoad(r.job, r.slice)
	if by == nil || by.Status != "completed" || by.Backfill == r.Backfill || by.FinishedAt.Before(backfill.CreatedAt) || !by.FinishedAt.Before(r.StartedAt) {
		return nil
	}
	return by
}

// heal shows that being safe is no nuisance: with the bad rows fixed and the runs at fault reloaded, every job completes.
func (h *history) heal() {
	for _, j := range h.jobs {
		h.judgeDays(j)
	}
	h.troubled = false
	h.tell("every bad row is mended")
	for _, t := range h.where(func(t *table) bool { return slices.ContainsFunc(t.rows, func(r row) bool { return r.bad }) }) {
		h.sql("UPDATE w.%s SET amount = 1", t.name)
		t.rows, t.rejected = h.read(t), nil
	}
	// A repair may be held up by a table that a later one sets right.
	for round := 0; ; round++ {
		atFault := h.atFault()
		if len(atFault) == 0 {
			break
		}
		if round > len(h.tables)+1 {
			h.fail("reloading the runs at fault, now %v, does not set things right: %+v", atFault, h.doubts())
		}
		for _, r := range h.runs {
			if slices.Contains(atFault, r.ID) {
				h.reload(r)
				h.finish()
				atFault = h.atFault()
			}
		}
	}
	for _, j := range h.jobs {
		started := h.ask(fmt.Sprintf("run %s with day = %s", j.name, pick(h.dice, days...))).Run
		if h.finish(); h.run(started.ID).Status != "completed" {
			h.fail("with all repaired, run %s: %s", started.ID, h.run(started.ID).outcome())
		}
	}
	if doubts := h.doubts(); len(doubts) > 0 {
		h.fail("every job has completed, and tables are still held up: %+v", doubts)
	}
}

// reload does as the bot says: a back-fill that was started over is taken up where its successor stopped.
func (h *history) reload(r *run) {
	if h.ask("reload "+r.ID).Outcome != report.Refused || r.Backfill == "" {
		return
	}
	latest := r.Backfill
	for next := latest; next != ""; {
		backfill, _ := h.bot.Dispatcher.Backfill(admin, next)
		latest, next = next, backfill.RerunAs
	}
	h.ask("reload " + latest)
}

func (h *history) doubts() map[string][]tables.Doubt {
	found := map[string][]tables.Doubt{}
	for _, e := range h.ledger() {
		if e.State().HoldsUp() {
			found[e.Name] = slices.DeleteFunc(e.Doubts, func(d tables.Doubt) bool { return !d.State.HoldsUp() })
		}
	}
	return found
}

// atFault lists the runs that the ledger blames for a hold.
func (h *history) atFault() (ids []string) {
	for _, doubts := range h.doubts() {
		for _, d := range doubts {
			ids = append(ids, fmt.Sprint(d.Run))
		}
	}
	return ids
}
