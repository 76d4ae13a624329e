package report

import (
	"medallion-bot/internal/view"
	"medallion-bot/internal/words"
)

// View is the tasks that would run, with their SQL.
func (p *Plan) View(view.Room) view.View {
	steps := make(view.Code, len(p.Tasks))
	for i, t := range p.Tasks {
		about := words.Dotted(after(t.DependsOn), words.If(t.Skipped, "skipped"), t.Detail)
		caption := view.Line{{Text: t.Name, Style: view.Strong}, {Text: about, Style: view.Muted}}
		steps[i] = view.Step{Number: i + 1, Caption: caption, Sources: t.Statements}
	}
	return append(view.Notes(p.Notes...), steps)
}

func after(parents []string) string { return words.Labelled("after", words.List(parents, mostNamed)) }
