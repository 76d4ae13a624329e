package verb

import (
	"fmt"
	"time"

	"medallion-bot/internal/command"
	"medallion-bot/internal/dag"
	"medallion-bot/internal/fault"
	"medallion-bot/internal/job"
	"medallion-bot/internal/mail"
	"medallion-bot/internal/report"
	"medallion-bot/internal/runner"
	"medallion-bot/internal/store"
	"medallion-bot/internal/words"
)

func init() {
	register(Verb{Change: prepareMute, Spec: command.Spec{
		Verb: command.Mute, Rank: 162, Usage: "mute JOB until WHEN", Effect: command.Marks,
		Summary: "Hold back a job's alerts for a while", Example: "mute medallion-tpch until 2027-01-15T09:00:00Z", Done: "muted",
	}})
	register(Verb{Change: prepareUnmute, Spec: command.Spec{
		Verb: command.Unmute, Rank: 163, Usage: "unmute JOB", Effect: command.Marks,
		Summary: "End a mute now, and say what it held back", Example: "unmute medallion-tpch", Done: "unmuted",
	}})
}

func prepareMute(req *Request) (Check, error) {
	if err := req.resolveJobName(); err != nil {
		return nil, err
	}
	name := req.Command.Job
	timer, err := req.timer()
	if err == nil && timer == nil {
		err = fault.New(fault.Invalid, "A mute needs an end. %s", command.WhenHint).At("until")
	}
	return func(tx *store.Tx) (*Order, error) {
		o := &Order{Reply: report.Reply{Text: "That is until " + req.moment(timer.Until) + "."}}
		o.Perform = func(s *runner.Step, _ dag.Trigger) (string, string, error) {
			mute, was := store.Mutes.Get(tx, name)
			replaces := words.If(was && !mute.Until.Equal(timer.Until), fmt.Sprintf("%s had muted it until %s.", mute.By, req.moment(mute.Until)))
			if mute.Timer = *timer; !was {
				mute.Since = s.Now
			}
			store.Mutes.Put(s.Tx, name, mute)
			return "", words.Sentences(fmt.Sprintf("%s is muted until %s.", name, req.moment(timer.Until)), replaces,
				"It goes on running, `summary` still shows its failures, and I will say what happened when the mute ends.", req.endsOnlyWhenServing()), nil
		}
		return o, nil
	}, err
}

func prepareUnmute(req *Request) (Check, error) {
	j, _ := req.findJob()
	name, unknown := req.Command.Job, req.resolveJobName()
	return func(tx *store.Tx) (*Order, error) {
		if !store.Mutes.Has(tx, name) {
			return &Order{Reply: report.Reply{Text: name + " is not muted."}}, unknown
		}
		return &Order{Perform: func(s *runner.Step, _ dag.Trigger) (string, string, error) {
			text := EndMute(s, name, j, s.Now)
			if req.Config.Slack != nil {
				s.Notify(mail.Notice{Unmuted: name})
			}
			return "", text, nil
		}}, nil
	}, nil
}

// EndMute lifts a job's mute, and says what it held back. j is nil when its file does not load.
func EndMute(s *runner.Step, name string, j *job.Job, now time.Time) string {
	mute, _ := store.Mutes.Get(s.Tx, name)
	store.Mutes.Delete(s.Tx, name)
	var failed []string
	for run := range runsIn(s.Tx, name, dag.Failed) {
		if run.FinishedAt.Before(mute.Since) {
			break
		}
		failed = append(failed, dag.RunID(run.ID))
	}
	meanwhile, stands := "No run failed meanwhile.", words.If(failed != nil, "No failure of it is still open.")
	if failed != nil {
		meanwhile = fmt.Sprintf("%s failed meanwhile: %s.", words.Count(len(failed), "run"), words.Few(failed))
	}
	if open := openFailuresOf(s.Tx, name); len(open) > 0 {
		stands = fmt.Sprintf("Run %d is not yet repaired; `explain %[1]d` says why it failed.", open[0].ID)
	}
	if j != nil {
		if late := LateNow(s.Tx, j, now); late != nil {
			stands = words.Sentences(stands, "It is late: it was due by "+words.Moment(late.Due)+".")
		}
	}
	return words.Sentences(name+" is no longer muted.", meanwhile, stands)
}
