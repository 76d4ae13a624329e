package report

import "medallion-bot/internal/view"

// HelpView lists each verb's form, with what it does.
func HelpView(verbs []HelpLine) view.View {
	var table view.Table
	for _, verb := range verbs {
		table.Rows = append(table.Rows, view.Row{Cells: []view.Line{view.Literal.Of(verb.Usage)}, Notes: []view.Line{view.Plain(verb.Summary)}})
	}
	return view.View{table}
}
