// Package parquetfile writes batches as Parquet, which is what warehouses load.
//
// Every column is optional, and has the logical type of its kind. A Numeric or UUID is a string. The columns that are passed here name and type
// the file's, so a caller may rename one, or give Text for JSON, or TimestampTZ for Timestamp: any kind that a Vector stores in the same way.
package parquetfile

import (
	"bytes"
	"encoding/binary"
	"io"
	"iter"
	"math"

	"github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/compress"
	"github.com/apache/arrow-go/v18/parquet/file"
	"github.com/apache/arrow-go/v18/parquet/schema"

	"medallion-bot/internal/engine/bulk"
)

// groupBytes is about how many bytes of values make a row group, which is held in memory until it is whole.
const groupBytes = 16 << 20

// Write streams all the batches as one file. After an error the file has no footer, so nothing can load it.
// An error from batches is returned as it is.
func Write(to io.Writer, columns []bulk.Column, batches iter.Seq2[*bulk.Batch, error]) error {
	out := &stickyWriter{to: to}
	w := newWriter(out, columns)
	for b, err := range batches {
		if err == nil {
			err = w.add(b)
		}
		if err == nil {
			err = out.err
		}
		if err != nil {
			return err
		}
	}
	if err := w.file.Close(); err != nil {
		return err
	}
	return out.err
}

// Split passes each the batches as whole files of a little over size bytes, made in memory one at a time and numbered from 1.
// With no rows there is no file. each may not keep the bytes. An error from batches or each is returned as it is.
func Split(columns []bulk.Column, batches iter.Seq2[*bulk.Batch, error], size int, each func(number int, content []byte) error) (rows int64, _ error) {
	var content bytes.Buffer
	var w *writer
	files := 0
	finish := func() error {
		defer content.Reset()
		err := w.file.Close()
		if w = nil; err != nil {
			return err
		}
		files++
		return each(files, content.Bytes())
	}
	for b, err := range batches {
		if err != nil {
			return 0, err
		}
		if rows += int64(b.Len()); w == nil {
			w = newWriter(&content, columns)
		}
		if err = w.add(b); err == nil && content.Len() >= size {
			err = finish()
		}
		if err != nil {
			return 0, err
		}
	}
	if w == nil {
		return rows, nil
	}
	return rows, finish()
}

// stickyWriter keeps the first error to itself, since the library panics on some.
type stickyWriter struct {
	to  io.Writer
	err error
}

func (s *stickyWriter) Write(p []byte) (int, error) {
	if s.err == nil {
		_, s.err = s.to.Write(p)
	}
	return len(p), nil
}

type writer struct {
	file     *file.Writer
	group    file.BufferedRowGroupWriter // nil between groups
	buffered int
	levels   []int16 // of the column in hand: 1 for a value, 0 for NULL
}

func newWriter(to io.Writer, columns []bulk.Column) *writer {
	fields := make(schema.FieldList, len(columns))
	for i, c := range columns {
		logical, physical, length := typeOf(c.Type)
		fields[i] = schema.Must(schema.NewPrimitiveNodeLogical(c.Name, parquet.Repetitions.Optional, logical, physical, length, -1))
	}
	root := schema.MustGroup(schema.NewGroupNode("schema", parquet.Repetitions.Required, fields, -1))
	// A file is read once and whole, so statistics and dictionaries would only cost time.
	return &writer{file: file.NewParquetWriter(to, root, file.WithWriterProps(parquet.NewWriterProperties(
		parquet.WithCompression(compress.Codecs.Snappy), parquet.WithStats(false), parquet.WithDictionaryDefault(false))))}
}

