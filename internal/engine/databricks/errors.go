package databricks

import (
	"errors"
	"regexp"
	"strings"

	dbsqlerr "github.com/databricks/databricks-sql-go/errors"

	"medallion-bot/internal/engine"
)

var (
	// The driver tells how a statement ended only in its message.
	endState = regexp.MustCompile(`^[^\[]*?unexpected operation state (\w+)_STATE`)
	// A message reads "[KIND] text SQLSTATE: 42P01", perhaps after a Java class and before a position or a stack.
	errorKind  = regexp.MustCompile(`^(?:[\w.]+: |Error running query: )*\[([A-Z][A-Z0-9_.]+)\] `)
	errorState = regexp.MustCompile(`(?s)^(.*)\sSQLSTATE: ([0-9A-Z]{5})(.*)$`)
)

// classify is for a failure to submit or poll. accepted says that the warehouse gave the statement an id.
func (l *link) classify(err error, accepted bool) *engine.Error {
	stopped := l.task.Err() != nil
	if l.failure != nil {
		if stopped && l.failure.Class == engine.Transient {
			return engine.StoppedError()
		}
		if l.contact.Err() != nil {
			return errUnconfirmedCancel()
		}
		return l.failure
	}
	message, state := rootCause(err), ""
	if match := endState.FindStringSubmatch(err.Error()); match != nil {
		state = match[1]
	}
	failure := readError(message)
	if ended := dbsqlerr.DBExecutionError(nil); errors.As(err, &ended) && ended.SqlState() != "" {
		failure = withState(failure, ended.SqlState())
	}
	switch {
	case failure.Class == engine.RuleFailed:
		return failure
	case stopped && (state == "CANCELED" || state == "ERROR" && failure.Code == "HY008"):
		return engine.StoppedError()
	case state == "CANCELED":
		return engine.Errorf(engine.SQLError, "the statement was cancelled in the warehouse")
	case state == "TIMEDOUT":
		return engine.Errorf(engine.SQLError, "the statement reached the warehouse's own time limit")
	case state == "ERROR", state == "" && failure.Kind != "":
		return failure
	case !accepted && (strings.Contains(message, "Invalid SessionHandle") || message == "thrift: invalid handle"):
		return engine.Errorf(engine.Transient, "the Databricks session has expired, so the statement was not run")
	case !accepted && !errors.Is(err, dbsqlerr.RequestError):
		return failure
	default:
		return engine.Errorf(engine.OutcomeUnknown, "Databricks lost track of the statement: %s", strings.TrimSpace(state+" "+message))
	}
}

func errUnconfirmedCancel() *engine.Error {
	return engine.Errorf(engine.OutcomeUnknown, "Databricks did not confirm that the statement was cancelled")
}

// classifyReading is for a failure to read the rows of a statement that has finished.
func (l *link) classifyReading(err error, onlyReads bool) *engine.Error {
	failure := readError(rootCause(err))
	switch {
	case l.failure == nil && failure.Kind != "":
		return failure
	case onlyReads && l.task.Err() != nil:
		return engine.StoppedError()
	case l.failure != nil:
		failure = l.failure
	}
	class := engine.OutcomeUnknown
	if onlyReads {
		class = engine.Transient
	}
	unread := engine.Errorf(class, "the result could not be read to its end: %s", failure.Message)
	unread.Opaque = failure.Opaque
	return unread
}

func readError(message string) *engine.Error {
	message, _, _ = strings.Cut(message, "\n\tat ")
	kind, state := "", ""
	for match := errorKind.FindStringSubmatch(message); match != nil && (kind == "" || kind == match[1]); match = errorKind.FindStringSubmatch(message) {
		kind, message = match[1], message[len(match[0]):] // Spark gives the kind twice
	}
	position := ""
	if match := errorState.FindStringSubmatch(message); match != nil {
		message, state, position = match[1], match[2], match[3]
	}
	if kind == "USER_RAISED_EXCEPTION" {
		return engine.RuleError(message)
	}
	// What follows the first line is the statement or its plan.
	position, _, _ = strings.Cut(position, "\n")
	failure := engine.Errorf(engine.SQLError, "%s", message+strings.TrimRight(strings.TrimPrefix(position, ";"), "; "))
	failure.Kind, failure.Opaque = kind, kind == ""
	if strings.HasPrefix(kind, "DELTA_CONCURRENT_") {
		failure.Class = engine.Transient
	}
	return withState(failure, state)
}

func withState(failure *engine.Error, sqlState string) *engine.Error {
	switch {
	case failure.Class == engine.RuleFailed:
		return failure
	case sqlState == "P0001":
		return engine.RuleError(failure.Message)
	case sqlState == "2D521", sqlState == "40001": // a write conflict, rolled back
		failure.Class = engine.Transient
	}
	failure.Code = sqlState
	return failure
}
