// Package dag is the state machine of a run: run + event + time gives run + effects.
// It has no clock, goroutine or I/O. Its records are also the store's format, so a JSON name here never changes.
package dag

import (
	"maps"
	"slices"
	"strings"
	"time"

	"medallion-bot/internal/job"
	"medallion-bot/internal/sqltext"
)

// Status is the state of a run, back-fill, task or statement.
type Status string

const (
	Pending   Status = "pending"
	Queued    Status = "queued"
	Running   Status = "running"
	Waiting   Status = "waiting" // of a task: for a person
	Completed Status = "completed"
	Failed    Status = "failed"
	Cancelled Status = "cancelled"
	Skipped   Status = "skipped"
)

// Ended reports whether the state is final.
func (s Status) Ended() bool { return s == Completed || s == Failed || s == Cancelled || s == Skipped }

// SkipReason is why a task did not run.
type SkipReason string

const (
	UpstreamFailed SkipReason = "upstream_failed"
	FailFast       SkipReason = "fail_fast"
	Condition      SkipReason = "condition"
	NotSelected    SkipReason = "not_selected"
)

// Instant is when an event happens. Step counts commits, and orders events even when the clock is set back.
type Instant struct {
	Time time.Time
	Step uint64
}

// Run is one run of a job. Tasks are in the order of the job version that it began with.
type Run struct {
	ID         uint64         `json:"id"`
	Job        string         `json:"job"`
	Version    string         `json:"version"`
	Commit     string         `json:"commit,omitempty"` // that the jobs folder was at, in Git
	Status     Status         `json:"status"`
	Parameters sqltext.Values `json:"parameters,omitempty"`
	RunDate    string         `json:"run_date"`
	Day        string         `json:"day"`
	Undated    bool           `json:"undated,omitempty"` // the job reads no date, so Day is only the date of the request
	// DateParameter is the parameter that gives Day, if there is one.
	DateParameter string `json:"date_parameter,omitempty"`
	// CoversDay is set on a partial run that has every task which reads the date.
	CoversDay  bool      `json:"covers_day,omitempty"`
	Selection  Selection `json:"selection,omitzero"`
	Trigger    Trigger   `json:"trigger"`
	CreatedAt  time.Time `json:"created_at"`
	StartedAt  time.Time `json:"started_at,omitzero"`
	FinishedAt time.Time `json:"finished_at,omitzero"`
	StartStep  uint64    `json:"start_step,omitempty"`

	RerunOf  uint64 `json:"rerun_of,omitempty"`
	RerunAs  uint64 `json:"rerun_as,omitempty"`
	Backfill uint64 `json:"backfill,omitempty"`
	JobFrom  uint64 `json:"job_from,omitempty"` // the earlier run of its back-fill for which the job's file was read

	// Chain is the jobs whose runs set this one off, first to last. Round marks a run that leaves no history if it is idle.
	Chain []string `json:"chain,omitempty"`
	Round bool     `json:"round,omitempty"`

	Anyway    bool     `json:"anyway,omitempty"`     // an admin let it build on tables that hold up other jobs
	Confirmed []string `json:"confirmed,omitempty"`  // the tasks whose Repeats someone said yes to
	AsWritten bool     `json:"as_written,omitempty"` // its tasks have only the order that the job file gives them
	LoadedBy  uint64   `json:"loaded_by,omitempty"`  // the run that loaded its day first, so that its back-fill passed over it
	WaitsFor  string   `json:"waits_for,omitempty"`  // while it is queued
	Unblocked []Ref    `json:"unblocked,omitempty"`  // blocked runs whose table it made sound

	CancelledBy string        `json:"cancelled_by,omitempty"`
	Extended    time.Duration `json:"extended,omitempty"` // how long it has stood parked, which raises its limit
	Asks        []string      `json:"asks,omitempty"`     // the tasks that wait for a person
	ParkedAt    time.Time     `json:"parked_at,omitzero"`
	Parked      bool          `json:"parked,omitempty"` // it can go no further until a person answers
	TimedOut    bool          `json:"timed_out,omitempty"`
	Usual       time.Duration `json:"usual,omitempty"`   // what such a run took before; 0 when unknown
	Workers     int           `json:"workers,omitempty"` // the job's concurrency; 0 when a task has no history to estimate the end by
	Failure     *Failure      `json:"failure,omitempty"`
	Empty       bool          `json:"empty,omitempty"`
	Warnings    int           `json:"warnings,omitempty"` // of all its tasks, once it has ended
	Tables      []Table       `json:"tables,omitempty"`
	Notes       []string      `json:"notes,omitempty"`

	Tasks []Task `json:"-"`
}

// Ref names a run of any job.
type Ref struct {
	Run uint64 `json:"run"`
	Job string `json:"job"`
}

// Trigger says who or what started a run.
type Trigger struct {
	Type       string `json:"type"`
	By         string `json:"by,omitempty"`
	ApprovedBy string `json:"approved_by,omitempty"`
}

