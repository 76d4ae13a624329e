// Package conformance has the short cases that every engine must pass, in SQL that all of them take.
// The test suites run them on each adapter, and `bot doctor --deep` on a user's own warehouse.
package conformance

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"strings"
	"time"

	"medallion-bot/internal/engine"
	"medallion-bot/internal/sqltext"
	"medallion-bot/internal/words"
)

// tablePrefix begins the name of everything that a case creates.
const tablePrefix = "bot_doctor_"

// Warehouse is where cases run.
type Warehouse struct {
	Settings engine.Settings
	Engine   engine.Engine
	Schema   string // as in a job's SQL

	Patience    time.Duration // for one statement
	CancelAfter time.Duration // how long a statement runs before it is cancelled
	// Counts and MergeCounts fail an engine that gives no row counts, or does not split a MERGE's. A count that is given must always be right.
	Counts, MergeCounts bool
}

// Case is one thing that an engine must do.
type Case struct {
	Name  string
	Holds string // what is so if it passes
	steps func(*trial)
}

// Outcome is how a case went.
type Outcome struct {
	Err      error  // nil if it held
	Unproven string // a sentence about what could not be tried
	Left     error  // names what could not be dropped
}

// Run tries the case on tables of its own, and drops them even if ctx has ended.
func (c Case) Run(ctx context.Context, w Warehouse) (o Outcome) {
	id := strings.ToLower(rand.Text()[:10])
	t := &trial{Warehouse: w, ctx: ctx, prefix: tablePrefix + id + "_", options: engine.SessionOptions{Job: "doctor", Run: id, Task: "deep"}}
	defer func() {
		cause := recover()
		o.Unproven, o.Left = t.unproven, t.cleanUp()
		if end, ok := cause.(ending); ok {
			o.Err = end.err
		} else if cause != nil {
			panic(cause)
		}
	}()
	c.steps(t)
	return o
}

// trial is one run of a case. In its SQL and YAML, @name is a table of its own. Its methods end it at the first thing that is wrong.
type trial struct {
	Warehouse
	ctx      context.Context
	prefix   string
	options  engine.SessionOptions
	session  engine.Session // opened at its first use
	made     []object
	inDoubt  bool // a statement may still be running
	unproven string
}

// ending is what a trial panics with to end, so that cases read as lists of steps.
type ending struct{ err error }

func (t *trial) fail(format string, args ...any) { panic(ending{fmt.Errorf(format, args...)}) }

func (t *trial) skip(format string, args ...any) {
	t.unproven = fmt.Sprintf(format, args...)
	panic(ending{})
}

func (t *trial) expand(text string) string {
	return strings.ReplaceAll(text, "@", t.Schema+"."+t.prefix)
}

func (t *trial) open() engine.Session {
	ctx, cancel := context.WithTimeout(t.ctx, t.Patience)
	defer cancel()
	session, err := t.Engine.Session(ctx, t.options)
	if err != nil {
		t.fail("no session could be opened: %w", err)
	}
	return session
}

// hangUp ends the session, so that the next statement gets a new one and sees only what was committed.
func (t *trial) hangUp() {
	if t.session != nil {
		t.session.Close()
		t.session = nil
	}
}

func (t *trial) send(ctx context.Context, statement engine.Statement) (engine.Result, error) {
	if t.session == nil {
		t.session = t.open()
	}
	statement.SQL = t.expand(statement.SQL)
	objects := len(t.made)
	if err := t.note(statement.SQL); err != nil {
		return engine.Result{}, err
	}
	ctx, cancel := context.WithTimeout(ctx, t.Patience)
	defer cancel()
	result, err := t.session.Exec(ctx, statement)
	t.forgetIfRefused(objects, err)
	t.inDoubt = t.inDoubt || classOf(err) == engine.OutcomeUnknown
	return result, err
}

func (t *trial) try(sql string) (engine.Result, error) {
	return t.send(t.ctx, engine.Statement{SQL: sql, KeepRows: 100})
}

// do runs statements that must succeed, and returns the last one's result.
func (t *trial) do(statements ...string) (result engine.Result) {
	for _, sql := range statements {
		var err error
		if result, err = t.try(sql); err != nil {
			t.fail("%s\nfailed: %w", t.show(sql), err)
		}
	}
	return result
}

func (t *trial) want(sql, want string) {
	if got := Table(t.do(sql)); got != want {
		t.fail("%s\ngave %q, and should give %q", t.show(sql), got, want)
	}
}

func (t *trial) fails(sql string, class engine.Class) engine.Error {
	_, err := t.try(sql)
	return t.wantClass(sql, err, class)
}

func (t *trial) wantClass(what string, err error, class engine.Class) engine.Error {
	failure, failed := errors.AsType[*engine.Error](err)
	switch {
	case err == nil:
		t.fail("%s\nsucceeded, and should end as %s", t.show(what), class)
	case !failed || failure.Class != class:
		t.fail("%s\nshould end as %s, and ended as %s: %w", t.show(what), class, classOf(err), err)
	}
	return *failure
}

func (t *trial) show(sql string) string { return words.Clip(words.OneLine(t.expand(sql)), 300) }

func classOf(err error) engine.Class {
	if failure, ok := errors.AsType[*engine.Error](err); ok {
		return failure.Class
	}
	return ""
}

// Table writes a result with | between values and ; between rows.
func Table(result engine.Result) string {
	row := func(values []sqltext.Value) string {
		return strings.Join(words.Each(values, sqltext.Value.String), "|")
	}
	return strings.Join(words.Each(result.Rows, row), "; ")
}
