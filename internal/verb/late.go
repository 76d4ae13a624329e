package verb

import (
	"cmp"
	"fmt"
	"time"

	"medallion-bot/internal/cadence"
	"medallion-bot/internal/dag"
	"medallion-bot/internal/job"
	"medallion-bot/internal/report"
	"medallion-bot/internal/store"
	"medallion-bot/internal/words"
)

// LateNow says how a job has missed its deadline. It is nil for a job that is on time, has caught up, is paused or has none.
func LateNow(tx *store.Tx, j *job.Job, now time.Time) *report.Late {
	if j.Deadline == nil || !IsOn(tx, j.Name, j) {
		return nil
	}
	return Missed(tx, j.Name, j.Deadline, now)
}

// Missed is LateNow for a deadline that is known to be on.
func Missed(tx *store.Tx, name string, slots *cadence.Cadence, now time.Time) *report.Late {
	state, _ := store.Deadlines.Get(tx, name)
	// This looks ahead, since looking back for a slot costs twenty times as much, and most jobs are on time.
	if state.Cron != CronOf(slots) || slots.Next(state.Since).After(now) {
		return nil
	}
	if whole := LastWhole(tx, name); !whole.IsZero() && slots.Next(slots.Next(whole.Add(-time.Nanosecond))).After(now) {
		return nil
	}
	due := slots.Last(now)
	late := &report.Late{Due: due, Since: slots.Last(due.Add(-time.Second))}
	run := latestWhole(tx, name, late.Since)
	if run == nil {
		late.State, late.Reason = "never_started", "It never started: there has been no whole run since "+words.Moment(late.Since)+"."
		return late
	}
	var reason string
	late.State, reason = lateReason(run)
	late.Run, late.Reason = dag.RunID(run.ID), fmt.Sprintf("Run %d %s.", run.ID, reason)
	return late
}

// LastWhole is when a whole run of the job last completed, or the zero time.
func LastWhole(tx *store.Tx, name string) time.Time {
	record, _ := store.Records.Get(tx, name)
	if good := tx.Header(record.LastGood); record.LastWhole.IsZero() && good != nil { // an earlier release kept no time
		return good.FinishedAt
	}
	return record.LastWhole
}

// latestWhole finds the whole run that is nearest to completing, or else the last that ended after since.
func latestWhole(tx *store.Tx, name string, since time.Time) *dag.Run {
	for run := range runsIn(tx, name, dag.Running, dag.Queued, "") {
		if run.Status.Ended() && !run.FinishedAt.After(since) {
			break
		}
		if run.Selection == (dag.Selection{}) {
			return tx.Run(run.ID)
		}
	}
	return nil
}

// lateReason says why a run has not completed. It quotes no engine's text, since anyone may read it.
func lateReason(run *dag.Run) (state, reason string) {
	at := func(status dag.Status) string {
		var names []string
		for i := range run.Tasks {
			if run.Tasks[i].Status == status {
				names = append(names, run.Tasks[i].Name)
			}
		}
		return words.If(names != nil, " at "+words.List(names, 3))
	}
	switch failure := cmp.Or(run.Failure, &dag.Failure{}); {
	case run.Status == dag.Queued:
		return "queued", "is still queued" + words.If(run.WaitsFor != "", ", and waits for "+run.WaitsFor)
	case run.Status == dag.Running && at(dag.Waiting) != "":
		return "waiting", "is waiting for approval" + at(dag.Waiting)
	case run.Status == dag.Running:
		return "running", "is still running" + at(dag.Running)
	case failure.Class == dag.Blocked:
		return "blocked", "is blocked" + at(dag.Failed) + words.If(failure.Table != "", ", since "+failure.Table+" is not sound")
	case run.Status == dag.Cancelled:
		return "cancelled", "was cancelled"
	default:
		return "failed", "failed" + at(dag.Failed)
	}
}

// CronOf is a cadence as it is stored.
func CronOf(slots *cadence.Cadence) store.Cron {
	return store.Cron{Cron: slots.Cron, Zone: slots.Zone.String()}
}

// BeginDeadline makes the slots after now count, and no earlier one.
func BeginDeadline(tx *store.Tx, j *job.Job, now time.Time) {
	state, _ := store.Deadlines.Get(tx, j.Name)
	state.Cron, state.Since, state.OnByDefault = CronOf(j.Deadline), now.UTC(), switchedOf(j) == nil
	store.Deadlines.Put(tx, j.Name, state)
}

func describeDeadline(tx *store.Tx, j *job.Job, on bool, now time.Time) *report.Deadline {
	if j.Deadline == nil {
		return nil
	}
	deadline := &report.Deadline{Enabled: on, Words: j.Deadline.Words()}
	if on {
		deadline.Next, deadline.Late = j.Deadline.Next(now), LateNow(tx, j, now)
	}
	return deadline
}
