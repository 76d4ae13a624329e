package script

import (
	"fmt"

	"medallion-bot/internal/words"
)

// A target may have been filled under other keys, or by appending. These checks keep a task from then repeating or overwriting its rows.

// NeedColumns fails the task if a target has rows, but lacks a column by which they are to be known. None would match, so all would be added again.
func (t *Script) NeedColumns(target string, has, known Columns) {
	for _, c := range known {
		if _, held := has.Find(c.Name); !held && has != nil && !t.Planning && t.HasRows(target) {
			t.RefuseTask("%[1]s has no column %[2]s by which to know its rows, so they would be added again. "+
				"Rename its column to %[2]s, or add that and fill it in, or empty the table.", t.Shown(target), c.Name)
		}
	}
}

// NeedOneRowEach fails the task if a target has several rows for a key of a query, which gives each key once. A merge would overwrite them all alike.
func (t *Script) NeedOneRowEach(target, query string, keys Columns) {
	if t.Planning {
		return
	}
	repeated := t.Count(fmt.Sprintf("(SELECT 1 AS one FROM %s AS t JOIN (%s) AS s ON %s\nGROUP BY %s HAVING count(*) > 1) AS repeated",
		target, query, keys.Equal("t", "s"), keys.List("t.")))
	if repeated > 0 {
		t.RefuseTask("%s has several rows for %s (%s), which a merge would overwrite alike. Leave one row for each, or empty the table, or give other keys.",
			t.Shown(target), words.Count(repeated, "key"), List(keys.Names()))
	}
}
