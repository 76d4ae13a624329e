package databricks

import (
	"fmt"
	"net/url"
	"regexp"
	"strings"

	"medallion-bot/internal/engine"
)

var (
	_             engine.FileReader = flavour{}
	globCharacter                   = regexp.MustCompile(`[\\*?\[\]{}]`)
)

// eachFile reads the files one by one, so that each row's _file is spelled as the listing spelled it.
func (f flavour) eachFile(paths []string, selected, options string) string {
	reads := make([]string, len(paths))
	for i, listed := range paths {
		path := listed
		if decoded, err := url.PathUnescape(listed); err == nil { // a listing gives URIs
			path = decoded
		}
		reads[i] = fmt.Sprintf("SELECT %s AS _file, %s FROM read_files(%s, %s)",
			f.Text(listed), selected, f.Text(globCharacter.ReplaceAllString(path, `\$0`)), options)
	}
	return strings.Join(reads, "\nUNION ALL ")
}

func (flavour) Locate(files, _ string) (glob, root string) { return files, "" }

func (f flavour) List(glob string) string {
	return "SELECT path AS _file, length AS size, modificationTime AS modified FROM read_files(" + f.Text(glob) + ", format => 'binaryFile')"
}

func (f flavour) Contents(paths []string) string {
	return f.eachFile(paths, "length AS size, modificationTime AS modified, content", "format => 'binaryFile'")
}

func (f flavour) Lines(path string) string {
	return f.eachFile([]string{path}, "value AS line", "format => 'text'")
}

func (f flavour) CSV(paths []string, layout engine.CSVLayout, _ engine.Ask) (string, error) {
	names := make([]string, layout.Cells)
	for i := range names {
		names[i] = fmt.Sprint("c", i+1)
	}
	// What does not fit in the cells before it is rescued into the last.
	cells, last := names[:len(names)-1], names[len(names)-1]
	return f.eachFile(paths, strings.Join(cells, ", ")+", CASE WHEN "+cells[len(cells)-1]+" IS NOT NULL THEN "+last+" END AS "+last, fmt.Sprintf(
		"format => 'csv', schema => '%s STRING', rescuedDataColumn => '%s', header => true, skipRows => %d, sep => %s, multiLine => true, escape => '\"'",
		strings.Join(cells, " STRING, "), last, layout.Above, f.Text(string(layout.Separator)))), nil
}

func (f flavour) documents(paths []string) string {
	return "(SELECT * FROM (" + f.eachFile(paths, "replace(value, '\\uFEFF', '') AS _raw", "format => 'text'") + ") WHERE trim(_raw) <> '')"
}

func (f flavour) JSON(paths, keys []string) string {
	selected := "_file, _raw"
	for i, key := range keys {
		selected += fmt.Sprintf(", try_element_at(found, %s) AS c%d", f.Text(key), i+1)
	}
	return "SELECT " + selected + " FROM (SELECT *, from_json(_raw, 'map<string, string>') AS found FROM " + f.documents(paths) + ")"
}

// JSONKeys also fails on a line that is not JSON, which from_json would take for NULL.
func (f flavour) JSONKeys(paths []string, _ bool) string {
	return "SELECT key, bool_and(schema_of_variant(value) IN ('STRING', 'VOID')) FROM " + f.documents(paths) +
		", LATERAL variant_explode(parse_json(_raw)) WHERE key IS NOT NULL GROUP BY key ORDER BY key"
}

func (flavour) ParquetShapes([]string) string { return "" }

func (f flavour) Parquet(paths []string) string {
	return f.eachFile(paths, "*", "format => 'parquet', schemaEvolutionMode => 'none'")
}

func (flavour) Explain(*engine.Error) {}

func (flavour) Matches(text, pattern string) string { return text + " RLIKE '^(?:" + pattern + ")$'" }

var sparkLayout = strings.NewReplacer("%Y%m%d", "yyyyMMdd", "%Y", "yyyy", "%m", "M", "%d", "d", "%b", "MMM", "%B", "MMMM",
	"%H", "H", "%I", "h", "%M", "mm", "%S", "ss", "%p", "a")

func (f flavour) ParseTime(text, layout string) string {
	return "try_to_timestamp(" + text + ", " + f.Text(sparkLayout.Replace(layout)) + ")"
}

func (flavour) ZonedType() string { return "TIMESTAMP" }

func (flavour) Object(pairs []string) string {
	return "to_json(map_filter(map(" + strings.Join(pairs, ", ") + "), (k, v) -> v IS NOT NULL))"
}
