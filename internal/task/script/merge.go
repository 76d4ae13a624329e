package script

import (
	"cmp"
	"fmt"

	"medallion-bot/internal/engine"
	"medallion-bot/internal/sqltext"
)

// MergeRules are conditions on the table's row t and the query's row s. Each may be "".
type MergeRules struct {
	Replaces string  // what must hold for t to be updated
	Removes  string  // when s deletes t instead
	Sets     Columns // what an update writes; nil for every column
}

// upsert merges a query's rows into a table that has all their columns. It updates just rules.Sets.
func (t *Script) upsert(table, query string, cs, keys Columns, rules MergeRules) {
	sql := fmt.Sprintf("MERGE INTO %s AS t\nUSING (%s) AS s\nON %s\n", table, query, keys.Equal("t", "s"))
	update, insert := "WHEN MATCHED", "WHEN NOT MATCHED"
	if rules.Removes != "" {
		sql += "WHEN MATCHED AND " + rules.Removes + " THEN DELETE\n"
		insert += " AND NOT " + rules.Removes
	}
	if rules.Replaces != "" {
		update += " AND " + rules.Replaces
	}
	if len(rules.Sets) > 0 {
		sql += update + " THEN UPDATE SET " + List(rules.Sets.Format("@ = s.@")) + "\n"
	}
	t.Do(sql + fmt.Sprintf("%s THEN INSERT (%s) %s", insert, cs.List(""), t.withOwnNumbers("VALUES ("+cs.List("s.")+")")))
}

// Merge upserts into a target whose columns are has. For a small increment, where that is cheaper and comes to the same,
// it deletes the rows that change and inserts them again, in one transaction.
func (in *Increment) Merge(table string, has Columns, query string, cs, keys Columns, rules MergeRules) {
	t := in.Script
	swapper, ok := t.Flavour.(engine.RowSwapper)
	if !ok || !in.Small() || len(t.Rows(swapper.NeedsUpdates(table), 1)) > 0 {
		if rules.Sets == nil {
			rules.Sets = cs
		}
		rules.Sets = t.updatable(table, query, keys, rules)
		t.upsert(table, query, cs, keys, rules)
		return
	}
	stage := t.Flavour.Stage(t.SideTable(table, "merging"), query)
	same, removes := keys.Equal("t", "s"), cmp.Or(rules.Removes, "FALSE")
	t.Do(stage.Create)
	if rules.Replaces != "" {
		t.Do(fmt.Sprintf("DELETE FROM %s AS s USING %s AS t WHERE %s AND NOT (%s OR %s)", stage.Table, table, same, removes, rules.Replaces))
	}
	defer t.Do(stage.Drop)
	defer t.BeginTransaction()()
	remove, isNew := fmt.Sprintf("DELETE FROM %s AS t USING %s AS s WHERE %s", table, stage.Table, same), "NOT "+removes
	if own := has.Without(cs.Names()...); len(own) == 0 {
		t.Do(remove)
	} else { // a row keeps its values in the user's own columns, and a new one gets their defaults
		updated := t.Flavour.Stage(t.SideTable(table, "updated"), fmt.Sprintf("SELECT %s, %s FROM %s AS s JOIN %s AS t ON %s WHERE %s",
			cs.List("s."), own.List("t."), stage.Table, table, same, isNew))
		t.Do(updated.Create)
		t.Do(remove)
		t.Do(fmt.Sprintf("INSERT INTO %s (%s, %s) SELECT * FROM %s", table, cs.List(""), own.List(""), updated.Table))
		isNew += fmt.Sprintf(" AND NOT EXISTS (SELECT 1 FROM %s AS t WHERE %s)", updated.Table, same)
	}
	t.Do(fmt.Sprintf("INSERT INTO %s (%s) SELECT %[2]s FROM %s AS s WHERE %s", table, cs.List(""), stage.Table, isNew))
}

// RowsWithUnclearKeys selects the source's rows whose keys are NULL, and then those whose keys are repeated.
func (t *Script) RowsWithUnclearKeys(source *sqltext.Template, keys []string) string {
	if len(keys) == 0 {
		return ""
	}
	cs := Columns(Map(keys, func(key string) Column { return Column{SQL: key} }))
	return fmt.Sprintf("SELECT * FROM %[1]s WHERE %[2]s\n"+
		"UNION ALL SELECT %[3]s.* FROM %[1]s JOIN (SELECT %[4]s FROM %[1]s GROUP BY %[4]s HAVING count(*) > 1) AS _bot_repeated ON %[5]s",
		t.Source(source), cs.AnyNull(), t.SourceAlias, cs.List(""), cs.Equal("_bot_repeated", t.SourceAlias))
}

// Precedes compares two sequences, column by column.
func Precedes(left, right []string) string {
	if len(left) == 1 {
		return left[0] + " < " + right[0]
	}
	return fmt.Sprintf("(%[1]s < %[2]s OR %[1]s = %[2]s AND %[3]s)", left[0], right[0], Precedes(left[1:], right[1:]))
}
