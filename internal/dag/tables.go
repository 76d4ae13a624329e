package dag

import "time"

// TableState is what a run did to a table that it was to write.
type TableState string

const (
	Unchecked TableState = "unchecked" // written, but its gate has not passed
	Stale     TableState = "stale"     // not written
	Partly    TableState = "partly"    // some of its statements ran, and some did not
	InDoubt   TableState = "unknown"   // a statement that writes it has an unknown outcome
)

// Table is a table that a run left in doubt, as things stood when the run ended.
type Table struct {
	Datasource string     `json:"datasource"`
	Name       string     `json:"name"`
	Task       string     `json:"task"`
	State      TableState `json:"state"`
	Gate       string     `json:"gate,omitempty"`       // the gate that has not passed
	NoVerdict  bool       `json:"no_verdict,omitempty"` // that gate failed for another reason than the data
	NotRun     bool       `json:"not_run,omitempty"`    // that gate did not run
	BuiltOn    string     `json:"built_on,omitempty"`   // the unsound table that it was made from
	HeldRun    uint64     `json:"held_run,omitempty"`   // whose data a stale table holds
	HeldAt     time.Time  `json:"held_at,omitzero"`
}

// UnknownTable stands for the tables that a task's SQL does not name.
const UnknownTable = "?"
