package duckdb

import (
	"context"
	"strings"

	api "github.com/duckdb/duckdb-go-bindings"
)

// These are the quick tests that spare a lookup DuckDB's slow lists. Each says "may be" on any error.
// They lean on what this version of DuckDB refuses, which TestLookup checks name by name.

// probe tells in microseconds whether a name is a table's, or surely nothing's. When it is neither, it may be a view's.
func (c *catalogue) probe(full string) (table, missing bool) {
	catalog, schema, name := split(full)
	if !c.hasSchema(catalog + "." + schema) {
		return false, true
	}
	if strings.Contains(schema, ".") {
		return false, false
	}
	_ = c.use(func() error {
		var description api.TableDescription
		table = api.TableDescriptionCreateExt(c.handle, catalog, schema, name, &description) == api.StateSuccess
		missing = !table && strings.Contains(api.TableDescriptionError(description), "could be located")
		api.TableDescriptionDestroy(&description)
		return nil
	})
	return table, missing
}

// mayHaveTriggers prepares a MERGE, and never runs it. DuckDB refuses one on a table with any trigger.
func (c *catalogue) mayHaveTriggers(full string) bool {
	may := true
	_ = c.use(func() error {
		var prepared api.PreparedStatement
		sql := "MERGE INTO " + quoteFull(full) + " USING (SELECT 1) ON false WHEN MATCHED THEN DO NOTHING"
		may = api.Prepare(c.handle, sql, &prepared) == api.StateError
		api.DestroyPrepare(&prepared)
		return nil
	})
	return may
}

// mayHaveKeys reports whether any of the tables has a key that another could refer to.
func (c *catalogue) mayHaveKeys(ctx context.Context, tables []string) bool {
	if len(tables) == 0 {
		return false
	}
	keys := make([]string, len(tables))
	for i, full := range tables {
		keys[i] = "SELECT key FROM pragma_show(" + quoteText(quoteFull(full)) + ")"
	}
	n, err := c.count(ctx, "SELECT count(key) FROM ("+strings.Join(keys, " UNION ALL ")+")")
	return err != nil || n > 0
}

// mayBeMacros changes nothing: in a read-only transaction,
// DROP MACRO IF EXISTS passes over a name that is none, and is refused for one that is.
func (c *catalogue) mayBeMacros(ctx context.Context, names []string) bool {
	var drops []string
	for _, full := range names {
		if c.hasSchema(qualifier(full)) {
			drops = append(drops, "DROP MACRO IF EXISTS "+quoteFull(full))
		}
	}
	if len(drops) == 0 {
		return false
	}
	defer func() { _ = c.do(context.WithoutCancel(ctx), "ROLLBACK") }()
	return c.do(ctx, "BEGIN TRANSACTION READ ONLY", strings.Join(drops, ";")) != nil
}
