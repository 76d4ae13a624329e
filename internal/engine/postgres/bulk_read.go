package postgres

import (
	"bytes"
	"context"
	"fmt"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"

	"medallion-bot/internal/engine"
	"medallion-bot/internal/engine/bulk"
	"medallion-bot/internal/words"
)

// Describe creates nothing, unlike the flavour's, so it works on a standby.
func (s *session) Describe(ctx context.Context, query string) ([]bulk.Column, error) {
	code, err := readStatement(query)
	if err != nil {
		return nil, err
	}
	var described *pgconn.StatementDescription
	err = s.exchange(ctx, code.String(), func(marked string) (err error) {
		described, err = s.conn.Prepare(context.Background(), "", marked, nil)
		return err
	})
	if err != nil || len(described.Fields) == 0 {
		return nil, engine.OfQuery(err)
	}
	fields := make([]string, len(described.Fields))
	for i, field := range described.Fields {
		fields[i] = fmt.Sprintf("(%d, %d::oid, %d)", i, field.DataTypeOID, field.TypeModifier)
	}
	types, err := s.ask(ctx, "SELECT pg_catalog.format_type(id, size), typcategory IN ('A', 'C') OR typname = 'record'\n"+
		"FROM (VALUES "+strings.Join(fields, ", ")+") AS field (place, id, size) JOIN pg_catalog.pg_type ON oid = id ORDER BY place")
	columns := make([]bulk.Column, len(types))
	for i, row := range types {
		columns[i] = bulk.Column{Name: described.Fields[i].Name, Type: neutralType(row[0], row[1] == "true"), Declared: row[0]}
	}
	return columns, err
}

func neutralType(declared string, nested bool) bulk.Type {
	switch t, _, ok := binaryType(declared); {
	case nested:
		return bulk.Type{Kind: bulk.JSON}
	case ok:
		return t
	case declared == "money", strings.HasPrefix(declared, "numeric("): // with a negative scale, or one above its precision
		return bulk.Type{Kind: bulk.Numeric}
	}
	return bulk.Type{Kind: bulk.Text}
}

// selected gives a column in the binary form that decodeRow expects.
func selected(c bulk.Column) string {
	name := dialect.Name(c.Name)
	switch _, _, ok := binaryType(c.Declared); {
	case c.Type.Kind == bulk.Numeric:
		return name + "::numeric::text"
	case !ok && c.Type.Kind == bulk.JSON:
		return "pg_catalog.to_json(" + name + ")"
	case !ok, c.Declared == "jsonb":
		return name + "::text"
	}
	return name
}

func (s *session) Read(ctx context.Context, query bulk.Query, emit func(*bulk.Batch) error) error {
	large, err := s.worthDividing(ctx, query.Table)
	if err != nil {
		return err
	}
	// Either way the snapshot is taken once the tables are locked. To an earlier one, a table that was being truncated and filled would look empty.
	begin := "BEGIN ISOLATION LEVEL READ COMMITTED READ ONLY"
	if large {
		begin = beginSnapshot + "; " + lock(query.Table)
	}
	defer s.endSnapshot()
	if _, err := s.ask(ctx, begin); err != nil {
		return err
	}
	if err := bulk.Unchanged(ctx, s, query); err != nil { // which locks them
		return err
	}
	r := reading{columns: query.Columns, emit: emit, selection: "SELECT " + strings.Join(words.Each(query.Columns, selected), ", ") + " FROM "}
	if large {
		return r.inParts(ctx, s, query.Table)
	}
	code, _ := readStatement(query.SQL)
	return r.copy(ctx, s, "("+code.String()+") AS source")
}

// endSnapshot may fail: the rows are whole all the same, and Close drops a connection that is left in a transaction.
func (s *session) endSnapshot() {
	ctx, release := context.WithTimeout(context.Background(), replyTimeout)
	defer release()
	_, _ = s.ask(ctx, "ROLLBACK")
}

// reading is what the sessions that read one query share.
type reading struct {
	columns   []bulk.Column
	selection string // up to the end of FROM
	emit      func(*bulk.Batch) error
}

func (r reading) copy(ctx context.Context, s *session, from string) error {
	d := &decoder{reading: r, batch: bulk.NewBatch(r.columns)}
	err := s.exchange(ctx, "COPY ("+r.selection+from+") TO STDOUT (FORMAT binary)", func(marked string) error {
		_, err := s.conn.CopyTo(context.Background(), d, marked)
		return err
	})
	switch {
	case d.err != nil:
		return d.err
	case err != nil:
		return err
	}
	return r.emit(d.batch)
}

// decoder takes the messages of a COPY. The protocol gives each row one of its own, the first with the header before it.
type decoder struct {
	reading
	batch      *bulk.Batch
	rows, size int // of the batch
	err        error
}

func (d *decoder) Write(message []byte) (n int, err error) {
	defer func() {
		if recover() != nil { // cheaper than checking each length twice
			err = engine.Errorf(engine.SQLError, "PostgreSQL sent a row that is not in COPY's binary format")
		}
		d.err = err
	}()
	row := bytes.TrimPrefix(message, []byte(copyHeader))
	if len(row) == 0 || string(row) == copyTrailer {
		return len(message), nil
	}
	if err = decodeRow(row, d.batch); err != nil {
		return 0, err
	}
	if d.rows, d.size = d.rows+1, d.size+len(row); d.rows == bulk.BatchRows || d.size >= bulk.BatchBytes {
		d.rows, d.size, err = 0, 0, d.emit(d.batch)
	}
	return len(message), err
}
