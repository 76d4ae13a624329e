package duckdb

import (
	"fmt"
	"slices"
	"strings"

	"medallion-bot/internal/engine"
	"medallion-bot/internal/engine/snowsql"
	"medallion-bot/internal/sqltext"
	"medallion-bot/internal/words"
)

// snowflakeCalls has a format for each function by its number of arguments.
var snowflakeCalls = map[string]string{
	"IFF/3": "(CASE WHEN %s THEN %s ELSE %s END)", "NVL/2": "coalesce(%s, %s)", "NVL2/3": "(CASE WHEN (%s) IS NOT NULL THEN %s ELSE %s END)",
	"ZEROIFNULL/1": "coalesce(%s, 0)", "NULLIFZERO/1": "nullif(%s, 0)", "EQUAL_NULL/2": "((%s) IS NOT DISTINCT FROM (%s))",
	"DIV0/2":    "(CASE WHEN (%[2]s) = 0 THEN 0 * (%[1]s) ELSE (%[1]s) / (%[2]s) END)",
	"TO_DATE/1": "CAST(%s AS DATE)", "TO_TIMESTAMP/1": "CAST(%s AS TIMESTAMP)", "TO_TIMESTAMP_NTZ/1": "CAST(%s AS TIMESTAMP)",
	"TO_VARCHAR/1": "CAST(%s AS VARCHAR)", "TO_CHAR/1": "CAST(%s AS VARCHAR)", "TO_NUMBER/1": "CAST(%s AS DECIMAL(38, 0))",
	"TO_NUMBER/3": "CAST(%s AS DECIMAL(%s, %s))", "TRY_TO_NUMBER/1": "TRY_CAST(%s AS DECIMAL(38, 0))", "TRY_TO_NUMBER/3": "TRY_CAST(%s AS DECIMAL(%s, %s))",
	"TRY_TO_DATE/1": "TRY_CAST(%s AS DATE)", "PARSE_JSON/1": "CAST(%s AS JSON)", "REGEXP_LIKE/2": "regexp_full_match(%s, %s)",
	"CURRENT_TIMESTAMP/0": "current_timestamp", "SYSDATE/0": "CAST(current_timestamp AS TIMESTAMP)",
	"DATEDIFF/3": "date_diff(%s, CAST(%s AS TIMESTAMP), CAST(%s AS TIMESTAMP))", "DATE_TRUNC/2": "cast_to_type(date_trunc(%s, %[2]s), %[2]s)",
	"DATEADD/3": "(CAST(%[3]s AS TIMESTAMP) + (%[2]s) * CAST('1 ' || %[1]s AS INTERVAL))",
}

var snowflakeTypes = map[string]string{
	"NUMBER": "DECIMAL", "INT": "BIGINT", "INTEGER": "BIGINT", "SMALLINT": "BIGINT", "TINYINT": "BIGINT", "FLOAT": "DOUBLE", "REAL": "DOUBLE",
	"TIMESTAMP_NTZ": "TIMESTAMP", "TIMESTAMP_LTZ": "TIMESTAMPTZ", "TIMESTAMP_TZ": "TIMESTAMPTZ", "VARIANT": "JSON", "OBJECT": "JSON", "ARRAY": "JSON",
	"DECIMAL": "DECIMAL", "NUMERIC": "DECIMAL",
}

// translateSnowflake edits a Snowflake statement into DuckDB's SQL. docs/snowflake.md lists what it changes.
// It goes backwards, so that a call's arguments are ready before it is.
func translateSnowflake(code engine.Code) {
	code.DropComments()
	for i, token := range slices.Backward(code) {
		switch {
		case token.Kind == sqltext.String:
			code.Replace(i, nativeText(snowsql.Unquote(token.Text)))
		case token.Is(".") && code.Is(i-1, "."):
			code.Replace(i, "public.")
		case token.Kind == sqltext.Word:
			code.Replace(i, strings.ToUpper(token.Text))
			translateSnowflakeWord(code, i)
		}
		if isName(code, i) && !code.Is(i-1, ".", ":") {
			translatePath(code, i)
		}
	}
}

func isName(code engine.Code, i int) bool {
	return i >= 0 && i < len(code) && (code[i].Kind == sqltext.Word || code[i].Kind == sqltext.QuotedName)
}

