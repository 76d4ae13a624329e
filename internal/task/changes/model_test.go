package changes

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"medallion-bot/internal/task/script"
	"medallion-bot/internal/testrig"
	"medallion-bot/internal/testrig/tasktest"
	"medallion-bot/internal/words"
)

var seeds = flag.Int("task.seeds", 8, "histories to try for each kind of apply_changes, with THOROUGH=true")

type change struct {
	id, lsn    int
	city, tier string // as the engine prints them
	deleted    bool
}

func (c change) sql() string {
	city, op := "'"+c.city+"'", "u"
	if c.city == "NULL" {
		city = "NULL"
	}
	if c.deleted {
		op = "d"
	}
	return fmt.Sprintf("%d, 0, CAST(%s AS VARCHAR(40)), CAST(%s AS INT), %d, %d, %d, '%s'", c.id, city, c.tier, c.lsn, c.lsn/3, c.lsn%3, op)
}

// variant is one way to write the task.
type variant struct {
	scdType   int
	deletes   string
	composite bool // the sequence is lsn / 3 and lsn % 3
	hidden    bool // the target does not show the sequence
	cursor    bool
}

func (v variant) task() string {
	sequence, except := "lsn", "high, low"
	if v.composite {
		sequence, except = except, sequence
	}
	if v.hidden {
		except += ", " + sequence
	}
	task := fmt.Sprintf("type: apply_changes, target: '@dim', keys: [id, part], sequence_by: [%s], delete_when: op = 'd', "+
		"except_columns: [op, came, %s], scd_type: %d", sequence, except, v.scdType)
	if v.deletes != "" {
		task += ", deletes: " + v.deletes
	}
	if v.cursor {
		task += ", cursor: came"
	}
	return task + `, source: "SELECT id, part, substr(city, 1) AS city, tier, lsn, high, low, op, came FROM @feed"`
}

func (v variant) sequence(lsn int) string {
	if v.composite {
		return fmt.Sprintf("|%d|%d", lsn/3, lsn%3)
	}
	return fmt.Sprint("|", lsn)
}

// model gives the rows of one key from its changes, oldest first.
func (v variant) model(history []change) (rows []string) {
	soft, hard := v.deletes == "soft", v.deletes == "hard" || v.deletes == "" && v.scdType != 2
	for i, c := range slices.Backward(history) {
		if hard && c.deleted {
			history = history[i+1:]
			break
		}
	}
	for i, c := range history {
		if c.city == unavailable {
			if history[i].city = "NULL"; i > 0 && !c.deleted && !history[i-1].deleted {
				history[i].city = history[i-1].city
			}
		}
	}
	if v.hidden && v.scdType == 2 {
		history = slices.CompactFunc(history, func(a, b change) bool {
			return a.deleted == b.deleted && (a.deleted || a.city == b.city && a.tier == b.tier)
		})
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
		if !c.deleted || !known && (i == 0 || v.scdType != 2) {
			now, known = c, !c.deleted
		}
		row, last := fmt.Sprintf("%d|0|%s|%s", c.id, now.city, now.tier), i == len(history)-1
		if !v.hidden {
			row += v.sequence(c.lsn)
		}
		switch {
		case v.scdType == 2 && last:
			row += v.sequence(c.lsn) + strings.ReplaceAll(v.sequence(0), "0", "NULL") + "|true"
		case v.scdType == 2:
			row += v.sequence(c.lsn) + v.sequence(history[i+1].lsn) + "|false"
		case v.scdType == 3:
			row += "|" + previousCity + "|" + previousTier
		}
		if soft {
			row += fmt.Sprint("|", c.deleted)
		}
		if (v.scdType == 2 || last) && (soft || !c.deleted) {
			rows = append(rows, row)
		}
	}
	return rows
}

// stream makes up changes, shuffled and with repeats, and the target that they must give.
func (v variant) stream(random *rand.Rand) (stream []change, want []string) {
	cities := []string{"Oslo", "Rome", "NULL", unavailable}[:3+random.IntN(2)]
	for id := range 12 {
		var history []change
		for lsn := 8; lsn < 9+random.IntN(9); lsn++ {
			c := change{id, lsn, cities[random.IntN(len(cities))], []string{"1", "1", "2", "NULL"}[random.IntN(4)], random.IntN(4) == 0}
			stream, history = append(stream, slices.Repeat([]change{c}, 1+random.IntN(3)/2)...), append(history, c)
		}
		want = append(want, v.model(history)...)
	}
	random.Shuffle(len(stream), func(i, j int) { stream[i], stream[j] = stream[j], stream[i] })
	return stream, want
}

