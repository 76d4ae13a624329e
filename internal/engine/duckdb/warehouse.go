package duckdb

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"medallion-bot/internal/engine"
)

// healthPatience is how long Health waits for a database to reopen.
const healthPatience = 2 * time.Second

// warehouse is one datasource. Those that name one file share its database.
type warehouse struct {
	settings *Settings
	env      engine.Environment
	database *database
	closed   atomic.Bool

	mu       sync.Mutex
	caughtUp *opening // the attempt that it joined late, and has added its schemas to
}

func (s *Settings) Open(env engine.Environment) engine.Engine {
	w := &warehouse{settings: s, env: env}
	path := s.Path
	switch {
	case path == "":
		path = filepath.Join(w.folder(), "local.duckdb")
	case !filepath.IsAbs(path):
		path = filepath.Join(env.BaseDir, path)
	}
	w.database = join(realPath(path), w)
	return w
}

// folder holds the datasource's catalogs.
func (w *warehouse) folder() string {
	return filepath.Join(w.env.DataDir, "duckdb", url.PathEscape(w.env.Datasource))
}

// realPath makes a path absolute and follows the links among its folders, as far as they exist.
// A link to the file itself is followed too.
func realPath(path string) string {
	path, _ = filepath.Abs(path)
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	if parent := filepath.Dir(path); parent != path {
		return filepath.Join(realPath(parent), filepath.Base(path))
	}
	return path
}

// identity names the database's file in a way that survives moving the project or the data folder.
func (w *warehouse) identity() string {
	d := w.database
	for _, root := range [][2]string{{"data", w.env.DataDir}, {"project", w.env.BaseDir}} {
		if inside, err := filepath.Rel(realPath(root[1]), d.path); err == nil && filepath.IsLocal(inside) {
			return "duckdb:" + root[0] + "/" + filepath.ToSlash(inside)
		}
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	for _, user := range d.users {
		if path := user.settings.Path; path != "" && !filepath.IsAbs(path) {
			return "duckdb:project/" + filepath.ToSlash(filepath.Clean(path))
		}
	}
	return "duckdb:" + filepath.ToSlash(d.path)
}

func (w *warehouse) Session(ctx context.Context, options engine.SessionOptions) (engine.Session, error) {
	s, err := w.session(ctx, options)
	if err != nil {
		return nil, err
	}
	return s, nil
}

func (w *warehouse) session(ctx context.Context, options engine.SessionOptions) (*session, error) {
	if w.closed.Load() {
		return nil, errClosed()
	}
	c, attempt, err := w.database.connect(ctx, options.Waiting)
	if err != nil {
		return nil, err
	}
	s := &session{conn: c, settings: w.settings, folder: w.env.DataDir, release: func() { w.database.disconnect(c) }}
	if err = w.catchUp(ctx, c, attempt); err == nil && w.settings.schema != "" {
		err = c.do(ctx, "SET schema = "+quoteText(w.settings.schema))
	}
	if err != nil {
		s.Close()
		return nil, openingError(err)
	}
	return s, nil
}

// catchUp adds the catalogs and schemas of a datasource that was opened after its database.
func (w *warehouse) catchUp(ctx context.Context, c *conn, attempt *opening) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.caughtUp == attempt || slices.Contains(attempt.users, w) {
		return nil
	}
	err := os.MkdirAll(w.folder(), 0o700)
	if err == nil {
		err = setUp(ctx, c, w, attempt.users, func(string) {})
	}
	if err == nil {
		w.caughtUp = attempt
	}
	return err
}

// Settle has nothing to do: a statement ends before Exec returns, and with the process.
func (w *warehouse) Settle(context.Context, engine.SessionOptions) error { return nil }

func (w *warehouse) Health() error {
	d := w.database
	d.mu.Lock()
	used := d.opening != nil || d.dead
	d.mu.Unlock()
	if !used {
		return nil
	}
	d.suspect.Store(true) // a checkpoint can fail with no statement to show it
	attempt := d.open()
	d.mu.Lock()
	dead := d.dead
	d.mu.Unlock()
	if attempt == nil || !dead {
		return nil
	}
	select {
	case <-attempt.done:
		if attempt.err != nil {
			return fmt.Errorf("DuckDB stopped after a fault: %w", attempt.err)
		}
		return nil
	case <-time.After(healthPatience):
		return errors.New("DuckDB stopped after a fault, and is being reopened")
	}
}

func (w *warehouse) Close() error {
	if !w.closed.Swap(true) {
		w.database.leave(w)
	}
	return nil
}
