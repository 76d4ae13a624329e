// Package ingest is the task type ingest, which loads new files into a bronze table.
package ingest

import (
	"os"
	"slices"
	"strings"

	"medallion-bot/internal/engine"
	"medallion-bot/internal/storage"
	"medallion-bot/internal/task/script"
	"medallion-bot/internal/words"
)

// filesAtOnce bounds the size of a statement.
const filesAtOnce = 100

// ingestion is an ingest task.
type ingestion struct {
	*script.Script
	spec       *Spec
	reader     engine.FileReader
	glob, root string
	bucket     *storage.Bucket // set if the bot downloads the files
	local      bool            // the bot can open the files itself
	copies     int             // how many files it has written to its scratch folder

	ledger   string
	has      script.Columns // the target's; nil while it does not exist
	registry *columnRegistry
	known    map[string]bool // the names of the target's own columns, and of those in the CSV files so far
	now      string          // the _ingested_at of this load, as SQL
	refusals []string
	notes    []note
}

// inputFile is a file that is new, or may have changed.
type inputFile struct {
	name     string // in the ledger and the target
	path     string // what the engine reads: the file, or the bot's copy of it
	size     int64
	modified string // "" if it is too recent to show that the file stays the same
	etag     string
	digest   string
	entry    *ledgerEntry // nil if it was never loaded
	change   fileChange   // since that load

	original string      // the path of a file that others may still write, or ""
	seen     os.FileInfo // that file when its digest was taken
	replaces string      // a condition on the target's rows that its rows take the place of, or ""
	hasRows  bool        // its first lines show a row
	skipped  string      // its lines that are no rows, such as one of totals
	refused  bool

	grownSince string // if it only grew, the time of the first load that it completes
}

// batch is files of one shape, which one INSERT loads.
type batch struct {
	files  []*inputFile
	read   func(paths []string) string // gives _file, and _raw for JSON
	fields []field
	extra  string // text that belongs to no column, or ""
	filled string // a condition that leaves out what is no row, or ""
}

// field is one column of a batch.
type field struct {
	name     string // of the target's column
	value    string
	kind     string      // the type that the file gives it; "" for text whose type is to be told from its values
	could    []*textKind // the types that such text may have
	spelling []spelling  // other ways in which the file writes its values
	hint     hint        // what to tell the author if it makes a new column
}

func (spec *Spec) steps(t *script.Script) {
	in := &ingestion{Script: t, spec: spec, reader: t.Flavour.(engine.FileReader), ledger: t.SideTable(spec.Target, "files")}
	in.registry = newColumnRegistry(t.SideTable(spec.Target, "columns"))
	in.locate()
	defer in.removeCopies()
	in.prepare()
	files := in.filesToLoad()
	if len(files) > 0 || len(spec.Columns) > 0 {
		in.readRegistry()
	}
	var batches []batch
	for _, alike := range groupBy(files, partitionKeys) {
		for chunk := range slices.Chunk(alike, filesAtOnce) {
			batches = append(batches, script.Map(in.open(chunk), in.withPartitions)...)
		}
	}
	in.shapeTarget(batches)
	files = unrefused(slices.Concat(script.Map(batches, func(b batch) []*inputFile { return b.files })...))
	in.recordLoad(files)
	for _, b := range batches {
		in.isolate(b.files, func(files []*inputFile) { in.insert(b, files) })
	}
	in.report(files)
}

// locate works out where the files are, and who reads them.
func (in *ingestion) locate() {
	in.glob, in.root = in.reader.Locate(storage.AnyCaseExtension(in.spec.Files), in.BaseDir)
	if in.reader.Embedded() && strings.HasPrefix(in.glob, storage.Scheme) {
		var err error
		if in.bucket, err = storage.Open(in.Storage, in.glob); err != nil {
			in.RefuseTask("%v", err)
		}
	}
	in.local = !in.Planning && (in.bucket != nil || in.reader.Embedded() && !strings.Contains(in.glob, "://"))
	if !in.local && (in.spec.Format == "xlsx" || in.spec.Encoding != nil) {
		in.RefuseTask(readByTheBot)
	}
}

func (in *ingestion) arrivalColumns() (cs script.Columns) {
	for _, name := range script.ArrivalColumns {
		if name == script.IngestedAt {
			cs = append(cs, in.Column(name, "TIMESTAMP"))
		} else if name != script.RawPayload || in.spec.Format == "json" {
			cs = append(cs, in.Column(name, in.Flavour.TextType()))
		}
	}
	return cs
}

func noRows(cs script.Columns) string {
	return "SELECT " + script.List(words.Each(cs, func(c script.Column) string { return "CAST(NULL AS " + c.Type + ") AS " + c.SQL })) + " WHERE FALSE"
}

func pathsOf(files []*inputFile) []string {
	return words.Each(files, func(f *inputFile) string { return f.path })
}

// from is some of a batch's files, for a FROM clause.
func (b batch) from(files []*inputFile) string {
	return words.Join(" WHERE ", "("+b.read(pathsOf(files))+") AS files", b.filled)
}

// perFile is an expression that has one value for each file.
func (in *ingestion) perFile(files []*inputFile, value func(*inputFile) string) string {
	if values := slices.Compact(words.Each(files, value)); len(values) == 1 {
		return values[0]
	}
	cases := words.Each(files, func(f *inputFile) string { return " WHEN " + in.Dialect.Text(f.path) + " THEN " + value(f) })
	return "CASE _file" + strings.Join(cases, "") + " END"
}

// literal writes a text as a value of a type. An empty one is NULL.
func (in *ingestion) literal(text, sqlType string) string {
	if text == "" {
		return "CAST(NULL AS " + sqlType + ")"
	}
	return "CAST(" + in.Dialect.Text(text) + " AS " + sqlType + ")"
}

func (in *ingestion) textLiteral(text string) string { return in.literal(text, in.Flavour.TextType()) }
