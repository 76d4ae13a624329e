package pattern

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"medallion-bot/internal/engine"
)

// insert loads some files of a batch whole or not at all, and in the same commit removes the rows that they replace.
func (in *ingestion) insert(b batch, files []*inputFile) {
	into, query := in.rowsToInsert(b, files)
	insert := fmt.Sprintf("INSERT INTO %s (%s)\n%s", in.spec.Target, into.list(""), query)
	replaced := in.replacedRows(b, files)
	if replaced != "" && !in.reader.Embedded() { // no row matches, since this load's time is new
		insert = fmt.Sprintf("MERGE INTO %s AS t\nUSING (%s) AS s\nON t.%[3]s = s.%[3]s AND t.%[4]s = s.%[4]s\n"+
			"WHEN NOT MATCHED THEN INSERT (%s) VALUES (%s)\nWHEN NOT MATCHED BY SOURCE AND (%s) THEN DELETE",
			in.spec.Target, query, sourceFile, ingestedAt, into.list(""), into.list("s."), replaced)
	}
	in.atomically(func() {
		if replaced != "" && in.reader.Embedded() {
			in.do("DELETE FROM " + in.spec.Target + " AS t WHERE " + replaced)
		}
		in.do(insert)
		for _, f := range files {
			if in.err == nil {
				in.stop(in.checkUnchanged(f))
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
	for _, row := range in.rows("SELECT DISTINCT "+in.perFile(replacing, func(f *inputFile) string { return fmt.Sprint(slices.Index(replacing, f)) })+
		" FROM "+b.from(replacing), len(replacing)) {
		conditions = append(conditions, replacing[wholeNumber(row[0])].replaces)
	}
	return strings.Join(conditions, " OR ")
}

// rowsToInsert gives the rows in the target's types. A value that its column's type would alter is rescued as text.
func (in *ingestion) rowsToInsert(b batch, files []*inputFile) (into columns, query string) {
	var typed, selected, misfits, rescued []string
	for i, f := range b.fields {
		target, _ := in.has.find(f.name)
		if in.planning {
			target = unknownColumns
		}
		value, lost := in.convert(f, target.kind)
		alias := fmt.Sprint("_bot_", i+1)
		into, typed, selected = append(into, target), append(typed, value+" AS "+alias), append(selected, alias+" AS "+target.sql)
		if lost {
			misfit := fmt.Sprintf("CASE WHEN %s IS NULL THEN CASE WHEN trim(%[2]s) <> '' THEN %[2]s END END", alias, in.asText(f.value))
			misfits, rescued = append(misfits, misfit), append(rescued, in.dialect.Text(target.name), misfit)
		}
	}
	if b.extra != "" {
		misfits, rescued = append(misfits, b.extra), append(rescued, "'_extra'", b.extra)
	}
	arrival := map[string]string{
		ingestedAt: in.now, sourceFile: in.perFile(files, func(f *inputFile) string { return in.dialect.Text(f.name) }),
		batchID: in.dialect.Text(in.Scope.RunID), sourceSystem: in.textLiteral(in.spec.SourceSystem), rawPayload: "_raw", rescuedData: in.textLiteral(""),
	}
	if misfits != nil {
		arrival[rescuedData] = fmt.Sprintf("CASE WHEN coalesce(%s, NULL) IS NOT NULL THEN %s END", list(misfits), in.reader.Object(rescued))
	}
	for _, c := range in.arrivalColumns() {
		into, selected = append(into, c), append(selected, arrival[c.name]+" AS "+c.sql)
	}
	return into, fmt.Sprintf("SELECT %s\nFROM (SELECT %s\nFROM %s) AS typed", list(selected),
		strings.Join(append([]string{"*"}, typed...), ",\n  "), b.from(files))
}

// atomically runs steps in a transaction where the engine has them. Elsewhere the steps must be one statement.
func (in *ingestion) atomically(steps func()) {
	if !in.reader.Embedded() || in.err != nil {
		steps()
		return
	}
	in.do("BEGIN")
	steps()
	cause := in.err
	_, isFault := errors.AsType[*engine.FileFault](cause)
	switch {
	case cause == nil:
		in.do("COMMIT")
	case isFault || in.refusedStatement() != nil: // the task may go on; after any other error, closing the session rolls back
		in.err = nil
		in.do("ROLLBACK")
		in.stop(cause)
	}
}
