package pattern

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"medallion-bot/internal/engine"
	"medallion-bot/internal/job"
	"medallion-bot/internal/sqltext"
)

func (spec *Expect) BrokenRows(work Work, limit int) (string, bool) {
	t := newTask(work, nil)
	query := t.rowsFailing(spec)
	return fmt.Sprintf("%s LIMIT %d", query, limit), query != "" && t.err == nil
}

func (spec *ApplyChanges) BrokenRows(work Work, limit int) (string, bool) {
	if spec.Source == nil {
		return "", false
	}
	t, identity := newTask(work, nil), slices.Concat(spec.Keys, spec.SequenceBy)
	return fmt.Sprintf("SELECT * FROM (%s) AS unclear ORDER BY %s IS NULL LIMIT %d", // tombstones come last
		t.rowsWithUnclearKeys(spec.Source, identity), strings.Join(identity, " IS NULL AND "), limit), t.err == nil
}

// DroppedRows reads at most limit of the rows that an expect task drops: from its quarantine, newest first, or else from its source.
func (spec *Expect) DroppedRows(work Work, limit int, send func(engine.Statement) (engine.Result, error)) (engine.Result, error) {
	t := newTask(work, send)
	query := "SELECT * FROM " + spec.Quarantine
	if spec.Quarantine == "" {
		query = t.rowsBreaking(spec, job.Drop)
	}
	if query == "" {
		return engine.Result{}, t.err
	}
	shape, _ := t.ask(query+" LIMIT 0", 1)
	age := t.age(each(shape.Columns, func(c engine.Column) column { return t.column(c.Name, c.Type) }), spec.Cursor)
	if len(age) > 0 {
		query += " ORDER BY " + list(age.format("@ DESC NULLS LAST"))
	}
	return t.ask(fmt.Sprintf("%s LIMIT %d", query, limit), limit)
}

// rowsBreaking selects the source's rows that break a rule of one kind, or is "" if there is no such rule.
func (t *task) rowsBreaking(spec *Expect, kind job.Violation) string {
	var conditions []string
	for _, rule := range spec.Expectations {
		if rule.OnViolation == kind {
			conditions = append(conditions, t.breaks(rule))
		}
	}
	if conditions == nil {
		return ""
	}
	return "SELECT * FROM " + t.source(spec.Source) + " WHERE " + strings.Join(conditions, " OR ")
}

func (t *task) rowsFailing(spec *Expect) string {
	failing, unclear := t.rowsBreaking(spec, job.Fail), t.rowsWithUnclearKeys(spec.Source, spec.Keys)
	if failing == "" || unclear == "" {
		return cmp.Or(failing, unclear)
	}
	return fmt.Sprintf("%[1]s\nUNION ALL SELECT * FROM (%[2]s) AS keyed WHERE NOT EXISTS (%[1]s)", failing, unclear)
}

// rowsWithUnclearKeys selects the source's rows whose keys are NULL, and then those whose keys are repeated.
func (t *task) rowsWithUnclearKeys(source *sqltext.Template, keys []string) string {
	if len(keys) == 0 {
		return ""
	}
	return fmt.Sprintf("SELECT * FROM %[1]s WHERE %[2]s IS NULL\nUNION ALL SELECT * FROM %[1]s WHERE (%[3]s) IN (SELECT %[3]s FROM %[1]s GROUP BY %[3]s HAVING count(*) > 1)",
		t.source(source), strings.Join(keys, " IS NULL OR "), list(keys))
}
