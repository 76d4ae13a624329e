package pattern

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

var seeds = flag.Int("pattern.seeds", 6, "histories to try for each kind of apply_changes")

type change struct {
	id, lsn    int
	city, tier string // as the engine prints them
	deleted    bool
}

func (c change) sql() string {
	city, op := "'"+c.city+"'", "u"
	if c.city == "NULL" {
		city = "CAST(NULL AS VARCHAR(9))"
	}
	if c.deleted {
		op = "d"
	}
	return fmt.Sprintf("(%d, 0, %s, %s, %d, '%s')", c.id, city, c.tier, c.lsn, op)
}

// model gives the rows of one key from its changes, oldest first.
func model(history []change, scdType int, deletes string) (rows []string) {
	soft, hard := deletes == "soft", deletes == "hard" || deletes == "" && scdType != 2
	for i, c := range slices.Backward(history) {
		if hard && c.deleted {
			history = history[i+1:]
			break
		}
	}
	var now change // the last values known
	previousCity, previousTier, known := "NULL", "NULL", false
	for i, c := range history {
		if !c.deleted && known && c.city != now.city {
			previousCity = now.city
		}
		if !c.deleted && known && c.tier != now.tier {
			previousTier = now.tier
		}
		if !c.deleted || !known && (i == 0 || scdType != 2) {
			now, known = c, !c.deleted
		}
		row, last := fmt.Sprintf("%d|0|%s|%s|%d", c.id, now.city, now.tier, c.lsn), i == len(history)-1
		switch {
		case scdType == 2 && last:
			row += fmt.Sprintf("|%d|NULL|true", c.lsn)
		case scdType == 2:
			row += fmt.Sprintf("|%d|%d|false", c.lsn, history[i+1].lsn)
		case scdType == 3:
			row += "|" + previousCity + "|" + previousTier
		}
		if soft {
			row += fmt.Sprint("|", c.deleted)
		}
		if (scdType == 2 || last) && (soft || !c.deleted) {
			rows = append(rows, row)
		}
	}
	return rows
}

// Changes come shuffled, repeated and in batches. Some batches are cut off, and come again after others.
func TestTheResultDependsOnlyOnTheSetOfChanges(t *testing.T) {
	cases := map[string]func(*warehouse){}
	for scdType := 1; scdType <= 3; scdType++ {
		for _, deletes := range []string{"", "soft", "hard"} {
			cases[fmt.Sprint("type ", scdType, " ", deletes)] = func(w *warehouse) {
				for seed := range *seeds {
					if seed == 0 || !w.slow {
						tryHistory(w.apart(w.t), rand.New(rand.NewPCG(uint64(seed), uint64(scdType))), scdType, deletes)
					}
					if w.t.Failed() {
						w.t.Fatalf("with seed %d", seed)
					}
				}
			}
		}
	}
	onEveryEngine(t, cases)
}

func tryHistory(w *warehouse, random *rand.Rand, scdType int, deletes string) {
	var stream []change
	var want []string
	for id := range 12 {
		var history []change
		for lsn := 8; lsn < 9+random.IntN(9); lsn++ {
			c := change{id, lsn, []string{"Oslo", "Rome", "NULL"}[random.IntN(3)], []string{"1", "2", "CAST(NULL AS INT)"}[random.IntN(3)], random.IntN(4) == 0}
			stream = append(stream, slices.Repeat([]change{c}, 1+random.IntN(3)/2)...)
			if len(c.tier) > 1 {
				c.tier = "NULL"
			}
			history = append(history, c)
		}
		want = append(want, model(history, scdType, deletes)...)
	}
	random.Shuffle(len(stream), func(i, j int) { stream[i], stream[j] = stream[j], stream[i] })
	settings := fmt.Sprint("scd_type: ", scdType)
	if deletes != "" {
		settings += ", deletes: " + deletes
	}
	count := 1 + random.IntN(5)
	if w.slow {
		count = 2
	}
	batches := slices.Collect(slices.Chunk(stream, len(stream)/count+1))
	for i := 0; i < len(batches); i++ {
		task := "type: apply_changes, target: '@dim', keys: [id, part], sequence_by: lsn, delete_when: op = 'd', except_columns: [op], " + settings +
			`, source: "SELECT id, part, substr(city, 1) AS city, tier, lsn, op FROM (VALUES ` + strings.Join(each(batches[i], change.sql), ", ") +
			`) AS v(id, part, city, tier, lsn, op)"`
		if w.slow || random.IntN(2) == 0 {
			w.run(task, "")
		} else if w.cut(task, random.IntN(20)) {
			batches = append(batches, batches[i])
		}
	}
	w.want(dim, strings.Join(want, "; "))
}
