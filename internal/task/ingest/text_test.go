package ingest

import (
	"bufio"
	"bytes"
	"encoding/csv"
	"encoding/json"
	"runtime"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
	"unicode/utf8"

	"medallion-bot/internal/testrig/tasktest"
)

func FuzzScanCSV(f *testing.F) {
	f.Add("a,é\r\n1,\"東\"\n2\r")
	f.Add("a\r\n\xe9\r\n")
	f.Fuzz(func(t *testing.T, text string) {
		whole, err := scanCSV(strings.NewReader(text))
		inBytes, errInBytes := scanCSV(iotest.OneByteReader(strings.NewReader(text)))
		if (err == nil) != utf8.ValidString(text) || (errInBytes == nil) != (err == nil) {
			t.Fatalf("got %v and %v", err, errInBytes)
		}
		if err == nil && (whole.mixedEnds != inBytes.mixedEnds || len(whole.head) < headLines && !slices.Equal(whole.head, inBytes.head)) {
			t.Errorf("whole it gives %+v, and in bytes %+v", whole, inBytes)
		}
	})
}

func FuzzEvenLineEnds(f *testing.F) {
	f.Add("a,b\r\n1,\"x\"\"\n\"\n2,3\r\n")
	f.Fuzz(func(t *testing.T, text string) {
		read := func(text string) ([][]string, error) {
			reader := csv.NewReader(strings.NewReader(text))
			reader.FieldsPerRecord = -1
			return reader.ReadAll()
		}
		want, err := read(text)
		if err != nil || strings.ContainsAny(strings.ReplaceAll(text, "\r\n", ""), "\r\uFEFF") { // Go's reader takes neither for what they are here
			return
		}
		var even strings.Builder
		if err := evenLineEnds(&even, iotest.OneByteReader(strings.NewReader(text)), ','); err != nil {
			t.Fatal(err)
		}
		if got, err := read(even.String()); err != nil || !slices.EqualFunc(got, want, slices.Equal) {
			t.Errorf("got %q, %v; want %q", got, err, want)
		}
	})
}

func FuzzWriteObjects(f *testing.F) {
	f.Add("[\"a\", \"a\", \"\"]\n[1, {\"x\":\n2}]", false)
	f.Add(`[["a"], [null]]`, true)
	f.Fuzz(func(t *testing.T, text string, nested bool) {
		var objects bytes.Buffer
		out := bufio.NewWriter(&objects)
		if writeObjects(out, json.NewDecoder(strings.NewReader(text)), nested) != nil || out.Flush() != nil {
			return
		}
		for line := range bytes.Lines(objects.Bytes()) {
			if !json.Valid(line) {
				t.Errorf("%q is not JSON", line)
			}
		}
	})
}

// It is not parallel, so that it counts its own allocations alone.
func TestTheBotsMemoryDoesNotGrowWithAFile(t *testing.T) {
	datasource := tasktest.Engines["duckdb"](t)
	allocated := func(megabytes int) uint64 {
		w, rows := datasource.Fresh(t), "1,"+strings.Repeat("\xe9", 250)+"\r\n2,\""+strings.Repeat("x", 250)+"\"\n"
		w.Save("a.csv", "id,note\n"+strings.Repeat(rows, megabytes<<20/len(rows)))
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		w.Run(w.Ingesting("*.csv")+", encoding: latin1", "")
		runtime.ReadMemStats(&after)
		return after.TotalAlloc - before.TotalAlloc
	}
	// The race detector drops pooled buffers at random, which moves both counts by some MiB.
	if small, large := allocated(1), allocated(64); large > small+32<<20 {
		t.Errorf("it allocates %d bytes for 1 MiB, and %d for 64", small, large)
	}
}
