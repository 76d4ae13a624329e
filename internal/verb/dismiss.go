package verb

import (
	"fmt"
	"slices"

	"medallion-bot/internal/command"
	"medallion-bot/internal/dag"
	"medallion-bot/internal/report"
	"medallion-bot/internal/runner"
	"medallion-bot/internal/store"
	"medallion-bot/internal/tables"
	"medallion-bot/internal/words"
)

func init() {
	register(Verb{Change: prepareDismiss, Spec: command.Spec{
		Verb: command.Dismiss, Rank: 62, Usage: "dismiss RUN", Effect: command.Marks,
		Summary: "Close a failure without a repair", Example: "dismiss 42", Done: "dismissed",
	}})
}

func prepareDismiss(req *Request) (Check, error) {
	_, err := req.resolveSubject(latestFailure)
	return req.onSubject(func(tx *store.Tx, target Subject) (*Order, error) {
		in, err := findIncident(tx, target, "dismiss")
		if err != nil {
			return nil, err
		}
		o := &Order{State: "nobody"}
		switch last := in.last; {
		case last == nil:
		case last.Dismissed:
			return &Order{Reply: report.Reply{Text: fmt.Sprintf("%s already dismissed %s.", last.By, in)}}, nil
		case last.By != req.Asker:
			o.NeedsYes, o.State, o.Reply.Text = true, "taken by "+last.By, fmt.Sprintf("%s has had %s since %s.", last.By, in, req.moment(last.At))
		}
		o.Perform = func(s *runner.Step, by dag.Trigger) (string, string, error) {
			left := in.leftBehind(s.Tx)
			in.record(req, s, by.By, true)
			return "", words.Sentences(fmt.Sprintf("%s dismissed %s.", by.By, in), left, "If it fails again, that is a new incident."), nil
		}
		return o, nil
	}), err
}

// leftBehind says what stays wrong when an incident is closed without a repair.
func (in incident) leftBehind(tx *store.Tx) string {
	runs := []uint64{in.failed.ID}
	var days, held []string
	for _, run := range slices.Backward(openFailuresOf(tx, in.Job)) {
		if signature(run) != signature(in.failed) {
			continue
		}
		if runs = append(runs, run.ID); !run.Undated && !slices.Contains(days, run.Day) {
			days = append(days, run.Day)
		}
	}
	for _, e := range tx.Ledger().Shared() {
		if slices.ContainsFunc(e.Doubts, func(d tables.Doubt) bool { return d.State.HoldsUp() && slices.Contains(runs, d.Run) }) {
			held = append(held, fmt.Sprintf("%s (%s)", e.Name, e.State()))
		}
	}
	return words.Sentences(words.If(days != nil, "Still not loaded: "+words.Few(days)+"."),
		words.If(held != nil, "Still not sound, until a repair or `accept`: "+words.Few(held)+"."))
}
