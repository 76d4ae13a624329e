package verb

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"medallion-bot/internal/command"
	"medallion-bot/internal/dag"
	"medallion-bot/internal/fault"
	"medallion-bot/internal/report"
	"medallion-bot/internal/store"
	"medallion-bot/internal/tables"
	"medallion-bot/internal/view"
	"medallion-bot/internal/words"
)

func init() {
	register(Verb{Read: listTables, Result: TableList{}, Spec: command.Spec{
		Verb: command.Tables, Rank: 145, Usage: "tables [WORD] [STATE]", States: words.Each(tables.States(), func(s tables.State) string { return string(s) }),
		Summary: "List the tables that jobs write, the least sound first", Example: "tables gold stale",
	}})
}

// TableList is the ledger's tables, worst first.
type TableList struct {
	Tables []TableState `json:"tables"`

	unwritten []TableState
}

// TableState is how one table stands. Its time, job and run are those of its last write, if it has had one.
type TableState struct {
	Name       string       `json:"name"`
	Datasource string       `json:"datasource"`
	State      tables.State `json:"state,omitempty"` // none for a table that the ledger does not have
	WrittenAt  time.Time    `json:"written_at,omitzero"`
	Job        string       `json:"job,omitempty"`
	Run        string       `json:"run,omitempty"`
	Cause      string       `json:"cause,omitempty"` // why it is not ok
}

func stateOf(e *tables.Entry) TableState {
	worst, last := e.Worst(), e.Last()
	t := TableState{
		Name: e.Name, Datasource: e.Datasource, State: worst.State, WrittenAt: last.At, Job: last.Job, Run: dag.RunID(last.Run),
	}
	if t.State != tables.OK {
		t.Cause = worst.Cause()
	}
	return t
}

func worstFirst(list []TableState) {
	states := tables.States()
	slices.SortStableFunc(list, func(a, b TableState) int {
		if a.State != b.State {
			return slices.Index(states, b.State) - slices.Index(states, a.State)
		}
		return cmp.Compare(a.Name, b.Name)
	})
}

func listTables(_ context.Context, req *Request) (report.Reply, error) {
	cmd, found, notOK := req.Command, []TableState{}, 0
	var unwritten []TableState
	var behind []string // worked out only where a word narrows the list, as in "is gold fresh?"
	var oldest time.Time
	if spec, _ := cmd.Verb.Spec(); cmd.Status != "" && !slices.Contains(spec.States, cmd.Status) {
		return report.Reply{}, fault.New(fault.Invalid, "A table's state is one of %s.", strings.Join(spec.States, ", ")).At("status")
	}
	word := strings.ToLower(cmd.Word)
	matches := func(datasource, name, jobName string) bool {
		return word == "" || strings.Contains(strings.ToLower(datasource+"."+name+"\n"+jobName), word)
	}
	err := req.viewLineage(func(_ *store.Tx, l *lineage) error {
		for _, e := range l.entries {
			if !matches(e.Datasource, e.Name, cmp.Or(e.Written.Job, e.Worst().Job)) || cmd.Status != "" && cmd.Status != string(e.State()) {
				continue
			}
			if found = append(found, stateOf(e)); e.State() != tables.OK {
				notOK++
			}
			if n := l.byID[e.ID]; word != "" && n != nil && len(found) <= mostDrawn && e.State() == tables.OK && len(l.newerThan(n)) > 0 {
				behind = append(behind, e.Name)
			}
			if oldest.IsZero() || e.Last().At.Before(oldest) {
				oldest = e.Last().At
			}
		}
		for _, n := range l.nodes {
			if cmd.Status == "" && len(n.writers) > 0 && l.entry[n.ID] == nil && matches(n.datasource, n.Name, n.writers[0].Job) {
				unwritten = append(unwritten, TableState{Name: n.Name, Datasource: n.datasource, Job: n.writers[0].Job})
			}
		}
		return nil
	})
	worstFirst(found)
	text := words.Count(len(found), words.Join(" ", cmd.Status, "table")) + words.If(cmd.Word != "", " matching "+command.Quote(cmd.Word))
	switch {
	case cmd.Status != "" || len(found) == 0:
	case notOK > 0:
		text += ": " + words.Count(notOK, "table") + " not ok"
	default:
		text += ": all ok" + words.If(!oldest.IsZero(), ". The least recent was written at "+words.Moment(oldest.In(req.Zone)))
	}
	text += words.If(behind != nil, ". Not fresh, since a source has changed: "+words.Few(behind))
	if worstFirst(unwritten); len(unwritten) > 0 {
		text += ". Never written: " + words.Few(words.Each(unwritten, func(t TableState) string { return t.Name }))
	}
	return report.Reply{Text: text + ".", Result: TableList{found, unwritten}}, err
}

func stateSpan(state tables.State) view.Span {
	return view.Span{Text: string(state), State: report.TableSign(state)}
}

func (t TableState) lastWrite() view.Line {
	if t.Run == "" {
		return view.Muted.Of("never written")
	}
	return view.Line{{At: t.WrittenAt}, {Text: t.Job, Page: report.JobPage(t.Job)}, report.RunLink(t.Run)}
}

// View gives each table's last write, and under it why the table is not ok.
func (l TableList) View(room view.Room) view.View {
	if room == view.Large {
		unwritten := words.If(len(l.unwritten) > 0, "Also listed: "+words.Count(len(l.unwritten), "table")+" that no run has written yet.")
		return view.View{view.Text{Kind: view.SmallPrint, Line: view.Plain(unwritten)}, l.byLayer()}
	}
	table := view.Table{Columns: []string{"Table", "State", "Last written", "Datasource"}}
	for _, t := range l.Tables {
		table.Rows = append(table.Rows, view.Row{
			Cells: []view.Line{view.Literal.Of(t.Name), {stateSpan(t.State)}, t.lastWrite(), view.Muted.Of(t.Datasource)},
			Notes: []view.Line{view.Plain(t.Cause)},
		})
	}
	return view.View{table}
}
