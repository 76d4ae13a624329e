package postgres

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"io/fs"
	"maps"
	"net"
	"regexp"
	"strings"
	"syscall"
	"time"

	"github.com/jackc/pgx/v5/pgconn"

	"medallion-bot/internal/engine"
)

const (
	connectTimeout = 10 * time.Second
	// clientCheck makes the server end a statement whose client has gone.
	clientCheck = "client_connection_check_interval"
)

// connect sends its settings at start-up, which makes them what DISCARD ALL goes back to.
func connect(ctx context.Context, dsn string) (*pgconn.PgConn, error) {
	config, err := pgconn.ParseConfig(dsn)
	if unreadable := new(fs.PathError); errors.As(err, &unreadable) {
		return nil, engine.Errorf(engine.SQLError, "a file named in the dsn cannot be read: %v", unreadable.Err)
	}
	if err != nil {
		return nil, engine.Errorf(engine.SQLError, "the dsn is not a valid connection string; in a URL, percent-encode the password")
	}
	config.ConnectTimeout = cmp.Or(config.ConnectTimeout, connectTimeout)
	params := map[string]string{"application_name": "medallion-bot", "timezone": "UTC", clientCheck: "1000"}
	for name, value := range config.RuntimeParams {
		params[strings.ToLower(name)] = value
	}
	// Literals are written, and output is read, on these terms.
	maps.Copy(params, map[string]string{"client_encoding": "UTF8", "standard_conforming_strings": "on", "datestyle": "ISO"})
	config.RuntimeParams = params

	conn, err := pgconn.ConnectConfig(ctx, config)
	if refusal := new(pgconn.PgError); errors.As(err, &refusal) && strings.Contains(refusal.Message, clientCheck) {
		delete(params, clientCheck) // before version 14, on Windows, or behind a pooler
		conn, err = pgconn.ConnectConfig(ctx, config)
	}
	if err != nil {
		if ctx.Err() != nil {
			return nil, engine.StoppedError()
		}
		return nil, connectError(err)
	}
	return conn, nil
}

var quoted = regexp.MustCompile(`\s*"[^"]*"`)

// connectError names the cause alone. A password with a stray @ or space is read as a host, user
// or database, so none of those is safe to repeat.
func connectError(err error) *engine.Error {
	const prefix = "cannot connect to PostgreSQL: "
	var (
		refusal     *pgconn.PgError
		certificate *tls.CertificateVerificationError
	)
	switch {
	case errors.As(err, &refusal):
		failure := engine.Errorf(classOf(refusal.Code), prefix+"%s", quoted.ReplaceAllString(refusal.Message, ""))
		if failure.Code = refusal.Code; strings.HasPrefix(refusal.Code, "08") || strings.HasPrefix(refusal.Code, "57") {
			failure.Class = engine.Transient
		}
		return failure
	case errors.As(err, &certificate):
		return engine.Errorf(engine.SQLError, prefix+"its TLS certificate is not trusted, or is for another host")
	case strings.Contains(err.Error(), "server refused TLS"):
		return engine.Errorf(engine.SQLError, prefix+"the server does not offer TLS")
	}
	failure := engine.Errorf(engine.Transient, prefix+"%s", networkCause(err))
	failure.Code = "08001"
	return failure
}

func networkCause(err error) string {
	var (
		lookup  *net.DNSError
		errno   syscall.Errno
		network net.Error
	)
	switch {
	case errors.As(err, &lookup):
		return "the host name does not resolve"
	case errors.As(err, &errno):
		return errno.Error()
	case errors.As(err, &network) && network.Timeout():
		return "no answer in time"
	default:
		return "the connection was closed"
	}
}
