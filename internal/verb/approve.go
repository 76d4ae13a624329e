package verb

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"medallion-bot/internal/command"
	"medallion-bot/internal/dag"
	"medallion-bot/internal/fault"
	"medallion-bot/internal/report"
	"medallion-bot/internal/runner"
	"medallion-bot/internal/store"
	"medallion-bot/internal/words"
)

func init() {
	register(Verb{Change: prepareAnswer, Spec: command.Spec{
		Verb: command.Approve, Rank: 62, Usage: "approve RUN|JOB [only TASK]",
		Summary: "Say yes to a run that waits for approval", Example: "approve 42", Done: "approved",
	}})
	register(Verb{Change: prepareAnswer, Spec: command.Spec{
		Verb: command.Decline, Rank: 64, Usage: "decline RUN|JOB [only TASK]", Effect: command.Stops,
		Summary: "Say no to a run that waits for approval", Example: "decline 42", Done: "declined",
	}})
}

func prepareAnswer(req *Request) (Check, error) {
	cmd := req.Command
	if !req.Admin { // A viewer's request would put a second Approve beside the first, with another meaning.
		return nil, fault.New(fault.Forbidden, "Only an admin may approve or decline a run.")
	}
	var waiting []string
	_, err := req.resolveSubject(func(tx *store.Tx, jobName string) string {
		for run := range runsIn(tx, jobName, dag.Running) {
			if len(run.Asks) > 0 {
				waiting = append(waiting, subjectOf(run))
			}
		}
		if len(waiting) == 0 {
			return latestRun(tx, jobName)
		}
		return waiting[0]
	})
	if len(waiting) > 1 {
		return nil, fault.New(fault.Unclear, "Several runs of %s are waiting: %s. Say which, as in `%s %s`.",
			cmd.Job, words.Few(waiting), cmd.Verb, waiting[0])
	}
	return req.onSubject(func(tx *store.Tx, target Subject) (*Order, error) {
		run := target.currentRun(tx)
		t, err := waitingTask(run, cmd)
		if err != nil {
			return nil, err
		}
		where := fmt.Sprintf("%s in run %d of %s", t.Name, run.ID, run.Job)
		o := &Order{State: where, Reply: report.Reply{Text: where + " asks: " + t.Question.Text}}
		o.Perform = func(s *runner.Step, by dag.Trigger) (string, string, error) {
			text := fmt.Sprintf("%s %sd %s.", by.By, cmd.Verb, where)
			return target.ID, text, s.Answer(target.ID, t.Name, cmd.Verb == command.Approve, by.By)
		}
		return o, nil
	}), err
}

// waitingTask finds the one task that a command answers, or says why there is none: above all, who was first.
func waitingTask(run *dag.Run, cmd *command.Command) (*dag.Task, error) {
	var waiting []*dag.Task
	var last *dag.Task // to have asked, of those that wait no more
	for i := 0; run != nil && i < len(run.Tasks); i++ {
		switch t := &run.Tasks[i]; {
		case t.Question == nil, cmd.Task != "" && !strings.EqualFold(t.Name, cmd.Task):
		case t.Status == dag.Waiting && time.Now().Before(t.Question.Until):
			waiting = append(waiting, t)
		case last == nil || t.Question.AnsweredAt.After(last.Question.AnsweredAt) || t.Question.AnsweredBy == "":
			last = t
		}
	}
	switch {
	case len(waiting) == 1:
		return waiting[0], nil
	case len(waiting) > 1:
		return nil, fault.New(fault.Unclear, "Several tasks of run %d are waiting: %s. Say which, as in `%s %[1]d only %[4]s`.",
			run.ID, words.Few(run.Asks), cmd.Verb, waiting[0].Name)
	case last == nil:
		return nil, fault.New(fault.Conflict, "Nothing%s in %s is waiting for approval.", words.If(cmd.Task != "", " of that name"), cmd.Run)
	case last.Question.Yes:
		return nil, fault.New(fault.Conflict, "%s already approved %s in run %d.", last.Question.AnsweredBy, last.Name, run.ID)
	case last.Question.AnsweredBy != "":
		return nil, fault.New(fault.Conflict, "%s already declined %s in run %d.", last.Question.AnsweredBy, last.Name, run.ID)
	case slices.Contains([]dag.Status{dag.Waiting, dag.Failed}, last.Status):
		return nil, fault.New(fault.Conflict, "The question expired at %s. `rerun %s` asks again.", words.Moment(last.Question.Until), cmd.Run)
	}
	return nil, fault.New(fault.Conflict, "Run %d was stopped, so %s waits no more.", run.ID, last.Name)
}
