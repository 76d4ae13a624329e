package engine

import (
	"encoding/hex"
	"encoding/json"
	"strconv"
	"time"

	"medallion-bot/internal/sqltext"
)

// These functions give every engine's output one spelling.

// Text returns s as valid UTF-8.
func Text(s string) sqltext.Value { return sqltext.TextValue(validText(s)) }

// Number keeps an engine's digits. What JSON has no number for (NaN, Infinity) is text.
func Number(digits string) sqltext.Value {
	if digits == "" || digits[0] != '-' && (digits[0] < '0' || digits[0] > '9') || !json.Valid([]byte(digits)) {
		return Text(digits)
	}
	return sqltext.Value{Kind: sqltext.Number, Raw: digits}
}

// Float returns the shortest number that reads back as f, or NaN, Infinity or -Infinity as text.
func Float[F float32 | float64](f F) sqltext.Value {
	if digits, err := json.Marshal(f); err == nil {
		return sqltext.Value{Kind: sqltext.Number, Raw: string(digits)}
	}
	switch spelling := strconv.FormatFloat(float64(f), 'g', -1, 64); spelling {
	case "+Inf":
		return Text("Infinity")
	case "-Inf":
		return Text("-Infinity")
	default:
		return Text(spelling)
	}
}

// Date returns YYYY-MM-DD.
func Date(t time.Time) sqltext.Value { return sqltext.TextValue(t.Format(time.DateOnly)) }

// Timestamp returns RFC 3339 in UTC. A timestamp with no zone is taken to be in UTC.
func Timestamp(t time.Time) sqltext.Value { return sqltext.TextValue(t.UTC().Format(time.RFC3339Nano)) }

// Blob returns hex digits.
func Blob(b []byte) sqltext.Value { return sqltext.TextValue(hex.EncodeToString(b)) }
