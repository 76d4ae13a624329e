// Package sqltext is the one SQL lexer and what rests on it: {{ }}, literals and table names.
package sqltext

import (
	"encoding/json"
	"errors"
	"regexp"
	"strconv"
)

// Kind is how a Value is written in SQL and in JSON. Dates and timestamps are Text.
type Kind uint8

const (
	Null Kind = iota
	Text
	Number
	Bool
)

// Value is a parameter or an output column. It keeps its spelling, so no digit is ever lost.
// The zero Value is NULL.
type Value struct {
	Kind Kind
	Raw  string
}

// Values holds parameters, or the columns of one row, by name.
type Values map[string]Value

var plainNumber = regexp.MustCompile(`^-?(0|[1-9][0-9]*)(\.[0-9]+)?$`)

// TextValue returns s as text.
func TextValue(s string) Value { return Value{Text, s} }

// IntValue returns n as a number.
func IntValue(n int64) Value { return Value{Number, strconv.FormatInt(n, 10)} }

// BoolValue returns b as a boolean.
func BoolValue(b bool) Value { return Value{Bool, strconv.FormatBool(b)} }

// Typed reads what a person typed: a number if it is a plain one (42, -1.5), else text (0042, 1e3).
func Typed(s string) Value {
	if plainNumber.MatchString(s) {
		return Value{Number, s}
	}
	return Value{Text, s}
}

// String is the value as shown to people.
func (v Value) String() string {
	if v.Kind == Null {
		return "NULL"
	}
	return v.Raw
}

// MarshalJSON writes numbers with every digit.
func (v Value) MarshalJSON() ([]byte, error) {
	switch v.Kind {
	case Null:
		return []byte("null"), nil
	case Text:
		return json.Marshal(v.Raw)
	case Number, Bool:
	}
	return []byte(v.Raw), nil
}

// UnmarshalJSON keeps the JSON type, and refuses lists and objects.
func (v *Value) UnmarshalJSON(data []byte) error {
	switch data[0] {
	case 'n':
		*v = Value{}
	case 't', 'f':
		*v = Value{Bool, string(data)}
	case '"':
		v.Kind = Text
		return json.Unmarshal(data, &v.Raw)
	case '[', '{':
		return errors.New("a value must be text, a number, true, false or null")
	default:
		*v = Value{Number, string(data)}
	}
	return nil
}