func translateSnowflakeWord(code engine.Code, i int) {
	switch {
	case code.Is(i, "MINUS"):
		code.Replace(i, "EXCEPT")
	case code.Is(i, "TRANSIENT", "SECURE") && code.Is(i+1, "TABLE", "VIEW"), i == 1 && code.Is(0, "USE") && code.Is(1, "DATABASE", "SCHEMA"):
		code.Replace(i, "")
	case code.Is(i, "COPY") && code.Is(i+1, "GRANTS"):
		code.ReplaceAll(i, i+2, "")
	case code.Is(i, "CLUSTER") && code.Is(i+1, "BY") && code.Is(0, "CREATE"):
		code.ReplaceAll(i, code.Next(i+2), "")
	case i == 0 && code.Is(0, "USE") && code.Is(1, "WAREHOUSE", "ROLE"):
		code.ReplaceAll(0, len(code), "SET VARIABLE _bot_unused = 0")
	case i == 0 && code.Is(1, "OVERWRITE") && code.Is(2, "INTO") && len(code) > 3:
		code.ReplaceAll(0, 2, "WITH _bot_removed AS (DELETE FROM "+code[3:nameEnd(code, 3)].String()+") INSERT")
	case code.Is(i, "CAST", "TRY_CAST") && code.Is(i+1, "("):
		for j := i + 2; j < code.Next(i+1); j = code.Next(j) {
			if code.Is(j, "AS") {
				translateType(code, j+1)
			}
		}
	case code.Is(i-1, "::"), definesColumns(code, i) && isName(code, i-1) && code.Is(i-2, "(", ",", "COLUMN", "ADD", "EXISTS"):
		translateType(code, i)
	case code.Is(i+1, "(") && !code.Is(i-1, "."):
		translateSnowflakeCall(code, i)
	}
}

func nameEnd(code engine.Code, i int) int {
	for i++; code.Is(i, ".") && i+1 < len(code); {
		i += 2
	}
	return i
}

// definesColumns reports whether i is in a CREATE or ALTER, and before any query.
func definesColumns(code engine.Code, i int) bool {
	return code.Is(0, "CREATE", "ALTER") && !code[:i].Has("SELECT")
}

func translateType(code engine.Code, i int) {
	if i >= len(code) {
		return
	}
	switch name := snowflakeTypes[strings.ToUpper(code[i].Text)]; {
	case name == "":
	case name == "DECIMAL" && !code.Is(i+1, "("):
		code.Replace(i, "DECIMAL(38, 0)")
	case name != "DECIMAL" && code.Is(i+1, "("):
		code.ReplaceAll(i, code.Next(i+1), name)
	default:
		code.Replace(i, name)
	}
}

func translateSnowflakeCall(code engine.Code, i int) {
	name, arguments := strings.ToUpper(code[i].Text), code.Arguments(i+1)
	texts := words.Each(arguments, engine.Code.String)
	format := snowflakeCalls[fmt.Sprint(name, "/", len(texts))]
	switch {
	case name == "CONCAT" && len(texts) > 0: // NULL if any part is
		format = "(CAST(%s AS VARCHAR)" + strings.Repeat(" || CAST(%s AS VARCHAR)", len(texts)-1) + ")"
	case (name == "GREATEST" || name == "LEAST") && len(texts) > 0: // and so are these
		format, texts = "(CASE WHEN (%s) IS NOT NULL THEN "+name+"(%s) END)", []string{strings.Join(texts, ") IS NOT NULL AND ("), strings.Join(texts, ", ")}
	case format == "":
		return
	case strings.HasPrefix(name, "DATE") && len(arguments[0]) == 1: // the unit needs no quotes
		unit := strings.ToLower(strings.Trim(arguments[0][0].Text, "'"))
		texts[0] = quoteText(unit)
		isText := len(arguments[len(texts)-1]) == 1 && arguments[len(texts)-1][0].Kind == sqltext.String
		if name == "DATEADD" && !isText && slices.Contains([]string{"day", "week", "month", "quarter", "year"}, strings.TrimSuffix(unit, "s")) {
			format = "cast_to_type(" + format + ", %[3]s)" // a date stays one
		}
	}
	values := make([]any, len(texts))
	for k, text := range texts {
		values[k] = text
	}
	code.ReplaceAll(i, code.Next(i+1), fmt.Sprintf(format, values...))
}

// translatePath reads column:key.key[0] as text, which a cast then makes what it should be.
func translatePath(code engine.Code, i int) {
	colon := nameEnd(code, i)
	if !code.Is(colon, ":") || !isName(code, colon+1) {
		return
	}
	path, end := "$", colon
	for {
		if code.Is(end, ":", ".") && isName(code, end+1) {
			path, end = path+`."`+code[end+1].Unquote()+`"`, end+2
		} else if code.Is(end, "[") && code.Is(end+2, "]") && code[end+1].Kind == sqltext.Numeral {
			path, end = path+"["+code[end+1].Text+"]", end+3
		} else {
			break
		}
	}
	code.ReplaceAll(i, end, "json_extract_string("+code[i:colon].String()+", "+quoteText(path)+")")
}
