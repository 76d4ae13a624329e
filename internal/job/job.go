// Package job reads and checks job files, and binds a request's parameters.
package job

import (
	"time"

	"medallion-bot/internal/cadence"
	"medallion-bot/internal/sqltext"
)

// Job is a checked job. It is never changed after loading.
type Job struct {
	Name        string
	Description string
	Owner       string // "operator" when the file names none
	Identity    string // who it runs as: the owner or the service account
	Path        string
	Source      string // this job's own YAML document
	Stored      string // Source, and the files and variables that it reads. Restore reads it back
	Version     string // a short hash of Stored, the same however the files were saved

	FailFast          bool
	Concurrency       int
	MaxDuration       time.Duration
	MaxConcurrentRuns int

	Parameters []Parameter        // those declared, then those that only SQL and conditions read
	Triggers   map[string]Trigger // by type
	Deadline   *cadence.Cadence   // nil: none
	Notify     Notify
	Tasks      []*Task // parents before children, and otherwise in file order
	Warnings   Problems
	AddedOrder []string // a sentence for each edge that was implied by the tasks' tables
	AsWritten  bool     // no edge was implied; see RestoreAsWritten

	taskIndex map[string]int // by lower-case name
	sqlBytes  int            // before parameters are written in
}

// ParamType is a parameter's type; "" takes a value as it comes.
type ParamType string

const (
	String    ParamType = "string"
	Integer   ParamType = "integer"
	Number    ParamType = "number"
	Boolean   ParamType = "boolean"
	Date      ParamType = "date"
	Timestamp ParamType = "timestamp"
)

// Parameter is one input of a job.
type Parameter struct {
	Name        string
	Type        ParamType
	Description string
	Default     *sqltext.Value // nil: none. `default: null` is the NULL value
	Required    bool           // a run needs a value: it has no Default, and is declared required or read without default()
	Enum        []sqltext.Value

	reads int // how often SQL reads it
}

// Notify says where and when runs that nobody asked for in Slack report.
type Notify struct {
	Channel                    string
	Mention                    []string // names under `users`
	Failure, Recovery, Success bool     // all events but success, unless `events` says otherwise
	Warning                    bool
}

// Phase is when a back-fill runs a task.
type Phase uint8

const (
	EachDay    Phase = iota
	BeforeDays       // `backfill: once`, with no each-day task upstream
	AfterDays        // `backfill: once`, downstream of an each-day task
)

// BadInTarget is the figure by which a task that Rechecks says that it is its target, and not its source, that broke a rule.
const BadInTarget = "bad_in_target"

// Task is one node of a job's graph. Indexes are into Job.Tasks.
type Task struct {
	Name        string
	Group       string // under for_each, the name that stands for the tasks of all the items
	Type        TaskType
	Line        int
	Fingerprint string // changes when what the task does changes, and not with layout or retry settings
	Parents     []int  // depends_on, the condition task whose branch names this one, and Implied
	Implied     []int  // parents that write or check what it reads. They give order, and no reason to run or skip
	Children    []int

	Condition *sqltext.Condition // nil: always
	Branches  []Branch           // of a condition task; the first that holds is taken

	Datasource      string // "" if it has no session
	Dialect         sqltext.Dialect
	Statements      []*sqltext.Template // of a sql task
	SQL             []SQL               // all that the author wrote, in a task of any type
	Named           []string            // the tables that its keys name, as they are spelt
	PII             []string            // its personal columns, in lower case
	Body            any                 // a task.Body; nil in a sql or condition task
	ContinueOnError bool
	Retries         int
	RetryDelay      time.Duration
	Timeout         time.Duration

	// Source is the part of a task with two sessions that runs on `source_datasource`, and only reads. It has Datasource, Dialect,
	// Steps, Reads and GivesReads.
	Source *Task

	// A type's Read sets these, and Gate.
	Target      string // of a task that is not SQL: the table whose rows it counts
	CopyPrefix  string // with which it names a second column for each of its source's
	Rebuilds    bool   // it replaces all the rows of its tables
	Appends     bool   // a second run adds the same rows again
	Incremental bool   // it loads only what is new, so a run in which it loads no row is empty
	Rechecks    bool   // as a gate, it can check again without making its writes
	Publishes   bool   // it shows people what it reads, and so is held to the rules for a task that writes it
	Measures    bool   // it shows people the figures that its query gives
	Waits       bool   // it may end an attempt with a question, and wait up to Timeout for the answer

	Phase   Phase
	Dated   bool // it reads the date, or is marked `backfill: each`
	Gate    bool // later tasks need it to have passed, in partial runs too
	Checks  bool // it is a gate that data can fail, as far as its text tells
	Asserts bool // it has a rule, so it can be said to pass
	// Steps is what each statement of a sql task does. Any other task is one step.
	Steps                              []sqltext.Effects
	Reads, Writes                      []sqltext.Table // as the file gives them, else as found in Steps
	GivesReads, GivesWrites, GivesGate bool            // the file has that key
	UnknownTables                      bool            // it may touch tables that are not listed
	Uses                               sqltext.Uses    // of everything in the task: statements, conditions and its type's keys
}

// Datasources lists those on which the task holds a session, in the order of their names.
func (t *Task) Datasources() []string {
	switch {
	case t.Source != nil:
		return []string{min(t.Datasource, t.Source.Datasource), max(t.Datasource, t.Source.Datasource)}
	case t.Datasource != "":
		return []string{t.Datasource}
	}
	return nil
}

// SQL is a statement, query or row condition, and where it was written.
type SQL struct {
	*sqltext.Template
	Place
	Datasource  string // where it runs
	IsCondition bool
}

// Branch is one choice of a condition task.
type Branch struct {
	When  *sqltext.Condition // nil: otherwise
	Tasks []int
}
