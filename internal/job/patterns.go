package job

import (
	"time"

	"medallion-bot/internal/sqltext"
)

// Violation is what a broken expectation or a drifted figure leads to.
type Violation string

const (
	Warn Violation = "warn"
	Drop Violation = "drop"
	Fail Violation = "fail"
)

// Expect applies row rules on the way from a source to a target. Table and column names here and below are
// checked to be names, and keep the author's spelling and quoting.
type Expect struct {
	Source       *sqltext.Template // always a query: a table name becomes SELECT * FROM it
	Target       string
	Quarantine   string
	Keys         []string
	Cursor       Cursor
	Expectations []Expectation
}

// Cursor is a column that rises as a source's rows come or change.
type Cursor struct {
	Column   string // "" if the task names none
	Lookback time.Duration
}

// CommitVersion is the column of a change feed that numbers its table's versions.
const CommitVersion = "_commit_version"

// Expectation is one row rule.
type Expectation struct {
	Name        string
	Rule        *sqltext.Template
	OnViolation Violation
}

// ApplyChanges folds change data into a slowly changing dimension.
type ApplyChanges struct {
	Source        *sqltext.Template // as Expect.Source; nil with a ChangeFeed
	ChangeFeed    string            // a table
	Cursor        Cursor
	Target        string
	Keys          []string
	SequenceBy    []string
	SCDType       int
	DeleteWhen    *sqltext.Template // nil: no change is a delete
	Deletes       string            // "soft", "hard", or "" for the default
	ExceptColumns []string
}

// Drift compares a query's figures with those of the job's recent good runs.
type Drift struct {
	Query            *sqltext.Template
	MaxChangePercent float64
	OnViolation      Violation
}
