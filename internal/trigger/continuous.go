package trigger

import (
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"medallion-bot/internal/dag"
	"medallion-bot/internal/dispatch"
	"medallion-bot/internal/job"
	"medallion-bot/internal/runner"
	"medallion-bot/internal/store"
	"medallion-bot/internal/trigger/watch"
	"medallion-bot/internal/verb"
	"medallion-bot/internal/words"
	"medallion-bot/internal/yamlfile"
)

const (
	continuousType = "continuous"
	longestBackoff = 15 * time.Minute
)

var continuousKind = watch.Kind{
	Name:     continuousType,
	Keys:     func() job.TriggerKeys { return &continuousKeys{} },
	Watch:    func(b watch.Bot) watch.Watcher { return &roundWatcher{b, map[string]time.Time{}} },
	OnRunEnd: true,
}

type continuousKeys struct {
	yamlfile.Keys
	Type         string  `yaml:"type" required:"true"`
	PauseSeconds float64 `yaml:"pause_seconds" default:"5" min:"0" max:"86400" doc:"From the end of one run to the start of the next."`
}

func (keys *continuousKeys) Read(r job.TriggerReader) job.Trigger {
	r.NeedsDefaults(keys.Node, "A continuous trigger")
	if r.Job.Triggers[continuousType] != nil {
		r.Fault(keys.Node, "The job already has a continuous trigger.")
	}
	return continuous{pause: watch.Seconds(keys.PauseSeconds)}
}

type continuous struct {
	watch.Untimed
	pause time.Duration
}

var _ verb.Switched = continuous{}

func (t continuous) Words() string { return "Run after run, " + words.Duration(t.pause) + " apart" }

// NextRun is known only while it backs off.
func (t continuous) NextRun(tx *store.Tx, j *job.Job, now time.Time) (next time.Time) {
	if state, _ := store.Rounds.Get(tx, j.Name); state.Run == 0 && state.Failures > 0 && t.due(state).After(now) {
		return t.due(state)
	}
	return next
}

// Begin ends any back-off.
func (continuous) Begin(s *runner.Step, j *job.Job) {
	state, _ := store.Rounds.Get(s.Tx, j.Name)
	state.Failures, state.EndedAt = 0, time.Time{}
	store.Rounds.Put(s.Tx, j.Name, state)
}

// due doubles the pause for each failure in a row.
func (t continuous) due(state store.Round) time.Time {
	if state.Failures == 0 {
		return state.EndedAt.Add(t.pause)
	}
	return state.EndedAt.Add(max(t.pause, min(max(t.pause, time.Second)<<min(state.Failures, 10), longestBackoff)))
}

// roundWatcher starts each round unannounced, and announces it once it is known not to be idle.
type roundWatcher struct {
	watch.Bot
	idleAt map[string]time.Time // when each job's last round was found idle, which costs no commit to remember
}

func (w *roundWatcher) Tick(ctx context.Context, now time.Time) (next time.Time, err error) {
	next = now.Add(watch.Recheck)
	jobs, err := w.Resumed(continuousType)
	rounds, unread := watch.Read(w.Bot, store.Rounds, "")
	err = errors.Join(err, unread)
	// A round that is under way is still to be announced, even if its job has been paused or edited.
	maps.DeleteFunc(rounds, func(_ string, state store.Round) bool { return state.Run == 0 })
	byName := map[string]*job.Job{} // nil for one that does not load
	for name := range rounds {
		byName[name], _ = w.Jobs().Find(name)
	}
	for _, j := range jobs {
		byName[j.Name] = j
	}
	err = errors.Join(err, watch.CommitEach(ctx, w.Bot, slices.Sorted(maps.Keys(byName)), func(c dispatch.Commit, name string) error {
		j := byName[name]
		state, ended := w.finishRound(c, name, j, now)
		if !ended || j == nil || !watch.IsOn(c.Tx, name) {
			return nil
		}
		trigger, ok := j.Triggers[continuousType].(continuous)
		// A round that ended after now did so before the clock was set back, or just as this tick began.
		if due := trigger.due(state); ok && due.After(now) && state.EndedAt.Sub(now) < watch.OnTime {
			next = watch.Earliest(next, due)
		} else if ok {
			return w.begin(c, j, state, now)
		}
		return nil
	}))
	return next, err
}

// finishRound deals with the job's last round, and reports whether that has ended.
func (w *roundWatcher) finishRound(c dispatch.Commit, name string, j *job.Job, now time.Time) (state store.Round, ended bool) {
	state, _ = store.Rounds.Get(c.Tx, name)
	if state.Run == 0 {
		return state, true
	}
	run := c.Header(state.Run)
	if run == nil {
		if w.idleAt[name].IsZero() {
			w.idleAt[name] = now
		}
		if j == nil || j.Triggers[continuousType] == nil || !watch.IsOn(c.Tx, name) {
			store.Rounds.Delete(c.Tx, name)
		}
		return store.Round{EndedAt: w.idleAt[name]}, true
	}
	if !run.Status.Ended() {
		return state, false
	}
	c.TellRound(name)
	c.AuditStart(run, "the next round")
	failures := state.Failures + 1
	if state = (store.Round{EndedAt: run.FinishedAt}); run.Status == dag.Failed {
		state.Failures = failures
	}
	store.Rounds.Put(c.Tx, name, state)
	return state, true
}

func (w *roundWatcher) begin(c dispatch.Commit, j *job.Job, state store.Round, now time.Time) error {
	run := watch.RunToday(j, now)
	run.Round, run.Trigger = true, dag.Trigger{Type: continuousType, By: continuousType}
	if err := c.Start(j, run); err != nil {
		return err
	}
	delete(w.idleAt, j.Name)
	store.Rounds.Put(c.Tx, j.Name, store.Round{Run: run.ID, Failures: state.Failures, Notice: c.NoticeOf(j, run, "as its next round")})
	return nil
}
