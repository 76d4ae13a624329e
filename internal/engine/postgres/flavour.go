package postgres

import (
	"fmt"
	"strings"

	"medallion-bot/internal/engine"
	"medallion-bot/internal/words"
)

// flavour relies on statements that are sent together being one transaction.
type flavour struct{ engine.Standard }

func (s *Settings) Flavour() engine.Flavour {
	return flavour{engine.Standard{Dialect: dialect, TextAs: "text"}}
}

func (flavour) Exists(table string) string {
	return "SELECT 1 FROM pg_class WHERE oid = " + oid(table) + " AND relkind IN ('r', 'p')"
}

func (flavour) Describe(query string, keep int, ask engine.Ask) ([]engine.Column, error) {
	return engine.Described(ask("CREATE TEMPORARY TABLE _shape ON COMMIT DROP AS SELECT * FROM ("+query+") AS described WITH NO DATA;\n"+
		"SELECT attname, format_type(atttypid, atttypmod) FROM pg_attribute\n"+
		"WHERE attrelid = 'pg_temp._shape'::regclass AND attnum > 0 ORDER BY attnum", keep))
}

func (flavour) Replace(table, query string) string {
	return fmt.Sprintf("DROP TABLE IF EXISTS %[1]s;\nCREATE TABLE %[1]s AS\n%[2]s", table, query)
}

// Overwrite deletes, since after TRUNCATE a reader with an older snapshot sees no rows. The lock keeps out only other writers.
func (flavour) Overwrite(table, columns, query string) string {
	cascades := dialect.Text(table + " cannot be rebuilt: a foreign key would change the rows of another table. Give the task keys, so that it merges.")
	return fmt.Sprintf("LOCK TABLE %[1]s IN SHARE ROW EXCLUSIVE MODE;\n"+
		"SELECT assert_true(count(*) = 0, %[2]s)\n"+
		"FROM pg_constraint WHERE confrelid = %[3]s AND conrelid <> confrelid AND confdeltype IN ('c', 'n', 'd');\n"+
		"DELETE FROM %[1]s;\nINSERT INTO %[1]s (%[4]s)\n%[5]s", table, cascades, oid(table), columns, query)
}

func oid(table string) string { return "to_regclass(" + dialect.Text(table) + ")" }

func (flavour) LacksIndex(table string, names []string) string {
	return fmt.Sprintf("SELECT pg_has_role(relowner, 'USAGE') AND has_schema_privilege(relnamespace, 'CREATE') FROM pg_class AS c WHERE oid = %s\n"+
		"AND NOT EXISTS (SELECT 1 FROM pg_index WHERE indrelid = c.oid AND indisvalid AND indpred IS NULL\n"+
		"AND (indkey::int2[])[0:%d] @> ARRAY(SELECT attnum FROM pg_attribute WHERE attrelid = c.oid AND attname IN (%s)))",
		oid(table), len(names)-1, strings.Join(words.Each(names, dialect.Text), ", "))
}

func (flavour) CreateIndex(table string, names []string) string {
	return fmt.Sprintf("CREATE INDEX ON %s (%s)", table, strings.Join(words.Each(names, dialect.Name), ", "))
}

// JoinByIndex also prices a page as cached, or a scan of a whole table would win until that table is very large.
func (flavour) JoinByIndex() string { return "SET enable_nestloop = on; SET random_page_cost = 1" }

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

func (f flavour) Checksum(columns []engine.Column) string {
	return "sum(hashtextextended(" + f.Row(columns) + ", 0))"
}

func (flavour) Matches(text, pattern string) string {
	return text + ` COLLATE "C" ~ '^(?:` + pattern + ")$'"
}

// Latest goes through text, since an array of arrays cannot be indexed.
func (flavour) Latest(value engine.Column, order, filter string) string {
	return fmt.Sprintf("CAST((array_agg(%s::text ORDER BY %s DESC) FILTER (WHERE %s))[1] AS %s)", value.Name, order, filter, value.Type)
}
