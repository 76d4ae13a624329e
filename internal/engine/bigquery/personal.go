package bigquery

import "medallion-bot/internal/engine"

var _ engine.Tagger = flavour{}

// TagPersonal uses descriptions, since a policy tag needs a taxonomy, and would keep the column from the jobs that read it.
func (f flavour) TagPersonal(table string, columns []string, ask engine.Ask) error {
	plain := dialect
	plain.UnicodeEscapes = true
	return engine.Comments{Exists: f.Exists(table), List: "SHOW COLUMNS IN " + table, Set: func(column, text string) string {
		return "ALTER TABLE " + table + " ALTER COLUMN " + dialect.Name(column) + " SET OPTIONS (description = " + plain.Text(text) + ")"
	}}.MarkPersonal(columns, ask)
}
