package verb

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"medallion-bot/internal/command"
	"medallion-bot/internal/fault"
	"medallion-bot/internal/pii"
	"medallion-bot/internal/report"
	"medallion-bot/internal/store"
	"medallion-bot/internal/tables"
	"medallion-bot/internal/view"
	"medallion-bot/internal/words"
)

func init() {
	register(Verb{Read: showTable, Result: TableResult{}, Spec: command.Spec{
		Verb: command.Table, Rank: 146, Usage: "table TABLE",
		Summary: "Say whether a table is fresh and sound, what it is made from and what needs it", Example: "table silver.lineitem",
	}})
}

// columnsWithin keeps a warehouse that is busy or asleep from holding up the verdict.
const columnsWithin = 3 * time.Second

// TableResult is one table or, for the name of a layer or schema, its tables.
type TableResult struct {
	Table  *TableDetail `json:"table,omitempty"`
	Tables []TableState `json:"tables,omitzero"`
}

// TableDetail is all that is known of one table. Upstream and Downstream cross jobs and datasources, the nearest first.
type TableDetail struct {
	TableState
	// Fresh means that no run has failed to write it since its last write, and that none of its sources has been written since.
	Fresh      bool          `json:"fresh"`
	Sound      bool          `json:"sound"`          // it has been written, and other jobs may build on it
	Since      time.Time     `json:"since,omitzero"` // when it ceased to be ok
	Writers    []TaskRef     `json:"writers"`
	Readers    []TaskRef     `json:"readers"`
	Upstream   []string      `json:"upstream"`
	Downstream []string      `json:"downstream"`
	Columns    []TableColumn `json:"columns,omitempty"`
	PII        []string      `json:"pii,omitempty"` // its personal columns; all that are tagged, if its columns were not read
	Checks     []TableCheck  `json:"checks,omitempty"`
	Counts     []RowCount    `json:"row_counts,omitempty"` // of its last few writes, newest first
	Notes      []string      `json:"notes,omitempty"`

	madeFrom, feeds view.Tree
	around          *report.TableGraph
	history         []RowCount
}

// TableColumn is a column, with its type as the engine spells it.
type TableColumn struct {
	Name string `json:"name"`
	Type string `json:"type"`
	PII  bool   `json:"pii,omitempty"`
}

func showTable(ctx context.Context, req *Request) (reply report.Reply, err error) {
	var t *TableDetail
	var name string
	var id tables.ID
	var tags *pii.Tags
	err = req.viewTable(ctx, func(tx *store.Tx, l *lineage, n *node) {
		name, id, tags = req.sqlName(l, n), n.ID, Tags(tx, l.jobs)
		t, reply.Text = l.describe(tx, n, req.Zone)
		t.around, t.Checks, t.history = l.around(n, mostDrawn), l.checksOf(tx, n), countsOf(tx, n)
		t.Counts = t.history[:min(len(t.history), fewCounts)]
		if t.PII = tags.Of(id); len(l.unanswered) > 0 {
			t.Notes = append(t.Notes, l.missingLinks())
		}
		reply.Actions = req.tableOffers(t)
	})
	if word := plainName(req.Command.Table); err != nil && fault.From(err).Code == fault.NotFound && req.isSchema(word) {
		*req.Command = command.Command{Verb: command.Tables, Word: word}
		reply, err = listTables(ctx, req)
		reply.Result = TableResult{Tables: report.ResultOf[TableList](reply).Tables}
		return reply, err
	}
	if err != nil {
		return reply, err
	}
	reply.Result = TableResult{Table: t}
	if req.DryRun {
		return reply, nil
	}
	return reply, req.readColumns(ctx, t, name, id, tags)
}

// isSchema reports whether a name is that of a datasource, catalog or schema in which some job names a table.
func (req *Request) isSchema(name string) (is bool) {
	_ = req.viewLineage(func(_ *store.Tx, l *lineage) error { // a store that fails leaves the name unknown
		is = slices.ContainsFunc(l.nodes, func(n *node) bool { return strings.Contains("."+n.datasource+"."+n.Name, "."+name+".") })
		return nil
	})
	return is
}

