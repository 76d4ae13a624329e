package verb

import (
	"cmp"
	"path/filepath"
	"slices"
	"time"

	"medallion-bot/internal/cadence"
	"medallion-bot/internal/fault"
	"medallion-bot/internal/job"
	"medallion-bot/internal/report"
	"medallion-bot/internal/runner"
	"medallion-bot/internal/store"
	"medallion-bot/internal/words"
)

// Switched is the triggers of one type in a job, when they are off until `resume`. A job has one switch for them all.
type Switched interface {
	job.Trigger
	// NextRun is when they will next start a run. It is zero when that cannot be known.
	NextRun(tx *store.Tx, j *job.Job, now time.Time) time.Time
	// Missed says what a pause that began at since has left undone, and offers to make up for it.
	Missed(tx *store.Tx, j *job.Job, since, now time.Time) (note string, offers []report.Action)
	// Begin resets their state in the commit that switches them on, so that nothing from before then starts a run.
	Begin(s *runner.Step, j *job.Job)
}

func switchedOf(j *job.Job) (found []Switched) {
	for _, name := range job.TriggerTypes() {
		if switched, ok := j.Triggers[name].(Switched); ok {
			found = append(found, switched)
		}
	}
	return found
}

// IsOn reports whether a job is resumed. One with a deadline and no trigger to switch is, until it is paused.
// j is nil when its file does not load.
func IsOn(tx *store.Tx, name string, j *job.Job) bool {
	if state, known := store.Schedules.Get(tx, name); known {
		return state.Enabled
	}
	if j == nil {
		deadline, _ := store.Deadlines.Get(tx, name)
		return deadline.OnByDefault
	}
	return j.Deadline != nil && switchedOf(j) == nil
}

// switchName is "The schedule of NAME", or the like. j is nil when its file does not load.
func switchName(tx *store.Tx, name string, j *job.Job) string {
	var shown report.Job
	if j != nil {
		shown.Schedule, shown.Deadline = describeSwitched(tx, j, false, time.Time{}), describeDeadline(tx, j, false, time.Time{})
	}
	return "The " + shown.Switched() + " of " + name
}

// describeSwitched reads a job's switched triggers back. It is nil for a job with none.
func describeSwitched(tx *store.Tx, j *job.Job, on bool, now time.Time) (schedule *report.Schedule) {
	for _, name := range job.TriggerTypes() {
		switched, ok := j.Triggers[name].(Switched)
		if !ok {
			continue
		}
		schedule = cmp.Or(schedule, &report.Schedule{Enabled: on})
		schedule.Words, schedule.Types = words.Join("; ", schedule.Words, switched.Words()), append(schedule.Types, name)
		if !on {
			continue
		}
		if next := switched.NextRun(tx, j, now); schedule.NextRun.IsZero() || !next.IsZero() && next.Before(schedule.NextRun) {
			schedule.NextRun = next
		}
	}
	return schedule
}

// switchedWords reads back all that a job's switch covers.
func switchedWords(j *job.Job) string {
	all := words.Each(switchedOf(j), Switched.Words)
	if j.Deadline != nil {
		all = append(all, "deadline: "+j.Deadline.Words())
	}
	return words.Join("; ", all...)
}

func noSchedule(name string) error {
	return fault.New(fault.Conflict, "%s has no schedule. Add one to its file, or another trigger or a deadline.", name)
}

// brokenOrGone lists the jobs whose files do not load, and those whose files are gone while they are switched on.
func (req *Request) brokenOrGone(tx *store.Tx, jobs []*job.Job, broken []job.Broken) []job.Broken {
	hasFile := map[string]bool{}
	for _, j := range jobs {
		hasFile[j.Name] = true
	}
	for _, b := range broken {
		hasFile[b.Name] = true
	}
	broken = slices.Clip(broken)
	for name, state := range store.Schedules.All(tx, "") {
		if state.Enabled && !hasFile[name] {
			broken = append(broken, req.gone(name))
		}
	}
	return broken
}

func (req *Request) gone(name string) job.Broken {
	return job.Broken{Name: name, Problems: job.Problems{{File: filepath.Base(req.Config.JobsDir), Message: "No file here has the job " + name + " any more."}}}
}

// describeBrokenJob gives a job that cannot run the schedule that it last had, so that it can still be paused.
func describeBrokenJob(tx *store.Tx, reader report.Reader, broken job.Broken) report.Job {
	summary := reader.BrokenJob(broken)
	state, known := store.Schedules.Get(tx, broken.Name)
	if on := IsOn(tx, broken.Name, nil); on || known {
		var slots string
		for _, cron := range state.Crons {
			if parsed, err := cadence.Parse(cron.Cron, cron.Zone); err == nil {
				slots = words.Join("; ", slots, parsed.Words())
			}
		}
		summary.Schedule = &report.Schedule{Enabled: on, Words: cmp.Or(slots, "As its file last said")}
		if slots != "" {
			summary.Schedule.Types = []string{"schedule"}
		}
	}
	return summary
}
