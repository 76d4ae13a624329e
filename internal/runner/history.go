package runner

import (
	"cmp"
	"slices"
	"time"

	"medallion-bot/internal/dag"
	"medallion-bot/internal/job"
	"medallion-bot/internal/sqltext"
	"medallion-bot/internal/store"
	"medallion-bot/internal/tables"
)

const (
	keptDurations   = 9
	fewestDurations = 3 // before a run can be called slow
)

// remember folds an ended run into what later runs and readers need, once per run instead of once per step.
func (s *Step) remember(l *live) {
	j, run := l.Job, l.Run
	for i, spec := range j.Tasks {
		mark, ran := dag.MarkOf(spec, run, &run.Tasks[i])
		if !ran {
			continue
		}
		key := store.Within(j.Name, spec.Name)
		if j.MaxConcurrentRuns > 1 || mark.BusyMicros == 0 {
			other, _ := store.Marks.Get(s.Tx, key)
			if other.Ended > mark.Ended {
				continue
			}
			// A failure says nothing of how long the task takes, and undoes no earlier run.
			mark.BusyMicros, mark.Wrote = cmp.Or(mark.BusyMicros, other.BusyMicros), mark.Wrote || other.Wrote
		}
		store.Marks.Put(s.Tx, key, mark)
	}
	run.Tables = s.recorder(l.footprint, run).End()
	run.Unblocked = Unrepaired(s.Tx, slices.DeleteFunc(run.Unblocked, func(ref dag.Ref) bool { return ref.Run == run.ID }))
	s.rememberDay(l.footprint, run)
	if run.Status == dag.Completed {
		s.rememberSuccess(l.footprint, run)
	}
}

// Unrepaired keeps those of some blocked runs that nobody has taken up since.
func Unrepaired(tx *store.Tx, blocked []dag.Ref) (open []dag.Ref) {
	for _, ref := range blocked {
		if run := tx.Header(ref.Run); run != nil && run.RerunAs == 0 && !slices.Contains(open, ref) {
			if by, _ := LoadedSince(tx, run); by == nil {
				open = append(open, ref)
			}
		}
	}
	return open
}

func (s *Step) rememberSuccess(f *tables.Footprint, run *dag.Run) {
	record, _ := store.Records.Get(s.Tx, run.Job)
	if !run.Partial() {
		record.LastSuccess = run.FinishedAt
	}
	if run.Selection == (dag.Selection{}) {
		record.LastGood, record.LastWhole = run.ID, run.FinishedAt
	}
	if run.Whole() {
		record.Durations = append(record.Durations, working(run))
		record.Durations = record.Durations[max(0, len(record.Durations)-keptDurations):]
	}
	s.closeDays(&record, f, run)
	store.Records.Put(s.Tx, run.Job, record)
}

// working is how long a run took, less its waits for people and for its warehouse. Tasks wait for that side by side, so the longest counts.
func working(run *dag.Run) time.Duration {
	var waited time.Duration
	for i := range run.Tasks {
		waited = max(waited, run.Tasks[i].Waited)
	}
	return run.FinishedAt.Sub(run.StartedAt) - waited - run.Extended
}

// usualDuration is the median of the job's last whole runs.
func usualDuration(tx *store.Tx, run *dag.Run) time.Duration {
	record, _ := store.Records.Get(tx, run.Job)
	if len(record.Durations) < fewestDurations {
		return 0
	}
	slices.Sort(record.Durations)
	return record.Durations[len(record.Durations)/2]
}

// history is a job's dag.History. It reads each earlier run once.
type history struct {
	tx   *store.Tx
	job  string
	runs map[uint64]*dag.Run
}

func (h history) Mark(task string) dag.Mark {
	mark, _ := store.Marks.Get(h.tx, store.Within(h.job, task))
	return mark
}

func (h history) Run(id uint64) *dag.Run {
	if h.runs[id] == nil {
		h.runs[id] = h.tx.Run(id)
	}
	return h.runs[id]
}

func newGuard(tx *store.Tx, f *tables.Footprint, run *dag.Run, carried map[int]bool) tables.Guard {
	earlier := history{tx, run.Job, map[uint64]*dag.Run{}}
	return tables.Guard{Footprint: f, Ledger: tx.Ledger(), History: earlier, Run: run, Carried: carried}
}

// recentOutputs is what a task gave in the job's recent good runs, newest first.
func recentOutputs(tx *store.Tx, jobName string, spec *job.Task, runs int) (outputs []sqltext.Values) {
	furthestBack := 20 * runs // partial runs may not have had the task
	looked := 0
	for header := range tx.Headers(store.Filter{Job: jobName, Status: dag.Completed}, 0) {
		if t := tx.Task(header.ID, spec.Name); t != nil && t.Status == dag.Completed && t.Fingerprint == spec.Fingerprint {
			outputs = append(outputs, t.Output)
		}
		if looked++; looked == furthestBack || len(outputs) == runs {
			break
		}
	}
	return outputs
}
