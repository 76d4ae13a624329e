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
	spanning, err := ask(fmt.Sprintf("SELECT _file, count(*) %% 2 FROM (%s)\n"+
		"WHERE CASE WHEN contains(line, '\"') THEN strlen(line) %% 2 <> strlen(replace(line, '\"', '')) %% 2 END\n"+
		"GROUP BY _file HAVING bool_or(regexp_matches(line, '(^|[' || %s || ']) *\"([^\"]|\"\")*$')) ORDER BY 2 DESC, 1",
		f.lines(paths), f.Text(separator)), 1)
	if err != nil {
		return "", err
	}
	if len(spanning.Rows) > 0 && spanning.Rows[0][1].Raw == "1" {
		return "", engine.RuleError(spanning.Rows[0][0].Raw + " has a quote that is never closed. Inside a quoted cell, write a quote twice.")
	}
	columns := make([]string, layout.Cells)
	for i := range columns {
		columns[i] = fmt.Sprintf("c%d: 'VARCHAR'", i+1)
	}
	return fmt.Sprintf("SELECT * FROM read_csv(%s, %s, auto_detect = false, header = true, skip = %d, delim = %s, quote = '\"', escape = '\"',\n"+
		"null_padding = true, parallel = %t, columns = {%s})",
		f.paths(paths), everyReader, layout.Above, f.Text(separator), len(spanning.Rows) == 0, strings.Join(columns, ", ")), nil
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
		return "SELECT DISTINCT unnest(names), FALSE FROM (SELECT DISTINCT json_keys(json) AS names FROM " + f.documents(paths) + ")"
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
	if strings.HasPrefix(failure.Message, "Malformed JSON in file") { // it quotes only the file's name
		*failure = *engine.RuleError(strings.TrimSpace(failure.Message))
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
