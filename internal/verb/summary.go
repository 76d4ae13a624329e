package verb

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"medallion-bot/internal/command"
	"medallion-bot/internal/dag"
	"medallion-bot/internal/job"
	"medallion-bot/internal/report"
	"medallion-bot/internal/store"
	"medallion-bot/internal/tables"
	"medallion-bot/internal/words"
)

func init() {
	register(Verb{Read: summary, Result: report.SummaryResult{}, Spec: command.Spec{
		Verb: command.Summary, Rank: 65, Usage: "summary [from DAY to DAY]",
		Summary: "Say whether all is well: what failed, is late, runs now and comes next", Example: "summary",
	}})
}

func summary(_ context.Context, req *Request) (reply report.Reply, err error) {
	asked, err := req.period()
	if err != nil {
		return reply, err
	}
	s, now := &report.Summary{}, req.Reader.Now
	counted, isOver := asked, !asked.end.IsZero() && !asked.end.After(now)
	if asked.words == "" {
		counted = period{start: now.Add(-24 * time.Hour), words: "in the last 24 hours"}
	}
	jobs, broken := req.Jobs.All()
	err = req.View(func(tx *store.Tx) error {
		runs := counted.runs(tx)
		if s.Runs = runs.count(""); asked.words != "" {
			for run := range atMost(defaultPageSize, runs.headers(store.Filter{Status: dag.Failed})) {
				s.Failures = append(s.Failures, *req.Reader.Run(run))
			}
		}
		if !isOver {
			s.Broken = words.Each(req.brokenOrGone(tx, jobs, broken), func(b job.Broken) string { return b.Name })
			addFailures(s, tx, req.Reader, jobs)
			addLive(s, tx, req.Reader)
			addHeldTables(s, tx)
			addTimes(s, tx, jobs, now)
			addMutesAndPauses(s, tx, now)
		}
		return nil
	})
	verdict := "Nothing needs a person."
	switch s.AllRight = s.Troubles() == ""; {
	case isOver:
		verdict, s.AllRight = "", s.Runs.Failed == 0
	case !s.AllRight:
		verdict = "Needs a person: " + s.Troubles() + "."
	}
	reply.Text, reply.Result = words.Sentences(verdict, "Started "+counted.words+", "+s.Runs.String()+"."), report.SummaryResult{Summary: s}
	return reply, err
}

// addFailures goes by slice, so that a good day hides no bad one.
func addFailures(s *report.Summary, tx *store.Tx, reader report.Reader, jobs []*job.Job) {
	failedDays := tx.FailedDays()
	for _, j := range jobs {
		handled := handlingsOf(tx, j.Name)
		var u *report.Unrepaired
		for run, h := range openFailures(tx, j.Name, failedDays[j.Name], handled) {
			if u != nil {
				u.OtherDays++
				continue
			}
			u = &report.Unrepaired{
				Job: j.Name, Run: dag.RunID(run.ID), At: run.FinishedAt, Day: words.If(!run.Undated, run.Day), Failure: reader.Run(run).Failure,
				Incident: describeHandling(h), Muted: !tx.MutedUntil(j.Name, reader.Now).IsZero(),
			}
			if run.Undated {
				break
			}
			if handled == nil { // none is dismissed, so they need not be read to be counted
				u.OtherDays = max(0, len(failedDays[j.Name])-1)
				break
			}
		}
		switch {
		case u == nil:
		case u.Failure.Class == string(dag.Blocked):
			s.Blocked = append(s.Blocked, *u)
		default:
			s.Failed = append(s.Failed, *u)
		}
	}
	report.NewestFirst(s.Failed)
	report.NewestFirst(s.Blocked)
}

func addMutesAndPauses(s *report.Summary, tx *store.Tx, now time.Time) {
	for name, mute := range store.Mutes.All(tx, "") {
		if mute.Until.After(now) {
			s.Muted = append(s.Muted, report.TimedSwitch{Job: name, Until: mute.Until, By: mute.By})
		}
	}
	timers := tx.TimedPauses()
	for _, name := range slices.Sorted(maps.Keys(timers)) {
		s.Paused = append(s.Paused, report.TimedSwitch{Job: name, Until: timers[name].Until, By: timers[name].By})
	}
}

func addLive(s *report.Summary, tx *store.Tx, reader report.Reader) {
	for run := range runsIn(tx, "", dag.Running, dag.Queued) {
		if len(run.Asks) > 0 {
			s.Waiting = append(s.Waiting, *reader.Run(run))
		} else if len(s.Running) < defaultPageSize {
			s.Running = append(s.Running, *reader.Run(run))
		} else if run.Status == dag.Queued {
			break
		}
	}
	for _, p := range store.Proposals.Holding(tx, `"approval":true`) {
		if p.Approval && p.DecidedBy == "" && reader.Now.Before(p.ExpiresAt) {
			s.Asked = append(s.Asked, report.Requested{By: p.By, Command: p.Command})
		}
	}
}

// addHeldTables passes over a table whose run or back-fill is on its way to the gate.
func addHeldTables(s *report.Summary, tx *store.Tx) {
	var held []TableState
	for _, e := range tx.Ledger().Shared() {
		if worst := e.Worst(); worst.State.HoldsUp() && !isUnderWay(tx, worst) {
			held = append(held, stateOf(e))
		}
	}
	worstFirst(held)
	for _, t := range held {
		s.Tables = append(s.Tables, report.HeldTable{Name: t.Name, State: string(t.State), Cause: t.Cause})
	}
}

func isUnderWay(tx *store.Tx, d tables.Doubt) bool {
	if d.Verdict != tables.Awaited {
		return false
	}
	by, err := FindSubject(tx, cmp.Or(dag.BackfillID(d.Backfill), dag.RunID(d.Run)))
	return err == nil && !by.Status.Ended()
}

func addTimes(s *report.Summary, tx *store.Tx, jobs []*job.Job, now time.Time) {
	for _, j := range jobs {
		if late := LateNow(tx, j, now); late != nil {
			s.Late = append(s.Late, report.LateJob{Job: j.Name, Due: late.Due, Reason: late.Reason})
		}
		if len(j.Triggers) == 0 {
			continue
		}
		if state, _ := store.Schedules.Get(tx, j.Name); state.Enabled {
			if schedule := describeSwitched(tx, j, true, now); schedule != nil && !schedule.NextRun.IsZero() {
				s.Next = append(s.Next, report.NextRun{Job: j.Name, At: schedule.NextRun})
			}
		}
	}
	slices.SortStableFunc(s.Next, func(a, b report.NextRun) int { return a.At.Compare(b.At) })
}
