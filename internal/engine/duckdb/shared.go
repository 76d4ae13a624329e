package duckdb

import (
	"context"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	api "github.com/duckdb/duckdb-go-bindings"

	"medallion-bot/internal/engine"
)

// databases holds the database of each file that an open datasource names.
var databases = struct {
	sync.Mutex
	byPath map[string]*database
}{byPath: map[string]*database{}}

// database opens its file for the first session, and again for the next if that failed or DuckDB has since died.
type database struct {
	path     string
	lifetime context.Context
	shutDown context.CancelFunc
	suspect  atomic.Bool // a statement has failed since DuckDB was last seen alive

	mu      sync.Mutex
	users   []*warehouse // by name, so that which of them is used first changes nothing
	opening *opening
	conns   map[*conn]bool
	dead    bool // it died, and has not opened since
}

// opening is one attempt to open the database. It outlives a task that stops waiting for it.
type opening struct {
	users []*warehouse
	done  chan struct{} // closed once db or err is set
	db    api.Database
	err   error

	// Guarded by database.mu.
	ready      bool
	progress   string
	progressed chan struct{} // closed and replaced when progress changes
}

// join returns the database at path, with w among its users.
func join(path string, w *warehouse) *database {
	databases.Lock()
	defer databases.Unlock()
	d := databases.byPath[path]
	if d == nil {
		d = &database{path: path, conns: map[*conn]bool{}}
		d.lifetime, d.shutDown = context.WithCancel(context.Background())
		databases.byPath[path] = d
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	d.users = append(d.users, w)
	slices.SortStableFunc(d.users, func(a, b *warehouse) int { return strings.Compare(a.env.Datasource, b.env.Datasource) })
	return d
}

// leave closes the database if w was its last user.
func (d *database) leave(w *warehouse) {
	databases.Lock()
	d.mu.Lock()
	var last *opening
	if d.users = slices.DeleteFunc(d.users, func(user *warehouse) bool { return user == w }); len(d.users) == 0 {
		delete(databases.byPath, d.path)
		d.shutDown()
		last, d.opening = d.opening, nil
	}
	d.mu.Unlock()
	databases.Unlock()
	if last != nil {
		<-last.done
		api.Close(&last.db)
	}
}

// open returns the current attempt, starting one if need be; nil once the database is closed.
func (d *database) open() *opening {
	d.mu.Lock()
	defer d.mu.Unlock()
	previous := d.opening
	if d.lifetime.Err() != nil || previous != nil && !d.died() {
		return previous
	}
	conns := d.conns
	attempt := &opening{users: slices.Clone(d.users), done: make(chan struct{}), progressed: make(chan struct{})}
	d.opening, d.conns, d.dead = attempt, map[*conn]bool{}, d.dead || previous != nil
	go func() {
		defer close(attempt.done)
		if previous != nil { // DuckDB lets go of a file only with its last connection
			for c := range conns {
				c.close()
			}
			api.Close(&previous.db)
		}
		attempt.db, attempt.err = openDatabase(d.lifetime, d.path, attempt.users, func(progress string) {
			d.mu.Lock()
			defer d.mu.Unlock()
			close(attempt.progressed)
			attempt.progress, attempt.progressed = progress, make(chan struct{})
		})
		d.mu.Lock()
		defer d.mu.Unlock()
		if attempt.err != nil {
			d.opening = nil
		} else {
			attempt.ready, d.dead = true, false
		}
	}()
	return attempt
}

// died reports whether DuckDB has given up on the database or one of its catalogs, as it does when a checkpoint fails.
// It looks only when there is cause, with d.mu held.
func (d *database) died() bool {
	if !d.opening.ready || !d.suspect.Swap(false) {
		return false
	}
	c, err := connect(d.opening.db)
	if err != nil {
		return true
	}
	defer c.close()
	err = c.do(context.Background(), "SELECT count(*) FROM duckdb_schemas()") // it touches every catalog
	return err != nil && strings.Contains(err.Error(), "invalidated")
}

// connect returns a connection to give to disconnect, and the attempt that opened its database.
func (d *database) connect(ctx context.Context, waiting func(string)) (*conn, *opening, error) {
	for attempt := d.open(); attempt != nil; attempt = d.open() {
		if err := d.await(ctx, attempt, waiting); err != nil {
			return nil, nil, err
		}
		if c, err := d.connectTo(attempt); c != nil || err != nil {
			return c, attempt, err
		}
	}
	return nil, nil, errClosed()
}

// connectTo returns nil if the attempt is no longer the current one.
func (d *database) connectTo(attempt *opening) (*conn, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.opening != attempt {
		return nil, nil
	}
	c, err := connect(attempt.db)
	if err == nil {
		c.failed, d.conns[c] = &d.suspect, true
	}
	return c, err
}

func (d *database) disconnect(c *conn) {
	c.close()
	d.mu.Lock()
	defer d.mu.Unlock()
	delete(d.conns, c)
}

func errClosed() error { return engine.Errorf(engine.Transient, "the datasource is closed") }

func (d *database) await(ctx context.Context, attempt *opening, waiting func(string)) error {
	select {
	case <-attempt.done:
		return attempt.err
	default:
	}
	notice := engine.Notice{Tell: waiting}
	defer notice.Set("")
	for {
		d.mu.Lock()
		progress, progressed := attempt.progress, attempt.progressed
		d.mu.Unlock()
		notice.Set(progress)
		select {
		case <-attempt.done:
			return attempt.err
		case <-ctx.Done():
			return engine.StoppedError()
		case <-progressed:
		}
	}
}
