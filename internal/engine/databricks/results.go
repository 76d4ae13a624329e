package databricks

import (
	"context"
	"database/sql/driver"
	"errors"
	"fmt"
	"io"
	"strconv"
	"time"

	"medallion-bot/internal/engine"
	"medallion-bot/internal/sqltext"
)

// errNoColumns is a result with none, or one whose columns the driver failed to fetch: it does not say which.
var errNoColumns = errors.New("its columns are unknown")

// readRows reads to the end, and keeps the first rows.
func readRows(ctx context.Context, rows driver.Rows, keep int) (columns []engine.Column, kept [][]sqltext.Value, err error) {
	names := rows.Columns()
	if len(names) == 0 {
		return nil, nil, errNoColumns
	}
	for i, name := range names {
		columns = append(columns, engine.Column{Name: name, Type: rows.(driver.RowsColumnTypeDatabaseTypeName).ColumnTypeDatabaseTypeName(i)})
	}
	cells := make([]driver.Value, len(columns))
	for read := 1; ; read++ {
		if err := rows.Next(cells); err == io.EOF { //nolint:errorlint // a wrapped EOF is a dropped link
			return columns, kept, nil
		} else if err != nil {
			return nil, nil, err
		}
		if len(kept) < keep {
			row := make([]sqltext.Value, len(cells))
			for i, cell := range cells {
				row[i] = readValue(columns[i].Type, cell)
			}
			kept = append(kept, row)
		}
		if read%pageRows == 0 && ctx.Err() != nil {
			return nil, nil, ctx.Err()
		}
	}
}

func readValue(columnType string, cell driver.Value) sqltext.Value {
	switch cell := cell.(type) {
	case nil:
		return sqltext.Value{}
	case bool:
		return sqltext.BoolValue(cell)
	case int8, int16, int32, int64:
		return engine.Number(fmt.Sprint(cell))
	case float32:
		return engine.Float(cell)
	case float64:
		if columnType == "FLOAT" {
			return engine.Float(float32(cell))
		}
		return engine.Float(cell)
	case time.Time:
		if columnType == "DATE" {
			return engine.Date(cell)
		}
		return engine.Timestamp(cell)
	case []byte:
		return engine.Blob(cell)
	}
	if columnType == "DECIMAL" {
		return engine.Number(fmt.Sprint(cell))
	}
	return engine.Text(fmt.Sprint(cell))
}

// readCounts reads the one row that a Delta write answers with. The write has committed,
// so a row that cannot be read costs only the counts.
func readCounts(rows driver.Rows, code engine.Code) (counts engine.Counts) {
	columns, kept, err := readRows(context.Background(), rows, 1)
	if err != nil || len(kept) == 0 {
		return counts
	}
	byName := map[string]*int64{}
	for i, column := range columns {
		if n, err := strconv.ParseInt(kept[0][i].Raw, 10, 64); err == nil && n >= 0 { // -1 means unknown
			byName[column.Name] = &n
		}
	}
	counts = engine.Counts{
		Affected: byName["num_affected_rows"], Inserted: byName["num_inserted_rows"],
		Updated: byName["num_updated_rows"], Deleted: byName["num_deleted_rows"],
	}
	if code.Is(0, "UPDATE") {
		counts.Updated = counts.Affected
	} else if code.Is(0, "DELETE") {
		counts.Deleted = counts.Affected
	}
	return counts
}
