package databricks

import (
	"slices"
	"strings"

	"medallion-bot/internal/engine"
)

var _ engine.Tagger = flavour{}

// TagPersonal uses comments, since a tag needs Unity Catalog and a right that the table's writer may lack.
func (f flavour) TagPersonal(table string, columns []string, ask engine.Ask) error {
	plain := strings.NewReplacer(`\`, `\\`, `'`, `\'`, "$", `\u0024`) // a comment must be a plain string
	return engine.Comments{Exists: f.Exists(table), List: "DESCRIBE TABLE " + table, Rows: beforeHeadings, Set: func(column, text string) string {
		return "ALTER TABLE " + table + " ALTER COLUMN " + f.Name(column) + " COMMENT '" + plain.Replace(text) + "'"
	}}.MarkPersonal(columns, ask)
}

// beforeHeadings leaves out the columns of partitions, which are listed again under a heading.
func beforeHeadings(described engine.Result) [][]string {
	rows := described.Texts()
	if at := slices.IndexFunc(rows, func(row []string) bool { return strings.HasPrefix(row[0], "# ") }); at >= 0 {
		return rows[:at]
	}
	return rows
}
