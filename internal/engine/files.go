package engine

// FileReader is the Flavour of an engine that reads files. Each query has the file's path in the column _file.
// Paths are literal, never globs.
type FileReader interface {
	Retyper
	// Locate returns the glob to list for a job's `files`, and the start of a path that is not part of a file's name.
	Locate(files, baseDir string) (glob, root string)
	// List gives _file, size and modified.
	List(glob string) string
	// MatchedNothing reports whether List failed only because there is no such file.
	MatchedNothing(failure *Error) bool
	// Digests gives _file, the MD5 of its content, and the MD5 of its first bytes. start is an expression for how many.
	Digests(paths []string, start string) string
	// Lines gives _file, a line, and a number that orders it, for at most limit lines from the top of a file.
	Lines(path string, limit int) string
	// QuotesSpanLines reports whether a quoted cell may hold a line break. A quote that never closes is a *FileFault.
	QuotesSpanLines(paths []string, separator rune, ask Ask) (bool, error)
	// CSV gives the cells under the header as text, in c1 to cN for N = layout.Cells.
	CSV(paths []string, layout CSVLayout) string
	// JSON gives each document's text as _raw, and the value of each key as text, in c1, c2 and so on.
	JSON(paths, keys []string) string
	// JSONKeys gives each top-level key. It is quicker than JSONTypes.
	JSONKeys(paths []string) string
	// JSONTypes gives each top-level key of at most so many documents, and whether its values are all strings. That is NULL if they are all null.
	JSONTypes(paths []string, documents int) string
	// ParquetShapes gives _file and a text that is equal for files with the same columns, or is "" if each file must be read alone.
	ParquetShapes(paths []string) string
	Parquet(paths []string) string
	// Explain returns what is wrong with the file that a statement failed to load, or nil if the failure has another cause.
	Explain(failure *Error) *FileFault

	// Rows is a query that gives some rows of constants. Each is a list of expressions.
	Rows(rows []string) string
	// Matches tests the whole of a text against a regular expression that has no quote or backslash.
	Matches(text, pattern string) string
	// ParseTime reads a text by a strftime layout, and gives NULL where it cannot. %y is a year from 1969 to 2068.
	ParseTime(text, layout string) string
	// FromEpoch gives the timestamp that is a whole number of seconds after the start of 1970.
	FromEpoch(seconds string) string
	// ZonedType is the type of timestamp whose cast heeds an offset such as +02:00.
	ZonedType() string
	// Object writes a JSON object from alternating keys and values, without the NULL values.
	Object(pairs []string) string
}

// PathChecker is a FileReader that takes only some forms of path.
type PathChecker interface {
	// CannotLocate says why a job's `files` could never be read, and what to give. It is "" for those that could.
	CannotLocate(files string) string
}

// AllDocuments is no limit on JSONTypes. An engine may always read them all.
const AllDocuments = 0

// CSVLayout is how a CSV file is laid out.
type CSVLayout struct {
	Separator rune
	Above     int  // lines above the header
	NoHeader  bool // the first line is a row
	Cells     int  // the most that a row may have; shorter rows are padded with NULL
	Spanning  bool // as QuotesSpanLines found
}

// FileFault says why a file cannot be loaded. It holds no SQL and none of the file's values.
type FileFault struct {
	Place string // such as "line 3", or ""
	Cause string // one or two sentences, the first in lower case
}

func (f *FileFault) Error() string { return f.Cause }

// NotUTF8 is the Cause for text in another encoding.
const NotUTF8 = "it is not UTF-8. Set encoding, such as to windows-1252, or save it as UTF-8."

// BreaksConstraint is the Cause for rows that the target refuses.
const BreaksConstraint = "a row breaks a constraint of the target, such as its key or a NOT NULL."

// Ask runs a query, and returns at most keep rows.
type Ask func(sql string, keep int) (Result, error)
