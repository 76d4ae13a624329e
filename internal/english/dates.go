package english

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"medallion-bot/internal/fault"
	"medallion-bot/internal/job"
)

// span is a day or a range of days, both ends included. An open end is empty.
type span struct {
	from, to string
	isRange  bool
	guessed  bool         // it rests on today's date
	fault    *fault.Error // it is no date, or an ambiguous one; from holds it as typed
}

// date is a day as far as it was said: 0 is a part left out. With no day it is a whole month.
type date struct{ year, month, day int }

// calendar reads dates as seen from one day.
type calendar struct {
	message
	now    time.Time
	today  time.Time
	anchor time.Time // what "the 16th" is near; zero for the latest such day
	latest time.Time // the day that "the last 7 days" end on
}

func (p *parser) calendar(upToNow bool) calendar {
	year, month, day := p.Now.Date()
	c := calendar{message: p.message, now: p.Now, today: time.Date(year, month, day, 0, 0, 0, 0, time.UTC)}
	if c.latest = c.today; !upToNow {
		c.latest = c.today.AddDate(0, 0, -1)
	}
	if p.Last != nil {
		c.anchor = parseDay(p.Last.From)
		for _, name := range slices.Backward(slices.Sorted(maps.Keys(p.Last.Parameters))) {
			c.anchor = cmp.Or(parseDay(p.Last.Parameters[name].Raw), c.anchor)
		}
	}
	return c
}

// spanAt reads a day or a range, with the word that opens a range.
func (c calendar) spanAt(i int) (span, int) {
	if start := c.skip(i, words().RangeEnd); start > i {
		last, end := c.periodAt(start)
		if end == start {
			return span{}, i
		}
		return span{to: last.to, isRange: true, guessed: last.guessed, fault: last.fault}, end
	}
	start := c.skip(i, words().RangeStart)
	if s, end := c.rangeAt(start, c.is(i, "between")); end > start {
		return s, end
	}
	s, end := c.periodAt(start)
	switch {
	case end == start || c.is(i, "between"):
		return span{}, i
	case c.is(i, "since"):
		s.to, s.isRange, s.guessed = c.latest.Format(time.DateOnly), true, true
	case start > i && !s.isRange:
		s.to, s.isRange = "", true
	}
	return s, end
}

// rangeAt reads "A to B", where either end may borrow its month and year from the other.
func (c calendar) rangeAt(i int, between bool) (span, int) {
	first, middle := c.periodAt(i)
	a, partsEnd := c.partsAt(i, true)
	middle = max(middle, partsEnd)
	second := max(c.skip(middle, words().RangeEnd), c.skip(middle, words().RangeMarks))
	if between {
		second = max(second, c.pass(middle, "and"))
	}
	if middle == i || second == middle {
		return span{}, i
	}
	last, end := c.periodAt(second)
	if c.is(second, "now") {
		last, end = oneDay(c.today), second+1
	}
	b, bEnd := c.partsAt(second, true)
	if bEnd > second && bEnd >= end {
		if partsEnd == middle {
			b.month, b.year = cmp.Or(b.month, a.month), cmp.Or(b.year, a.year)
		} else if known, err := time.Parse(time.DateOnly, first.from); err == nil && !first.guessed {
			b.month, b.year = cmp.Or(b.month, int(known.Month())), cmp.Or(b.year, known.Year())
		}
		last, end = c.resolve(b), bEnd
	}
	if end == second {
		return span{}, i
	}
	if partsEnd == middle {
		if known, err := time.Parse(time.DateOnly, last.to); err == nil && a.year == 0 {
			a.month, a.year = cmp.Or(a.month, int(known.Month())), known.Year()
			if a.month > int(known.Month()) {
				a.year--
			}
		}
		first = c.resolve(a)
	}
	return span{first.from, last.to, true, first.guessed || last.guessed, cmp.Or(first.fault, last.fault)}, end
}

