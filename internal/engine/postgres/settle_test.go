package postgres

import (
	"strings"
	"testing"

	"medallion-bot/internal/engine"
	"medallion-bot/internal/testrig"
	"medallion-bot/internal/testrig/enginetest"
)

var theTask = engine.SessionOptions{Job: "suite", Run: "1", Task: "check"} // as enginetest.Connect has it

func TestSettle(t *testing.T) {
	dsn := testrig.Postgres(t)
	admin := enginetest.Connect(t, enginetest.Open(t, &Settings{DSN: dsn}))
	admin.Do("CREATE USER bot PASSWORD 'plum'", "CREATE TABLE unseen (n int)", "GRANT ALL ON unseen TO bot")
	// The server is not to notice by itself that a client has gone.
	dsn = "postgres://bot:plum" + dsn[strings.LastIndex(dsn, "@"):] + "&" + clientCheck + "=0"
	open := func(instance string) engine.Engine {
		e := (&Settings{DSN: dsn}).Open(engine.Environment{Instance: instance})
		t.Cleanup(func() { _ = e.Close() })
		return e
	}
	settle := func(e engine.Engine, task engine.SessionOptions, writers string) {
		t.Helper()
		if err := e.Settle(t.Context(), task); err != nil {
			t.Fatal(err)
		}
		admin.Want("SELECT count(*) FROM pg_locks WHERE relation = 'unseen'::regclass", writers)
	}
	ours := open("ours")
	const insert = "INSERT INTO unseen SELECT 1 FROM pg_sleep(120)"

	// A killed process, whose statement is in the second case longer than the server shows.
	for _, sql := range []string{insert, insert + " WHERE 'x' <> '" + strings.Repeat("long ", 1000) + "'"} {
		killDuring(t, admin, dsn, sql)
		settle(open("another bot"), theTask, "1")
		settle(ours, engine.SessionOptions{Job: "suite", Run: "2", Task: "check"}, "1")
		settle(ours, theTask, "0")
	}

	// An earlier process whose links were cut, so that the server still holds them: one in a transaction,
	// and one that could yet receive a statement.
	earlier := open("ours")
	inTransaction, unused, stranger := enginetest.Connect(t, earlier), enginetest.Connect(t, earlier), enginetest.Connect(t, open("another bot"))
	inTransaction.Do("BEGIN", "INSERT INTO unseen VALUES (1)")
	stranger.Do("BEGIN", "INSERT INTO unseen VALUES (2)")
	neighbour, err := ours.Session(t.Context(), engine.SessionOptions{Job: "other"})
	if err != nil {
		t.Fatal(err)
	}
	defer neighbour.Close()
	settle(ours, theTask, "1")
	inTransaction.Fails("COMMIT", engine.OutcomeUnknown)
	unused.Fails("INSERT INTO unseen VALUES (3)", engine.OutcomeUnknown)
	stranger.Do("COMMIT")
	if _, err := neighbour.Exec(t.Context(), engine.Statement{SQL: "SELECT 1"}); err != nil {
		t.Errorf("another task's session was ended: %v", err)
	}

	// This process loses its link while the statement runs.
	s := enginetest.Connect(t, ours)
	socket, outcome := s.Session.(*session).conn.Conn(), make(chan error)
	go func() {
		const deafToCancel = "DO $$ BEGIN LOOP BEGIN " + insert + "; EXCEPTION WHEN query_canceled THEN END; END LOOP; END $$"
		_, err := s.Exec(t.Context(), engine.Statement{SQL: deafToCancel})
		outcome <- err
	}()
	admin.Do(untilAsleep("INTO unseen"))
	_ = socket.Close()
	enginetest.WantClass(t, <-outcome, engine.OutcomeUnknown)
	settle(ours, theTask, "0")
	admin.Want("SELECT n FROM unseen", "2")
}
