package duckdb

import (
	"context"
	"sync"

	api "github.com/duckdb/duckdb-go-bindings"

	"medallion-bot/internal/engine"
)

// warehouse opens its database for the first session, and again for the next if that failed.
type warehouse struct {
	settings *Settings
	env      engine.Environment
	lifetime context.Context
	shutDown context.CancelFunc

	mu      sync.Mutex
	opening *opening
}

// opening is one attempt to open the database. It outlives a task that stops waiting for it.
type opening struct {
	done chan struct{} // closed once db or err is set
	db   api.Database
	err  error

	// Guarded by warehouse.mu.
	progress   string
	progressed chan struct{} // closed and replaced when progress changes
}

func newWarehouse(settings *Settings, env engine.Environment) *warehouse {
	w := &warehouse{settings: settings, env: env}
	w.lifetime, w.shutDown = context.WithCancel(context.Background())
	return w
}

func (w *warehouse) Session(ctx context.Context, options engine.SessionOptions) (engine.Session, error) {
	attempt := w.open()
	if attempt == nil {
		return nil, errClosed()
	}
	if err := w.await(ctx, attempt, options.Waiting); err != nil {
		return nil, err
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.lifetime.Err() != nil {
		return nil, errClosed()
	}
	c, err := connect(attempt.db)
	if err != nil {
		return nil, err
	}
	return &session{conn: c, settings: w.settings}, nil
}

func errClosed() error { return engine.Errorf(engine.Transient, "the datasource is closed") }

// open returns the current attempt, starting one if need be; nil after Close.
func (w *warehouse) open() *opening {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.opening != nil || w.lifetime.Err() != nil {
		return w.opening
	}
	attempt := &opening{done: make(chan struct{}), progressed: make(chan struct{})}
	w.opening = attempt
	go func() {
		defer close(attempt.done)
		attempt.db, attempt.err = openDatabase(w.lifetime, w.settings, w.env, func(progress string) {
			w.mu.Lock()
			defer w.mu.Unlock()
			close(attempt.progressed)
			attempt.progress, attempt.progressed = progress, make(chan struct{})
		})
		if attempt.err != nil {
			w.mu.Lock()
			defer w.mu.Unlock()
			w.opening = nil
		}
	}()
	return attempt
}

func (w *warehouse) await(ctx context.Context, attempt *opening, waiting func(string)) error {
	select {
	case <-attempt.done:
		return attempt.err
	default:
	}
	told := ""
	tell := func(reason string) {
		if waiting != nil && reason != told {
			told = reason
			waiting(reason)
		}
	}
	defer tell("")
	for {
		w.mu.Lock()
		progress, progressed := attempt.progress, attempt.progressed
		w.mu.Unlock()
		tell(progress)
		select {
		case <-attempt.done:
			return attempt.err
		case <-ctx.Done():
			return engine.StoppedError()
		case <-progressed:
		}
	}
}

func (w *warehouse) Close() error {
	w.mu.Lock()
	w.shutDown()
	attempt := w.opening
	w.opening = nil
	w.mu.Unlock()
	if attempt != nil {
		<-attempt.done
		api.Close(&attempt.db)
	}
	return nil
}
