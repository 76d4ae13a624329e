package pattern

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"medallion-bot/internal/job"
)

// changes is an apply_changes task. It adds the source's unseen changes to a log, and then works out
// the target's rows for their keys from the log alone, so order and batching cannot matter.
type changes struct {
	*task
	spec *job.ApplyChanges
	log  string

	keys, values columns // values are the target's other columns from the source, apart from the sequence
	sequence     column
	shown        columns // the keys, values and sequence that the target has, in the source's order
	hard, soft   bool
	applied      int64 // the last batch that is in the target
}

// feedColumn is how Delta's change data feed marks a row.
const feedColumn = "_change_type"

func (t *task) applyChanges(spec *job.ApplyChanges) {
	c := &changes{task: t, spec: spec, log: t.beside(spec.Target, "changes"), soft: spec.Deletes == "soft"}
	c.hard = spec.Deletes == "hard" || spec.Deletes == "" && spec.SCDType != 2
	t.do(t.flavour.JoinInBulk())
	logged, incoming := c.readSource()
	target := t.look(spec.Target)
	progress := c.resume(target != nil)
	c.applied = progress.applied

	batch, resumed := progress.checked+1, progress.checked > progress.applied
	added, deletes := c.record(progress.columns, logged, incoming, batch)
	if t.may(added) || progress.columns == nil {
		c.mark(checkedMark, batch)
		progress.checked = batch
	}
	if progress.checked > c.applied {
		if c.hard && (t.may(deletes) || resumed) {
			c.erase(target != nil)
		}
		// A column that the source no longer has is NULL in its later changes.
		former := progress.columns.without(append(logged.names(), logColumns...)...)
		c.values, c.shown = append(c.values, former...), append(c.shown, former...)
		c.write(target)
		c.mark(appliedMark, progress.checked)
	}
	t.count("changes", added)
	t.count("deletes", deletes)
	t.wrote(added)
}

// readSource returns the columns that make up a change, and a query for them.
func (c *changes) readSource() (logged columns, query string) {
	from := c.source(c.spec.Source)
	all := c.describe("SELECT * FROM " + from)
	if c.planning {
		all = slices.Concat(c.named(nil, "", c.spec.Keys...), c.named(nil, "", c.spec.SequenceBy), all)
	}
	c.keys, c.sequence = c.named(all, "keys", c.spec.Keys...), c.named(all, "sequence_by", c.spec.SequenceBy)[0]
	excepted := c.named(all, "except_columns", c.spec.ExceptColumns...).names()
	bookkeeping := all.without(append(c.keys.names(), c.sequence.name)...)
	c.values = bookkeeping.without(slices.Concat(excepted, arrivalColumns, []string{feedColumn, "_commit_version", "_commit_timestamp"})...)
	logged = all.without(bookkeeping.without(c.values.names()...).names()...)
	c.shown = logged.without(excepted...)
	for _, own := range slices.Concat(c.addedColumns().names(), logColumns) {
		if _, taken := logged.find(own); taken && !c.planning {
			c.refuse("apply_changes adds the column %s, and the source has one too. Rename it there, or list it in except_columns.", own)
		}
	}

	var deletes []string
	if feed, ok := all.find(feedColumn); ok {
		deletes = append(deletes, feed.sql+" = 'delete'")
		from += fmt.Sprintf(" WHERE %s IS DISTINCT FROM 'update_preimage'", feed.sql)
	}
	if c.spec.DeleteWhen != nil {
		deletes = append(deletes, "("+c.render(c.spec.DeleteWhen)+")")
	}
	deleted := cmp.Or(strings.Join(deletes, " OR "), "FALSE")
	query = fmt.Sprintf("SELECT %s, coalesce(%s, FALSE) AS _deleted FROM %s", logged.list(""), deleted, from)
	if c.hard { // a delete often carries the row that it deletes
		query = "SELECT " + list(each(logged, func(k column) string {
			if !slices.Contains(c.values, k) || k.kind == "" {
				return k.sql
			}
			return fmt.Sprintf("CAST(CASE WHEN NOT _deleted THEN %[1]s END AS %[2]s) AS %[1]s", k.sql, k.kind)
		})) + ", _deleted\nFROM (" + query + ") AS given"
	}
	return logged, query
}

// erase removes the changes and versions that came before a hard delete.
func (c *changes) erase(targetExists bool) {
	remove := func(table, using, when string) {
		c.do(fmt.Sprintf("MERGE INTO %s AS t\nUSING (%s) AS s\nON %s\nWHEN MATCHED%s THEN DELETE", table, using, c.keys.equal("t", "s"), when))
	}
	keys, sequence := c.keys.list(""), c.sequence.sql
	deletes := fmt.Sprintf("SELECT %[1]s, max(%[2]s) AS %[2]s FROM %[3]s WHERE _deleted AND _batch > %[4]d GROUP BY %[1]s", keys, sequence, c.log, c.applied)
	remove(c.log, deletes, fmt.Sprintf(" AND t.%[1]s < s.%[1]s", sequence))
	if targetExists && c.spec.SCDType == 2 {
		remove(c.spec.Target, deletes, " AND t.valid_from < s."+sequence)
	}
}

func (c *changes) write(target columns) {
	var rules mergeRules
	var also []string
	query, identity := "", c.keys
	switch {
	case c.spec.SCDType == 2:
		query, identity = c.versions(), append(slices.Clone(c.keys), c.column("valid_from", ""))
	case target != nil && c.hard:
		query, rules.removes, also = c.latestRows(true), "s._deleted", []string{"_deleted"}
	default:
		query = c.latestRows(false)
	}
	if target == nil {
		c.do(c.flavour.Replace(c.spec.Target, query, false))
		return
	}
	cs, query := c.fit(c.spec.Target, target, append(slices.Clone(c.shown), c.addedColumns()...), "("+query+") AS worked_out", also...)
	c.upsert(c.spec.Target, query, cs, each(identity, cs.own), rules)
}

// settings names whatever decides what the log and the target mean.
func (c *changes) settings() string {
	deletes := "closed"
	if c.hard {
		deletes = "hard"
	} else if c.soft {
		deletes = "soft"
	}
	keys := slices.Sorted(slices.Values(each(c.keys.names(), strings.ToLower)))
	return fmt.Sprintf("type %d, keys (%s), sequence %s, deletes %s", c.spec.SCDType, list(keys), strings.ToLower(c.sequence.name), deletes)
}
