package store

import (
	"encoding/json"
	"math/rand/v2"
	"reflect"
	"testing"
	"time"

	"medallion-bot/internal/sqltext"
)

// fill gives every stored field a value, an empty one or none.
func fill(v reflect.Value, random *rand.Rand, depth int) {
	text := []string{"", "plain", "<\"é\\\n\x00\u2028😀>", "12.50", "1995-03-15", "true"}[random.IntN(6)]
	if !v.CanSet() || depth > 6 || depth > 0 && random.IntN(5) == 0 {
		return
	}
	switch value := v.Addr().Interface().(type) {
	case *time.Time:
		*value = time.Unix(random.Int64N(1<<32), random.Int64N(1e9)).In(time.FixedZone("", 3600*random.IntN(2)))
		return
	case *sqltext.Value:
		*value = sqltext.Typed(text)
		return
	case *json.RawMessage:
		*value, _ = json.Marshal([]string{text})
		return
	}
	switch kind := v.Kind(); {
	case kind == reflect.String:
		v.SetString(text)
	case kind == reflect.Bool:
		v.SetBool(true)
	case v.CanInt():
		v.SetInt(random.Int64())
	case v.CanUint():
		v.SetUint(random.Uint64())
	case v.CanFloat():
		v.SetFloat(random.NormFloat64())
	case kind == reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		fill(v.Elem(), random, depth+1)
	case kind == reflect.Struct:
		for _, field := range v.Fields() {
			fill(field, random, depth+1)
		}
	case kind == reflect.Slice:
		n := random.IntN(3)
		v.Set(reflect.MakeSlice(v.Type(), n, n))
		for i := range n {
			fill(v.Index(i), random, depth+1)
		}
	case kind == reflect.Map:
		v.Set(reflect.MakeMap(v.Type()))
		for range random.IntN(3) {
			key, element := reflect.New(v.Type().Key()).Elem(), reflect.New(v.Type().Elem()).Elem()
			fill(key, random, depth+1)
			fill(element, random, depth+1)
			v.SetMapIndex(key, element)
		}
	}
}

func (table Table[T]) decodesAsWritten(t *testing.T, tx *Tx) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 200 {
		var record, want T
		fill(reflect.ValueOf(&record).Elem(), random, 0)
		data, err := json.Marshal(record)
		must(t, err)
		must(t, json.Unmarshal(data, &want))
		got := table.decode(tx, "key", data)
		clear(data) // bbolt's bytes last only as long as their transaction
		if !reflect.DeepEqual(got, want) {
			t.Fatalf("%s: read as %+v, where encoding/json gives %+v", table.name, got, want)
		}
	}
}

// One library writes the records and another reads them, so the two must agree on every field.
func TestEveryKindOfRecordIsReadAsItWasWritten(t *testing.T) {
	s, err := Open(t.TempDir())
	must(t, err)
	defer s.Close()
	must(t, s.View(func(tx *Tx) error {
		for _, table := range []interface{ decodesAsWritten(*testing.T, *Tx) }{
			runs, parts, Versions, audit, Marks, Days, Records, Backfills, Outbox, Inbox, InboxKeys, Incidents, Receipts, Proposals, Conversations,
			Schedules, Completions, Places, Rounds, Deadlines, entries, sources, meanings, functions, RowCounts, Orphans, Handlings, Mutes, PersonalWrites,
		} {
			table.decodesAsWritten(t, tx)
		}
		return nil
	}))
}
