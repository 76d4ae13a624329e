package duckdb

import (
	"encoding/hex"
	"fmt"
	"slices"
	"strings"

	"medallion-bot/internal/engine"
	"medallion-bot/internal/engine/googlesql"
	"medallion-bot/internal/sqltext"
	"medallion-bot/internal/words"
)

var (
	googleFunctionNames = map[string]string{
		"safe_cast": "TRY_CAST", "logical_and": "bool_and", "logical_or": "bool_or", "regexp_contains": "regexp_matches",
		"generate_array": "generate_series", "format_date": "strftime",
	}
	googleCalls = map[string][]string{
		"safe_divide": {"((", ") / nullif(", ", 0))"}, "div": {"((", ") // (", "))"}, "current_timestamp": {"current_timestamp"},
		"date_add": {"CAST(CAST(", " AS DATE) + ", " AS DATE)"}, "date_sub": {"CAST(CAST(", " AS DATE) - ", " AS DATE)"},
		"timestamp_add": {"((", ") + ", ")"}, "timestamp_sub": {"((", ") - ", ")"}, "datetime_add": {"((", ") + ", ")"}, "datetime_sub": {"((", ") - ", ")"},
	}
	// googleCallsWithUnit take a unit last, which DuckDB takes first, at %s.
	googleCallsWithUnit = map[string][]string{
		"date_diff": {"(-date_diff('%s', CAST(", " AS DATE), CAST(", " AS DATE)", "))"}, "timestamp_diff": {"(-date_sub('%s', ", ", ", "", "))"},
		"date_trunc": {"CAST(date_trunc('%s', CAST(", " AS DATE)", ") AS DATE)"}, "timestamp_trunc": {"date_trunc('%s', ", "", ")"},
	}
	// googleVariadics give NULL if any argument is, which DuckDB's do not. The pieces go before, between and after the arguments.
	googleVariadics = map[string][3]string{
		"concat":   {"(CAST(", " AS VARCHAR) || CAST(", " AS VARCHAR))"},
		"greatest": {"list_reduce([", ", ", "], lambda a, b: CASE WHEN a >= b THEN a WHEN b > a THEN b END)"},
		"least":    {"list_reduce([", ", ", "], lambda a, b: CASE WHEN a <= b THEN a WHEN b < a THEN b END)"},
	}
	googleTypes = map[string]string{"float64": "DOUBLE", "bytes": "BLOB", "numeric": "DECIMAL(38, 9)", "bignumeric": "DECIMAL(38, 9)"}
	// timeUnits lacks WEEK, which starts on Sunday in BigQuery and on Monday in DuckDB.
	timeUnits = []string{"MICROSECOND", "MILLISECOND", "SECOND", "MINUTE", "HOUR", "DAY", "MONTH", "QUARTER", "YEAR"}
)

// translateGoogle edits a BigQuery statement into DuckDB's SQL. docs/bigquery.md lists what it changes.
func translateGoogle(code engine.Code) {
	code.DropComments()
	var brackets []int // those that are open
	for i, token := range code {
		switch word := strings.ToLower(token.Text); {
		case token.Kind == sqltext.String:
			translateGoogleString(code, i)
		case token.Kind == sqltext.QuotedName, token.Kind == sqltext.Word && strings.Contains(word, "-"):
			parts, _ := sqltext.NameParts(googlesql.Dialect.Name(token.Unquote()), googlesql.Dialect)
			code.Replace(i, strings.Join(words.Each(parts, quoteName), "."))
		case word == "(":
			brackets = append(brackets, i)
		case word == ")":
			brackets = brackets[:max(len(brackets)-1, 0)]
		case token.Kind != sqltext.Word || code.Is(i-1, "."):
		case googleTypes[word] != "":
			translateGoogleType(code, i, brackets)
		default:
			translateGoogleWord(code, i, word)
		}
	}
	completeShortForm(code)
	dropTableOptions(code)
}

func translateGoogleString(code engine.Code, i int) {
	if text, isBytes := googlesql.Unquote(code[i].Text); isBytes {
		code.Replace(i, " unhex('"+hex.EncodeToString([]byte(text))+"')")
	} else {
		code.Replace(i, nativeText(text))
	}
}

