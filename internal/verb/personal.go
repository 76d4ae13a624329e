package verb

import (
	"slices"
	"sync"
	"sync/atomic"

	"medallion-bot/internal/job"
	"medallion-bot/internal/pii"
	"medallion-bot/internal/store"
	"medallion-bot/internal/tables"
	"medallion-bot/internal/words"
)

// spreadTags is a graph's tags, for one edition of the recorded writes.
type spreadTags struct {
	sync.Mutex
	edition uint64
	tags    *pii.Tags
}

// lastTags spares the next graph the SQL of the jobs that have not changed.
var lastTags atomic.Pointer[pii.Tags]

// Tags returns the personal columns of every table, by the job files as they are now and by what earlier versions of them wrote.
func Tags(tx *store.Tx, jobs []*job.Job) *pii.Tags {
	declares := func(j *job.Job) bool {
		return slices.ContainsFunc(j.Tasks, func(t *job.Task) bool { return t.PII != nil })
	}
	if store.PersonalWrites.Empty(tx) && !slices.ContainsFunc(jobs, declares) {
		return nil
	}
	return graphOf(jobs, tx.Ledger()).tags(tx)
}

func (g *graph) tags(tx *store.Tx) *pii.Tags {
	edition := store.PersonalWrites.Edition(tx)
	g.spread.Lock()
	defer g.spread.Unlock()
	if g.spread.tags != nil && g.spread.edition == edition {
		return g.spread.tags
	}
	var flows []pii.Flow
	versions := map[string]string{}
	for _, j := range g.jobs {
		versions[j.Name] = j.Version
		var footprint *tables.Footprint
		if slices.ContainsFunc(j.Tasks, func(t *job.Task) bool { return len(t.Uses.Tasks) > 0 }) {
			footprint = tables.NewFootprint(j, tx.Ledger())
		}
		for _, t := range g.uses[j] {
			if t.writes {
				flows = append(flows, pii.Flow{Footprint: footprint, Task: t.task, Table: t.table, From: t.from})
			}
		}
	}
	for view, under := range tx.Ledger().Views() {
		flows = append(flows, pii.Flow{Table: view, From: under})
	}
	written := map[tables.ID][]string{}
	for _, w := range store.PersonalWrites.All(tx, "") {
		if versions[w.Job] != w.Version {
			written[w.Table] = words.Union(written[w.Table], w.Columns)
		}
	}
	g.spread.edition, g.spread.tags = edition, pii.Spread(flows, written, lastTags.Load())
	lastTags.Store(g.spread.tags)
	return g.spread.tags
}
