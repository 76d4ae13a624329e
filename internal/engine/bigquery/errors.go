package bigquery

import (
	"context"
	"strings"

	bq "google.golang.org/api/bigquery/v2"

	"medallion-bot/internal/engine"
)

// BigQuery has no SQLSTATEs. An error is given the usual one for its kind, which decides who may read its text.
const (
	badCredentials = "28000"
	badData        = "22000"
	badStatement   = "42000"
	syntaxError    = "42601"
	writeConflict  = "40001"
	overLimit      = "53000"
	unavailable    = "57000"
)

// invalidQuery is the reason for a fault of syntax, names or types, and also for one in the data.
const invalidQuery = "invalidQuery"

var codeOfReason = map[string]string{
	"notFound": "42P01", "duplicate": "42P07", "accessDenied": "42501", "accessNotConfigured": "42501", "billingNotEnabled": "42501", "blocked": "42501",
	"notImplemented": "0A000", "resourceInUse": "55006", "stopped": "57014", "timeout": "57014",
	"quotaExceeded": overLimit, "resourcesExceeded": overLimit, "responseTooLarge": overLimit, "billingTierLimitExceeded": overLimit,
	"bytesBilledLimitExceeded": overLimit, "rateLimitExceeded": overLimit, "jobRateLimitExceeded": overLimit,
	"backendError": unavailable, "internalError": unavailable, "jobBackendError": unavailable, "jobInternalError": unavailable, "tableUnavailable": unavailable,
}

// codeOfText goes by how a message starts.
var codeOfText = [][2]string{
	{"Syntax error", syntaxError}, {"Unrecognized name", "42703"}, {"Function not found", "42883"}, {"No matching signature", "42883"},
	{"division by zero", "22012"}, {"Could not cast literal", "22018"}, {"Required field", "23502"},
	{"Scalar subquery produced more than one", "21000"}, {"UPDATE/MERGE must match at most one", "21000"},
	{"Could not serialize access", writeConflict}, {"Transaction is aborted due to concurrent update", writeConflict},
}

func isRateLimit(refusal *bq.ErrorProto) bool {
	return refusal.Reason == "rateLimitExceeded" || refusal.Reason == "jobRateLimitExceeded"
}

// readError takes any text that its reason does not vouch for to quote data: ERROR() can raise a text of any form.
func readError(refusal *bq.ErrorProto) *engine.Error {
	text := strings.TrimPrefix(refusal.Message, "Query error: ") // as a script has it
	if message, isRule := ruleMessage(text); isRule {
		return engine.RuleError(message)
	}
	failure := engine.Errorf(engine.SQLError, "%s", text)
	if failure.Code = codeOfReason[refusal.Reason]; failure.Code == "" {
		failure.Code, failure.Opaque = badData, true
		for _, known := range codeOfText {
			if strings.HasPrefix(text, known[0]) {
				failure.Code = known[1]
			}
		}
	}
	if failure.Code == unavailable || failure.Code == writeConflict || isRateLimit(refusal) {
		failure.Class = engine.Transient
	}
	return failure
}

// beforeRunning marks an error that BigQuery gives without reading a row.
func beforeRunning(failure *engine.Error) *engine.Error {
	if failure.Opaque = false; failure.Code == badData {
		failure.Code = badStatement
	}
	return failure
}

// explain gives the error of a job that failed.
func (s *session) explain(ctx context.Context, st statement, refusal *bq.ErrorProto) *engine.Error {
	failure := readError(refusal)
	stopped := ctx.Err() != nil && (refusal.Reason == "stopped" || isRateLimit(refusal))
	switch {
	case st.several && (stopped || failure.Class == engine.Transient):
		return &engine.Error{Class: engine.OutcomeUnknown, Code: failure.Code, Opaque: failure.Opaque,
			Message: "the script ended midway, and its earlier statements may have committed: " + failure.Message}
	case stopped:
		return engine.StoppedError()
	case failure.Code == writeConflict:
		failure.Opaque = st.Raises
	case failure.Opaque: // the same error from a dry run shows that it is about the statement, and not its rows
		if _, t := s.dryRun(ctx, st); t != nil && t.refusal != nil && readError(t.refusal).Message == failure.Message {
			return beforeRunning(failure)
		}
	}
	return failure
}

// A rule becomes ERROR(), with its message between two marks.
const (
	beforeCondition = "IF("
	beforeMessage   = ", NULL, ERROR(CONCAT('" + engine.RuleOpens + "', IFNULL(CAST("
	afterMessage    = " AS STRING), '" + engine.DefaultRuleMessage + "'), '" + engine.RuleCloses + "')))"
)

// ruleMessage allows for a long message that has been cut short.
func ruleMessage(text string) (message string, isRule bool) {
	before, message, opened := strings.Cut(text, engine.RuleOpens)
	if end := strings.LastIndex(message, engine.RuleCloses); end >= 0 {
		return message[:end], !strings.HasPrefix(before, "Bad ") && !strings.HasPrefix(before, "Invalid ") // as a cast quotes a value
	}
	return message, opened && before == ""
}
