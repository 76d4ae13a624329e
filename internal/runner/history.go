package runner

import (
	"cmp"
	"slices"
	"time"

	"medallion-bot/internal/dag"
	"medallion-bot/internal/job"
	"medallion-bot/internal/pattern"
	"medallion-bot/internal/sqltext"
	"medallion-bot/internal/store"
)

const (
	keptDurations   = 9
	fewestDurations = 3 // before a run can be called slow
)

// unknownWrites is the key of the last write to a table that the SQL did not name.
var unknownWrites = store.WriteKey("", dag.UnknownTable)

// remember folds an ended run into what later runs and readers need, once per run instead of once per step.
func (s *Step) remember(j *job.Job, run *dag.Run) {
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
			mark.BusyMicros = cmp.Or(mark.BusyMicros, other.BusyMicros) // a failure says nothing of how long the task takes
		}
		store.Marks.Put(s.Tx, key, mark)
	}
	s.rememberTables(j, run)
	s.rememberDay(j, run)
	if run.Status == dag.Completed {
		s.rememberSuccess(j, run)
	}
}

func (s *Step) rememberTables(j *job.Job, run *dag.Run) {
	for _, table := range dag.Tables(j, run) {
		if table.Name == dag.UnknownTable {
			if table.Step != 0 {
				s.putUnknownWrite(run.Job, table.Task, table.Step)
			}
		} else {
			table.HeldRun, table.HeldAt = s.rememberWrite(run, table)
		}
		if table.State != dag.Written {
			run.Tables = append(run.Tables, table)
		}
	}
}

// rememberWrite returns whose data the table held before this run.
func (s *Step) rememberWrite(run *dag.Run, table dag.Table) (heldRun uint64, heldAt time.Time) {
	key := store.WriteKey(table.Datasource, table.Name)
	before, _ := store.Writes.Get(s.Tx, key)
	if table.Step != 0 {
		write := store.Write{Table: table.Name, Step: max(table.Step, before.Step), Job: run.Job, Task: table.Task, HeldRun: run.ID, HeldAt: s.Now}
		if table.State == dag.Stale || table.State == dag.InDoubt {
			write.HeldRun, write.HeldAt = before.HeldRun, before.HeldAt
		}
		store.Writes.Put(s.Tx, key, write)
	}
	return before.HeldRun, before.HeldAt
}

func (s *Step) putUnknownWrite(job, task string, step uint64) {
	if before, _ := store.Writes.Get(s.Tx, unknownWrites); before.Step <= step {
		store.Writes.Put(s.Tx, unknownWrites, store.Write{Table: dag.UnknownTable, Step: step, Job: job, Task: task})
	}
}

// rememberDay needs the job only for a run that completed.
func (s *Step) rememberDay(j *job.Job, run *dag.Run) {
	if !run.LoadsDay() {
		return
	}
	day := dag.Day{Day: run.Day, Status: run.Status, Run: run.ID, Empty: run.Empty}
	if run.Backfill != 0 {
		if run.Status == dag.Completed && hasStage(j, dag.Closing) {
			day.OpenSince = s.Step()
		}
		store.BackfillDays.Put(s.Tx, store.Key(run.Backfill)+run.Day, day)
	}
	key := store.Within(run.Job, run.Day)
	before, _ := store.Days.Get(s.Tx, key)
	if before.Status == dag.Completed {
		if !slices.ContainsFunc(run.Tasks, func(t dag.Task) bool { return t.StartStep != 0 }) && run.Status != dag.Completed {
			return // it sent nothing, so the day is as it was
		}
		// Finding nothing new does not empty a day that was loaded.
		day.Empty = day.Empty && (before.Empty || removedRows(run))
	}
	store.Days.Put(s.Tx, key, day)
}

func removedRows(run *dag.Run) bool {
	return slices.ContainsFunc(run.Tasks, func(t dag.Task) bool { return t.Rows != nil && t.Loaded != nil && *t.Rows > *t.Loaded })
}

