package duckdb

import (
	"strings"

	"medallion-bot/internal/engine"
	"medallion-bot/internal/engine/bulk"
)

// columnTypeOf is the type that holds each kind exactly, as DESCRIBE spells it.
var columnTypeOf = bulk.ColumnTypes{
	bulk.Bool: "BOOLEAN", bulk.Int16: "SMALLINT", bulk.Int32: "INTEGER", bulk.Int64: "BIGINT", bulk.Float32: "FLOAT", bulk.Float64: "DOUBLE",
	bulk.Decimal: "DECIMAL(%d,%d)", bulk.Text: "VARCHAR", bulk.Bytes: "BLOB", bulk.JSON: "JSON", bulk.UUID: "UUID",
	bulk.Date: "DATE", bulk.Time: "TIME", bulk.Timestamp: "TIMESTAMP", bulk.TimestampTZ: "TIMESTAMP WITH TIME ZONE",
}

// readAs gives the neutral type of those that no kind matches exactly.
var readAs = map[string]bulk.Type{
	"TINYINT": {Kind: bulk.Int16}, "UTINYINT": {Kind: bulk.Int16}, "USMALLINT": {Kind: bulk.Int32}, "UINTEGER": {Kind: bulk.Int64},
	"UBIGINT": bulk.DecimalType(20, 0), "HUGEINT": bulk.DecimalType(38, 0), "UHUGEINT": bulk.DecimalType(39, 0), "BIGNUM": {Kind: bulk.Numeric},
	"TIMESTAMP_S": {Kind: bulk.Timestamp}, "TIMESTAMP_MS": {Kind: bulk.Timestamp}, "TIMESTAMP_NS": {Kind: bulk.Timestamp},
	"TIMESTAMPTZ_NS": {Kind: bulk.TimestampTZ}, "TIME_NS": {Kind: bulk.Time}, "VARIANT": {Kind: bulk.JSON},
}

func (flavour) ColumnType(t bulk.Type) string { return columnTypeOf.Of(t) }

func (flavour) LoadType(declared string) (bulk.Type, bool) { return columnTypeOf.Neutral(declared) }

func (f flavour) LoadStage(spare, definitions string) engine.Stage {
	table := f.Stage(spare, "").Table
	return engine.Stage{Table: table, Create: "CREATE OR REPLACE TEMPORARY TABLE " + table + " (" + definitions + ")"}
}

func (flavour) LoadsInTransaction() bool { return true }

func (flavour) Limits() bulk.Limits {
	return bulk.Limits{FirstYear: -290307, LastYear: 294246, Infinity: true, EndOfDay: true, NUL: true}
}

func neutralType(declared string) bulk.Type {
	if t, ok := columnTypeOf.Neutral(declared); ok {
		return t
	}
	if t, ok := readAs[declared]; ok {
		return t
	}
	if family, _, _ := strings.Cut(declared, "("); strings.HasSuffix(declared, "]") || family == "STRUCT" || family == "MAP" || family == "UNION" {
		return bulk.Type{Kind: bulk.JSON}
	}
	return bulk.Type{Kind: bulk.Text}
}
