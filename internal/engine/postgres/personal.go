package postgres

import (
	"strings"

	"medallion-bot/internal/engine"
)

var _ engine.Tagger = flavour{}

func (flavour) TagPersonal(table string, columns []string, ask engine.Ask) error {
	list := "SELECT attname, col_description(attrelid, attnum) FROM pg_attribute WHERE attrelid = " + oid(table) + " AND attnum > 0 AND NOT attisdropped"
	return engine.Comments{List: list, Set: func(column, text string) string {
		// A comment must be a plain string, and E'…' reads the same whatever the session's settings.
		return "COMMENT ON COLUMN " + table + "." + dialect.Name(column) + " IS E'" + strings.NewReplacer(`\`, `\\`, `'`, `''`).Replace(text) + "'"
	}}.MarkPersonal(columns, ask)
}
