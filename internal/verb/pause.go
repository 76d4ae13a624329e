package verb

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"medallion-bot/internal/command"
	"medallion-bot/internal/dag"
	"medallion-bot/internal/job"
	"medallion-bot/internal/runner"
	"medallion-bot/internal/store"
	"medallion-bot/internal/words"
)

func init() {
	register(Verb{Change: preparePause, Result: TargetList{}, Spec: command.Spec{
		Verb: command.Pause, Rank: 150, Usage: "pause JOB|all [until WHEN]",
		Summary: "Switch a job's schedule and triggers off", Example: "pause medallion-tpch", Done: "paused",
	}})
}

const runsGoOn = "Runs that are queued or running go on."

// preparePause works on a job whose file is broken or gone, too.
func preparePause(req *Request) (Check, error) {
	timer, err := req.timer()
	if err != nil {
		return nil, err
	}
	until, ends := "", ""
	if timer != nil {
		until, ends = " until "+req.moment(timer.Until), words.Sentences("It then comes back on by itself.", req.endsOnlyWhenServing())
	}
	if req.Command.All {
		return preparePauseAll(req, timer, until)
	}
	j, findErr := req.findJob()
	name := req.Command.Job
	return func(tx *store.Tx) (*Order, error) {
		state, known := store.Schedules.Get(tx, name)
		on, subject := IsOn(tx, name, j), switchName(tx, name, j)
		if !known && !on && (findErr != nil || switchedOf(j) == nil) {
			return nil, cmp.Or(findErr, noSchedule(name))
		}
		o := &Order{}
		// A timed pause of a job that is off for good would switch it on at the end, so that needs a yes.
		if o.NeedsYes = timer != nil && !on && state.Resumes == nil; o.NeedsYes {
			o.Reply.Text = fmt.Sprintf("%s is off already, with no end. This switches it on at %s.", subject, req.moment(timer.Until))
		} else if timer != nil {
			o.Reply.Text = "That is" + until + "."
		}
		o.Perform = func(s *runner.Step, _ dag.Trigger) (string, string, error) {
			if !on && timer == nil && state.Resumes == nil {
				return "", subject + " was already off.", nil
			}
			switchOff(s, name, j, timer)
			var replaces string
			if was := state.Resumes; was != nil {
				replaces = fmt.Sprintf("That replaces %s's pause until %s.", was.By, req.moment(was.Until))
			}
			return "", words.Sentences(subject+" is off"+until+".", ends, replaces, runsGoOn), nil
		}
		return o, nil
	}, nil
}

// switchOff keeps the start of a pause that has begun. timer is nil for one with no end.
func switchOff(s *runner.Step, name string, j *job.Job, timer *store.Timer) {
	state, _ := store.Schedules.Get(s.Tx, name)
	if IsOn(s.Tx, name, j) {
		state.Through = s.Now
	}
	state.Enabled, state.Resumes = false, timer
	store.Schedules.Put(s.Tx, name, state)
}

// preparePauseAll also takes in the jobs that would come back on during the pause.
func preparePauseAll(req *Request, timer *store.Timer, until string) (Check, error) {
	sound, broken := req.Jobs.All()
	jobs := map[string]*job.Job{}
	for _, b := range broken {
		jobs[b.Name] = nil
	}
	for _, j := range sound {
		jobs[j.Name] = j
	}
	return func(tx *store.Tx) (*Order, error) {
		var list TargetList
		timers := tx.TimedPauses()
		for _, name := range slices.Sorted(maps.Keys(jobs)) {
			j, t := jobs[name], Target{Job: name}
			switch was, timed := timers[name]; {
			case timed && (timer == nil || was.Until.Before(timer.Until)):
				t.About = "off only until " + req.moment(was.Until)
			case !IsOn(tx, name, j):
				continue
			case j != nil:
				t.About = switchedWords(j)
			}
			t.perform = func(s *runner.Step, _ dag.Trigger) (*Target, error) { switchOff(s, name, j, timer); return nil, nil }
			list.Targets = append(list.Targets, t)
		}
		return req.orderAll(list, allForm{
			noun: "job", would: "It would pause %s" + until, did: "Paused %s" + until, none: "No job is on, so there is nothing to pause.",
			after: words.Sentences(runsGoOn, words.If(timer != nil, req.endsOnlyWhenServing())),
		}), nil
	}, req.checkAll()
}