func (s *Step) rememberSuccess(j *job.Job, run *dag.Run) {
	record, _ := store.Records.Get(s.Tx, run.Job)
	if !run.Partial() {
		record.LastSuccess = run.FinishedAt
	}
	if run.Selection == (dag.Selection{}) {
		record.LastGood = run.ID
	}
	if whole(run) {
		record.Durations = append(record.Durations, working(run))
		record.Durations = record.Durations[max(0, len(record.Durations)-keptDurations):]
	}
	closes := true
	for i, spec := range j.Tasks {
		closes = closes && (spec.Phase != job.AfterDays || !run.Tasks[i].LeftOut())
	}
	if closes || run.Selection.Stage == dag.Closing {
		record.Closed = max(record.Closed, run.StartStep)
	}
	store.Records.Put(s.Tx, run.Job, record)
}

func whole(run *dag.Run) bool {
	return !slices.ContainsFunc(run.Tasks, func(t dag.Task) bool { return t.LeftOut() })
}

// working is how long a run took once its warehouse was ready. Tasks wait for that side by side, so the longest wait is taken off.
func working(run *dag.Run) time.Duration {
	var waited time.Duration
	for i := range run.Tasks {
		waited = max(waited, run.Tasks[i].Waited)
	}
	return run.FinishedAt.Sub(run.StartedAt) - waited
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

// history answers dag.Guard from the store and, when it has the queue, from the runs under way.
type history struct {
	tx    *store.Tx
	job   *job.Job
	queue *queue
}

func (h history) Mark(task string) dag.Mark {
	mark, _ := store.Marks.Get(h.tx, store.Within(h.job.Name, task))
	return mark
}

func (h history) Completed(run uint64) *dag.Run { return h.tx.Run(run) }

func (h history) Disturbed(gate *job.Task, since uint64) bool {
	prefixes := []string{unknownWrites}
	for _, table := range gate.Reads {
		prefixes = append(prefixes, store.TableGroup(gate.Datasource, table))
	}
	if gate.UnknownTables {
		prefixes = append(prefixes, gate.Datasource+"\x00")
	}
	for _, prefix := range prefixes {
		for _, write := range store.Writes.All(h.tx, prefix) {
			if own := write.Job == h.job.Name && write.Task == gate.Name; write.Step > since && !own && mayRead(gate, write.Table) {
				return true
			}
		}
	}
	return h.queue != nil && h.beingWritten(gate)
}

// beingWritten looks at running runs, whose writes reach the store only when they end.
func (h history) beingWritten(gate *job.Task) bool {
	for name := range h.queue.byJob {
		_, running := h.queue.next(name)
		for _, l := range running {
			if name == h.job.Name || slices.ContainsFunc(l.Job.Tasks, func(other *job.Task) bool {
				return other.Datasource == gate.Datasource &&
					(other.UnknownTables || slices.ContainsFunc(other.Writes, func(table string) bool { return mayRead(gate, table) }))
			}) {
				return true
			}
		}
	}
	return false
}

func mayRead(gate *job.Task, table string) bool {
	return gate.UnknownTables || table == dag.UnknownTable ||
		slices.ContainsFunc(gate.Reads, func(read string) bool { return dag.SameTable(read, table) })
}

// recentOutputs is what a drift task gave in the job's recent good runs, newest first.
func recentOutputs(tx *store.Tx, jobName string, spec *job.Task) (outputs []sqltext.Values) {
	const furthestBack = 20 * pattern.HistoryRuns // partial runs may not have had the task
	looked := 0
	for header := range tx.Headers(store.Filter{Job: jobName, Status: dag.Completed}, 0) {
		if t := tx.Task(header.ID, spec.Name); t != nil && t.Status == dag.Completed && t.Fingerprint == spec.Fingerprint {
			outputs = append(outputs, t.Output)
		}
		if looked++; looked == furthestBack || len(outputs) == pattern.HistoryRuns {
			break
		}
	}
	return outputs
}
