package dispatch

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"medallion-bot/internal/command"
	"medallion-bot/internal/dag"
	"medallion-bot/internal/report"
	"medallion-bot/internal/store"
)

// usualCalendar is the most days shown when no range is asked for.
const usualCalendar = 92

// calendar reports consecutive days of a job.
func calendar(tx *store.Tx, jobName string, dates []string) []report.Day {
	known := map[string]dag.Day{}
	for _, day := range store.Days.From(tx, store.Within(jobName, ""), dates[0]) {
		if day.Day > dates[len(dates)-1] {
			break
		}
		known[day.Day] = day
	}
	for _, status := range []dag.Status{dag.Queued, dag.Running} {
		for run := range tx.Headers(store.Filter{Job: jobName, Status: status}, 0) {
			if run.LoadsDay() {
				known[run.Day] = dag.Day{Status: status, Run: run.ID}
			}
		}
	}
	record, _ := store.Records.Get(tx, jobName)
	days := make([]report.Day, len(dates))
	for i, date := range dates {
		day := known[date]
		day.Day = date
		days[i] = report.NewDay(day, record.Closed)
	}
	return days
}

func (d *Dispatcher) days(x *exchange) (reply report.Reply, err error) {
	name, err := d.jobName(x.command.Job)
	if err != nil {
		return reply, err
	}
	x.command.Job = name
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
		days := calendar(tx, name, dates)
		reply.Days = &report.Days{Job: name, Days: days, Earlier: earlier}
		reply.Text = fmt.Sprintf("%s from %s to %s: %s.", name, span.From, span.To, report.Tally(days))
		if earlier != "" {
			reply.Text += fmt.Sprintf(" There are earlier days, the last of them %s: see `days %s to %[1]s`.", earlier, name)
		}
		if slices.ContainsFunc(days, func(day report.Day) bool { return day.State.Gap() || day.State == report.DayUnchecked }) {
			reply.Actions = []report.Action{closeGaps(name, span.From, span.To)}
		}
		return nil
	})
	return reply, err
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
