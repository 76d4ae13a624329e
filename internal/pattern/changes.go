package pattern

import (
	"fmt"
	"slices"
	"strings"

	"medallion-bot/internal/sqltext"
)

// changes is an apply_changes task. It adds the source's unseen changes to a log, and then works out
// the target's rows for their keys from the log alone, so order and batching cannot matter.
type changes struct {
	*task
	spec *ApplyChanges
	log  string

	keys, sequence columns
	values         columns // the target's other columns from the source
	shown          columns // the keys, values and sequence that the target has, in the source's order
	hard, soft     bool
	ingested       bool // the source's types are ingest's, and widen as files come
	progress
}

func (t *task) applyChanges(spec *ApplyChanges) {
	c := &changes{task: t, spec: spec, log: t.beside(spec.Target, "changes"), soft: spec.Deletes == "soft"}
	c.hard = spec.Deletes == "hard" || spec.Deletes == "" && spec.SCDType != 2
	t.do(t.flavour.JoinInBulk())
	target := t.look(spec.Target)
	c.progress = c.resume(target != nil)
	in := c.readSource()
	logged, incoming := c.selectChanges(in)
	in.begin(c.lookups(target)...)

	batch, resumed := c.checked+1, c.checked > c.applied
	added, deletes := c.record(logged, incoming, batch, in)
	c.explainFeed()
	if t.may(added) || c.logged == nil {
		c.mark(checkedMark, batch)
		c.checked = batch
	}
	if c.checked > c.applied {
		// A column that the source no longer has is NULL in its later changes.
		former := c.logged.without(append(logged.names(), logColumns...)...)
		c.values, c.shown = append(c.values, former...), append(c.shown, former...)
		c.write(target, in)
		if c.hard && (t.may(deletes) || resumed) {
			c.erase()
		}
		c.mark(mergedMark, c.checked)
	}
	in.finish(c.lookups(target)...)
	t.count("changes", added)
	t.count("deletes", deletes)
	t.wrote(added)
}

func (c *changes) readSource() *increment {
	if c.spec.ChangeFeed != "" {
		return c.readFeed(c.logged)
	}
	r := reading{source: c.spec.Source, cursor: c.spec.Cursor, target: c.spec.Target, afresh: c.logged == nil}
	if c.spec.DeleteWhen != nil {
		r.conditions = []string{"(" + c.render(c.spec.DeleteWhen) + ")"}
	}
	return c.readNew(r)
}

func (c *changes) lookups(target columns) []lookup {
	return []lookup{
		{c.log, columns{c.column("_mark", ""), c.column("_batch", "")}},
		{c.log, c.logged.spell(slices.Concat(c.keys, c.sequence))},
		{c.spec.Target, target.spell(c.keys)},
	}
}

// selectChanges returns the columns that make up a change, and a query for them.
func (c *changes) selectChanges(in *increment) (logged columns, query string) {
	all := in.columns
	if c.planning {
		all = slices.Concat(c.named(nil, "", c.spec.Keys...), c.named(nil, "", c.spec.SequenceBy...), all)
	}
	_, c.ingested = all.find(ingestedAt)
	c.keys, c.sequence = c.named(all, "keys", c.spec.Keys...), c.named(all, "sequence_by", c.spec.SequenceBy...)
	excepted := c.named(all, "except_columns", c.spec.ExceptColumns...).names()
	others := all.without(slices.Concat(c.keys, c.sequence).names()...)
	c.values = others.without(slices.Concat(excepted, arrivalColumns, feedColumns)...)
	logged = all.without(others.without(c.values.names()...).names()...)
	c.shown = logged.without(excepted...)
	for _, own := range slices.Concat(c.addedColumns().names(), logColumns) {
		if _, taken := logged.find(own); taken && !c.planning {
			c.refuse("apply_changes adds the column %s, and the source has one too. Rename it there, or list it in except_columns.", own)
		}
	}

	from, deletes := in.from, []string{"FALSE"}
	if kind, ok := all.find(feedColumn); ok {
		from, deletes[0] = c.netOfFeed(from, kind)
		from = "(SELECT * FROM " + from + ") AS source"
	}
	if c.spec.DeleteWhen != nil {
		deletes = append(deletes, "("+c.render(c.spec.DeleteWhen)+")")
	}
	deleted := "coalesce(" + strings.TrimPrefix(strings.Join(deletes, " OR "), "FALSE OR ") + ", FALSE)"
	query = fmt.Sprintf("SELECT %s, %s AS _deleted FROM %s\nWHERE NOT (%s)", logged.list(""), deleted, from, c.isTombstone(all, deleted))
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

// write brings the touched keys' rows up to date, in one statement.
func (c *changes) write(target columns, in *increment) {
	history, filled := c.fillPlaceholders(in.small())
	var rows rowSet
	identity := c.keys
	if c.spec.SCDType == 2 {
		rows, identity = c.versions(history, filled), slices.Concat(c.keys, c.bound("valid_from"))
	} else {
		rows = c.latestRows(history, filled)
	}
	if target == nil {
		c.create(c.spec.Target, rows.query(false))
		return
	}
	var rules mergeRules
	var also []string
	if rows.gone != nil {
		rules.removes, also = "s."+goneFlag, []string{goneFlag}
	}
	given, from := slices.Concat(c.shown, c.addedColumns()), "("+rows.query(rows.gone != nil)+") AS worked_out"
	if c.ingested {
		target = c.follow(c.spec.Target, target, given, from)
	}
	cs, query := c.fit(c.spec.Target, target, given, from, also...)
	if c.spec.SCDType == 2 {
		if rules.sets = cs; !c.soft && !filled { // then only a version's end can move
			rules.sets = cs.spell(c.addedColumns())
		}
		rules.replaces = c.row(rules.sets, "t.") + " <> " + c.row(rules.sets, "s.")
	}
	in.merge(c.spec.Target, target, query, cs, cs.spell(identity), rules)
}

// settings names whatever decides what the log and the target mean.
func (c *changes) settings() string {
	deletes := "closed"
	if c.hard {
		deletes = "hard"
	} else if c.soft {
		deletes = "soft"
	}
	names := func(written []string) []string {
		return each(written, func(name string) string {
			parts, _ := sqltext.NameParts(name, c.dialect)
			return strings.ToLower(parts[0])
		})
	}
	keys := slices.Sorted(slices.Values(names(c.spec.Keys)))
	return fmt.Sprintf("type %d, keys (%s), sequence %s, deletes %s", c.spec.SCDType, list(keys), list(names(c.spec.SequenceBy)), deletes)
}
