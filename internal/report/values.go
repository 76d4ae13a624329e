package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"medallion-bot/internal/dag"
	"medallion-bot/internal/sqltext"
)

// These are allow-lists: an error that is in none of them is assumed to quote rows.
var (
	// rowlessKinds are the engines' names for errors of syntax, names, types, rights and resources. A dot begins a subclass,
	// and a name that ends in _ stands for all that begin so.
	rowlessKinds = []string{
		// DuckDB
		"Parser Error", "Binder Error", "Catalog Error", "Dependency Error", "Permission Error", "Out of Memory Error",
		// Snowflake
		"SQL compilation error", "SQL access control error",
		// Databricks
		"PARSE_", "INVALID_SQL_SYNTAX", "UNRESOLVED_", "AMBIGUOUS_", "DATATYPE_MISMATCH", "WRONG_NUM_ARGS", "MISSING_AGGREGATION", "MISSING_GROUP_BY",
		"GROUP_BY_", "NUM_COLUMNS_MISMATCH", "INCOMPATIBLE_COLUMN_TYPE", "INCOMPATIBLE_DATA_FOR_TABLE", "INSERT_COLUMN_ARITY_MISMATCH",
		"TABLE_OR_VIEW_", "SCHEMA_NOT_", "SCHEMA_ALREADY_EXISTS", "CATALOG_NOT_FOUND", "NO_SUCH_CATALOG_EXCEPTION", "COLUMN_NOT_FOUND",
		"COLUMN_ALREADY_EXISTS", "FIELD_NOT_FOUND", "FIELDS_ALREADY_EXISTS", "ROUTINE_NOT_FOUND", "ROUTINE_ALREADY_EXISTS", "VIEW_NOT_FOUND",
		"EXPECT_TABLE_NOT_VIEW", "EXPECT_VIEW_NOT_TABLE", "UNSUPPORTED_DATATYPE", "UNSUPPORTED_SUBQUERY_EXPRESSION_CATEGORY",
		"INSUFFICIENT_PERMISSIONS", "PERMISSION_DENIED", "UNAUTHORIZED_ACCESS", "DELTA_TABLE_NOT_FOUND", "DELTA_MERGE_UNRESOLVED_EXPRESSION",
		"DELTA_FAILED_TO_MERGE_FIELDS", "DELTA_MULTIPLE_SOURCE_ROW_MATCHING_TARGET_ROW_IN_MERGE",
	}
	// The rest are classes of SQLSTATE, for errors that have no name: PostgreSQL's, and the bot's own.
	statementClasses = []string{"0A", "2B", "3D", "3F", "42"}                   // features, names, syntax, types and rights
	sessionClasses   = []string{"08", "25", "28", "40", "53", "54", "55", "57"} // connections, transactions, resources and locks
)

// quotesNoRows decides, by its class, whether a failure's text is for every reader.
func quotesNoRows(f *dag.Failure, opaque bool) bool {
	class := f.Code[:min(2, len(f.Code))]
	switch {
	case f.Class == dag.NotRun:
		return true
	case opaque:
		return false
	case f.Class == dag.RuleFailed: // its author published it
		return true
	case f.Kind != "":
		kind, _, _ := strings.Cut(f.Kind, ".")
		return slices.ContainsFunc(rowlessKinds, func(safe string) bool {
			return kind == safe || strings.HasSuffix(safe, "_") && strings.HasPrefix(kind, safe)
		})
	}
	return f.Code == "" || slices.Contains(sessionClasses, class) || slices.Contains(statementClasses, class)
}

// isOpaque reads the runner's mark, or works it out for a failure that was stored without one. t is nil for a run read without its tasks.
func isOpaque(f *dag.Failure, t *dag.Task) bool {
	anyStatement := func(test func(dag.Statement) bool) bool { return t != nil && slices.ContainsFunc(t.Statements, test) }
	anyDialect := sqltext.Dialect{Backticks: true}
	switch {
	case f.Opaque != nil:
		return *f.Opaque
	case f.Class == dag.RuleFailed:
		return anyStatement(func(s dag.Statement) bool {
			effects := sqltext.Analyze(s.SQL, anyDialect)
			return s.Failure != nil && effects.Raises && !effects.Rule
		})
	case f.Kind == "": // nothing tells PostgreSQL's own errors from those that a function raised under the same code
		return slices.Contains(statementClasses, f.Code[:min(2, len(f.Code))])
	}
	return t == nil || anyStatement(func(s dag.Statement) bool {
		return s.Public != "" && s.Public != s.SQL || sqltext.BuildsFromData(s.SQL, anyDialect) || len(sqltext.Credentials(s.SQL)) > 0
	})
}

