package runner

import (
	"context"
	"sync"

	"medallion-bot/internal/config"
	"medallion-bot/internal/engine"
	"medallion-bot/internal/fault"
)

// warehouse is one datasource: its engine, opened when first used, and its cap on sessions.
type warehouse struct {
	settings engine.Settings
	env      engine.Environment
	secrets  *secrets
	once     sync.Once
	engine   engine.Engine
	sessions chan struct{} // holds a token for each open session, of tasks and of single queries alike

	// These belong to the loop, which launches a task only when a session is free, so that none is recorded as sent while it waits.
	limit, busy int
	line        []*live
	inLine      map[*live]bool
	lookups
}

func newWarehouses(cfg *config.Config) map[string]*warehouse {
	warehouses, secrets := map[string]*warehouse{}, newSecrets(cfg)
	for name, source := range cfg.Datasources {
		warehouses[name] = &warehouse{
			settings: source.Settings,
			env:      engine.Environment{Datasource: name, DataDir: cfg.DataDir, BaseDir: cfg.BaseDir, MaxSessions: source.MaxSessions},
			secrets:  secrets,
			sessions: make(chan struct{}, source.MaxSessions),
			limit:    source.MaxSessions,
			inLine:   map[*live]bool{},
			lookups:  lookups{reshapedAt: map[string]uint64{}},
		}
	}
	return warehouses
}

// admits reports whether a session is free, and otherwise puts the run in line for one.
func (w *warehouse) admits(l *live) bool {
	if w.busy < w.limit {
		return true
	}
	if !w.inLine[l] {
		w.inLine[l] = true
		w.line = append(w.line, l)
	}
	return false
}

func (w *warehouse) nextInLine() *live {
	l := w.line[0]
	w.line[0], w.line = nil, w.line[1:]
	delete(w.inLine, l)
	return l
}

// withEngine runs work that needs one session's worth of the engine.
func (w *warehouse) withEngine(ctx context.Context, work func(engine.Engine) error) error {
	select {
	case w.sessions <- struct{}{}:
		defer func() { <-w.sessions }()
	case <-ctx.Done():
		return &engine.Error{Class: engine.Stopped, Message: "No session came free in time."}
	}
	if opened := w.open(); opened != nil {
		return work(opened)
	}
	return errStopping
}

// open gives nil once the warehouse is closed.
func (w *warehouse) open() engine.Engine {
	w.once.Do(func() { w.engine = w.settings.Open(w.env) })
	return w.engine
}

// withSession runs use on a session of its own.
func (w *warehouse) withSession(ctx context.Context, options engine.SessionOptions, use func(*discreetSession) error) error {
	return w.withEngine(ctx, func(e engine.Engine) error {
		session, err := e.Session(ctx, options)
		if err != nil {
			return err
		}
		defer session.Close()
		return use(&discreetSession{Session: session, dialect: w.settings.Dialect(), secrets: w.secrets})
	})
}

func (w *warehouse) close() error {
	w.once.Do(func() {})
	if w.engine == nil {
		return nil
	}
	return w.engine.Close()
}

// WarehouseHealth is nil unless an engine inside this process has died, and cannot be opened again.
func (r *Runner) WarehouseHealth() error {
	for name, w := range r.warehouses {
		if opened := w.open(); opened != nil {
			if err := opened.Health(); err != nil {
				return fault.New(fault.Unavailable, "The datasource %s is down: %s", name, r.Config.Redact(err.Error()))
			}
		}
	}
	return nil
}

// Query runs one statement outside any run. Its error may quote warehouse values.
func (r *Runner) Query(ctx context.Context, datasource string, statement engine.Statement) (result engine.Result, err error) {
	w := r.warehouses[datasource]
	if w == nil {
		return result, fault.New(fault.NotFound, "There is no datasource %q in bot.yaml.", datasource)
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(r.sending, cancel)()
	err = w.withSession(ctx, engine.SessionOptions{}, func(session *discreetSession) error {
		result, err = session.Exec(ctx, statement)
		return err
	})
	return result, err
}
