package ingest

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"medallion-bot/internal/sqltext"
	"medallion-bot/internal/task/script"
	"medallion-bot/internal/words"
)

// The ledger, TARGET__files, has a row for the last load of each file. The row is written before the file is loaded, and gets its
// loaded_rows afterwards. A run that was cut off in between is settled by looking in the target for rows with that load's time.

// ledgerRowsAtOnce bounds the size of a statement.
const ledgerRowsAtOnce = 500

// ledgerEntry is what is known of a file's last load.
type ledgerEntry struct {
	size       int64  // 0 if the ledger was rebuilt from the target
	digest     string // "" if none was taken
	ingestedAt string // "" for all of the file's rows
	since      string // the first load of which this one is the grown form, or its own time
}

func (in *ingestion) ledgerColumns() script.Columns {
	text := in.Flavour.TextType()
	return script.Columns{
		in.Column("file", text), in.Column("size", "BIGINT"), in.Column("modified", "TIMESTAMP"), in.Column("digest", text),
		in.Column("loaded_rows", "BIGINT"),
		in.Column("etag", text), in.Column("skipped_lines", text), in.Column(script.ReplacedSince, "TIMESTAMP"), in.Column("ingested_at", "TIMESTAMP"),
	}
}

// entryColumns selects from the ledger's row k what readEntry reads.
func (in *ingestion) entryColumns() string {
	return "k.file IS NOT NULL, k.size, k.digest, " + in.AsText("k.ingested_at") + ", " +
		in.AsText("coalesce(k."+script.ReplacedSince+", k.ingested_at)")
}

func readEntry(row []sqltext.Value) *ledgerEntry {
	if row[0].Raw != "true" {
		return nil
	}
	entry := &ledgerEntry{size: script.WholeNumber(row[1]), digest: row[2].Raw, ingestedAt: row[3].Raw, since: row[4].Raw}
	if strings.Contains(entry.digest, "-") { // the first release kept a large file's time in its place
		entry.digest = ""
	}
	return entry
}

var fineTimestamp = regexp.MustCompile(`^(?i:timestamp( with time zone|_ntz|_ns)?)$`)

// prepare readies the side tables. Without a target they start afresh, so dropping the target loads every file again.
func (in *ingestion) prepare() {
	in.known = map[string]bool{}
	if in.has = in.ColumnsOf(in.spec.Target); in.has == nil {
		in.Do(in.Flavour.Replace(in.ledger, noRows(in.ledgerColumns())))
		in.createRegistry()
		return
	}
	arrival := in.arrivalColumns()
	if held, ok := in.has.Find(script.IngestedAt); ok && !fineTimestamp.MatchString(held.Type) {
		in.RefuseTask("%s tells one load from another, so it must be a TIMESTAMP. In %s it is %s.", script.IngestedAt,
			in.Shown(in.spec.Target), held.Type)
	}
	in.has = append(in.has.Without(arrival.Names()...), in.AddMissing(in.spec.Target, in.has, arrival)...)
	for _, c := range in.has.Without(script.ArrivalColumns...) {
		in.known[strings.ToLower(c.Name)] = true
	}
	ledger := in.ColumnsOf(in.ledger)
	if _, current := ledger.Find("ingested_at"); ledger == nil {
		in.Do(in.Flavour.Replace(in.ledger, fmt.Sprintf("%s\nUNION ALL SELECT %[2]s, NULL, NULL, NULL, count(*), NULL, NULL, NULL, "+
			"CAST(max(%[4]s) AS TIMESTAMP)\n"+
			"FROM %[3]s WHERE %[2]s IS NOT NULL GROUP BY %[2]s", noRows(in.ledgerColumns()), script.SourceFile, in.spec.Target, script.IngestedAt)))
	} else if !in.Planning {
		if !current {
			in.registerFirstRelease()
		}
		in.AddMissing(in.ledger, ledger, in.ledgerColumns()) // ingested_at comes last, so a cut here repeats the whole step
	}
	for _, row := range in.Rows("SELECT "+in.AsText("ingested_at")+" FROM "+in.ledger+" WHERE loaded_rows IS NULL LIMIT 1", 1) {
		if at := in.literal(row[0].Raw, "TIMESTAMP"); row[0].Raw != "" {
			in.completeLoad(script.IngestedAt+" = "+at, at)
		} else {
			in.completeLoad(fmt.Sprintf("%s IN (SELECT file FROM %s WHERE loaded_rows IS NULL)", script.SourceFile, in.ledger), at)
		}
	}
}

