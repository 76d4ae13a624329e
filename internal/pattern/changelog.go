package pattern

import (
	"fmt"
	"slices"
)

// Beside its changes, the log has rows that mark how far each batch got. A batch that
// is not marked as checked is deleted by the next run, and one not marked as applied is applied.
const (
	checkedMark = "checked"
	appliedMark = "applied"
)

var logColumns = []string{"_deleted", "_batch", "_mark", "_settings"}

type progress struct {
	columns          columns // of the log; nil if it must be made
	checked, applied int64
}

// resume reads how far earlier runs got. Without its target a log counts for nothing, so dropping the target starts afresh.
func (c *changes) resume(targetExists bool) (p progress) {
	if !targetExists {
		return p
	}
	hasRows := c.hasRows(c.spec.Target)
	var last int64
	if p.columns = c.look(c.log); p.columns != nil {
		marked := func(mark string) string { return "max(CASE WHEN _mark = '" + mark + "' THEN _batch END)" }
		counts := c.counts(c.log, "max(_batch)", marked(checkedMark), marked(appliedMark), countIf("_settings <> "+c.dialect.Text(c.settings())))
		last, p.checked, p.applied = counts[0], counts[1], counts[2]
		if counts[3] > 0 {
			c.refuse("%s was built with other settings than %s. Drop it to build it again from the source, or name a new target.", c.spec.Target, c.settings())
		}
	}
	switch {
	case c.planning:
		return progress{columns: p.columns, checked: 1, applied: 1}
	case p.checked == 0 && hasRows:
		c.refuse("%s has rows that apply_changes did not write, so their order is unknown. Name a new target, and give it those rows as changes.", c.spec.Target)
	case p.checked == 0:
		return progress{}
	case last > p.checked:
		c.do(c.forget(p.checked))
	}
	if !hasRows { // it may have been emptied by hand
		p.applied = 0
	}
	return p
}

func (c *changes) forget(after int64) string {
	return fmt.Sprintf("DELETE FROM %s WHERE _batch > %d", c.log, after)
}

func (c *changes) mark(mark string, batch int64) {
	c.do(fmt.Sprintf("INSERT INTO %s (_batch, _mark, _settings) VALUES (%d, '%s', %s)", c.log, batch, mark, c.dialect.Text(c.settings())))
}

// record reads the source, once, and adds to the log as one batch the changes that it lacks.
func (c *changes) record(has, logged columns, incoming string, batch int64) (added, deletes int64) {
	deleted := column{"_deleted", "_deleted", "BOOLEAN"}
	compared := func() columns { return append(slices.Clone(c.values), deleted) }
	if has == nil {
		none := "CAST(NULL AS " + c.flavour.TextType() + ")"
		c.do(c.flavour.Replace(c.log, fmt.Sprintf("SELECT %s, _deleted, %d AS _batch, %[3]s AS _mark, %[3]s AS _settings FROM (%s) AS incoming",
			c.storable(logged), batch, none, incoming), false))
	} else {
		held, query := c.fit(c.log, has, append(slices.Clone(logged), deleted), "("+incoming+") AS incoming")
		c.adopt(held)
		// coalesce keeps PostgreSQL from hashing every row of the log.
		joins := fmt.Sprintf("LEFT JOIN %s AS l ON %s AND l.%[3]s = s.%[3]s AND coalesce(%[4]s = %[5]s, FALSE)",
			c.log, c.keys.equal("l", "s"), c.sequence.sql, c.row(compared(), "l."), c.row(compared(), "s."))
		unseen := "l." + c.sequence.sql + " IS NULL"
		if c.hard {
			joins += fmt.Sprintf("\nLEFT JOIN %s AS d ON %s AND d._deleted AND d.%[3]s > s.%[3]s", c.log, c.keys.equal("d", "s"), c.sequence.sql)
			unseen += " AND d." + c.sequence.sql + " IS NULL"
		}
		c.do(fmt.Sprintf("INSERT INTO %s (%s, _batch)\nSELECT s.*, %d FROM (%s) AS s\n%s\nWHERE %s", c.log, held.list(""), batch, query, joins, unseen))
	}
	counts := c.counts(fmt.Sprintf("%s WHERE _batch = %d", c.log, batch), "count(*)", countIf("_deleted"), countIf(c.keys.anyNull()), countIf(c.sequence.sql+" IS NULL"))
	if counts[2] > 0 {
		c.reject("%s: the key (%s) is NULL in %s", c.spec.Target, list(c.keys.names()), plural(counts[2], "change"))
	}
	if counts[3] > 0 {
		c.reject("%s: the sequence %s is NULL in %s", c.spec.Target, c.sequence.name, plural(counts[3], "change"))
	}
	if c.may(counts[0]) {
		c.do(c.flavour.Analyze(c.log))
		counts[0] -= c.checkRepeats(compared(), batch)
		c.checkTextOrder()
	}
	if c.err != nil && counts[0] > 0 {
		c.tidy(c.forget(batch - 1))
	}
	return counts[0], counts[1]
}

