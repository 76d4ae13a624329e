package databricks

import (
	"context"
	"database/sql/driver"
	"fmt"
	"io"
	"math/big"
	"strings"

	"medallion-bot/internal/engine"
	"medallion-bot/internal/engine/bulk"
	"medallion-bot/internal/engine/sparksql"
)

// wholeJSON keeps to_json from leaving out NULL fields, and from cutting times to milliseconds.
const wholeJSON = `map('ignoreNullFields', 'false', ` +
	`'timestampFormat', 'yyyy-MM-dd\'T\'HH:mm:ss.SSSSSSXXX', 'timestampNTZFormat', 'yyyy-MM-dd\'T\'HH:mm:ss.SSSSSS')`

func (s *session) Describe(ctx context.Context, query string) ([]bulk.Column, error) {
	return bulk.DescribeBy(ctx, s, s.warehouse.settings.Flavour(), query, neutralType)
}

// Read has one statement, and so one snapshot.
func (s *session) Read(ctx context.Context, query bulk.Query, emit func(*bulk.Batch) error) error {
	selected := make([]string, len(query.Columns))
	for i, c := range query.Columns {
		selected[i] = fmt.Sprintf(selectedAs(c), sparksql.Dialect.Name(c.Name)) + fmt.Sprint(" AS c", i+1)
	}
	var own error // which says nothing of the link
	s.stream = func(rows driver.Rows) error {
		if len(rows.Columns()) == 0 { // after the last page, the driver could no longer ask for them
			return errNoColumns
		}
		b, cells := bulk.NewBatch(query.Columns), make([]driver.Value, len(query.Columns))
		for own == nil {
			if err := rows.Next(cells); err == io.EOF { //nolint:errorlint // a wrapped EOF is a dropped link
				own = emit(b)
				break
			} else if err != nil {
				return err
			}
			if own = appendRow(b, cells); own == nil && b.Full() {
				if own = emit(b); ctx.Err() != nil {
					return ctx.Err()
				}
			}
		}
		return nil
	}
	defer func() { s.stream = nil }()
	if _, err := s.Exec(ctx, engine.Statement{SQL: "SELECT " + strings.Join(selected, ", ") + "\nFROM (" + query.SQL + "\n) AS _bot_source"}); err != nil {
		return engine.OfQuery(err)
	}
	return own
}

// selectedAs is the format of an expression that the driver passes on unchanged. It would read a time through text.
func selectedAs(c bulk.Column) string {
	switch kind := c.Type.Kind; {
	case kind == bulk.Date:
		return "unix_date(%s)"
	case kind.HasDate(): // the session's zone is UTC
		return "unix_micros(CAST(%s AS timestamp))"
	case kind == bulk.JSON:
		return "to_json(%s, " + wholeJSON + ")"
	case kind == bulk.Decimal, kind == bulk.Text:
		return "CAST(%s AS string)"
	}
	return "%s"
}

func appendRow(b *bulk.Batch, cells []driver.Value) error {
	for i, cell := range cells {
		if !appendCell(&b.Vectors[i], cell) {
			return bulk.Altered(b.Columns[i].Name, "a value that is not valid as "+b.Columns[i].Type.String())
		}
	}
	return nil
}

// appendCell is false also for a column whose type has changed since it was described.
func appendCell(v *bulk.Vector, cell driver.Value) bool {
	kind := v.Type.Kind
	integer := func(n int64) bool {
		v.Ints = append(v.Ints, n)
		return kind.HasDate() || kind.IsInteger() && kind.Holds(n)
	}
	switch cell := cell.(type) {
	case nil:
		v.AppendNull()
		return true
	case int8:
		return integer(int64(cell))
	case int16:
		return integer(int64(cell))
	case int32:
		return integer(int64(cell))
	case int64:
		return integer(cell)
	case float32:
		v.Floats = append(v.Floats, float64(cell))
		return kind.IsFloat()
	case float64:
		if kind == bulk.Float32 { // it may have come through its shortest spelling
			cell = float64(float32(cell))
		}
		v.Floats = append(v.Floats, cell)
		return kind.IsFloat()
	case []byte:
		v.AppendBytes(cell)
		return kind == bulk.Bytes
	case string:
		if kind == bulk.Decimal && strings.Contains(cell, "E") {
			if n, ok := new(big.Rat).SetString(cell); ok {
				cell = n.FloatString(2 * bulk.MaxPrecision)
			}
		}
		return v.Parse([]byte(cell))
	}
	return v.Parse(fmt.Append(nil, cell))
}
