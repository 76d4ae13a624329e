package bigquery

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"iter"
	"strings"

	bq "google.golang.org/api/bigquery/v2"

	"medallion-bot/internal/engine"
	"medallion-bot/internal/engine/bulk"
	"medallion-bot/internal/engine/bulk/parquetfile"
)

var _ bulk.Writer = (*session)(nil)

// Write streams one Parquet file into one load job. That fills a new temporary table, which uses none of the target's 1,500 loads a day,
// and has only the types that BigQuery reads from Parquet by itself. A statement then converts the rows into the table.
func (s *session) Write(ctx context.Context, table string, columns []bulk.Column, batches iter.Seq2[*bulk.Batch, error]) error {
	inFile, values := make([]bulk.Column, len(columns)), make([]string, len(columns))
	for i, c := range columns {
		inFile[i].Name = fmt.Sprint("c", i)
		inFile[i].Type, values[i] = loadedAs(c, inFile[i].Name)
	}
	loaded := "_bot_load_" + rand.Text()
	if err := s.load(ctx, loaded, inFile, batches); err != nil {
		return err
	}
	_, err := s.Exec(ctx, engine.Statement{SQL: fmt.Sprintf("INSERT INTO %s (%s)\nSELECT %s FROM %s.%s",
		table, bulk.Names(columns, dialect), strings.Join(values, ", "), sessionDataset, loaded)})
	return err
}

// loadedAs gives a column's type in the file, and the expression that makes its own type of that.
func loadedAs(c bulk.Column, name string) (bulk.Type, string) {
	if c.Type.Kind == bulk.Timestamp {
		return bulk.Type{Kind: bulk.TimestampTZ}, "DATETIME(" + name + ", 'UTC')"
	}
	if c.Type.Kind == bulk.Numeric {
		return bulk.Type{Kind: bulk.Text}, "CAST(" + name + " AS BIGNUMERIC)"
	}
	if c.Type.Kind == bulk.JSON { // PARSE_JSON refuses a number that it would round
		altered := dialect.Text(bulk.Altered(c.Name, "JSON that BigQuery cannot hold exactly").Message)
		return bulk.Type{Kind: bulk.Text}, fmt.Sprintf("IF(assert_true(%[1]s IS NULL OR %[2]s IS NOT NULL, %[3]s) IS NULL, %[2]s, NULL)",
			name, "SAFE.PARSE_JSON("+name+")", altered)
	}
	return c.Type, name
}

var errUploadEnded = errors.New("the upload has ended")

// load sends the file's last byte only if the batches end well, so after an error there is no job.
func (s *session) load(ctx context.Context, table string, columns []bulk.Column, batches iter.Seq2[*bulk.Batch, error]) error {
	if ctx.Err() != nil {
		return engine.StoppedError()
	}
	file, into := io.Pipe()
	uploaded := make(chan *engine.Error, 1)
	go func() {
		defer file.CloseWithError(errUploadEnded)
		job, failure := s.run(ctx, bq.JobConfiguration{Load: &bq.JobConfigurationLoad{
			DestinationTable: &bq.TableReference{ProjectId: s.settings.Project, DatasetId: sessionDataset, TableId: table},
			SourceFormat:     "PARQUET", DecimalTargetTypes: []string{"NUMERIC", "BIGNUMERIC"}, WriteDisposition: "WRITE_EMPTY",
			CreateSession: s.id == "", ConnectionProperties: s.properties(),
		}}, file)
		if failure == nil && job.Status.ErrorResult != nil {
			if failure = readError(job.Status.ErrorResult); ctx.Err() != nil {
				failure = engine.StoppedError()
			}
		}
		uploaded <- failure
	}()
	defer into.CloseWithError(errUploadEnded) // after a panic
	err := parquetfile.Write(into, columns, batches)
	into.CloseWithError(err)
	failure := <-uploaded
	switch {
	case err != nil && !errors.Is(err, errUploadEnded):
		return err
	case failure != nil: // nothing but a temporary table is in doubt
		return engine.OfQuery(failure)
	}
	return err
}
