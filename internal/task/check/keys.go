package check

import (
	"slices"
	"strings"

	"gopkg.in/yaml.v3"

	"medallion-bot/internal/job"
	"medallion-bot/internal/lazy"
	"medallion-bot/internal/sqltext"
	"medallion-bot/internal/task"
	"medallion-bot/internal/task/script"
	"medallion-bot/internal/words"
	"medallion-bot/internal/yamlfile"
)

func init() { task.Register[taskKeys]("check", job.OneSession) }

// mostChecks keeps the one query for them under PostgreSQL's limit of columns.
const mostChecks = 1000

type taskKeys struct {
	Table  yamlfile.Text `yaml:"table" doc:"The table to check. Required, unless every check is a query."`
	Checks []checkKeys   `yaml:"checks" required:"true"`
}

type checkKeys struct {
	yamlfile.Keys
	Name           yamlfile.Text   `yaml:"name" doc:"Made from its kind and columns when left out. A query needs one."`
	NotNull        yamlfile.Text   `yaml:"not_null" doc:"A column that no row leaves NULL."`
	Unique         []yamlfile.Text `yaml:"unique" doc:"Columns whose values, together, no two rows share."`
	AcceptedValues *acceptedKeys   `yaml:"accepted_values" doc:"A column that holds only these values, or NULL."`
	References     *referenceKeys  `yaml:"references" doc:"A column whose every value, but for NULL, is in another table."`
	Query          yamlfile.Text   `yaml:"query" doc:"A query for the bad rows."`
	OnViolation    job.Violation   `yaml:"on_violation" default:"fail" enum:"fail warn"`
}

type acceptedKeys struct {
	Column yamlfile.Text   `yaml:"column" required:"true"`
	Values []yamlfile.Text `yaml:"values" required:"true"`
}

type referenceKeys struct {
	Column yamlfile.Text `yaml:"column" required:"true"`
	Table  yamlfile.Text `yaml:"table" required:"true"`
	To     yamlfile.Text `yaml:"to" required:"true" doc:"The column of that table."`
}

var (
	kinds     = []string{"not_null", "unique", "accepted_values", "references", "query"}
	checkName = lazy.Regexp(`^[\pL\pN\pM_]([\pL\pN\pM_ .-]*[\pL\pN\pM_])?$`)
)

func (keys *taskKeys) Read(r *job.TaskReader) task.Body {
	spec := &Spec{Table: r.Input(keys.Table)}
	spec.Steps = spec.steps
	r.Task.Gate = true
	if len(keys.Checks) > mostChecks {
		r.Fault(r.At("checks"), "The task has %d checks, and the limit is %d.", len(keys.Checks), mostChecks)
		return spec
	}
	named, needsTable := map[string]bool{}, false
	for _, entry := range keys.Checks {
		given := slices.DeleteFunc(slices.Clone(kinds), func(kind string) bool { return !entry.Has(kind) })
		if len(given) != 1 {
			if entry.Node.Kind == yaml.MappingNode && !r.Misspelt(entry.Node, kinds...) {
				r.Fault(entry.Node, "A check takes exactly one of %s.", yamlfile.Choices(kinds))
			}
			continue
		}
		c := entry.read(r, given[0])
		if name := strings.ToLower(c.Name); named[name] && name != "" {
			r.Fault(entry.At("name"), `There is already a check named %q in this task. Give this one another "name".`, c.Name)
		}
		named[strings.ToLower(c.Name)], needsTable = true, needsTable || given[0] != "query"
		spec.Checks = append(spec.Checks, c)
	}
	if needsTable && !r.Has("table") {
		r.Fault(r.At("table"), `"table" is missing in a task of type check. Only a "query" check does without it.`)
	}
	return spec
}

func (keys checkKeys) read(r *job.TaskReader, kind string) Check {
	c := Check{Warns: keys.OnViolation == job.Warn}
	r.Describe(kind, string(keys.OnViolation))
	switch kind {
	case "not_null":
		c.Columns = r.Columns([]yamlfile.Text{keys.NotNull})
	case "unique":
		if c.Columns, c.Unique = r.Columns(keys.Unique), true; len(keys.At(kind).Content) == 0 && keys.At(kind).Kind == yaml.SequenceNode {
			r.Fault(keys.At(kind), `"unique" is empty. Name at least one column.`)
		}
	case "accepted_values":
		c.Columns, c.Accepted = r.Columns([]yamlfile.Text{keys.AcceptedValues.Column}), literals(r, keys.AcceptedValues.Values)
	case "references":
		c.Columns = r.Columns([]yamlfile.Text{keys.References.Column})
		c.Parent, c.ParentKey = r.Input(keys.References.Table), r.Name(keys.References.To, "column", 1)
	default:
		c.Query = r.Query(keys.Query, `"query" must be a query that only reads.`)
	}
	switch c.Name = r.Plain(keys.Name).Value; {
	case !keys.Has("name") && kind == "query":
		r.Fault(keys.Node, `A "query" check needs a "name".`)
	case c.Name == "" && len(c.Columns) > 0:
		c.Name = strings.Trim(script.NotInName().ReplaceAllString(kind+" "+strings.Join(c.Columns, " "), "_"), "_")
	case c.Name != "" && (len(c.Name) > job.MaxNameLength || !checkName().MatchString(c.Name)):
		r.Fault(keys.Name.Node, "A check's name is up to %d letters, digits and _, with spaces, - or dots between them.", job.MaxNameLength)
	}
	r.Describe(slices.Concat([]string{c.Name, c.ParentKey}, c.Accepted)...)
	return c
}

// literals writes values as SQL. If one is text all are, so that [1, 2, X] suits a column of text.
func literals(r *job.TaskReader, sources []yamlfile.Text) []string {
	values := make([]sqltext.Value, len(sources))
	for i, source := range sources {
		if values[i] = source.SQLValue(); values[i].Kind == sqltext.Text {
			values[i].Raw = r.Plain(source).Value
		}
	}
	if slices.ContainsFunc(values, func(v sqltext.Value) bool { return v.Kind != values[0].Kind }) {
		for i := range values {
			values[i] = sqltext.TextValue(r.Plain(sources[i]).Value)
		}
	}
	return words.Each(values, r.Task.Dialect.Literal)
}
