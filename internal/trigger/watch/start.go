package watch

import (
	"slices"
	"strings"
	"time"

	"medallion-bot/internal/dag"
	"medallion-bot/internal/dispatch"
	"medallion-bot/internal/job"
)

// folding lists the types of trigger whose queued runs can stand in for an event of another type.
var folding = []string{"after", "table", "files"}

// RunToday is a run with the job's defaults.
func RunToday(j *job.Job, now time.Time) *dag.Run {
	parameters, _ := j.Bind(nil)
	return dag.NewRun(j, parameters, now.UTC().Format(time.DateOnly), dag.Selection{})
}

// Starter starts a job's runs for the events of one commit.
type Starter struct {
	dispatch.Commit
	kind   string
	Job    *job.Job
	coming map[string]bool // the runs that begin after those events, by sameWork
}

// NewStarter notes the runs that are queued already.
func NewStarter(c dispatch.Commit, kind string, j *job.Job) Starter {
	s := Starter{c, kind, j, map[string]bool{}}
	for run := range c.Live(j.Name) {
		if run.Status == dag.Queued && run.Version == j.Version && (run.Trigger.Type == kind || slices.Contains(folding, run.Trigger.Type)) {
			s.coming[sameWork(run)] = true
		}
	}
	return s
}

func sameWork(run *dag.Run) string { return run.RunDate + dag.ValuesKey(run.Parameters) }

// StartOrFold fires a run, unless one like it has yet to begin. The event is then folded into that.
func (s Starter) StartOrFold(run *dag.Run, cause, how string) error {
	if s.coming[sameWork(run)] {
		return nil
	}
	// Only the engine may know that two names are one table, so a circle can get past the check at load.
	if at := slices.Index(run.Chain, s.Job.Name); at >= 0 {
		circle := strings.Join(run.Chain[at:], " → ") + " → " + s.Job.Name
		s.Warn(s.kind, s.Job.Name, s.Job,
			s.Job.Name+" was not started again, since these triggers would fire each other for ever: "+circle+". Remove one.")
		return nil
	}
	err := s.Fire(s.kind, s.Job, run, cause, how)
	s.coming[sameWork(run)] = err == nil
	return err
}
