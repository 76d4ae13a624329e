package verb

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"medallion-bot/internal/command"
	"medallion-bot/internal/dag"
	"medallion-bot/internal/fault"
	"medallion-bot/internal/job"
	"medallion-bot/internal/report"
	"medallion-bot/internal/runner"
	"medallion-bot/internal/store"
	"medallion-bot/internal/words"
)

func init() {
	register(Verb{Change: prepareBackfill, Result: report.PlanResult{}, Spec: command.Spec{
		Verb: command.Backfill, Rank: 30, Usage: "backfill JOB from DAY to DAY [with NAME = VALUE, …] [missing only]", Takes: command.VersionField,
		Effect:  command.Starts,
		Summary: "Run a job for each day of a range", Example: "backfill medallion-tpch from 1995-03-01 to 1995-03-07",
		Confirm: "Start the back-fill", Title: "Back-fill",
	}})
}

func prepareBackfill(req *Request) (Check, error) {
	j, err := req.findJob()
	if err != nil {
		return nil, err
	}
	cmd := req.Command
	if cmd.From == "" || cmd.To == "" {
		req.Asks = command.AskRange
		return nil, fault.New(fault.Unclear, "From which day to which day?").At("from")
	}
	absent := slices.DeleteFunc(notGiven(j, cmd.Parameters), func(p job.Parameter) bool { return p.Type == job.Date })
	days, err := readRange(cmd)
	if err != nil {
		_, bad := j.Check(cmd.Parameters)
		return nil, fault.All(err, bad, needValues(absent))
	}
	if err := req.checkParameters(j); err != nil {
		return nil, fault.All(err, needValues(absent))
	}
	date, err := req.dateParameter(j)
	if err != nil {
		return nil, err
	}
	bound, missing := j.Bind(cmd.Parameters)
	if err := req.askFor(j, slices.DeleteFunc(missing, func(p job.Parameter) bool { return p.Name == date })); err != nil {
		return nil, err
	}
	delete(bound, date)
	b := &dag.Backfill{Job: j.Name, From: cmd.From, To: cmd.To, Parameters: bound, DateParameter: date}
	return func(tx *store.Tx) (*Order, error) {
		if !cmd.MissingOnly {
			return backfillOrder(tx, j, b, days), nil
		}
		var gaps []string
		all := Calendar(tx, j.Name, j, days, SameSlice(j, bound))
		for _, day := range all {
			if day.State.Gap() {
				gaps = append(gaps, day.Day)
			}
		}
		if len(gaps) == 0 && !slices.ContainsFunc(all, func(day report.Day) bool { return needsClosing(tx, j, day) }) {
			return &Order{Reply: report.Reply{Text: fmt.Sprintf("No day of %s is missing from %s to %s.", j.Name, b.From, b.To)}}, nil
		}
		b.SkipsLoaded = true
		return backfillOrder(tx, j, b, gaps), nil
	}, nil
}

// dateParameter finds the parameter that takes each day. It is "" for a job that reads only run_date.
func (req *Request) dateParameter(j *job.Job) (string, error) {
	dates := j.DateParameters()
	if named := req.Command.DateParameter; named != "" {
		at := slices.IndexFunc(dates, func(date string) bool { return strings.EqualFold(date, named) })
		if at < 0 {
			return "", fault.New(fault.Invalid, "%s has no date parameter %q.%s", j.Name, named, fault.Suggest(named, dates)).At("date_parameter")
		}
		dates = dates[at : at+1]
	}
	free := slices.DeleteFunc(slices.Clone(dates), func(date string) bool {
		_, given := req.Command.Parameters[date]
		return given
	})
	switch {
	case len(dates) == 0:
		return "", nil
	case len(free) == 1:
		return free[0], nil
	case len(free) == 0:
		return "", fault.New(fault.Invalid, "A back-fill sets %s to each day, so it cannot be given a value.", dates[0]).AtParameter(dates[0])
	default:
		req.Asks = command.AskDateParameter
		return "", fault.New(fault.Unclear, "%s has several date parameters. Which one takes each day: %s?", j.Name, words.Few(free)).At("date_parameter")
	}
}

func backfillOrder(tx *store.Tx, j *job.Job, b *dag.Backfill, days []string) *Order {
	plan := &report.Plan{Job: j.Name, Parameters: b.Parameters, Days: len(days)}
	var estimate time.Duration
	for _, spec := range j.Tasks {
		times := 1
		if spec.Phase == job.EachDay {
			times = len(days)
		} else if spec.Phase == job.BeforeDays && len(days) == 0 {
			times = 0
		}
		mark, _ := store.Marks.Get(tx, store.Within(j.Name, spec.Name))
		plan.TaskRuns += times
		estimate += time.Duration(times) * time.Duration(mark.BusyMicros) * time.Microsecond
	}
	text := fmt.Sprintf("That is %s and %s", words.Count(len(days), "day"), words.Count(plan.TaskRuns, "task run"))
	if len(days) == 0 {
		text = "No day is missing, so only the closing tasks run. That is " + words.Count(plan.TaskRuns, "task run")
	}
	if plan.EstimateMS = estimate.Milliseconds(); estimate > 0 {
		text += ", about " + words.Duration(estimate) + " going by the last runs."
	} else {
		text += "; there is no history to estimate the time from."
	}
	if dag.Undated(j) {
		text += " The job reads no date, so every day does the same. A parameter takes each day only if it has `type: date`."
	}
	if b.To > time.Now().UTC().Format(time.DateOnly) {
		text += " The range reaches into the future."
	}
	return &Order{Job: j, NeedsYes: true, State: strings.Join(days, " "), Reply: report.Reply{Text: text, Result: report.PlanResult{Plan: plan}},
		Perform: func(s *runner.Step, by dag.Trigger) (string, string, error) {
			b.Trigger = by
			err := s.StartBackfill(j, b, days)
			id := dag.BackfillID(b.ID)
			return id, fmt.Sprintf("Started back-fill %s of %s, from %s to %s. %s", id, j.Name, b.From, b.To, text), err
		}}
}