// tableOffers offers the picture only in a chat: a page draws its own.
func (req *Request) tableOffers(t *TableDetail) (offers []report.Action) {
	offer := func(when bool, label string, verb command.Verb) {
		if when {
			offers = append(offers, report.Action{Label: label, Command: command.Command{Verb: verb, Table: req.Command.Table}})
		}
	}
	offer(req.InChannel && len(t.Upstream)+len(t.Downstream) > 0, "Draw its lineage", command.Lineage)
	offer(req.Admin && req.Config.Datasources[t.Datasource].ShowRows && (t.Run != "" || len(t.Writers) == 0), "Preview", command.Preview)
	offer(req.Admin && !req.InChannel && len(jobsOf(t.Writers)) == 1, "Refresh…", command.Refresh)
	offer(req.Admin && !req.InChannel && t.State != "" && t.State.HoldsUp(), "Accept as sound…", command.Accept)
	return offers
}

// spell names a table in full, as it can be typed.
func (l *lineage) spell(n *node) string {
	name := n.Name
	if same, err := l.find(name); err != nil || same.ID != n.ID {
		name = n.datasource + "." + name
	}
	return strings.Join(words.Each(strings.Split(name, "."), func(part string) string {
		if command.IsTableName(part) {
			return part
		}
		return command.Quote(part)
	}), ".")
}

func (l *lineage) describe(tx *store.Tx, n *node, zone *time.Location) (t *TableDetail, verdict string) {
	above := reach(upstream, n)
	t = &TableDetail{
		TableState: TableState{Name: n.Name, Datasource: n.datasource},
		Writers:    append([]TaskRef{}, n.writers...), Readers: append([]TaskRef{}, n.readers...),
		Upstream: namesOf(above), Downstream: namesOf(reach(downstream, n)), madeFrom: l.tree(n, upstream), feeds: l.tree(n, downstream),
	}
	doubted := slices.DeleteFunc(above, func(n *node) bool { return l.entry[n.ID] == nil || l.entry[n.ID].State() == tables.OK })
	if len(doubted) > 0 {
		t.Notes = append(t.Notes, "Upstream, "+words.Few(words.Each(doubted, func(n *node) string {
			return n.Name + " is " + string(l.entry[n.ID].State())
		}))+".")
	}
	e := l.entry[n.ID]
	switch {
	case e == nil && len(n.writers) == 0:
		return t, n.Name + " is written by no job, so I cannot tell whether it is fresh or sound."
	case e == nil:
		return t, n.Name + " has never been written by " + words.Few(jobsOf(n.writers)) + "."
	}
	t.TableState = stateOf(e)
	worst, written := e.Worst(), e.Written.Run != 0
	moment := func(at time.Time) string { return words.Moment(at.In(zone)) }
	if run := tx.Header(worst.Run); run != nil {
		t.Since = run.FinishedAt
	}
	since := words.If(!t.Since.IsZero(), " since "+moment(t.Since))
	last := fmt.Sprintf("written at %s by run %s of %s", moment(t.WrittenAt), t.Run, t.Job)
	newer := l.newerThan(n)
	t.Sound = written && !t.State.HoldsUp()
	t.Fresh = written && len(newer) == 0 && !slices.ContainsFunc(e.Doubts, func(d tables.Doubt) bool { return d.State == tables.Stale })
	switch rejection := rejectionSince(tx, n, e.Written); {
	case t.State.HoldsUp():
		if !t.Since.IsZero() { // else its run is still under way
			t.Notes = append(t.Notes, worst.Remedy(l.spell(n)))
		}
		return t, fmt.Sprintf("%s is not sound (%s)%s: %s.", n.Name, t.State, since, t.Cause)
	case !written:
		return t, words.Join(": ", n.Name+" has never been written", t.Cause) + "."
	case rejection != "":
		return t, fmt.Sprintf("%s holds up no job, but it may not be sound: %s. It was %s.", n.Name, rejection, last)
	case t.State == tables.Stale:
		return t, fmt.Sprintf("%s is stale%s: %s. Its older data is sound, %s.", n.Name, since, t.Cause, last)
	case !t.Fresh:
		return t, fmt.Sprintf("%s is sound but not fresh: %s changed after it was %s.", n.Name, words.Few(namesOf(newer)), last)
	}
	return t, fmt.Sprintf("%s is fresh and sound: %s.", n.Name, last)
}

