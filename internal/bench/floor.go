package main

import (
	"context"
	"encoding/binary"
	"errors"
	"path/filepath"

	"github.com/jackc/pgx/v5/pgxpool"
	bolt "go.etcd.io/bbolt"
	"golang.org/x/sync/errgroup"
)

// sessions is the bot's default max_sessions, which bounds the floor too.
const sessions = 16

// floor is the least that a runner could do and keep the promise: a task is on disk as started before its SQL is sent,
// and a run is on disk as ended before anyone is told.
//
// It sends the same SQL on a bare pool in waves, each as full as the graph, the concurrency and the sessions allow.
// One synced commit of one small record goes before each wave, standing for the last wave's ends and this one's starts,
// and one follows the last. So four medallion tasks take 4 commits, a chain of 50 takes 51, and a fan-out of 200 takes 51.
// It has no HTTP, JSON, audit, index, log or session reset, and no second process.
type floor struct {
	ctx  context.Context
	pool *pgxpool.Pool
	db   *bolt.DB
}

// openFloor connects only when the floor first runs. The caller closes it.
func (b *bench) openFloor(dsn string) (f *floor, err error) {
	f = &floor{ctx: b.ctx}
	config, err := pgxpool.ParseConfig(dsn)
	if err != nil {
		return nil, err
	}
	config.MaxConns = sessions
	if f.pool, err = pgxpool.NewWithConfig(b.ctx, config); err != nil {
		return nil, err
	}
	// It is spared even the page that lists the free ones.
	options := &bolt.Options{InitialMmapSize: 1 << 30, NoFreelistSync: true, NoStatistics: true}
	if f.db, err = bolt.Open(filepath.Join(b.dir, "floor.db"), 0o600, options); err != nil {
		f.pool.Close()
		return nil, err
	}
	return f, nil
}

func (f *floor) close() error {
	f.pool.Close()
	return f.db.Close()
}

// coldFloor times the floor as a command would meet it, with its file to open and its connections to make.
func (b *bench) coldFloor(dsn string, s shape) sampler {
	return timing(func() error {
		f, err := b.openFloor(dsn)
		if err != nil {
			return err
		}
		return errors.Join(f.run(s, 1), f.close())
	})
}

func (f *floor) run(s shape, runs int) error {
	width := min(runs*concurrency, sessions)
	for _, tasks := range s.levels() {
		for left := tasks * runs; left > 0; left -= width {
			if err := f.commit(); err != nil {
				return err
			}
			if err := together(min(left, width), f.send); err != nil {
				return err
			}
		}
	}
	return f.commit()
}

func (f *floor) send() error {
	_, err := f.pool.Exec(f.ctx, emptyWork)
	return err
}

func (f *floor) commit() error {
	return f.db.Update(func(tx *bolt.Tx) error {
		steps, err := tx.CreateBucketIfNotExists([]byte("steps"))
		if err != nil {
			return err
		}
		return steps.Put(binary.BigEndian.AppendUint64(nil, uint64(tx.ID())), make([]byte, 100))
	})
}

// together does n copies of work at once, one of them on this goroutine.
func together(n int, work func() error) error {
	var others errgroup.Group
	for range n - 1 {
		others.Go(work)
	}
	return errors.Join(work(), others.Wait())
}
