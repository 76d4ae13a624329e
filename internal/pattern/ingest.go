package pattern

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"medallion-bot/internal/engine"
	"medallion-bot/internal/job"
)

// filesAtOnce bounds the size of a statement.
const filesAtOnce = 100

// ingestion is an ingest task.
type ingestion struct {
	*task
	spec       *job.Ingest
	reader     engine.FileReader
	glob, root string
	ledger     string
	known      map[string]bool // the names of the target's own columns, and of those in the CSV files so far
}

// batch is files of one shape, which one INSERT loads.
type batch struct {
	query  string // gives _file, and _raw for JSON
	fields []field
	extra  string // text that belongs to no column, or ""
	filled string // a condition that leaves out empty rows, or ""
}

// field is one column of a batch.
type field struct {
	name     string // of the target's column
	value    string
	kind     string     // the type that the file gives it; "" for text whose type is to be told from its values
	could    []*kindOf  // the types that such text may have
	spelling []spelling // other ways in which the file writes its values
	figures  bool       // most of its first values begin like a number
}

func (t *task) ingest(spec *job.Ingest) {
	in := &ingestion{task: t, spec: spec, reader: t.flavour.(engine.FileReader), ledger: t.beside(spec.Target, "files")}
	in.glob, in.root = in.reader.Locate(anyCaseExtension(spec.Files), t.BaseDir)
	has := in.prepare()
	in.known = map[string]bool{}
	for _, c := range has.without(arrivalColumns...) {
		in.known[strings.ToLower(c.name)] = true
	}
	var batches []batch
	for paths := range slices.Chunk(in.newFiles(), filesAtOnce) {
		batches = append(batches, in.open(paths, has)...)
	}
	if added := in.newColumns(batches, has); len(added) > 0 {
		if len(has.without(arrivalColumns...)) > 0 {
			t.warn("New columns in %s: %s.", spec.Target, list(added.names()))
			has = append(has, t.widen(spec.Target, has, added)...)
		} else {
			has = in.createTarget(added, has)
		}
	}
	now := "current_timestamp"
	if len(batches) > 1 { // or how the files fall into batches would decide which row is newer
		for _, row := range t.rows("SELECT CAST(CAST(current_timestamp AS TIMESTAMP) AS "+t.flavour.TextType()+")", 1) {
			now = "CAST(" + t.dialect.Text(row[0].Raw) + " AS TIMESTAMP)"
		}
	}
	for _, b := range batches {
		in.insert(b, has, now)
	}
	in.report(len(batches) > 0)

	if failure, ok := errors.AsType[*engine.Error](t.err); ok {
		if in.reader.Explain(failure); in.root != "" && failure.Class == engine.RuleFailed {
			failure.Message = strings.ReplaceAll(failure.Message, in.root, "")
		}
	}
}

// anyCaseExtension makes *.csv match BOOKINGS.CSV, which would otherwise wait unseen for ever.
func anyCaseExtension(glob string) string {
	at := strings.LastIndex(glob, "*.")
	if at < 0 || strings.ContainsAny(glob[at+2:], "/*?[]{}") {
		return glob
	}
	pattern := glob[:at+2]
	for _, r := range glob[at+2:] {
		if lower, upper := strings.ToLower(string(r)), strings.ToUpper(string(r)); lower != upper {
			pattern += "[" + lower + upper + "]"
		} else {
			pattern += lower
		}
	}
	return pattern
}

func (in *ingestion) arrivalColumns() (cs columns) {
	for _, name := range arrivalColumns {
		if name == ingestedAt {
			cs = append(cs, in.column(name, "TIMESTAMP"))
		} else if name != rawPayload || in.spec.Format == "json" {
			cs = append(cs, in.column(name, in.flavour.TextType()))
		}
	}
	return cs
}

// createTarget gives a target its first data columns. An empty one is made again, so that they come first.
func (in *ingestion) createTarget(data, has columns) columns {
	if in.hasRows(in.spec.Target) {
		return append(has, in.widen(in.spec.Target, has, data)...)
	}
	has = append(data, has...)
	in.do(in.flavour.Replace(in.spec.Target, noRows(has), false))
	return has
}

func noRows(cs columns) string {
	return "SELECT " + list(each(cs, func(c column) string { return "CAST(NULL AS " + c.kind + ") AS " + c.sql })) + " WHERE FALSE"
}

// insert loads a batch whole or not at all. A value that its column's type would alter is rescued as text.
func (in *ingestion) insert(b batch, has columns, now string) {
	var into, typed, selected, misfits, rescued []string
	text := in.flavour.TextType()
	for i, f := range b.fields {
		target, _ := has.find(f.name)
		if in.planning {
			target = unknownColumns
		}
		value, lost := in.convert(f, target.kind)
		alias := fmt.Sprint("_bot_", i+1)
		into, typed, selected = append(into, target.sql), append(typed, value+" AS "+alias), append(selected, alias)
		if lost {
			misfit := fmt.Sprintf("CASE WHEN %s IS NULL THEN CASE WHEN trim(CAST(%[2]s AS %[3]s)) <> '' THEN CAST(%[2]s AS %[3]s) END END", alias, f.value, text)
			misfits, rescued = append(misfits, misfit), append(rescued, in.dialect.Text(target.name), misfit)
		}
	}
	if b.extra != "" {
		misfits, rescued = append(misfits, b.extra), append(rescued, "'_extra'", b.extra)
	}
	arrival := map[string]string{
		ingestedAt: now, sourceFile: in.nameOf("_file"), batchID: in.dialect.Text(in.Scope.RunID),
		sourceSystem: "nullif(" + in.dialect.Text(in.spec.SourceSystem) + ", '')", rawPayload: "_raw", rescuedData: "NULL",
	}
	if misfits != nil {
		arrival[rescuedData] = fmt.Sprintf("CASE WHEN coalesce(%s, NULL) IS NOT NULL THEN %s END", list(misfits), in.reader.Object(rescued))
	}
	for _, c := range in.arrivalColumns() {
		into, selected = append(into, c.sql), append(selected, arrival[c.name])
	}
	in.do(fmt.Sprintf("INSERT INTO %s (%s)\nSELECT %s\nFROM (SELECT %s\nFROM %s) AS typed",
		in.spec.Target, list(into), list(selected), strings.Join(append([]string{"*"}, typed...), ",\n  "), b.from()))
}

func (b batch) from() string {
	if b.filled == "" {
		return "(" + b.query + ") AS files"
	}
	return "(" + b.query + ") AS files WHERE " + b.filled
}