// newerThan lists the tables that one is made from, at any distance, and that another run has changed since it was written.
func (l *lineage) newerThan(n *node) []*node {
	written := l.entry[n.ID].Written
	return slices.DeleteFunc(reach(upstream, n), func(source *node) bool {
		other := l.entry[source.ID]
		return other == nil || other.Changed.Step <= written.Step || other.Changed.Run == written.Run
	})
}

// longestTree is the lines of lineage that are drawn in each direction. The JSON has all of it.
const longestTree = 12

// tree draws each table once, under the one through which it is nearest.
func (l *lineage) tree(root *node, direction func(*node) []*node) (tree view.Tree) {
	all := reach(direction, root)
	shown := all[:min(len(all), longestTree)]
	under := map[*node][]*node{}
	for i, n := range shown {
		nearer := append([]*node{root}, shown[:i]...)
		parent := nearer[slices.IndexFunc(nearer, func(p *node) bool { return slices.Contains(direction(p), n) })]
		under[parent] = append(under[parent], n)
	}
	var draw func(parent *node, depth int)
	draw = func(parent *node, depth int) {
		for _, n := range under[parent] {
			about := view.Plain(words.List(jobsOf(n.writers), 2), words.If(n.datasource != root.datasource, "in "+n.datasource))
			if e := l.entry[n.ID]; e != nil && e.State() != tables.OK {
				about = append(about, stateSpan(e.State()))
			}
			tree = append(tree, view.Node{Depth: depth, Name: n.Name, About: about})
			draw(n, depth+1)
		}
	}
	if draw(root, 0); len(all) > len(shown) {
		tree = append(tree, view.Node{Name: words.More(len(all) - len(shown))})
	}
	return tree
}

// readColumns asks the warehouse, with a query that gives no row.
func (req *Request) readColumns(ctx context.Context, t *TableDetail, name string, id tables.ID, tags *pii.Tags) error {
	if err := req.Audit(ctx, ""); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, columnsWithin)
	defer cancel()
	result, err := req.Query(ctx, t.Datasource, "SELECT * FROM "+name+" WHERE 1 = 0", 0)
	if err == nil {
		t.PII = pii.Personal(tags.Named(id, t.Datasource, req.asker(ctx, t.Datasource)), result.Columns)
	}
	for _, column := range result.Columns {
		t.Columns = append(t.Columns, TableColumn{column.Name, column.Type, slices.Contains(t.PII, strings.ToLower(column.Name))})
	}
	if err != nil && (t.Run != "" || len(t.Writers) == 0) {
		t.Notes = append(t.Notes, "The warehouse did not give its columns.")
	}
	return nil
}

// View follows the verdict with what to do, who writes and reads the table, its lineage and its columns.
func (r TableResult) View(room view.Room) view.View {
	t := r.Table
	if t == nil {
		return TableList{Tables: r.Tables}.View(room)
	}
	facts := view.Facts{
		{Name: "Written by", Value: view.Plain(words.Few(words.Each(t.Writers, func(w TaskRef) string { return w.Job + " (" + w.Task + ")" })))},
		{Name: "Read by", Value: view.Plain(words.Few(jobsOf(t.Readers)))},
		{Name: "Datasource", Value: view.Plain(t.Datasource)},
		{Name: "Personal data (pii)", Value: view.Plain(words.Few(t.PII))},
	}
	if t.Run != "" {
		facts = append(facts, view.Fact{Name: "Last written", Value: t.lastWrite()})
	}
	var columns view.Table
	for _, column := range t.Columns {
		columns.Add(view.Literal.Of(column.Name), view.Muted.Of(words.Dotted(column.Type, words.If(column.PII, "pii"))))
	}
	if room == view.Large {
		return t.page(columns)
	}
	return append(view.Notes(t.Notes...), facts, view.Titled("Made from", t.madeFrom), view.Titled("Feeds", t.feeds),
		view.Titled("Columns", columns.Cut(room)))
}
