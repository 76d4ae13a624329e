package runner

import (
	"fmt"
	"slices"
	"time"

	"medallion-bot/internal/dag"
	"medallion-bot/internal/tables"
)

// live is a run that has not ended.
type live struct {
	*dag.Machine
	stored dag.Status // as the store has it
	wanted bool       // this process is to run it
	// backfillWanted passes wanted on to the next run of its back-fill.
	backfillWanted bool

	survey     *survey
	footprint  *tables.Footprint
	askedAfter uint64              // it takes no older answer from an engine that others can change
	asks       map[*warehouse]bool // the datasources whose answer it waits for
	trouble    map[string]error    // by datasource: what its next attempt there is to fail with
	ticket     tables.Ticket
	parked     bool // as last acted on
	asking     int  // how many of its tasks waited then
	forgotten  bool // it was an idle round, and is gone from the store
	polled     bool // a poll has ended, and the claims that waited for it are yet to be staked

	waitsFor, waiters []*live
	attempts          map[int]*attempt // under way, by task
	timer             *time.Timer
	wakeAt            time.Time

	// Within one step:
	rewrite       bool // it changed outside its machine, so all of it is to be saved
	headerChanged bool
	touched       bool
	changed       bool
}

func (l *live) disarm() {
	if l.timer != nil {
		l.timer.Stop()
	}
	l.timer, l.wakeAt = nil, time.Time{}
}

// queue keeps the order of runs: within a job, and among those that need the same tables.
type queue struct {
	runs      map[uint64]*live
	byJob     map[string][]*live // in the order that they begin, so the running ones lead
	backfills map[uint64]*progress
	turns     *tables.Turns
	wanted    int
}

func newQueue() queue {
	return queue{runs: map[uint64]*live{}, byJob: map[string][]*live{}, backfills: map[uint64]*progress{}, turns: tables.NewTurns()}
}

func (q *queue) add(l *live) {
	q.runs[l.Run.ID] = l
	q.byJob[l.Run.Job] = append(q.byJob[l.Run.Job], l)
	if id := l.Run.Backfill; id != 0 {
		if q.backfills[id] == nil {
			q.backfills[id] = &progress{passed: map[int]bool{}}
		}
		q.backfills[id].current = l
	}
	if q.urgent(l) {
		q.promote(l)
	}
}

func (q *queue) urgent(l *live) bool {
	b := q.backfills[l.Run.Backfill]
	return b != nil && b.awaited
}

// promote puts a run ahead of its job's queued runs, but for those that are urgent too.
func (q *queue) promote(l *live) {
	runs := q.byJob[l.Run.Job]
	at := slices.Index(runs, l)
	if front := slices.IndexFunc(runs[:at], func(other *live) bool { return other.Run.Status == dag.Queued && !q.urgent(other) }); front >= 0 {
		copy(runs[front+1:at+1], runs[front:at])
		runs[front] = l
	}
}

// remove is cheap for a job's oldest run, which is the one that usually leaves.
func (q *queue) remove(l *live) {
	delete(q.runs, l.Run.ID)
	runs := q.byJob[l.Run.Job]
	switch at := slices.Index(runs, l); {
	case len(runs) == 1:
		delete(q.byJob, l.Run.Job)
	case at == 0:
		runs[0], q.byJob[l.Run.Job] = nil, runs[1:]
	default:
		q.byJob[l.Run.Job] = slices.Delete(runs, at, at+1)
	}
	if l.wanted {
		q.wanted--
	}
}

// next returns the job's first queued run, and the running ones that are ahead of it.
func (q *queue) next(job string) (head *live, running []*live) {
	runs := q.byJob[job]
	at := slices.IndexFunc(runs, func(l *live) bool { return l.Run.Status == dag.Queued })
	if at < 0 {
		return nil, runs
	}
	return runs[at], runs[:at]
}

// blocker returns a run that keeps a queued one from beginning, or nil, and says so in a few words.
func (q *queue) blocker(l *live) (blocker *live, what string) {
	head, running := q.next(l.Run.Job)
	if head != l {
		return head, "earlier runs of this job"
	}
	if len(running) >= l.Job.MaxConcurrentRuns {
		return running[0], fmt.Sprintf("run %d of this job", running[0].Run.ID)
	}
	for rival := range q.turns.Rivals(&l.ticket, q.urgent(l)) {
		if other := q.owner(rival); !q.behindParked(other) {
			return other, describeRival(rival)
		}
	}
	return nil, ""
}

// behindParked reports whether a queued run cannot begin until a person answers. Other jobs do not wait their turn behind it.
func (q *queue) behindParked(l *live) bool {
	if l.Run.Status != dag.Queued {
		return false
	}
	_, running := q.next(l.Run.Job)
	return len(running) >= l.Job.MaxConcurrentRuns && !slices.ContainsFunc(running, func(other *live) bool { return !other.Run.Parked })
}

func (q *queue) owner(rival tables.Rival) *live { return rival.Owner.(*live) }

func describeRival(rival tables.Rival) string {
	does := "builds on " + rival.Table
	switch {
	case rival.Any && rival.Writes:
		does = "may write any table"
	case rival.Any:
		does = "may read any table"
	case rival.Writes:
		does = "writes " + rival.Table
	}
	return fmt.Sprintf("run %d of %s, which %s", rival.Run.ID, rival.Run.Job, does)
}

// ahead lists the runs that must end, or at least begin, before a queued one can.
func (q *queue) ahead(l *live) []*live {
	if l.Run.Status != dag.Queued {
		return nil
	}
	runs := q.byJob[l.Run.Job]
	earlier := slices.Clone(runs[:slices.Index(runs, l)])
	if len(earlier) < l.Job.MaxConcurrentRuns {
		earlier = slices.DeleteFunc(earlier, func(other *live) bool { return other.Run.Status == dag.Running })
	}
	for rival := range q.turns.Rivals(&l.ticket, false) {
		earlier = append(earlier, q.owner(rival))
	}
	return earlier
}
