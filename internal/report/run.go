package report

import (
	"time"

	"medallion-bot/internal/dag"
	"medallion-bot/internal/sqltext"
)

// Status is the state of a run, back-fill, task or statement.
type Status = dag.Status

const (
	Waiting   = dag.Waiting // of a task: for a person
	Queued    = dag.Queued
	Running   = dag.Running
	Completed = dag.Completed
	Failed    = dag.Failed
	Cancelled = dag.Cancelled
	Skipped   = dag.Skipped
)

// Run is one run as its reader may see it.
type Run struct {
	ID         string         `json:"id"`
	Job        string         `json:"job"`
	Status     Status         `json:"status"`
	Summary    string         `json:"summary"` // one line: "Completed in 1.2 s", "Failed at dq-silver", "Queued"
	Parameters sqltext.Values `json:"parameters"`
	RunDate    string         `json:"run_date"`
	Day        string         `json:"day"`               // the day that it loads: its date parameter, else run_date
	Undated    bool           `json:"undated,omitempty"` // the job reads no date
	// Slice is its parameters apart from the day. LoadsDay says that its end decides the state of that slice.
	Slice      sqltext.Values `json:"-"`
	LoadsDay   bool           `json:"-"`
	Trigger    Trigger        `json:"trigger"`
	CreatedAt  time.Time      `json:"created_at"`
	StartedAt  time.Time      `json:"started_at,omitzero"`
	FinishedAt time.Time      `json:"finished_at,omitzero"`
	JobVersion string         `json:"job_version"`
	Commit     string         `json:"commit,omitempty"`   // that the jobs folder was at, in Git
	Partial    bool           `json:"partial,omitempty"`  // it was asked to leave tasks out
	Anyway     bool           `json:"anyway,omitempty"`   // an admin let it build on tables that are not sound
	RerunOf    string         `json:"rerun_of,omitempty"` // also set by reload
	Backfill   string         `json:"backfill,omitempty"`
	URL        string         `json:"url,omitempty"` // its page, when public_url is set

	WaitsFor    string    `json:"waits_for,omitempty"` // of a queued run: "run 3, which writes lakehouse.silver.orders"
	Waiting     []string  `json:"waiting,omitempty"`   // the tasks that wait for a person
	Parked      bool      `json:"parked,omitempty"`    // it can go no further until a person answers
	Failure     *Failure  `json:"failure,omitempty"`
	Incident    *Handling `json:"incident,omitempty"` // of a failure that someone has taken or dismissed
	AtRisk      *Risk     `json:"at_risk,omitempty"`  // while the tables that it left in doubt are so
	StaleTables []string  `json:"stale_tables,omitempty"`
	Tables      []Table   `json:"tables,omitempty"`   // the stale tables, and those written but unchecked
	Empty       bool      `json:"empty,omitempty"`    // it completed, but loaded no rows
	Warnings    int       `json:"warnings,omitempty"` // how many its tasks gave, once it has ended
	// SlowAt is when a running run will count as far slower than its history. Read the run again then: Notes will say so.
	SlowAt      time.Time   `json:"slow_at,omitzero"`
	ExpectedEnd time.Time   `json:"expected_end,omitzero"` // of a running run, by its tasks' last durations
	Notes       []string    `json:"notes,omitempty"`       // whole sentences that every renderer shows
	Differences []string    `json:"differences,omitempty"` // from explain: what differs from the last good run
	SQLChanges  []SQLChange `json:"sql_changes,omitempty"` // likewise
	Actions     []Action    `json:"actions,omitempty"`
	Tasks       []Task      `json:"tasks,omitempty"`
}

// Trigger says who or what started a run. Its Type is cli, slack, api, web, or a type of trigger.
type Trigger dag.Trigger

// String reads "lead via slack" or "schedule".
func (t Trigger) String() string {
	text := t.Type
	if t.By != "" && t.By != t.Type {
		text = t.By + " via " + t.Type
	}
	if t.ApprovedBy != "" {
		text += ", approved by " + t.ApprovedBy
	}
	return text
}

// Failure is why a run, task or statement failed.
type Failure struct {
	Task    string `json:"task,omitempty"`
	Message string `json:"message"`        // the headline: for a rule, the author's text alone
	Code    string `json:"code,omitempty"` // SQLSTATE
	Kind    string `json:"kind,omitempty"` // the engine's name for the error
	// Class is rule_failed, sql_error, transient, outcome_unknown, interrupted, timeout, not_run, blocked, unconfirmed or declined.
	Class  string `json:"class,omitempty"`
	Advice string `json:"advice,omitempty"` // on a run: what to do next
	// Withheld means that Message is the bot's sentence, since the engine's text may quote data.
	Withheld bool `json:"withheld,omitempty"`
}

// Table is a table that a failed or cancelled run left behind or unchecked.
type Table struct {
	Name    string `json:"name"`
	State   string `json:"state"` // stale, unchecked, partial or unknown
	HeldRun string `json:"held_run,omitempty"`
	Text    string `json:"text"` // "still holds the data of run 41 (2027-01-01 03:00 UTC)"
}

// Task is one task of a run.
type Task struct {
	Name       string         `json:"name"`
	Status     Status         `json:"status"`
	SkipReason string         `json:"skip_reason,omitempty"`
	Detail     string         `json:"detail,omitempty"` // a few words for the timeline: "249 inserted", "upstream failed", "retry 1 of 2"
	Attempts   int            `json:"attempts"`
	Gate       bool           `json:"gate,omitempty"`
	StartedAt  time.Time      `json:"started_at,omitzero"`
	FinishedAt time.Time      `json:"finished_at,omitzero"`
	Output     sqltext.Values `json:"output,omitempty"`
	Figures    []dag.Figure   `json:"figures,omitempty"`
	Warnings   []string       `json:"warnings,omitempty"`
	Post       *Post          `json:"post,omitempty"`
	Approval   *Approval      `json:"approval,omitempty"`
	Failure    *Failure       `json:"failure,omitempty"`
	Statements []Statement    `json:"statements,omitempty"`
}

// Statement is one statement of a task's last attempt.
type Statement struct {
	SQL          string   `json:"sql"`
	Status       Status   `json:"status"`
	Detail       string   `json:"detail,omitempty"` // its row counts in words
	DurationMS   *int64   `json:"duration_ms,omitempty"`
	RowsAffected *int64   `json:"rows_affected,omitempty"`
	RowsInserted *int64   `json:"rows_inserted,omitempty"`
	RowsUpdated  *int64   `json:"rows_updated,omitempty"`
	RowsDeleted  *int64   `json:"rows_deleted,omitempty"`
	QueryID      string   `json:"query_id,omitempty"`
	Failure      *Failure `json:"failure,omitempty"`
}
