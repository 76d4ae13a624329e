package verb

import (
	"context"
	"fmt"

	"medallion-bot/internal/command"
	"medallion-bot/internal/dag"
	"medallion-bot/internal/fault"
	"medallion-bot/internal/store"
	"medallion-bot/internal/tables"
	"medallion-bot/internal/words"
)

func init() {
	register(Verb{Change: prepareRefresh, Spec: command.Spec{
		Verb: command.Refresh, Rank: 35, Usage: "refresh TABLE", Effect: command.Starts,
		Summary: "Run a table's job as far as it takes to write and check it", Example: "refresh silver.lineitem",
	}})
}

func prepareRefresh(req *Request) (Check, error) {
	var ways []command.Command
	// The wait for the engines is short, and bounded.
	err := req.viewTable(context.Background(), func(tx *store.Tx, l *lineage, n *node) {
		for _, name := range jobsOf(n.writers) {
			task := tables.NewFootprint(l.job(name), tx.Ledger()).Through(n.ID)
			ways = append(ways, command.Command{Verb: command.Run, Job: name, Task: task, Upstream: task != ""})
		}
	})
	table := req.Command.Table
	switch {
	case err != nil:
		return nil, err
	case len(ways) == 0:
		return nil, fault.New(fault.Conflict, "No job writes %s, so I cannot refresh it.", table).At("table")
	case len(ways) > 1:
		choices := words.Each(ways, func(c command.Command) string { return "`" + c.String() + "`" })
		return nil, fault.New(fault.Unclear, "Several jobs write %s. Which do you mean? Say one of %s.", table, words.Few(choices)).At("table")
	}
	as := *req
	as.Command = &ways[0]
	j, run, err := as.newRun()
	if len(as.Missing) > 0 {
		return nil, fault.New(fault.Unclear, "The job that writes %s needs a value for %s. Say `%s`, and I will ask.",
			table, describeParameters(as.Missing), ways[0]).At("table")
	}
	if req.Starts = j; err == nil && run.Whole() { // it then meets the job's deadline, and sets off the jobs that follow
		run.Selection, run.CoversDay = dag.Selection{}, false
	}
	return func(tx *store.Tx) (*Order, error) {
		o, err := startOrder(tx, j, run, fmt.Sprintf("It refreshes %s with `%s`.", table, ways[0]))
		if err == nil {
			o.NeedsYes, o.State = true, words.Sentences(ways[0].String(), o.State)
		}
		return o, err
	}, err
}