// Task is one task of a run.
type Task struct {
	Name        string     `json:"name"`
	Fingerprint string     `json:"fingerprint,omitempty"`
	Gate        bool       `json:"gate,omitempty"`
	Status      Status     `json:"status"`
	SkipReason  SkipReason `json:"skip_reason,omitempty"`
	// From is the earlier run whose result stands in for a task that this run leaves out.
	From uint64 `json:"from,omitempty"`
	// CheckOnly marks a gate that completed before and runs again for its rules, without its writes.
	CheckOnly bool `json:"check_only,omitempty"`
	// Checked is, with CheckOnly, the earlier run whose writes it checks.
	Checked uint64 `json:"checked,omitempty"`
	// FirstLoad marks a gate that was taken in with its writes only because it had never made them.
	FirstLoad bool `json:"first_load,omitempty"`
	// AssertsNothing marks a gate that has no rule, so it completes and does not pass.
	AssertsNothing bool `json:"asserts_nothing,omitempty"`
	// Repeats says which writes of an earlier run the task would make again. It is not sent without a yes.
	Repeats  string    `json:"repeats,omitempty"`
	Question *Question `json:"question,omitempty"`
	// Usual is how long it should take, and Ahead how long the longest path of tasks after it.
	Usual time.Duration `json:"usual,omitempty"`
	Ahead time.Duration `json:"ahead,omitempty"`
	Manner

	Attempts   int       `json:"attempts,omitempty"`
	StartedAt  time.Time `json:"started_at,omitzero"`
	FinishedAt time.Time `json:"finished_at,omitzero"`
	StartStep  uint64    `json:"start_step,omitempty"` // of the last attempt
	EndStep    uint64    `json:"end_step,omitempty"`
	RetryAt    time.Time `json:"retry_at,omitzero"` // set while a running task is between attempts
	Waiting    string    `json:"waiting,omitempty"`

	Result
	Failure    *Failure    `json:"failure,omitempty"`
	Statements []Statement `json:"-"`
}

// Manner is how a task's last attempt was sent.
type Manner struct {
	Transactions []Span `json:"transactions,omitempty"` // those that the bot opened
	BuiltOn      string `json:"built_on,omitempty"`     // a table that it read although that was not sound
}

// Span is the statements of one transaction. It commits together with the last.
type Span struct {
	First int `json:"first"`
	Last  int `json:"last"`
}

// SpanOf finds the transaction that the bot opened around a statement.
func (m Manner) SpanOf(statement int) (Span, bool) {
	for _, span := range m.Transactions {
		if span.First <= statement && statement <= span.Last {
			return span, true
		}
	}
	return Span{}, false
}

// Result is what a task's attempt gave.
type Result struct {
	Output   sqltext.Values `json:"output,omitempty"`
	Chosen   []string       `json:"chosen,omitempty"` // by a condition task
	Rows     *int64         `json:"rows,omitempty"`   // touched
	Loaded   *int64         `json:"loaded,omitempty"` // inserted or updated
	Figures  []Figure       `json:"figures,omitempty"`
	Warnings []string       `json:"warnings,omitempty"`
	Post     *Post          `json:"post,omitempty"`
	Waited   time.Duration  `json:"waited,omitempty"` // for the warehouse to be ready
}

// Post is the rows that a task published.
type Post struct {
	Title   string            `json:"title"`
	Columns []string          `json:"columns"`
	Rows    [][]sqltext.Value `json:"rows"`
	More    bool              `json:"more,omitempty"`   // the query gave further rows
	Chart   string            `json:"chart,omitempty"`  // bar or line, if there is one to draw
	Series  []int             `json:"series,omitempty"` // the columns that it draws against the first
}

// Figure is a task's count or measure, which anyone may see.
type Figure struct {
	Name  string        `json:"name"`
	Value sqltext.Value `json:"value"`
}

// Statement is one statement of a task's last attempt.
type Statement struct {
	SQL    string `json:"sql"`
	Public string `json:"public,omitempty"` // set when SQL was rendered from a task's output
	Outcome
}

// Outcome is how a statement went.
type Outcome struct {
	Status   Status        `json:"status"`
	Duration time.Duration `json:"duration,omitempty"`
	Affected *int64        `json:"affected,omitempty"`
	Inserted *int64        `json:"inserted,omitempty"`
	Updated  *int64        `json:"updated,omitempty"`
	Deleted  *int64        `json:"deleted,omitempty"`
	QueryID  string        `json:"query_id,omitempty"`
	Failure  *Failure      `json:"failure,omitempty"`
	// RolledBack marks a statement that ran, in a transaction that then failed.
	RolledBack bool `json:"rolled_back,omitempty"`
}

// Class is the kind of a Failure.
type Class string

