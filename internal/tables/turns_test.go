package tables

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"medallion-bot/internal/dag"
)

// contender is a run whose tasks have random claims.
type contender struct {
	Ticket
	footprint Footprint
}

func newContender(random *rand.Rand, id uint64) *contender {
	c := &contender{Ticket: Ticket{Run: &dag.Run{ID: id, Job: fmt.Sprint(random.IntN(3)), Status: dag.Queued}}}
	for range 1 + random.IntN(3) {
		var claims []claim
		for range random.IntN(3) {
			table := ID{fmt.Sprint(random.IntN(2)), []string{"a", "a", "b", "b", "c", anyTable}[random.IntN(6)]}
			claims = append(claims, claim{table: table, use: use(random.IntN(3))})
		}
		c.Run.Tasks, c.footprint.Tasks = append(c.Run.Tasks, dag.Task{Status: dag.Pending}), append(c.footprint.Tasks, Task{claims: claims})
	}
	return c
}

func (c *contender) needs() (claims []claim) {
	for i, t := range c.Run.Tasks {
		if !t.Status.Ended() {
			claims = append(claims, c.footprint.Tasks[i].claims...)
		}
	}
	return claims
}

// clashes compares every pair of claims, which Turns must never need to.
func (c *contender) clashes(other *contender) bool {
	for _, a := range c.needs() {
		for _, b := range other.needs() {
			meet := a.table.Database == b.table.Database && (a.table == b.table || a.table.Name == anyTable || b.table.Name == anyTable)
			share := a.use == reading && b.use == reading || a.use != writing && b.use != writing && c.Run.Job == other.Run.Job
			if meet && !share {
				return true
			}
		}
	}
	return false
}

// A run waits exactly while a running or older run needs its tables. So none overtakes, none waits in vain, and the oldest can always go on.
func TestTurnsKeepOrderAndNeverDeadlock(t *testing.T) {
	const runs = 12
	for seed := range uint64(500) {
		random, turns := rand.New(rand.NewPCG(seed, 0)), NewTurns()
		var live []*contender
		for id := uint64(0); id < runs || len(live) > 0; {
			if id < runs && (len(live) == 0 || random.IntN(3) == 0) {
				id++
				c := newContender(random, id)
				turns.Stake(&c.Ticket, &c.footprint, true)
				live = append(live, c)
			}
			movable := slices.DeleteFunc(slices.Clone(live), func(c *contender) bool { return c.Run.Status == dag.Queued && waits(t, turns, c, live) })
			if len(movable) == 0 {
				t.Fatalf("seed %d: no run can go on", seed)
			}
			c := movable[random.IntN(len(movable))]
			switch task := random.IntN(len(c.Run.Tasks)); {
			case random.IntN(20) == 0, !slices.ContainsFunc(c.Run.Tasks, func(t dag.Task) bool { return !t.Status.Ended() }):
				turns.Drop(&c.Ticket)
				live = slices.DeleteFunc(live, func(other *contender) bool { return other == c })
			case random.IntN(10) == 0: // as when an engine has answered
				turns.Stake(&c.Ticket, &c.footprint, true)
			case c.Run.Status == dag.Queued:
				turns.Begin(&c.Ticket)
				c.Run.Status = dag.Running
			default:
				if rival, found := turns.TaskRival(&c.Ticket, task); found {
					t.Fatalf("seed %d: run %d began with all its claims, and waits for run %d", seed, c.Run.ID, rival.Run.ID)
				}
				c.Run.Tasks[task].Status = dag.Completed
				turns.Release(&c.Ticket, task)
			}
		}
		if len(turns.queued)+len(turns.running) > 0 {
			t.Fatalf("seed %d: claims outlive their runs", seed)
		}
	}
}

func waits(t *testing.T, turns *Turns, c *contender, live []*contender) bool {
	for _, urgent := range []bool{true, false} {
		var got, want []uint64
		for rival := range turns.Rivals(&c.Ticket, urgent) {
			got = append(got, rival.Run.ID)
		}
		for _, other := range live {
			if (other.Run.Status == dag.Running || !urgent && other.Run.ID < c.Run.ID) && c.clashes(other) {
				want = append(want, other.Run.ID)
			}
		}
		if slices.Sort(got); !slices.Equal(slices.Compact(got), want) {
			t.Fatalf("run %d (urgent: %t) waits for %v, want %v", c.Run.ID, urgent, got, want)
		}
		if len(want) > 0 {
			return true
		}
	}
	return false
}

func TestAClaimMadeAfterARunBeganYieldsToThoseBeforeIt(t *testing.T) {
	turns := NewTurns()
	var runs [3]contender
	for i := range runs {
		runs[i] = contender{Ticket{Run: &dag.Run{ID: uint64(i + 1), Tasks: make([]dag.Task, 1)}}, Footprint{Tasks: make([]Task, 1)}}
		turns.Begin(&runs[i].Ticket)
	}
	order := []*contender{&runs[2], &runs[0], &runs[1]}
	for _, c := range order {
		c.footprint.Tasks[0].claims = []claim{{table: ID{"lake", "silver"}, use: writing}}
		turns.Stake(&c.Ticket, &c.footprint, false)
	}
	for ; len(order) > 0; order = order[1:] {
		for place, c := range order {
			if _, found := turns.TaskRival(&c.Ticket, 0); found != (place > 0) {
				t.Fatalf("run %d has the place %d, and waits: %t", c.Run.ID, place, found)
			}
		}
		turns.Release(&order[0].Ticket, 0)
	}
}
