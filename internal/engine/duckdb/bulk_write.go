package duckdb

import (
	"context"
	"iter"
	"sync"
	"time"

	api "github.com/duckdb/duckdb-go-bindings"

	"medallion-bot/internal/engine/bulk"
)

// Write is one INSERT, from a feed.
func (s *session) Write(ctx context.Context, table string, columns []bulk.Column, batches iter.Seq2[*bulk.Batch, error]) (err error) {
	f := openFeed(columns)
	defer f.close()
	insert, err := s.read("INSERT INTO " + table + " (" + bulk.Names(columns, s.settings.Dialect()) + ") SELECT * FROM " + feedFunction + "('" + f.token + "')")
	if err != nil {
		return err
	}
	var inserting sync.WaitGroup
	var refused error
	ended := make(chan struct{})
	// It starts with the first rows, so as to hold none of DuckDB's threads while the source prepares them.
	start := sync.OnceFunc(func() {
		inserting.Go(func() {
			defer close(ended)
			refused = s.insertInParallel(ctx, insert.String())
		})
	})
	f.abandoned.Store(true)
	defer func() {
		close(f.rows)
		if inserting.Wait(); err == nil {
			err = refused
		}
	}()
	most := int(api.VectorSize())
	for b, err := range batches {
		if err != nil {
			return err
		}
		start()
		for first := 0; first < b.Len(); first += most {
			select {
			case f.rows <- slice{b, first, min(first+most, b.Len())}:
				<-f.taken
			case <-ended:
				return refused
			}
		}
	}
	f.abandoned.Store(false)
	return nil
}

// insertInParallel drives the statement itself. Left to DuckDB, this thread would spin for as long as the others wait for rows.
func (c *conn) insertInParallel(ctx context.Context, sql string) error {
	if err := c.do(ctx, "SET SESSION preserve_insertion_order = false"); err != nil {
		return err
	}
	return c.use(func() error {
		defer c.interruptWhenDone(ctx)()
		var (
			prepared api.PreparedStatement
			pending  api.PendingResult
			result   api.Result
		)
		defer api.DestroyPrepare(&prepared)
		if api.Prepare(c.handle, sql, &prepared) == api.StateError {
			return classify(ctx, api.PrepareError(prepared))
		}
		defer api.DestroyPending(&pending)
		if api.PendingPrepared(prepared, &pending) == api.StateError {
			return classify(ctx, api.PendingError(pending))
		}
		for state := api.PendingStateResultNotReady; state != api.PendingStateResultReady; {
			switch state = api.PendingExecuteTask(pending); state {
			case api.PendingStateError:
				return classify(ctx, api.PendingError(pending))
			case api.PendingStateNoTasksAvailable:
				time.Sleep(time.Millisecond)
			}
		}
		defer api.DestroyResult(&result)
		if api.ExecutePending(pending, &result) == api.StateError {
			return classify(ctx, api.ResultError(&result))
		}
		return nil
	})
}
