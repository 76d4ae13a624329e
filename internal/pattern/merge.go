package pattern

import (
	"cmp"
	"fmt"

	"medallion-bot/internal/engine"
)

// mergeRules are conditions on the table's row t and the query's row s. Each may be "".
type mergeRules struct {
	replaces string  // what must hold for t to be updated
	removes  string  // when s deletes t instead
	sets     columns // what an update writes; nil for every column
}

// upsert merges a query's rows into a table that has all their columns.
func (t *task) upsert(table, query string, cs, keys columns, rules mergeRules) {
	sql := fmt.Sprintf("MERGE INTO %s AS t\nUSING (%s) AS s\nON %s\n", table, query, keys.equal("t", "s"))
	update, insert := "WHEN MATCHED", "WHEN NOT MATCHED"
	if rules.removes != "" {
		sql += "WHEN MATCHED AND " + rules.removes + " THEN DELETE\n"
		insert += " AND NOT " + rules.removes
	}
	if rules.replaces != "" {
		update += " AND " + rules.replaces
	}
	if rules.sets == nil {
		rules.sets = cs
	}
	if others := rules.sets.without(keys.names()...); len(others) > 0 {
		sql += update + " THEN UPDATE SET " + list(others.format("@ = s.@")) + "\n"
	}
	t.do(sql + fmt.Sprintf("%s THEN INSERT (%s) VALUES (%s)", insert, cs.list(""), cs.list("s.")))
}

// merge upserts into a target whose columns are has. For a small increment, where that is cheaper and comes to the same,
// it deletes the rows that change and inserts them again, in one transaction.
func (in *increment) merge(table string, has columns, query string, cs, keys columns, rules mergeRules) {
	t := in.task
	swapper, ok := t.flavour.(engine.RowSwapper)
	if !ok || !in.small() || len(has.without(cs.names()...)) > 0 || len(t.rows(swapper.NeedsUpdates(table), 1)) > 0 {
		t.upsert(table, query, cs, keys, rules)
		return
	}
	stage := t.flavour.Stage(t.beside(table, "merging"), query)
	same, removes := keys.equal("t", "s"), cmp.Or(rules.removes, "FALSE")
	t.do(stage.Create)
	if rules.replaces != "" {
		t.do(fmt.Sprintf("DELETE FROM %s AS s USING %s AS t WHERE %s AND NOT (%s OR %s)", stage.Table, table, same, removes, rules.replaces))
	}
	t.do("BEGIN")
	t.do(fmt.Sprintf("DELETE FROM %s AS t USING %s AS s WHERE %s", table, stage.Table, same))
	t.do(fmt.Sprintf("INSERT INTO %s (%s) SELECT %[2]s FROM %s AS s WHERE NOT %s", table, cs.list(""), stage.Table, removes))
	t.do("COMMIT")
	t.do(stage.Drop)
}
