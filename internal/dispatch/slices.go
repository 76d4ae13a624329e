package dispatch

import (
	"medallion-bot/internal/dag"
	"medallion-bot/internal/sqltext"
)

// SameSlice reports whether two runs of a job load the same data for a day, given their parameters apart from that day.
// One that the job has gained since a run counts as its default.
func (d *Dispatcher) SameSlice(jobName string, a, b sqltext.Values) bool {
	j, _ := d.jobs.Find(jobName)
	return dag.SameSlice(j, a, b)
}
