package duckdb

import (
	"context"
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"strings"
	"unsafe"

	api "github.com/duckdb/duckdb-go-bindings"

	"medallion-bot/internal/engine"
	"medallion-bot/internal/engine/bulk"
)

func (s *session) Describe(ctx context.Context, query string) ([]bulk.Column, error) {
	return bulk.DescribeBy(ctx, s, flavour{}, query, neutralType)
}

func (s *session) Read(ctx context.Context, query bulk.Query, emit func(*bulk.Batch) error) error {
	code, err := s.read(query.SQL)
	if err != nil {
		return err
	}
	selected := make([]string, len(query.Columns))
	for i, c := range query.Columns {
		selected[i] = fmt.Sprintf(selectedAs(c), fmt.Sprint("#", i+1))
	}
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	b := bulk.NewBatch(query.Columns)
	var failure error
	_, err = s.atomically(ctx, "BEGIN TRANSACTION READ ONLY", func() (engine.Result, error) {
		if err := bulk.Unchanged(ctx, s, query); err != nil {
			return engine.Result{}, err
		}
		return s.run(ctx, "SELECT "+strings.Join(selected, ", ")+" FROM ("+code.String()+")", 0, func(chunk api.DataChunk) {
			if failure == nil {
				failure = readChunk(chunk, b, emit)
			}
			if failure != nil {
				stop()
			}
		})
	})
	if failure != nil {
		return failure
	}
	return err
}

// selectedAs is the format of the expression that gives a column in the layout which readVector expects.
func selectedAs(c bulk.Column) string {
	switch kind := c.Type.Kind; {
	case c.Declared == "HUGEINT", inNanoseconds(c), kind == bulk.Bytes:
		return "%s"
	case kind == bulk.JSON && c.Declared != "JSON":
		return "CAST(%s AS JSON)"
	case kind.InData():
		return "CAST(%s AS VARCHAR)"
	case kind == bulk.Decimal:
		return fmt.Sprintf("CAST(%%s AS DECIMAL(38,%d))", c.Type.Scale)
	case kind.IsFloat():
		return "CAST(%s AS DOUBLE)"
	case kind.IsInteger(), kind == bulk.Bool:
		return "CAST(%s AS BIGINT)"
	}
	return "CAST(%s AS " + columnTypeOf[c.Type.Kind] + ")"
}

func inNanoseconds(c bulk.Column) bool { return strings.HasSuffix(c.Declared, "_NS") }

// readChunk passes on a chunk of long strings in several batches.
func readChunk(chunk api.DataChunk, b *bulk.Batch, emit func(*bulk.Batch) error) error {
	rows, size := int(api.DataChunkGetSize(chunk)), 0
	vectors := make([]chunkVector, len(b.Columns))
	for i, c := range b.Columns {
		vector := api.DataChunkGetVector(chunk, api.IdxT(i))
		vectors[i].data = api.VectorGetData(vector)
		if mask := api.VectorGetValidity(vector); mask != nil {
			vectors[i].valid = unsafe.Slice((*uint64)(mask), (rows+63)/64)
		}
		if size += 8 * rows; c.Type.Kind.InData() {
			for row, text := range valuesOf[stringCell](vectors[i], 0, rows) {
				if !vectors[i].isNull(row) {
					size += int(text.length)
				}
			}
		}
	}
	for start, step := 0, max(1, rows/(1+size/bulk.BatchBytes)); start < rows; start += step {
		for i, c := range b.Columns {
			if what := readVector(vectors[i], start, min(start+step, rows), c, &b.Vectors[i]); what != "" {
				return bulk.Altered(c.Name, what)
			}
		}
		if err := emit(b); err != nil {
			return err
		}
	}
	return nil
}

// chunkVector is a column in DuckDB's memory.
type chunkVector struct {
	data  unsafe.Pointer
	valid []uint64 // a bit for each row; nil if none is NULL
}

func (v chunkVector) isNull(row int) bool { return v.valid != nil && v.valid[row/64]>>(row%64)&1 == 0 }

func valuesOf[T any](v chunkVector, start, end int) []T {
	return unsafe.Slice((*T)(v.data), end)[start:]
}

// readVector fills an empty vector. It describes a value that does not fit, or gives "".
func readVector(from chunkVector, start, end int, c bulk.Column, v *bulk.Vector) (what string) {
	for row := start; row < end && from.valid != nil; row++ {
		if from.isNull(row) {
			v.Nulls = append(append(v.Nulls, make([]bool, row-start-len(v.Nulls))...), true)
		}
	}
	switch kind := c.Type.Kind; {
	case kind.InData():
		texts := valuesOf[stringCell](from, start, end)
		for row := range texts {
			if v.IsNull(row) {
				v.EndValue()
			} else if v.AppendBytes(texts[row].bytes()); kind == bulk.JSON && !json.Valid(v.Bytes(row)) {
				return "something that JSON does not allow, such as NaN"
			}
		}
	case kind.IsFloat():
		v.Floats = withZeroNulls(v, append(v.Floats, valuesOf[float64](from, start, end)...))
	case kind == bulk.Decimal:
		v.Decimals = withZeroNulls(v, append(v.Decimals, valuesOf[bulk.Int128](from, start, end)...))
		if c.Declared == "HUGEINT" && slices.ContainsFunc(v.Decimals, func(n bulk.Int128) bool { return !n.Fits(bulk.MaxPrecision) }) {
			return "a number of over 38 digits"
		}
	case kind == bulk.Date:
		for _, days := range valuesOf[int32](from, start, end) {
			v.Ints = append(v.Ints, widenInfinity(days, math.MaxInt32))
		}
		withZeroNulls(v, v.Ints)
	default:
		v.Ints = withZeroNulls(v, append(v.Ints, valuesOf[int64](from, start, end)...))
		if kind.HasDate() || kind == bulk.Time {
			return toMicroseconds(v.Ints, inNanoseconds(c))
		}
	}
	return ""
}

// withZeroNulls clears what DuckDB left in the places of NULLs.
func withZeroNulls[T any](v *bulk.Vector, values []T) []T {
	for row, null := range v.Nulls {
		if null {
			clear(values[row : row+1])
		}
	}
	return values
}

func widenInfinity[T int32 | int64](n, infinity T) int64 {
	switch n {
	case infinity:
		return bulk.Infinity
	case -infinity:
		return bulk.MinusInfinity
	}
	return int64(n)
}

func toMicroseconds(times []int64, nanoseconds bool) (what string) {
	for row, n := range times {
		if n = widenInfinity(n, math.MaxInt64); nanoseconds && n != bulk.Infinity && n != bulk.MinusInfinity {
			if n%1000 != 0 {
				return "a time finer than a microsecond"
			}
			n /= 1000
		}
		times[row] = n
	}
	return ""
}

// stringCell is duckdb_string_t. A short string is all in the cell. A longer one has its first four bytes there, and then its address.
type stringCell struct {
	length uint32
	inline [12]byte
}

func (c *stringCell) address() *uintptr { return (*uintptr)(unsafe.Pointer(&c.inline[4])) }

func (c *stringCell) bytes() []byte {
	if int(c.length) <= len(c.inline) {
		return c.inline[:c.length]
	}
	return unsafe.Slice(*(**byte)(unsafe.Pointer(c.address())), c.length)
}
