package duckdb

import (
	"strings"

	"medallion-bot/internal/catalog"
	"medallion-bot/internal/engine"
)

func (f flavour) Under(path []string, keep int, ask engine.Ask) ([]catalog.Object, error) {
	if len(path) > 3 {
		return nil, nil
	}
	tests := []string{"database_name NOT IN ('system', 'temp')"}
	for i, name := range path {
		tests = append(tests, "lower("+[]string{"database_name", "schema_name", "table_name"}[i]+") = lower("+f.Text(name)+")")
	}
	where := " WHERE " + strings.Join(tests, " AND ")
	return engine.Objects(ask([]string{
		"SELECT database_name, 'catalog', '' FROM duckdb_databases()" + where + " ORDER BY 1",
		"SELECT schema_name, 'schema', '' FROM duckdb_schemas()" + where + " AND parent_schema_oid IS NULL ORDER BY 1",
		"SELECT table_name, 'table', '' FROM duckdb_tables()" + where + " UNION ALL SELECT view_name, 'view', '' FROM duckdb_views()" + where + " ORDER BY 1",
		"SELECT column_name, 'column', data_type FROM duckdb_columns()" + where + " ORDER BY column_index",
	}[len(path)], keep))
}
