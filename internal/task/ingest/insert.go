package ingest

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"medallion-bot/internal/engine"
	"medallion-bot/internal/task/script"
)

// insert loads some files of a batch whole or not at all, and in the same commit removes the rows that they replace.
func (in *ingestion) insert(b batch, files []*inputFile) {
	into, query := in.rowsToInsert(b, files)
	insert := fmt.Sprintf("INSERT INTO %s (%s)\n%s", in.spec.Target, into.List(""), query)
	replaced := in.replacedRows(b, files)
	if replaced != "" && !in.reader.Embedded() { // no row matches, since this load's time is new
		insert = fmt.Sprintf("MERGE INTO %s AS t\nUSING (%s) AS s\nON t.%[3]s = s.%[3]s AND t.%[4]s = s.%[4]s\n"+
			"WHEN NOT MATCHED THEN INSERT (%s) VALUES (%s)\nWHEN NOT MATCHED BY SOURCE AND (%s) THEN DELETE",
			in.spec.Target, query, script.SourceFile, script.IngestedAt, into.List(""), into.List("s."), replaced)
	}
	in.atomically(func() {
		if replaced != "" && in.reader.Embedded() {
			in.Do("DELETE FROM " + in.spec.Target + " AS t WHERE " + replaced)
		}
		in.Do(insert)
		for _, f := range files {
			if in.Err == nil {
				in.Fail(in.checkUnchanged(f))
			}
		}
	})
}

// replacedRows is a condition on the target's row t, or "". A file with no rows replaces none: it is most likely being written again.
func (in *ingestion) replacedRows(b batch, files []*inputFile) string {
	replacing := slices.DeleteFunc(slices.Clone(files), func(f *inputFile) bool { return f.replaces == "" })
	if len(replacing) == 0 {
		return ""
	}
	var conditions []string
	for _, row := range in.Rows("SELECT DISTINCT "+in.perFile(replacing, func(f *inputFile) string { return fmt.Sprint(slices.Index(replacing, f)) })+
		" FROM "+b.from(replacing), len(replacing)) {
		conditions = append(conditions, replacing[script.WholeNumber(row[0])].replaces)
	}
	return strings.Join(conditions, " OR ")
}

// rowsToInsert gives the rows in the target's types. A value that its column's type would alter is rescued as text.
func (in *ingestion) rowsToInsert(b batch, files []*inputFile) (into script.Columns, query string) {
	var typed, selected, misfits, rescued []string
	for i, f := range b.fields {
		target, _ := in.has.Find(f.name)
		if in.Planning {
			target = script.UnknownColumns
		}
		value, lost := in.convert(f, target.Type)
		alias := fmt.Sprint("_bot_", i+1)
		into, typed, selected = append(into, target), append(typed, value+" AS "+alias), append(selected, alias+" AS "+target.SQL)
		if lost {
			misfit := fmt.Sprintf("CASE WHEN %s IS NULL THEN CASE WHEN trim(%[2]s) <> '' THEN %[2]s END END", alias, in.AsText(f.value))
			misfits, rescued = append(misfits, misfit), append(rescued, in.Dialect.Text(target.Name), misfit)
		}
	}
	if b.extra != "" {
		misfits, rescued = append(misfits, b.extra), append(rescued, "'_extra'", b.extra)
	}
	arrival := map[string]string{
		script.IngestedAt: in.now, script.SourceFile: in.perFile(files, func(f *inputFile) string { return in.Dialect.Text(f.name) }),
		script.BatchID: in.Dialect.Text(in.Scope.RunID), script.SourceSystem: in.textLiteral(in.spec.SourceSystem),
		script.RawPayload: "_raw", script.RescuedData: in.textLiteral(""),
	}
	if misfits != nil {
		arrival[script.RescuedData] = fmt.Sprintf("CASE WHEN coalesce(%s, NULL) IS NOT NULL THEN %s END", script.List(misfits), in.reader.Object(rescued))
	}
	for _, c := range in.arrivalColumns() {
		into, selected = append(into, c), append(selected, arrival[c.Name]+" AS "+c.SQL)
	}
	return into, fmt.Sprintf("SELECT %s\nFROM (SELECT %s\nFROM %s) AS typed", script.List(selected),
		strings.Join(append([]string{"*"}, typed...), ",\n  "), b.from(files))
}

// atomically runs steps in a transaction where the engine has them. Elsewhere the steps must be one statement.
func (in *ingestion) atomically(steps func()) {
	if !in.reader.Embedded() || in.Err != nil {
		steps()
		return
	}
	in.Do("BEGIN")
	steps()
	cause := in.Err
	_, isFault := errors.AsType[*engine.FileFault](cause)
	switch {
	case cause == nil:
		in.Do("COMMIT")
	case isFault || in.Failure(engine.SQLError) != nil: // the task may go on; after any other error, closing the session rolls back
		in.Err = nil
		in.Do("ROLLBACK")
		in.Fail(cause)
	}
}
