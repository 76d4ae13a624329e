package bigquery

import (
	"fmt"
	"strconv"
	"strings"

	"medallion-bot/internal/engine"
	"medallion-bot/internal/engine/bulk"
)

var _ bulk.Flavour = flavour{}

// The most digits of a NUMERIC, before and after the point.
const numericWhole, numericScale = 29, 9

var plainTypes = map[string]bulk.Type{
	"BOOLEAN": {Kind: bulk.Bool}, "INT64": {Kind: bulk.Int64}, "FLOAT64": {Kind: bulk.Float64}, "STRING": {Kind: bulk.Text}, "BYTES": {Kind: bulk.Bytes},
	"NUMERIC": bulk.DecimalType(numericWhole+numericScale, numericScale), "BIGNUMERIC": bulk.DecimalType(76, 38), "JSON": {Kind: bulk.JSON},
	"DATE": {Kind: bulk.Date}, "TIME": {Kind: bulk.Time}, "DATETIME": {Kind: bulk.Timestamp}, "TIMESTAMP": {Kind: bulk.TimestampTZ},
}

func (flavour) ColumnType(t bulk.Type) string {
	switch {
	case t.Kind.IsInteger():
		return "INT64"
	case t.Kind.IsFloat():
		return "FLOAT64"
	case t.Kind == bulk.Numeric:
		return "BIGNUMERIC"
	case t.Kind == bulk.Decimal && t.Scale <= numericScale && t.Precision-t.Scale <= numericWhole:
		return fmt.Sprintf("NUMERIC(%d, %d)", t.Precision, t.Scale)
	case t.Kind == bulk.Decimal:
		return fmt.Sprintf("BIGNUMERIC(%d, %d)", t.Precision, t.Scale)
	}
	for name, plain := range plainTypes {
		if plain.Kind == t.Kind {
			return name
		}
	}
	return "STRING"
}

func (flavour) LoadType(declared string) (bulk.Type, bool) {
	name, _, _ := strings.Cut(declared, "(")
	t, known := plainTypes[name]
	if size := typeSize().FindStringSubmatch(declared); size != nil && t.Kind != bulk.Bytes {
		t.Precision, _ = strconv.Atoi(size[1])
		if t.Scale, _ = strconv.Atoi(size[2]); t.Kind != bulk.Text {
			t = bulk.DecimalType(t.Precision, t.Scale)
		}
	}
	return t, known
}

// readType gives BIGNUMERIC no size: one that kept all 38 of its decimals would have no room before the point elsewhere.
func readType(declared string) bulk.Type {
	switch t, known := (flavour{}).LoadType(declared); {
	case declared == "BIGNUMERIC":
		return bulk.Type{Kind: bulk.Numeric}
	case strings.HasPrefix(declared, "ARRAY<"), strings.HasPrefix(declared, "STRUCT<"):
		return bulk.Type{Kind: bulk.JSON}
	case known:
		return t
	}
	return bulk.Type{Kind: bulk.Text}
}

func (f flavour) LoadStage(spare, definitions string) engine.Stage {
	table := f.Standard.Stage(spare, "").Table
	return engine.Stage{Table: sessionDataset + "." + table, Create: "CREATE OR REPLACE TEMPORARY TABLE " + table + " (" + definitions + ")"}
}

func (flavour) LoadsInTransaction() bool { return false }

func (flavour) Limits() bulk.Limits { return bulk.Limits{FirstYear: 1, LastYear: 9999, NUL: true} }
