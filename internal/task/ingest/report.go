package ingest

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"medallion-bot/internal/engine"
	"medallion-bot/internal/task/script"
	"medallion-bot/internal/words"
)

// mostNamed is how many files or columns a message names.
const mostNamed = 5

// note is one warning about several files or columns.
type note struct {
	format string // has one %s, for the names
	names  []string
}

func (in *ingestion) note(format, name string) {
	at := slices.IndexFunc(in.notes, func(n note) bool { return n.format == format })
	if at < 0 {
		at, in.notes = len(in.notes), append(in.notes, note{format: format})
	}
	if !slices.Contains(in.notes[at].names, name) {
		in.notes[at].names = append(in.notes[at].names, name)
	}
}

func fileFault(format string, args ...any) *engine.FileFault {
	return &engine.FileFault{Cause: fmt.Sprintf(format, args...)}
}

func unrefused(files []*inputFile) []*inputFile {
	return slices.DeleteFunc(slices.Clone(files), func(f *inputFile) bool { return f.refused })
}

// isolate runs a step on some files. If a file's fault stops it, it runs on each half, until only the faulty files are left out.
// A step that fails must leave nothing behind.
func (in *ingestion) isolate(files []*inputFile, step func([]*inputFile)) {
	if files = unrefused(files); len(files) == 0 || in.Err != nil {
		return
	}
	step(files)
	fault, _ := errors.AsType[*engine.FileFault](in.Err)
	if failure := in.Failure(engine.SQLError); failure != nil {
		fault = in.reader.Explain(failure)
	}
	if fault == nil {
		return
	}
	if in.Err = nil; len(files) == 1 {
		in.leaveOut(files[0], fault)
		return
	}
	in.isolate(files[:len(files)/2], step)
	in.isolate(files[len(files)/2:], step)
}

// eachFile runs a step on one file at a time, and leaves out those with a fault.
func (in *ingestion) eachFile(files []*inputFile, step func(*inputFile) error) {
	for _, f := range files {
		in.isolate([]*inputFile{f}, func([]*inputFile) { in.Fail(step(f)) })
	}
}

func (in *ingestion) leaveOut(f *inputFile, fault *engine.FileFault) {
	place := f.name
	if fault.Place != "" {
		place += ", " + fault.Place
	}
	f.refused, in.refusals = true, append(in.refusals, place+": "+fault.Cause)
}

// report counts what reached the target, completes the ledger, and then fails the task if any file was left out.
func (in *ingestion) report(files []*inputFile) {
	var rows, rescued int64
	loaded := map[string]bool{}
	if len(files) > 0 {
		for _, row := range in.Rows(fmt.Sprintf("SELECT %[1]s, count(*), count(%[2]s) FROM %[3]s WHERE %[4]s = %[5]s GROUP BY %[1]s",
			script.SourceFile, script.RescuedData, in.spec.Target, script.IngestedAt, in.now), len(files)) {
			loaded[row[0].Raw], rows, rescued = true, rows+script.WholeNumber(row[1]), rescued+script.WholeNumber(row[2])
		}
		in.completeLoad(script.IngestedAt+" = "+in.now, in.now)
		in.noteCopies()
	}
	for _, f := range unrefused(files) {
		switch {
		case f.hasRows && !loaded[f.name]:
			in.leaveOut(f, fileFault("it has rows, but the engine's reader gave none."))
		case loaded[f.name] && f.entry != nil && f.replaces == "" && in.spec.OnChange == "":
			in.note("Changed after loading, and added as new rows: %s. Set on_change to append if that is meant, or to replace.", f.name)
		}
	}
	in.ReportCount("files", int64(len(loaded)))
	in.ReportCount("rescued", rescued)
	in.ReportRows(rows)
	for _, n := range in.notes {
		in.Warn(n.format, words.List(n.names, mostNamed))
	}
	if rescued > 0 {
		in.Warn("In %s, values that do not fit their column are kept in %s.", words.Count(rescued, "row"), script.RescuedData)
	}
	if len(in.refusals) > 0 {
		in.Fail(refusalError(in.refusals, len(loaded)))
	}
}

// noteCopies names a new file that has the content of another. It may have been renamed or sent twice, or be a day on which nothing changed.
func (in *ingestion) noteCopies() {
	if in.spec.OnChange != "" || in.spec.Sheet != "" || in.Planning {
		return
	}
	for _, row := range in.Rows(fmt.Sprintf("SELECT max(CASE WHEN ingested_at = %[1]s THEN file END) FROM %[2]s WHERE digest IS NOT NULL\n"+
		"GROUP BY digest HAVING count(*) > 1 AND max(ingested_at) = %[1]s ORDER BY 1", in.now, in.ledger), filesPerRun) {
		in.note("Loaded, though another file had the same content, so rows may be repeated: %s. Set on_change if that is meant.", row[0].Raw)
	}
}

// refusalError has no SQLSTATE, which marks it as the bot's own words and fit for every reader.
func refusalError(refusals []string, loaded int) error {
	lines := slices.Sorted(slices.Values(refusals))
	if len(lines) > mostNamed {
		lines = append(lines[:mostNamed], fmt.Sprintf("In all, %d files cannot be loaded.", len(refusals)))
	}
	if loaded > 0 {
		lines = append(lines, fmt.Sprintf("The task loaded %s.", words.Count(loaded, "other file")))
	}
	return engine.Errorf(engine.RuleFailed, "%s", strings.Join(lines, "\n"))
}
