package bigquery

import (
	"fmt"
	"strings"

	"medallion-bot/internal/catalog"
	"medallion-bot/internal/engine"
	"medallion-bot/internal/lazy"
	"medallion-bot/internal/sqltext"
	"medallion-bot/internal/words"
)

type flavour struct {
	engine.Standard
	project string
}

var _ engine.Browser = flavour{}

func (s *Settings) Flavour() engine.Flavour {
	return flavour{engine.Standard{Dialect: dialect, TextAs: "STRING"}, s.Project}
}

func (flavour) Exists(table string) string { return "SHOW TABLE " + table }

// Describe asks the catalogue about a table, since a query's result does not say that a column is NUMERIC(9, 2).
func (flavour) Describe(query string, keep int, ask engine.Ask) (columns []engine.Column, err error) {
	if parts, isName := sqltext.NameParts(strings.TrimPrefix(query, "SELECT * FROM "), dialect); isName && !strings.HasPrefix(parts[0], sessionDataset) {
		listed, err := engine.Objects(ask("SHOW COLUMNS IN "+quoted(parts), keep))
		for _, column := range listed {
			columns = append(columns, engine.Column{Name: column.Name, Type: column.Type})
		}
		if err != nil || len(columns) > 0 {
			return columns, err
		}
	}
	result, err := ask("SELECT * FROM ("+query+") LIMIT 0", 0)
	return result.Columns[:min(keep, len(result.Columns))], err
}

func quoted(parts []string) string { return strings.Join(words.Each(parts, dialect.Name), ".") }

func (f flavour) Under(path []string, keep int, ask engine.Ask) ([]catalog.Object, error) {
	if len(path) == 0 {
		return []catalog.Object{{Name: f.project, Kind: catalog.KindCatalog}}, nil
	} else if len(path) > 3 {
		return nil, nil
	}
	return engine.Objects(ask("SHOW "+[]string{"SCHEMAS", "TABLES", "COLUMNS"}[len(path)-1]+" IN "+quoted(path), keep))
}

// Overwrite merges, since CREATE OR REPLACE would drop a table's partitioning, policies and grants.
func (flavour) Overwrite(table, columns, query string) string {
	return fmt.Sprintf("MERGE INTO %s AS _bot_old\nUSING (%s) AS _bot_new\nON FALSE\n"+
		"WHEN NOT MATCHED THEN INSERT (%[3]s) VALUES (%[3]s)\nWHEN NOT MATCHED BY SOURCE THEN DELETE", table, query, columns)
}

// sessionDataset holds a session's temporary tables.
const sessionDataset = "_SESSION"

func (f flavour) Stage(spare, query string) engine.Stage {
	stage := f.Standard.Stage(spare, query)
	stage.Table = sessionDataset + "." + stage.Table
	return stage
}

// Row compares JSON, since a struct that holds a NULL equals nothing, and arrays have no equality.
func (flavour) Row(columns []engine.Column) string {
	var fields []string
	for _, column := range columns {
		switch {
		case strings.HasPrefix(column.Type, "ARRAY<"): // a table holds a NULL array as an empty one
			column.Name = "IFNULL(" + column.Name + ", [])"
		case column.Type == "JSON": // NULL would be written as JSON's null is
			fields = append(fields, fmt.Sprintf("%s IS NULL AS f%d", column.Name, len(fields)))
		}
		fields = append(fields, fmt.Sprintf("%s AS f%d", column.Name, len(fields)))
	}
	return "TO_JSON_STRING(STRUCT(" + strings.Join(fields, ", ") + "))"
}

func (f flavour) Checksum(columns []engine.Column) string {
	return "SUM(CAST(FARM_FINGERPRINT(" + f.Row(columns) + ") AS BIGNUMERIC))"
}

func (flavour) Matches(text, pattern string) string {
	return "REGEXP_CONTAINS(" + text + ", '^(?:" + pattern + ")$')"
}

// Latest wraps the value in a struct, so that a NULL value is not ignored with the rows that fail the filter.
func (flavour) Latest(value engine.Column, order, filter string) string {
	return fmt.Sprintf("ARRAY_AGG(IF(%s, STRUCT(%s AS v), NULL) IGNORE NULLS ORDER BY %s DESC LIMIT 1)[SAFE_OFFSET(0)].v", filter, value.Name, order)
}

var typeSize = lazy.Regexp(`\((\d+)(?:, ?(\d+))?\)`)

// Cast rounds as NUMERIC(9, 2) would, since CAST takes no size. A value that is too large for its column is refused, and never cut.
func (f flavour) Cast(value, sqlType string) string {
	cast := f.Standard.Cast(value, typeSize().ReplaceAllString(sqlType, ""))
	if size := typeSize().FindStringSubmatch(sqlType); size != nil && size[2] != "" && !strings.Contains(sqlType, "<") {
		return "ROUND(" + cast + ", " + size[2] + ")"
	}
	return cast
}

// Spell writes JSON for the types that have no cast to text, and for bytes, whose cast can fail.
func (f flavour) Spell(value engine.Column) string {
	if strings.Contains(value.Type, "<") || strings.HasPrefix(value.Type, "BYTES") || value.Type == "JSON" || value.Type == "GEOGRAPHY" {
		return "TO_JSON_STRING(" + value.Name + ")"
	}
	return f.Standard.Spell(value)
}

func (flavour) SecondsBefore(moment engine.Column, seconds int64) string {
	if moment.Type == "TIMESTAMP" {
		return fmt.Sprintf("TIMESTAMP_SUB(%s, INTERVAL %d SECOND)", moment.Name, seconds)
	}
	return fmt.Sprintf("DATETIME_SUB(CAST(%s AS DATETIME), INTERVAL %d SECOND)", moment.Name, seconds)
}