func typeOf(t bulk.Type) (logical schema.LogicalType, physical parquet.Type, length int) {
	plain, types := schema.NoLogicalType{}, parquet.Types
	switch t.Kind {
	case bulk.Bool:
		return plain, types.Boolean, -1
	case bulk.Int16:
		return schema.NewIntLogicalType(16, true), types.Int32, -1
	case bulk.Int32:
		return plain, types.Int32, -1
	case bulk.Int64:
		return plain, types.Int64, -1
	case bulk.Float32:
		return plain, types.Float, -1
	case bulk.Float64:
		return plain, types.Double, -1
	case bulk.Decimal:
		return schema.NewDecimalLogicalType(int32(t.Precision), int32(t.Scale)), types.FixedLenByteArray, decimalBytes(t.Precision)
	case bulk.Bytes:
		return plain, types.ByteArray, -1
	case bulk.JSON:
		return schema.JSONLogicalType{}, types.ByteArray, -1
	case bulk.Date:
		return schema.DateLogicalType{}, types.Int32, -1
	case bulk.Time:
		return schema.NewTimeLogicalType(false, schema.TimeUnitMicros), types.Int64, -1
	case bulk.Timestamp, bulk.TimestampTZ:
		return schema.NewTimestampLogicalType(t.Kind == bulk.TimestampTZ, schema.TimeUnitMicros), types.Int64, -1
	case bulk.Text, bulk.Numeric, bulk.UUID:
	}
	return schema.StringLogicalType{}, types.ByteArray, -1
}

// decimalBytes is the fewest that hold so many digits and a sign.
func decimalBytes(precision int) int {
	return int(math.Ceil((float64(precision)*math.Log2(10) + 1) / 8))
}

func (w *writer) add(b *bulk.Batch) error {
	if w.group == nil {
		w.group, w.buffered = w.file.AppendBufferedRowGroup(), 0
	}
	for i := range b.Vectors {
		column, err := w.group.Column(i)
		if err == nil {
			err = w.addVector(column, &b.Vectors[i])
		}
		if err != nil {
			return err
		}
	}
	if w.buffered += b.Size(); w.buffered < groupBytes {
		return nil
	}
	group := w.group
	w.group = nil
	return group.Close()
}

func (w *writer) addVector(column file.ColumnChunkWriter, v *bulk.Vector) error {
	switch column := column.(type) {
	case *file.BooleanColumnChunkWriter:
		return write(w, column.WriteBatch, v, func(row int) bool { return v.Ints[row] != 0 })
	case *file.Int32ColumnChunkWriter:
		return write(w, column.WriteBatch, v, func(row int) int32 { return int32(v.Ints[row]) })
	case *file.Int64ColumnChunkWriter:
		return write(w, column.WriteBatch, v, func(row int) int64 { return v.Ints[row] })
	case *file.Float32ColumnChunkWriter:
		return write(w, column.WriteBatch, v, func(row int) float32 { return float32(v.Floats[row]) })
	case *file.Float64ColumnChunkWriter:
		return write(w, column.WriteBatch, v, func(row int) float64 { return v.Floats[row] })
	case *file.FixedLenByteArrayColumnChunkWriter:
		digits, length := make([]byte, 0, 16*v.Len()), column.Descr().TypeLength()
		return write(w, column.WriteBatch, v, func(row int) parquet.FixedLenByteArray {
			digits = binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint64(digits, uint64(v.Decimals[row].Hi)), v.Decimals[row].Lo)
			return digits[len(digits)-length:]
		})
	default:
		return write(w, column.(*file.ByteArrayColumnChunkWriter).WriteBatch, v, func(row int) parquet.ByteArray { return v.Bytes(row) })
	}
}

func write[T any](w *writer, writeBatch func([]T, []int16, []int16) (int64, error), v *bulk.Vector, value func(row int) T) error {
	values := make([]T, 0, v.Len())
	w.levels = w.levels[:0]
	for row := range v.Len() {
		if v.IsNull(row) {
			w.levels = append(w.levels, 0)
		} else {
			w.levels, values = append(w.levels, 1), append(values, value(row))
		}
	}
	_, err := writeBatch(values, w.levels, nil)
	return err
}
