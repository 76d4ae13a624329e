package api

import (
	"fmt"
	"testing"
	"time"

	"medallion-bot/internal/core"
	"medallion-bot/internal/store"
)

// withHistory serves a store of copies of real runs. Only the oldest 50 are daily's and only half of those failed,
// so a filter that scanned would have to pass every other run.
func withHistory(t testing.TB, total int) *rig {
	const failed, completed, filler, rare, batch = 1, 2, 3, 50, 5000
	r := serve(t)
	r.call("POST "+daily+"/run"+untilDone, badDay).is(202, `"id":"1"`)
	r.call("POST "+daily+"/run"+untilDone, goodDay).is(202)
	r.call("POST "+nightly+"/run"+untilDone, "").is(202)
	r.Stop()
	db, err := store.Open(r.Config.DataDir)
	for stored := filler; err == nil && stored < total; {
		err = db.Update(func(tx *store.Tx) {
			for end := min(total, stored+batch); stored < end; stored++ {
				run := tx.Run(filler)
				if stored < rare {
					run = tx.Run([]uint64{failed, completed}[stored%2])
				}
				run.ID = tx.NewRunID()
				tx.PutRun(run, "")
			}
		})
	}
	if err != nil {
		t.Fatal(err)
	}
	equal(t, db.Close(), nil)
	r.Open(core.Serving)
	r.listen()
	return r
}

// historyReads each answer with a full page, or one run, at any size of store. n counts the calls.
var historyReads = []struct {
	name, holds string
	path        func(total, n int) string
}{
	{"list", "next_cursor", func(int, int) string { return "" }},
	{"list-deep", "next_cursor", func(total, _ int) string { return fmt.Sprint("?cursor=", total/2+25) }},
	{"by-job", "next_cursor", func(int, int) string { return "?job=daily" }},
	{"by-status", "next_cursor", func(int, int) string { return "?status=failed" }},
	{"by-both", "next_cursor", func(int, int) string { return "?job=daily&status=completed" }},
	{"fetch", "statements", func(total, n int) string { return fmt.Sprint("/", total-n*7919%(total-50)) }},
}

func TestReadsDoNoMoreWorkInALargerStore(t *testing.T) {
	const few, many = 100, 3000
	small, large := withHistory(t, few), withHistory(t, many)
	for _, read := range historyReads {
		allocations := func(r *rig, total int) float64 {
			return testing.AllocsPerRun(5, func() { r.call("GET "+runsPath+read.path(total, 1), "").is(200, read.holds) })
		}
		if before, after := allocations(small, few), allocations(large, many); after > 1.5*before {
			t.Errorf("%s: %v allocations with %d runs, and %v with %d", read.name, before, few, after, many)
		}
	}
}

// BenchmarkHistory asks the two stores in turn, so that other load on the machine slows both alike.
func BenchmarkHistory(b *testing.B) {
	sizes := []int{100, 100_000}
	rigs := []*rig{withHistory(b, sizes[0]), withHistory(b, sizes[1])}
	for _, read := range historyReads {
		b.Run(read.name, func(b *testing.B) {
			var spent [2]time.Duration
			for n := 0; b.Loop(); n++ {
				for i, r := range rigs {
					began := time.Now()
					r.call("GET "+runsPath+read.path(sizes[i], n), "").is(200, read.holds)
					spent[i] += time.Since(began)
				}
			}
			b.ReportMetric(0, "ns/op")
			for i, size := range sizes {
				b.ReportMetric(float64(spent[i].Microseconds())/float64(b.N), fmt.Sprintf("µs/%d-runs", size))
			}
			b.ReportMetric(float64(spent[1])/float64(spent[0]), "ratio")
		})
	}
}
