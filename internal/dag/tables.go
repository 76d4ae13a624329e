package dag

import (
	"slices"
	"time"

	"medallion-bot/internal/job"
	"medallion-bot/internal/sqltext"
)

// TableState is what a run did to a table that it was to write.
type TableState string

const (
	Written   TableState = "written"
	Unchecked TableState = "unchecked" // written, but its gate failed
	Stale     TableState = "stale"     // not written
	Partly    TableState = "partly"    // some of its statements ran, and some did not
	InDoubt   TableState = "unknown"   // a statement that writes it has an unknown outcome
)

// Table is one table of an ended run.
type Table struct {
	Datasource string     `json:"datasource"`
	Name       string     `json:"name"`
	Task       string     `json:"task"`
	State      TableState `json:"state"`
	Step       uint64     `json:"-"`                    // when this run last sent a write to it; 0 if it sent none
	Gate       string     `json:"gate,omitempty"`       // the gate that it failed
	NoVerdict  bool       `json:"no_verdict,omitempty"` // that gate failed for another reason than the data
	HeldRun    uint64     `json:"held_run,omitempty"`   // whose data a stale table holds
	HeldAt     time.Time  `json:"held_at,omitzero"`
}

// UnknownTable stands for the tables that a task's SQL does not name.
const UnknownTable = "?"

// Tables says what became of each table that an ended run was to write.
func Tables(j *job.Job, run *Run) []Table {
	var tables []Table
	at := map[[2]string]int{}
	failedGate := failedGates(j, run)
	for i, spec := range j.Tasks {
		t := &run.Tasks[i]
		if t.Status != Completed && !t.Owed() && t.From == 0 {
			continue
		}
		names := spec.Writes
		if spec.UnknownTables && slices.ContainsFunc(spec.Statements, func(s *sqltext.Template) bool { return s.Effects.Unknown && !s.Effects.Query }) {
			names = append(slices.Clone(names), UnknownTable)
		}
		for _, name := range names {
			table := Table{Datasource: spec.Datasource, Name: name, Task: spec.Name, State: stateOf(name, spec, t)}
			if t.StartStep != 0 && !t.CheckOnly {
				table.Step = t.EndStep
			}
			if g := failedGate[i]; table.State == Written && g >= 0 && checks(j.Tasks[g], name) {
				table.State, table.Gate, table.NoVerdict = Unchecked, j.Tasks[g].Name, !run.Tasks[g].Failure.BlamesData(&run.Tasks[g])
			}
			key := [2]string{spec.Datasource, name}
			if k, seen := at[key]; seen {
				tables[k] = merged(tables[k], table)
			} else {
				at[key] = len(tables)
				tables = append(tables, table)
			}
		}
	}
	return tables
}

// failedGates gives, for each task, a failed gate that is the task itself or comes after it, or -1.
func failedGates(j *job.Job, run *Run) []int {
	gates := make([]int, len(j.Tasks))
	for i, spec := range slices.Backward(j.Tasks) {
		if gates[i] = -1; spec.Gate && run.Tasks[i].Status == Failed {
			gates[i] = i
		}
		for _, c := range spec.Children {
			if gates[i] < 0 {
				gates[i] = gates[c]
			}
		}
	}
	return gates
}

func checks(gate *job.Task, table string) bool {
	return len(gate.Reads) == 0 || slices.ContainsFunc(gate.Reads, func(read string) bool { return SameTable(read, table) })
}

// SameTable reports whether two names may be one table: silver.orders may be lakehouse.silver.orders.
func SameTable(a, b string) bool {
	if len(a) < len(b) {
		a, b = b, a
	}
	cut := len(a) - len(b)
	return a[cut:] == b && (cut == 0 || a[cut-1] == '.')
}

func stateOf(table string, spec *job.Task, t *Task) TableState {
	if !t.Owed() || t.CheckOnly {
		return Written
	}
	var named, wrote, missed bool
	for k, template := range spec.Statements {
		if k >= len(t.Statements) || !slices.Contains(template.Effects.Writes, table) {
			continue
		}
		committed, unknown := fate(spec, t, k)
		if unknown {
			return InDoubt
		}
		named = true
		wrote = wrote || committed && (template.Effects.MovesRows || template.Effects.Discards)
		missed = missed || !committed
	}
	switch {
	case !named && inDoubt(t.Failure):
		return InDoubt
	case wrote && missed:
		return Partly
	case wrote:
		return Written
	default:
		return Stale
	}
}

func inDoubt(f *Failure) bool { return f != nil && f.Class == OutcomeUnknown }

// fate says whether a statement's work was committed. Inside a transaction, that is the fate of its COMMIT.
func fate(spec *job.Task, t *Task, k int) (committed, unknown bool) {
	open := false
	for _, earlier := range spec.Statements[:k] {
		if step := earlier.Effects.Transaction; step != 0 {
			open = step == sqltext.Begins
		}
	}
	if open {
		end := slices.IndexFunc(spec.Statements[k:], func(later *sqltext.Template) bool { return later.Effects.Transaction > sqltext.Begins })
		if t.Statements[k].Status != Completed || end < 0 || spec.Statements[k+end].Effects.Transaction == sqltext.RollsBack {
			return false, false
		}
		k += end
	}
	return t.Statements[k].Status == Completed, inDoubt(t.Statements[k].Failure)
}

// merged is the state of a table that two tasks write.
func merged(first, second Table) Table {
	step := max(first.Step, second.Step)
	switch {
	case first.State == InDoubt, second.State == Written && first.State == Unchecked:
		second = first
	case second.State == InDoubt, second.State == first.State, second.State == Unchecked:
	case first.State == Unchecked:
		second = first
	default:
		second.State = Partly
	}
	second.Step = step
	return second
}

// loadedNothing reports whether a run's loads all came to zero rows, or were all skipped by conditions. Where the job has tasks
// that load one day or new files, only they count: a dimension is rebuilt whatever arrives.
func loadedNothing(j *job.Job, run *Run) bool {
	dates := j.DateParameters()
	incremental := func(spec *job.Task) bool {
		return len(spec.Writes) > 0 && (spec.Type == job.IngestTask || spec.Uses.RunDate ||
			slices.ContainsFunc(spec.Uses.Params, func(use sqltext.ParamUse) bool { return slices.Contains(dates, use.Name) }))
	}
	onlyIncremental := slices.ContainsFunc(j.Tasks, incremental)
	var counted, skipped, wrote bool
	for i, spec := range j.Tasks {
		if t := &run.Tasks[i]; len(spec.Writes) > 0 || spec.UnknownTables {
			skipped, wrote = skipped || t.SkipReason == Condition, wrote || t.SkipReason != Condition
		}
		if loaded := run.Tasks[i].Loaded; loaded != nil && (!onlyIncremental || incremental(spec)) {
			if *loaded > 0 {
				return false
			}
			counted = true
		}
	}
	return (counted || skipped && !wrote) && run.Selection.Stage != Opening && run.Selection.Stage != Closing
}
