package view

import "time"

// Calendar is days, oldest first. They need not be consecutive.
type Calendar []Day

// Day is one cell of a calendar.
type Day struct {
	Date  string // YYYY-MM-DD
	State State
	Run   Span `json:",omitzero"` // the run that decided its state, with that run's own state
}

// Legend counts the days in each state that occurs.
func (c Calendar) Legend() Tally {
	counts := map[State]int{}
	for _, day := range c {
		counts[day.State]++
	}
	return newTally(counts, []State{Loaded, Empty, Unchecked, Failed, Cancelled, Running, Pending, Missing})
}

// Month has a place for each of its days. One that is not in the calendar has no State.
type Month struct {
	First time.Time
	Days  []MonthDay
}

// MonthDay is a day, and its number from 1.
type MonthDay struct {
	Day
	Number int
}

// Months lists the months that hold a day of the calendar.
func (c Calendar) Months() (months []Month) {
	for _, day := range c {
		date, err := time.Parse(time.DateOnly, day.Date)
		if err != nil {
			continue
		}
		if first := date.AddDate(0, 0, 1-date.Day()); months == nil || !months[len(months)-1].First.Equal(first) {
			days := make([]MonthDay, first.AddDate(0, 1, -1).Day())
			for i := range days {
				days[i].Number = i + 1
			}
			months = append(months, Month{first, days})
		}
		months[len(months)-1].Days[date.Day()-1].Day = day
	}
	return months
}
