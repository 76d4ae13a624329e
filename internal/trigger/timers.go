package trigger

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"medallion-bot/internal/command"
	"medallion-bot/internal/dispatch"
	"medallion-bot/internal/fault"
	"medallion-bot/internal/job"
	"medallion-bot/internal/mail"
	"medallion-bot/internal/report"
	"medallion-bot/internal/store"
	"medallion-bot/internal/trigger/watch"
	"medallion-bot/internal/verb"
	"medallion-bot/internal/words"
)

// timersKind starts no run. It ends each mute and pause whose time has come, in the commit that says so.
var timersKind = watch.Kind{Name: "timer", Watch: func(b watch.Bot) watch.Watcher { return timerWatcher{b} }}

type timerWatcher struct{ watch.Bot }

func (w timerWatcher) Tick(ctx context.Context, now time.Time) (next time.Time, err error) {
	next = now.Add(watch.Recheck)
	var mutes map[string]store.Mute
	var pauses map[string]store.Timer
	err = w.View(func(tx *store.Tx) error {
		mutes, pauses = maps.Collect(store.Mutes.All(tx, "")), tx.TimedPauses()
		return nil
	})
	var due []func(dispatch.Commit) *endedTimer
	isDue := func(timer store.Timer) bool {
		if timer.Until.After(now) {
			next = watch.Earliest(next, timer.Until)
		}
		return !timer.Until.After(now)
	}
	for name, mute := range mutes {
		if isDue(mute.Timer) {
			j, _ := w.Jobs().Find(name) // a mute ends whether or not the file loads
			due = append(due, func(c dispatch.Commit) *endedTimer { return endMute(c, name, j, now) })
		}
	}
	for name, timer := range pauses {
		if !isDue(timer) {
			continue
		}
		if j, problem := w.Jobs().Find(name); problem == nil || !timer.Overdue || fault.From(problem).Code == fault.NotFound {
			due = append(due, func(c dispatch.Commit) *endedTimer { return endPause(c, name, j, problem, now) })
		}
	}
	if len(due) == 0 {
		return next, err
	}
	defer w.WakeTriggers()
	return next, errors.Join(err, w.Commit(ctx, func(c dispatch.Commit) error {
		var all []endedTimer
		for _, end := range due {
			if ended := end(c); ended != nil {
				all = append(all, *ended)
			}
		}
		w.announce(c, all)
		return nil
	}))
}

func endMute(c dispatch.Commit, name string, j *job.Job, now time.Time) *endedTimer {
	mute, muted := store.Mutes.Get(c.Tx, name)
	if !muted || mute.Until.After(now) { // it was lifted or extended meanwhile
		return nil
	}
	return &endedTimer{Command: command.Command{Verb: command.Unmute, Job: name}, Job: j, Place: mute.Place, Text: verb.EndMute(c.Step, name, j, now)}
}

// endPause leaves a job paused while its file does not load, since its triggers cannot be started afresh.
func endPause(c dispatch.Commit, name string, j *job.Job, problem error, now time.Time) *endedTimer {
	state, _ := store.Schedules.Get(c.Tx, name)
	if state.Resumes == nil || state.Resumes.Until.After(now) {
		return nil
	}
	timer := *state.Resumes
	if problem == nil {
		if timer.Overdue {
			timer.Until = now
		}
		reply := verb.EndPause(c.Step, j, timer)
		return &endedTimer{Command: command.Command{Verb: command.Resume, Job: name}, Job: j, Place: timer.Place, Text: reply.Text, Offers: reply.Actions}
	}
	why := "its file does not load. It resumes as soon as that is mended"
	if state.Resumes.Overdue = true; fault.From(problem).Code == fault.NotFound {
		state.Resumes, why = nil, "its file is gone"
	}
	store.Schedules.Put(c.Tx, name, state)
	c.Warn("timer", name, nil, fmt.Sprintf("%s's pause of %s was to end now, but %s.", timer.By, name, why))
	return nil
}

// endedTimer is a mute or a pause that has ended by itself.
type endedTimer struct {
	Command command.Command // what would have ended it sooner
	Job     *job.Job        // nil when its file does not load
	Place   *mail.Place     // where it was asked for in Slack
	Text    string
	Offers  []report.Action
}

// mostAnnounced is how many pauses get a message each in one channel. More, as after `pause all`, share one.
const mostAnnounced = 3

// announce tells the log, the audit and each job's channel. For a job with none, it tells the place that asked.
func (w timerWatcher) announce(c dispatch.Commit, all []endedTimer) {
	slices.SortFunc(all, func(a, b endedTimer) int { return cmp.Compare(a.Command.Job, b.Command.Job) })
	resumed := map[mail.Place][]endedTimer{}
	for _, e := range all {
		name := e.Command.Job
		w.Log.Info("a timer ended", "job", name, "outcome", e.Text)
		c.AddAudit(store.AuditEntry{At: c.Now, By: "timer", Via: "timer", Command: &e.Command, Job: name, Outcome: string(report.Started), Reason: e.Text})
		place := mail.Place{Channel: mail.ChannelOf(w.Config(), e.Job)}
		if place.Channel == "" && e.Place != nil {
			place = *e.Place
		}
		switch {
		case place.Channel == "":
		case e.Command.Verb == command.Unmute:
			c.Notify(mail.Notice{Place: place, Text: e.Text, Unmuted: name})
		default:
			resumed[place] = append(resumed[place], e)
		}
	}
	for place, jobs := range resumed {
		if len(jobs) > mostAnnounced {
			names := words.Each(jobs, func(e endedTimer) string { return e.Command.Job })
			text := fmt.Sprintf("A pause has ended, and %d jobs are on again: %s.", len(jobs), words.List(names, 20))
			jobs = []endedTimer{{Text: text + " `days JOB` shows what one has missed."}}
		}
		for _, e := range jobs {
			c.Notify(mail.Notice{Place: place, Text: e.Text, Offers: e.Offers})
		}
	}
}
