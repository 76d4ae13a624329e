package verb

import (
	"cmp"
	"iter"
	"slices"
	"strings"

	"medallion-bot/internal/dag"
	"medallion-bot/internal/fault"
	"medallion-bot/internal/mail"
	"medallion-bot/internal/report"
	"medallion-bot/internal/runner"
	"medallion-bot/internal/store"
	"medallion-bot/internal/words"
)

// An incident is those unrepaired failures of a job that have one signature. Only who has taken or dismissed it is stored.

// signature is the same for two failures of one task whose public messages differ only in counts, dates and ids.
func signature(failed *dag.Run) string {
	f := cmp.Or(failed.Failure, &dag.Failure{})
	return words.Join(" ", f.Task, string(f.Class), words.WithoutFigures(cmp.Or(f.Public, f.Message)))
}

// handlings is the acks and dismissals of one job.
type handlings []store.Handling

func handlingsOf(tx *store.Tx, jobName string) (all handlings) {
	for _, h := range store.Handlings.All(tx, store.Within(jobName, "")) {
		all = append(all, h)
	}
	return all
}

// of returns the latest ack or dismissal of a failure's incident, or nil.
func (all handlings) of(tx *store.Tx, failed *dag.Run) (last *store.Handling) {
	if len(all) == 0 {
		return nil
	}
	kind := signature(failed)
	for i := range all {
		if h := &all[i]; h.Signature == kind && (last == nil || h.At.After(last.At)) && covers(tx, h, failed) {
			last = h
		}
	}
	return last
}

// covers reports whether an ack or dismissal applies to a failure. An ack also covers later repeats, until a repair. A dismissal does not.
func covers(tx *store.Tx, h *store.Handling, failed *dag.Run) bool {
	if failed.ID <= h.Failed && !failed.FinishedAt.After(h.At) {
		if h.Dismissed || failed.ID == h.Run {
			return true
		}
		by := repairingRun(tx, failed)
		return by == nil || by.FinishedAt.After(h.At)
	}
	if h.Dismissed {
		return false
	}
	if named := tx.Header(h.Run); named != nil {
		if by := repairingRun(tx, named); by == nil || by.ID > failed.ID {
			return true
		}
	}
	return false
}

// repairingRun returns the later run that has made a failure good, or nil.
func repairingRun(tx *store.Tx, failed *dag.Run) *dag.Run {
	for again := tx.Header(failed.RerunAs); again != nil; again = tx.Header(again.RerunAs) {
		if again.Status == dag.Completed {
			return again
		}
	}
	// The day's record has only its last run, which may have failed anew, so the next few runs are looked at first.
	slice := dag.ValuesKey(failed.Slice())
	for later := range atMost(200, tx.HeadersAfter(store.Filter{Job: failed.Job, Status: dag.Completed}, failed.ID)) {
		whole := later.LoadsDay() || later.Selection == failed.Selection
		if whole && (failed.Undated || later.Day == failed.Day) && dag.ValuesKey(later.Slice()) == slice {
			return later
		}
	}
	by, _ := runner.LoadedSince(tx, failed)
	return by
}

// openFailures yields a job's failures that nothing has made good and nobody has dismissed, newest first.
// failedDays is the runs of its failed slices.
func openFailures(tx *store.Tx, jobName string, failedDays []uint64, handled handlings) iter.Seq2[*dag.Run, *store.Handling] {
	return func(yield func(*dag.Run, *store.Handling) bool) {
		suspects := slices.Clone(failedDays)
		// A run that sent nothing, or left tasks out, marks no day.
		last := tx.LatestID(store.Filter{Job: jobName, Status: dag.Failed})
		if last != 0 && !slices.Contains(suspects, last) && last > tx.LatestID(store.Filter{Job: jobName, Status: dag.Completed}) {
			suspects = append(suspects, last)
		}
		slices.Sort(suspects)
		for _, id := range slices.Backward(suspects) {
			run := tx.Header(id)
			if run == nil { // it has expired, and so have those before it
				return
			}
			if superseded(tx, run) {
				continue
			}
			if h := handled.of(tx, run); (h == nil || !h.Dismissed) && !yield(run, h) {
				return
			}
		}
	}
}

