package pipeline

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"medallion-bot/internal/engine"
	"medallion-bot/internal/task"
	"medallion-bot/internal/task/script"
	"medallion-bot/internal/words"
)

const (
	// appendedBy is the definition of a bookmark that stands for one run, and has the run's start as its place.
	appendedBy = "appended by a run"
	// runsKept is how long such a bookmark is kept. No run retries for so long.
	runsKept = 30 * 24 * time.Hour
)

// appendAll adds every row of the source. An attempt may be cut off between its commit and the record of that, so a task with retries
// leaves a bookmark by which the next attempt can tell. In a transaction that is exact. Without one, it holds the target's count
// from before the insert: if that has changed, the next attempt adds only the rows that the target lacks.
func (m *move) appendAll() int64 {
	inTransaction := m.loader.LoadsInTransaction()
	var earlier *script.Bookmark
	if m.Task.Retries > 0 {
		earlier = m.Bookmark(m.target, m.Scope.JobName+"/"+m.Task.Name+"/"+m.Scope.RunID, m.has == nil)
		if inTransaction && earlier.Place != "" && earlier.Place == m.Scope.RunStartedAt {
			rows, _ := strconv.ParseInt(earlier.Seen, 10, 64)
			return rows
		}
	}
	var stage string
	if !m.canGoDirect() {
		stage = m.stage()
	}
	defer m.begin()()
	note := func(count int64) {
		started, _ := time.Parse(time.RFC3339, m.Scope.RunStartedAt)
		earlier.ForgetBefore(appendedBy, started.Add(-runsKept).Format(time.RFC3339))
		earlier.Save(script.Position{Definition: appendedBy, Place: m.Scope.RunStartedAt, Seen: fmt.Sprint(count)})
	}
	if earlier != nil && !inTransaction {
		var held int64
		if m.has != nil {
			held = m.Count(m.target)
		}
		if earlier.Place != "" && earlier.Place == m.Scope.RunStartedAt && earlier.Seen != fmt.Sprint(held) {
			cs, query := m.conform(stage)
			m.Insert(m.target, cs, "WITH "+m.minus("_bot_added", "("+query+") AS _bot_incoming", m.fromTarget(), cs, cs)+"\nSELECT * FROM _bot_added")
			return m.read
		}
		note(held)
	}
	if m.add(stage); earlier != nil && inTransaction {
		note(m.read)
	}
	return m.read
}

// appendNew adds the rows past the cursor's place, and those of the margin that the target lacks. So it may be cut off anywhere and run again.
func (m *move) appendNew(keys script.Columns) int64 {
	p := m.place
	if p.seen.Compared == nil {
		p.seen.Compared = m.has.Names()
	}
	if p.fresh {
		p.seen.Compared = m.columns().Names()
	}
	m.NeedColumns(m.target, m.has, append(slices.Clone(keys), p.Cursor))
	if m.targetWentBack("", nil) {
		p.old = nil
	}
	var stage string
	if !p.fresh || !m.canGoDirect() {
		stage = m.stage()
	}
	if p.fellBack() {
		m.warnOfRowsBehind()
	}
	defer m.begin()()
	defer p.save(script.Lookup{Table: m.target, By: script.Columns{p.Cursor}})
	if p.fresh {
		m.add(stage)
		return m.read
	}
	// A number seldom has ties, so if no row has joined those at the place, they are the same rows, even if they have been edited.
	if p.old != nil && p.old.rows > 0 && p.old.rows == p.seen.Rows && !p.source.Type.Kind.HasDate() && len(keys) == 0 {
		cursor := m.columns()[p.index]
		m.Do(fmt.Sprintf("DELETE FROM %s WHERE %s = %s", stage, cursor.SQL, m.Flavour.Cast(m.PrivateText(p.old.text), cursor.Type)))
	}
	m.Do(m.Flavour.Analyze(stage))
	cs, query := m.conform(stage)
	known := append(cs.AsHeld(keys), p.Cursor)
	if len(keys) == 0 {
		known = slices.DeleteFunc(slices.Clone(cs), func(c script.Column) bool { return !slices.Contains(p.seen.Compared, c.Name) && c != p.Cursor })
		m.refuseEdits(query, cs, known)
	}
	added := m.Insert(m.target, cs, m.lacking(query, cs, known))
	m.removeUnfinished(query, cs)
	return *cmp.Or(added, &m.read)
}

