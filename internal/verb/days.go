package verb

import (
	"cmp"
	"context"
	"fmt"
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

func init() {
	register(Verb{Read: listDays, Result: report.DaysResult{}, Spec: command.Spec{
		Verb: command.Days, Rank: 120, Usage: "days JOB [from DAY to DAY] [with NAME = VALUE, …]",
		Summary: "Show which days are loaded, failed, empty or missing", Example: "days medallion-tpch from 1995-03-01 to 1995-03-31",
	}})
}

// defaultCalendarDays is the most days shown when no range is asked for.
const defaultCalendarDays = 92

// mostSlicesOffered bounds the buttons under a calendar.
const mostSlicesOffered = 3

func listDays(_ context.Context, req *Request) (reply report.Reply, err error) {
	if err := req.resolveJobName(); err != nil {
		return reply, err
	}
	name := req.Command.Job
	j, _ := req.Jobs.Find(name)
	if err := req.checkSlice(j); err != nil {
		return reply, err
	}
	if _, err := req.period(); err != nil {
		return reply, err
	}
	err = req.View(func(tx *store.Tx) error {
		span := *req.Command
		earlier, err := fillRange(tx, &span)
		if err != nil {
			return err
		}
		dates, err := readRange(&span)
		if err != nil {
			return err
		}
		days := Calendar(tx, name, j, dates, slicesWith(span.Parameters))
		reply.Result = report.DaysResult{Days: &report.Days{Job: name, Days: days, Earlier: earlier}}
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
func (req *Request) checkSlice(j *job.Job) error {
	if j == nil {
		return nil
	}
	if err := req.checkParameters(j); err != nil {
		return err
	}
	if dates := j.DateParameters(); len(dates) == 1 && req.Command.Parameters[dates[0]].Kind != sqltext.Null {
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
		offer := CloseGaps(span.Job, span.From, span.To)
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

// fillRange ends an open range at the job's last day, and begins it at the first one within a quarter of that.
// earlier is the latest day that this leaves out.
func fillRange(tx *store.Tx, span *command.Command) (earlier string, err error) {
	prefix, today := store.Within(span.Job, ""), time.Now().UTC()
	if span.To == "" {
		last, _ := store.Days.Last(tx, prefix, "~")
		span.To = words.If(!job.IsSlip(last.Day), last.Day)
		// Days are due up to yesterday only once a slot has passed, so that a resume does not move the calendar.
		schedule, _ := store.Schedules.Get(tx, span.Job)
		if slotPassed := schedule.Through.After(schedule.Resumed) || !schedule.Warned.IsZero(); schedule.Enabled && slotPassed && span.To != "" {
			span.To = max(span.To, today.AddDate(0, 0, -1).Format(time.DateOnly))
		}
		span.To = max(cmp.Or(span.To, today.Format(time.DateOnly)), span.From)
	}
	to, err := readDay(&span.To, "to")
	if err != nil || span.From != "" {
		return "", err
	}
	span.From = span.To
	oldest := to.AddDate(0, 0, 1-defaultCalendarDays).Format(time.DateOnly)
	for _, day := range store.Days.Backward(tx, prefix, span.To) {
		if day.Day < oldest {
			return words.If(!job.IsSlip(day.Day), day.Day), nil
		}
		span.From = day.Day
	}
	return "", nil
}