const (
	RuleFailed     Class = "rule_failed"
	SQLError       Class = "sql_error"
	Transient      Class = "transient"
	OutcomeUnknown Class = "outcome_unknown"
	Interrupted    Class = "interrupted" // the bot stopped, and nothing is in doubt
	Timeout        Class = "timeout"
	NotRun         Class = "not_run"     // it failed before any statement was sent
	Blocked        Class = "blocked"     // a table that it reads holds up other jobs
	Unconfirmed    Class = "unconfirmed" // it would repeat a write, which nobody has said yes to
	Declined       Class = "declined"    // a person said no
	Stopped        Class = "stopped"     // by a cancel
)

// Failure is why a run, task or statement did not complete.
type Failure struct {
	Task       string `json:"task,omitempty"`
	Class      Class  `json:"class"`
	Message    string `json:"message"`
	Public     string `json:"public,omitempty"` // set when Message may quote warehouse values
	Code       string `json:"code,omitempty"`
	Kind       string `json:"kind,omitempty"`
	Datasource string `json:"datasource,omitempty"` // set when the failure is an engine's
	Rowless    bool   `json:"rowless,omitempty"`    // the task's rules are about files or figures, not rows
	Opaque     *bool  `json:"opaque,omitempty"`     // Message may quote rows whatever its Code and Kind; nil in the first release's records

	// Of a task that was blocked:
	Table  string `json:"table,omitempty"`
	Blamed uint64 `json:"blamed,omitempty"` // the run at fault
	Reload bool   `json:"reload,omitempty"` // that run needs a reload, and not only a re-run
}

// InDoubt reports whether there is a failure, and it leaves open whether a statement committed.
func (f *Failure) InDoubt() bool { return f != nil && f.Class == OutcomeUnknown }

// Partial reports whether the run was asked to leave tasks out.
func (r *Run) Partial() bool { return r.Selection.Task != "" }

// Whole reports whether the run does every task in full, and so stands on nothing that an earlier run did.
func (r *Run) Whole() bool {
	return !slices.ContainsFunc(r.Tasks, func(t Task) bool { return t.LeftOut() || t.CheckOnly || t.FirstLoad })
}

// LoadsDay reports whether the run's end decides the state of its day.
func (r *Run) LoadsDay() bool {
	return r.Selection == Selection{} || r.Selection.Stage == Daily && r.LoadedBy == 0 || r.CoversDay
}

// Slice is the run's parameters apart from its day. Runs of one job load the same data when their Day and Slice are equal.
func (r *Run) Slice() sqltext.Values {
	slice := maps.Clone(r.Parameters)
	delete(slice, r.DateParameter)
	return slice
}

// Task finds a task by name, or returns nil.
func (r *Run) Task(name string) *Task {
	if i := slices.IndexFunc(r.Tasks, func(t Task) bool { return t.Name == name }); i >= 0 {
		return &r.Tasks[i]
	}
	return nil
}

// Repeats says, a sentence for each task, which writes of an earlier run this one would make again.
func (r *Run) Repeats() (sentences []string) {
	for i := range r.Tasks {
		if t := &r.Tasks[i]; t.Repeats != "" && t.Status == Pending {
			sentences = append(sentences, "The task "+t.Repeats+".")
		}
	}
	return sentences
}

// Note adds a sentence for the run's readers, once.
func (r *Run) Note(sentence string) {
	if !slices.Contains(r.Notes, sentence) {
		r.Notes = append(r.Notes, sentence)
	}
}

// LeftOut reports whether the task is outside its run, and so counts as completed for its children.
func (t *Task) LeftOut() bool { return t.SkipReason == NotSelected }

// Owed reports whether the task should have completed and did not.
func (t *Task) Owed() bool {
	return t.Status == Failed || t.Status == Cancelled || t.SkipReason == UpstreamFailed || t.SkipReason == FailFast
}

// Attempting reports whether an attempt at the task is under way.
func (t *Task) Attempting() bool { return t.Status == Running && t.RetryAt.IsZero() }

// Passed reports whether the task is a gate whose rules were all evaluated, and held.
func (t *Task) Passed() bool {
	return t.Gate && !t.AssertsNothing && t.Status == Completed && !slices.ContainsFunc(t.Statements, func(s Statement) bool { return s.Status == Failed })
}

// RejectedTarget reports whether the task failed for rows in its target, and not in its source.
func (t *Task) RejectedTarget() bool {
	return t.Failure != nil && slices.ContainsFunc(t.Figures, func(f Figure) bool { return f.Name == job.BadInTarget })
}

// BlamesData reports whether a failure of the task is a rule's, or that of a gate which divides by zero or casts nonsense.
func (f *Failure) BlamesData(t *Task) bool {
	return f != nil && (f.Class == RuleFailed || t != nil && t.Gate && IsDataError(f.Code))
}

// IsDataError reports whether a SQLSTATE blames a value, and not the statement or the warehouse.
func IsDataError(sqlState string) bool { return strings.HasPrefix(sqlState, "22") }

// Busy is the time that the task's statements took.
func (t *Task) Busy() (total time.Duration) {
	for i := range t.Statements {
		total += t.Statements[i].Duration
	}
	return total
}
