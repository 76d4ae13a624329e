package dispatch

import (
	"cmp"
	"fmt"
	"iter"
	"maps"
	"slices"
	"time"

	"medallion-bot/internal/command"
	"medallion-bot/internal/dag"
	"medallion-bot/internal/fault"
	"medallion-bot/internal/job"
	"medallion-bot/internal/report"
	"medallion-bot/internal/sqltext"
	"medallion-bot/internal/store"
	"medallion-bot/internal/words"
)

// usualCalendar is the most days shown when no range is asked for.
const usualCalendar = 92

// mostSlicesOffered bounds the buttons under a calendar.
const mostSlicesOffered = 3

// sliceFilter picks slices by what dag.SliceOf gives for them.
type sliceFilter func(sqltext.Values) bool

func sameSlice(j *job.Job, parameters sqltext.Values) sliceFilter {
	wanted := dag.ValuesKey(dag.SliceOf(j, parameters))
	return func(slice sqltext.Values) bool { return dag.ValuesKey(slice) == wanted }
}

func slicesWith(given sqltext.Values) sliceFilter {
	return func(slice sqltext.Values) bool {
		for name, value := range given {
			if slice[name].String() != value.String() {
				return false
			}
		}
		return true
	}
}

// calendar reports some days of a job, in order, each by the worst of the slices that are wanted. j is nil when its file is gone.
func calendar(tx *store.Tx, jobName string, j *job.Job, dates []string, wanted sliceFilter) []report.Day {
	known := map[string]map[string]dag.Day{} // by day, then slice
	note := func(day dag.Day, stands func(other dag.Day) bool) {
		if day.Parameters = dag.SliceOf(j, day.Parameters); !wanted(day.Parameters) {
			return
		}
		if known[day.Day] == nil {
			known[day.Day] = map[string]dag.Day{}
		}
		key := dag.ValuesKey(day.Parameters)
		if other, has := known[day.Day][key]; !has || !stands(other) {
			known[day.Day][key] = day
		}
	}
	for _, day := range store.Days.From(tx, store.Within(jobName, ""), dates[0]) {
		if day.Day > dates[len(dates)-1] {
			break
		}
		note(day, func(other dag.Day) bool { return other.Run > day.Run })
	}
	underWay := func(other dag.Day) bool { return other.Status == dag.Running }
	for run := range liveRuns(tx, jobName) {
		if run.LoadsDay() {
			note(dag.Day{Day: run.Day, Parameters: run.Slice(), Status: run.Status, Run: run.ID}, underWay)
		}
		for _, day := range store.BackfillDays.From(tx, store.Key(run.Backfill), dates[0]) {
			if day.Parameters = run.Slice(); day.Status == dag.Pending {
				note(day, func(other dag.Day) bool { return !other.Status.Ended() })
			}
		}
	}
	days := make([]report.Day, len(dates))
	for i, date := range dates {
		var all []report.Day
		for _, key := range slices.Sorted(maps.Keys(known[date])) {
			all = append(all, report.NewDay(known[date][key], tx.Unchecked(jobName, known[date][key])))
		}
		days[i] = report.WorstDay(date, all)
	}
	return days
}

func liveRuns(tx *store.Tx, jobName string) iter.Seq[*dag.Run] {
	return func(yield func(*dag.Run) bool) {
		for _, status := range []dag.Status{dag.Queued, dag.Running} {
			for run := range tx.Headers(store.Filter{Job: jobName, Status: status}, 0) {
				if !yield(run) {
					return
				}
			}
		}
	}
}

// needsClosing reports whether a day is unchecked, and a back-fill's closing tasks would check it but none is under way to.
func needsClosing(tx *store.Tx, j *job.Job, day report.Day) bool {
	if day.State != report.DayUnchecked || j == nil || (dag.Selection{Stage: dag.Closing}).Count(j) == 0 {
		return false
	}
	for run := range liveRuns(tx, j.Name) {
		if run.Backfill != 0 && dag.SameSlice(j, run.Slice(), day.Parameters) {
			return false
		}
	}
	return true
}

