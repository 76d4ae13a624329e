package cadence

import "time"

// ByDate returns the schedule for a job that loads the UTC date of its slot. A change of clocks can carry a daily slot across
// midnight UTC. The second slot of one date is then left out, and a date with none goes to the next slot: see Dates.
func (c *Cadence) ByDate() *Cadence {
	dated := *c
	dated.byDate = len(members(c.wall.Minute)) == 1 && len(members(c.wall.Hour)) == 1
	return &dated
}

// Dates returns the UTC dates that a slot loads: its own, after one that a change of clocks has left without a slot.
func (c *Cadence) Dates(slot time.Time) []string {
	own := utcDate(slot)
	if c.byDate && utcDate(c.before(slot)).Equal(own.Add(-2*day)) {
		return []string{own.Add(-day).Format(time.DateOnly), own.Format(time.DateOnly)}
	}
	return []string{own.Format(time.DateOnly)}
}

// longestDay allows for the largest change of clocks, which is two hours.
const longestDay = day + 2*time.Hour

// before returns the previous day's slot of a daily schedule, or the zero time if that day has none.
func (c *Cadence) before(slot time.Time) time.Time {
	if earlier := c.nextOnTheClock(slot.Add(-longestDay - time.Second)); earlier.Before(slot) {
		return earlier
	}
	return time.Time{}
}

func utcDate(t time.Time) time.Time { return t.UTC().Truncate(day) }
