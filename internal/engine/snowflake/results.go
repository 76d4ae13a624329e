package snowflake

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"strconv"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/ipc"
	sf "github.com/snowflakedb/gosnowflake/v2"

	"medallion-bot/internal/engine"
	"medallion-bot/internal/engine/remote"
	"medallion-bot/internal/sqltext"
)

// A result comes in chunks: the first with the reply, and the others from cloud storage. Those of a query are Arrow, and any other's are JSON.

var (
	errEnough     = errors.New("no more rows are wanted")
	errShortChunk = errors.New("a part of it has not the rows that it should")
)

func isArrow(reply sf.ArrowStreamLoader) bool {
	return reply.(sf.QueryResultFormatProvider).QueryResultFormat() == "arrow"
}

// eachChunk fetches one chunk at a time. read returns how many rows it found.
func eachChunk(ctx context.Context, reply sf.ArrowStreamLoader, read func(io.Reader) (int64, error)) error {
	chunks, err := reply.GetBatches()
	total := int64(len(reply.JSONData()))
	for i := 0; i < len(chunks) && err == nil; i++ {
		var stream io.ReadCloser
		for attempt := 0; attempt < remote.AttemptsIfDown && stream == nil; attempt++ {
			stream, err = chunks[i].GetStream(ctx)
		}
		if err == nil {
			var rows int64
			rows, err = read(stream)
			total, _ = total+rows, stream.Close()
		}
	}
	if err == nil && total < reply.TotalRows() { // a stream that is cut between two records just ends
		return errShortChunk
	}
	return err
}

// eachRecord reads a result that is Arrow. A record is valid until visit returns.
func eachRecord(ctx context.Context, reply sf.ArrowStreamLoader, visit func(arrow.RecordBatch) error) error {
	return eachChunk(ctx, reply, func(chunk io.Reader) (rows int64, err error) {
		records, err := ipc.NewReader(chunk)
		if err != nil {
			return 0, err
		}
		defer records.Release()
		for records.Next() {
			record := records.RecordBatch()
			if int(record.NumCols()) != len(reply.RowTypes()) {
				return 0, errShortChunk
			}
			if err := visit(record); err != nil {
				return 0, err
			}
			rows += record.NumRows()
		}
		return rows, records.Err()
	})
}

// readRows fetches no more chunks than hold the first rows.
func readRows(ctx context.Context, reply sf.ArrowStreamLoader, keep int) (kept [][]sqltext.Value, err error) {
	fields := fieldsOf(reply)
	add := func(rows int, cell func(row, column int) sqltext.Value) error {
		for row := range min(rows, keep-len(kept)) {
			values := make([]sqltext.Value, len(fields))
			for column := range values {
				values[column] = cell(row, column)
			}
			kept = append(kept, values)
		}
		if len(kept) == keep {
			return errEnough
		}
		return nil
	}
	addTexts := func(rows [][]*string) error {
		return add(len(rows), func(row, column int) sqltext.Value { return fields[column].fromText(rows[row][column]) })
	}
	switch err = addTexts(reply.JSONData()); {
	case err != nil:
	case isArrow(reply):
		err = eachRecord(ctx, reply, func(record arrow.RecordBatch) error {
			return add(int(record.NumRows()), func(row, column int) sqltext.Value { return fields[column].fromArrow(record.Column(column), row) })
		})
	default:
		err = eachChunk(ctx, reply, func(chunk io.Reader) (int64, error) {
			var rows [][]*string
			if err := json.NewDecoder(io.MultiReader(strings.NewReader("["), chunk, strings.NewReader("]"))).Decode(&rows); err != nil {
				return 0, errShortChunk
			}
			return int64(len(rows)), addTexts(rows)
		})
	}
	if errors.Is(err, errEnough) {
		err = nil
	}
	return kept, err
}

func columnsOf(reply sf.ArrowStreamLoader) (columns []engine.Column) {
	for _, f := range fieldsOf(reply) {
		name := dialect.Unfold(f.name)
		columns = append(columns, engine.Column{Name: name, Type: f.sqlType(), Exact: dialect.Fold(name) != f.name})
	}
	return columns
}

// byName is for the results of SHOW, whose columns move between releases.
func byName(result engine.Result) (records []map[string]string) {
	for _, row := range result.Texts() {
		record := map[string]string{}
		for i, column := range result.Columns {
			record[column.Name] = row[i]
		}
		records = append(records, record)
	}
	return records
}

// readCounts reads the row that a write answers with, or COPY's row for each file. The write has committed,
// so a row that cannot be read costs only the counts.
func readCounts(reply sf.ArrowStreamLoader) (counts engine.Counts) {
	const mostFiles = 1 << 20
	rows, err := readRows(context.Background(), reply, mostFiles)
	if err != nil {
		return counts
	}
	byName := map[string]**int64{
		"number of rows inserted": &counts.Inserted, "number of rows updated": &counts.Updated, "number of rows deleted": &counts.Deleted,
		"rows_loaded": &counts.Inserted,
	}
	var total int64
	for i, f := range fieldsOf(reply) {
		if count := byName[f.name]; count != nil {
			*count, counts.Affected = new(int64), &total
			for _, row := range rows {
				n, _ := strconv.ParseInt(row[i].Raw, 10, 64)
				**count, total = **count+n, total+n
			}
		}
	}
	return counts
}
