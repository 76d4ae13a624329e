package duckdb

import (
	"fmt"
	"path/filepath"
	"regexp"
	"strings"

	"medallion-bot/internal/engine"
)

var _ engine.FileReader = flavour{}

// literalPath keeps DuckDB from taking a name such as a[1].csv for a glob.
var literalPath = strings.NewReplacer("[", "[[]", "*", "[*]", "?", "[?]").Replace

func (f flavour) paths(paths []string) string {
	literals := make([]string, len(paths))
	for i, path := range paths {
		if !strings.HasPrefix(path, "http://") && !strings.HasPrefix(path, "https://") {
			path = literalPath(path)
		}
		literals[i] = f.Text(path)
	}
	return "[" + strings.Join(literals, ", ") + "]"
}

func (flavour) Embedded() bool { return true }

func (flavour) Locate(files, baseDir string) (glob, root string) {
	root, _ = filepath.Abs(baseDir)
	root = strings.TrimSuffix(root, "/") + "/"
	switch {
	case strings.Contains(files, "://"):
		return files, root
	case filepath.IsAbs(files):
		return filepath.Clean(files), root
	}
	return literalPath(root) + filepath.Clean(files), root
}

func (f flavour) List(glob string) string {
	return "SELECT filename AS _file, size, last_modified AS modified FROM read_blob(" + f.Text(glob) + ")"
}

func (flavour) MatchedNothing(*engine.Error) bool { return false }

func (f flavour) Digests(paths []string, start string) string {
	return "SELECT _file, md5(content), md5(content[1:" + start + "]) FROM (SELECT filename AS _file, content FROM read_blob(" + f.paths(paths) + "))"
}

func (f flavour) Lines(path string, limit int) string {
	return fmt.Sprintf("SELECT *, row_number() OVER () FROM (%s LIMIT %d)", f.lines([]string{path}), limit)
}

// A folder named day=1 would otherwise add a column to some readers and not to others.
const everyReader = "filename = '_file', hive_partitioning = false"

func (f flavour) lines(paths []string) string {
	return "SELECT _file, line FROM read_csv(" + f.paths(paths) + ", " + everyReader +
		", columns = {line: 'VARCHAR'}, auto_detect = false, header = false, delim = chr(1), quote = '', escape = '', strict_mode = false)"
}

// CSV reads on one thread where quotes span lines, since only then does DuckDB pad short rows.
func (f flavour) CSV(paths []string, layout engine.CSVLayout) string {
	columns := make([]string, layout.Cells)
	for i := range columns {
		columns[i] = fmt.Sprintf("c%d: 'VARCHAR'", i+1)
	}
	return fmt.Sprintf("SELECT * FROM read_csv(%s, %s, auto_detect = false, header = %t, skip = %d, delim = %s, quote = '\"', escape = '\"',\n"+
		"null_padding = true, parallel = %t, columns = {%s})",
		f.paths(paths), everyReader, !layout.NoHeader, layout.Above, f.Text(string(layout.Separator)), !layout.Spanning, strings.Join(columns, ", "))
}

// QuotesSpanLines fails if a file ends inside a quoted cell, which DuckDB would take for the end of its rows.
// Counting quotes would not do: that of 5" pipe opens nothing.
func (f flavour) QuotesSpanLines(paths []string, separator rune, ask engine.Ask) (bool, error) {
	endsInside := func(line string) string {
		return "regexp_full_match(" + line + ", " + f.Text(strings.ReplaceAll(`(( *"([^"]|"")*" *| *([^" @][^@]*)?)[@])* *"([^"]|"")*`, "@",
			string(separator))) + ")"
	}
	opening, err := ask(fmt.Sprintf("SELECT 1 FROM (%s)\nWHERE CASE WHEN contains(line, '\"') THEN %s END LIMIT 1", f.lines(paths), endsInside("line")), 1)
	if err != nil || len(opening.Rows) == 0 {
		return false, err
	}
	// Whatever the state before it, a line leaves a cell open (o), leaves it closed (c), swaps the two (s) or changes nothing.
	unclosed, err := ask(fmt.Sprintf("SELECT _file FROM (SELECT _file, row_number() OVER () AS n, %s AS opens, "+
		"%s AS stays FROM (%s) WHERE contains(line, '\"'))\n"+
		"WHERE opens OR NOT stays GROUP BY _file\n"+
		"HAVING regexp_matches(string_agg(CASE WHEN NOT opens THEN 'c' WHEN stays THEN 'o' ELSE 's' END, '' ORDER BY n), '(o|cs|^s)(ss)*$') ORDER BY 1",
		endsInside("line"), endsInside(`'"' || line`), f.lines(paths)), 1)
	if err == nil && len(unclosed.Rows) > 0 {
		err = &engine.FileFault{Cause: "it has a quote that is never closed. Inside a quoted cell, write a quote twice."}
	}
	return true, err
}