// superseded reports whether a later run has made a failure good, is doing so, or has failed in its place.
func superseded(tx *store.Tx, failed *dag.Run) bool {
	if failed.RerunAs != 0 {
		if again := tx.Header(failed.RerunAs); again != nil && again.Status != dag.Cancelled {
			return true
		}
	}
	by, _ := runner.LoadedSince(tx, failed)
	return by != nil
}

// openFailuresOf is openFailures for one job alone.
func openFailuresOf(tx *store.Tx, jobName string) (open []*dag.Run) {
	var failedDays []uint64
	for _, day := range store.Days.All(tx, store.Within(jobName, "")) {
		if day.Status == dag.Failed {
			failedDays = append(failedDays, day.Run)
		}
	}
	for run := range openFailures(tx, jobName, failedDays, handlingsOf(tx, jobName)) {
		open = append(open, run)
	}
	return open
}

// latestFailure prefers a failure that still stands.
func latestFailure(tx *store.Tx, jobName string) string {
	if open := openFailuresOf(tx, jobName); len(open) > 0 {
		return dag.RunID(open[0].ID)
	}
	return cmp.Or(dag.RunID(tx.LatestID(store.Filter{Job: jobName, Status: dag.Failed})), latestRun(tx, jobName))
}

// incident is a failure that someone names, and what has been said of it.
type incident struct {
	Subject
	failed *dag.Run
	last   *store.Handling
}

func findIncident(tx *store.Tx, named Subject, verb string) (incident, error) {
	in := incident{Subject: named, failed: named.run}
	if in.backfill != nil {
		in.failed = tx.Header(in.backfill.Current)
	}
	// A thread names the latest re-run. Until that has completed, the incident is that of the run before it.
	for in.failed != nil && in.failed.Status != dag.Failed && in.failed.Status != dag.Completed && in.failed.RerunOf != 0 {
		in.failed = tx.Header(in.failed.RerunOf)
	}
	if in.failed == nil || in.failed.Status != dag.Failed {
		return in, fault.New(fault.Conflict, "%s of %s is %s, so there is no failure to %s.", in.Subject, in.Job, in.Status, verb)
	}
	if by := repairingRun(tx, in.failed); by != nil {
		return in, fault.New(fault.Conflict, "%s was already repaired by run %d, so there is nothing to %s.", in.Subject, by.ID, verb)
	}
	in.last = handlingsOf(tx, in.Job).of(tx, in.failed)
	return in, nil
}

func (in incident) String() string {
	return "the failure of " + in.Job + " (" + strings.ToLower(in.Subject.String()) + ")"
}

// record replaces the incident's ack, if it has one, and tells its thread.
func (in incident) record(req *Request, s *runner.Step, by string, dismissed bool) {
	if in.last != nil {
		store.Handlings.Delete(s.Tx, store.Within(in.Job, store.Key(in.last.Run)))
	}
	store.Handlings.Put(s.Tx, store.Within(in.Job, store.Key(in.failed.ID)), store.Handling{
		Run: in.failed.ID, Signature: signature(in.failed), Dismissed: dismissed, By: by, At: s.Now,
		Failed: s.LatestID(store.Filter{Job: in.Job, Status: dag.Failed}),
	})
	if req.Config.Slack != nil {
		s.Notify(mail.Notice{Handled: dag.RunID(in.failed.ID), Place: *cmp.Or(req.Place, &mail.Place{})})
	}
}

// addHandling says who has a failed run's incident, and offers what is left to do about it.
func addHandling(tx *store.Tx, run *dag.Run, shown *report.Run) *report.Run {
	if run.Status == dag.Failed {
		h := handlingsOf(tx, run.Job).of(tx, run)
		shown.SetHandling(describeHandling(h), run.RerunAs == 0 && repairingRun(tx, run) == nil)
	}
	return shown
}

func describeHandling(h *store.Handling) *report.Handling {
	if h == nil {
		return nil
	}
	return &report.Handling{By: h.By, At: h.At, Dismissed: h.Dismissed}
}