// periodAt reads one day, or a period with a name: a week, a month, a quarter.
func (c calendar) periodAt(i int) (span, int) {
	if t := c.at(i); t.kind == quoted || t.kind == literal {
		inner := c
		inner.message = lex(t.text)
		if s, end := inner.periodAt(0); end > 0 && end == len(inner.message) && (end > 1 || !s.isRange || !s.guessed) { // "may" in quotes is a name
			return s, i + 1
		}
		return span{}, i
	}
	if s, end := c.partOfPeriodAt(i); end > i {
		return s, end
	}
	if s, end := c.relativeAt(i); end > i {
		return s, end
	}
	if d, end := c.partsAt(i, false); end > i {
		return c.resolve(d), end
	}
	key := c.at(i).key
	// With no year, q1 may as well be a task, a table or a value.
	if year := yearNumber(c.at(i + 1).key); oneOf(key, "q1|q2|q3|q4") && (year > 0 || c.is(i-1, "in|during|since|before|after")) {
		s := c.resolve(date{year: year, month: int(key[1]-'1')*3 + 1})
		s.to = parseDay(s.from).AddDate(0, 3, -1).Format(time.DateOnly)
		return s, i + 1 + min(year, 1)
	}
	if year := yearNumber(key); year > 0 && c.is(i-1, "for|of|in|year") {
		return months(year, 1, 12), i + 1
	}
	if !strings.ContainsAny(key, "0123456789") {
		return span{}, i
	}
	day, err := job.ParseDate(c.at(i).text)
	if err == nil {
		return span{from: day, to: day}, i + 1
	}
	if separators := strings.Count(key, "-") + strings.Count(key, "/") + strings.Count(key, "."); separators == 2 && isDigit(key[0]) {
		return span{from: c.at(i).text, fault: fault.From(err)}, i + 1
	}
	return span{}, i
}

// partOfPeriodAt reads "the first week of March 1995", "the end of March" and "the week of March 6".
func (c calendar) partOfPeriodAt(i int) (span, int) {
	side := c.skip(i, `the`)
	start := c.skip(side, `first|last *|one? day|days|week|weeks of|in, start|beginning|end of, week of|starting|beginning`)
	if start == side {
		return span{}, i
	}
	whole, end := c.periodAt(start)
	if end == start || whole.fault != nil || whole.isRange == c.is(side, "week") {
		return span{}, i
	}
	from, length := parseDay(whole.from), max(1, c.count(side+1))*max(1, words().DaysIn[c.at(start-2).key])
	if c.is(side, "last|end") {
		from = parseDay(whole.to).AddDate(0, 0, 1-length)
	}
	s := between(from, from.AddDate(0, 0, length-1))
	s.isRange, s.guessed = length > 1, true
	return s, end
}

// partsAt reads a date written with a month's name or an ordinal. A plain number is a day only in a range.
func (c calendar) partsAt(i int, inRange bool) (date, int) {
	if key := c.at(i).key; len(key) == len("2006-01") && isDigit(key[0]) {
		for _, layout := range []string{"2006-01", "2006/01", "01/2006"} {
			if t, err := time.Parse(layout, key); err == nil {
				return date{t.Year(), int(t.Month()), 0}, i + 1
			}
		}
	}
	var d date
	at := c.skip(i, `the month of, the`)
	if d.day = dayNumber(c.at(at).key); d.day > 0 {
		isWord := isAlpha(c.at(at).key[0])
		isOrdinal := !isDigit(c.at(at).key[len(c.at(at).key)-1])
		at++
		next := c.skip(at, `of|.`)
		if d.month = nameNumber(words().Months, c.at(next).key); d.month > 0 {
			at = next + 1
		} else if !inRange && (!isOrdinal || isWord && (!c.is(at-2, "the") || !c.endsAt(at))) {
			return d, i
		}
	} else if d.month = nameNumber(words().Months, c.at(at).key); d.month > 0 {
		at++
		next := c.skip(at, `.? the?`)
		if d.day = dayNumber(c.at(next).key); d.day > 0 {
			at = next + 1
		}
	} else {
		return d, i
	}
	next := c.pass(c.skip(at, `of|.`), ",")
	if d.year = yearNumber(c.at(next).key); d.year > 0 {
		at = next + 1
	}
	return d, at
}

// resolve fills in what a date left out: from the thread's date, or else so that it is the latest such date.
func (c calendar) resolve(d date) span {
	guessed := d.year == 0 || d.month == 0
	if !c.anchor.IsZero() {
		d.month, d.year = cmp.Or(d.month, int(c.anchor.Month())), cmp.Or(d.year, c.anchor.Year())
	}
	if d.month == 0 {
		month := c.today
		if d.day > c.today.Day() {
			month = c.today.AddDate(0, 0, -c.today.Day())
		}
		d.month, d.year = int(month.Month()), cmp.Or(d.year, month.Year())
	}
	if d.year == 0 {
		d.year = c.today.Year()
		if cmp.Or(d.month-int(c.today.Month()), d.day-c.today.Day()) > 0 {
			d.year--
		}
	}
	s := months(d.year, d.month, 1)
	if d.day > 0 {
		day := fmt.Sprintf("%04d-%02d-%02d", d.year, d.month, d.day)
		s = span{from: day, to: day}
		if _, err := job.ParseDate(day); err != nil {
			s.fault = fault.From(err)
		}
	}
	s.guessed = guessed
	return s
}

