package verb

import (
	"cmp"
	"context"
	"fmt"
	"strconv"

	"medallion-bot/internal/command"
	"medallion-bot/internal/fault"
	"medallion-bot/internal/job"
	"medallion-bot/internal/pii"
	"medallion-bot/internal/report"
	"medallion-bot/internal/sqltext"
	"medallion-bot/internal/store"
	"medallion-bot/internal/words"
)

func init() {
	register(Verb{Read: preview, Result: report.RowsResult{}, Spec: command.Spec{
		Verb: command.Preview, Rank: 147, Usage: "preview TABLE [limit N]", Right: command.Inspect,
		Summary: "Count a table's rows, and show the first few", Example: "preview silver.lineitem",
	}})
}

const mostPreviewed = 50

// preview is audited before its queries are sent, and its rows are never stored.
func preview(ctx context.Context, req *Request) (report.Reply, error) {
	reply, limit := report.Reply{Private: true}, cmp.Or(req.Command.Limit, fewRows)
	if limit < 1 || limit > mostPreviewed {
		return reply, fault.New(fault.Invalid, "A preview shows the first 1 to %d rows, and has no further pages.", mostPreviewed).At("limit")
	}
	var n *node
	var name, doubt string
	var known *pii.Tags
	var namedBy *job.Job
	find := func(tx *store.Tx, l *lineage, found *node) {
		n, name, known = found, req.sqlName(l, found), Tags(tx, l.jobs)
		namedBy, _ = l.taskNaming(n)
		if e := l.entry[n.ID]; e != nil && e.State().HoldsUp() {
			doubt = fmt.Sprintf("It is not sound (%s).", e.State())
		}
	}
	if err := req.viewTable(ctx, find); err != nil {
		return reply, err
	}
	if err := req.showsRows(n.datasource); err != nil || req.DryRun {
		reply.Text = "Dry run: the rows were not read."
		return reply, err
	}
	if namedBy != nil { // since the engine was last asked, it may have become a view of a table with personal columns
		req.AskNames(ctx, namedBy)
		if err := req.viewTable(ctx, find); err != nil {
			return reply, err
		}
	}
	if err := req.Audit(ctx, ""); err != nil {
		return reply, err
	}
	ctx, cancel := context.WithTimeout(ctx, rowsTimeout)
	defer cancel()
	tags := known.Named(n.ID, n.datasource, req.asker(ctx, n.datasource))
	counted, err := req.Query(ctx, n.datasource, "SELECT count(*) FROM "+name, 1)
	if err != nil {
		return req.readFailure(err, tags != nil), nil
	}
	first, err := req.Query(ctx, n.datasource, fmt.Sprintf("SELECT * FROM %s LIMIT %d", name, limit), limit)
	if err != nil {
		return req.readFailure(err, tags != nil), nil
	}
	count, _ := strconv.ParseInt(counted.Rows[0][0].Raw, 10, 64)
	rows := shownRows(first, pii.Screen{Trace: sqltext.Trace{Names: pii.Personal(tags, first.Columns)}})
	rows.Count, reply.Result = &count, report.RowsResult{Rows: rows}
	shown := cmp.Or(words.If(int64(len(rows.Rows)) < count, fmt.Sprintf("The first %d, in no set order,", len(rows.Rows))), "This is")
	reply.Text = words.Sentences(fmt.Sprintf("%s has %s.", n.Name, words.Count(count, "row")), doubt, shown+" for you alone.")
	return reply, nil
}
