package store

import (
	"math"
	"slices"
	"testing"
	"time"
)

func TestTheAuditIsSearchedByNamesAndByTime(t *testing.T) {
	s := open(t, t.TempDir())
	hour := func(n int) time.Time { return time.Date(2027, time.January, 1, n, 0, 0, 0, time.UTC) }
	must(t, s.Update(func(tx *Tx) {
		if got := tx.AuditFrom(hour(0)); got != 1 {
			t.Errorf("an empty audit begins at %d", got)
		}
		for id := 1; id <= 20; id++ {
			tx.AddAudit(AuditEntry{At: hour(id), By: []string{"lead", "analyst"}[id%2], Job: []string{"sales", "stock", "stock"}[id%3]})
		}
		for _, remove := range tx.Expired(hour(4)) {
			remove(tx)
		}
	}))
	must(t, s.View(func(tx *Tx) error {
		for _, c := range []struct {
			before uint64
			names  []string
			want   []uint64
		}{
			{7, []string{"", ""}, []uint64{6, 5, 4}},
			{math.MaxUint64, []string{"sales"}, []uint64{18, 15, 12, 9, 6}},
			{math.MaxUint64, []string{"Lead", "", "sales"}, []uint64{18, 12, 6}},
			{15, []string{"sales", "analyst"}, []uint64{9}},
			{math.MaxUint64, []string{"lead", "analyst"}, nil},
			{math.MaxUint64, []string{"lead", "sales", "nobody"}, nil},
			{1, []string{"lead"}, nil},
		} {
			var got []uint64
			for entry := range tx.AuditBefore(c.before, c.names...) {
				got = append(got, entry.ID)
			}
			if !slices.Equal(got, c.want) {
				t.Errorf("%q before %d: got %v, want %v", c.names, c.before, got, c.want)
			}
		}
		for at, want := range map[int]uint64{0: 4, 4: 4, 11: 11, 20: 20, 21: 21} {
			if got := tx.AuditFrom(hour(at)); got != want {
				t.Errorf("from hour %d: got %d, want %d", at, got, want)
			}
		}
		return nil
	}))
}
