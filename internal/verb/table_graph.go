package verb

import (
	"context"
	"fmt"
	"slices"

	"medallion-bot/internal/command"
	"medallion-bot/internal/report"
	"medallion-bot/internal/store"
	"medallion-bot/internal/tables"
	"medallion-bot/internal/words"
)

func init() {
	register(Verb{Read: drawLineage, Result: report.LineageResult{}, Spec: command.Spec{
		Verb: command.Lineage, Rank: 148, Usage: "lineage TABLE", Export: command.Picture,
		Summary: "Draw what a table is made from, and what is made from it", Example: "lineage silver.lineitem",
	}})
}

func drawLineage(ctx context.Context, req *Request) (reply report.Reply, err error) {
	err = req.viewTable(ctx, func(_ *store.Tx, l *lineage, n *node) {
		g := l.around(n, report.MostInGraph)
		reply.Result = report.LineageResult{Lineage: g}
		reply.Text = words.Sentences(fmt.Sprintf("%s is made from %s, and feeds %d.", n.Name, words.Count(g.Upstream, "table"), g.Downstream), l.missingLinks())
	})
	return reply, err
}

func (l *lineage) missingLinks() string {
	return words.If(len(l.unanswered) > 0, "Links may be missing: the engine has yet to say which tables are meant in "+words.Few(l.unanswered)+".")
}

// around takes the nearest tables on both sides. A side that has few leaves its room to the other.
func (l *lineage) around(root *node, most int) *report.TableGraph {
	above, below := reach(upstream, root), reach(downstream, root)
	room := most - 1
	up := min(len(above), max(room/2, room-len(below)))
	shown := slices.Concat([]*node{root}, above[:up], below[:min(len(below), room-up)])
	g := &report.TableGraph{Table: root.Name, Upstream: len(above), Downstream: len(below)}

	// Each table goes after its sources. In a cycle, one of them cannot.
	var order []*node
	seen := map[*node]bool{}
	var place func(n *node)
	place = func(n *node) {
		if seen[n] || !slices.Contains(shown, n) {
			return
		}
		seen[n] = true
		for _, source := range n.sources {
			place(source)
		}
		order = append(order, n)
	}
	var placeBelow func(n *node)
	placeBelow = func(n *node) {
		place(n)
		for _, fed := range n.feeds {
			if !seen[fed] && slices.Contains(shown, fed) {
				placeBelow(fed)
			}
		}
	}
	for _, n := range shown {
		placeBelow(n)
	}
	for _, n := range order {
		t := report.GraphTable{Name: n.Name, Datasource: n.datasource, Jobs: jobsOf(n.writers), Subject: n == root}
		if e := l.entry[n.ID]; e != nil {
			t.State = e.State()
		}
		for i, other := range order {
			if slices.Contains(n.sources, other) {
				t.From = append(t.From, i)
			}
		}
		g.Tables = append(g.Tables, t)
	}
	for _, n := range slices.Concat(above, below) {
		if e := l.entry[n.ID]; !seen[n] {
			if seen[n], g.LeftOut = true, g.LeftOut+1; e != nil && e.State() != tables.OK {
				g.LeftOutInDoubt++
			}
		}
	}
	return g
}
