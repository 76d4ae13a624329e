package postgres

import (
	"errors"
	"regexp"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"

	"medallion-bot/internal/engine"
)

const (
	queryCancelled        = "57014"
	syntaxError           = "42601"
	insufficientPrivilege = "42501"
)

// attempt is what is known of a failed statement besides its error.
type attempt struct {
	sql           string
	stopped       bool // its context ended
	lost          bool // so did the connection
	uncommittable bool // it ran in an open transaction, and was not the COMMIT
	procedural    bool // it may have committed along the way
}

func (a attempt) classify(err error) *engine.Error {
	var refusal *pgconn.PgError
	answered := errors.As(err, &refusal)
	if a.lost || !answered {
		cause, code := networkCause(err), "08006"
		if answered {
			cause, code = refusal.Message, refusal.Code
		}
		failure := engine.Errorf(engine.OutcomeUnknown, "the connection to PostgreSQL was lost: %s", cause)
		if failure.Code = code; a.uncommittable {
			failure.Class = engine.Transient
		}
		return failure
	}
	if message, ok := ruleMessage(refusal); ok {
		return engine.RuleError(message)
	}
	if a.stopped && refusal.Code == queryCancelled {
		if a.procedural {
			return engine.Errorf(engine.OutcomeUnknown, "the procedure was stopped, and may have committed part of its work")
		}
		return engine.StoppedError()
	}
	failure := engine.Errorf(classOf(refusal.Code), "%s", describe(refusal))
	failure.Code, failure.Opaque = refusal.Code, !a.raisedOfItsText(refusal)
	return failure
}

// waitingForRow is the one context of an error that names no function and no other server.
var waitingForRow = regexp.MustCompile(`^while [a-z ]+ \(\d+,\d+\) (in|of) relation "[^"]*"$`)

// raisedOfItsText reports whether the server found fault with the statement as it was sent. A function can raise any code with any
// text, and a value that is read as a name (email::regclass) fails under the same code as a name in the statement.
func (a attempt) raisedOfItsText(err *pgconn.PgError) bool {
	switch {
	case err.InternalQuery != "", err.Where != "" && !waitingForRow.MatchString(err.Where):
		return false
	case err.Position > 0:
		return true
	case err.Code == syntaxError:
		return false
	case !slices.Contains([]string{"0A", "3D", "3F", "42"}, err.Code[:min(2, len(err.Code))]), err.Code == insufficientPrivilege:
		return true
	}
	sql := strings.ToLower(a.sql)
	for _, name := range quoted.FindAllString(err.Message, -1) {
		for part := range strings.SplitSeq(strings.ToLower(strings.Trim(name, `" `)), ".") {
			if !strings.Contains(sql, part) {
				return false
			}
		}
	}
	return true
}

func classOf(sqlState string) engine.Class {
	switch sqlState {
	case "40001", "40P01", "55P03", "53300": // serialization, deadlock, lock timeout, too many connections
		return engine.Transient
	default:
		return engine.SQLError
	}
}

func describe(err *pgconn.PgError) string {
	text := err.Message
	if err.Detail != "" {
		text += "\nDetail: " + err.Detail
	}
	if err.Hint != "" {
		text += "\nHint: " + err.Hint
	}
	return text
}
