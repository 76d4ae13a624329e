package verb

import (
	"fmt"
	"slices"
	"strings"

	"medallion-bot/internal/command"
	"medallion-bot/internal/dag"
	"medallion-bot/internal/report"
	"medallion-bot/internal/runner"
	"medallion-bot/internal/store"
	"medallion-bot/internal/tables"
	"medallion-bot/internal/words"
)

func init() {
	register(Verb{Change: prepareAccept, Spec: command.Spec{
		Verb: command.Accept, Rank: 170, Usage: "accept TABLE",
		Summary: "Declare a table sound, so that jobs may build on it", Example: "accept lakehouse.silver.lineitem", Done: "accepted",
	}})
}

func prepareAccept(req *Request) (Check, error) {
	return func(tx *store.Tx) (*Order, error) {
		recorded := recordedTables(tx)
		n, err := recorded.find(req.Command.Table)
		if err != nil {
			return nil, err
		}
		e := worstEntry(tx, n)
		if e.ID == n.ID {
			req.Command.Table = recorded.spell(n)
		}
		if e.State() == tables.OK {
			return &Order{Reply: report.Reply{Text: e.Name + " is already ok."}}, nil
		}
		causes := words.Each(e.Doubts, tables.Doubt.Cause)
		o := &Order{NeedsYes: true, State: strings.Join(causes, " ")}
		o.Reply.Text = fmt.Sprintf("%s is %s: %s. Other jobs may then build on it as it is.", e.Name, e.State(), words.Few(causes))
		o.Perform = func(s *runner.Step, _ dag.Trigger) (string, string, error) {
			o.Reply.Actions = report.Unblocked(s.Accept(e.ID))
			return "", fmt.Sprintf("%s is accepted as sound. It was %s: %s.", e.Name, e.State(), words.Few(causes)), nil
		}
		return o, nil
	}, nil
}

// worstEntry is a table's entry in the ledger, or a graver one that a run made for it while its engine could not be asked.
func worstEntry(tx *store.Tx, n *node) (worst *tables.Entry) {
	severity := func(e *tables.Entry) int { return slices.Index(tables.States(), e.State()) }
	for _, e := range tx.Ledger().Shared() {
		if e.ID != n.ID && !n.mayBeSameAs(e.ID, e.Datasource) {
			continue
		}
		if worst == nil || severity(e) > severity(worst) || severity(e) == severity(worst) && e.ID == n.ID {
			worst = e
		}
	}
	return worst
}
