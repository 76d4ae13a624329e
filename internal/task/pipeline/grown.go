package pipeline

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"medallion-bot/internal/engine"
	"medallion-bot/internal/sqltext"
	"medallion-bot/internal/task"
	"medallion-bot/internal/task/script"
	"medallion-bot/internal/words"
)

// filesAtOnce bounds the size of a statement.
const filesAtOnce = 200

// removeUnfinished is for an append from a table that ingest wrote. When a file grows, ingest loads it again in place of its earlier rows,
// with a new time. So the target's copies of those rows give way to the ones in query.
func (m *move) removeUnfinished(query string, cs script.Columns) {
	file, hasFile := cs.Find(script.SourceFile)
	loaded := m.place.Cursor
	if _, ingests := m.from.Flavour.(engine.FileReader); !ingests || !hasFile || !strings.EqualFold(loaded.Name, script.IngestedAt) || m.Err != nil {
		return
	}
	for chunk := range slices.Chunk(m.grownFiles(), filesAtOnce) {
		files := words.Each(chunk, func(row []sqltext.Value) string {
			return fmt.Sprintf("SELECT %s AS file, %s AS since, %s AS latest", m.Flavour.Cast(m.PrivateText(row[0].Raw), file.Type),
				m.Flavour.Cast(m.PrivateText(row[1].Raw), loaded.Type), m.Flavour.Cast(m.PrivateText(row[2].Raw), loaded.Type))
		})
		m.DeleteMatching(m.target, fmt.Sprintf("(SELECT g.file, g.since, max(n.%[1]s) AS latest FROM (%[3]s) AS g\n"+
			"JOIN (%[4]s) AS n ON n.%[2]s = g.file AND n.%[1]s BETWEEN g.since AND g.latest GROUP BY g.file, g.since) AS s",
			loaded.SQL, file.SQL, strings.Join(files, "\nUNION ALL "), query),
			fmt.Sprintf("t.%[2]s = s.file AND t.%[1]s >= s.since AND t.%[1]s < s.latest", loaded.SQL, file.SQL))
	}
}

// grownFiles lists the files that have grown since the place, each with the times of its first and last loads.
func (m *move) grownFiles() [][]sqltext.Value {
	_, session := m.Host.Sessions()
	work := m.Work
	work.Settings = work.SourceSettings
	source := script.New(work, func(s engine.Statement) (engine.Result, error) { return session.Exec(m.Ctx, s) })
	var rows [][]sqltext.Value
	if list := source.FileListOf(source.TableOf(m.source)); list != "" {
		query := fmt.Sprintf("SELECT file, %s, %s FROM %s WHERE %s < ingested_at",
			source.AsText(script.ReplacedSince), source.AsText("ingested_at"), list, script.ReplacedSince)
		if old := m.place.old; old != nil {
			query += " AND ingested_at > " + source.Flavour.Cast(source.Dialect.Text(old.text), "TIMESTAMP")
		}
		rows = source.Rows(query, math.MaxInt32)
	}
	if source.Err != nil {
		m.Fail(task.SourceError{Err: source.Err})
	}
	return rows
}
