package postgres

import (
	"encoding/hex"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgtype"

	"medallion-bot/internal/engine"
	"medallion-bot/internal/sqltext"
)

var builtinTypes = sync.OnceValue(pgtype.NewMap)

// readResults reads to the end, one row in memory at a time, and returns the last result.
func readResults(results *pgconn.MultiResultReader, keepRows int) (result engine.Result, err error) {
	for results.NextResult() {
		rows := results.ResultReader()
		fields := rows.FieldDescriptions()
		result = engine.Result{}
		for _, field := range fields {
			result.Columns = append(result.Columns, engine.Column{Name: field.Name, Type: typeName(field.DataTypeOID)})
		}
		for len(result.Rows) < keepRows && rows.NextRow() {
			row := make([]sqltext.Value, len(fields))
			for i, text := range rows.Values() {
				if text != nil {
					row[i] = readValue(fields[i].DataTypeOID, string(text))
				}
			}
			result.Rows = append(result.Rows, row)
		}
		tag, err := rows.Close()
		if err != nil {
			_ = results.Close()
			return result, err
		}
		result.Counts = countsOf(tag, len(fields) > 0)
	}
	return result, results.Close()
}

func typeName(oid uint32) string {
	if known, ok := builtinTypes().TypeForOID(oid); ok {
		return known.Name
	}
	return "oid " + strconv.FormatUint(uint64(oid), 10)
}

func countsOf(tag pgconn.CommandTag, gaveRows bool) engine.Counts {
	n := tag.RowsAffected()
	switch verb, _, _ := strings.Cut(tag.String(), " "); {
	case verb == "INSERT", verb == "SELECT" && !gaveRows: // the second is CREATE … AS
		return engine.Counts{Affected: &n, Inserted: &n}
	case verb == "UPDATE":
		return engine.Counts{Affected: &n, Updated: &n}
	case verb == "DELETE":
		return engine.Counts{Affected: &n, Deleted: &n}
	case verb == "MERGE", verb == "COPY":
		return engine.Counts{Affected: &n}
	}
	return engine.Counts{}
}

// readValue keeps the server's text for whatever it cannot read, such as the timestamp infinity.
func readValue(oid uint32, text string) sqltext.Value {
	switch oid {
	case pgtype.BoolOID:
		return sqltext.BoolValue(text == "t")
	case pgtype.Int2OID, pgtype.Int4OID, pgtype.Int8OID, pgtype.OIDOID, pgtype.NumericOID:
		return engine.Number(text)
	case pgtype.Float4OID, pgtype.Float8OID:
		if f, err := strconv.ParseFloat(text, 64); err == nil {
			return engine.Float(f)
		}
	case pgtype.TimestampOID, pgtype.TimestamptzOID:
		for _, zone := range []string{"", "-07", "-07:00", "-07:00:00"} {
			if t, err := time.Parse(time.DateTime+zone, text); err == nil {
				return engine.Timestamp(t)
			}
		}
	case pgtype.ByteaOID:
		if blob, err := hex.DecodeString(strings.TrimPrefix(text, `\x`)); err == nil {
			return engine.Blob(blob)
		}
	}
	return engine.Text(text)
}
