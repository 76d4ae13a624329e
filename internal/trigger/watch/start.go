package watch

import (
	"slices"
	"strings"
	"time"

	"medallion-bot/internal/dag"
	"medallion-bot/internal/dispatch"
	"medallion-bot/internal/job"
	"medallion-bot/internal/store"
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
	kind    string
	Job     *job.Job
	coming  map[string]bool // the runs that begin after those events, by sameWork
	repairs []*dag.Run      // that have not ended
}

// NewStarter notes the runs that are queued already.
func NewStarter(c dispatch.Commit, kind string, j *job.Job) Starter {
	s := Starter{Commit: c, kind: kind, Job: j, coming: map[string]bool{}}
	for run := range c.Live(j.Name) {
		if run.Status == dag.Queued && run.Version == j.Version && (run.Trigger.Type == kind || slices.Contains(folding, run.Trigger.Type)) {
			s.coming[sameWork(run)] = true
		}
		if run.RerunOf != 0 {
			s.repairs = append(s.repairs, run)
		}
	}
	return s
}

// sameWork goes by the day that is loaded. A back-fill and a typed run give one day with different values of run_date.
func sameWork(run *dag.Run) string { return run.Day + dag.ValuesKey(run.Parameters) }

// mostLookedAt bounds the search for a repair among a job's completed runs. It is as many as `rerun all failed` starts.
const mostLookedAt = 100

// Repaired reports whether a re-run or reload does the work of a run that another, the cause, sets off at a step.
// With anyDay, the day of a job that reads no date does not matter.
func (s Starter) Repaired(run, cause *dag.Run, step uint64, anyDay bool) bool {
	if cause == nil {
		return false
	}
	standsIn := func(r *dag.Run) bool {
		return r.RerunOf != 0 && r.Selection == dag.Selection{} && r.Failure == nil && r.CancelledBy == "" && !r.Anyway &&
			(r.Day == run.Day || anyDay && run.Undated) && dag.ValuesKey(r.Slice()) == dag.ValuesKey(run.Slice()) && s.HasSeen(s.Job, r.ID, cause, step)
	}
	looked := 0
	for r := range s.Headers(store.Filter{Job: s.Job.Name, Status: dag.Completed}, 0) {
		if looked++; looked > mostLookedAt || r.StartStep < cause.StartStep {
			break
		}
		if standsIn(r) {
			return true
		}
	}
	return slices.ContainsFunc(s.repairs, standsIn)
}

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
