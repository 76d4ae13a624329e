package runner

import (
	"slices"
	"time"

	"medallion-bot/internal/dag"
	"medallion-bot/internal/fault"
	"medallion-bot/internal/job"
	"medallion-bot/internal/mail"
	"medallion-bot/internal/store"
	"medallion-bot/internal/tables"
	"medallion-bot/internal/words"
)

// LongestQueue is how many runs may be queued or running at once.
const LongestQueue = 20_000

// Prepare checks a new run against what earlier runs left, adding the tasks that it needs. It writes nothing, and goes by
// what the engines last said; the run is checked again when it begins.
func Prepare(tx *store.Tx, j *job.Job, run *dag.Run) error {
	if run.Whole() {
		return nil
	}
	return newGuard(tx, tables.NewFootprint(j, tx.Ledger()), run, nil).Apply()
}

// Holds lists the tables that would block a run now, going by what the engines last said.
func Holds(tx *store.Tx, j *job.Job, run *dag.Run) (holds []tables.Hold) {
	f := tables.NewFootprint(j, tx.Ledger())
	for i := range run.Tasks {
		if run.Tasks[i].Status != dag.Pending {
			continue
		}
		hold := f.Input(tx.Ledger(), run, i).Blocker
		// What the job's own gate holds up, this run may yet set right.
		if hold != nil && hold.Job != j.Name && !slices.ContainsFunc(holds, func(other tables.Hold) bool { return other.Table == hold.Table }) {
			holds = append(holds, *hold)
		}
	}
	return holds
}

// Start gives a new run its id, and queues it.
func (s *Step) Start(j *job.Job, run *dag.Run) error {
	if err := s.Accepting(); err != nil {
		return err
	}
	s.want(s.enqueue(j, run))
	s.settle()
	return nil
}

// Accepting is nil when one more run may be queued.
func (s *Step) Accepting() error {
	if s.runner.draining {
		return errStopping
	}
	if len(s.runner.queue.runs) >= LongestQueue {
		return fault.New(fault.Limit, "The queue is full: %d runs are waiting or running. Try again when some have ended.", LongestQueue)
	}
	return nil
}

func (s *Step) enqueue(j *job.Job, run *dag.Run) *live {
	run.ID, run.CreatedAt, run.Commit = s.NewRunID(), s.Now, s.head()
	if key := store.Within(j.Name, j.Version); !store.Versions.Has(s.Tx, key) {
		store.Versions.Put(s.Tx, key, j.Stored)
	}
	if previous := s.Header(run.RerunOf); previous != nil {
		previous.RerunAs = run.ID
		s.UpdateRun(previous, previous.Status, dag.Changes{Header: true})
	}
	for i := range run.Tasks { // Whoever started it was shown these.
		if run.Tasks[i].Repeats != "" {
			run.Confirmed = append(run.Confirmed, run.Tasks[i].Name)
		}
	}
	earlier := history{tx: s.Tx, job: j.Name}
	dag.Estimate(j, run, func(task string) time.Duration {
		return time.Duration(earlier.Mark(task).BusyMicros) * time.Microsecond
	})
	l := s.track(j, run)
	l.rewrite = true
	s.visit(l)
	return l
}

// track puts a run in the queue, with its claims.
func (s *Step) track(j *job.Job, run *dag.Run) *live {
	l := &live{Machine: dag.New(j, run), survey: s.runner.atlas.surveyOf(j)}
	l.askedAfter = s.freshAfter(l.survey)
	l.ticket, l.footprint = tables.Ticket{Run: run, Owner: l}, s.footprintOf(l.survey)
	s.runner.queue.turns.Stake(&l.ticket, l.footprint, true)
	s.runner.queue.add(l)
	return l
}

// want has this process run l and, when it is no server, the stored runs in its way.
func (s *Step) want(l *live) {
	l.backfillWanted = true
	s.wantFor(l, l)
}

// wantFor has this process run first, and what is ahead of that, for the sake of l.
func (s *Step) wantFor(l, first *live) {
	q := &s.runner.queue
	var found []*live
	mark := func(runs ...*live) {
		for _, run := range runs {
			if !run.wanted {
				run.wanted = true
				run.unpark()
				q.wanted++
				found = append(found, run)
			}
		}
	}
	mark(first)
	var ahead []uint64
	for i := 0; s.runner.OnDemand && i < len(found); i++ {
		if mark(q.ahead(found[i])...); found[i] != l {
			ahead = append(ahead, found[i].Run.ID)
		}
	}
	s.visit(found...)
	if len(ahead) > 0 {
		slices.Sort(ahead)
		ids := words.Each(ahead, func(id uint64) string { return "run " + dag.RunID(id) })
		l.Run.Note("No server is running, so the queued work that blocks this run goes first: " + words.Few(ids) + ".")
		l.headerChanged = true
	}
}

// Want has this process run a stored run or back-fill that has not ended.
func (s *Step) Want(subject string) {
	if l := s.find(subject); l != nil {
		s.want(l)
	}
}

// Wanted reports whether this process is running a run or back-fill that has not ended.
func (s *Step) Wanted(subject string) bool {
	l := s.find(subject)
	return l != nil && l.wanted
}

// Blocker returns the run that a queued run or back-fill waits for, or 0.
func (s *Step) Blocker(subject string) uint64 {
	if l := s.find(subject); l != nil && l.Run.Status == dag.Queued {
		if blocker, _ := s.runner.queue.blocker(l); blocker != nil {
			return blocker.Run.ID
		}
		if len(l.waitsFor) > 0 {
			return l.waitsFor[0].Run.ID
		}
	}
	return 0
}

// find returns a run, or a back-fill's present run, that has not ended.
func (s *Step) find(subject string) *live {
	id, isBackfill := dag.ParseID(subject)
	if isBackfill {
		backfill, _ := store.Backfills.Get(s.Tx, store.Key(id))
		id = backfill.Current
	}
	return s.runner.queue.runs[id]
}

// Cancel stops a run or back-fill that has not ended. Cancelling one run of a back-fill stops the back-fill.
func (s *Step) Cancel(subject, by string) {
	l := s.find(subject)
	if l == nil {
		return
	}
	s.tell(l, dag.Cancel{By: by})
	s.settle()
}

// Notify puts a notice in the outbox.
func (s *Step) Notify(notice mail.Notice) {
	notice.At = s.Now
	s.AddNotice(notice)
	s.changes = append(s.changes, Change{})
}
