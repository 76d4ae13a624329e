package runner

import (
	"context"
	"iter"
	"slices"
	"time"

	"medallion-bot/internal/dag"
	"medallion-bot/internal/store"
)

// live is a run that has not ended.
type live struct {
	*dag.Machine
	stored dag.Status // as the store has it
	wanted bool       // this process is to run it
	// backfillWanted passes wanted on to the next run of its back-fill.
	backfillWanted bool

	claims  []claim
	waiters []*live // queued runs that found this one in their way
	halts   map[int]context.CancelCauseFunc
	timer   *time.Timer
	wakeAt  time.Time

	// Within one step:
	rewrite bool // it changed outside its machine, so all of it is to be saved
	touched bool
	changed bool
}

func (l *live) disarm() {
	if l.timer != nil {
		l.timer.Stop()
	}
	l.timer, l.wakeAt = nil, time.Time{}
}

// claim is a run's intent to write a table, or to build on one that a gate has checked.
type claim struct {
	group, table string
	onlyReads    bool
	run          *live
}

// queue keeps the order of runs: within a job, and among jobs that write the same table.
type queue struct {
	runs   map[uint64]*live
	byJob  map[string][]*live // oldest first, so the running ones lead
	claims map[string][]claim // by table group, oldest first
	wanted int
}

func newQueue() queue {
	return queue{runs: map[uint64]*live{}, byJob: map[string][]*live{}, claims: map[string][]claim{}}
}

func (q *queue) add(l *live) {
	q.runs[l.Run.ID] = l
	q.byJob[l.Run.Job] = append(q.byJob[l.Run.Job], l)
	seen := map[string]bool{}
	stake := func(datasource string, tables []string, onlyReads bool) {
		for _, table := range tables {
			if key := store.WriteKey(datasource, table); !seen[key] {
				seen[key] = true
				c := claim{store.TableGroup(datasource, table), table, onlyReads, l}
				l.claims = append(l.claims, c)
				q.claims[c.group] = append(q.claims[c.group], c)
			}
		}
	}
	for i, spec := range l.Job.Tasks {
		// A gate that is left out now may yet be added when the run begins.
		if l.Run.Tasks[i].Status != dag.Skipped || spec.Gate {
			stake(spec.Datasource, spec.Writes, false)
		}
	}
	for i, spec := range l.Job.Tasks {
		if l.Run.Tasks[i].Status != dag.Skipped {
			stake(spec.Datasource, spec.CheckedReads, true)
		}
	}
}

func (q *queue) remove(l *live) {
	delete(q.runs, l.Run.ID)
	removeFrom(q.byJob, l.Run.Job, l)
	for _, c := range l.claims {
		removeFrom(q.claims, c.group, c)
	}
	if l.wanted {
		q.wanted--
	}
}

// removeFrom is cheap for the oldest item, which is the one that usually leaves.
func removeFrom[T comparable](lists map[string][]T, key string, item T) {
	list := lists[key]
	switch at := slices.Index(list, item); {
	case len(list) == 1:
		delete(lists, key)
	case at == 0:
		clear(list[:1])
		lists[key] = list[1:]
	default:
		lists[key] = slices.Delete(list, at, at+1)
	}
}

// next returns the job's oldest queued run, and the running ones that are ahead of it.
func (q *queue) next(job string) (head *live, running []*live) {
	runs := q.byJob[job]
	at := slices.IndexFunc(runs, func(l *live) bool { return l.Run.Status == dag.Queued })
	if at < 0 {
		return nil, runs
	}
	return runs[at], runs[:at]
}

// rivals yields the older runs of other jobs that claim a table which l claims, unless both only read it.
func (q *queue) rivals(l *live) iter.Seq[*live] {
	return func(yield func(*live) bool) {
		for _, own := range l.claims {
			for _, other := range q.claims[own.group] {
				if other.run == l {
					break
				}
				clash := (!own.onlyReads || !other.onlyReads) && dag.SameTable(own.table, other.table)
				if clash && other.run.Run.Job != l.Run.Job && !yield(other.run) {
					return
				}
			}
		}
	}
}

// blocker returns a run that keeps a queued one from beginning, or nil.
func (q *queue) blocker(l *live) *live {
	head, running := q.next(l.Run.Job)
	if head != l {
		return head
	}
	if len(running) >= l.Job.MaxConcurrentRuns {
		return running[0]
	}
	for rival := range q.rivals(l) {
		return rival
	}
	return nil
}

// ahead lists the runs that must end, or at least begin, before a queued one can.
func (q *queue) ahead(l *live) []*live {
	if l.Run.Status != dag.Queued {
		return nil
	}
	runs := q.byJob[l.Run.Job]
	earlier := runs[:slices.Index(runs, l)]
	if len(earlier) < l.Job.MaxConcurrentRuns {
		earlier = slices.DeleteFunc(slices.Clone(earlier), func(other *live) bool { return other.Run.Status == dag.Running })
	}
	return slices.AppendSeq(slices.Clip(earlier), q.rivals(l))
}
