package expect

import (
	"strings"

	"medallion-bot/internal/job"
	"medallion-bot/internal/lazy"
	"medallion-bot/internal/sqltext"
	"medallion-bot/internal/task"
	"medallion-bot/internal/task/script"
	"medallion-bot/internal/yamlfile"
)

func init() { task.Register[expectKeys]("expect", job.OneSession) }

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

var expectationName = lazy.Regexp(`^[\pL\pN_]([\pL\pN_ .-]*[\pL\pN_])?$`)

func (keys *expectKeys) Read(r *job.TaskReader) task.Body {
	expect := &Spec{Source: r.SourceQuery(keys.Source), Target: r.Target(keys.Target), Quarantine: r.Target(keys.Quarantine),
		Keys: r.Columns(keys.KeyColumns)}
	r.Task.Rebuilds, r.Task.Rechecks = len(expect.Keys) == 0, true
	if expect.Cursor = r.Cursor(keys.Cursor, keys.LookbackSeconds); keys.Cursor.Node != nil && len(keys.KeyColumns) == 0 {
		r.Fault(keys.Cursor.Node, `"cursor" needs "keys": without them the target is rebuilt from the whole source.`)
	}
	if expect.Quarantine != "" && strings.EqualFold(expect.Quarantine, expect.Target) {
		r.Fault(keys.Quarantine.Node, `"quarantine" must be another table than "target".`)
	}
	if r.Task.Rebuilds {
		r.OwnToEachItem("target", `give the task "keys"`)
		r.OwnToEachItem("quarantine", `give the task "keys"`)
	}
	seen := map[string]bool{}
	for _, rule := range keys.Expectations {
		switch name := rule.Name; {
		case name.Node == nil:
		case len(name.Value) > job.MaxNameLength || !expectationName().MatchString(name.Value):
			r.Fault(name.Node, "An expectation's name is up to %d letters, digits and _, with spaces, - or dots between them.", job.MaxNameLength)
		case seen[strings.ToLower(name.Value)]:
			r.Fault(name.Node, "There is already an expectation named %q in this task.", name.Value)
		}
		seen[strings.ToLower(rule.Name.Value)] = true
		r.Describe(rule.Name.Value, string(rule.OnViolation))
		expect.Expectations = append(expect.Expectations, Expectation{rule.Name.Value, r.Predicate(rule.Rule), rule.OnViolation})
		r.Task.Gate = r.Task.Gate || rule.OnViolation == job.Fail
	}
	expect.Steps = expect.steps
	return expect
}

// Spec is a loaded task. Its names keep the author's spelling and quoting.
type Spec struct {
	script.Steps
	Source       *sqltext.Template // always a query: a table name becomes SELECT * FROM it
	Target       string
	Quarantine   string
	Keys         []string
	Cursor       job.Cursor
	Expectations []Expectation
}

// Expectation is one row rule.
type Expectation struct {
	Name        string
	Rule        *sqltext.Template
	OnViolation job.Violation
}
