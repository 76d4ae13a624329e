package databricks

import (
	"fmt"
	"regexp"
	"strings"

	"medallion-bot/internal/engine"
	"medallion-bot/internal/engine/sparksql"
	"medallion-bot/internal/sqltext"
	"medallion-bot/internal/words"
)

type flavour struct {
	engine.Standard
	staging string
}

func (s *Settings) Flavour() engine.Flavour {
	return flavour{engine.Standard{Dialect: sparksql.Dialect, TextAs: "string"}, s.Staging}
}

func (f flavour) Exists(table string) string {
	parts, _ := sqltext.NameParts(table, f.Dialect)
	last, place := len(parts)-1, ""
	if last > 0 {
		place = " IN " + strings.Join(words.Each(parts[:last], f.Name), ".")
	}
	pattern := strings.NewReplacer(`\`, `\\`, `'`, `\'`).Replace(regexp.QuoteMeta(parts[last]))
	return "SHOW TABLES" + place + " LIKE '" + pattern + "'"
}

// cutShort finds where DESCRIBE has left out a wide struct's last fields.
var cutShort = regexp.MustCompile(`\.\.\. \d+ more field`)

func (f flavour) Describe(query string, keep int, ask engine.Ask) ([]engine.Column, error) {
	columns, err := engine.Described(ask("DESCRIBE QUERY "+query, keep))
	for i, column := range columns {
		if !cutShort.MatchString(column.Type) {
			continue
		}
		whole, err := ask(fmt.Sprintf("SELECT typeof(first(%s)) FROM (SELECT * FROM (%s) AS described LIMIT 0) AS empty", f.Name(column.Name), query), 1)
		if err != nil {
			return nil, err
		}
		columns[i].Type = whole.Rows[0][0].Raw
	}
	return columns, err
}

// Overwrite keeps a Delta table's properties, which CREATE OR REPLACE resets.
func (flavour) Overwrite(table, columns, query string) string {
	return fmt.Sprintf("INSERT OVERWRITE %s (%s)\n%s", table, columns, query)
}

// Stage uses a real table, since a temporary view would run the query again each time it is read.
func (f flavour) Stage(spare, query string) engine.Stage {
	return engine.Stage{Table: spare, Create: f.Replace(spare, query), Drop: "DROP TABLE IF EXISTS " + spare}
}

func (flavour) Row(columns []engine.Column) string {
	fields := make([]string, len(columns))
	for i, column := range columns {
		if strings.Contains(column.Type, "map<") || strings.Contains(column.Type, "variant") { // they have no equality
			column.Name = "to_json(" + column.Name + ")"
		}
		fields[i] = fmt.Sprintf("'f%d', %s", i, column.Name)
	}
	return "named_struct(" + strings.Join(fields, ", ") + ")"
}

func (f flavour) Checksum(columns []engine.Column) string {
	return "sum(CAST(xxhash64(to_json(" + f.Row(columns) + ")) AS DECIMAL(38, 0)))"
}

func (flavour) Latest(value engine.Column, order, filter string) string {
	return fmt.Sprintf("max_by(%s, %s) FILTER (WHERE %s)", value.Name, order, filter)
}
