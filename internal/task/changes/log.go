package changes

import (
	"fmt"
	"slices"

	"medallion-bot/internal/task/script"
	"medallion-bot/internal/words"
)

// Beside its changes, the log has rows that mark how far each batch got. A batch that
// is not marked as checked is deleted by the next run, and one not marked as merged is merged into the target.
const (
	checkedMark = "checked"
	mergedMark  = "merged"
	// appliedMark is the first release's mergedMark. Each change of such a batch made a version, and those versions stay.
	appliedMark = "applied"
)

var logColumns = []string{"_deleted", "_batch", "_mark", "_settings", fileColumn, loadedColumn}

type progress struct {
	logged           script.Columns // the log's, before this run; nil if it must be made
	checked, applied int64          // the last batch that is sound, and the last that is in the target
	everyChangeUntil int64          // the last batch with an appliedMark
}

// resume reads how far earlier runs got. Without its target a log counts for nothing, so dropping the target starts afresh.
func (c *changes) resume(targetExists bool) (p progress) {
	if !targetExists {
		return p
	}
	hasRows := c.HasRows(c.spec.Target)
	if p.logged = c.ColumnsOf(c.log); p.logged != nil {
		marked := func(mark string) string { return "max(CASE WHEN _mark = '" + mark + "' THEN _batch END)" }
		counts := c.Counts(c.log+" WHERE _mark IS NOT NULL",
			marked(checkedMark), marked(mergedMark), marked(appliedMark), script.CountIf("_settings <> "+c.Dialect.Text(c.settings())))
		p.checked, p.applied, p.everyChangeUntil = counts[0], max(counts[1], counts[2]), counts[2]
		if counts[3] > 0 {
			c.RefuseTask("%s was built with other settings than %s. Drop it to build it again from the source, or name a new target.",
				c.Shown(c.spec.Target), c.settings())
		}
	}
	switch {
	case c.Planning:
		return progress{logged: p.logged, checked: 1, applied: 1}
	case p.checked == 0 && hasRows:
		c.RefuseTask("%s has rows that apply_changes did not write, so their order is unknown. "+
			"Name a new target, and give it those rows as changes.", c.Shown(c.spec.Target))
	case p.checked == 0:
		return progress{}
	case c.Count(c.log+" WHERE "+after("", p.checked)) > 0:
		c.Do(c.forget(p.checked))
	}
	if !hasRows { // it may have been emptied by hand
		if p.everyChangeUntil > 0 {
			c.Do(fmt.Sprintf("DELETE FROM %s WHERE _mark = '%s'", c.log, appliedMark))
		}
		p.applied, p.everyChangeUntil = 0, 0
	}
	return p
}

// after is true of the changes in later batches.
func after(prefix string, batch int64) string {
	return fmt.Sprintf("%[1]s_mark IS NULL AND %[1]s_batch > %[2]d", prefix, batch)
}

func (c *changes) forget(batch int64) string {
	return "DELETE FROM " + c.log + " WHERE " + after("", batch)
}

func (c *changes) mark(mark string, batch int64) {
	c.Do(fmt.Sprintf("INSERT INTO %s (_batch, _mark, _settings) VALUES (%d, '%s', %s)", c.log, batch, mark, c.Dialect.Text(c.settings())))
}

