// Package cadence works out the slots of a cron schedule in a time zone.
package cadence

import (
	"errors"
	"fmt"
	"math/bits"
	"strings"
	"sync"
	"time"
	_ "time/tzdata" // a container image may have no zone files

	cron "github.com/netresearch/go-cron"
)

// Cadence is a parsed schedule.
type Cadence struct {
	Cron string
	Zone *time.Location

	// wall matches clock readings, carried as UTC times. What happens when clocks change is decided here, in Next.
	wall   *cron.SpecSchedule
	byDate bool // see ByDate
}

// ErrZone marks a fault in the time zone rather than in the cron expression.
var ErrZone = errors.New("is not a time zone. Use an IANA name, such as Europe/Madrid or UTC.")

const (
	// syntax is classic cron: when both day fields are restricted, either may match.
	syntax = cron.Minute | cron.Hour | cron.Dom | cron.Month | cron.Dow | cron.Descriptor | cron.Extended | cron.DowOrDom | cron.StepWildcard
	// searchYears spans the rarest day, such as a fifth Monday in February.
	searchYears = 41
	day         = 24 * time.Hour
)

// Parse reads a five-field cron expression; an empty zone is UTC.
func Parse(expression, zone string) (*Cadence, error) {
	fields := strings.Fields(expression)
	expression = strings.Join(fields, " ")
	switch {
	case strings.Contains(expression, "TZ="):
		return nil, errors.New(`Give the time zone in "timezone", not in the cron expression.`)
	case isQuartz(fields):
		return nil, quartzError(fields)
	case len(fields) != 5 && !strings.HasPrefix(expression, "@"):
		return nil, fmt.Errorf("A cron expression has five fields (minute, hour, day of month, month, day of week), and %q has %d.", expression, len(fields))
	}
	schedule, err := cron.MustNewParser(syntax).WithMaxSearchYears(searchYears).Parse(expression)
	if err != nil {
		return nil, fmt.Errorf("%q is not a cron expression: %w.", expression, err)
	}
	wall, ok := schedule.(*cron.SpecSchedule)
	if !ok {
		return nil, fmt.Errorf(`%q has no fixed slots. Write five fields, such as "*/15 * * * *".`, expression)
	}
	wall.Location = time.UTC
	if wall.Next(time.Unix(0, 0).UTC()).IsZero() {
		return nil, fmt.Errorf("%q never fires: there is no such day.", expression)
	}
	location, err := loadZone(zone)
	if err != nil {
		return nil, err
	}
	return &Cadence{Cron: expression, Zone: location, wall: wall}, nil
}

var zones sync.Map

func loadZone(name string) (*time.Location, error) {
	if known, ok := zones.Load(name); ok {
		return known.(*time.Location), nil
	}
	zone, err := time.LoadLocation(name)
	if err != nil || name == "Local" {
		return nil, fmt.Errorf("%q %w", name, ErrZone)
	}
	zones.Store(name, zone)
	return zone, nil
}

// Next returns the first slot after t, or the zero time. A slot at a fixed hour comes once on the days when
// clocks change: at the change if its time is skipped, and the first time round if it repeats.
// A schedule for every hour follows real hours.
func (c *Cadence) Next(t time.Time) time.Time {
	slot := c.nextOnTheClock(t)
	if c.byDate && !slot.IsZero() && utcDate(c.before(slot)).Equal(utcDate(slot)) {
		return c.nextOnTheClock(slot)
	}
	return slot
}

func (c *Cadence) nextOnTheClock(t time.Time) time.Time {
	fixedHours := len(members(c.wall.Hour)) < 24
	for from := t.Add(time.Nanosecond); ; {
		start, end := c.period(from)
		offset := c.offset(from)
		if fixedHours && !start.IsZero() {
			before := c.offset(start.Add(-time.Second))
			if from.Equal(start) && c.first(start, before).Before(start.Add(offset-before)) {
				return start
			}
			if repeatEnds := start.Add(before - offset); from.Before(repeatEnds) {
				from = repeatEnds
			}
		}
		slot := c.first(from, offset)
		if slot.IsZero() {
			return slot
		}
		if end.IsZero() || slot.Before(end) {
			return slot.In(c.Zone)
		}
		from = end
	}
}

// first returns the first slot at or after t on a clock that keeps the given offset.
func (c *Cadence) first(t time.Time, offset time.Duration) time.Time {
	reading := c.wall.Next(t.UTC().Add(offset - time.Nanosecond))
	if reading.IsZero() {
		return reading
	}
	return reading.Add(-offset)
}

func (c *Cadence) offset(t time.Time) time.Duration {
	_, seconds := t.In(c.Zone).Zone()
	return time.Duration(seconds) * time.Second
}

// period returns a span around t in which the zone keeps one offset. A zero time is no bound.
func (c *Cadence) period(t time.Time) (start, end time.Time) {
	start, end = t.In(c.Zone).ZoneBounds()
	if !end.IsZero() && !end.After(t) {
		end = end.Add(day) // ZoneBounds ends a leap year one day early
	}
	return start, end
}

func (c *Cadence) everyDay() bool {
	return len(members(c.wall.Dom)) == 31 && len(members(c.wall.Month)) == 12 && len(members(c.wall.Dow)) == 7
}

// members lists the values in one of the parser's bit sets, whose top bit only marks a *.
func members(set uint64) (values []int) {
	for set &^= 1 << 63; set != 0; set &= set - 1 {
		values = append(values, bits.TrailingZeros64(set))
	}
	return values
}

// Last returns the last slot at or before t, or the zero time.
func (c *Cadence) Last(t time.Time) (last time.Time) {
	for back := time.Minute; last.IsZero() && back < 2*searchYears*366*day; back *= 2 {
		for slot := c.Next(t.Add(-back)); !slot.IsZero() && !slot.After(t); slot = c.Next(slot) {
			last = slot
		}
	}
	return last
}
