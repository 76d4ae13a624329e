package tables

import (
	"iter"
	"slices"
	"time"

	"medallion-bot/internal/dag"
	"medallion-bot/internal/sqltext"
)

// State is how far a table can be trusted.
type State string

const (
	OK        State = "ok"        // last written whole, and its gates have passed since
	Stale     State = "stale"     // a run that should have written it failed first; its older data is sound
	Unchecked State = "unchecked" // a gate for it has not passed since it was written, or it was made from an unsound table
	Partial   State = "partial"   // written in part
	Unknown   State = "unknown"   // a write has an unknown outcome
)

var bySeverity = []State{OK, Stale, Unchecked, Partial, Unknown}

// States lists the states, from sound to worst.
func States() []State { return slices.Clone(bySeverity) }

// HoldsUp reports whether other jobs may not build on such a table.
func (s State) HoldsUp() bool { return s != OK && s != Stale }

// Ledger holds an Entry for each table that a job has written, or was to write.
type Ledger interface {
	// Entry returns an empty entry for a table that has none.
	Entry(ID) Entry
	Entries(database string) iter.Seq[Entry]
	Put(Entry)
}

// Entry is all that is known of one table.
type Entry struct {
	ID
	Datasource string `json:"datasource"` // through which it was last written
	Written    Write  `json:"written,omitzero"`
	// Changed is the last write that sets triggers off. That of a continuous job's round does so only if the round is not idle.
	Changed Write `json:"changed,omitzero"`
	// Replaced is the last write that left none of the earlier rows. Cleared is the last that may have removed other slices' rows.
	Replaced Write     `json:"replaced,omitzero"`
	Cleared  Write     `json:"cleared,omitzero"`
	Doubts   []Doubt   `json:"doubts,omitempty"`
	Blocked  []dag.Ref `json:"blocked,omitempty"` // the last runs that it held up
}

// Write is one task's committed write.
type Write struct {
	Job    string         `json:"job"`
	Task   string         `json:"task"`
	Run    uint64         `json:"run"`
	At     time.Time      `json:"at"`
	Step   uint64         `json:"step"`
	Values sqltext.Values `json:"values,omitempty"`
}

// Doubt is one reason why a table is not OK. It ends when Task next passes or completes for the same Values,
// so a good day does not vouch for a bad one.
type Doubt struct {
	State  State          `json:"state"`
	Job    string         `json:"job"`
	Task   string         `json:"task"`
	Values sqltext.Values `json:"values,omitempty"`
	Run    uint64         `json:"run"` // at fault

	// Of a table that waits for its gate:
	Verdict  Verdict `json:"verdict,omitempty"`
	Rule     string  `json:"rule,omitempty"`     // the message of the rule that failed
	Writer   string  `json:"writer,omitempty"`   // the task whose write is to be checked
	Since    string  `json:"since,omitempty"`    // the run or back-fill that first wrote it unchecked; "" once a gate has rejected it
	Backfill uint64  `json:"backfill,omitempty"` // the last that wrote it
	Narrowed bool    `json:"narrowed,omitempty"` // the gate has since been edited to check fewer rows than this is about
	Skipped  bool    `json:"skipped,omitempty"`  // a condition kept the gate out of Run, and would do so in a reload
	// Of a rejection: the job that gave it, and the run for which that was read from its file.
	Version string `json:"version,omitempty"`
	JobFrom uint64 `json:"job_from,omitempty"`

	BuiltOn string `json:"built_on,omitempty"` // the unsound table that it was made from
	Added   bool   `json:"added,omitempty"`    // the job only adds to the table, so those rows stay whatever it loads next
	Waits   bool   `json:"waits,omitempty"`    // of a partial table: its run writes the rest after a person's yes
	Begun   bool   `json:"begun,omitempty"`    // of a stale table: the task wrote some of what it had to, and left that whole
}

// Verdict is what a gate last said of a write.
type Verdict string

const (
	Awaited    Verdict = "awaited"
	Rejected   Verdict = "rejected"
	Unfinished Verdict = "unfinished" // the gate failed, and not for the data
)

func (d Doubt) severity() int {
	severity := 2 * slices.Index(bySeverity, d.State)
	if d.Verdict == Rejected {
		severity++
	}
	return severity
}

func worst(doubts []Doubt) Doubt {
	found := Doubt{State: OK}
	for _, d := range doubts {
		if d.severity() > found.severity() {
			found = d
		}
	}
	return found
}

// Last is the write to name as the table's last. An idle round leaves no run to name.
func (e *Entry) Last() Write {
	if e.Changed.Run != 0 {
		return e.Changed
	}
	return e.Written
}

// Worst is the gravest doubt, and among equals the oldest. A sound table gives one whose State is OK.
func (e *Entry) Worst() Doubt { return worst(e.Doubts) }

// State is that of the gravest doubt.
func (e *Entry) State() State { return e.Worst().State }

// doubt returns the doubt of that kind for a task and its values, adding one if there is none.
func (e *Entry) doubt(state State, job, task string, values sqltext.Values, ofGate bool) (d *Doubt, isNew bool) {
	at := slices.IndexFunc(e.Doubts, func(d Doubt) bool {
		return d.State == state && d.Job == job && d.Task == task && d.Verdict != "" == ofGate && len(d.Values) == len(values) && covers(values, d.Values)
	})
	if isNew = at < 0; isNew {
		at, e.Doubts = len(e.Doubts), append(e.Doubts, Doubt{State: state, Job: job, Task: task, Values: values})
	}
	e.Doubts[at].Narrowed = false
	return &e.Doubts[at], isNew
}

// inDoubt reports whether a write may not have happened, so that the table may still hold what it held before.
func (e *Entry) inDoubt(w Write) bool {
	return slices.ContainsFunc(e.Doubts, func(d Doubt) bool { return d.State == Unknown && d.Run == w.Run })
}

func (e *Entry) dismiss(settled func(Doubt) bool) { e.Doubts = slices.DeleteFunc(e.Doubts, settled) }

// release hands over the runs that the table held up, once it no longer does.
func (e *Entry) release() (blocked []dag.Ref) {
	if !e.State().HoldsUp() {
		blocked, e.Blocked = e.Blocked, nil
	}
	return blocked
}

// Accept declares a table sound, and returns the runs that it held up.
func (e *Entry) Accept() []dag.Ref {
	e.Doubts = nil
	return e.release()
}

// Merge takes in what was recorded of the same table under a provisional identity.
func (e *Entry) Merge(other Entry) {
	e.Datasource = other.Datasource
	for _, pair := range [][2]*Write{
		{&e.Written, &other.Written}, {&e.Changed, &other.Changed}, {&e.Replaced, &other.Replaced}, {&e.Cleared, &other.Cleared},
	} {
		if pair[1].Step > pair[0].Step {
			*pair[0] = *pair[1]
		}
	}
	e.Doubts, e.Blocked = append(e.Doubts, other.Doubts...), append(e.Blocked, other.Blocked...)
	e.dismiss(func(d Doubt) bool { return d.State == Stale && d.Run < e.Written.Run })
}
