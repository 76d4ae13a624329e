package pattern

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"medallion-bot/internal/engine"
	"medallion-bot/internal/job"
	tasks "medallion-bot/internal/task"

	"medallion-bot/internal/sqltext"
	"medallion-bot/internal/yamlfile"
)

type expectKeys struct {
	Source          yamlfile.Text     `yaml:"source" required:"true" doc:"A table or a query."`
	Target          yamlfile.Text     `yaml:"target" required:"true" doc:"Rebuilt, or merged when there are keys."`
	Quarantine      yamlfile.Text     `yaml:"quarantine" doc:"The table for dropped rows."`
	KeyColumns      []yamlfile.Text   `yaml:"keys"`
	Cursor          yamlfile.Text     `yaml:"cursor" doc:"A column that rises as rows come or change. A run reads only what is new."`
	LookbackSeconds float64           `yaml:"lookback_seconds" min:"0" max:"31622400" doc:"How far behind the cursor a late row may be."`
	Expectations    []expectationKeys `yaml:"expectations" required:"true"`
}

type expectationKeys struct {
	Name        yamlfile.Text `yaml:"name" required:"true"`
	Rule        yamlfile.Text `yaml:"rule" required:"true" doc:"SQL that is true of a good row. NULL breaks the rule."`
	OnViolation job.Violation `yaml:"on_violation" default:"warn" enum:"warn drop fail"`
}

type applyChangesKeys struct {
	yamlfile.Keys
	Source          yamlfile.Text   `yaml:"source" doc:"A table or a query. Required, unless there is a change_feed."`
	ChangeFeed      yamlfile.Text   `yaml:"change_feed" doc:"A Delta table whose change data feed is the source."`
	Target          yamlfile.Text   `yaml:"target" required:"true"`
	KeyColumns      []yamlfile.Text `yaml:"keys" required:"true"`
	SequenceBy      []yamlfile.Text `yaml:"sequence_by" doc:"The columns that order the changes of one key. Required, unless there is a change_feed."`
	SCDType         int             `yaml:"scd_type" default:"1" min:"1" max:"3"`
	DeleteWhen      yamlfile.Text   `yaml:"delete_when" doc:"SQL that is true of a change that is a delete."`
	Deletes         string          `yaml:"deletes" enum:"soft hard"`
	ExceptColumns   []yamlfile.Text `yaml:"except_columns" doc:"Source columns to leave out of the target."`
	Cursor          yamlfile.Text   `yaml:"cursor" doc:"A column that rises as changes come. A run reads only what is new."`
	LookbackSeconds float64         `yaml:"lookback_seconds" min:"0" max:"31622400" doc:"How far behind the cursor a late change may be."`
}

type driftKeys struct {
	Query            yamlfile.Text `yaml:"query" required:"true" doc:"A query for one row of figures."`
	MaxChangePercent float64       `yaml:"max_change_percent" default:"20" min:"0" max:"1000000"`
	OnViolation      job.Violation `yaml:"on_violation" default:"warn" enum:"warn fail"`
}

var expectationName = regexp.MustCompile(`^[\pL\pN_]([\pL\pN_ .-]*[\pL\pN_])?$`)

func (keys *expectKeys) Read(r *job.TaskReader) tasks.Body {
	expect := &Expect{Source: r.SourceQuery(keys.Source), Target: r.Target(keys.Target), Quarantine: r.Target(keys.Quarantine), Keys: r.Columns(keys.KeyColumns)}
	r.Task.Rebuilds = len(expect.Keys) == 0
	if expect.Cursor = r.Cursor(keys.Cursor, keys.LookbackSeconds); keys.Cursor.Node != nil && len(keys.KeyColumns) == 0 {
		r.Fault(keys.Cursor.Node, `"cursor" needs "keys": without them the target is rebuilt from the whole source.`)
	}
	if expect.Quarantine != "" && strings.EqualFold(expect.Quarantine, expect.Target) {
		r.Fault(keys.Quarantine.Node, `"quarantine" must be another table than "target".`)
	}
	seen := map[string]bool{}
	for _, rule := range keys.Expectations {
		switch name := rule.Name; {
		case name.Node == nil:
		case len(name.Value) > job.MaxNameLength || !expectationName.MatchString(name.Value):
			r.Fault(name.Node, "An expectation's name is up to %d letters, digits and _, with spaces, - or dots between them.", job.MaxNameLength)
		case seen[strings.ToLower(name.Value)]:
			r.Fault(name.Node, "There is already an expectation named %q in this task.", name.Value)
		}
		seen[strings.ToLower(rule.Name.Value)] = true
		r.Describe(rule.Name.Value, string(rule.OnViolation))
		expect.Expectations = append(expect.Expectations, Expectation{rule.Name.Value, r.Predicate(rule.Rule), rule.OnViolation})
		r.Task.Gate = r.Task.Gate || rule.OnViolation == job.Fail
	}
	return expect
}

