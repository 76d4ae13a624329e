package expect

import (
	"cmp"
	"fmt"
	"strings"

	"medallion-bot/internal/engine"
	"medallion-bot/internal/job"
	"medallion-bot/internal/task"
	"medallion-bot/internal/task/script"
)

func (spec *Spec) BrokenRows(work task.Work, limit int) (string, bool) {
	t := script.New(work, nil)
	query := rowsFailing(t, spec)
	return fmt.Sprintf("%s LIMIT %d", query, limit), query != "" && t.Err == nil
}

// DroppedRows reads at most limit of the rows that an expect task drops: from its quarantine, newest first, or else from its source.
func (spec *Spec) DroppedRows(work task.Work, limit int, send func(engine.Statement) (engine.Result, error)) (engine.Result, error) {
	t := script.New(work, send)
	query := "SELECT * FROM " + spec.Quarantine
	if spec.Quarantine == "" {
		query = rowsBreaking(t, spec, job.Drop)
	}
	if query == "" {
		return engine.Result{}, t.Err
	}
	shape, _ := t.Ask(query+" LIMIT 0", 1)
	age := age(t, script.Map(shape.Columns, func(c engine.Column) script.Column { return t.Column(c.Name, c.Type) }), spec.Cursor)
	if len(age) > 0 {
		query += " ORDER BY " + script.List(age.Format("@ DESC NULLS LAST"))
	}
	return t.Ask(fmt.Sprintf("%s LIMIT %d", query, limit), limit)
}

// rowsBreaking selects the source's rows that break a rule of one kind, or is "" if there is no such rule.
func rowsBreaking(t *script.Script, spec *Spec, kind job.Violation) string {
	var conditions []string
	for _, rule := range spec.Expectations {
		if rule.OnViolation == kind {
			conditions = append(conditions, breaks(t, rule))
		}
	}
	if conditions == nil {
		return ""
	}
	return "SELECT * FROM " + t.Source(spec.Source) + " WHERE " + strings.Join(conditions, " OR ")
}

func rowsFailing(t *script.Script, spec *Spec) string {
	failing, unclear := rowsBreaking(t, spec, job.Fail), t.RowsWithUnclearKeys(spec.Source, spec.Keys)
	if failing == "" || unclear == "" {
		return cmp.Or(failing, unclear)
	}
	return fmt.Sprintf("%[1]s\nUNION ALL SELECT * FROM (%[2]s) AS keyed WHERE NOT EXISTS (%[1]s)", failing, unclear)
}
