package job

import "medallion-bot/internal/sqltext"

// Violation is what a broken expectation or a drifted figure leads to.
type Violation string

const (
	Warn Violation = "warn"
	Drop Violation = "drop"
	Fail Violation = "fail"
)

// Ingest appends new files to a bronze table. Table and column names here and below are
// checked to be names, and keep the author's spelling and quoting.
type Ingest struct {
	Files        string // a glob or URL, as written
	Format       string // csv, json or parquet: `format`, else told by the extension
	Target       string
	SourceSystem string
	DateOrder    string // "dmy", "mdy", or "" to go by the file
	DecimalMark  string // "point", "comma", or "" to go by the file
	HeaderLine   int    // from 1, or 0 to go by the file
}

// Expect applies row rules on the way from a source to a target.
type Expect struct {
	Source       *sqltext.Template // always a query: a table name becomes SELECT * FROM it
	Target       string
	Quarantine   string
	Keys         []string
	Expectations []Expectation
}

// Expectation is one row rule.
type Expectation struct {
	Name        string
	Rule        *sqltext.Template
	OnViolation Violation
}

// ApplyChanges folds change data into a slowly changing dimension.
type ApplyChanges struct {
	Source        *sqltext.Template // as Expect.Source
	Target        string
	Keys          []string
	SequenceBy    string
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
