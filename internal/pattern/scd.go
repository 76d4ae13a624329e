package pattern

import (
	"fmt"
	"slices"
)

// addedColumns are those that the type and the kind of delete add to the target.
func (c *changes) addedColumns() (added columns) {
	switch c.spec.SCDType {
	case 2:
		added = columns{c.column("valid_from", c.sequence.kind), c.column("valid_to", c.sequence.kind), c.column("is_current", "BOOLEAN")}
	case 3:
		added = each(c.values, c.previous)
	}
	if c.soft {
		added = append(added, c.column("is_deleted", "BOOLEAN"))
	}
	return added
}

func (c *changes) previous(value column) column { return c.column("previous_"+value.name, value.kind) }

func (c *changes) over(order string) string {
	return fmt.Sprintf("OVER (PARTITION BY %s%s)", c.keys.list(""), order)
}

// latestRows gives the one row of each touched key, for types 1 and 3. withDeletes includes the keys that are gone, marked _deleted.
func (c *changes) latestRows(withDeletes bool) string {
	sequence := c.sequence.sql
	selected, from := c.shown.format("n.@"), ""
	if c.soft { // a deleted row keeps its last values, since a delete often has none
		from = fmt.Sprintf("(SELECT *, row_number() %s AS _bot_number, max(%s) %s AS _bot_last FROM %s) AS n",
			c.over(" ORDER BY _deleted, "+sequence+" DESC"), sequence, c.over(""), c.touched())
		if at := slices.Index(c.shown, c.sequence); at >= 0 {
			selected[at] = "n._bot_last AS " + sequence
		}
	} else {
		from = fmt.Sprintf("(SELECT *, row_number() %s AS _bot_number FROM %s) AS n", c.over(" ORDER BY "+sequence+" DESC"), c.touched())
	}
	with := ""
	if c.spec.SCDType == 3 && len(c.values) > 0 {
		var earlier []string
		for _, value := range c.values {
			differs := c.row(columns{value}, "touched.") + " <> " + c.row(columns{value}, "n.")
			earlier = append(earlier, c.flavour.Latest(value.in("touched."), "touched."+sequence, differs)+" AS "+c.previous(value).sql)
			selected = append(selected, "p."+c.previous(value).sql)
		}
		with = "WITH newest AS (SELECT * FROM " + from + " WHERE _bot_number = 1)\n"
		from = fmt.Sprintf("newest AS n LEFT JOIN (SELECT %[1]s, %[2]s\nFROM %[3]s JOIN newest AS n ON %[4]s AND touched.%[5]s < n.%[5]s\n"+
			"WHERE NOT touched._deleted GROUP BY %[1]s) AS p ON %[6]s",
			c.keys.list("n."), list(earlier), c.touched(), c.keys.equal("touched", "n"), sequence, c.keys.equal("p", "n"))
	}
	if c.soft {
		selected = append(selected, "(n._deleted OR n._bot_last > n."+sequence+") AS is_deleted")
	}
	where := "n._bot_number = 1"
	if withDeletes {
		selected = append(selected, "n._deleted")
	} else if c.hard {
		where += " AND NOT n._deleted"
	}
	if c.spec.SCDType == 1 && !c.soft { // a late change alters nothing
		where += fmt.Sprint(" AND n._batch > ", c.applied)
	}
	return with + "SELECT " + list(selected) + "\nFROM " + from + " WHERE " + where
}

// versions gives, for type 2, the versions of each touched key that are new or may have changed.
func (c *changes) versions() string {
	sequence, inOrder := c.sequence.sql, c.over(" ORDER BY "+c.sequence.sql)
	// Of the copies of one change, only the last is followed by another sequence.
	from := fmt.Sprintf("(SELECT *, lead(%s) %s AS _bot_next", sequence, inOrder)
	where := fmt.Sprintf("(_bot_next IS NULL OR _bot_next > %s)", sequence)
	selected := c.shown.format("@")
	if c.soft { // a delete is a version too, with the values of the one before
		from += fmt.Sprintf(", max(CASE WHEN NOT _deleted THEN %s END) %s AS _bot_kept", sequence, inOrder)
		for i, k := range c.shown {
			if slices.Contains(c.values, k) {
				selected[i] = fmt.Sprintf("first_value(%[1]s) %[2]s AS %[1]s", k.sql, c.over(", _bot_kept ORDER BY "+sequence))
			}
		}
	} else {
		where += " AND NOT _deleted"
		if c.applied > 0 {
			from += fmt.Sprintf(", lead(_batch) %s AS _bot_next_batch", inOrder)
			where += fmt.Sprintf(" AND (_batch > %[1]d OR _bot_next_batch > %[1]d)", c.applied)
		}
	}
	selected = append(selected, sequence+" AS valid_from", "_bot_next AS valid_to", "_bot_next IS NULL AS is_current")
	if c.soft {
		selected = append(selected, "_deleted AS is_deleted")
	}
	return fmt.Sprintf("SELECT %s\nFROM %s FROM %s) AS ordered\nWHERE %s", list(selected), from, c.touched(), where)
}
