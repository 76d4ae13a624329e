package verb

import (
	"iter"
	"math"
	"time"

	"medallion-bot/internal/dag"
	"medallion-bot/internal/fault"
	"medallion-bot/internal/report"
	"medallion-bot/internal/store"
	"medallion-bot/internal/words"
)

// period is the stretch of time that a question is about. A zero end is open.
type period struct {
	start, end time.Time
	words      string // "on 2027-01-15"; empty for all time
}

// period reads the command's days as whole days in the asker's zone.
func (req *Request) period() (p period, err error) {
	cmd := req.Command
	midnight := func(text *string, field string, later int) (at time.Time) {
		if *text == "" {
			return at
		}
		at, bad := readDay(text, field)
		err = fault.All(err, bad)
		return time.Date(at.Year(), at.Month(), at.Day()+later, 0, 0, 0, 0, req.Zone)
	}
	p.start, p.end = midnight(&cmd.From, "from", 0), midnight(&cmd.To, "to", 1)
	switch {
	case err != nil:
	case cmd.From == "":
		p.words = words.Labelled("up to", cmd.To)
	case cmd.To == "":
		p.words = "since " + cmd.From
	case cmd.To < cmd.From:
		err = fault.New(fault.Invalid, "The range ends (%s) before it begins (%s).", cmd.To, cmd.From).At("to")
	case cmd.To == cmd.From:
		p.words = "on " + cmd.From
	default:
		p.words = "from " + cmd.From + " to " + cmd.To
	}
	return p, err
}

// runRange is the runs with first <= id < before.
type runRange struct {
	tx            *store.Tx
	first, before uint64
}

// runs gives those that were started in the period.
func (p period) runs(tx *store.Tx) runRange {
	runs := runRange{tx: tx, before: math.MaxUint64}
	if !p.end.IsZero() {
		runs.before = tx.RunFrom(p.end)
	}
	if !p.start.IsZero() {
		runs.first = tx.RunFrom(p.start)
	}
	return runs
}

// headers yields them newest first.
func (s runRange) headers(filter store.Filter) iter.Seq[*dag.Run] {
	return func(yield func(*dag.Run) bool) {
		for run := range s.tx.Headers(filter, s.before) {
			if run.ID < s.first || !yield(run) {
				return
			}
		}
	}
}

func (s runRange) count(jobName string) report.RunCounts {
	count := func(status dag.Status) int {
		return s.tx.CountRuns(store.Filter{Job: jobName, Status: status}, s.first, s.before)
	}
	return report.RunCounts{
		Completed: count(dag.Completed), Failed: count(dag.Failed), Cancelled: count(dag.Cancelled), Running: count(dag.Running), Queued: count(dag.Queued),
	}
}
