package screen

import (
	"fmt"
	"slices"

	"medallion-bot/internal/view"
)

// Calendar is a ruler and then a row for each month, with a column for each day. Live plain lines tell of each day as its run ends.
func (d *drawing) Calendar(days view.Calendar) {
	if d.told != nil {
		for _, day := range days {
			if day.Run.Text != "" && !day.Run.State.Live() && d.news(day.Date, day.Run.Text) {
				d.add(stateLine(day.Run.State, day.Date, day.Run.Text))
			}
		}
		return
	}
	if d.verdict == nil {
		d.gap()
	}
	months := days.Months()
	if room := max(1, d.height-1); d.height > 0 && len(months) > room { // keep the months that lead up to the day being loaded
		end := len(months)
		if next := slices.IndexFunc(days, func(day view.Day) bool { return day.State.Live() }); next >= 0 {
			end = max(room, len(days[:next+1].Months()))
		}
		months = months[end-room : end]
	}
	d.add(line{{"           1       5         10        15        20        25        30", faint}})
	for _, month := range months {
		row := line{{month.First.Format("  2006-01 "), plain}}
		for _, day := range month.Days {
			row = append(row, spaces(1), mark(day.State))
		}
		d.add(row)
	}
	var legend line
	for _, c := range days.Legend() {
		legend = append(legend, spaces(2), mark(c.State), span{fmt.Sprintf(" %s (%d)", c.State, c.N), plain})
	}
	d.add(legend)
}