func (c calendar) relativeAt(i int) (span, int) {
	for back, wording := range []phrases{`today`, `yesterday`, `the? day before yesterday`} {
		if end := c.skip(i, wording); end > i {
			return oneDay(c.today.AddDate(0, 0, -back)), end
		}
	}
	if n, unit := max(c.count(i), c.skip(i, "a")-i), words().DaysIn[c.at(i+1).key]; n*unit > 0 && c.is(i+2, "ago|back") {
		day := c.today.AddDate(0, 0, -n*unit)
		if unit > 1 && c.latest.Equal(c.today) { // a question means that whole week
			return between(mondayOf(day), mondayOf(day).AddDate(0, 0, 6)), i + 3
		}
		return oneDay(day), i + 3
	}
	at := c.skip(i, `the? last|past|previous|this past?`)
	if weekday := nameNumber(words().Weekdays, c.at(at).key); weekday > 0 {
		return c.weekdayAt(at, time.Weekday(weekday-1))
	}
	if end := c.skip(i, `the|last|this past|last? weekend`); end > i && c.latest.Equal(c.today) {
		saturday := c.today.AddDate(0, 0, -(int(c.today.Weekday())+1)%7)
		return between(saturday, saturday.AddDate(0, 0, 1)), end
	}
	if at == i {
		return span{}, i
	}
	current, rolling := c.is(i, "this") && at == i+1, c.is(at-1, "past") || c.is(i, "the") && c.is(at-1, "last")
	n := c.count(at)
	if vague := c.skip(at, `few, couple of?`); vague > at {
		n, at = 3, vague-1
	}
	if n > 0 {
		at, rolling = at+1, true
	}
	s, n := span{}, max(n, 1)
	switch days, length := words().DaysIn[c.at(at).key], words().MonthsIn[c.at(at).key]; {
	case words().MinutesIn[c.at(at).key] > 0 && c.latest.Equal(c.today): // the days that those hours touch
		s = between(c.now.Add(-time.Duration(n*words().MinutesIn[c.at(at).key])*time.Minute), c.today)
	case days+length == 0 || days == 1 && n == 1 && c.count(at-1) == 0:
		return span{}, i
	case rolling && (length < 12 || n > 1):
		s = between(c.latest.AddDate(0, -n*length, 1-n*days), c.latest)
	default: // by the calendar
		first := mondayOf(c.today)
		if length > 0 {
			first = c.today.AddDate(0, 0, 1-c.today.Day()).AddDate(0, -(int(c.today.Month())-1)%length, 0)
		}
		if s = between(first.AddDate(0, -length, -days), first.AddDate(0, 0, -1)); current {
			s = between(first, c.today)
		}
	}
	s.guessed = true
	return s, at + 1
}

// weekdayAt reads the latest such day before today, or the date that the weekday only introduces.
func (c calendar) weekdayAt(i int, weekday time.Weekday) (span, int) {
	next := c.pass(i+1, ",")
	if s, end := c.periodAt(next); end > next && !s.isRange {
		s.guessed = s.guessed || parseDay(s.from).Weekday() != weekday
		return s, end
	}
	return oneDay(c.today.AddDate(0, 0, -1-(int(c.today.Weekday()-weekday)+6)%7)), i + 1
}

// parseDay gives the zero time for what is no day.
func parseDay(day string) time.Time {
	t, _ := time.Parse(time.DateOnly, day)
	return t
}

func mondayOf(t time.Time) time.Time { return t.AddDate(0, 0, -(int(t.Weekday())+6)%7) }

func oneDay(t time.Time) span {
	day := t.Format(time.DateOnly)
	return span{from: day, to: day, guessed: true}
}

func between(from, to time.Time) span {
	return span{from: from.Format(time.DateOnly), to: to.Format(time.DateOnly), isRange: true}
}

func months(year, month, count int) span {
	first := time.Date(year, time.Month(month), 1, 0, 0, 0, 0, time.UTC)
	return between(first, first.AddDate(0, count, -1))
}

// nameNumber finds a month or a weekday, whole or in three letters, counting from 1.
func nameNumber(names []string, key string) int {
	return 1 + slices.IndexFunc(names, func(name string) bool { return key == name || key == name[:3] })
}

// dayNumber reads 5, 05, 5th or fifth.
func dayNumber(key string) int {
	if n := slices.Index(words().Ordinals, key); n >= 0 {
		return n + 1
	}
	if n := len(key); n > 2 && oneOf(strings.ToLower(key[n-2:]), "st|nd|rd|th") {
		key = key[:n-2]
	}
	if n, err := strconv.Atoi(key); err == nil && len(key) <= 2 && isDigit(key[0]) {
		return n
	}
	return 0
}

func yearNumber(key string) int {
	if n, _ := strconv.Atoi(key); len(key) == 4 && n >= 1900 && n < 2200 {
		return n
	}
	return 0
}
