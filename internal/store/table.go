package store

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"iter"

	fastjson "github.com/segmentio/encoding/json"
	bolt "go.etcd.io/bbolt"
)

// Tx is one transaction. Its first error sticks and fails it as a whole, so its methods return none.
type Tx struct {
	raw     *bolt.Tx
	err     error
	changed bool
	step    uint64
}

// Fail keeps the transaction from committing.
func (tx *Tx) Fail(err error) { tx.err = cmp.Or(tx.err, err) }

// Step numbers this commit among all that asked for a number.
func (tx *Tx) Step() uint64 {
	if tx.step == 0 {
		var err error
		tx.step, err = tx.raw.Bucket(metaBucket).NextSequence()
		tx.Fail(err)
	}
	return tx.step
}

// LastStep is the greatest number given so far.
func (tx *Tx) LastStep() uint64 { return tx.raw.Bucket(metaBucket).Sequence() }

// Table is a bucket of JSON records, in key order. It exists once something is put in it.
type Table[T any] struct{ name []byte }

// NewTable names a table. The name is part of the store's format.
func NewTable[T any](name string) Table[T] { return Table[T]{[]byte(name)} }

// Key writes a number so that keys sort in its order.
func Key(n uint64) string { return string(binary.BigEndian.AppendUint64(nil, n)) }

// Get returns the record under key, if there is one.
func (t Table[T]) Get(tx *Tx, key string) (record T, found bool) {
	if bucket := tx.raw.Bucket(t.name); bucket != nil {
		if data := bucket.Get([]byte(key)); data != nil {
			return t.decode(tx, key, data), true
		}
	}
	return record, false
}

// Has reports whether there is a record under key, without reading it.
func (t Table[T]) Has(tx *Tx, key string) bool {
	bucket := tx.raw.Bucket(t.name)
	return bucket != nil && bucket.Get([]byte(key)) != nil
}

// Put adds or replaces a record. A key is at most 32 kB.
func (t Table[T]) Put(tx *Tx, key string, record T) {
	data, err := json.Marshal(&record)
	tx.Fail(err)
	if bucket := t.writable(tx); bucket != nil {
		tx.Fail(bucket.Put([]byte(key), data))
	}
}

// Delete removes a record, if it is there.
func (t Table[T]) Delete(tx *Tx, key string) {
	if t.Has(tx, key) {
		tx.Fail(t.writable(tx).Delete([]byte(key)))
	}
}

// NextID returns a number that the table has never given.
func (t Table[T]) NextID(tx *Tx) uint64 {
	bucket := t.writable(tx)
	if bucket == nil {
		return 0
	}
	id, err := bucket.NextSequence()
	tx.Fail(err)
	return id
}

// Len counts the records, at a cost that grows with the table.
func (t Table[T]) Len(tx *Tx) (n int) {
	for range t.scan(tx, "", "") {
		n++
	}
	return n
}

// All yields the records whose keys have the prefix, in order. The table must not be changed meanwhile.
func (t Table[T]) All(tx *Tx, prefix string) iter.Seq2[string, T] { return t.From(tx, prefix, "") }

// From is All, starting at the key prefix+start or the next after it.
func (t Table[T]) From(tx *Tx, prefix, start string) iter.Seq2[string, T] {
	return t.decoded(tx, t.scan(tx, prefix, start))
}

// Backward yields the records under prefix whose keys are less than prefix+before, greatest first.
func (t Table[T]) Backward(tx *Tx, prefix, before string) iter.Seq2[string, T] {
	return t.decoded(tx, func(yield func(key, data []byte) bool) {
		bucket := tx.raw.Bucket(t.name)
		if bucket == nil {
			return
		}
		cursor := bucket.Cursor()
		var key, data []byte
		if next, _ := cursor.Seek([]byte(prefix + before)); next == nil {
			key, data = cursor.Last()
		} else {
			key, data = cursor.Prev()
		}
		for key != nil && bytes.HasPrefix(key, []byte(prefix)) && yield(key, data) {
			key, data = cursor.Prev()
		}
	})
}

// Last returns the first record that Backward would yield.
func (t Table[T]) Last(tx *Tx, prefix, before string) (record T, found bool) {
	for _, record := range t.Backward(tx, prefix, before) {
		return record, true
	}
	return record, false
}

// DeleteAll removes the records whose keys have the prefix.
func (t Table[T]) DeleteAll(tx *Tx, prefix string) {
	var keys []string
	for key := range t.scan(tx, prefix, "") {
		keys = append(keys, string(key))
	}
	for _, key := range keys {
		t.Delete(tx, key)
	}
}

// scan yields keys and records as bbolt holds them, so they last only as long as the transaction.
func (t Table[T]) scan(tx *Tx, prefix, start string) iter.Seq2[[]byte, []byte] {
	return func(yield func(key, data []byte) bool) {
		bucket := tx.raw.Bucket(t.name)
		if bucket == nil {
			return
		}
		cursor := bucket.Cursor()
		key, data := cursor.Seek([]byte(prefix + start))
		for key != nil && bytes.HasPrefix(key, []byte(prefix)) && yield(key, data) {
			key, data = cursor.Next()
		}
	}
}

func (t Table[T]) decoded(tx *Tx, raw iter.Seq2[[]byte, []byte]) iter.Seq2[string, T] {
	return func(yield func(string, T) bool) {
		for key, data := range raw {
			if name := string(key); !yield(name, t.decode(tx, name, data)) {
				return
			}
		}
	}
}

// decode uses a faster library than Put does. That one lacks omitzero, so it could not write the same bytes.
func (t Table[T]) decode(tx *Tx, key string, data []byte) (record T) {
	if err := fastjson.Unmarshal(data, &record); err != nil {
		tx.Fail(fmt.Errorf("the store's record %s/%q is damaged: %w", t.name, key, err))
	}
	return record
}

func (t Table[T]) writable(tx *Tx) *bolt.Bucket {
	tx.changed = true
	bucket, err := tx.raw.CreateBucketIfNotExists(t.name)
	if tx.Fail(err); bucket != nil {
		bucket.FillPercent = 0.9 // keys mostly come in order, so a page that is split is not written again
	}
	return bucket
}
