package changes

import (
	"fmt"
	"slices"

	"medallion-bot/internal/task/script"
	"medallion-bot/internal/words"
)

// When ingest replaces a file's rows, changes that are in the log may turn out wrong. They are withdrawn: their keys and sequences go to
// TARGET__undone, and they leave the log. While that table exists, the whole target is owed a rewrite from the log.

// The log's columns that say where a change was first read, if the source says so.
const (
	fileColumn   = "_bot_file"
	loadedColumn = "_bot_loaded"
)

// originIn gives the log's columns for a change's origin, and how to select them after other columns of the source.
func (c *changes) originIn(source script.Columns) (origin script.Columns, selected string) {
	file, hasFile := source.Find(script.SourceFile)
	loaded, hasTime := source.Find(script.IngestedAt)
	if !hasFile || !hasTime {
		return nil, ""
	}
	return script.Columns{c.Column(fileColumn, file.Type), c.Column(loadedColumn, loaded.Type)},
		fmt.Sprintf(", %s AS %s, %s AS %s", file.SQL, fileColumn, loaded.SQL, loadedColumn)
}

// withdraw takes out of the log a change that the source no longer gives, if the source has a corrected one with its key and sequence,
// or if it came from a file that was still being written. Any other stays, since a source need not keep its old rows.
func (c *changes) withdraw(in *script.Increment, incoming string, compared script.Columns) {
	if !in.Whole() || !in.Replaced() && c.origin == nil {
		return
	}
	identity := slices.Concat(c.keys, c.sequence)
	lost := fmt.Sprintf("(SELECT * FROM %s AS l WHERE _mark IS NULL AND NOT EXISTS (SELECT 1 FROM (%s) AS s\n"+
		"WHERE %s AND coalesce(%s = %s, FALSE))) AS l", c.log, incoming, identity.Equal("l", "s"), c.Row(compared, "l."), c.Row(compared, "s."))
	wrong := fmt.Sprintf("SELECT DISTINCT %s FROM %s\nJOIN (%s) AS s ON %s", identity.List("l."), lost, incoming, identity.Equal("l", "s"))
	if !in.Replaced() { // the source is a copy of ingest's rows, so only they can show a replacement
		wrong += fmt.Sprintf(" AND l.%[1]s = s.%[1]s AND l.%[2]s < s.%[2]s", fileColumn, loadedColumn)
	}
	// Growth counts only until a later load is in the log. After that, the rows may have been deleted for their age.
	if files, on := in.Unfinished("l."+fileColumn, "l."+loadedColumn); files != "" && c.origin != nil {
		wrong += fmt.Sprintf("\nUNION SELECT %s FROM %s\nJOIN %s ON %s WHERE g.ingested_at > (SELECT max(%s) FROM %s)",
			identity.List("l."), lost, files, on, loadedColumn, c.log)
	}
	count := c.Count("(" + wrong + ") AS wrong")
	if count == 0 {
		return
	}
	if c.rewriting {
		c.Do("INSERT INTO " + c.undone + "\nSELECT * FROM (" + wrong + ") AS wrong")
	} else {
		c.Create(c.undone, wrong)
	}
	c.rewriting = true
	c.DeleteMatching(c.log, "("+wrong+") AS s", identity.Equal("t", "s"))
	c.Warn("Withdrew %s from rows that ingest has since replaced.", words.Count(count, "change"))
}

// resumeRewrite finds out whether an earlier run withdrew changes, and was cut off or failed.
func (c *changes) resumeRewrite() {
	if c.rewriting = !c.Planning && c.Exists(c.undone); c.rewriting && c.logged == nil {
		c.Do("DROP TABLE " + c.undone)
		c.rewriting = false
	}
}

// finishRewrite removes the target's rows that only a withdrawn change had made.
func (c *changes) finishRewrite() {
	logged, shown, makesRow := c.keys, c.keys, "TRUE"
	if c.spec.SCDType == 2 {
		logged, shown = slices.Concat(c.keys, c.sequence), slices.Concat(c.keys, c.bound("valid_from"))
		if !c.soft {
			makesRow = "NOT l._deleted"
		}
	}
	var selected []string
	for i := range logged {
		selected = append(selected, logged[i].SQL+" AS "+shown[i].SQL)
	}
	c.DeleteMatching(c.spec.Target, fmt.Sprintf("(SELECT DISTINCT %s FROM %s AS u\nWHERE NOT EXISTS (SELECT 1 FROM %s AS l WHERE %s AND %s)) AS s",
		script.List(selected), c.undone, c.log, logged.Equal("l", "u"), makesRow), shown.Equal("t", "s"))
	c.Do("DROP TABLE " + c.undone)
}
