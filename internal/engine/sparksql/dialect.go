// Package sparksql describes the SQL of Databricks, which the DuckDB adapter also accepts.
package sparksql

import "medallion-bot/internal/sqltext"

// Dialect is how Databricks and Spark write strings and names.
var Dialect = sqltext.Dialect{
	BackslashEscapes: true,
	DoubleQuotedText: true,
	Backticks:        true,
	RawPrefix:        true,
	HexText:          "string(unhex('%s'))", // Spark refuses decode() in a VALUES list
}
