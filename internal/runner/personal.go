package runner

import (
	"context"
	"time"

	"medallion-bot/internal/dag"
	"medallion-bot/internal/engine"
	"medallion-bot/internal/pii"
	"medallion-bot/internal/store"
	"medallion-bot/internal/tables"
	"medallion-bot/internal/task"
	"medallion-bot/internal/words"
)

// personal is what an attempt has to do with personal columns. Most attempts have none, and pay nothing.
type personal struct {
	pii.Task
	asOf    time.Time // edits to job files before this count
	tags    *pii.Tags
	written map[tables.ID][]string // nil until it is worked out
}

// tagsLag is how long a run may miss an edit that was made after its request. Without it, each task would list the whole jobs folder.
const tagsLag = time.Second

// personalOf is nil for a task that shows nothing, and that writes nothing or runs where no column has been tagged.
func (s *Step) personalOf(l *live, i int) *personal {
	spec := l.Job.Tasks[i]
	writes := len(l.footprint.Tasks[i].Writes) > 0 && !l.Run.Tasks[i].CheckOnly
	if spec.Publishes || spec.Measures || writes && (spec.PII != nil || !store.PersonalWrites.Empty(s.Tx)) {
		p := &personal{Task: pii.TaskOf(l.footprint, s.Ledger(), i), asOf: s.Now.Add(-tagsLag)}
		if l.Run.CreatedAt.After(p.asOf) {
			p.asOf = l.Run.CreatedAt
		}
		return p
	}
	return nil
}

// readTags comes before the task's first statement, so that its writes are recorded as personal even if it then fails.
func (a *attempt) readTags() error {
	p := a.personal
	if p == nil {
		return nil
	}
	if err := a.runner.Store.View(func(tx *store.Tx) error { p.tags = a.runner.Tags(tx, p.asOf); return nil }); err != nil {
		return err
	}
	p.written = p.Written(p.tags, pii.AskNothing)
	return nil
}

func (a *attempt) ask(ctx context.Context) engine.Ask {
	return func(sql string, keep int) (engine.Result, error) {
		return a.session.Exec(ctx, engine.Statement{SQL: sql, KeepRows: keep})
	}
}

// screen refuses an outcome that would show everyone a personal column.
func (a *attempt) screen(ctx context.Context, outcome task.Outcome) error {
	var shown []string
	if outcome.Post != nil {
		shown = outcome.Post.Columns
	} else if a.spec.Measures {
		shown = words.Each(outcome.Figures, func(f dag.Figure) string { return f.Name })
	}
	if len(shown) == 0 {
		return nil
	}
	if refusal := a.personal.Screen(a.personal.tags, a.ask(ctx)).Refusal(shown); refusal != "" {
		return engine.Errorf(engine.SQLError, "%s", refusal)
	}
	return nil
}

// tagInEngine only warns when it fails: the task's work is committed, and the bot masks those columns all the same.
func (a *attempt) tagInEngine(ctx context.Context) {
	tagger, tags := a.runner.Config.Datasources[a.spec.Datasource].Settings.Flavour().(engine.Tagger)
	if !tags {
		return
	}
	for _, id := range a.personal.Reach.Writes {
		if columns := a.personal.written[id]; len(columns) > 0 {
			if err := tagger.TagPersonal(a.spec.Spell(id.Name, a.spec.Datasource), words.Union(columns, pii.WholeRecords), a.ask(ctx)); err != nil {
				a.runner.Log.Warn("personal columns were not marked", "table", id.Name, "error", a.runner.Config.Redact(err.Error()))
				a.result.Warnings = append(a.result.Warnings, "The engine would not mark the personal columns of "+id.Name+". The bot's log says why.")
			}
		}
	}
}

// recordPersonal keeps the tags of an attempt's writes. A write that leaves none of the earlier rows also ends other jobs' tags.
func (s *Step) recordPersonal(a *attempt) {
	if a.personal == nil {
		return
	}
	for id, columns := range a.personal.written {
		key := store.Within(id.Key(), a.job.Name)
		before, _ := store.PersonalWrites.Get(s.Tx, key)
		if before.Version == a.job.Version || a.run.Run.Tasks[a.task].Status != dag.Completed {
			columns = words.Union(columns, before.Columns)
		}
		if s.Ledger().Entry(id).Replaced.Step == s.Step() && a.run.Run.Tasks[a.task].Status == dag.Completed {
			store.PersonalWrites.DeleteAll(s.Tx, store.Within(id.Key(), ""))
		}
		if len(columns) == 0 {
			store.PersonalWrites.Delete(s.Tx, key)
		} else {
			store.PersonalWrites.Put(s.Tx, key, store.PersonalWrite{Table: id, Job: a.job.Name, Version: a.job.Version, Columns: columns})
		}
	}
}