func (f flavour) documents(paths []string) string {
	return "read_json_objects(" + f.paths(paths) + ", " + everyReader + ", format = 'auto')"
}

func (f flavour) JSON(paths, keys []string) string {
	selected, pointers := "_file, CAST(json AS VARCHAR) AS _raw", make([]string, len(keys))
	for i, key := range keys {
		pointers[i] = f.Text("/" + strings.NewReplacer("~", "~0", "/", "~1").Replace(key))
		selected += fmt.Sprintf(", found[%[1]d] AS c%[1]d", i+1)
	}
	return fmt.Sprintf("SELECT %s FROM (SELECT _file, json, json_extract_string(json, CAST([%s] AS VARCHAR[])) AS found FROM %s)",
		selected, strings.Join(pointers, ", "), f.documents(paths))
}

func (f flavour) JSONKeys(paths []string) string {
	return "SELECT DISTINCT unnest(names) FROM (SELECT DISTINCT json_keys(json) AS names FROM " + f.documents(paths) + ") ORDER BY 1"
}

func (f flavour) JSONTypes(paths []string, documents int) string {
	from := f.documents(paths)
	if documents != engine.AllDocuments {
		from = fmt.Sprintf("(SELECT json FROM %s LIMIT %d)", from, documents)
	}
	return "SELECT key, bool_and(nullif(value ->> '$', 'NULL') = 'VARCHAR') FROM (SELECT DISTINCT json_structure(json) AS shape FROM " + from +
		"), json_each(shape) WHERE json_type(shape) = 'OBJECT' GROUP BY key ORDER BY min(id), key"
}

func (f flavour) ParquetShapes(paths []string) string {
	return "SELECT file_name, md5(string_agg(concat_ws(' ', name, type, converted_type, logical_type, scale, precision, num_children), " +
		"',' ORDER BY column_id))\n" +
		"FROM parquet_schema(" + f.paths(paths) + ") GROUP BY file_name ORDER BY file_name"
}

func (f flavour) Parquet(paths []string) string {
	return "SELECT * FROM read_parquet(" + f.paths(paths) + ", " + everyReader + ")"
}

var (
	faultyLine = regexp.MustCompile(`^CSV Error on Line: (\d+)|^Malformed JSON in file .* in line (\d+):`)
	// fileFaults has the words by which each of the readers' errors is known.
	// The errors themselves quote rows, and advise options that a job cannot set.
	fileFaults = []struct{ sign, cause string }{
		{"Invalid unicode", engine.NotUTF8},
		{"invalid UTF-8", engine.NotUTF8},
		{"Expected Number of Columns", "the row has far more cells than the header."},
		{"unterminated quote", "a quoted cell does not end at a separator. Inside one, write a quote twice."},
		{"invalid state", "it mixes kinds of line ending, or has a stray quote. Save it again with one kind."},
		{"Maximum line size", "a line is over 2 MB."},
		{"maximum_object_size", "a document is over 16 MB, or is never closed."},
		{"Malformed JSON", "it is not valid JSON, or was cut short."},
		{"No magic bytes", "it is not a Parquet file, or was cut short."},
		{"too small to be a Parquet", "it is not a Parquet file, or was cut short."},
		{"GZIP", "it is not packed with gzip, or was cut short."},
		{"No files found", "it was removed while it was being read."},
		{"Permission denied", "the bot may not read it."},
	}
)

