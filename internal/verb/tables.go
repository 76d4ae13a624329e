package verb

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"medallion-bot/internal/command"
	"medallion-bot/internal/dag"
	"medallion-bot/internal/report"
	"medallion-bot/internal/store"
	"medallion-bot/internal/tables"
	"medallion-bot/internal/view"
	"medallion-bot/internal/words"
)

func init() {
	register(Verb{Read: listTables, Result: TableList{}, Spec: command.Spec{
		Verb: "tables", Rank: 145, Usage: "tables [WORD] [STATE]", States: words.Each(tables.States(), func(s tables.State) string { return string(s) }),
		Summary: "List the tables that jobs write, the least sound first", Example: "tables gold stale",
	}})
}

// TableList is the ledger's tables, worst first.
type TableList struct {
	Tables []TableState `json:"tables"`
}

// TableState is how one table stands. Its time, job and run are those of its last write, if it has had one.
type TableState struct {
	Name       string       `json:"name"`
	Datasource string       `json:"datasource"`
	State      tables.State `json:"state"`
	WrittenAt  time.Time    `json:"written_at,omitzero"`
	Job        string       `json:"job,omitempty"`
	Run        string       `json:"run,omitempty"`
	Cause      string       `json:"cause,omitempty"` // why it is not ok
}

func listTables(_ context.Context, req *Request) (report.Reply, error) {
	cmd, found, notOK := req.Command, []TableState{}, 0
	err := req.View(func(tx *store.Tx) error {
		for e := range tx.Ledger().Entries("") {
			worst := e.Worst()
			names := strings.ToLower(e.Datasource + "." + e.Name + "\n" + cmp.Or(e.Written.Job, worst.Job))
			if !strings.Contains(names, strings.ToLower(cmd.Word)) || cmd.Status != "" && cmd.Status != string(worst.State) {
				continue
			}
			t := TableState{
				Name: e.Name, Datasource: e.Datasource, State: worst.State, WrittenAt: e.Written.At, Job: e.Written.Job, Run: dag.RunID(e.Written.Run),
			}
			if t.State != tables.OK {
				t.Cause = worst.Cause()
				notOK++
			}
			found = append(found, t)
		}
		return nil
	})
	states := tables.States()
	slices.SortFunc(found, func(a, b TableState) int {
		return cmp.Or(slices.Index(states, b.State)-slices.Index(states, a.State), cmp.Compare(a.Name, b.Name), cmp.Compare(a.Datasource, b.Datasource))
	})
	text := words.Count(len(found), words.Join(" ", cmd.Status, "table")) + words.If(cmd.Word != "", " matching "+command.Quote(cmd.Word))
	if cmd.Status == "" && len(found) > 0 {
		text += ": " + cmp.Or(words.If(notOK > 0, words.Count(notOK, "table")+" not ok"), "all ok")
	}
	return report.Reply{Text: text + ".", Result: TableList{found}}, err
}

// View gives each table's last write, and under it why the table is not ok.
func (l TableList) View(view.Room) view.View {
	table := view.Table{Columns: []string{"Table", "State", "Last written", "Datasource"}}
	for _, t := range l.Tables {
		state, written := view.Span{Text: string(t.State), State: view.Completed}, view.Muted.Of("never written")
		if t.State.HoldsUp() {
			state.State = view.Failed
		} else if t.State != tables.OK {
			state.State = view.Warning
		}
		if t.Run != "" {
			written = view.Line{{At: t.WrittenAt}, {Text: t.Job, Page: report.JobPage(t.Job)}, report.RunLink(t.Run)}
		}
		table.Rows = append(table.Rows, view.Row{
			Cells: []view.Line{view.Literal.Of(t.Name), {state}, written, view.Muted.Of(t.Datasource)},
			Notes: []view.Line{view.Plain(t.Cause)},
		})
	}
	return view.View{table}
}