// failure reports a failure of a run, or of its task t.
func (rd Reader) failure(f *dag.Failure, run *dag.Run, t *dag.Task) *Failure {
	if f == nil {
		return nil
	}
	failure := &Failure{Task: f.Task, Message: f.Message, Code: f.Code, Kind: f.Kind, Class: string(f.Class)}
	switch {
	case rd.Values:
	case quotesNoRows(f, isOpaque(f, t)):
		if f.Code == "" && f.Kind == "" { // the first release stored unclassified text so, beside a masked copy
			failure.Message = cmp.Or(f.Public, f.Message)
		}
	case rd.ErrorText:
		failure.Message = withoutCredentials(f.Message, t)
	default:
		failure.Withheld = true
		failure.Message = fmt.Sprintf("%s The engine's text may quote data; an admin gets it with `explain %d`.", meaning(f), run.ID)
	}
	return failure
}

func withoutCredentials(message string, t *dag.Task) string {
	var typed []string
	if t != nil {
		for _, s := range t.Statements {
			typed = append(typed, sqltext.Credentials(s.SQL)...)
		}
	}
	return sqltext.MaskCredentials(sqltext.NewRedactor(typed).ReplaceInError(message))
}

// Withholds reports whether any failure of the run lacks its engine's text.
func (r *Run) Withholds() bool {
	withheld := func(f *Failure) bool { return f != nil && f.Withheld }
	return withheld(r.Failure) || slices.ContainsFunc(r.Tasks, func(t Task) bool {
		return withheld(t.Failure) || slices.ContainsFunc(t.Statements, func(s Statement) bool { return withheld(s.Failure) })
	})
}

// ignoredFailures tells of the failed statements that on_error: continue let pass, which a chat's layout of a run leaves out.
func ignoredFailures(tasks []Task) (notes []string) {
	for _, t := range tasks {
		for i, s := range t.Statements {
			if s.Failure != nil && t.Status == Completed {
				notes = append(notes, fmt.Sprintf("Statement %d of %s failed: %s", i+1, t.Name, s.Failure.Message))
			}
		}
	}
	return notes
}

// Mask hides the credentials typed into SQL, or into a text that quotes SQL, from a reader who may not see them.
func (rd Reader) Mask(text string) string {
	if rd.Values {
		return text
	}
	return sqltext.MaskCredentials(text)
}

// sql is a statement as the reader may see it: for most, without the outputs of other tasks and without credentials.
func (rd Reader) sql(s *dag.Statement) string {
	if rd.Values {
		return s.SQL
	}
	return rd.Mask(cmp.Or(s.Public, s.SQL))
}

// meanings says what an error means, by its SQLSTATE, else by its engine's name for it, else by the class of its SQLSTATE.
var meanings = map[string]string{
	"22001": "A text is too long for its column.",
	"22003": "A number is out of range for its type.",
	"22007": "A value is not a valid date or time.",
	"22008": "A date or time is out of range.",
	"22012": "Division by zero.",
	"22018": "A value could not be converted to the type that it needs.",
	"22P02": "A value could not be converted to the type that it needs.",
	"23502": "A row has NULL in a column that forbids it.",
	"23503": "A row breaks a foreign key.",
	"23505": "A row repeats a unique key.",
	"23514": "A row breaks a CHECK constraint.",
	"42501": "A right is missing.",
	"42601": "The SQL has a syntax error.",
	"42703": "A column does not exist.",
	"42P01": "A table does not exist.",
	"2D521": "Another transaction changed the same data first.",

	"Invalid Input Error": "A function refused its input, or the SQL raised an error of its own.",
	"FATAL Error":         "The database failed, and has to be opened again.",
	"HTTP Error":          "A remote file or service could not be reached.",

	"0A": "The engine does not support what the statement asks.",
	"08": "The statement could not reach another database.",
	"21": "A query gave more rows than its place allows.",
	"22": "A value does not fit its type, or the function that it was given to.",
	"23": "A row breaks a constraint of its table, such as a key or NOT NULL.",
	"25": "The transaction could not go on, or could not commit.",
	"3F": "A schema does not exist.",
	"40": "Another transaction changed the same data first.",
	"42": "The statement has a fault of syntax, names, types or rights.",
	"53": "The engine ran out of memory, disk or connections.",
	"55": "Something that the statement needs is locked or not ready.",
	"57": "The engine stopped the statement.",
	"58": "A file or another database could not be read or written.",
	"P0": "The SQL raised an error of its own.",
}

func meaning(f *dag.Failure) string {
	return cmp.Or(meanings[f.Code], meanings[f.Kind], meanings[f.Code[:min(2, len(f.Code))]], "The engine failed the statement.")
}
