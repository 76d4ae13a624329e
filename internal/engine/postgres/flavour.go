package postgres

import (
	"fmt"
	"strings"

	"medallion-bot/internal/engine"
)

// flavour relies on statements that are sent together being one transaction.
type flavour struct{}

func (s *Settings) Flavour() engine.Flavour { return flavour{} }

func (flavour) Exists(table string) string {
	return "SELECT 1 FROM pg_class WHERE oid = to_regclass(" + dialect.Text(table) + ") AND relkind IN ('r', 'p')"
}

func (flavour) Describe(query string) string {
	return "CREATE TEMPORARY TABLE _shape ON COMMIT DROP AS SELECT * FROM (" + query + ") AS described WITH NO DATA;\n" +
		"SELECT attname, format_type(atttypid, atttypmod) FROM pg_attribute WHERE attrelid = 'pg_temp._shape'::regclass AND attnum > 0 ORDER BY attnum"
}

// Replace keeps the table where it can, and with it the grants, indexes and views.
func (flavour) Replace(table, query string, sameColumns bool) string {
	if sameColumns {
		return fmt.Sprintf("TRUNCATE %[1]s;\nINSERT INTO %[1]s\n%[2]s", table, query)
	}
	return fmt.Sprintf("DROP TABLE IF EXISTS %[1]s;\nCREATE TABLE %[1]s AS\n%[2]s", table, query)
}

func (flavour) Stage(_, query string) engine.Stage {
	return engine.Stage{Table: "_staged", Create: "CREATE TEMPORARY TABLE _staged AS\n" + query}
}

func (flavour) Analyze(table string) string { return "ANALYZE " + table }

// JoinInBulk guards against a wrong estimate, which makes a join with no index take hours.
func (flavour) JoinInBulk() string { return "SET enable_nestloop = off; SET jit = off" }

// Row compares text, since json and some other types have no equality, and IS NOT DISTINCT FROM cannot be hashed.
func (flavour) Row(columns []engine.Column) string {
	values := make([]string, len(columns))
	for i, column := range columns {
		if values[i] = column.Name; column.Type == "numeric" {
			values[i] = "trim_scale(" + column.Name + ")" // 1.0 is 1.00
		}
	}
	return "ROW(" + strings.Join(values, ", ") + ")::text"
}

// Latest goes through text, since an array of arrays cannot be indexed.
func (flavour) Latest(value engine.Column, order, filter string) string {
	return fmt.Sprintf("CAST((array_agg(%s::text ORDER BY %s DESC) FILTER (WHERE %s))[1] AS %s)", value.Name, order, filter, value.Type)
}

func (flavour) TextType() string { return "text" }
