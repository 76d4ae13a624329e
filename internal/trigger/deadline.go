package trigger

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"time"

	"medallion-bot/internal/cadence"
	"medallion-bot/internal/dag"
	"medallion-bot/internal/dispatch"
	"medallion-bot/internal/fault"
	"medallion-bot/internal/job"
	"medallion-bot/internal/mail"
	"medallion-bot/internal/store"
	"medallion-bot/internal/trigger/watch"
	"medallion-bot/internal/verb"
	"medallion-bot/internal/words"
)

// deadlineKind starts no run. It alerts when a job has missed a slot of its `deadline`, and when it has caught up.
var deadlineKind = watch.Kind{Name: "deadline", Watch: func(b watch.Bot) watch.Watcher { return &deadlineWatcher{Bot: b} }, OnRunEnd: true}

type deadlineWatcher struct {
	watch.Bot
	jobs   map[string]*job.Job // nil for one that does not load
	readAt time.Time
}

func (w *deadlineWatcher) Tick(ctx context.Context, now time.Time) (next time.Time, err error) {
	next, now = now.Add(watch.Recheck), now.Round(0)
	if now.Sub(w.readAt).Abs() >= time.Second { // and not for each run that ends
		sound, broken := w.Jobs().All()
		w.jobs, w.readAt = map[string]*job.Job{}, now
		for _, b := range broken {
			w.jobs[b.Name] = nil
		}
		for _, j := range sound {
			w.jobs[j.Name] = j
		}
	}
	states, err := watch.Read(w.Bot, store.Deadlines, "")
	names := slices.Collect(maps.Keys(states))
	for name, j := range w.jobs {
		if _, stored := states[name]; !stored && j != nil && j.Deadline != nil {
			names = append(names, name)
		}
	}
	var news []string
	err = errors.Join(err, w.View(func(tx *store.Tx) error {
		for _, name := range names {
			j, hasFile := w.jobs[name]
			slots := slotsOf(j, hasFile, states[name])
			if slots != nil {
				next = watch.Earliest(next, slots.Next(now))
			}
			if hasNews(tx, name, j, slots, states[name], now) {
				news = append(news, name)
			}
		}
		return nil
	}))
	var checks []func(dispatch.Commit)
	for _, name := range news {
		j, problem := w.Jobs().Find(name) // as it is now, since this will be acted on
		hasFile := problem == nil || fault.From(problem).Code != fault.NotFound
		checks = append(checks, func(c dispatch.Commit) { w.check(c, name, j, hasFile, now) })
	}
	return next, errors.Join(err, watch.CommitEach(ctx, w.Bot, checks, func(c dispatch.Commit, check func(dispatch.Commit)) error { check(c); return nil }))
}

// slotsOf is nil for a job with no deadline. One whose file does not load keeps its last, since it is sure to be late.
func slotsOf(j *job.Job, hasFile bool, state store.Deadline) *cadence.Cadence {
	if j != nil {
		return j.Deadline
	}
	if slots, err := cadence.Parse(state.Cron.Cron, state.Cron.Zone); hasFile && err == nil {
		return slots
	}
	return nil
}

// hasNews reports whether a deadline needs a commit. It only reads, so most deadlines cost the runner nothing when a run ends.
func hasNews(tx *store.Tx, name string, j *job.Job, slots *cadence.Cadence, state store.Deadline, now time.Time) bool {
	if slots == nil || state.Cron != verb.CronOf(slots) || state.Open && !verb.LastWhole(tx, name).Equal(state.LastWhole) {
		return true
	}
	reported := !state.Alerted.IsZero() && slots.Next(state.Alerted).After(now)
	return !reported && verb.IsOn(tx, name, j) && verb.Missed(tx, name, slots, now) != nil
}

// check alerts in the commit that notes the slot as reported, so it does so once, whatever crashes.
func (w *deadlineWatcher) check(c dispatch.Commit, name string, j *job.Job, hasFile bool, now time.Time) {
	state, _ := store.Deadlines.Get(c.Tx, name)
	if completed := verb.LastWhole(c.Tx, name); state.Open && !completed.Equal(state.LastWhole) {
		over := mail.Late{Job: name, Over: true, Text: "A round has found nothing left to load."}
		record, _ := store.Records.Get(c.Tx, name)
		for _, run := range []*dag.Run{c.Latest(store.Filter{Job: name, Status: dag.Completed}), c.Header(record.LastGood)} { // a partial run may repair
			if run != nil && run.FinishedAt.Equal(completed) {
				over.Run, over.Text = dag.RunID(run.ID), fmt.Sprintf("Run %d completed at %s.", run.ID, words.Moment(completed.In(zoneOf(state))))
			}
		}
		w.alert(c, j, over)
		state.Open = false
		store.Deadlines.Put(c.Tx, name, state)
	}
	slots := slotsOf(j, hasFile, state)
	switch {
	case slots == nil:
		if !state.Open {
			store.Deadlines.Delete(c.Tx, name)
		}
	case j != nil && state.Cron != verb.CronOf(slots):
		verb.BeginDeadline(c.Tx, j, now)
	case verb.IsOn(c.Tx, name, j):
		late := verb.Missed(c.Tx, name, slots, now)
		if late == nil || !late.Due.After(state.Alerted) {
			return
		}
		text := words.Sentences("It was due by "+words.Moment(late.Due)+".", late.Reason, words.If(j == nil, "Its file does not load."))
		w.alert(c, j, mail.Late{Job: name, Text: text, Run: late.Run, Since: late.Since})
		state.Alerted, state.Open, state.LastWhole = late.Due.UTC(), true, verb.LastWhole(c.Tx, name)
		store.Deadlines.Put(c.Tx, name, state)
	}
}

// alert tells the log, the audit and the job's channel that a job is late, or no longer. j is nil when its file does not load.
func (w *deadlineWatcher) alert(c dispatch.Commit, j *job.Job, late mail.Late) {
	level, outcome := slog.LevelWarn, "late"
	if late.Over {
		level, outcome = slog.LevelInfo, "resolved"
	}
	w.Log.Log(context.Background(), level, "deadline", "job", late.Job, "outcome", outcome, "reason", late.Text)
	c.AddAudit(store.AuditEntry{At: c.Now, By: "deadline", Via: "deadline", Job: late.Job, Outcome: outcome, Reason: late.Text, Subject: late.Run})
	muted := !late.Over && !c.MutedUntil(late.Job, c.Now).IsZero()
	if notice := (mail.Notice{Late: &late}).ForJob(w.Config(), cmp.Or(j, &job.Job{})); notice != nil && !muted {
		c.Notify(*notice)
	}
}

func zoneOf(state store.Deadline) *time.Location {
	if slots := slotsOf(nil, true, state); slots != nil {
		return slots.Zone
	}
	return time.UTC
}
