package verb

import (
	"fmt"
	"strings"

	"medallion-bot/internal/command"
	"medallion-bot/internal/dag"
	"medallion-bot/internal/fault"
	"medallion-bot/internal/mail"
	"medallion-bot/internal/runner"
	"medallion-bot/internal/store"
)

func init() {
	register(Verb{Change: prepareWatch, Spec: command.Spec{
		Verb: command.Watch, Rank: 72, Usage: "watch RUN", Effect: command.Follows,
		Summary: "Be told when a run or back-fill ends", Example: "watch 42", Done: "watching",
	}})
}

func prepareWatch(req *Request) (Check, error) {
	_, err := req.resolveSubject(latestLive)
	return req.onSubject(func(tx *store.Tx, target Subject) (*Order, error) {
		if target.Status.Ended() {
			reply, err := ReadSubject(tx, req.Reader, target.ID)
			reply.Text = fmt.Sprintf("%s of %s has already ended: it is %s.", target, target.Job, target.Status)
			return &Order{Reply: reply}, err
		}
		return &Order{Perform: func(s *runner.Step, _ dag.Trigger) (string, string, error) {
			if !req.Serving && !s.Wanted(target.ID) {
				return "", "", fault.New(fault.Conflict, "%s is %s, and cannot go on until `bot serve` runs.", target, target.Status)
			}
			return target.ID, fmt.Sprintf("%s of %s is %s. %s", target, target.Job, target.Status, req.watch(s, target)), nil
		}}, nil
	}), err
}

// watch arranges for the asker to hear of the end, and says how they will.
func (req *Request) watch(s *runner.Step, target Subject) string {
	place, where := req.watchersPlace()
	switch {
	case req.Terminal:
		return "I will wait here until it ends. Ctrl-C stops the wait, and nothing else."
	case place.User == "":
		return fmt.Sprintf("I cannot reach you in Slack, so follow its page or its events, or ask `status %s`.", target.ID)
	}
	for _, n := range store.Outbox.Holding(s.Tx, `"watch":"`+target.ID+`"`) {
		if n.Watch == target.ID && n.Place.User == place.User {
			return "You are already watching it."
		}
	}
	s.Notify(mail.Notice{Watch: target.ID, Place: place})
	return "I will tell you " + where + " when it ends."
}

// watchersPlace is the thread that asked, or else the asker's direct messages. It has no User if Slack does not know them.
func (req *Request) watchersPlace() (place mail.Place, where string) {
	user := req.Config.Users[req.Asker].Slack
	switch {
	case req.Place != nil && req.Place.Thread != "":
		return *req.Place, "here"
	case req.Place != nil:
		user = req.Place.User
	case req.Config.Slack == nil || strings.HasPrefix(user, "S"): // a group has no direct messages
		user = ""
	}
	return mail.Place{Channel: user, User: user}, "in a Slack direct message"
}
