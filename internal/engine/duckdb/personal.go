package duckdb

import (
	"strings"

	"medallion-bot/internal/engine"
)

var _ engine.Tagger = flavour{}

func (f flavour) TagPersonal(table string, columns []string, ask engine.Ask) error {
	plain := strings.NewReplacer(`'`, `''`) // a comment must be a plain string
	if f.BackslashEscapes {
		plain = strings.NewReplacer(`\`, `\\`, `'`, `\'`)
	}
	return engine.Comments{List: "SELECT column_name, comment FROM duckdb_columns() WHERE " + f.isTable(table), Set: func(column, text string) string {
		return "COMMENT ON COLUMN " + table + "." + f.Name(column) + " IS '" + plain.Replace(text) + "'"
	}}.MarkPersonal(columns, ask)
}
