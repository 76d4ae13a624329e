package store

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"io"
	"os"
	"path/filepath"
	"reflect"
	"testing"

	bolt "go.etcd.io/bbolt"

	"medallion-bot/internal/dag"
)

// firstMarks has the fields of a remembered pass, which nothing reads any more.
var firstMarks = NewTable[struct {
	dag.Mark
	Passed      uint64 `json:"passed"`
	Fingerprint string `json:"fingerprint"`
}]("task_marks")

type strictTable interface {
	readStrictly(t *testing.T, tx *Tx) (name string)
}

func (table Table[T]) readStrictly(t *testing.T, tx *Tx) string {
	for key, data := range table.scan(tx, "", "") {
		decoder := json.NewDecoder(bytes.NewReader(data))
		decoder.DisallowUnknownFields()
		var want T
		if err := decoder.Decode(&want); err != nil {
			t.Errorf("%s/%q: %v", table.name, key, err)
		}
		if got := table.decode(tx, string(key), data); !reflect.DeepEqual(got, want) {
			t.Errorf("%s/%q: read as %+v, where encoding/json gives %+v", table.name, key, got, want)
		}
	}
	return string(table.name)
}

// A table or field that was renamed would be read as empty, without a word.
func TestNothingInAStoreOfTheFirstFormatGoesUnread(t *testing.T) {
	packed, err := os.ReadFile("../core/testdata/format-1.db.gz")
	must(t, err)
	unpacker, err := gzip.NewReader(bytes.NewReader(packed))
	must(t, err)
	content, err := io.ReadAll(unpacker)
	must(t, err)
	dir := t.TempDir()
	must(t, os.WriteFile(filepath.Join(dir, FileName), content, 0o600))
	s, err := Open(dir)
	must(t, err)
	defer s.Close()

	must(t, s.View(func(tx *Tx) error {
		read := map[string]bool{string(metaBucket): true}
		for _, table := range []strictTable{
			runs, parts, runIndex, Versions, audit, auditIndex, firstMarks, Days, Records, firstWrites, Backfills, BackfillDays,
			Outbox, Inbox, InboxKeys, Incidents, Receipts, Proposals, Conversations, Schedules,
		} {
			read[table.readStrictly(t, tx)] = true
		}
		return tx.raw.ForEach(func(name []byte, _ *bolt.Bucket) error {
			if !read[string(name)] {
				t.Errorf("nothing reads the table %s", name)
			}
			return nil
		})
	}))
}