// record reads the source, once, and adds to the log as one batch the changes that it lacks.
func (c *changes) record(logged script.Columns, incoming string, batch int64, in *script.Increment) (added, deletes int64) {
	deleted := script.Column{Name: "_deleted", SQL: "_deleted", Type: "BOOLEAN"}
	// A change that is delivered twice has two cursor values.
	compared := func() script.Columns { return append(c.values.Without(in.Cursor.Name), deleted) }
	logged = slices.Concat(logged, c.origin)
	given, from := append(slices.Clone(logged), deleted), "("+incoming+") AS _bot_incoming"
	if has := c.logged; has == nil {
		none := c.AsText("NULL")
		c.Do(c.Flavour.Replace(c.log, fmt.Sprintf("SELECT %s, _deleted, CAST(%d AS INT) AS _batch, %[3]s AS _mark, %[3]s AS _settings FROM %s",
			c.Storable(logged), batch, none, from)))
	} else {
		if c.ingested {
			has = c.WidenTypes(c.log, has, given, from)
		}
		held, query := c.Conform(c.log, has, given, from)
		c.keys, c.sequence, c.values, c.shown = held.AsHeld(c.keys), held.AsHeld(c.sequence), held.AsHeld(c.values), held.AsHeld(c.shown)
		c.withdraw(in, query, compared())
		// coalesce keeps PostgreSQL from hashing every row of the log.
		joins := fmt.Sprintf("LEFT JOIN %s AS l ON %s AND coalesce(%s = %s, FALSE)",
			c.log, slices.Concat(c.keys, c.sequence).Equal("l", "s"), c.Row(compared(), "l."), c.Row(compared(), "s."))
		unseen := "l._batch IS NULL"
		if c.hard {
			joins += fmt.Sprintf("\nLEFT JOIN %s AS d ON %s AND d._deleted AND %s",
				c.log, c.keys.Equal("d", "s"), script.Precedes(c.sequence.Format("s.@"), c.sequence.Format("d.@")))
			unseen += " AND d._batch IS NULL"
		}
		c.Do(fmt.Sprintf("INSERT INTO %s (%s, _batch)\nSELECT s.*, %d FROM (%s) AS s\n%s\nWHERE %s", c.log, held.List(""), batch, query, joins, unseen))
	}
	counts := c.Counts(c.log+" WHERE "+after("", batch-1), "count(*)", script.CountIf("_deleted"), script.CountIf(c.keys.AnyNull()),
		script.CountIf(c.sequence.AnyNull()))
	if counts[2] > 0 {
		c.RejectData("%s: the key (%s) is NULL in %s", c.Shown(c.spec.Target), script.List(c.keys.Names()), words.Count(counts[2], "change"))
	}
	if counts[3] > 0 {
		c.RejectData("%s: the sequence %s is NULL in %s", c.Shown(c.spec.Target), script.List(c.sequence.Names()), words.Count(counts[3], "change"))
	}
	if c.Needs(counts[0]) {
		if !in.Small() {
			c.Do(c.Flavour.Analyze(c.log))
		}
		counts[0] -= c.checkRepeats(compared(), batch)
		c.checkTextOrder(c.sharing(c.keys, batch-1), c.logged != nil)
	}
	if c.Err != nil && counts[0] > 0 {
		c.CleanUp(c.forget(batch - 1))
	}
	return counts[0], counts[1]
}

// checkRepeats fails the task if two different changes share a key and sequence.
// It returns how many rows of the batch only repeat another: those stay in the log, and do no harm.
func (c *changes) checkRepeats(compared script.Columns, batch int64) int64 {
	identity := slices.Concat(c.keys, c.sequence)
	repeated := fmt.Sprintf("(SELECT %[1]s, count(*) AS _bot_copies FROM %[2]s GROUP BY %[1]s HAVING count(*) > 1) AS r",
		identity.List(""), c.sharing(identity, batch-1))
	copies := c.Counts(repeated, "sum(_bot_copies - 1)")[0]
	if c.Needs(copies) {
		clashes := c.Count(fmt.Sprintf("(SELECT 1 AS one FROM %s AS l JOIN %s ON %s\nGROUP BY %s HAVING count(DISTINCT %s) > 1) AS clashes",
			c.log, repeated, identity.Equal("l", "r"), identity.List("l."), c.Row(compared, "l.")))
		if clashes > 0 {
			c.RejectData("%s: different changes have the same key (%s) and sequence (%s), in %s. Changes applied before count too; they are in %s.",
				c.spec.Target, script.List(c.keys.Names()), script.List(c.sequence.Names()), words.Count(clashes, "case"), c.log)
		}
	}
	return copies
}

// erase removes from the log the changes that came before a hard delete.
func (c *changes) erase() {
	deletes := fmt.Sprintf("SELECT * FROM (SELECT %s, row_number() %s AS _bot_number FROM %s WHERE _deleted AND %s) AS _bot_deletes WHERE _bot_number = 1",
		slices.Concat(c.keys, c.sequence).List(""), c.newestFirst(""), c.log, after("", c.applied))
	c.Do(fmt.Sprintf("MERGE INTO %s AS t\nUSING (%s) AS s\nON %s\nWHEN MATCHED AND %s THEN DELETE",
		c.log, deletes, c.keys.Equal("t", "s"), script.Precedes(c.sequence.Format("t.@"), c.sequence.Format("s.@"))))
}

// touched is, for a FROM clause, every logged change of the keys that have one not yet applied.
func (c *changes) touched() string { return c.sharing(c.keys, c.applied) }

// sharing is every logged change that has the same values in some columns as one of the batches after a given one.
func (c *changes) sharing(same script.Columns, batch int64) string {
	where := "_mark IS NULL"
	if batch > 0 {
		where = fmt.Sprintf("EXISTS (SELECT 1 FROM %s AS p WHERE %s AND %s)", c.log, after("p.", batch), same.Equal("p", "l"))
	}
	return fmt.Sprintf("(SELECT * FROM %s AS l WHERE %s) AS _bot_touched", c.log, where)
}
