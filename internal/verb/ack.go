package verb

import (
	"fmt"

	"medallion-bot/internal/command"
	"medallion-bot/internal/dag"
	"medallion-bot/internal/report"
	"medallion-bot/internal/runner"
	"medallion-bot/internal/store"
	"medallion-bot/internal/words"
)

func init() {
	register(Verb{Change: prepareAck, Spec: command.Spec{
		Verb: command.Ack, Rank: 61, Usage: "ack RUN", Effect: command.Marks,
		Summary: "Take a failure, so that others see who has it", Example: "ack 42", Done: "taken",
	}})
}

func prepareAck(req *Request) (Check, error) {
	_, err := req.resolveSubject(latestFailure)
	return req.onSubject(func(tx *store.Tx, target Subject) (*Order, error) {
		in, err := findIncident(tx, target, "take")
		if err != nil {
			return nil, err
		}
		o, from := &Order{State: "nobody"}, ""
		switch last := in.last; {
		case last == nil:
		case last.Dismissed:
			o.NeedsYes, o.Reply.Text = true, fmt.Sprintf("%s dismissed %s at %s. This opens it again.", last.By, in, req.moment(last.At))
			o.State = "dismissed"
		case last.By == req.Asker:
			return &Order{Reply: report.Reply{Text: fmt.Sprintf("%s already has %s.", last.By, in)}}, nil
		default:
			o.NeedsYes, o.Reply.Text = true, fmt.Sprintf("%s has had %s since %s. This takes it over.", last.By, in, req.moment(last.At))
			o.State, from = "taken by "+last.By, last.By
		}
		o.Perform = func(s *runner.Step, by dag.Trigger) (string, string, error) {
			in.record(req, s, by.By, false)
			return "", fmt.Sprintf("%s has %s%s.", by.By, in, words.If(from != "", ", in place of "+from)), nil
		}
		return o, nil
	}), err
}
