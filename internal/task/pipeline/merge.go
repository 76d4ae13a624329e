package pipeline

import (
	"fmt"

	"medallion-bot/internal/task/script"
)

// merge returns how many rows it added or changed.
func (m *move) merge(keys script.Columns) int64 {
	m.NeedColumns(m.target, m.has, keys)
	stage := m.stage()
	m.Do(m.Flavour.Analyze(stage))
	in, age := &script.Increment{Bookmark: &script.Bookmark{Script: m.Script}}, script.Columns(nil)
	keepsNewer := false
	if p := m.place; p != nil {
		in, age, keepsNewer = p.Increment, m.find("cursor", m.cursor.Column), !p.fellBack()
		if p.fellBack() || m.targetWentBack(stage, keys) {
			p.old = nil
			m.Do("DELETE FROM " + stage + " WHERE TRUE")
			m.copyTo(stage)
			m.Do(m.Flavour.Analyze(stage))
		} else if p.old != nil {
			in.Holds(m.read)
		}
	}
	from, rows := m.OneForEachKey(m.target, m.columns(), keys, age, stage, m.read, "Leave them out in the source.")
	byKeys := script.Lookup{Table: m.target, By: m.has.AsHeld(keys)}

	defer m.begin()()
	if m.has == nil {
		m.add(from)
	} else {
		cs, query := m.conform(from)
		m.Do(m.Flavour.JoinInBulk())
		in.Begin(byKeys)
		stays := m.Row(cs, "t.") + " = " + m.Row(cs, "s.")
		if keepsNewer {
			stays += " OR NOT (" + m.NotOlder(cs.AsHeld(age), m.cursor) + ")"
		}
		// Rows that would not change are left out: writing them costs far more than comparing them, and a run that finds none is empty.
		query = fmt.Sprintf("SELECT %s FROM (%s) AS s\nLEFT JOIN %s AS t ON %s AND (%s)\nWHERE t.%s IS NULL",
			cs.List("s."), query, m.target, byKeys.By.Equal("t", "s"), stays, byKeys.By[0].SQL)
		changed := m.keep(m.Flavour.Stage(m.SideTable(m.target, "changed"), query))
		if rows = m.Count(changed); m.Needs(rows) {
			m.Do(m.Flavour.Analyze(changed))
			m.NeedOneRowEach(m.target, "SELECT * FROM "+changed, byKeys.By)
			in.Merge(m.target, m.has, "SELECT * FROM "+changed, cs, byKeys.By, script.MergeRules{})
		}
	}
	if m.place != nil {
		m.place.save(byKeys)
	}
	return rows
}
