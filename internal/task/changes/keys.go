package changes

import (
	"slices"
	"strconv"
	"strings"

	"medallion-bot/internal/engine"
	"medallion-bot/internal/job"
	"medallion-bot/internal/sqltext"
	"medallion-bot/internal/task"
	"medallion-bot/internal/task/script"
	"medallion-bot/internal/words"
	"medallion-bot/internal/yamlfile"
)

func init() { task.Register[applyChangesKeys]("apply_changes", job.OneSession) }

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

func (keys *applyChangesKeys) Read(r *job.TaskReader) task.Body {
	changes := &Spec{ // in the order of the fingerprint, which stored runs hold
		Source:        r.SourceQuery(keys.Source),
		Target:        r.Target(keys.Target),
		Keys:          r.Columns(keys.KeyColumns),
		DeleteWhen:    r.Predicate(keys.DeleteWhen),
		ExceptColumns: r.Columns(keys.ExceptColumns),
		SequenceBy:    r.Columns(keys.SequenceBy),
		SCDType:       keys.SCDType,
		Deletes:       keys.Deletes,
	}
	r.Task.CopyPrefix = words.If(changes.SCDType == 3, previousPrefix)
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
	changes.Steps = changes.steps
	return changes
}

func (keys *applyChangesKeys) readChangeFeed(r *job.TaskReader, changes *Spec) {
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
		changes.SequenceBy, changes.ExceptColumns = []string{commitVersion}, append(changes.ExceptColumns, commitVersion)
	}
}

func containsFold(names []string, name string) bool {
	return slices.ContainsFunc(names, func(other string) bool { return strings.EqualFold(other, name) })
}

// commitVersion is the column of a change feed that numbers its table's versions.
const commitVersion = "_commit_version"

// Spec is a loaded task. Its names keep the author's spelling and quoting.
type Spec struct {
	script.Steps
	Source        *sqltext.Template // always a query; nil with a ChangeFeed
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
