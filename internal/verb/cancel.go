package verb

import (
	"fmt"

	"medallion-bot/internal/command"
	"medallion-bot/internal/dag"
	"medallion-bot/internal/fault"
	"medallion-bot/internal/runner"
	"medallion-bot/internal/store"
	"medallion-bot/internal/words"
)

func init() {
	register(Verb{Change: prepareCancel, Result: TargetList{}, Spec: command.Spec{
		Verb: command.Cancel, Rank: 60, Usage: "cancel RUN|JOB|all", Effect: command.Stops,
		Summary: "Stop a run or a back-fill", Example: "cancel 42", Done: "cancelled",
	}})
}

func prepareCancel(req *Request) (Check, error) {
	if req.Command.All {
		return prepareCancelAll(req)
	}
	_, err := req.resolveSubject(latestLive)
	return req.onSubject(func(_ *store.Tx, target Subject) (*Order, error) {
		if target.Status.Ended() {
			return nil, fault.New(fault.Conflict, "%s has already ended: it is %s.", target, target.Status)
		}
		return &Order{Perform: func(s *runner.Step, by dag.Trigger) (string, string, error) {
			s.Cancel(target.ID, by.By)
			text := fmt.Sprintf("%s of %s is being cancelled.", target, target.Job)
			if now, _ := FindSubject(s.Tx, target.ID); now.Status.Ended() {
				text = fmt.Sprintf("%s of %s is cancelled.", target, target.Job)
			}
			if target.run != nil && target.run.Backfill != 0 {
				text += " That stops its back-fill, " + dag.BackfillID(target.run.Backfill) + ", too."
			}
			return target.ID, text, nil
		}}, nil
	}), err
}

// prepareCancelAll takes the queued runs first, so that none begins in the place of one that is stopped.
func prepareCancelAll(req *Request) (Check, error) {
	return func(tx *store.Tx) (*Order, error) {
		var list TargetList
		for run := range runsIn(tx, "", dag.Queued, dag.Running) {
			id := subjectOf(run)
			list.Targets = append(list.Targets, Target{
				Job: run.Job, Run: id, About: words.Dotted(string(run.Status), words.Labelled("by", run.Trigger.By)),
				perform: func(s *runner.Step, by dag.Trigger) (*Target, error) { s.Cancel(id, by.By); return nil, nil },
			})
		}
		return req.orderAll(list, allForm{
			noun: "run", would: "It would cancel %s", did: "Cancelling %s", none: "Nothing is running or queued.",
			after: "Schedules and triggers stay as they are; `pause all` switches them off.",
		}), nil
	}, req.checkAll()
}

// latestLive prefers a run that has not ended, and gives its back-fill if it has one.
func latestLive(tx *store.Tx, jobName string) string {
	for run := range runsIn(tx, jobName, dag.Queued, dag.Running, "") {
		return subjectOf(run)
	}
	return ""
}
