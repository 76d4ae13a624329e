package script

import (
	"fmt"

	"medallion-bot/internal/engine"
	"medallion-bot/internal/sqltext"
)

// ReplacedSince is a column of ingest's list of files, and is set for a load that replaced rows. If the file only grew, it is the time of
// the first load that this one completes. Otherwise it is the load's own time: the earlier rows may have been right in their day.
const ReplacedSince = "replaced_since"

// replacements is what ingest has replaced in the tables that a source reads.
type replacements struct {
	latest string // the times of the last such loads; "" if there were none
	grown  string // a query for the files that grew and still have rows, if the source is the table itself
}

// FileListOf names ingest's list of the files in a table, or is "" if there is none that tells of replacements.
func (t *Script) FileListOf(table string) string {
	if _, isName := sqltext.NameParts(table, t.Dialect); !isName || !t.HasRoomForSuffix(table) {
		return ""
	}
	files := t.SideTable(table, "files")
	if _, ok := t.ColumnsOf(files).Find(ReplacedSince); !ok {
		return ""
	}
	return files
}

func (t *Script) replacementsIn(source *sqltext.Template) (r replacements) {
	if _, ingests := t.Flavour.(engine.FileReader); t.Planning || !ingests {
		return r
	}
	for _, table := range sqltext.Analyze(t.Render(source), t.Dialect).Reads {
		files := t.FileListOf(table)
		if files == "" {
			continue
		}
		files += " AS k WHERE loaded_rows IS NOT NULL AND " + ReplacedSince + " IS NOT NULL"
		for _, row := range t.Rows("SELECT "+t.AsText("max(ingested_at)")+" FROM "+files, 1) {
			if r.latest += row[0].Raw; row[0].Raw != "" && t.TableOf(source) != "" {
				r.grown = fmt.Sprintf("SELECT file, %s, ingested_at FROM %s AND ingested_at <= CAST(%s AS TIMESTAMP)\n"+
					"AND EXISTS (SELECT 1 FROM %s AS b WHERE b.%s = k.file AND b.%s = k.ingested_at)",
					ReplacedSince, files, t.Dialect.Text(row[0].Raw), t.TableOf(source), SourceFile, IngestedAt)
			}
		}
	}
	return r
}

// Whole reports whether the run reads all of its source.
func (in *Increment) Whole() bool { return !in.partial && !in.Planning }

// Replaced reports whether ingest has replaced rows in a table that the source reads.
func (in *Increment) Replaced() bool { return in.replaced.latest != "" }

// Unfinished helps to find rows that were read from a file which has since grown, so that its last line may have been cut short.
// It gives those files for a FROM clause, named g, and the condition that joins a row to them. Both are "" if there is nothing to look for.
func (in *Increment) Unfinished(file, ingestedAt string) (files, on string) {
	if in.replaced.grown == "" || !in.Whole() {
		return "", ""
	}
	return "(" + in.replaced.grown + ") AS g", fmt.Sprintf("%s = g.file AND %[2]s >= g.%[3]s AND %[2]s < g.ingested_at", file, ingestedAt, ReplacedSince)
}

// RemoveUnfinished deletes such rows from a table that keeps ingest's columns, and reports whether it had any.
func (in *Increment) RemoveUnfinished(table string) bool {
	files, on := in.Unfinished("t."+SourceFile, "t."+IngestedAt)
	if files == "" || table == "" || !in.HasRows(table+" AS t JOIN "+files+" ON "+on) {
		return false
	}
	in.DeleteMatching(table, files, on)
	return true
}
