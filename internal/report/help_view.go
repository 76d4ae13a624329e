package report

import "medallion-bot/internal/view"

// Help is the verbs.
type Help struct {
	Verbs []HelpLine `json:"help,omitempty"`
}

// View lists each verb's form, with what it does.
func (h Help) View(view.Room) view.View {
	var table view.Table
	for _, line := range h.Verbs {
		table.Rows = append(table.Rows, view.Row{Cells: []view.Line{view.Literal.Of(line.Usage)}, Notes: []view.Line{view.Plain(line.Summary)}})
	}
	return view.View{table}
}
