package duckdb

import (
	"fmt"
	"strings"

	"medallion-bot/internal/engine"
	"medallion-bot/internal/sqltext"
)

// flavour writes SQL that means the same in both dialects.
type flavour struct{ engine.Standard }

func (s *Settings) Flavour() engine.Flavour {
	return flavour{engine.Standard{Dialect: s.Dialect(), TextAs: "VARCHAR"}}
}

func (f flavour) Exists(table string) string {
	return "SELECT 1 FROM duckdb_tables() WHERE " + f.isTable(table)
}

// isTable picks a table's rows from duckdb_tables() or duckdb_columns().
func (f flavour) isTable(table string) string {
	parts, _ := sqltext.NameParts(table, f.Dialect)
	is := func(column, part string) string { return "lower(" + column + ") = lower(" + f.Text(part) + ")" }
	place := "database_name = current_database() AND schema_name = current_schema()"
	switch len(parts) {
	case 2: // the first part is a schema or a catalog
		place = "(database_name = current_database() AND " + is("schema_name", parts[0]) + " OR " + is("database_name", parts[0]) + " AND schema_name = 'main')"
	case 3:
		if strings.EqualFold(parts[0], "main") {
			parts[0] = mainStandIn
		}
		place = is("database_name", parts[0]) + " AND " + is("schema_name", parts[1])
	}
	return place + " AND " + is("table_name", parts[len(parts)-1])
}

// Describe puts a struct's field names in backticks, since "…" is text in Databricks' dialect.
func (f flavour) Describe(query string, keep int, ask engine.Ask) ([]engine.Column, error) {
	columns, err := engine.Described(ask("SELECT column_name, replace(replace(column_type, '\"NULL\"', 'NULL'), '\"', '`') FROM (DESCRIBE "+query+")", keep))
	for i, column := range columns {
		columns[i].Name = f.Unfold(column.Name)
	}
	return columns, err
}

func (flavour) Overwrite(table, columns, query string) string {
	return fmt.Sprintf("WITH _bot_removed AS (DELETE FROM %[1]s)\nINSERT INTO %[1]s (%[2]s)\n%[3]s", table, columns, query)
}

// NeedsUpdates goes by the last part of the name, so it may give a row for a namesake, which costs only time.
func (f flavour) NeedsUpdates(table string) string {
	parts, _ := sqltext.NameParts(table, f.Dialect)
	return fmt.Sprintf("SELECT 1 FROM duckdb_constraints() WHERE lower(referenced_table) = lower(%[1]s)\n"+
		"UNION ALL SELECT 1 FROM duckdb_tables() WHERE lower(table_name) = lower(%[1]s) AND contains(sql, 'GENERATED ALWAYS')\n"+
		"UNION ALL SELECT 1 FROM duckdb_triggers() WHERE lower(table_name) = lower(%[1]s)", f.Text(parts[len(parts)-1]))
}

func (flavour) Row(columns []engine.Column) string { return "row(" + engine.Expressions(columns) + ")" }

func (f flavour) Checksum(columns []engine.Column) string { return "sum(hash(" + f.Row(columns) + "))" }

func (flavour) Latest(value engine.Column, order, filter string) string {
	return fmt.Sprintf("arg_max_null(%s, %s) FILTER (WHERE %s)", value.Name, order, filter)
}
