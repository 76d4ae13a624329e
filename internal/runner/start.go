package runner

import (
	"slices"

	"medallion-bot/internal/dag"
	"medallion-bot/internal/fault"
	"medallion-bot/internal/job"
	"medallion-bot/internal/mail"
	"medallion-bot/internal/store"
)

// LongestQueue is how many runs may be queued or running at once.
const LongestQueue = 20_000

// Prepare checks a new run against what earlier runs left, adding the gates that it needs. It writes nothing.
func Prepare(tx *store.Tx, j *job.Job, run *dag.Run) error {
	return dag.Guard(j, run, history{tx: tx, job: j})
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
	run.ID, run.CreatedAt = s.NewRunID(), s.Now
	if key := store.Within(j.Name, j.Version); !store.Versions.Has(s.Tx, key) {
		store.Versions.Put(s.Tx, key, j.Source)
	}
	if previous := s.Header(run.RerunOf); previous != nil {
		previous.RerunAs = run.ID
		s.UpdateRun(previous, previous.Status, dag.Changes{Header: true})
	}
	l := &live{Machine: dag.New(j, run), rewrite: true}
	s.runner.queue.add(l)
	s.visit(l)
	return l
}

// want has this process run l and, when it is no server, the stored runs in its way.
func (s *Step) want(l *live) {
	q := &s.runner.queue
	l.backfillWanted = true
	var found []*live
	mark := func(runs ...*live) {
		for _, run := range runs {
			if !run.wanted {
				run.wanted = true
				q.wanted++
				found = append(found, run)
			}
		}
	}
	mark(l)
	var first []uint64
	for i := 0; s.runner.OnDemand && i < len(found); i++ {
		mark(q.ahead(found[i])...)
		if i > 0 {
			first = append(first, found[i].Run.ID)
		}
	}
	s.visit(found...)
	if len(first) > 0 {
		slices.Sort(first)
		var ids []string
		for _, id := range first {
			ids = append(ids, "run "+dag.RunID(id))
		}
		l.Run.Note("No server is running, so the queued work that blocks this run goes first: " + dag.List(ids) + ".")
		l.rewrite = true
	}
}

// Want has this process run a stored run or back-fill that has not ended.
func (s *Step) Want(subject string) {
	if l := s.find(subject); l != nil {
		s.want(l)
	}
}

// Blocker returns the run that a queued run or back-fill waits for, or 0.
func (s *Step) Blocker(subject string) uint64 {
	if l := s.find(subject); l != nil && l.Run.Status == dag.Queued {
		if blocker := s.runner.queue.blocker(l); blocker != nil {
			return blocker.Run.ID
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

// recoverRuns reads back the runs that had not ended, and settles the attempts that died with the last process.
func (s *Step) recoverRuns() {
	r := s.runner
	ids := append(s.RunIDs(dag.Running), s.RunIDs(dag.Queued)...)
	slices.Sort(ids)
	restore := s.restorer()
	for _, id := range ids {
		run := s.Run(id)
		j, err := restore(run)
		if err != nil {
			s.discard(run, "The job as this run began with it no longer loads: "+err.Error())
			continue
		}
		l := &live{Machine: dag.New(j, run), stored: run.Status}
		r.queue.add(l)
		if run.Status == dag.Running {
			if reason := unauthorised(r.Config, j); reason != "" {
				s.abandon(l, reason)
			} else if s.apply(l, dag.Recover{}); run.Status == dag.Running {
				s.apply(l, dag.Tick{})
			}
			s.visit(l)
		}
		if !r.OnDemand {
			s.want(l)
		}
	}
}

// restorer reads each stored job version once.
func (s *Step) restorer() func(*dag.Run) (*job.Job, error) {
	restored := map[string]*job.Job{}
	return func(run *dag.Run) (*job.Job, error) {
		key := store.Within(run.Job, run.Version)
		if j := restored[key]; j != nil {
			return j, nil
		}
		source, _ := store.Versions.Get(s.Tx, key)
		j, err := job.Restore(source, s.runner.Jobs)
		if err != nil {
			return nil, err
		}
		if !slices.EqualFunc(j.Tasks, run.Tasks, func(spec *job.Task, t dag.Task) bool { return spec.Name == t.Name }) {
			return nil, fault.New(fault.Invalid, "its tasks are not those that were stored")
		}
		j.Version = run.Version
		restored[key] = j
		return j, nil
	}
}

// discard fails a run whose job cannot be read, so that nothing is known of what it wrote.
func (s *Step) discard(run *dag.Run, reason string) {
	was := run.Status
	dag.Abandon(run, reason, s.instant())
	if was == dag.Running {
		s.putUnknownWrite(run.Job, "", s.Step())
	}
	s.rememberDay(nil, run)
	s.PutRun(run, was)
	s.changes = append(s.changes, s.runner.announce(run))
	s.continueBackfill(&live{Machine: dag.New(nil, run)})
}
