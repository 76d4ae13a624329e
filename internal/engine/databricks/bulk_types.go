package databricks

import (
	"strings"

	"medallion-bot/internal/engine"
	"medallion-bot/internal/engine/bulk"
)

// columnTypeOf is the type that holds each kind exactly, as DESCRIBE spells it. The other kinds are kept as strings.
var columnTypeOf = bulk.ColumnTypes{
	bulk.Bool: "boolean", bulk.Int16: "smallint", bulk.Int32: "int", bulk.Int64: "bigint", bulk.Float32: "float", bulk.Float64: "double",
	bulk.Decimal: "decimal(%d,%d)", bulk.Text: "string", bulk.Bytes: "binary", bulk.Date: "date",
	bulk.Timestamp: "timestamp_ntz", bulk.TimestampTZ: "timestamp",
}

func (flavour) ColumnType(t bulk.Type) string { return columnTypeOf.Of(t) }

func (flavour) LoadType(declared string) (bulk.Type, bool) { return columnTypeOf.Neutral(declared) }

func (f flavour) LoadStage(spare, definitions string) engine.Stage {
	stage := f.Stage(spare, "")
	stage.Create = "CREATE OR REPLACE TABLE " + spare + " (" + definitions + ")"
	return stage
}

func (flavour) LoadsInTransaction() bool { return false }

func (flavour) Limits() bulk.Limits {
	return bulk.Limits{FirstYear: 1, LastYear: 9999, EndOfDay: true, NUL: true}
}

func (f flavour) CannotLoad() string {
	if f.staging != "" {
		return ""
	}
	return `A pipeline loads Databricks through a volume. Give this datasource "staging" in bot.yaml, such as /Volumes/CATALOG/SCHEMA/VOLUME.`
}

func neutralType(declared string) bulk.Type {
	switch t, ok := columnTypeOf.Neutral(declared); {
	case ok:
		return t
	case declared == "tinyint":
		return bulk.Type{Kind: bulk.Int16}
	case declared == "variant", strings.HasSuffix(declared, ">"):
		return bulk.Type{Kind: bulk.JSON}
	}
	return bulk.Type{Kind: bulk.Text}
}
