package english

import (
	"cmp"
	"regexp"
	"strings"
	"time"

	"medallion-bot/internal/command"
	"medallion-bot/internal/fault"
)

var clockTime = regexp.MustCompile(`(?i)^(\d\d?(:\d\d)? ?[ap]\.?m\.?|\d\d?:\d\d|noon|midnight)$`)

// jobPart passes over a verb that opens the message, even if a job is named like it.
func (p *parser) jobPart(i int, d *draft) int {
	if i == p.start && p.isTyped() {
		return i
	}
	end := p.jobDetail(i, d)
	if end == i+1 && !strings.Contains(p.at(i).text, "-") && p.catalog.table(p.at(i).text) != "" {
		d.Table = p.at(i).text
	}
	return end
}

func (p *parser) periodPart(i int, d *draft) int {
	c, start := p.calendar(true), p.skip(i, `before|after|since, prior to`)
	s, end := c.spanAt(start)
	if p.is(i, "from") && p.is(i+1, "yesterday|today") && end == i+2 && !p.isTyped() && p.countOrders() == 0 { // "failures from yesterday" are not today's
		s, _ = c.periodAt(i + 1)
	}
	if next := p.skip(start, words().Nights); next > end && !p.meets(words().Ahead) {
		s, end = between(c.today.AddDate(0, 0, -1), c.today), next
	} else if next := p.skip(start, words().Todays); next > end {
		s, end = oneDay(c.today), next
	}
	switch {
	case start == i || s.fault != nil:
	case p.is(i, "since"):
		s = between(parseDay(s.from), c.today)
	case p.is(i, "after"):
		s = between(parseDay(s.to).AddDate(0, 0, 1), c.today)
	default:
		s = span{to: parseDay(s.from).AddDate(0, 0, -1).Format(time.DateOnly), isRange: true}
	}
	if end == start || p.namesJobAt(i) || p.is(i, "may") && end == i+1 && !p.is(i-1, "in|for") {
		return i
	}
	if s.to == "" || s.to >= c.today.Format(time.DateOnly) || !p.meets(words().Ahead) { // "due on Monday" is not about the last one
		d.days, d.From, d.To = &s, s.from, s.to
	}
	return end
}

func (p *parser) statePart(i int, d *draft) (end int) {
	d.Status, end = p.longest(i, words().States)
	return end
}

// namePart reads the name of a table, a layer or a task. A word with no dot may be several of them, and a part of a job's name too.
func (p *parser) namePart(i int, d *draft) int {
	t, key := p.at(i), strings.ToLower(p.at(i).text)
	if t.kind != word || words().asking[t.key] && !p.is(i+1, "table|layer|schema|task") || p.skip(i, words().Courtesies) > i {
		return i
	}
	if strings.Contains(key, ".") && command.IsTableName(t.text) && !isDigit(key[0]) {
		d.Table = t.text
		return i + 1
	}
	var end int
	if d.Task, d.Job, end = p.taskAt(i, p.subject(p.start, d)); end > i+1 {
		return end
	}
	if table, end := p.nameAt(i, func(said string) string { return p.catalog.table(strings.ReplaceAll(said, " ", "_")) }); end > i+1 {
		d.Table = table
		return end
	}
	fits, end := p.fitAt(i)
	if p.firstJob(p.start) != "" || d.Job != "" {
		fits = nil
	} else if end > i+1 || end > i && p.is(end, "job|pipeline|dag|workflow|load|run") {
		return i
	}
	switch isTable := p.catalog.table(key) != "" && (!p.is(i+1, "in|of") || !strings.Contains(p.at(i+2).text, ".")); { // not "customers in gold.people"
	case p.skip(i, words().Layers) > i || p.catalog.contents().schemas[key] && !isTable || isTable && p.is(i+1, "tables"):
		d.Word = cmp.Or(words().Spellings[key], t.text)
	case isTable || d.Task == "" && fits == nil && p.isUnknownWord(i) && command.IsTableName(t.text) && p.mayBeTable(i):
		if d.Table = t.text; len(fits) == 1 {
			d.Job, d.guessed = fits[0], true
		}
	case d.Task == "":
		return i
	}
	return i + 1
}

// mayBeTable reports whether a word that no job has is said as a table's name would be.
func (p *parser) mayBeTable(i int) bool {
	return p.is(i+1, "table") || p.is(i-1, "table") || strings.Contains(p.at(i).text, "_") && fault.Nearest(p.at(i).text, p.catalog.names()) == ""
}

// filterPart reads how many entries to list, and whose.
func (p *parser) filterPart(i int, d *draft) int {
	at := p.skip(i, `limit|last|latest|top|recent|past|previous =|:?`)
	_, period := p.calendar(true).periodAt(i) // "last 7 days"
	if n := p.count(at); n > 0 && period <= at+1 && !p.is(at, "one") && (at > i || p.skip(at+1, words().Counted) > at+1) {
		d.Limit = n
		return at + 1
	}
	at = p.skip(i, `by|for? user =|:?, by`)
	if p.is(i-1, "what") && p.skip(i, words().Deeds) > i {
		at = i + 1
	}
	lastPart := p.at(at).text[strings.LastIndexByte(p.at(at).text, '.')+1:]
	if at == i || p.at(at).kind == mark || p.at(at).kind == word && !p.isUnknownWord(at) || p.namesJobAt(at) || p.catalog.table(lastPart) != "" {
		return i
	}
	d.User = strings.TrimPrefix(p.at(at).text, "@")
	return at + 1
}