func (flavour) Explain(failure *engine.Error) *engine.FileFault {
	switch failure.Kind {
	case "Constraint Error":
		return &engine.FileFault{Cause: engine.BreaksConstraint}
	case "Invalid Input Error", "Invalid Error", "Conversion Error", "Not implemented Error", "IO Error", "":
	default:
		return nil
	}
	for _, known := range fileFaults {
		if strings.Contains(failure.Message, known.sign) {
			fault := &engine.FileFault{Cause: known.cause}
			if line := faultyLine.FindStringSubmatch(failure.Message); line != nil && line[1] != "" {
				fault.Place = "line " + line[1]
			} else if line != nil { // it can be a line out
				fault.Place = "near line " + line[2]
			}
			return fault
		}
	}
	if failure.Kind == "IO Error" || failure.Kind == "" { // it may as well be the database's own disk
		return nil
	}
	return &engine.FileFault{Cause: "it is damaged, or is not in the task's format."}
}

// indexedColumns finds what follows the table's name in a CREATE INDEX, as DuckDB writes it.
var indexedColumns = regexp.MustCompile(`^CREATE (?:UNIQUE )?INDEX (?:"[^"]*"|[^ "])+ ON (?:"[^"]*"|[^ "(])+(.*?);?$`)

// Retype drops the table's indexes and makes them again, since DuckDB alters no table that has one.
// It still refuses a column that is itself indexed.
func (f flavour) Retype(table, column, sqlType string, ask engine.Ask) ([]string, error) {
	const mostIndexes = 1000
	indexes, err := ask("SELECT database_name, schema_name, index_name, is_unique, sql, comment FROM duckdb_indexes() WHERE table_oid IN ("+
		strings.Replace(f.Exists(table), "SELECT 1", "SELECT table_oid", 1)+")", mostIndexes)
	var drop, create []string
	for _, index := range indexes.Rows {
		name := f.Name(index[0].Raw) + "." + f.Name(index[1].Raw) + "." + f.Name(index[2].Raw)
		columns := indexedColumns.FindStringSubmatch(index[4].Raw)
		if columns == nil || strings.ContainsAny(columns[1], "'`") { // it could not be made again exactly, so it stays and the change is refused
			continue
		}
		kind := "INDEX"
		if index[3].Raw == "true" {
			kind = "UNIQUE INDEX"
		}
		drop = append(drop, "DROP INDEX "+name)
		create = append(create, fmt.Sprintf("CREATE %s %s ON %s%s", kind, f.Name(index[2].Raw), table, strings.ReplaceAll(columns[1], `"`, "`")))
		if comment := index[5].Raw; comment != "" {
			create = append(create, "COMMENT ON INDEX "+name+" IS "+f.Text(comment))
		}
	}
	alter := fmt.Sprintf("ALTER TABLE %s ALTER COLUMN %[2]s TYPE %[3]s USING TRY_CAST(%[2]s AS %[3]s)", table, column, sqlType)
	return append(append(drop, alter), create...), err
}

func (flavour) Rows(rows []string) string {
	return "SELECT * FROM (VALUES (" + strings.Join(rows, "),\n(") + "))"
}

func (flavour) Matches(text, pattern string) string {
	return "regexp_full_match(" + text + ", '" + pattern + "')"
}

func (f flavour) ParseTime(text, layout string) string {
	return "try_strptime(" + text + ", " + f.Text(layout) + ")"
}

func (flavour) FromEpoch(seconds string) string { return "make_timestamp(1000000 * " + seconds + ")" }

func (flavour) ZonedType() string { return "TIMESTAMPTZ" }

func (flavour) Object(pairs []string) string {
	return "CAST(json_merge_patch('{}', json_object(" + strings.Join(pairs, ", ") + ")) AS VARCHAR)"
}
