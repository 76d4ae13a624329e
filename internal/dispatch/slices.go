package dispatch

import (
	"maps"

	"medallion-bot/internal/sqltext"
)

// SameSlice reports whether two runs of a job load the same data for a day, given their parameters apart from that day.
// One that the job has gained since a run counts as its default.
func (d *Dispatcher) SameSlice(jobName string, a, b sqltext.Values) bool {
	if j, err := d.jobs.Find(jobName); err == nil {
		a, _ = j.Bind(a)
		b, _ = j.Bind(b)
	}
	return maps.EqualFunc(a, b, func(x, y sqltext.Value) bool { return x.String() == y.String() })
}
