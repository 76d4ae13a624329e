package pattern

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"medallion-bot/internal/sqltext"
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
}

func (in *ingestion) ledgerColumns() columns {
	text := in.flavour.TextType()
	return columns{
		in.column("file", text), in.column("size", "BIGINT"), in.column("modified", "TIMESTAMP"), in.column("digest", text),
		in.column("loaded_rows", "BIGINT"),
		in.column("etag", text), in.column("skipped_lines", text), in.column("ingested_at", "TIMESTAMP"),
	}
}

// entryColumns selects from the ledger's row k what readEntry reads.
func (in *ingestion) entryColumns() string {
	return "k.file IS NOT NULL, k.size, k.digest, " + in.asText("k.ingested_at")
}

func readEntry(row []sqltext.Value) *ledgerEntry {
	if row[0].Raw != "true" {
		return nil
	}
	entry := &ledgerEntry{size: wholeNumber(row[1]), digest: row[2].Raw, ingestedAt: row[3].Raw}
	if strings.Contains(entry.digest, "-") { // the first release kept a large file's time in its place
		entry.digest = ""
	}
	return entry
}

var fineTimestamp = regexp.MustCompile(`^(?i:timestamp( with time zone|_ntz|_ns)?)$`)

// prepare readies the side tables. Without a target they start afresh, so dropping the target loads every file again.
func (in *ingestion) prepare() {
	in.known = map[string]bool{}
	if in.has = in.look(in.spec.Target); in.has == nil {
		in.do(in.flavour.Replace(in.ledger, noRows(in.ledgerColumns())))
		in.createRegistry()
		return
	}
	arrival := in.arrivalColumns()
	if held, ok := in.has.find(ingestedAt); ok && !fineTimestamp.MatchString(held.kind) {
		in.refuse("%s tells one load from another, so it must be a TIMESTAMP. In %s it is %s.", ingestedAt, in.spec.Target, held.kind)
	}
	in.has = append(in.has.without(arrival.names()...), in.widen(in.spec.Target, in.has, arrival)...)
	for _, c := range in.has.without(arrivalColumns...) {
		in.known[strings.ToLower(c.name)] = true
	}
	ledger := in.look(in.ledger)
	if _, current := ledger.find("ingested_at"); ledger == nil {
		in.do(in.flavour.Replace(in.ledger, fmt.Sprintf("%s\nUNION ALL SELECT %[2]s, NULL, NULL, NULL, count(*), NULL, NULL, "+
			"CAST(max(%[4]s) AS TIMESTAMP)\n"+
			"FROM %[3]s WHERE %[2]s IS NOT NULL GROUP BY %[2]s", noRows(in.ledgerColumns()), sourceFile, in.spec.Target, ingestedAt)))
	} else if !current && !in.planning {
		in.registerFirstRelease()
		in.widen(in.ledger, ledger, in.ledgerColumns()) // ingested_at comes last, so a cut here repeats the whole step
	}
	for _, row := range in.rows("SELECT "+in.asText("ingested_at")+" FROM "+in.ledger+" WHERE loaded_rows IS NULL LIMIT 1", 1) {
		if at := in.literal(row[0].Raw, "TIMESTAMP"); row[0].Raw != "" {
			in.settle(ingestedAt+" = "+at, at)
		} else {
			in.settle(fmt.Sprintf("%s IN (SELECT file FROM %s WHERE loaded_rows IS NULL)", sourceFile, in.ledger), at)
		}
	}
}

// stateOf writes the ledger's file, size, modified, digest and etag.
func (in *ingestion) stateOf(f *inputFile) string {
	return list([]string{in.dialect.Text(f.name), fmt.Sprint(f.size), in.literal(f.modified, "TIMESTAMP"), in.textLiteral(f.digest),
		in.textLiteral(f.etag)})
}

// enter picks this load's time, and adds a row for each file. The time is later than that of any earlier load, even if the clock went back.
func (in *ingestion) enter(files []*inputFile) {
	if len(files) == 0 {
		return
	}
	in.now = "current_timestamp"
	for _, row := range in.rows(fmt.Sprintf("SELECT %s\nFROM (SELECT max(ingested_at) AS latest FROM %s UNION ALL SELECT "+
		"CAST(max(%s) AS TIMESTAMP) FROM %s) AS loads",
		in.asText("greatest(CAST(current_timestamp AS TIMESTAMP), max(latest) + INTERVAL 1 MILLISECOND)"), in.ledger, ingestedAt, in.spec.Target), 1) {
		in.now = in.literal(row[0].Raw, "TIMESTAMP")
	}
	for chunk := range slices.Chunk(files, ledgerRowsAtOnce) {
		in.hideSkippedLines(chunk)
		in.do("INSERT INTO " + in.ledger + " (file, size, modified, digest, etag, skipped_lines, ingested_at)\n" +
			in.reader.Rows(each(chunk, func(f *inputFile) string { return list([]string{in.stateOf(f), in.textLiteral(f.skipped), in.now}) })))
	}
}

// hideSkippedLines keeps the files' own text out of the SQL that every reader of the run may see.
func (in *ingestion) hideSkippedLines(files []*inputFile) {
	for _, f := range files {
		if f.skipped != "" {
			in.hidden = append(in.hidden, hidden{in.textLiteral(f.skipped), "'…'"})
		}
	}
}

// touch notes the new time of files whose content is the same, so that they are not read again.
func (in *ingestion) touch(files []*inputFile) {
	for chunk := range slices.Chunk(files, ledgerRowsAtOnce) {
		in.do(fmt.Sprintf("MERGE INTO %s AS t\nUSING (SELECT * FROM (%s) AS v(file, size, modified, digest, etag)) AS s\nON t.file = s.file\n"+
			"WHEN MATCHED THEN UPDATE SET size = s.size, modified = s.modified, digest = s.digest, etag = s.etag",
			in.ledger, in.reader.Rows(each(chunk, in.stateOf))))
	}
}

// settle completes the ledger's rows for the files that a load brought to the target, and removes those of their earlier loads.
// The other files are as if never entered, which suits one that is still empty.
func (in *ingestion) settle(loadedRows, at string) {
	in.do(fmt.Sprintf("MERGE INTO %s AS t\nUSING (SELECT %[2]s, count(*) AS n FROM %[3]s WHERE %[4]s GROUP BY %[2]s) AS s\nON t.file = s.%[2]s\n"+
		"WHEN MATCHED AND t.loaded_rows IS NULL THEN UPDATE SET loaded_rows = s.n\nWHEN MATCHED AND t.ingested_at IS DISTINCT FROM %[5]s THEN DELETE",
		in.ledger, sourceFile, in.spec.Target, loadedRows, at))
	in.do("DELETE FROM " + in.ledger + " WHERE loaded_rows IS NULL")
}