// refuseEdits fails the task if a row has gone from the source, and another has come with the same cursor. With no keys, that may be
// an edit, which to append would repeat a row, or a new row, which to leave out would lose one.
func (m *move) refuseEdits(query string, cs, known script.Columns) {
	parts, _ := m.margins(query, cs)
	parts = append(parts, m.minus("_bot_came", "_bot_margin", "_bot_held", cs, known), m.minus("_bot_went", "_bot_held", "_bot_margin", cs, known))
	for _, row := range m.Rows(fmt.Sprintf("WITH %s\nSELECT count(*) FROM (SELECT %[2]s AS _bot_place FROM _bot_came) AS _bot_new\n"+
		"JOIN (SELECT DISTINCT %[2]s AS _bot_place FROM _bot_went) AS _bot_old ON _bot_new._bot_place = _bot_old._bot_place",
		strings.Join(parts, ",\n"), m.Row(script.Columns{m.place.Cursor}, "")), 1) {
		if unclear := script.WholeNumber(row[0]); unclear > 0 {
			m.RefuseTask(`%s of the source may be new, or may be in %s already and edited since, with the same %s. Give the task "keys", to tell which.`,
				words.Count(unclear, "row"), m.Shown(m.target), m.place.name)
		}
	}
}

// margins names a query's rows, those of them that the target may have, and the target's rows that they may be. The rest meet the condition past.
func (m *move) margins(query string, cs script.Columns) (parts []string, past string) {
	cursor := m.place.Cursor.SQL
	past = fmt.Sprintf("%[1]s > (SELECT max(%[1]s) FROM %s)", cursor, m.fromTarget())
	return []string{
		"_bot_incoming AS (" + query + ")",
		"_bot_margin AS (SELECT * FROM _bot_incoming WHERE NOT coalesce(" + past + ", FALSE))",
		fmt.Sprintf("_bot_held AS (SELECT %s FROM %s WHERE %[3]s >= (SELECT min(%[3]s) FROM _bot_incoming) OR %[3]s IS NULL)",
			cs.List(""), m.fromTarget(), cursor),
	}, past
}

// lacking selects the rows of a query that the target does not have. Rows that are equal in the known columns count as the same row.
// Of several such, it prefers those that the target has no exact copy of.
func (m *move) lacking(query string, cs, known script.Columns) string {
	parts, past := m.margins(query, cs)
	if slices.Equal(known, cs) {
		parts = append(parts, m.minus("_bot_added", "_bot_margin", "_bot_held", cs, cs))
	} else {
		parts = append(parts, m.minus("_bot_came", "_bot_margin", "_bot_held", cs, cs), m.minus("_bot_went", "_bot_held", "_bot_margin", cs, cs),
			m.minus("_bot_added", "_bot_came", "_bot_went", cs, known))
	}
	return "WITH " + strings.Join(parts, ",\n") + "\nSELECT * FROM _bot_added UNION ALL SELECT * FROM _bot_incoming WHERE " + past
}

// fromTarget gives the target an alias, since in BigQuery a table's own name would hide a column that has it too.
func (m *move) fromTarget() string { return m.target + " AS _bot_target" }

// minus names the rows of left, less one for each row of right that is equal in some columns. It is EXCEPT ALL, which not every engine has.
func (m *move) minus(name, left, right string, cs, by script.Columns) string {
	return fmt.Sprintf("%[1]s AS (SELECT %[2]s\n"+
		"  FROM (SELECT %[3]s, %[4]s AS _bot_row, row_number() OVER (PARTITION BY %[4]s ORDER BY 1) AS _bot_copy FROM %[5]s) AS _bot_left\n"+
		"  LEFT JOIN (SELECT _bot_row, count(*) AS _bot_copies FROM (SELECT %[4]s AS _bot_row FROM %[6]s) AS _bot_rows GROUP BY _bot_row) AS _bot_right\n"+
		"  ON _bot_left._bot_row = _bot_right._bot_row WHERE _bot_copy > coalesce(_bot_copies, 0))",
		name, cs.List("_bot_left."), cs.List(""), m.Row(by, ""), left, right)
}

// warnOfRowsBehind is for a source that has nothing at or past the place. Its last row may just have been deleted, so reading it all could repeat rows.
func (m *move) warnOfRowsBehind() {
	var rows int64
	m.Bulk(m.from, "SELECT count(*) FROM ("+m.query+") AS _bot_source", func(sql string) (engine.Result, error) {
		_, source := m.Host.Sessions()
		result, err := source.Exec(m.Ctx, engine.Statement{SQL: sql, KeepRows: 1})
		if err != nil {
			return result, task.SourceError{Err: err}
		}
		rows = script.WholeNumber(result.Rows[0][0]) - m.read
		return result, nil
	})
	if rows > 0 {
		m.ReportCount("behind_cursor", rows)
		m.Warn("The source has no row as new as the last that was appended. If it has been made again, empty %s to start again.",
			m.Shown(m.SideTable(m.target, "cursor")))
	}
}
