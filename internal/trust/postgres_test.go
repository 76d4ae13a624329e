package trust_test

import (
	"crypto/rand"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"

	"medallion-bot/internal/testrig"
)

// postgres serves all the tests, since a new database costs a small part of what a new server does. It is nil if none is installed.
var postgres *testrig.PostgresServer

func TestMain(m *testing.M) {
	var err error
	if postgres, err = testrig.NewPostgres(); err == nil {
		defer postgres.Close()
	} else if !errors.Is(err, testrig.ErrNoPostgres) {
		panic(err)
	}
	m.Run()
}

// newDatabase returns the keys of a datasource on an empty database.
func newDatabase(t *testing.T) string {
	if postgres == nil {
		testrig.Missing(t, "PostgreSQL", testrig.ErrNoPostgres.Error())
	}
	name := "test_" + strings.ToLower(rand.Text())
	conn, err := pgx.Connect(t.Context(), postgres.DSN)
	if err == nil {
		defer conn.Close(t.Context())
		_, err = conn.Exec(t.Context(), "CREATE DATABASE "+name)
	}
	if err != nil {
		t.Fatal(err)
	}
	return fmt.Sprintf("type: postgres, dsn: %q", strings.Replace(postgres.DSN, "/postgres?", "/"+name+"?", 1))
}
