package snowflake

import (
	"fmt"
	"regexp"
	"strings"

	"medallion-bot/internal/engine"
	"medallion-bot/internal/sqltext"
)

type flavour struct{ engine.Standard }

func (s *Settings) Flavour() engine.Flavour {
	return flavour{engine.Standard{Dialect: dialect, TextAs: "VARCHAR"}}
}

// exactParts returns the parts of a name as Snowflake keeps them.
func exactParts(name string) (parts []string) {
	code, _ := engine.ReadStatement(name, dialect) // it was checked as the job loaded
	for i, token := range code {
		switch {
		case token.Kind == sqltext.QuotedName:
			parts = append(parts, token.Unquote())
		case !token.Is("."):
			parts = append(parts, strings.ToUpper(token.Text))
		case code.Is(i-1, "."):
			parts = append(parts, "PUBLIC")
		}
	}
	return parts
}

func (flavour) Exists(table string) string {
	parts := exactParts(table)
	last, database, schema := len(parts)-1, "", "CURRENT_SCHEMA()"
	if last > 0 {
		schema = dialect.Text(parts[last-1])
	}
	if last > 1 {
		database = dialect.ExactName(parts[0]) + "."
	}
	return fmt.Sprintf("SELECT 1 FROM %sinformation_schema.tables WHERE table_schema = %s AND table_name = %s AND table_type NOT LIKE '%%VIEW'",
		database, schema, dialect.Text(parts[last]))
}

func noRowsOf(query string) string { return "SELECT * FROM (" + query + ") AS described LIMIT 0" }

var precision = regexp.MustCompile(`^NUMBER\(\d+`)

// Describe gives every number all 38 digits, which cost nothing. Snowflake takes 7 for a NUMBER(1,0), and a table made so would refuse 10.
func (flavour) Describe(query string, keep int, ask engine.Ask) ([]engine.Column, error) {
	result, err := ask(noRowsOf(query), 0)
	for i, column := range result.Columns {
		result.Columns[i].Type = precision.ReplaceAllString(column.Type, "NUMBER(38")
	}
	return result.Columns[:min(keep, len(result.Columns))], err
}

func (f flavour) Storable(value engine.Column) string {
	if value.Type == f.TextAs || precision.MatchString(value.Type) {
		return f.Cast(value.Name, value.Type) + " AS " + value.Name
	}
	return value.Name
}

func (flavour) Overwrite(table, columns, query string) string {
	return fmt.Sprintf("INSERT OVERWRITE INTO %s (%s)\n%s", table, columns, query)
}

// Stage keeps the whole name, since a temporary table has a schema, and the session may have no current one.
func (flavour) Stage(spare, query string) engine.Stage {
	return engine.Stage{Table: spare, Create: "CREATE TEMPORARY TABLE " + spare + " AS\n" + query}
}

func (flavour) Row(columns []engine.Column) string {
	return "ARRAY_CONSTRUCT(" + engine.Expressions(columns) + ")"
}

func (flavour) Checksum(columns []engine.Column) string {
	return "HASH_AGG(" + engine.Expressions(columns) + ")"
}

// Matches needs no anchors: Snowflake matches the whole text.
func (flavour) Matches(text, pattern string) string {
	return "REGEXP_LIKE(" + text + ", '" + pattern + "')"
}

// Latest relies on MAX_BY passing over the rows whose order is NULL.
func (flavour) Latest(value engine.Column, order, filter string) string {
	return fmt.Sprintf("MAX_BY(%s, CASE WHEN %s THEN %s END)", value.Name, filter, order)
}

// Spell names a format for times. A cast would use the account's, which by default stops at milliseconds.
func (f flavour) Spell(value engine.Column) string {
	const day, clock = "YYYY-MM-DD", "HH24:MI:SS.FF9"
	kind, _, _ := strings.Cut(value.Type, "(")
	format, isTime := map[string]string{"DATE": day, "TIME": clock, "TIMESTAMP_NTZ": day + " " + clock,
		"TIMESTAMP_LTZ": day + " " + clock + "TZH:TZM", "TIMESTAMP_TZ": day + " " + clock + "TZH:TZM"}[kind]
	if !isTime {
		return f.Standard.Spell(value)
	}
	return "TO_VARCHAR(" + value.Name + ", '" + format + "')"
}

func (flavour) SecondsBefore(moment engine.Column, seconds int64) string {
	return fmt.Sprintf("DATEADD(second, -%d, %s)", seconds, moment.Name)
}
