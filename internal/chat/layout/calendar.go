package layout

import (
	"fmt"
	"strings"

	"medallion-bot/internal/view"
	"medallion-bot/internal/words"
)

// Past this many days the cells are letters, which take a quarter of the room: ten years fit one message.
const maxColouredDays = 93

var (
	squares = map[view.State]string{
		view.Loaded: "🟩", view.Empty: "🟨", view.Unchecked: "🟧", view.Failed: "🟥",
		view.Cancelled: "🟫", view.Running: "🟦", view.Missing: "⬛", view.Pending: "⬜",
	}
	letters = map[view.State]string{
		view.Loaded: "#", view.Empty: "0", view.Unchecked: "?", view.Failed: "X",
		view.Cancelled: "c", view.Running: "R", view.Missing: "-", view.Pending: ".",
	}
)

// Calendar draws a line for each seven days, or for each month of a long range, headed by its first day.
func (p *page) Calendar(days view.Calendar) {
	long, cells := len(days) > maxColouredDays, squares
	if long {
		cells = letters
	}
	var lines []string
	for i, day := range days {
		switch {
		case !long && i%7 == 0:
			lines = append(lines, code(day.Date, maxName)+" ")
		case long && (i == 0 || !strings.HasPrefix(day.Date, days[i-1].Date[:len("2006-01")])):
			lines = append(lines, day.Date+" ")
		}
		lines[len(lines)-1] += cells[day.State]
	}
	p.list(part{lines: lines, fixedWidth: long})
	p.context(words.Dotted(words.Each(days.Legend(), func(c view.Count) string { return fmt.Sprintf("%s %s: %d", cells[c.State], c.State, c.N) })...))
}
