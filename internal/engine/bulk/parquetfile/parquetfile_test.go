package parquetfile_test

import (
	"errors"
	"fmt"
	"io"
	"iter"
	"os"
	"path/filepath"
	"testing"

	"medallion-bot/internal/engine/bulk"
	"medallion-bot/internal/engine/bulk/parquetfile"
	"medallion-bot/internal/engine/duckdb"
	"medallion-bot/internal/testrig/enginetest"
)

// reused gives each batch in the same memory, and overwrites it afterwards, as a copy does.
func reused(last error, batches ...*bulk.Batch) iter.Seq2[*bulk.Batch, error] {
	return func(yield func(*bulk.Batch, error) bool) {
		for _, b := range batches {
			if b = enginetest.Clone(b); !yield(b, nil) {
				return
			}
			for _, v := range b.Vectors {
				clear(v.Data)
			}
		}
		if last != nil {
			yield(nil, last)
		}
	}
}

func TestAnotherReaderAgrees(t *testing.T) {
	first, second := enginetest.RandomRows(1, enginetest.EveryType, 500), enginetest.RandomRows(2, enginetest.EveryType, 40)
	path := filepath.Join(t.TempDir(), "rows.parquet")
	out, err := os.Create(path)
	if err == nil {
		err = errors.Join(parquetfile.Write(out, first.Columns, reused(nil, first, second)), out.Close())
	}
	if err != nil {
		t.Fatal(err)
	}
	enginetest.Connect(t, enginetest.Open(t, &duckdb.Settings{})).WantRows("read_parquet('"+path+"')", first, second)
}

func TestSplit(t *testing.T) {
	large := enginetest.RandomRows(1, []bulk.Type{{Kind: bulk.Bytes}}, 5)
	large.Vectors[0].Ints = append(large.Vectors[0].Ints, 5)
	large.Vectors[1].AppendBytes(make([]byte, 9<<20))
	dir, files := t.TempDir(), 0
	rows, err := parquetfile.Split(large.Columns, reused(nil, large, large, large), 1000, func(number int, content []byte) error {
		files++
		return os.WriteFile(filepath.Join(dir, fmt.Sprint(number, ".parquet")), content, 0o600)
	})
	if err != nil || files < 2 || rows != 18 {
		t.Fatalf("got %d rows in %d files: %v", rows, files, err)
	}
	enginetest.Connect(t, enginetest.Open(t, &duckdb.Settings{})).
		Want("SELECT count(*), sum(octet_length(c1)) // 1048576 FROM read_parquet('"+dir+"/*.parquet')", "18|27")
}

func TestErrorsComeBack(t *testing.T) {
	b, failure := enginetest.RandomRows(1, nil, 5), errors.New("cut off")
	if err := parquetfile.Write(io.Discard, b.Columns, reused(failure, b)); !errors.Is(err, failure) {
		t.Errorf("from the batches, got %v", err)
	}
	reader, closed := io.Pipe()
	reader.CloseWithError(failure)
	if err := parquetfile.Write(closed, b.Columns, reused(nil, b)); !errors.Is(err, failure) {
		t.Errorf("from the writer, got %v", err)
	}
}
