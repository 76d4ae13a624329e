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

func (f flavour) Contents(paths []string) string {
	return "SELECT filename AS _file, size, last_modified AS modified, content FROM read_blob(" + f.paths(paths) + ")"
}

func (f flavour) Lines(path string) string { return f.lines([]string{path}) }

// A folder named day=1 would otherwise add a column to some readers and not to others.
const everyReader = "filename = '_file', hive_partitioning = false"

func (f flavour) lines(paths []string) string {
	return "SELECT _file, line FROM read_csv(" + f.paths(paths) + ", " + everyReader +
		", columns = {line: 'VARCHAR'}, auto_detect = false, header = false, delim = chr(1), quote = '', escape = '', strict_mode = false)"
}

// CSV first looks for quoted line breaks. With padding DuckDB reads those only on one thread,
// and then takes a quote that never closes for the end of the file.
func (f flavour) CSV(paths []string, layout engine.CSVLayout, ask engine.Ask) (string, error) {
	separator := string(layout.Separator)
	spanning, err := f.quotesSpanLines(paths, separator, ask)
	if err != nil {
		return "", err
	}
	columns := make([]string, layout.Cells)
	for i := range columns {
		columns[i] = fmt.Sprintf("c%d: 'VARCHAR'", i+1)
	}
	return fmt.Sprintf("SELECT * FROM read_csv(%s, %s, auto_detect = false, header = true, skip = %d, delim = %s, quote = '\"', escape = '\"',\n"+
		"null_padding = true, parallel = %t, columns = {%s})",
		f.paths(paths), everyReader, layout.Above, f.Text(separator), !spanning, strings.Join(columns, ", ")), nil
}

// quotesSpanLines fails if a file ends inside a quoted cell. Counting quotes would not do: that of 5" pipe opens nothing.
func (f flavour) quotesSpanLines(paths []string, separator string, ask engine.Ask) (bool, error) {
	endsInside := func(line string) string {
		return "regexp_full_match(" + line + ", " + f.Text(strings.ReplaceAll(`(( *"([^"]|"")*" *| *([^" @][^@]*)?)[@])* *"([^"]|"")*`, "@", separator)) + ")"
	}
	opening, err := ask(fmt.Sprintf("SELECT 1 FROM (%s)\nWHERE CASE WHEN contains(line, '\"') THEN %s END LIMIT 1", f.lines(paths), endsInside("line")), 1)
	if err != nil || len(opening.Rows) == 0 {
		return false, err
	}
	// Whatever the state before it, a line leaves a cell open (o), leaves it closed (c), swaps the two (s) or changes nothing.
	unclosed, err := ask(fmt.Sprintf("SELECT _file FROM (SELECT _file, row_number() OVER () AS n, %s AS opens, %s AS stays FROM (%s) WHERE contains(line, '\"'))\n"+
		"WHERE opens OR NOT stays GROUP BY _file\n"+
		"HAVING regexp_matches(string_agg(CASE WHEN NOT opens THEN 'c' WHEN stays THEN 'o' ELSE 's' END, '' ORDER BY n), '(o|cs|^s)(ss)*$') ORDER BY 1",
		endsInside("line"), endsInside(`'"' || line`), f.lines(paths)), 1)
	if err == nil && len(unclosed.Rows) > 0 {
		err = engine.RuleError(unclosed.Rows[0][0].Raw + " has a quote that is never closed. Inside a quoted cell, write a quote twice.")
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

func (f flavour) JSONKeys(paths []string, typed bool) string {
	if !typed {
		return "SELECT DISTINCT unnest(names), FALSE FROM (SELECT DISTINCT json_keys(json) AS names FROM " + f.documents(paths) + ") ORDER BY 1"
	}
	return "SELECT key, bool_and((value ->> '$') IN ('VARCHAR', 'NULL')) FROM (SELECT DISTINCT json_structure(json) AS shape FROM " + f.documents(paths) +
		"), json_each(shape) WHERE json_type(shape) = 'OBJECT' GROUP BY key ORDER BY min(id), key"
}

func (f flavour) ParquetShapes(paths []string) string {
	return "SELECT file_name, md5(string_agg(concat_ws(' ', name, type, converted_type, logical_type, scale, precision, num_children), ',' ORDER BY column_id))\n" +
		"FROM parquet_schema(" + f.paths(paths) + ") GROUP BY file_name ORDER BY file_name"
}

func (f flavour) Parquet(paths []string) string {
	return "SELECT * FROM read_parquet(" + f.paths(paths) + ", " + everyReader + ")"
}

var (
	csvFile   = regexp.MustCompile(`(?m)^  file = (.*)$`)
	csvLine   = regexp.MustCompile(`^CSV Error on Line: (\d+)`)
	csvCauses = []struct{ sign, cause string }{
		{"Invalid unicode", "it is not UTF-8. Save it as CSV UTF-8."},
		{"Expected Number of Columns", "the row has far more cells than the header."},
		{"unterminated quote", "a quoted cell does not end at a separator. Inside one, write a quote twice."},
		{"invalid state", "it mixes kinds of line ending, or has a stray quote. Save it again with one kind."},
		{"Maximum line size", "a line is over 2 MB."},
	}
)

// Explain drops the row that a CSV error quotes, and its advice on options that a job cannot set.
func (flavour) Explain(failure *engine.Error) {
	files := csvFile.FindAllStringSubmatch(failure.Message, -1)
	for _, known := range csvCauses {
		if files != nil && strings.Contains(failure.Message, known.sign) {
			place := files[len(files)-1][1]
			if line := csvLine.FindStringSubmatch(failure.Message); line != nil {
				place += ", line " + line[1]
			}
			*failure = *engine.RuleError(place + ": " + known.cause)
			return
		}
	}
	if strings.HasPrefix(failure.Message, "Malformed JSON in file") { // it quotes only the file's name, and can be a line out
		*failure = *engine.RuleError(strings.Replace(strings.TrimSpace(failure.Message), " in line ", " near line ", 1))
	}
}

func (flavour) Matches(text, pattern string) string {
	return "regexp_full_match(" + text + ", '" + pattern + "')"
}

func (f flavour) ParseTime(text, layout string) string {
	return "try_strptime(" + text + ", " + f.Text(layout) + ")"
}

func (flavour) ZonedType() string { return "TIMESTAMPTZ" }

func (flavour) Object(pairs []string) string {
	return "CAST(json_merge_patch('{}', json_object(" + strings.Join(pairs, ", ") + ")) AS VARCHAR)"
}
