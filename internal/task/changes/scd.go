package changes

import (
	"fmt"
	"slices"
	"strings"

	"medallion-bot/internal/task/script"
	"medallion-bot/internal/words"
)

const previousPrefix = "previous_"

// goneFlag marks a row that the target must not have.
const goneFlag = "_bot_gone"

// addedColumns are those that the type and the kind of delete add to the target.
func (c *changes) addedColumns() (added script.Columns) {
	switch c.spec.SCDType {
	case 2:
		added = slices.Concat(c.bound("valid_from"), c.bound("valid_to"), script.Columns{c.Column("is_current", "BOOLEAN")})
	case 3:
		added = script.Map(c.values, c.previous)
	}
	if c.soft {
		added = append(added, c.Column("is_deleted", "BOOLEAN"))
	}
	return added
}

// bound is one end of a version: NAME holds the sequence's first column, and NAME_COLUMN each further one.
func (c *changes) bound(name string) script.Columns {
	bound := script.Map(c.sequence, func(part script.Column) script.Column { return c.Column(name+"_"+part.Name, part.Type) })
	bound[0] = c.Column(name, bound[0].Type)
	return bound
}

func (c *changes) previous(value script.Column) script.Column {
	return c.Column(previousPrefix+value.Name, value.Type)
}

// rowSet is the target's rows for the touched keys.
type rowSet struct {
	selected []string
	from     string
	where    []string
	gone     []string // a row for which one of these holds must not be in the target
}

// query gives the rows that the target must have and, withGone, also those that it must not, flagged.
func (r rowSet) query(withGone bool) string {
	if gone := strings.Join(r.gone, " OR "); withGone {
		r.selected = append(slices.Clone(r.selected), "("+gone+") AS "+goneFlag)
	} else if gone != "" {
		r.where = append(slices.Clone(r.where), "NOT ("+gone+")")
	}
	return fmt.Sprintf("SELECT %s\nFROM %s\nWHERE %s", script.List(r.selected), r.from, strings.Join(r.where, " AND "))
}

// extend adds columns to a relation.
func extend(from, name string, added ...string) string {
	return fmt.Sprintf("(SELECT *, %s\nFROM %s) AS _bot_%s", script.List(added), from, name)
}

// erased is true of a change that a later delete erases.
func (c *changes) erased() string {
	return fmt.Sprintf("%[1]s %[2]s < %[1]s %[3]s", script.CountIf("_deleted"), c.inOrder(""), c.over(""))
}

// latestRows gives the one row of each touched key, for types 1 and 3. filled says that a late change may alter a later one.
func (c *changes) latestRows(history string, filled bool) rowSet {
	r := rowSet{selected: c.shown.Format("@"), where: []string{"_bot_number = 1"}}
	newest, needed := c.newestFirst(""), slices.Clone(c.shown)
	var added []string
	if c.soft { // a deleted row keeps its last values, since a delete often has none
		for i, part := range append(slices.Clone(c.sequence), c.Column("_deleted", "BOOLEAN")) {
			last := c.Column(fmt.Sprint("_bot_last_", i), part.Type)
			added, needed = append(added, fmt.Sprintf("first_value(%s) %s AS %s", part.SQL, newest, last.SQL)), append(needed, last)
			if at := slices.Index(c.shown, part); at >= 0 {
				r.selected[at] = last.SQL + " AS " + part.SQL
			}
		}
		newest = c.newestFirst("_deleted, ")
	} else {
		r.gone, needed = []string{"_deleted"}, append(needed, c.Column("_deleted", "BOOLEAN"))
	}
	added = append(added, "row_number() "+newest+" AS _bot_number")
	if c.spec.SCDType == 3 {
		r.from = c.withPrevious(history, newest, added, needed)
		r.selected = append(r.selected, script.Columns(script.Map(c.values, c.previous)).Format("@")...)
	} else if r.from = extend(history, "ranked", added...); !c.soft && !filled {
		r.where = append(r.where, fmt.Sprint("_batch > ", c.applied))
	}
	if c.soft {
		r.selected = append(r.selected, needed[len(needed)-1].SQL+" AS is_deleted")
	}
	return r
}

