package dispatch

import (
	"fmt"
	"slices"
	"strings"

	"medallion-bot/internal/catalog"
	"medallion-bot/internal/dag"
	"medallion-bot/internal/fault"
	"medallion-bot/internal/report"
	"medallion-bot/internal/runner"
	"medallion-bot/internal/sqltext"
	"medallion-bot/internal/store"
	"medallion-bot/internal/tables"
)

// findTable finds a table in the ledger by any end of its name that only it has. The name may begin with a datasource.
func findTable(tx *store.Tx, typed string) (tables.Entry, error) {
	parts, isName := sqltext.NameParts(typed, sqltext.Dialect{Backticks: true})
	name := strings.ToLower(typed)
	if isName {
		name = strings.ToLower(strings.Join(parts, "."))
	}
	var found []tables.Entry
	var all, candidates []string
	for e := range tx.Ledger().Entries("") {
		if all = append(all, e.Name); catalog.EndsIn(e.Datasource+"."+e.Name, name) {
			found, candidates = append(found, e), append(candidates, e.Datasource+"."+e.Name)
		}
	}
	// The name that a report gives is a table's whole name.
	if whole := slices.DeleteFunc(slices.Clone(found), func(e tables.Entry) bool { return e.Name != name }); len(whole) == 1 {
		found = whole
	}
	switch len(found) {
	case 0:
		return tables.Entry{}, fault.New(fault.NotFound, "No job has written a table %.200q.%s", typed, fault.Suggest(name, all)).At("table")
	case 1:
		return found[0], nil
	}
	return tables.Entry{}, fault.New(fault.Invalid, "%q could be %s. Name it in full.", typed, dag.List(candidates)).At("table")
}

func (d *Dispatcher) prepareAccept(x *exchange) checker {
	return func(tx *store.Tx) (*order, error) {
		e, err := findTable(tx, x.command.Table)
		if err != nil {
			return nil, err
		}
		if same, _ := findTable(tx, e.Name); same.ID == e.ID {
			x.command.Table = e.Name
		}
		if e.State() == tables.OK {
			return &order{reply: report.Reply{Text: e.Name + " is already ok."}}, nil
		}
		var causes []string
		for _, doubt := range e.Doubts {
			causes = append(causes, doubt.Cause())
		}
		o := &order{needsYes: true, state: strings.Join(causes, " ")}
		o.reply.Text = fmt.Sprintf("%s is %s: %s. Other jobs may then build on it as it is.", e.Name, e.State(), dag.List(causes))
		o.perform = func(s *runner.Step, _ dag.Trigger) (string, string, error) {
			o.reply.Actions = report.Unblocked(s.Accept(e.ID))
			return "", fmt.Sprintf("%s is accepted as sound. It was %s: %s.", e.Name, e.State(), dag.List(causes)), nil
		}
		return o, nil
	}
}

// Tables returns the ledger. Its error is a *fault.Error.
func (d *Dispatcher) Tables(c Caller) (ledger []tables.Entry, err error) {
	if err := admit(c); err != nil {
		return nil, err
	}
	err = d.view(func(tx *store.Tx) error {
		ledger = slices.Collect(tx.Ledger().Entries(""))
		return nil
	})
	return ledger, err
}
