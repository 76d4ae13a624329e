package postgres

import (
	"context"
	"fmt"
	"time"

	"medallion-bot/internal/engine"
)

const (
	settleTimeout = time.Minute
	settlePause   = 10 * time.Millisecond

	// A backend with no mark may be one of ours if the server does not track statements.
	markedBackends = `SET ROLE NONE;
		SELECT pid, state, mark[1], mark[2] FROM pg_catalog.pg_stat_activity, pg_catalog.regexp_match(query, 'bot=%s:(\w+):([\w-]+) \*/') AS mark
		WHERE datname = pg_catalog.current_database() AND backend_type = 'client backend' AND pid <> pg_catalog.pg_backend_pid()
		AND (mark IS NOT NULL OR state = 'disabled' AND usename = session_user AND application_name = pg_catalog.current_setting('application_name'))`
	// It looks at the mark again, since the backend may have ended and another been given its number.
	terminate = `SELECT pg_catalog.pg_terminate_backend(pid) FROM pg_catalog.pg_stat_activity WHERE pid = %s AND query LIKE '%%:%s:%s */%%'`
)

func (p *pool) Settle(ctx context.Context, options engine.SessionOptions) error {
	s, err := p.session(ctx, engine.SessionOptions{})
	if err != nil {
		return err
	}
	defer s.Close()
	task := digest(options.Job, options.Run, options.Task)
	for deadline := time.Now().Add(settleTimeout); time.Now().Before(deadline); time.Sleep(settlePause) {
		if found, err := s.terminate(ctx, task); err != nil || !found {
			return err
		}
	}
	return engine.Errorf(engine.Transient, "PostgreSQL has not ended the task's earlier statement, a minute after being told to")
}

// terminate tells each backend to end that runs a statement of the task, or may yet be sent one.
func (s *session) terminate(ctx context.Context, task string) (found bool, err error) {
	backends, err := s.ask(ctx, fmt.Sprintf(markedBackends, s.pool.owner))
	if err != nil {
		return false, err
	}
	for _, backend := range backends {
		pid, state, conn, lastTask := backend[0], backend[1], backend[2], backend[3]
		_, held := s.pool.held.Load(conn)
		switch {
		case state == "disabled":
			return false, engine.Errorf(engine.SQLError, "cannot tell whether the task's earlier statement still runs: turn on track_activities")
		case held && lastTask == task && state != "idle", !held && (lastTask == task || lastTask == noTask):
			if _, err := s.ask(ctx, fmt.Sprintf(terminate, pid, conn, lastTask)); err != nil {
				return false, err
			}
			found = true
		}
	}
	return found, nil
}
