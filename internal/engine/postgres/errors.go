package postgres

import (
	"errors"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"

	"medallion-bot/internal/engine"
)

const queryCancelled = "57014"

// attempt is what is known of a failed statement besides its error.
type attempt struct {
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
	failure.Code = refusal.Code
	return failure
}

func classOf(sqlState string) engine.Class {
	switch sqlState {
	case "40001", "40P01", "55P03", "53300": // serialization, deadlock, lock timeout, too many connections
		return engine.Transient
	default:
		return engine.SQLError
	}
}

// describe puts the detail in quotes of its own. It holds bare values ("Key (id)=(5) already exists"),
// and only what is quoted gets masked for readers who may not see them.
func describe(err *pgconn.PgError) string {
	text := err.Message
	if err.Detail != "" {
		text += "\nDetail: \"" + strings.NewReplacer(`"`, "”", "'", "’", "\n", " ").Replace(err.Detail) + `"`
	}
	if err.Hint != "" {
		text += "\nHint: " + err.Hint
	}
	return text
}
