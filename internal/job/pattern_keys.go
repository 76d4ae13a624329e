package job

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"medallion-bot/internal/sqltext"
	"medallion-bot/internal/yamlfile"
)

type expectKeys struct {
	Source          text              `yaml:"source" required:"true" doc:"A table or a query."`
	Target          text              `yaml:"target" required:"true" doc:"Rebuilt, or merged when there are keys."`
	Quarantine      text              `yaml:"quarantine" doc:"The table for dropped rows."`
	KeyColumns      []text            `yaml:"keys"`
	Cursor          text              `yaml:"cursor" doc:"A column that rises as rows come or change. A run reads only what is new."`
	LookbackSeconds float64           `yaml:"lookback_seconds" min:"0" max:"31622400" doc:"How far behind the cursor a late row may be."`
	Expectations    []expectationKeys `yaml:"expectations" required:"true"`
}

type expectationKeys struct {
	Name        text      `yaml:"name" required:"true"`
	Rule        text      `yaml:"rule" required:"true" doc:"SQL that is true of a good row. NULL breaks the rule."`
	OnViolation Violation `yaml:"on_violation" default:"warn" enum:"warn drop fail"`
}

type applyChangesKeys struct {
	yamlfile.Keys
	Source          text    `yaml:"source" doc:"A table or a query. Required, unless there is a change_feed."`
	ChangeFeed      text    `yaml:"change_feed" doc:"A Delta table whose change data feed is the source."`
	Target          text    `yaml:"target" required:"true"`
	KeyColumns      []text  `yaml:"keys" required:"true"`
	SequenceBy      []text  `yaml:"sequence_by" doc:"The columns that order the changes of one key. Required, unless there is a change_feed."`
	SCDType         int     `yaml:"scd_type" default:"1" min:"1" max:"3"`
	DeleteWhen      text    `yaml:"delete_when" doc:"SQL that is true of a change that is a delete."`
	Deletes         string  `yaml:"deletes" enum:"soft hard"`
	ExceptColumns   []text  `yaml:"except_columns" doc:"Source columns to leave out of the target."`
	Cursor          text    `yaml:"cursor" doc:"A column that rises as changes come. A run reads only what is new."`
	LookbackSeconds float64 `yaml:"lookback_seconds" min:"0" max:"31622400" doc:"How far behind the cursor a late change may be."`
}

type driftKeys struct {
	Query            text      `yaml:"query" required:"true" doc:"A query for one row of figures."`
	MaxChangePercent float64   `yaml:"max_change_percent" default:"20" min:"0" max:"1000000"`
	OnViolation      Violation `yaml:"on_violation" default:"warn" enum:"warn fail"`
}

var expectationName = regexp.MustCompile(`^[\pL\pN_]([\pL\pN_ .-]*[\pL\pN_])?$`)

func (keys *expectKeys) read(r *taskReader) {
	expect := &Expect{Source: r.source(keys.Source), Target: r.target(keys.Target), Quarantine: r.target(keys.Quarantine), Keys: r.columns(keys.KeyColumns)}
	r.task.Expect = expect
	if expect.Cursor = r.cursor(keys.Cursor, keys.LookbackSeconds); keys.Cursor.Node != nil && len(keys.KeyColumns) == 0 {
		r.Fault(keys.Cursor.Node, `"cursor" needs "keys": without them the target is rebuilt from the whole source.`)
	}
	if expect.Quarantine != "" && strings.EqualFold(expect.Quarantine, expect.Target) {
		r.Fault(keys.Quarantine.Node, `"quarantine" must be another table than "target".`)
	}
	seen := map[string]bool{}
	for _, rule := range keys.Expectations {
		switch name := rule.Name; {
		case name.Node == nil:
		case len(name.Value) > MaxNameLength || !expectationName.MatchString(name.Value):
			r.Fault(name.Node, "An expectation's name is up to %d letters, digits and _, with spaces, - or dots between them.", MaxNameLength)
		case seen[strings.ToLower(name.Value)]:
			r.Fault(name.Node, "There is already an expectation named %q in this task.", name.Value)
		}
		seen[strings.ToLower(rule.Name.Value)] = true
		r.describe(rule.Name.Value, string(rule.OnViolation))
		expect.Expectations = append(expect.Expectations, Expectation{rule.Name.Value, r.predicate(rule.Rule), rule.OnViolation})
		r.task.Gate = r.task.Gate || rule.OnViolation == Fail
	}
}

