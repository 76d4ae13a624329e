// Package changes is the task type apply_changes, which folds change data into a slowly changing dimension.
package changes

import (
	"fmt"
	"slices"
	"strings"

	"medallion-bot/internal/sqltext"
	"medallion-bot/internal/task"
	"medallion-bot/internal/task/script"
	"medallion-bot/internal/words"
)

// changes is an apply_changes task. It adds the source's unseen changes to a log, and then works out
// the target's rows for their keys from the log alone, so order and batching cannot matter.
type changes struct {
	*script.Script
	spec *Spec
	log  string

	undone    string // the table of withdrawn changes
	rewriting bool   // it exists

	keys, sequence script.Columns
	values         script.Columns // the target's other columns from the source
	shown          script.Columns // the keys, values and sequence that the target has, in the source's order
	origin         script.Columns // the log's, for the file and the load of a change; nil if the source has none
	hard, soft     bool
	ingested       bool // the source's types are ingest's, and widen as files come
	progress
}

func (spec *Spec) steps(t *script.Script) {
	c := &changes{Script: t, spec: spec, log: t.SideTable(spec.Target, "changes"), soft: spec.Deletes == "soft"}
	c.hard = spec.Deletes == "hard" || spec.Deletes == "" && spec.SCDType != 2
	t.Do(t.Flavour.JoinInBulk())
	target := t.ColumnsOf(spec.Target)
	c.progress = c.resume(target != nil)
	c.undone = t.SideTable(spec.Target, "undone")
	c.resumeRewrite()
	in := c.readSource()
	logged, incoming := c.selectChanges(in)
	in.Begin(c.lookups(target)...)

	batch, resumed := c.checked+1, c.checked > c.applied
	if c.wentBack(target) {
		c.removeErased()
		c.applied = 0
	}
	added, deletes := c.record(logged, incoming, batch, in)
	c.explainFeed()
	if t.Needs(added) || c.logged == nil {
		c.mark(checkedMark, batch)
		c.checked = batch
	}
	if c.rewriting {
		c.applied, resumed = 0, true
	}
	if c.checked > c.applied {
		// A column that the source no longer has is NULL in its later changes.
		former := c.logged.Without(append(logged.Names(), logColumns...)...)
		c.values, c.shown = append(c.values, former...), append(c.shown, former...)
		c.write(target, in)
		if c.hard && (t.Needs(deletes) || resumed) {
			c.erase()
		}
		if c.rewriting {
			c.finishRewrite()
		}
		c.mark(mergedMark, c.checked)
	}
	in.Finish(c.lookups(target)...)
	t.ReportCount("changes", added)
	t.ReportCount("deletes", deletes)
	t.ReportRows(added)
}

func (c *changes) readSource() *script.Increment {
	if c.spec.ChangeFeed != "" {
		return c.readFeed(c.logged)
	}
	r := script.Reading{Source: c.spec.Source, Cursor: c.spec.Cursor, Target: c.spec.Target, Afresh: c.logged == nil}
	if c.spec.DeleteWhen != nil {
		r.Conditions = []string{"(" + c.Render(c.spec.DeleteWhen) + ")"}
	}
	return c.ReadNew(r)
}

func (c *changes) lookups(target script.Columns) []script.Lookup {
	return []script.Lookup{
		{Table: c.log, By: script.Columns{c.Column("_mark", ""), c.Column("_batch", "")}},
		{Table: c.log, By: c.logged.AsHeld(slices.Concat(c.keys, c.sequence))},
		{Table: c.spec.Target, By: target.AsHeld(c.keys)},
	}
}

