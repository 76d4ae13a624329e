package engine

// FileReader is the Flavour of an engine that reads files. Each query has the file's path in the column _file.
// Paths are literal, never globs.
type FileReader interface {
	// Locate returns the glob to list for a job's `files`, and the start of a path that is not part of a file's name.
	Locate(files, baseDir string) (glob, root string)
	// List and Contents give _file, size and modified; Contents also gives content, which is read only if selected.
	List(glob string) string
	Contents(paths []string) string
	// Lines gives each line of a file in order, as line.
	Lines(path string) string
	// CSV gives the cells under the header as text, in c1 to cN for N = layout.Cells. It may ask the engine first.
	CSV(paths []string, layout CSVLayout, ask Ask) (string, error)
	// JSON gives each document's text as _raw, and the value of each key as text, in c1, c2 and so on.
	JSON(paths, keys []string) string
	// JSONKeys gives each top-level key and, if typed, whether all its values are strings or null.
	JSONKeys(paths []string, typed bool) string
	// ParquetShapes gives _file and a text that is equal for files with the same columns, or is "" if each file must be read alone.
	ParquetShapes(paths []string) string
	Parquet(paths []string) string
	// Explain rewrites a reader's error so that it names the file and the cause.
	Explain(failure *Error)

	// Matches tests the whole of a text against a regular expression that has no quote or backslash.
	Matches(text, pattern string) string
	// ParseTime reads a text by a strftime layout, and gives NULL where it cannot.
	ParseTime(text, layout string) string
	// ZonedType is the type of timestamp whose cast heeds an offset such as +02:00.
	ZonedType() string
	// Object writes a JSON object from alternating keys and values, without the NULL values.
	Object(pairs []string) string
}

// CSVLayout is how a CSV file is laid out.
type CSVLayout struct {
	Separator rune
	Above     int // lines above the header
	Cells     int // the most that a row may have; shorter rows are padded with NULL
}

// Ask runs a query, and returns at most keep rows.
type Ask func(sql string, keep int) (Result, error)
