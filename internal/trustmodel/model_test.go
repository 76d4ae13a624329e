// Package trustmodel holds the bot to its promises about tables, over seeded histories on real DuckDB and PostgreSQL.
//
// Each history makes up some jobs, and then types commands, spoils rows, fails statements and crashes the bot. Statements wait at a
// wire and go one at a time, in an order that the seed decides, and after each the model reads the rows that it wrote.
// Every row carries the trail of tables and runs that it came through, so the oracles need no word from the bot on what happened.
package trustmodel

import (
	"flag"
	"fmt"
	"testing"
	"testing/synctest"

	"medallion-bot/internal/testrig"
)

var (
	firstSeed = flag.Uint64("seed", 1, "the seed of the first history")
	histories = flag.Uint64("histories", uint64(testrig.Sweep(8, 30)), "how many histories to run on each engine")
	verbose   = flag.Bool("story", false, "print each history as it goes")
	keepGoing = flag.Bool("keep-going", false, "go on after a history has failed")
)

func TestHistories(t *testing.T) {
	for name, open := range map[string]func(*testing.T) *warehouse{"duckdb": openDuckDB, "postgres": openPostgres} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := open(t)
			for seed := *firstSeed; seed < *firstSeed+*histories; seed++ {
				passed := t.Run(fmt.Sprint(seed), func(t *testing.T) {
					// In a bubble, the model can tell when the bot has done all that it can, and so when runs wait for ever.
					synctest.Test(t, func(t *testing.T) { begin(t, w, seed).play() })
				})
				if !passed && !*keepGoing {
					return
				}
			}
		})
	}
}

// In this history a crash leaves a statement running, and the next run would replace the table that it reads.
func TestAnOrphansSourceIsNotReplacedUnderIt(t *testing.T) {
	t.Parallel()
	w := openPostgres(t)
	synctest.Test(t, func(t *testing.T) { begin(t, w, 30021).play() })
}