// selectChanges returns the columns that make up a change, and a query for them.
func (c *changes) selectChanges(in *script.Increment) (logged script.Columns, query string) {
	all := in.Columns
	if c.Planning {
		all = slices.Concat(c.FindColumns(nil, "", c.spec.Keys...), c.FindColumns(nil, "", c.spec.SequenceBy...), all)
	}
	_, c.ingested = all.Find(script.IngestedAt)
	c.keys, c.sequence = c.FindColumns(all, "keys", c.spec.Keys...), c.FindColumns(all, "sequence_by", c.spec.SequenceBy...)
	excepted := c.FindColumns(all, "except_columns", c.spec.ExceptColumns...).Names()
	others := all.Without(slices.Concat(c.keys, c.sequence).Names()...)
	c.values = others.Without(slices.Concat(excepted, script.ArrivalColumns, feedColumns)...)
	logged = all.Without(others.Without(c.values.Names()...).Names()...)
	c.shown = logged.Without(excepted...)
	for _, own := range slices.Concat(c.addedColumns().Names(), logColumns) {
		if _, taken := logged.Find(own); taken && !c.Planning {
			c.RefuseTask("apply_changes adds the column %s, and the source has one too. Rename it there, or list it in except_columns.", own)
		}
	}

	from, deletes := in.From, []string{"FALSE"}
	if kind, ok := all.Find(feedColumn); ok {
		from, deletes[0] = c.netOfFeed(from, kind)
		from = c.AsSource("SELECT * FROM " + from)
	}
	if c.spec.DeleteWhen != nil {
		deletes = append(deletes, "("+c.Render(c.spec.DeleteWhen)+")")
	}
	deleted := "coalesce(" + strings.TrimPrefix(strings.Join(deletes, " OR "), "FALSE OR ") + ", FALSE)"
	var origin string
	c.origin, origin = c.originIn(all)
	query = fmt.Sprintf("SELECT %s, %s AS _deleted FROM %s\nWHERE NOT (%s)", logged.List("")+origin, deleted, from, c.isTombstone(all, deleted))
	if c.hard { // a delete often carries the row that it deletes
		query = "SELECT " + script.List(words.Each(slices.Concat(logged, c.origin), func(k script.Column) string {
			if !slices.Contains(c.values, k) || k.Type == "" {
				return k.SQL
			}
			return c.Flavour.Cast("CASE WHEN NOT _deleted THEN "+k.SQL+" END", k.Type) + " AS " + k.SQL
		})) + ", _deleted\nFROM (" + query + ") AS _bot_given"
	}
	return logged, query
}

// write brings the touched keys' rows up to date, in one statement.
func (c *changes) write(target script.Columns, in *script.Increment) {
	history, filled := c.fillPlaceholders(in.Small())
	var rows rowSet
	identity := c.keys
	if c.spec.SCDType == 2 {
		rows, identity = c.versions(history, filled), slices.Concat(c.keys, c.bound("valid_from"))
	} else {
		rows = c.latestRows(history, filled)
	}
	if target == nil {
		c.Create(c.spec.Target, rows.query(false))
		return
	}
	var rules script.MergeRules
	var also []string
	if rows.gone != nil {
		rules.Removes, also = "s."+goneFlag, []string{goneFlag}
	}
	given, from := slices.Concat(c.shown, c.addedColumns()), "("+rows.query(rows.gone != nil)+") AS _bot_worked_out"
	if c.ingested {
		target = c.WidenTypes(c.spec.Target, target, given, from)
	}
	cs, query := c.Conform(c.spec.Target, target, given, from, also...)
	if c.spec.SCDType == 2 {
		if rules.Sets = cs; !c.soft && !filled && !c.rewriting { // then only a version's end can move
			rules.Sets = cs.AsHeld(c.addedColumns())
		}
		rules.Replaces = c.Row(rules.Sets, "t.") + " <> " + c.Row(rules.Sets, "s.")
	}
	in.Merge(c.spec.Target, target, query, cs, cs.AsHeld(identity), rules)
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
		return words.Each(written, func(name string) string {
			parts, _ := sqltext.NameParts(name, c.Dialect)
			return strings.ToLower(parts[0])
		})
	}
	keys := slices.Sorted(slices.Values(names(c.spec.Keys)))
	return fmt.Sprintf("type %d, keys (%s), sequence %s, deletes %s", c.spec.SCDType, script.List(keys), script.List(names(c.spec.SequenceBy)),
		deletes)
}

func (spec *Spec) BrokenRows(work task.Work, limit int) (string, bool) {
	if spec.Source == nil {
		return "", false
	}
	t, identity := script.New(work, nil), slices.Concat(spec.Keys, spec.SequenceBy)
	return fmt.Sprintf("SELECT * FROM (%s) AS _bot_unclear ORDER BY %s IS NULL LIMIT %d", // tombstones come last
		t.RowsWithUnclearKeys(spec.Source, identity), strings.Join(identity, " IS NULL AND "), limit), t.Err == nil
}
