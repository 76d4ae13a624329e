package bigquery

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"slices"
	"strconv"
	"strings"
	"time"

	bq "google.golang.org/api/bigquery/v2"

	"medallion-bot/internal/engine"
	"medallion-bot/internal/engine/remote"
	"medallion-bot/internal/sqltext"
)

// pageRows bounds how much of a result is in memory at once. BigQuery also cuts a page at about 10 MB.
const pageRows = 10_000

// readResult fetches only the rows to keep: a job that is done has worked out all of them.
func (s *session) readResult(task context.Context, job *bq.Job, keep int, result *engine.Result) error {
	ctx, release := remote.Outlast(task, s.Patience.Cancel)
	defer release()
	statistics := orEmpty(orEmpty(job.Statistics).Query)
	isScript := statistics.StatementType == "SCRIPT"
	if statistics.StatementType != "SELECT" && !isScript {
		result.Counts = s.counts(ctx, statistics)
		return nil
	}
	err := s.pages(ctx, job, keep, func(page *bq.GetQueryResultsResponse) error {
		fields := orEmpty(page.Schema).Fields
		if !isScript || page.TotalRows > 0 { // its last statement may be a write
			result.Columns = columnsOf(fields)
		}
		for _, row := range page.Rows {
			values := make([]sqltext.Value, len(fields))
			for i, cell := range row.F {
				values[i] = readValue(fields[i], cell.V)
			}
			result.Rows = append(result.Rows, values)
		}
		return nil
	})
	if failure, failed := errors.AsType[*engine.Error](err); failed && isScript {
		failure.Class = engine.OutcomeUnknown
	}
	return err
}

// pages passes on the first rows of a job's result, in at least one page.
func (s *session) pages(ctx context.Context, job *bq.Job, most int, each func(*bq.GetQueryResultsResponse) error) error {
	for read, token := 0, ""; ; {
		call := s.results(job.JobReference).MaxResults(int64(min(most-read, pageRows)))
		if token != "" {
			call.PageToken(token)
		}
		page, t := insist(ctx, s, call)
		if t != nil {
			failure := t.failure(ctx)
			failure.Message = "the result could not be read to its end: " + failure.Message
			return failure
		}
		read, token = read+len(page.Rows), page.PageToken
		ragged := slices.ContainsFunc(page.Rows, func(row *bq.TableRow) bool { return len(orEmpty(row).F) != len(orEmpty(page.Schema).Fields) })
		if !page.JobComplete || ragged || token == "" && read < most && uint64(read) != page.TotalRows {
			return engine.Errorf(engine.Transient, "the result could not be read to its end: BigQuery gave only a part of it")
		}
		if err := each(page); err != nil || token == "" || read >= most {
			return err
		}
	}
}

// counts is for a write that has committed, so a count that cannot be had costs only itself.
func (s *session) counts(ctx context.Context, statistics *bq.JobStatistics2) engine.Counts {
	affected, dml := &statistics.NumDmlAffectedRows, statistics.DmlStats
	switch statistics.StatementType {
	case "INSERT":
		return engine.Counts{Affected: affected, Inserted: affected}
	case "UPDATE":
		return engine.Counts{Affected: affected, Updated: affected}
	case "DELETE":
		return engine.Counts{Affected: affected, Deleted: affected}
	case "MERGE":
		dml = orEmpty(dml)
		return engine.Counts{Affected: affected, Inserted: &dml.InsertedRowCount, Updated: &dml.UpdatedRowCount, Deleted: &dml.DeletedRowCount}
	case "CREATE_TABLE_AS_SELECT":
		if made := statistics.DdlTargetTable; made != nil && statistics.DdlOperationPerformed != "SKIP" && !strings.HasPrefix(made.DatasetId, "_") {
			if table, t := s.table(ctx, made); t == nil {
				return engine.Counts{Affected: new(int64(table.NumRows)), Inserted: new(int64(table.NumRows))}
			}
		}
	}
	return engine.Counts{}
}

func columnsOf(fields []*bq.TableFieldSchema) (columns []engine.Column) {
	for _, field := range fields {
		columns = append(columns, engine.Column{Name: field.Name, Type: typeOf(field)})
	}
	return columns
}

// typeOf spells a field's type as SQL does. The API has older names for some.
func typeOf(field *bq.TableFieldSchema) string {
	name := field.Type
	switch {
	case name == "INTEGER", name == "FLOAT":
		name = strings.TrimSuffix(name, "EGER") + "64"
	case name == "RANGE":
		name += "<" + orEmpty(field.RangeElementType).Type + ">"
	case len(field.Fields) > 0:
		var members []string
		for _, member := range field.Fields {
			members = append(members, dialect.Name(member.Name)+" "+typeOf(member))
		}
		name = "STRUCT<" + strings.Join(members, ", ") + ">"
	case field.Precision > 0:
		name += "(" + strconv.FormatInt(field.Precision, 10) + ", " + strconv.FormatInt(field.Scale, 10) + ")"
	case field.MaxLength > 0:
		name += "(" + strconv.FormatInt(field.MaxLength, 10) + ")"
	}
	if field.Mode == "REPEATED" {
		return "ARRAY<" + name + ">"
	}
	return name
}

// readValue reads a cell: nil, the text of a scalar, a list of cells, or a row of them.
func readValue(field *bq.TableFieldSchema, cell any) sqltext.Value {
	text, isScalar := cell.(string)
	switch {
	case cell == nil:
		return sqltext.Value{}
	case !isScalar:
		return engine.Text(string(appendJSON(nil, field, cell)))
	}
	switch field.Type {
	case "INTEGER", "NUMERIC", "BIGNUMERIC":
		return engine.Number(text)
	case "BOOLEAN":
		return sqltext.BoolValue(text == "true")
	case "FLOAT":
		if f, err := strconv.ParseFloat(text, 64); err == nil {
			return engine.Float(f)
		}
	case "BYTES":
		if data, err := base64.StdEncoding.DecodeString(text); err == nil {
			return engine.Blob(data)
		}
	case "TIMESTAMP":
		if micros, err := strconv.ParseInt(text, 10, 64); err == nil {
			return engine.Timestamp(time.UnixMicro(micros))
		}
	case "DATETIME":
		if moment, err := time.Parse("2006-01-02T15:04:05", text); err == nil {
			return engine.Timestamp(moment)
		}
	}
	return engine.Text(text)
}

// appendJSON writes an array as a list, and a struct as an object.
func appendJSON(to []byte, field *bq.TableFieldSchema, cell any) []byte {
	inner := func(wrapped any) any {
		object, _ := wrapped.(map[string]any)
		return object["v"]
	}
	switch cell := cell.(type) {
	case []any:
		to = append(to, '[')
		for i, element := range cell {
			to = appendJSON(append(to, ","[:min(i, 1)]...), field, inner(element))
		}
		return append(to, ']')
	case map[string]any:
		members, _ := cell["f"].([]any)
		to = append(to, '{')
		for i, member := range field.Fields[:min(len(field.Fields), len(members))] {
			name, _ := json.Marshal(member.Name)
			to = appendJSON(append(append(append(to, ","[:min(i, 1)]...), name...), ':'), member, inner(members[i]))
		}
		return append(to, '}')
	case string:
		if field.Type == "JSON" {
			return append(to, cell...)
		}
	}
	scalar, _ := readValue(field, cell).MarshalJSON()
	return append(to, scalar...)
}
