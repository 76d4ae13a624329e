package trigger

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"medallion-bot/internal/catalog"
	"medallion-bot/internal/dispatch"
	"medallion-bot/internal/job"
	"medallion-bot/internal/runner"
	"medallion-bot/internal/store"
	"medallion-bot/internal/tables"
	"medallion-bot/internal/trigger/watch"
	"medallion-bot/internal/verb"
	"medallion-bot/internal/words"
	"medallion-bot/internal/yamlfile"
)

const tableType = "table"

var tableKind = watch.Kind{
	Name: tableType,
	Keys: func() job.TriggerKeys { return &tableKeys{} },
	Watch: func(b watch.Bot) watch.Watcher {
		return &tableWatcher{follower{Bot: b, kind: tableType}, map[question]uint64{}}
	},
	OnRunEnd: true, // `accept` wakes every watcher
}

type tableKeys struct {
	yamlfile.Keys
	Type       string          `yaml:"type" required:"true"`
	Tables     []yamlfile.Text `yaml:"tables" required:"true" doc:"It fires once a job has written any of them, and that is ok."`
	Datasource yamlfile.Text   `yaml:"datasource" doc:"Where the tables are. Any datasource, when left out."`
}

func (keys *tableKeys) Read(r job.TriggerReader) job.Trigger {
	r.NeedsDefaults(keys.Node, "A table trigger")
	datasource := keys.Datasource.Value
	if _, known := r.Env.Datasources[datasource]; keys.Datasource.Node != nil && !known && !r.Restoring {
		hint := r.Hint(datasource, slices.Sorted(maps.Keys(r.Env.Datasources)))
		r.Fault(keys.Datasource.Node, "There is no datasource %q in bot.yaml.%s", datasource, hint)
	}
	all := watch.Of[watchedTables](r.Job)
	for _, source := range namesWithinLimit(r, keys.Keys, "tables", keys.Tables) {
		if name := r.Table(source); name != "" {
			all.list = append(all.list, watchedTable{datasource, name, source.Node.Line})
		}
	}
	return all
}

type watchedTable struct {
	datasource string // "" for any
	name       string
	line       int
}

func (t watchedTable) key() string { return t.datasource + ":" + t.name }

type watchedTables struct {
	watch.Untimed
	list []watchedTable
}

var _ interface {
	verb.Switched
	job.Follower
} = watchedTables{}

func (all watchedTables) Words() string {
	return "When " + strings.Join(words.Each(all.list, func(t watchedTable) string { return t.name }), " or ") + " is written and ok"
}

func (all watchedTables) keys() []string { return words.Each(all.list, watchedTable.key) }

func (all watchedTables) Begin(s *runner.Step, j *job.Job) { beginPlace(s, tableType, j, all.keys()) }

func (all watchedTables) Follows(_ *job.Job, others job.Others) (links []job.Link, _ job.Problems) {
	for _, table := range all.list {
		for _, other := range others.MayWrite(table.name) {
			if slices.ContainsFunc(other.Tasks, table.plainlyWrittenBy) {
				links = append(links, job.Link{From: other, Line: table.line, Table: table.name})
			}
		}
	}
	return links, nil
}

// plainlyWrittenBy goes by text, since no engine is asked at load. A bare name is not taken for one with a schema.
func (t watchedTable) plainlyWrittenBy(spec *job.Task) bool {
	endsIn := func(name, short string) bool { return strings.Contains(short, ".") && catalog.EndsIn(name, short) }
	return (t.datasource == "" || t.datasource == spec.Datasource) &&
		slices.ContainsFunc(spec.Writes, func(name string) bool { return name == t.name || endsIn(name, t.name) || endsIn(t.name, name) })
}

const longestLookup = time.Minute

// tableWatcher compares each table's last write in the ledger with the last that it fired for.
type tableWatcher struct {
	follower
	askedAt map[question]uint64 // the last step before each was answered
}

type question struct{ datasource, name string }

func (w *tableWatcher) Tick(ctx context.Context, now time.Time) (time.Time, error) {
	return w.withJobs(ctx, now, func(jobs []*job.Job) error {
		err := w.lookUp(ctx, jobs)
		return errors.Join(err, w.CommitFor(ctx, jobs, func(c dispatch.Commit, j *job.Job) error { return w.fire(c, j, now) }))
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
func (w *tableWatcher) lookUp(ctx context.Context, jobs []*job.Job) error {
	var step uint64
	unsure := map[string][]string{}
	err := w.View(func(tx *store.Tx) error {
		ledger, lastWrites := tx.Ledger(), map[string]uint64{}
		step = tx.LastStep()
		for _, j := range jobs {
			all := watch.Of[watchedTables](j)
			for _, t := range all.list {
				for _, datasource := range w.datasourcesOf(t) {
					id, _ := tables.Identify(ledger, datasource, t.name)
					if at, asked := w.askedAt[question{datasource, t.name}]; asked && !id.Provisional() && ledger.Entry(id).Changed.Step <= at {
						continue
					}
					// One that the trigger names may never have been asked, and share its tables with another.
					database := ledger.Database(datasource)
					if database == "" && t.datasource == "" {
						continue
					}
					if _, found := lastWrites[database]; !found {
						lastWrites[database] = lastWrite(ledger, database)
					}
					if place, _ := w.place(tx, j, all.keys()); lastWrites[database] > place.Through[t.key()] {
						unsure[datasource] = append(unsure[datasource], t.name)
					}
				}
			}
		}
		return nil
	})
	ctx, cancel := context.WithTimeout(ctx, longestLookup)
	defer cancel()
	for datasource, names := range unsure {
		if failure := w.Lookup(ctx, datasource, slices.Clone(names)); failure != nil {
			w.Log.Debug("a table trigger goes by what its names last meant", "datasource", datasource, "error", failure)
			continue
		}
		for _, name := range names {
			w.askedAt[question{datasource, name}] = step
		}
	}
	return err
}

func lastWrite(ledger store.Ledger, database string) (step uint64) {
	for e := range ledger.Entries(database) {
		step = max(step, e.Changed.Step)
	}
	return step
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
	all, key := watch.Of[watchedTables](j), store.Within(tableType, j.Name)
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
	run := watch.RunToday(j, now)
	starter, writer := watch.NewStarter(c, tableType, j), c.Header(last.Changed.Run)
	if writer != nil {
		run.Chain = writer.Chain
	}
	run.Chain = append(run.Chain, last.Changed.Job)
	cause := fmt.Sprintf("run %d of %s wrote %s", last.Changed.Run, last.Changed.Job, last.Name)
	run.Note("It started because " + cause + ".")
	if !starter.Repaired(run, writer, last.Changed.Step, true) {
		if err := starter.StartOrFold(run, cause, "because "+cause); err != nil {
			return err
		}
	}
	store.Places.Put(c.Tx, key, place)
	return nil
}