// deliver adds a batch to the feed. Without a cursor, the feed holds only that batch.
func (v variant) deliver(w *tasktest.Warehouse, batch []change, came string, first bool) {
	rows := "SELECT * FROM (VALUES " + script.List(words.Each(batch,
		func(c change) string { return "(" + c.sql() + ", CAST(" + came + " AS INT))" })) +
		") AS v(id, part, city, tier, lsn, high, low, op, came)"
	if first || !v.cursor {
		w.Do("DROP TABLE IF EXISTS @feed", "CREATE TABLE @feed AS "+rows)
	} else {
		w.Do("INSERT INTO @feed " + rows)
	}
}

func (v variant) check(w *tasktest.Warehouse, want []string) {
	order := "id"
	if v.scdType == 2 {
		order += ", valid_from"
		if v.composite {
			order += ", valid_from_low"
		}
	}
	w.Want("SELECT * FROM @dim ORDER BY "+order, strings.Join(want, "; "))
}

func forEachKind(t *testing.T, check func(w *tasktest.Warehouse, v variant)) {
	cases := map[string]func(*tasktest.Warehouse){}
	for scdType := 1; scdType <= 3; scdType++ {
		for _, deletes := range []string{"", "soft", "hard"} {
			if deletes != "hard" || scdType == 2 { // elsewhere it is the default
				cases[fmt.Sprint("type ", scdType, " ", deletes)] = func(w *tasktest.Warehouse) { check(w, variant{scdType: scdType, deletes: deletes}) }
			}
		}
	}
	tasktest.OnEveryEngine(t, cases)
}

// Changes come shuffled, repeated and in batches, whose cursors may tie or be NULL. Some runs are cut off.
func TestTheResultDependsOnlyOnTheSetOfChanges(t *testing.T) {
	forEachKind(t, func(w *tasktest.Warehouse, v variant) {
		for seed := range *seeds {
			if (w.Slow || seed > 0 && !testrig.Thorough()) && seed != 7 {
				continue
			}
			v.composite, v.hidden, v.cursor = seed&1 > 0, seed&2 > 0, seed&4 > 0
			if tryHistory(w.Fresh(w.T), rand.New(rand.NewPCG(uint64(seed), uint64(v.scdType))), v); w.T.Failed() {
				w.T.Fatalf("with seed %d: %+v", seed, v)
			}
		}
	})
}

func tryHistory(w *tasktest.Warehouse, random *rand.Rand, v variant) {
	stream, want := v.stream(random)
	count := 1 + random.IntN(5)
	if w.Slow {
		count = 2
	}
	batches, came := slices.Collect(slices.Chunk(stream, len(stream)/count+1)), 0
	for i := 0; i < len(batches); i++ {
		came += random.IntN(2)
		v.deliver(w, batches[i], []string{fmt.Sprint(came), "NULL"}[random.IntN(5)/4], i == 0)
		if w.Slow || random.IntN(2) == 0 {
			w.Run(v.task(), "")
		} else if w.Cut(v.task(), random.IntN(36)) && (!v.cursor || i == len(batches)-1) {
			batches = append(batches, batches[i]) // with a cursor, the next run must find what this one left
		}
	}
	v.check(w, want)
}

// The run of a second batch is cut off after each of its statements in turn, and a third batch comes before the next run.
func TestACursorSurvivesACrashAfterEachStatement(t *testing.T) {
	forEachKind(t, func(w *tasktest.Warehouse, v variant) {
		if w.SkipIfSlow(); w.Schema == "lakehouse.silver." {
			w.T.Skip("NOT TESTED in Databricks' dialect, for the time it takes")
		}
		v.cursor, v.hidden, v.composite = true, true, v.deletes != ""
		stream, want := v.stream(rand.New(rand.NewPCG(3, uint64(v.scdType))))
		batches := slices.Collect(slices.Chunk(stream, len(stream)/3+1))
		for statements, more := 0, true; more; statements++ {
			fresh := w.Fresh(w.T)
			v.deliver(fresh, batches[0], "1", true)
			fresh.Run(v.task(), "")
			v.deliver(fresh, batches[1], "2", false)
			statements, more = fresh.CutAtWrite(v.task(), statements)
			v.deliver(fresh, batches[2], fmt.Sprint(2+statements%2), false)
			fresh.Run(v.task(), "")
			if v.check(fresh, want); w.T.Failed() {
				w.T.Fatalf("after a cut at statement %d", statements)
			}
		}
	})
}
