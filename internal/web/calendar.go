package web

import (
	"slices"
	"time"

	"medallion-bot/internal/report"
)

// calendar is days laid out by month, in weeks from Monday.
type calendar struct {
	Months []*month
	States []report.DayState // those that occur, for the legend
}

type month struct {
	Name  string
	Cells []cell
}

// cell is a blank before the 1st when Number is 0, and a day outside the range when State is empty.
type cell struct {
	report.Day
	Number int
}

// newCalendar takes days oldest first. They need not be consecutive.
func newCalendar(days []report.Day) (c calendar) {
	var current *month
	blanks := 0
	for _, day := range days {
		date, err := time.Parse(time.DateOnly, day.Day)
		if err != nil {
			continue
		}
		if name := date.Format("January 2006"); current == nil || current.Name != name {
			first := date.AddDate(0, 0, 1-date.Day())
			blanks = (int(first.Weekday()) + 6) % 7
			current = &month{Name: name, Cells: make([]cell, blanks)}
			for number := range first.AddDate(0, 1, -1).Day() {
				current.Cells = append(current.Cells, cell{Number: number + 1})
			}
			c.Months = append(c.Months, current)
		}
		current.Cells[blanks+date.Day()-1].Day = day
		if !slices.Contains(c.States, day.State) {
			c.States = append(c.States, day.State)
		}
	}
	return c
}
