package runner

import (
	"cmp"
	"slices"

	"medallion-bot/internal/dag"
	"medallion-bot/internal/job"
	"medallion-bot/internal/store"
	"medallion-bot/internal/tables"
)

// deriveLedger plays the history of a store of format 1 through today's rules, for the ledger and the slices.
// No engine is asked, so its tables have provisional identities until each datasource is next used.
func (s *Step) deriveLedger(restore func(*dag.Run) (*job.Job, error)) {
	var ids []uint64
	for _, status := range []dag.Status{dag.Completed, dag.Failed, dag.Cancelled, dag.Running, dag.Queued} {
		ids = append(ids, s.RunIDs(status)...)
	}
	slices.Sort(ids)
	// A day whose run has been pruned stays as it is, and stands for the job's default parameters.
	kept := map[string]dag.Day{}
	for key, day := range store.Days.All(s.Tx, "") {
		if s.Header(day.Run) != nil {
			kept[key] = day
		}
	}
	for key := range kept {
		store.Days.Delete(s.Tx, key)
	}
	footprints := map[*job.Job]*tables.Footprint{}
	for _, id := range ids {
		run := s.Run(id)
		run.AsWritten = true
		j, err := restore(run)
		if err == nil {
			if footprints[j] == nil {
				footprints[j] = tables.NewFootprint(j, s.Ledger())
			}
			s.replay(footprints[j], run)
		}
		if !run.Status.Ended() {
			s.UpdateRun(run, run.Status, dag.Changes{Header: true})
		} else if day := kept[store.Within(run.Job, run.Day)]; day.Run == id {
			day.Parameters = run.Slice()
			store.Days.Put(s.Tx, store.SliceKey(run.Job, run.Day, day.Parameters), day)
		} else if err == nil {
			s.rememberDay(footprints[j], run)
		}
	}
}

func (s *Step) replay(f *tables.Footprint, run *dag.Run) {
	if dates := f.Job.DateParameters(); len(dates) == 1 {
		run.DateParameter = dates[0]
	} else if b, found := store.Backfills.Get(s.Tx, store.Key(run.Backfill)); found {
		run.DateParameter = b.DateParameter
	}
	var ended []int
	for i := range run.Tasks {
		if t := &run.Tasks[i]; t.StartStep != 0 && !t.Attempting() {
			ended = append(ended, i)
		}
	}
	slices.SortStableFunc(ended, func(a, b int) int { return cmp.Compare(run.Tasks[a].EndStep, run.Tasks[b].EndStep) })
	recorder := tables.Recorder{Footprint: f, Ledger: s.Ledger(), Run: run}
	for _, i := range ended {
		recorder.Now = dag.Instant{Time: run.Tasks[i].FinishedAt, Step: run.Tasks[i].EndStep}
		recorder.Attempt(i)
	}
	for i := range run.Tasks {
		if run.Tasks[i].SkipReason == dag.Condition {
			recorder.Skip(i)
		}
	}
	if run.Status.Ended() {
		recorder.End()
	}
}
