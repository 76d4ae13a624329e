package tables

import (
	"cmp"
	"iter"
	"slices"

	"medallion-bot/internal/dag"
)

// Turns keeps runs off each other's tables. A run stakes every claim that it foresees while it is queued, begins only when
// no running or older run has a rival one, and gives each up with its last task that needs it. So queued runs cannot deadlock.
type Turns struct {
	queued, running map[place][]*stake // oldest first
	clock           uint64
}

// place is a table, a database as a whole, or the list of all claims in a database.
type place struct {
	ID
	all bool
}

// Ticket is one run's claims.
type Ticket struct {
	Run   *dag.Run
	Owner any // the caller's own record of the run, which comes back in a Rival

	begun  bool
	stakes map[need]*stake
	byTask map[int][]*stake
}

type need struct {
	table ID
	use   use
}

type stake struct {
	need
	ticket *Ticket
	tasks  int    // that have yet to end
	since  uint64 // 0 if the run began with it. A later one yields to those staked before it
}

// Rival is a run that is in another's way.
type Rival struct {
	*Ticket
	Table  string
	Any    bool // it has claimed the whole database
	Writes bool
}

// NewTurns has no claims.
func NewTurns() *Turns {
	return &Turns{queued: map[place][]*stake{}, running: map[place][]*stake{}}
}

// Stake makes a run's claims those of its tasks that have not ended. With foreseenOnly it leaves out those that wait for a poll.
func (t *Turns) Stake(ticket *Ticket, f *Footprint, foreseenOnly bool) {
	before, tasks := ticket.stakes, ticket.Run.Tasks
	ticket.stakes, ticket.byTask = nil, nil
	for _, s := range before {
		s.tasks = 0
	}
	for i := range tasks {
		if f.Tasks[i].suspended(ticket.Run, foreseenOnly) {
			continue
		}
		for _, c := range f.Tasks[i].claims {
			if tasks[i].Status.Ended() || c.poller > 0 && (!tasks[c.poller-1].Status.Ended() || foreseenOnly) {
				continue
			}
			if ticket.stakes == nil {
				ticket.stakes, ticket.byTask = map[need]*stake{}, map[int][]*stake{}
			}
			n := need{c.table, c.use}
			s := cmp.Or(ticket.stakes[n], before[n])
			if s == nil {
				s = &stake{need: n, ticket: ticket}
				if ticket.begun {
					t.clock++
					s.since = t.clock
				}
				t.enter(s)
			}
			s.tasks++
			ticket.stakes[n], ticket.byTask[i] = s, append(ticket.byTask[i], s)
		}
	}
	for _, s := range before {
		if s.tasks == 0 {
			t.leave(s)
		}
	}
}

// Begin turns a queued run's claims into ones that it holds.
func (t *Turns) Begin(ticket *Ticket) {
	for _, s := range ticket.stakes {
		t.leave(s)
	}
	ticket.begun = true
	for _, s := range ticket.stakes {
		t.enter(s)
	}
}

// Release gives up what only this task still needed, and reports whether that was anything.
func (t *Turns) Release(ticket *Ticket, task int) (freed bool) {
	for _, s := range ticket.byTask[task] {
		if s.tasks--; s.tasks == 0 {
			t.leave(s)
			delete(ticket.stakes, s.need)
			freed = true
		}
	}
	delete(ticket.byTask, task)
	return freed
}

// Drop gives up all of a run's claims.
func (t *Turns) Drop(ticket *Ticket) {
	for _, s := range ticket.stakes {
		t.leave(s)
	}
	ticket.stakes, ticket.byTask = nil, nil
}

func (t *Turns) lines(s *stake) map[place][]*stake {
	if s.ticket.begun {
		return t.running
	}
	return t.queued
}

func (s *stake) places() [2]place {
	return [2]place{{ID: s.table}, {ID: ID{Database: s.table.Database}, all: true}}
}

func byAge(s *stake, run uint64) int { return cmp.Compare(s.ticket.Run.ID, run) }

func (t *Turns) enter(s *stake) {
	lines := t.lines(s)
	for _, p := range s.places() {
		at, _ := slices.BinarySearchFunc(lines[p], s.ticket.Run.ID+1, byAge)
		lines[p] = slices.Insert(lines[p], at, s)
	}
}

func (t *Turns) leave(s *stake) {
	lines := t.lines(s)
	for _, p := range s.places() {
		line := lines[p]
		at, _ := slices.BinarySearchFunc(line, s.ticket.Run.ID, byAge)
		at += slices.Index(line[at:], s)
		switch {
		case len(line) == 1:
			delete(lines, p)
		case at < len(line)/2: // The oldest usually leave, so the short side is the one that moves.
			copy(line[1:], line[:at])
			line[0], lines[p] = nil, line[1:]
		default:
			lines[p] = slices.Delete(line, at, at+1)
		}
	}
}

// rivalsOf yields the claims of other runs that cannot stand beside s. With older, it stops at the first younger run.
func rivalsOf(s *stake, lines map[place][]*stake, older bool) iter.Seq[*stake] {
	places := []place{{ID: s.table}, {ID: ID{s.table.Database, anyTable}}}
	if s.table.Name == anyTable {
		places = []place{{ID: s.table, all: true}}
	}
	return func(yield func(*stake) bool) {
		for _, p := range places {
			for _, other := range lines[p] {
				if older && other.ticket.Run.ID >= s.ticket.Run.ID {
					break
				}
				strongest := max(s.use, other.use)
				clashes := strongest == writing || strongest == appending && s.ticket.Run.Job != other.ticket.Run.Job
				if clashes && other.ticket != s.ticket && !yield(other) {
					return
				}
			}
		}
	}
}

func rival(other *stake) Rival {
	return Rival{Ticket: other.ticket, Table: other.table.Name, Any: other.table.Name == anyTable, Writes: other.use != reading}
}

// Rivals yields what a queued run must wait for, the running runs first. One that is urgent goes ahead of queued runs.
func (t *Turns) Rivals(ticket *Ticket, urgent bool) iter.Seq[Rival] {
	return func(yield func(Rival) bool) {
		for _, queued := range []bool{false, true} {
			lines := t.running
			if queued {
				lines = t.queued
			}
			for i := 0; i < len(ticket.Run.Tasks) && len(ticket.stakes) > 0 && (!queued || !urgent); i++ {
				for _, s := range ticket.byTask[i] {
					for other := range rivalsOf(s, lines, queued) {
						if !yield(rival(other)) {
							return
						}
					}
				}
			}
		}
	}
}

// TaskRival returns what a task of a running run must wait for, because the run began without a claim that the task needs.
func (t *Turns) TaskRival(ticket *Ticket, task int) (Rival, bool) {
	for _, s := range ticket.byTask[task] {
		if s.since == 0 {
			continue
		}
		for other := range rivalsOf(s, t.running, false) {
			if other.since < s.since {
				return rival(other), true
			}
		}
	}
	return Rival{}, false
}

// Foreseen reports whether a task's run stakes all its claims before it begins.
func (f *Footprint) Foreseen(task int) bool {
	return !slices.ContainsFunc(f.Tasks[task].claims, func(c claim) bool { return c.poller > 0 })
}