// adopt takes the log's spelling and type of each column.
func (c *changes) adopt(held columns) {
	c.keys, c.values, c.shown, c.sequence = each(c.keys, held.own), each(c.values, held.own), each(c.shown, held.own), held.own(c.sequence)
}

// checkRepeats fails the task if two different changes share a key and sequence.
// It returns how many rows of the batch only repeat another: those stay in the log, and do no harm.
func (c *changes) checkRepeats(compared columns, batch int64) int64 {
	identity := append(slices.Clone(c.keys), c.sequence)
	repeated := fmt.Sprintf("(SELECT %[1]s, count(*) AS _bot_copies FROM %[2]s GROUP BY %[1]s HAVING count(*) > 1) AS r",
		identity.list(""), c.sharing(identity, batch-1))
	copies := c.counts(repeated, "sum(_bot_copies - 1)")[0]
	if c.may(copies) {
		clashes := c.counts(fmt.Sprintf("(SELECT 1 AS one FROM %s AS l JOIN %s ON %s\nGROUP BY %s HAVING count(DISTINCT %s) > 1) AS clashes",
			c.log, repeated, identity.equal("l", "r"), identity.list("l."), c.row(compared, "l.")), "count(*)")[0]
		if clashes > 0 {
			c.reject("%s: different changes have the same key (%s) and sequence (%s), in %s. Changes applied before count too; they are in %s.",
				c.spec.Target, list(c.keys.names()), c.sequence.name, plural(clashes, "case"), c.log)
		}
	}
	return copies
}

// checkTextOrder warns of a sequence that is a number held as text, as one taken out of JSON is.
func (c *changes) checkTextOrder() {
	if !textType.MatchString(c.sequence.kind) {
		return
	}
	if c.counts(c.log, fmt.Sprintf("max(length(%[1]s)) - min(length(%[1]s))", c.sequence.sql))[0] > 0 {
		c.warn("The sequence %s is text of differing lengths, in which 10 comes before 9. Cast it in the source, and drop %s.", c.sequence.name, c.spec.Target)
	}
}

// touched is, for a FROM clause, every logged change of the keys that have one not yet applied.
func (c *changes) touched() string { return c.sharing(c.keys, c.applied) }

// sharing is every logged change that has the same values in some columns as one of the batches after a given one.
func (c *changes) sharing(same columns, after int64) string {
	where := "_mark IS NULL"
	if after > 0 {
		where = fmt.Sprintf("EXISTS (SELECT 1 FROM %s AS p WHERE p._batch > %d AND %s)", c.log, after, same.equal("p", "l"))
	}
	return fmt.Sprintf("(SELECT * FROM %s AS l WHERE %s) AS touched", c.log, where)
}
