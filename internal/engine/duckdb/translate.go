package duckdb

import (
	"strings"

	"medallion-bot/internal/engine"
	"medallion-bot/internal/engine/sparksql"
	"medallion-bot/internal/sqltext"
)

// sparkCalls has the pieces that go before, between and after a function's arguments. A call with more or fewer stays as it is.
var sparkCalls = map[string][]string{
	"date_add":          {"(CAST(", " AS DATE) + CAST(", " AS INTEGER))"},
	"date_sub":          {"(CAST(", " AS DATE) - CAST(", " AS INTEGER))"},
	"datediff":          {"(CAST(", " AS DATE) - CAST(", " AS DATE))"},
	"to_date":           {"CAST(", " AS DATE)"},
	"nvl":               {"coalesce(", ",", ")"},
	"current_timestamp": {"current_timestamp"},
}

// translate edits a Databricks statement into DuckDB's SQL. docs/engines.md lists what it changes.
func translate(code engine.Code) {
	for i, token := range code {
		switch {
		case token.Kind == sqltext.String:
			translateString(code, i)
		case token.Kind == sqltext.QuotedName:
			code.Replace(i, quoteName(token.Unquote()))
		case token.Kind != sqltext.Word:
		// DuckDB matches these stars by position.
		case code.Is(i, "UPDATE") && code.Is(i-1, "THEN") && code.Is(i+1, "SET") && code.Is(i+2, "*"):
			code.Replace(i+1, "BY")
			code.Replace(i+2, " NAME ")
		case code.Is(i, "INSERT") && code.Is(i-1, "THEN") && code.Is(i+1, "*"):
			code.Replace(i+1, " BY NAME ")
		case code.Is(i, "LEFT") && code.Is(i+1, "ANTI", "SEMI") && code.Is(i+2, "JOIN"):
			code.Replace(i, "")
		case code.Is(i, "USING") && code.Is(i+1, "DELTA") && code.Is(0, "CREATE") && !code.Is(i+2, "("):
			code.Replace(i, "")
			code.Replace(i+1, "")
		case code.Is(i, "STRING") && code.Is(i+1, "(") && code.Is(i+2, "UNHEX"):
			code.Replace(i, "decode")
		case code.Is(i+1, "("):
			if name := strings.ToLower(token.Text); sparkCalls[name] != nil {
				code.RewriteCall(i, name, sparkCalls[name]...)
			}
		}
	}
}

// translateString writes a run of adjacent strings, which Databricks joins, as one.
func translateString(code engine.Code, i int) {
	if i > 0 && code[i-1].Kind == sqltext.String {
		return
	}
	var joined strings.Builder
	for j := i; j < len(code) && code[j].Kind == sqltext.String; j++ {
		joined.WriteString(sparksql.Unquote(code[j].Text))
		code.Replace(j, "")
	}
	code.Replace(i, nativeText(joined.String()))
}

func nativeText(text string) string {
	if strings.ContainsRune(text, 0) {
		return " " + nativeDialect.Text(text)
	}
	return quoteText(text)
}
