package trigger

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"medallion-bot/internal/dispatch"
	"medallion-bot/internal/job"
	"medallion-bot/internal/store"
	"medallion-bot/internal/tables"
)

const longestLookup = time.Minute

// tableWatcher compares each table's last write in the ledger with the last that it fired for.
type tableWatcher struct {
	follower
	askedAt map[question]uint64 // the last step before each was answered
}

type question struct{ datasource, name string }

func (w *tableWatcher) Tick(ctx context.Context, now time.Time) (time.Time, error) {
	return now.Add(recheck), w.each(ctx, func(j *job.Job) error {
		err := w.lookUp(ctx, j)
		return errors.Join(err, w.commitFor(ctx, j, func(c dispatch.Commit) error { return w.fire(c, j, now) }))
	})
}

func (w *tableWatcher) datasourcesOf(t watchedTable) []string {
	if t.datasource != "" {
		return []string{t.datasource}
	}
	return slices.Sorted(maps.Keys(w.Config().Datasources))
}

// lookUp asks what the names mean, since no job need spell them as the trigger does, and again when one may have become a view.
// It waits for a write to that database, so an idle trigger keeps no warehouse awake.
func (w *tableWatcher) lookUp(ctx context.Context, j *job.Job) error {
	var step uint64
	unsure := map[string][]string{}
	err := w.View(func(tx *store.Tx) error {
		ledger, all := tx.Ledger(), tablesOf(j)
		place, _ := w.place(tx, j, all.keys())
		step = tx.LastStep()
		for _, t := range all.list {
			for _, datasource := range w.datasourcesOf(t) {
				id, _ := tables.Identify(ledger, datasource, t.name)
				if at, asked := w.askedAt[question{datasource, t.name}]; asked && !id.Provisional() && ledger.Entry(id).Changed.Step <= at {
					continue
				}
				// One that the trigger names may never have been asked, and share its tables with another.
				database := ledger.Database(datasource)
				if (database != "" || t.datasource != "") && changedSince(ledger, database, place.Through[t.key()]) {
					unsure[datasource] = append(unsure[datasource], t.name)
				}
			}
		}
		return nil
	})
	ctx, cancel := context.WithTimeout(ctx, longestLookup)
	defer cancel()
	for datasource, names := range unsure {
		if failure := w.Lookup(ctx, datasource, slices.Clone(names)); failure != nil {
			w.log.Debug("a table trigger goes by what its names last meant", "job", j.Name, "datasource", datasource, "error", failure)
			continue
		}
		for _, name := range names {
			w.askedAt[question{datasource, name}] = step
		}
	}
	return err
}

func changedSince(ledger store.Ledger, database string, step uint64) bool {
	for e := range ledger.Entries(database) {
		if e.Changed.Step > step {
			return true
		}
	}
	return false
}

// entriesOf finds what a name stands for: a table, or a view and the tables under it.
func (w *tableWatcher) entriesOf(ledger store.Ledger, t watchedTable) (entries []tables.Entry) {
	for _, datasource := range w.datasourcesOf(t) {
		id, table := tables.Identify(ledger, datasource, t.name)
		entries = append(entries, ledger.Entry(id))
		for _, name := range table.Query.Reads {
			if table.View {
				entries = append(entries, ledger.Entry(tables.ID{Database: id.Database, Name: name}))
			}
		}
	}
	return entries
}

// fire starts one run for all the tables that are ready. It waits while a run that wrote one has more of them to write or check.
func (w *tableWatcher) fire(c dispatch.Commit, j *job.Job, now time.Time) error {
	all, key := tablesOf(j), store.Within(tableType, j.Name)
	place, edited := w.place(c.Tx, j, all.keys())
	if edited {
		store.Places.Put(c.Tx, key, place)
	}
	var watched, written []tables.Entry
	for _, t := range all.list {
		entries, through := w.entriesOf(c.Ledger(), t), place.Through[t.key()]
		watched = append(watched, entries...)
		if slices.ContainsFunc(entries, func(e tables.Entry) bool {
			return e.State().HoldsUp() || e.Changed.Step > through && e.State() != tables.OK
		}) {
			continue
		}
		for _, e := range entries {
			if e.Changed.Step > through {
				written, place.Through[t.key()] = append(written, e), max(place.Through[t.key()], e.Changed.Step)
			}
		}
	}
	if written == nil || slices.ContainsFunc(written, func(e tables.Entry) bool {
		return slices.ContainsFunc(watched, func(other tables.Entry) bool { return c.Owes(e.Changed.Run, other) })
	}) {
		return nil
	}
	last := slices.MaxFunc(written, func(a, b tables.Entry) int { return cmp.Compare(a.Changed.Step, b.Changed.Step) })
	run := runToday(j, now)
	if writer := c.Header(last.Changed.Run); writer != nil {
		run.Chain = writer.Chain
	}
	run.Chain = append(run.Chain, last.Changed.Job)
	cause := fmt.Sprintf("run %d of %s wrote %s", last.Changed.Run, last.Changed.Job, last.Name)
	run.Note("It started because " + cause + ".")
	if err := newStarter(c, tableType, j).start(run, cause, "because "+cause); err != nil {
		return err
	}
	store.Places.Put(c.Tx, key, place)
	return nil
}
