package postgres

import (
	"context"
	"errors"
	"io"
	"iter"

	"medallion-bot/internal/engine"
	"medallion-bot/internal/engine/bulk"
)

// errAbandoned is all that the server is told of why a COPY gets no more rows.
var errAbandoned = errors.New("the source did not finish")

func (s *session) Write(ctx context.Context, table string, columns []bulk.Column, batches iter.Seq2[*bulk.Batch, error]) error {
	sql := "COPY " + table + " (" + bulk.Names(columns, dialect) + ") FROM STDIN (FORMAT binary)"
	rows, encoded := io.Pipe()
	defer encoded.CloseWithError(errAbandoned) // on a panic
	copied := make(chan error, 1)
	go func() {
		defer rows.Close()
		copied <- s.exchange(ctx, sql, func(marked string) error {
			_, err := s.conn.CopyFrom(context.Background(), rows, marked)
			return err
		})
	}()
	if err := encode(encoded, batches); err != nil {
		encoded.CloseWithError(errAbandoned)
		<-copied
		return err
	}
	encoded.Close()
	return <-copied
}

// encode returns the error of the batches. It just stops if to takes no more, since the COPY has then failed, and says why.
func encode(to io.Writer, batches iter.Seq2[*bulk.Batch, error]) error {
	data := []byte(copyHeader)
	for b, err := range batches {
		if err != nil {
			return err
		}
		for row := range b.Len() {
			data = encodeRow(data, b, row)
		}
		if _, refused := to.Write(data); refused != nil {
			break
		}
		data = data[:0]
	}
	_, _ = to.Write(append(data, copyTrailer...))
	return nil
}

// exchange is send for what is not a plain statement. do is given the SQL with its mark.
func (s *session) exchange(ctx context.Context, sql string, do func(marked string) error) error {
	if ctx.Err() != nil {
		return engine.StoppedError()
	}
	inTransaction := s.conn.TxStatus() != 'I'
	finished := s.cancelWhenDone(ctx)
	err := do(s.conn.marked(sql, s.task, s.label))
	finished()
	if s.conn.IsClosed() {
		s.conn.hangUp()
	}
	if err != nil {
		return attempt{sql: sql, stopped: ctx.Err() != nil, lost: s.conn.IsClosed(), uncommittable: inTransaction}.classify(err)
	}
	return nil
}
