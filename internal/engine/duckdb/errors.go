package duckdb

import (
	"context"
	"strings"

	"medallion-bot/internal/engine"
)

// sqlStates gives DuckDB's kinds of error, which have no SQLSTATE, that of their class.
var sqlStates = map[string]string{
	"Parser Error":             "42601",
	"Binder Error":             "42000",
	"Catalog Error":            "42000",
	"Conversion Error":         "22018",
	"Out of Range Error":       "22003",
	"Invalid Input Error":      "22000",
	"Constraint Error":         "23000",
	"TransactionContext Error": "25000",
	"Not implemented Error":    "0A000",
	"Out of Memory Error":      "53200",
	"IO Error":                 "58030",
}

// classify reads an error of the form "KIND: text".
func classify(ctx context.Context, message string) *engine.Error {
	kind, text, ok := strings.Cut(message, ": ")
	if !ok || !strings.HasSuffix(kind, "Error") {
		failure := engine.Errorf(engine.SQLError, "%s", message)
		failure.Opaque = true
		return failure
	}
	failure := engine.Errorf(engine.SQLError, "%s", text)
	failure.Kind, failure.Code = kind, sqlStates[kind]
	switch kind {
	case "INTERRUPT Error":
		if ctx.Err() != nil {
			return engine.StoppedError()
		}
	case "Invalid Input Error":
		if rule, ok := strings.CutPrefix(text, "Assertion: "); ok {
			return engine.RuleError(rule)
		}
		if text == "Assertion failed" {
			return engine.RuleError(engine.DefaultRuleMessage)
		}
		if strings.HasPrefix(text, "Division by zero") {
			// DuckDB goes on to advise hiding the error, which would let a rule pass on bad data.
			failure.Message, _, _ = strings.Cut(failure.Message, ". Use TRY")
			failure.Code = "22012"
		}
	case "TransactionContext Error":
		if strings.Contains(strings.ToLower(text), "conflict") {
			failure.Class, failure.Code = engine.Transient, "40001"
		}
	case "FATAL Error": // such as a checkpoint that fails after the commit
		if !strings.Contains(text, "has been invalidated") {
			failure.Class = engine.OutcomeUnknown
		}
	}
	return failure
}