// stateOf writes the ledger's file, size, modified, digest and etag.
func (in *ingestion) stateOf(f *inputFile) string {
	return script.List([]string{in.Dialect.Text(f.name), fmt.Sprint(f.size), in.literal(f.modified, "TIMESTAMP"), in.textLiteral(f.digest),
		in.textLiteral(f.etag)})
}

// recordLoad picks this load's time, and adds a row for each file. The time is later than that of any earlier load, even if the clock went back.
func (in *ingestion) recordLoad(files []*inputFile) {
	if len(files) == 0 {
		return
	}
	in.now = "current_timestamp"
	for _, row := range in.Rows(fmt.Sprintf("SELECT %s\nFROM (SELECT max(ingested_at) AS latest FROM %s UNION ALL SELECT "+
		"CAST(max(%s) AS TIMESTAMP) FROM %s) AS loads",
		in.AsText("greatest(CAST(current_timestamp AS TIMESTAMP), max(latest) + INTERVAL 1 MILLISECOND)"),
		in.ledger, script.IngestedAt, in.spec.Target), 1) {
		in.now = in.literal(row[0].Raw, "TIMESTAMP")
	}
	for chunk := range slices.Chunk(files, ledgerRowsAtOnce) {
		in.hideSkippedLines(chunk)
		in.Do("INSERT INTO " + in.ledger + " (file, size, modified, digest, etag, skipped_lines, " + script.ReplacedSince + ", ingested_at)\n" +
			in.reader.Rows(words.Each(chunk, func(f *inputFile) string {
				since := in.literal(f.grownSince, "TIMESTAMP")
				if f.replaces != "" && f.grownSince == "" {
					since = in.now
				}
				return script.List([]string{in.stateOf(f), in.textLiteral(f.skipped), since, in.now})
			})))
	}
}

// hideSkippedLines keeps the files' own text out of the SQL that every reader of the run may see.
func (in *ingestion) hideSkippedLines(files []*inputFile) {
	for _, f := range files {
		if f.skipped != "" {
			in.Hide(in.textLiteral(f.skipped), "'…'")
		}
	}
}

// touch notes the new time of files whose content is the same, so that they are not read again.
func (in *ingestion) touch(files []*inputFile) {
	for chunk := range slices.Chunk(files, ledgerRowsAtOnce) {
		in.Do(fmt.Sprintf("MERGE INTO %s AS t\nUSING (SELECT * FROM (%s) AS v(file, size, modified, digest, etag)) AS s\nON t.file = s.file\n"+
			"WHEN MATCHED THEN UPDATE SET size = s.size, modified = s.modified, digest = s.digest, etag = s.etag",
			in.ledger, in.reader.Rows(words.Each(chunk, in.stateOf))))
	}
}

// completeLoad completes the ledger's rows for the files that a load brought to the target, and removes those of their earlier loads.
// The other files are as if never entered, which suits one that is still empty.
func (in *ingestion) completeLoad(loadedRows, at string) {
	in.Do(fmt.Sprintf("MERGE INTO %s AS t\nUSING (SELECT %[2]s, count(*) AS n FROM %[3]s WHERE %[4]s GROUP BY %[2]s) AS s\nON t.file = s.%[2]s\n"+
		"WHEN MATCHED AND t.loaded_rows IS NULL THEN UPDATE SET loaded_rows = s.n\nWHEN MATCHED AND t.ingested_at IS DISTINCT FROM %[5]s THEN DELETE",
		in.ledger, script.SourceFile, in.spec.Target, loadedRows, at))
	in.Do("DELETE FROM " + in.ledger + " WHERE loaded_rows IS NULL")
}