// withPrevious folds a key's changes into the newest, with each value's last different one.
func (c *changes) withPrevious(history, newest string, added []string, needed script.Columns) string {
	selected, live := c.keys.Format("@"), "NOT _deleted"
	latest := func(value script.Column, filter string, as script.Column) {
		selected = append(selected, c.Flavour.Latest(value.Qualified(""), "-_bot_number", filter)+" AS "+as.SQL)
	}
	if c.hard {
		added, live = append(added, script.CountIf("_deleted")+" "+newest+" AS _bot_deletes"), "_bot_deletes = 0"
	}
	for _, k := range needed.Without(c.keys.Names()...) {
		latest(k, "_bot_number = 1", k)
	}
	for i, value := range c.values {
		now := c.Column(fmt.Sprint("_bot_now_", i), value.Type)
		added = append(added, fmt.Sprintf("first_value(%s) %s AS %s", value.SQL, newest, now.SQL))
		latest(value, live+" AND "+c.Row(script.Columns{value}, "")+" <> "+c.Row(script.Columns{now}, ""), c.previous(value))
	}
	return fmt.Sprintf("(SELECT %s, min(_bot_number) AS _bot_number\nFROM %s GROUP BY %s) AS _bot_folded",
		script.List(selected), extend(history, "ranked", added...), c.keys.List(""))
}

// versions gives, for type 2, the versions of each touched key that are new or may have changed.
func (c *changes) versions(history string, filled bool) rowSet {
	r := rowSet{selected: c.shown.Format("@")}
	among := "" // divides a key's changes into those that start a version and those that do not
	// Where the target shows the whole sequence, every change alters a kept value.
	if len(c.sequence.Without(c.shown.Names()...)) > 0 {
		history, among, r.gone = c.markStarts(history), ", _bot_starts", []string{"NOT _bot_starts"}
	}
	window := c.inOrder(among)
	added := []string{"lead(_batch) " + window + " AS _bot_next_batch"}
	var next, ends []string
	for i, end := range c.bound("valid_to") {
		next = append(next, fmt.Sprint("_bot_next_", i))
		added, ends = append(added, fmt.Sprintf("lead(%s) %s AS %s", c.sequence[i].SQL, window, next[i])), append(ends, next[i]+" AS "+end.SQL)
		r.selected = append(r.selected, c.sequence[i].SQL+" AS "+c.bound("valid_from")[i].SQL)
	}
	r.selected = append(append(r.selected, ends...), "_bot_next_batch IS NULL AS is_current")
	// Of the copies of one change, only the last is followed by another sequence.
	r.where = []string{"(_bot_next_batch IS NULL OR " + script.Precedes(c.sequence.Format("@"), next) + ")"}
	affected := fmt.Sprintf("_batch > %[1]d OR _bot_next_batch > %[1]d", c.applied)
	if c.hard {
		added, r.gone, affected = append(added, c.erased()+" AS _bot_erased"), append(r.gone, "_bot_erased"), affected+" OR _bot_erased"
	}
	if c.soft { // a delete is a version too, with the values of the one before
		added, r.selected = append(added, script.CountIf("NOT _deleted")+" "+window+" AS _bot_kept"), append(r.selected, "_deleted AS is_deleted")
		for i, k := range c.shown {
			if slices.Contains(c.values, k) {
				r.selected[i] = fmt.Sprintf("first_value(%[1]s) %[2]s AS %[1]s", k.SQL, c.inOrder(among+", _bot_kept"))
			}
		}
	} else if r.where = append(r.where, "NOT _deleted"); c.applied > 0 && among == "" && !filled {
		r.where = append(r.where, "("+affected+")")
	}
	r.from = extend(history, "ordered", added...)
	return r
}

// markStarts keeps one copy of each change, and says in _bot_starts whether it alters anything that the target shows.
func (c *changes) markStarts(history string) string {
	asBefore := func(value string) string { return fmt.Sprintf("%[1]s = lag(%[1]s) %[2]s", value, c.inOrder("")) }
	same := asBefore("_deleted")
	if kept := c.shown.Without(c.keys.Names()...); len(kept) > 0 {
		same += " AND (_deleted OR " + asBefore(c.Row(kept, "")) + ")"
	}
	compared := extend(history, "compared", "coalesce("+strings.Join(words.Each(c.sequence.Format("@"), asBefore), " AND ")+", FALSE) AS _bot_copy",
		fmt.Sprintf("_batch <= %d OR NOT coalesce(%s, FALSE) AS _bot_starts", c.everyChangeUntil, same))
	return "(SELECT * FROM " + compared + " WHERE NOT _bot_copy) AS _bot_marked"
}
