package trustmodel

import (
	"cmp"
	"context"
	"slices"
	"sync"

	"medallion-bot/internal/catalog"
	"medallion-bot/internal/engine"
	"medallion-bot/internal/words"
)

// wire sits between the bot and a real engine. It keeps each statement and lookup waiting until the history sends it on.
type wire struct {
	mu          sync.Mutex
	waiting     []*call
	transaction *session // while one is open nothing else goes, since that might wait for its locks
	slowLookups bool
	orphaning   bool // the bot is dying, and what it has sent may yet run
}

// call is a statement or, with no session, a lookup.
type call struct {
	session    *session
	statement  engine.Statement
	datasource string
	answer     chan answer
	orphan     bool
}

type answer struct {
	result engine.Result
	err    error
}

func (c *call) key() string {
	if c.session == nil {
		return c.datasource
	}
	return c.session.Run + " " + c.session.Task + words.If(c.orphan, " left running")
}

// ready lists the calls that may go now, in an order that does not depend on which goroutine came first.
func (w *wire) ready() []*call {
	w.mu.Lock()
	defer w.mu.Unlock()
	calls := slices.DeleteFunc(slices.Clone(w.waiting), func(c *call) bool { return w.transaction != nil && c.session != w.transaction })
	slices.SortFunc(calls, func(a, b *call) int { return cmp.Compare(a.key(), b.key()) })
	return calls
}

func (w *wire) change(do func()) {
	w.mu.Lock()
	defer w.mu.Unlock()
	do()
}

func (w *wire) remove(c *call) {
	w.change(func() { w.waiting = slices.DeleteFunc(w.waiting, func(other *call) bool { return other == c }) })
}

func (w *wire) inTransaction() (open bool) {
	w.change(func() { open = w.transaction != nil })
	return open
}

func (w *wire) await(ctx context.Context, c *call) (engine.Result, error) {
	c.answer = make(chan answer, 1)
	w.change(func() { w.waiting = append(w.waiting, c) })
	select {
	case a := <-c.answer:
		return a.result, a.err
	case <-ctx.Done():
	}
	w.change(func() {
		c.orphan = w.orphaning && c.session != nil && c.session != w.transaction && c.statement.SQL != "BEGIN"
	})
	if c.orphan {
		c.session.orphaned = true
	} else {
		w.remove(c)
	}
	return engine.Result{}, engine.StoppedError()
}

// send runs a statement in the engine.
func (w *wire) send(c *call) (a answer) {
	if w.remove(c); c.session == nil {
		return a
	}
	a.result, a.err = c.session.Session.Exec(context.Background(), c.statement)
	w.change(func() {
		switch c.statement.SQL {
		case "BEGIN":
			w.transaction = c.session
		case "COMMIT", "ROLLBACK":
			w.transaction = nil
		}
	})
	if c.orphan {
		c.session.Session.Close()
	}
	return a
}

// stopOrphans ends the statements that a dead bot left, and that match.
func (w *wire) stopOrphans(match func(*session) bool) {
	w.change(func() {
		w.waiting = slices.DeleteFunc(w.waiting, func(c *call) bool {
			stops := c.orphan && match(c.session)
			if stops {
				c.session.Session.Close()
			}
			return stops
		})
	})
}

type wiredSettings struct {
	engine.Settings
	wire *wire
}

func (s wiredSettings) Open(env engine.Environment) engine.Engine {
	return wiredEngine{s.Settings.Open(env), s.wire, env.Datasource}
}

type wiredEngine struct {
	engine.Engine
	wire       *wire
	datasource string
}

func (e wiredEngine) Lookup(ctx context.Context, options engine.SessionOptions, q catalog.Question) (catalog.Answer, error) {
	if e.wire.slowLookups || e.wire.inTransaction() {
		if _, err := e.wire.await(ctx, &call{datasource: e.datasource}); err != nil {
			return catalog.Answer{}, err
		}
	}
	return e.Engine.Lookup(ctx, options, q)
}

// Settle takes its turn too, so an orphan may commit first.
func (e wiredEngine) Settle(ctx context.Context, options engine.SessionOptions) error {
	if _, err := e.wire.await(ctx, &call{datasource: e.datasource + " settles " + options.Run + " " + options.Task}); err != nil {
		return err
	}
	e.wire.stopOrphans(func(s *session) bool { return s.Run == options.Run && s.Task == options.Task })
	return e.Engine.Settle(ctx, options)
}

func (e wiredEngine) Session(ctx context.Context, options engine.SessionOptions) (engine.Session, error) {
	inner, err := e.Engine.Session(ctx, options)
	return &session{Session: inner, SessionOptions: options, wire: e.wire}, err
}

type session struct {
	engine.Session
	engine.SessionOptions
	wire     *wire
	orphaned bool
}

func (s *session) Exec(ctx context.Context, statement engine.Statement) (engine.Result, error) {
	return s.wire.await(ctx, &call{session: s, statement: statement})
}

func (s *session) Close() {
	if !s.orphaned {
		s.Session.Close()
	}
	s.wire.change(func() {
		if s.wire.transaction == s {
			s.wire.transaction = nil
		}
	})
}