func (keys *applyChangesKeys) Read(r *job.TaskReader) tasks.Body {
	changes := &ApplyChanges{ // in the order of the fingerprint, which stored runs hold
		Source:        r.SourceQuery(keys.Source),
		Target:        r.Target(keys.Target),
		Keys:          r.Columns(keys.KeyColumns),
		DeleteWhen:    r.Predicate(keys.DeleteWhen),
		ExceptColumns: r.Columns(keys.ExceptColumns),
		SequenceBy:    r.Columns(keys.SequenceBy),
		SCDType:       keys.SCDType,
		Deletes:       keys.Deletes,
	}
	r.Describe(strconv.Itoa(changes.SCDType), changes.Deletes)
	changes.Cursor = r.Cursor(keys.Cursor, keys.LookbackSeconds)
	if keys.ChangeFeed.Node != nil {
		keys.readChangeFeed(r, changes)
	} else if keys.Source.Node == nil {
		r.Fault(keys.Node, `A task of type apply_changes needs "source", or "change_feed".`)
	} else if len(keys.SequenceBy) == 0 {
		r.Fault(keys.Node, `A task of type apply_changes needs "sequence_by".`)
	}
	for _, column := range keys.SequenceBy {
		if containsFold(changes.Keys, column.Value) {
			r.Fault(column.Node, `"sequence_by" orders the changes of one key, so it cannot be among "keys".`)
		}
	}
	for _, column := range keys.ExceptColumns {
		if containsFold(changes.Keys, column.Value) {
			r.Fault(column.Node, "%q is a key, so the target needs it.", column.Value)
		}
	}
	if keys.Has("deletes") && !keys.Has("delete_when") && !keys.Has("change_feed") {
		r.Fault(keys.At("deletes"), `"deletes" needs "delete_when", which says what change is a delete.`)
	}
	return changes
}

func (keys *applyChangesKeys) readChangeFeed(r *job.TaskReader, changes *ApplyChanges) {
	changes.ChangeFeed = r.Input(keys.ChangeFeed)
	if job.Lacks[engine.ChangeFeeder](r) {
		r.Fault(keys.ChangeFeed.Node, `"change_feed" reads a Delta table, so it needs a Databricks datasource. Here, use "source" with "cursor".`)
	}
	for _, key := range []string{"source", "cursor"} {
		if keys.Has(key) {
			r.Fault(keys.At(key), `"change_feed" says what to read, so the task takes no %q.`, key)
		}
	}
	if len(changes.SequenceBy) == 0 {
		changes.SequenceBy, changes.ExceptColumns = []string{CommitVersion}, append(changes.ExceptColumns, CommitVersion)
	}
}

func (keys *driftKeys) Read(r *job.TaskReader) tasks.Body {
	drift := &Drift{r.Query(keys.Query, `"query" must be a query that only reads.`), keys.MaxChangePercent, keys.OnViolation}
	r.Task.Gate = keys.OnViolation == job.Fail
	r.Describe(strconv.FormatFloat(keys.MaxChangePercent, 'g', -1, 64), string(keys.OnViolation))
	return drift
}

func containsFold(names []string, name string) bool {
	return slices.ContainsFunc(names, func(other string) bool { return strings.EqualFold(other, name) })
}

// Expect applies row rules on the way from a source to a target. Table and column names here and below are
// checked to be names, and keep the author's spelling and quoting.
type Expect struct {
	Source       *sqltext.Template // always a query: a table name becomes SELECT * FROM it
	Target       string
	Quarantine   string
	Keys         []string
	Cursor       job.Cursor
	Expectations []Expectation
}

// CommitVersion is the column of a change feed that numbers its table's versions.
const CommitVersion = "_commit_version"

// Expectation is one row rule.
type Expectation struct {
	Name        string
	Rule        *sqltext.Template
	OnViolation job.Violation
}

// ApplyChanges folds change data into a slowly changing dimension.
type ApplyChanges struct {
	Source        *sqltext.Template // as Expect.Source; nil with a ChangeFeed
	ChangeFeed    string            // a table
	Cursor        job.Cursor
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
	OnViolation      job.Violation
}
