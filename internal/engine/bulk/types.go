package bulk

import (
	"cmp"
	"fmt"
	"math"
	"strings"
)

// Kind is a neutral type. An engine reads a list, struct or map as JSON, and any other type that is not here as Text, in its own spelling.
type Kind uint8

// Each comment says which part of a Vector holds the values, and how.
const (
	Bool        Kind = iota + 1 // Ints: 0 or 1
	Int16                       // Ints
	Int32                       // Ints
	Int64                       // Ints
	Float32                     // Floats
	Float64                     // Floats
	Decimal                     // Decimals: the number times 10^Scale
	Numeric                     // Data: a decimal of any size, as in -12.50, or NaN, Infinity or -Infinity
	Text                        // Data: valid UTF-8
	Bytes                       // Data
	JSON                        // Data: a valid document
	UUID                        // Data: 36 characters, in lower case
	Date                        // Ints: days since 1970, in the Gregorian calendar
	Time                        // Ints: microseconds since midnight
	Timestamp                   // Ints: microseconds since 1970, on a clock with no zone
	TimestampTZ                 // Ints: microseconds since 1970 in UTC
)

// A Date, Timestamp or TimestampTZ that is later or earlier than all others.
const (
	Infinity      = math.MaxInt64
	MinusInfinity = math.MinInt64
)

const (
	MaxPrecision = 38 // of a Decimal
	MicrosPerDay = 86_400_000_000
	// defaultScale leaves 29 digits before the point, and room to multiply.
	defaultScale = 9
)

// Type is a Kind and its size.
type Type struct {
	Kind Kind
	// Precision is the most digits of a Decimal or Numeric, or the most characters of a Text. It is 0 for a Numeric or Text of any size.
	Precision int
	Scale     int // the digits after the point, from 0 to Precision
}

// DecimalType is a Decimal, or a Numeric if that would be too narrow.
func DecimalType(precision, scale int) Type {
	if precision > MaxPrecision {
		return Type{Numeric, precision, scale}
	}
	return Type{Decimal, precision, scale}
}

// Bounded gives the Decimal that stands in for a Numeric on an engine that has none. Any other type is its own.
func (t Type) Bounded() Type {
	switch {
	case t.Kind != Numeric:
		return t
	case t.Precision == 0:
		return Type{Decimal, MaxPrecision, defaultScale}
	}
	return Type{Decimal, MaxPrecision, min(t.Scale, MaxPrecision)}
}

// ColumnTypes has an engine's type for each kind that it holds exactly. That of Decimal is a format, which takes the precision and the scale.
type ColumnTypes map[Kind]string

// Of is Flavour.ColumnType.
func (types ColumnTypes) Of(t Type) string {
	if t = t.Bounded(); t.Kind == Decimal {
		return fmt.Sprintf(types[Decimal], t.Precision, t.Scale)
	}
	return cmp.Or(types[t.Kind], types[Text])
}

// Neutral undoes Of. It is false for any other type.
func (types ColumnTypes) Neutral(declared string) (Type, bool) {
	for kind, name := range types {
		if name == declared {
			return Type{Kind: kind}, true
		}
	}
	t := Type{Kind: Decimal}
	_, err := fmt.Sscanf(declared, types[Decimal], &t.Precision, &t.Scale)
	return t, err == nil && strings.HasSuffix(declared, ")")
}

var kindNames = [...]string{Bool: "boolean", Int16: "int16", Int32: "int32", Int64: "int64", Float32: "float32", Float64: "float64",
	Decimal: "decimal", Numeric: "numeric", Text: "text", Bytes: "bytes", JSON: "json", UUID: "uuid",
	Date: "date", Time: "time", Timestamp: "timestamp", TimestampTZ: "timestamptz"}

func (t Type) String() string {
	switch {
	case t.Precision == 0:
		return kindNames[t.Kind]
	case t.Kind == Text:
		return fmt.Sprintf("text(%d)", t.Precision)
	}
	return fmt.Sprintf("%s(%d,%d)", kindNames[t.Kind], t.Precision, t.Scale)
}

func (k Kind) IsInteger() bool { return k >= Int16 && k <= Int64 }
func (k Kind) IsFloat() bool   { return k == Float32 || k == Float64 }

// IsExactNumber reports an integer, a Decimal or a Numeric.
func (k Kind) IsExactNumber() bool { return k.IsInteger() || k == Decimal || k == Numeric }

// HasDate reports a Date, a Timestamp or a TimestampTZ.
func (k Kind) HasDate() bool { return k == Date || k == Timestamp || k == TimestampTZ }

// InData reports whether a Vector holds such values in Data.
func (k Kind) InData() bool { return k >= Numeric && k <= UUID }
