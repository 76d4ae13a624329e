package snowflake

import "medallion-bot/internal/engine"

var _ engine.Tagger = flavour{}

// TagPersonal uses comments, since a tag is an object that an administrator must first create and grant.
func (f flavour) TagPersonal(table string, columns []string, ask engine.Ask) error {
	comments := func(described engine.Result) (rows [][]string) {
		for _, row := range byName(described) {
			rows = append(rows, []string{row["name"], row["comment"]})
		}
		return rows
	}
	return engine.Comments{Exists: f.Exists(table), List: "DESCRIBE TABLE " + table, Rows: comments, Set: func(column, text string) string {
		return "COMMENT ON COLUMN " + table + "." + dialect.ExactName(column) + " IS " + dialect.Text(text)
	}}.MarkPersonal(columns, ask)
}