func (d *Dispatcher) days(x *exchange) (reply report.Reply, err error) {
	name, err := d.jobName(x.command.Job)
	if err != nil {
		return reply, err
	}
	x.command.Job = name
	j, _ := d.jobs.Find(name)
	if err := x.checkSlice(j); err != nil {
		return reply, err
	}
	err = d.view(func(tx *store.Tx) error {
		span := x.command
		earlier, err := fillRange(tx, &span)
		if err != nil {
			return err
		}
		dates, err := readRange(&span)
		if err != nil {
			return err
		}
		days := calendar(tx, name, j, dates, slicesWith(span.Parameters))
		reply.Days = &report.Days{Job: name, Days: days, Earlier: earlier}
		with := words.Labelled(" with", report.Assignments(span.Parameters))
		reply.Text = fmt.Sprintf("%s%s from %s to %s: %s.", name, with, span.From, span.To, report.Tally(days))
		if earlier != "" {
			reply.Text += fmt.Sprintf(" There are earlier days, the last of them %s: see `days %s to %[1]s%[3]s`.", earlier, name, with)
		}
		reply.Actions = offerGaps(tx, j, span, days)
		return nil
	})
	return reply, err
}

// checkSlice checks the parameters that narrow a calendar.
func (x *exchange) checkSlice(j *job.Job) error {
	if j == nil {
		return nil
	}
	if err := x.checkParameters(j); err != nil {
		return err
	}
	if dates := j.DateParameters(); len(dates) == 1 && x.command.Parameters[dates[0]].Kind != sqltext.Null {
		return fault.New(fault.Invalid, "%s is the day itself. Give it as `from DAY to DAY`.", dates[0]).At(dates[0])
	}
	return nil
}

// offerGaps offers a back-fill for each slice that has a gap, since one back-fill loads one slice.
func offerGaps(tx *store.Tx, j *job.Job, span command.Command, days []report.Day) (offers []report.Action) {
	for _, day := range days {
		if len(offers) == mostSlicesOffered || !day.State.Gap() && !needsClosing(tx, j, day) {
			continue
		}
		offer := closeGaps(span.Job, span.From, span.To)
		if offer.Command.Parameters = span.Parameters; day.State != report.DayMissing && j != nil {
			defaults := dag.SliceOf(j, nil)
			offer.Command.Parameters = maps.Clone(day.Parameters)
			maps.DeleteFunc(offer.Command.Parameters, func(name string, value sqltext.Value) bool { return defaults[name] == value })
		}
		offer.Label += words.Labelled(" of", report.Assignments(offer.Command.Parameters))
		if !slices.ContainsFunc(offers, func(other report.Action) bool { return other.Label == offer.Label }) {
			offers = append(offers, offer)
		}
	}
	return offers
}

func closeGaps(jobName, from, to string) report.Action {
	return report.Action{
		Label:   "Back-fill the missing days",
		Command: command.Command{Verb: command.Backfill, Job: jobName, From: from, To: to, MissingOnly: true},
	}
}

// fillRange ends an open range at the job's last day, and begins it at the first one within a quarter of that.
// earlier is the latest day that this leaves out.
func fillRange(tx *store.Tx, span *command.Command) (earlier string, err error) {
	prefix, today := store.Within(span.Job, ""), time.Now().UTC()
	if span.From != "" {
		if _, err := readDay(&span.From, "from"); err != nil {
			return "", err
		}
	}
	if span.To == "" {
		last, _ := store.Days.Last(tx, prefix, "~")
		span.To = last.Day
		if schedule, _ := store.Schedules.Get(tx, span.Job); schedule.Enabled && span.To != "" {
			span.To = max(span.To, today.AddDate(0, 0, -1).Format(time.DateOnly))
		}
		span.To = max(cmp.Or(span.To, today.Format(time.DateOnly)), span.From)
	}
	to, err := readDay(&span.To, "to")
	if err != nil || span.From != "" {
		return "", err
	}
	span.From = span.To
	oldest := to.AddDate(0, 0, 1-usualCalendar).Format(time.DateOnly)
	for _, day := range store.Days.Backward(tx, prefix, span.To) {
		if day.Day < oldest {
			return day.Day, nil
		}
		span.From = day.Day
	}
	return "", nil
}