func (keys *applyChangesKeys) read(r *taskReader) {
	changes := &ApplyChanges{ // in the order of the fingerprint, which stored runs hold
		Source:        r.source(keys.Source),
		Target:        r.target(keys.Target),
		Keys:          r.columns(keys.KeyColumns),
		DeleteWhen:    r.predicate(keys.DeleteWhen),
		ExceptColumns: r.columns(keys.ExceptColumns),
		SequenceBy:    r.columns(keys.SequenceBy),
		SCDType:       keys.SCDType,
		Deletes:       keys.Deletes,
	}
	r.task.ApplyChanges = changes
	r.describe(strconv.Itoa(changes.SCDType), changes.Deletes)
	changes.Cursor = r.cursor(keys.Cursor, keys.LookbackSeconds)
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
}

func (keys *applyChangesKeys) readChangeFeed(r *taskReader, changes *ApplyChanges) {
	name, compared := r.table(keys.ChangeFeed)
	changes.ChangeFeed = name
	r.describe(name)
	r.touch(sqltext.Effects{Reads: compared})
	if r.hasDialect && !r.warehouse.HasChangeFeeds {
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

func (r *taskReader) cursor(column text, lookbackSeconds float64) Cursor {
	if column.Node == nil {
		if lookbackSeconds > 0 {
			r.Fault(r.keys.At("lookback_seconds"), `"lookback_seconds" needs "cursor", the column to look back on.`)
		}
		return Cursor{}
	}
	cursor := Cursor{r.name(column, "column", 1), duration(lookbackSeconds, time.Second)}
	r.describe("cursor", cursor.Column, cursor.Lookback.String())
	return cursor
}

func (keys *driftKeys) read(r *taskReader) {
	r.task.Drift = &Drift{r.query(keys.Query, `"query" must be a query that only reads.`), keys.MaxChangePercent, keys.OnViolation}
	r.task.Gate = keys.OnViolation == Fail
	r.describe(strconv.FormatFloat(keys.MaxChangePercent, 'g', -1, 64), string(keys.OnViolation))
}

func (r *taskReader) target(source text) string {
	name, compared := r.table(source)
	r.describe(name)
	r.touch(sqltext.Effects{Writes: compared})
	return name
}

func (r *taskReader) source(source text) *sqltext.Template {
	resolved, _ := r.inSQL(source)
	if name := strings.TrimSpace(resolved.Text); r.nameParts(name) > 0 {
		source.Value = "SELECT * FROM " + name
	}
	return r.query(source, `"source" must be a table's name, or a query that only reads.`)
}

func (r *taskReader) query(source text, otherwise string) *sqltext.Template {
	query := r.template(source)
	if query == nil {
		return nil
	}
	if !query.Effects.Query {
		r.Fault(source.Node, "%s", otherwise)
	}
	r.touch(query.Effects)
	return query
}

// predicate compiles a row condition, whose subqueries may read other tables.
func (r *taskReader) predicate(source text) *sqltext.Template {
	predicate := r.template(source)
	if predicate == nil {
		return nil
	}
	r.task.SQL[len(r.task.SQL)-1].IsCondition = true
	if asQuery, err := sqltext.Compile("SELECT "+predicate.Source, r.warehouse.Dialect); err == nil {
		r.touch(asQuery.Effects)
	}
	return predicate
}

func (r *taskReader) columns(sources []text) (names []string) {
	seen := map[string]bool{}
	for _, source := range sources {
		name := r.name(source, "column", 1)
		if name == "" {
			continue
		}
		if seen[strings.ToLower(name)] {
			r.Fault(source.Node, "The column %q is listed twice.", name)
		}
		seen[strings.ToLower(name)] = true
		names = append(names, name)
	}
	r.describe(strings.Join(names, ","))
	return names
}

func containsFold(names []string, name string) bool {
	return slices.ContainsFunc(names, func(other string) bool { return strings.EqualFold(other, name) })
}
