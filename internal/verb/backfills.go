package verb

import (
	"context"
	"strconv"

	"medallion-bot/internal/command"
	"medallion-bot/internal/dag"
	"medallion-bot/internal/report"
	"medallion-bot/internal/store"
	"medallion-bot/internal/view"
	"medallion-bot/internal/words"
)

func init() {
	register(Verb{Read: listBackfills, Result: BackfillList{}, Spec: command.Spec{
		Verb: command.Backfills, Rank: 115, Usage: "backfills [JOB] [STATE] [limit N]", States: command.States(), Takes: command.PageField,
		Summary: "List recent back-fills", Example: "backfills medallion-tpch",
	}})
}

// BackfillList is a page of back-fills, without their days.
type BackfillList struct {
	Backfills  []report.Backfill `json:"backfills"`
	NextCursor string            `json:"next_cursor,omitempty"`
}

func listBackfills(_ context.Context, req *Request) (reply report.Reply, err error) {
	cmd, list := req.Command, BackfillList{Backfills: []report.Backfill{}}
	limit, before, err := page(*cmd)
	if err != nil {
		return reply, err
	}
	if err := req.checkFilter(); err != nil {
		return reply, err
	}
	err = req.View(func(tx *store.Tx) error {
		for _, b := range store.Backfills.Backward(tx, "", store.Key(before)) {
			if cmd.Job != "" && b.Job != cmd.Job || cmd.Status != "" && cmd.Status != string(b.Status) {
				continue
			}
			if len(list.Backfills) == limit {
				list.NextCursor = strconv.FormatUint(before, 10)
				break
			}
			whole, err := ReadBackfill(tx, req.Reader, dag.BackfillID(b.ID))
			if err != nil {
				return err
			}
			whole.Days, whole.FailedRun, whole.Actions = []report.Day{}, nil, nil
			list.Backfills, before = append(list.Backfills, *whole), b.ID
		}
		return nil
	})
	listed := len(list.Backfills)
	reply.Text = words.Count(listed, words.Sentences(cmd.Status, "back-fill")) + words.Labelled(" of", cmd.Job) + listEnding(listed, list.NextCursor)
	reply.Result = list
	return reply, err
}

// View gives each back-fill's range and how far it got.
func (l BackfillList) View(view.Room) view.View {
	table := view.Table{Cursor: l.NextCursor}
	for _, b := range l.Backfills {
		link := report.RunLink(b.ID)
		link.URL = b.URL
		table.Rows = append(table.Rows, view.Row{
			State: view.State(b.Status), Day: b.CreatedAt,
			Cells: []view.Line{{{Text: b.Job, Style: view.Strong, Page: link.Page}, link, {Text: b.From + " to " + b.To}}},
			Notes: []view.Line{view.Plain(b.Summary, report.Assignments(b.Parameters), b.Trigger.String(), words.Labelled("resumed by", b.ResumedBy.String()))},
		})
	}
	return view.View{table}
}
