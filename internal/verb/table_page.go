package verb

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"time"

	"medallion-bot/internal/dag"
	"medallion-bot/internal/report"
	"medallion-bot/internal/store"
	"medallion-bot/internal/tables"
	"medallion-bot/internal/view"
	"medallion-bot/internal/words"
)

const (
	mostDrawn    = 200 // tables in a page's graph
	mostChecks   = 50
	runsSearched = 20 // for a gate's last verdict
	fewCounts    = 10
)

// TableCheck is a gate for a table, and what it last said.
type TableCheck struct {
	TaskRef
	Verdict string    `json:"verdict,omitempty" enum:"passed,completed,failed,awaited"` // none if it has not run of late
	Rule    string    `json:"rule,omitempty"`                                           // the published message of the rule that failed
	Run     string    `json:"run,omitempty"`
	At      time.Time `json:"at,omitzero"`
}

// RowCount is what one run did to a table's rows.
type RowCount struct {
	Run     string    `json:"run"`
	At      time.Time `json:"at"`
	Written int64     `json:"written"` // inserted or updated
	Removed int64     `json:"removed"`
	Total   *int64    `json:"total,omitempty"` // when the run replaced every row
}

func countsOf(tx *store.Tx, n *node) (counts []RowCount) {
	for _, c := range store.RowCounts.Backward(tx, store.CountsOf(n.ID), store.Key(math.MaxUint64)) {
		if counts = append(counts, RowCount{dag.RunID(c.Run), c.At, c.Written, c.Removed, c.Total}); len(counts) == mostPlotted {
			break
		}
	}
	return counts
}

func (l *lineage) checksOf(tx *store.Tx, n *node) (checks []TableCheck) {
	doubts := cmp.Or(l.entry[n.ID], &tables.Entry{}).Doubts
	for _, gate := range n.gates[:min(len(n.gates), mostChecks)] {
		check := lastVerdict(tx, gate)
		// A doubt outweighs a later pass, which was for another day or slice.
		for _, d := range doubts {
			if d.Verdict == "" || d.Job != gate.Job || d.Task != gate.Task {
				continue
			}
			check = TableCheck{TaskRef: gate, Verdict: cmp.Or(words.If(d.Verdict == tables.Awaited, "awaited"), "failed"), Rule: d.Rule, Run: dag.RunID(d.Run)}
			if run := tx.Header(d.Run); run != nil {
				check.At = run.FinishedAt
			}
			if d.Verdict == tables.Rejected {
				break
			}
		}
		checks = append(checks, check)
	}
	return checks
}

// rejectionSince names a gate that has failed on a table since a write, in a job that does not write it. The ledger keeps no such verdict.
func rejectionSince(tx *store.Tx, n *node, write tables.Write) string {
	for _, gate := range n.gates[:min(len(n.gates), mostChecks)] {
		if slices.Contains(jobsOf(n.writers), gate.Job) {
			continue
		}
		if run, t := lastAttempt(tx, gate); t != nil && t.EndStep > write.Step && t.Failure.BlamesData(t) {
			return fmt.Sprintf("run %d of %s failed the gate %s, which reads it", run, gate.Job, gate.Task)
		}
	}
	return ""
}

func lastAttempt(tx *store.Tx, gate TaskRef) (run uint64, t *dag.Task) {
	for header := range atMost(runsSearched, tx.Headers(store.Filter{Job: gate.Job}, 0)) {
		if t := tx.Task(header.ID, gate.Task); t != nil && (t.Status == dag.Completed || t.Status == dag.Failed) {
			return header.ID, t
		}
	}
	return 0, nil
}

func lastVerdict(tx *store.Tx, gate TaskRef) TableCheck {
	if run, t := lastAttempt(tx, gate); t != nil {
		return TableCheck{TaskRef: gate, Verdict: cmp.Or(words.If(t.Passed(), "passed"), string(t.Status)), Run: dag.RunID(run), At: t.FinishedAt}
	}
	return TableCheck{TaskRef: gate}
}

// page is a table where there is room for all of it.
func (t *TableDetail) page(columns view.Table) view.View {
	jobLinks := func(tasks []TaskRef) (links view.Line) {
		for _, name := range jobsOf(tasks) {
			links = append(links, view.Span{Text: name, Page: report.JobPage(name)})
		}
		return links
	}
	facts := view.Facts{
		{Name: "State", Value: view.Line{stateSpan(t.State)}}, {Name: "Last written", Value: t.age()},
		{Name: "Written by", Value: jobLinks(t.Writers)}, {Name: "Read by", Value: jobLinks(t.Readers)}, {Name: "Datasource", Value: view.Plain(t.Datasource)},
	}
	heading := view.Heading{Name: view.Span{Text: t.Name, Style: view.Literal}, Within: view.Line{{Text: "Tables", Page: "/tables"}}}
	columns.Data = true
	return slices.Concat(view.View{heading}, view.Notes(t.Notes...), view.View{
		view.Titled("", facts),
		view.Titled("Lineage", t.around.Graph(), view.Text{Kind: view.SmallPrint, Line: view.Plain(t.around.Rest())}),
		view.Titled("Checks", t.checkTable(), view.Text{Kind: view.SmallPrint, Line: view.Plain(words.If(len(t.Checks) == 0, "No gate checks this table."))}),
		t.rowPlot(), view.Titled("Columns", columns),
	})
}

func (t *TableDetail) checkTable() (table view.Table) {
	states := map[string]view.State{"passed": view.Completed, "completed": view.Completed, "failed": view.Failed, "awaited": view.Warning}
	for _, c := range t.Checks {
		table.Rows = append(table.Rows, view.Row{
			State: cmp.Or(states[c.Verdict], view.Pending),
			Cells: []view.Line{
				{{Text: c.Task, Style: view.Strong}, {Text: c.Job, Page: report.JobPage(c.Job)}},
				{{Text: cmp.Or(c.Verdict, "no recent verdict")}, report.RunLink(c.Run), {At: c.At, Style: view.Muted}},
			},
			Notes: []view.Line{view.Problem.Of(c.Rule)},
		})
	}
	return table
}

// rowPlot draws the table's size if every run has replaced it, and otherwise the rows that each wrote.
func (t *TableDetail) rowPlot() view.Section {
	whole := !slices.ContainsFunc(t.history, func(c RowCount) bool { return c.Total == nil })
	plot := view.Plot{Text: cmp.Or(words.If(whole, "Rows after each run"), "Rows written by each run")}
	for _, c := range slices.Backward(t.history) {
		link, rows := report.RunLink(c.Run), c.Written
		if link.At = c.At; whole {
			rows = *c.Total
		}
		removed := words.If(!whole && c.Removed > 0, words.Count(c.Removed, "row")+" removed")
		plot.Points = append(plot.Points, view.Point{Run: link, Value: float64(rows), Text: words.Join(", and ", words.Count(rows, "row"), removed)})
	}
	return view.Titled(plot.Text, plot)
}
