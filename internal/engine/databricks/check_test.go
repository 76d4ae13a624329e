package databricks

import (
	"errors"
	"testing"

	"medallion-bot/internal/engine"
	"medallion-bot/internal/testrig/enginetest"
)

func checkerOf(t *testing.T, settings *Settings) engine.Checker {
	session, err := enginetest.Open(t, settings).Session(t.Context(), engine.SessionOptions{})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(session.Close)
	return session.(engine.Checker)
}

func TestCheckPassesOverWhatExplainWouldRun(t *testing.T) {
	refusing := &canned{states: []int32{failed}, sqlState: "42601", message: "[PARSE_SYNTAX_ERROR] Syntax error at or near 'x'. SQLSTATE: 42601 (line 2, pos 7)"}
	checker := checkerOf(t, &Settings{Host: refusing.serve(t), HTTPPath: httpPath, Token: accessToken})
	for sql, sent := range map[string]bool{"SELECT *\nFORM x": true, "CALL p()": false, "EXECUTE IMMEDIATE 'x'": false, "BEGIN SELECT 1; END": false} {
		err := checker.Check(t.Context(), sql)
		if flaw, ok := errors.AsType[*engine.Flaw](err); ok != sent || ok && (!flaw.Syntax || flaw.Line != 2) {
			t.Errorf("%s gave %#v", sql, err)
		}
	}
}

func TestCheckOnSpark(t *testing.T) {
	checker := checkerOf(t, rigSettings(t))
	// In order: the table is not there to read, since checking did not create it.
	for _, c := range []struct{ sql, want string }{
		{"SELECT assert_true(false, 'it ran')", ""},
		{"CREATE TABLE spark_catalog.default.only_checked AS SELECT 1 AS id", ""},
		{"SELECT * FROM spark_catalog.default.only_checked", "name"},
		{"SELECT nothing FROM range(1)", "name"},
		{"SELEC * FORM x", "syntax"},
	} {
		err, got := checker.Check(t.Context(), c.sql), ""
		if flaw, ok := errors.AsType[*engine.Flaw](err); ok {
			got = map[bool]string{true: "syntax", false: "name"}[flaw.Syntax]
		} else if err != nil {
			t.Fatal(err)
		}
		if t.Logf("%#v", err); got != c.want {
			t.Errorf("%s gave %q, want %q", c.sql, got, c.want)
		}
	}
}
