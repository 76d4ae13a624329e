package job

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"medallion-bot/internal/sqltext"
)

var expectationName = regexp.MustCompile(`^[\pL\pN_]([\pL\pN_ .-]*[\pL\pN_])?$`)

func (keys *expectKeys) read(r *taskReader) {
	expect := &Expect{Source: r.source(keys.Source), Target: r.target(keys.Target), Quarantine: r.target(keys.Quarantine), Keys: r.columns(keys.KeyColumns)}
	r.task.Expect = expect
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
	changes := &ApplyChanges{
		Source:        r.source(keys.Source),
		Target:        r.target(keys.Target),
		Keys:          r.columns(keys.KeyColumns),
		SequenceBy:    r.name(keys.SequenceBy, "column", 1),
		SCDType:       keys.SCDType,
		DeleteWhen:    r.predicate(keys.DeleteWhen),
		Deletes:       keys.Deletes,
		ExceptColumns: r.columns(keys.ExceptColumns),
	}
	r.task.ApplyChanges = changes
	r.describe(changes.SequenceBy, strconv.Itoa(changes.SCDType), changes.Deletes)
	if containsFold(changes.Keys, changes.SequenceBy) {
		r.Fault(keys.SequenceBy.Node, `"sequence_by" orders the changes of one key, so it cannot be among "keys".`)
	}
	for _, column := range keys.ExceptColumns {
		if containsFold(changes.Keys, column.Value) {
			r.Fault(column.Node, "%q is a key, so the target needs it.", column.Value)
		}
	}
	if keys.Has("deletes") && !keys.Has("delete_when") {
		r.Fault(keys.At("deletes"), `"deletes" needs "delete_when", which says what change is a delete.`)
	}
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
	if name := strings.TrimSpace(source.Value); r.nameParts(name) > 0 {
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
	if asQuery, err := sqltext.Compile("SELECT "+source.Value, r.warehouse.Dialect); err == nil {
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
