package store

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	bolt "go.etcd.io/bbolt"

	"medallion-bot/internal/dag"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func open(t testing.TB, dir string) *Store {
	t.Helper()
	s, err := Open(dir)
	must(t, err)
	t.Cleanup(func() { must(t, s.Close()) })
	return s
}

func addRun(tx *Tx, job string, status dag.Status, at time.Time) *dag.Run {
	run := &dag.Run{ID: tx.NewRunID(), Job: job, Status: status, CreatedAt: at, FinishedAt: at}
	for _, name := range []string{"a", "b", "c", "d"} {
		run.Tasks = append(run.Tasks, dag.Task{Name: name, Status: status, Statements: []dag.Statement{{SQL: "SELECT 1"}}})
	}
	tx.PutRun(run, "")
	return run
}

func ids(t *testing.T, s *Store, f Filter) (found []uint64) {
	must(t, s.View(func(tx *Tx) error {
		for run := range tx.Headers(f, 0) {
			found = append(found, run.ID)
		}
		return nil
	}))
	return found
}

func TestASecondHolderIsRefusedAtOnce(t *testing.T) {
	dir := t.TempDir()
	open(t, dir)
	if _, err := Open(dir); !errors.Is(err, ErrLocked) {
		t.Fatalf("got %v", err)
	}
}

func TestANewerStoreIsRefusedUntouched(t *testing.T) {
	dir := t.TempDir()
	s := open(t, dir)
	must(t, s.db.Update(func(tx *bolt.Tx) error { return tx.Bucket(metaBucket).Put(formatKey, []byte("3")) }))
	must(t, s.Close())
	before, err := os.ReadFile(filepath.Join(dir, FileName))
	must(t, err)
	if _, err := Open(dir); err == nil || !strings.Contains(err.Error(), "newer release") {
		t.Fatalf("got %v", err)
	}
	if after, _ := os.ReadFile(filepath.Join(dir, FileName)); !bytes.Equal(before, after) {
		t.Fatal("the file changed")
	}
}

func TestOneFailureKeepsTheWholeCommitOut(t *testing.T) {
	s := open(t, t.TempDir())
	err := s.Update(func(tx *Tx) {
		addRun(tx, "j", dag.Queued, time.Now())
		Receipts.Put(tx, strings.Repeat("k", 40_000), Receipt{})
	})
	if err == nil || ids(t, s, Filter{}) != nil {
		t.Fatalf("got %v, and runs %v", err, ids(t, s, Filter{}))
	}
}

func TestListsFollowARunsStatus(t *testing.T) {
	s := open(t, t.TempDir())
	must(t, s.Update(func(tx *Tx) {
		addRun(tx, "sales", dag.Failed, time.Now())
		addRun(tx, "sales-eu", dag.Failed, time.Now())
		run := addRun(tx, "sales", dag.Queued, time.Now())
		run.Status = dag.Failed
		tx.UpdateRun(run, dag.Queued, dag.Changes{Header: true})
	}))
	for f, want := range map[Filter][]uint64{
		{}: {3, 2, 1}, {Job: "sales"}: {3, 1}, {Status: dag.Failed}: {3, 2, 1}, {Status: dag.Queued}: nil, {"sales-eu", dag.Failed}: {2},
	} {
		if got := ids(t, s, f); !slices.Equal(got, want) {
			t.Errorf("%v: got %v, want %v", f, got, want)
		}
	}
}

func TestOneTaskIsReadByItsName(t *testing.T) {
	must(t, open(t, t.TempDir()).Update(func(tx *Tx) {
		tx.PutRun(&dag.Run{ID: 1, Tasks: []dag.Task{
			{Name: "pick", Result: dag.Result{Chosen: []string{"año"}}, Statements: []dag.Statement{{SQL: "año"}}}, {Name: "año", Attempts: 2},
		}}, "")
		if task := tx.Task(1, "año"); task == nil || task.Attempts != 2 || tx.Task(1, "name") != nil || tx.Task(2, "año") != nil {
			t.Errorf("got %+v", task)
		}
	}))
}

func TestRetentionSparesWhatIsStillNeeded(t *testing.T) {
	s := open(t, t.TempDir())
	now := time.Now()
	old := now.AddDate(-1, 0, 0)
	must(t, s.Update(func(tx *Tx) {
		addRun(tx, "j", dag.Completed, old)
		Records.Put(tx, "j", Record{LastGood: addRun(tx, "j", dag.Completed, old).ID})
		addRun(tx, "j", dag.Queued, old)
		Backfills.Put(tx, Key(1), dag.Backfill{Status: dag.Failed, FinishedAt: now, Current: addRun(tx, "j", dag.Failed, old).ID})
		addRun(tx, "j", dag.Failed, now)
		tx.AddAudit(AuditEntry{At: old, By: "lead"})
		tx.AddAudit(AuditEntry{At: now, By: "lead"})
		Receipts.Put(tx, "old", Receipt{At: old})
		Receipts.Put(tx, "new", Receipt{At: now})
	}))
	must(t, s.Update(func(tx *Tx) {
		for _, remove := range tx.Expired(now.AddDate(0, 0, -90)) {
			remove(tx)
		}
		left := []int{parts.Len(tx), runIndex.Len(tx), audit.Len(tx), auditIndex.Len(tx), Receipts.Len(tx), Backfills.Len(tx)}
		if want := []int{4 * 8, 4 * 3, 1, 1, 1, 1}; !slices.Equal(left, want) {
			t.Errorf("records left: %v, want %v", left, want)
		}
	}))
	if got := ids(t, s, Filter{Job: "j"}); !slices.Equal(got, []uint64{5, 4, 3, 2}) {
		t.Errorf("runs left: %v", got)
	}
	must(t, s.Check())
}

// BenchmarkHistory shows that a page of runs, and one run, cost the same however many are stored.
func BenchmarkHistory(b *testing.B) {
	for _, stored := range []int{100, 100_000} {
		s := open(b, b.TempDir())
		for range stored / 100 {
			must(b, s.Update(func(tx *Tx) {
				for range 100 {
					addRun(tx, "sales", dag.Completed, time.Now())
				}
			}))
		}
		read := func(name string, read func(tx *Tx, id uint64)) {
			b.Run(fmt.Sprint(name, "/", stored), func(b *testing.B) {
				for i := 0; b.Loop(); i++ {
					must(b, s.View(func(tx *Tx) error { read(tx, uint64(21+i*7919%(stored-20))); return nil }))
				}
			})
		}
		read("run", func(tx *Tx, id uint64) { tx.Run(id) })
		read("page", func(tx *Tx, id uint64) {
			n := 0
			for range tx.Headers(Filter{Job: "sales"}, id) {
				if n++; n == 20 {
					break
				}
			}
		})
	}
}
