package script

import (
	"fmt"
	"slices"

	"medallion-bot/internal/engine"
	"medallion-bot/internal/sqltext"
)

// keptAfter parts the two values in a bookmark's Seen.
const keptAfter = "|"

// Target is a table that keeps the cursor of each row.
type Target struct {
	Table string
	Has   Columns // nil if it does not exist
	Keys  Columns // as the source has them; nil if it has none
}

// WentBack reports, with a warning, that a target has no row as new as one that it was given, as when it is restored and its bookmark is not.
// read is a table of the source's newest rows, or "". If the target keeps the cursor in another type, which may order otherwise, there is no telling.
func (t *Script) WentBack(target Target, cursor Column, given, read string) bool {
	held, ok := target.Has.Find(cursor.Name)
	if !ok || held.Type != cursor.Type || given == "" || t.Planning {
		return false
	}
	asNew := "t." + held.SQL + " >= " + t.Flavour.Cast(t.PrivateText(given), held.Type)
	// Where only the keys have an index, one of the rows that were read nearly always leads to such a row, and spares a scan.
	_, indexes := t.Flavour.(engine.Indexer)
	byKeys := indexes && read != "" && len(target.Keys) > 0 && !slices.ContainsFunc(target.Keys, func(k Column) bool { return !slices.Contains(target.Has, k) })
	if byKeys && t.HasRows(fmt.Sprintf("%s AS s JOIN %s AS t ON %s WHERE %s", read, target.Table, target.Keys.Equal("t", "s"), asNew)) {
		return false
	}
	for _, row := range t.Rows(fmt.Sprintf("SELECT max(t.%s) FROM %s AS t WHERE %s", held.SQL, target.Table, asNew), 1) {
		if row[0].Kind == sqltext.Null {
			t.Warn("%s has lost its newest rows, as after a restore, so the whole source was read again.", t.Shown(target.Table))
			return true
		}
	}
	return false
}

// NoteKept remembers the highest cursor among the rows that go into the target, for WentBack. The place may be that of a row which was dropped.
func (in *Increment) NoteKept(from string) {
	if !in.partial {
		in.kept = ""
	}
	if in.Planning || in.Next.Place == "" || in.partial && in.size == 0 {
		return
	}
	counts := in.Cursor.SQL + " <= " + in.value(in.Next.Place)
	if in.kept != "" {
		counts += " AND " + in.Cursor.SQL + " > " + in.value(in.kept)
	}
	for _, row := range in.Rows("SELECT "+in.highest(counts)+" FROM "+from, 1) {
		if row[0].Kind != sqltext.Null {
			in.kept = row[0].Raw
		}
	}
}
