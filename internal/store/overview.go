package store

import (
	"bytes"
	"hash/maphash"
	"iter"
	"math"
	"sort"
	"strings"
	"sync"
	"time"

	"medallion-bot/internal/dag"
	"medallion-bot/internal/tables"
)

// Reads that span all tables or all runs. Decoding is most of a read's cost, so these decode as little as they can.

// decodedEntries is the ledger as it was last read, by each record's bytes, so it is right for any store and any transaction.
var decodedEntries struct {
	sync.Mutex
	byRecord map[string]*tables.Entry
}

// Shared lists the entries, but for those of a database that no datasource points at any more. Callers share them, and must not change them.
func (l Ledger) Shared() (all []*tables.Entry) {
	decodedEntries.Lock()
	defer decodedEntries.Unlock()
	known, inUse, stored := decodedEntries.byRecord, map[string]bool{}, 0
	for _, source := range sources.All(l.tx, "") {
		inUse[source.Database] = true
	}
	for key, data := range entries.scan(l.tx, "", "") {
		e := known[string(data)]
		if e == nil {
			if e = new(entries.decode(l.tx, string(key), data)); l.tx.err != nil {
				return nil
			}
			if known == nil {
				known = map[string]*tables.Entry{}
			}
			known[string(data)] = e
		}
		if stored++; inUse[e.Database] || e.Provisional() {
			all = append(all, e)
		}
	}
	if len(known) > 2*stored { // most are of earlier writes
		known = nil
	}
	decodedEntries.byRecord = known
	return all
}

var editionSeed = maphash.MakeSeed()

// Edition changes when any record does. It holds within one process.
func (t Table[T]) Edition(tx *Tx) uint64 {
	var h maphash.Hash
	h.SetSeed(editionSeed)
	for key, data := range t.scan(tx, "", "") {
		h.Write(key)
		h.Write(data)
	}
	return h.Sum64()
}

// Edition changes when what the engines have said of names does.
func (l Ledger) Edition() uint64 {
	return maphash.Comparable(editionSeed, [...]uint64{sources.Edition(l.tx), meanings.Edition(l.tx), functions.Edition(l.tx)})
}

// Holding is All for the records whose JSON has some text, which the caller must still check. It decodes no others.
func (t Table[T]) Holding(tx *Tx, text string) iter.Seq2[string, T] {
	return t.holding(tx, "", []byte(text))
}

func (t Table[T]) holding(tx *Tx, prefix string, text []byte) iter.Seq2[string, T] {
	return t.decoded(tx, func(yield func(key, data []byte) bool) {
		for key, data := range t.scan(tx, prefix, "") {
			if bytes.Contains(data, text) && !yield(key, data) {
				return
			}
		}
	})
}

// RunFrom returns the id at which the runs created from a moment on begin, or would.
func (tx *Tx) RunFrom(moment time.Time) uint64 {
	newest := tx.Latest(Filter{})
	if newest == nil {
		return 1
	}
	return 1 + uint64(sort.Search(int(newest.ID), func(n int) bool {
		run, found := runs.Last(tx, "", Key(uint64(n)+2))
		return found && !run.CreatedAt.Before(moment)
	}))
}

// CountRuns counts the runs with ids from first up to before. The filter must name a job or a status.
func (tx *Tx) CountRuns(f Filter, first, before uint64) (n int) {
	end := f.prefix() + Key(before)
	for key := range runIndex.scan(tx, f.prefix(), Key(first)) {
		if string(key) >= end {
			break
		}
		n++
	}
	return n
}

// LatestID is the id of the newest run that matches, or 0. The filter must name a job or a status.
func (tx *Tx) LatestID(f Filter) uint64 {
	id, _ := runIndex.Last(tx, f.prefix(), Key(math.MaxUint64))
	return id
}

// FailedDays lists, by job, the runs of the slices whose state is failed.
func (tx *Tx) FailedDays() map[string][]uint64 {
	failed := map[string][]uint64{}
	for key, day := range Days.Holding(tx, `"status":"failed"`) {
		if job, _, _ := strings.Cut(key, "\x00"); day.Status == dag.Failed {
			failed[job] = append(failed[job], day.Run)
		}
	}
	return failed
}

// HeadersAfter yields the runs that match and are newer than an id, oldest first. The filter must name a job or a status.
func (tx *Tx) HeadersAfter(f Filter, id uint64) iter.Seq[*dag.Run] {
	return tx.indexed(runIndex.From(tx, f.prefix(), Key(id+1)))
}