// translateGoogleType leaves alone a column that is named like a type.
func translateGoogleType(code engine.Code, i int, brackets []int) {
	inCast := len(brackets) > 0 && code.Is(brackets[len(brackets)-1]-1, "CAST", "SAFE_CAST") && code.Is(i-1, "AS")
	isLiteral := i+1 < len(code) && code[i+1].Kind == sqltext.String
	defines := code.Is(0, "CREATE", "ALTER") && code.Is(i-2, "(", ",", "COLUMN", "EXISTS") && !code[:i].Has("AS")
	if sqlType := googleTypes[strings.ToLower(code[i].Text)]; inCast || isLiteral || defines {
		if code.Is(i+1, "(") {
			sqlType, _, _ = strings.Cut(sqlType, "(")
		}
		code.Replace(i, sqlType)
	}
}

func translateGoogleWord(code engine.Code, i int, word string) {
	end := code.Next(i+1) - 1 // of a call
	switch {
	case word == "_session" && code.Is(i+1, "."):
		code.Replace(i, "temp")
	case word == "timestamp" && i+1 < len(code) && code[i+1].Kind == sqltext.String: // whose offset DuckDB's would ignore
		code.Replace(i, "TIMESTAMPTZ")
	case word == "except" && code.Is(i-1, "*"):
		code.Replace(i, "EXCLUDE")
	case word == "row" && code.Is(i-1, "INSERT"):
		code.Replace(i, "")
	case word == "interval":
		for unit := i + 1; unit < len(code) && !code.Is(unit, ")", ","); unit = code.Next(unit) {
			if unit > i+1 && (code.Is(unit, timeUnits...) || code.Is(unit, "WEEK")) {
				code.Replace(i, "INTERVAL (CAST(")
				code.Replace(unit, " AS BIGINT)) "+code[unit].Text)
				break
			}
		}
	case !code.Is(i+1, "("):
	case word == "unnest" && code.Is(end+1, "AS") && end+2 < len(code) && code[end+2].Kind == sqltext.Word: // its alias names the values
		code.Replace(end+2, fmt.Sprintf("%[1]s(%[1]s)", code[end+2].Text))
	case googleFunctionNames[word] != "":
		code.Replace(i, googleFunctionNames[word])
	case googleCalls[word] != nil:
		code.RewriteCall(i, word, googleCalls[word]...)
	case googleCallsWithUnit[word] != nil && code.Is(end-2, ",") && code.Is(end-1, timeUnits...):
		pieces := slices.Clone(googleCallsWithUnit[word])
		pieces[0] = fmt.Sprintf(pieces[0], code[end-1].Text)
		code.RewriteCall(i, word, pieces...)
		code.Replace(end-1, "")
	case googleVariadics[word][0] != "":
		pieces := []string{googleVariadics[word][0]}
		for range len(code.Arguments(i+1)) - 1 {
			pieces = append(pieces, googleVariadics[word][1])
		}
		code.RewriteCall(i, word, append(pieces, googleVariadics[word][2])...)
	}
}

func completeShortForm(code engine.Code) {
	if code.Is(0, "INSERT", "MERGE") && !code.Is(1, "INTO") {
		code.Replace(0, code[0].Text+" INTO")
	} else if code.Is(0, "DELETE") && !code.Is(1, "FROM") {
		code.Replace(0, "DELETE FROM")
	}
}

// dropTableOptions takes PARTITION BY, CLUSTER BY and OPTIONS out of a CREATE. They change no row.
func dropTableOptions(code engine.Code) {
	as := 0
	for as < len(code) && !code.Is(as, "AS") {
		as = code.Next(as)
	}
	for i, until := 0, 0; i < as && code.Is(0, "CREATE"); i++ {
		if code.Is(i, "PARTITION", "CLUSTER") && code.Is(i+1, "BY") {
			until = as
		} else if code.Is(i, "OPTIONS") && code.Is(i+1, "(") {
			until = max(until, code.Next(i+1))
		}
		if i < until {
			code.Replace(i, "")
		}
	}
}
