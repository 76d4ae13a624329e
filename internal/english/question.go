package english

import (
	"slices"
	"strings"
	"time"

	"medallion-bot/internal/command"
	plain "medallion-bot/internal/words"
)

// question is a message taken apart. Word order matters little in one, since it changes nothing.
type question struct {
	outline message // its words, with signs in place of its names and dates
	parts   []part
	strange []int // where it has words that mean nothing in a question
}

// part is some words that narrow a question, with each thing that they may stand for.
type part struct {
	draft
	said     string
	topic    string // of words that no clause holds: their kind under `narrowing`, or else the one word
	strange  bool   // its word means nothing in a question
	widened  bool   // the draft holds more than was said: a whole day for "the last hour"
	excluded bool   // "not failed", "except JOB": no list can be narrowed to that
	ofLatest bool   // "the last failed run", which need not be the last run
}

// The least weight of a cue that is answered and not only offered, and of one that is answered beside words that mean nothing.
const (
	answeredWeight = 10
	roughWeight    = 25
	mostStrange    = 3
)

// question reads the message as one for the verb with the heaviest cue. Every word must mean something.
func (p *parser) question() (command.Reading, bool) { return p.answerIf(answeredWeight, 0) }

// roughQuestion answers what it can of a plain question, and names the words that it left out. A model does that better.
func (p *parser) roughQuestion() (command.Reading, bool) { return p.answerIf(roughWeight, mostStrange) }

func (p *parser) answerIf(leastWeight, mostStrange int) (command.Reading, bool) {
	q := p.divide()
	c := q.outline.meeting(slices.Values(words().cues))[0]
	if words().verbs[c.verb].General {
		q.parts, q.strange = nil, slices.DeleteFunc(slices.Clone(q.strange), func(i int) bool { return p.at(i).kind == word && !p.isUnknownWord(i) })
	}
	if c.Weight < leastWeight || len(q.strange) > mostStrange || len(q.strange) > 0 && !q.outline.meets(words().Rough) ||
		p.countOrders() > 0 || q.outline.meets(words().NoQuestion) {
		return command.Reading{}, false
	}
	reading := p.narrow(c.verb, q)
	return reading, reading.Kind == command.Understood || len(q.strange) == 0
}

// divide gives up after a few words that mean nothing, since each is compared with the names of all jobs.
func (p *parser) divide() (q question) {
	if known, ok := p.divided[p.lenient]; ok {
		return known
	}
	said, found, next := message{}, signs{}, part{}
	for i, end := p.start, 0; !p.endsAt(i) && len(q.strange) <= 2*mostStrange; i = end {
		if next, end = p.partAt(i, next.excluded && next.Status == ""); end == i { // small words, a courtesy or punctuation
			if end = max(i+1, p.skip(i, words().Courtesies), p.skip(i, words().SmallWords)); end > i+1 || words().asking[p.at(i).key] {
				said = append(said, p.message[i:end]...)
			}
			continue
		}
		switch {
		case next.topic != "" || next.strange: // its words may be cues too, as a state's may
			said, found[next.topic] = append(said, p.message[i:end]...), words().Narrowing[next.topic] != ""
		case next.Status != "":
			said, found["STATE"], found[strings.ToUpper(next.Status)] = append(said, p.message[i:end]...), true, true
		case !next.excluded:
			said = append(said, next.signs().tokens()...)
		}
		if next.strange {
			q.strange = append(q.strange, i)
		}
		found["PAST"] = found["PAST"] || next.days != nil && next.From != p.Now.Format(time.DateOnly) && p.skip(i, words().Nights) == i
		next.said += p.text(i, end)
		q.parts = append(q.parts, next)
	}
	q.outline = p.outline(said, found)
	p.divided[p.lenient] = q
	return q
}

// partAt reads the part that stands at i, unless the words there narrow nothing. After "except A", an "and B" is excluded too.
func (p *parser) partAt(i int, afterExcluded bool) (next part, end int) {
	if end = p.pass(i+1, "am|pm"); clockTime.MatchString(p.text(i, end)) {
		return part{topic: "CLOCK"}, end
	}
	if i > p.start && p.isSeparator(i-1) && p.skip(i, words().Purposes) > i { // "I need it for an audit" would point to another question
		return part{excluded: true}, len(p.message)
	}
	details := []detail{p.filterPart, p.runReference, p.jobPart, p.periodPart, p.statePart, p.namePart, p.unknownJobDetail}
	end = readFirst(i, &next.draft, details...)
	start := p.skip(i, words().Excluding.or(phrases(plain.If(afterExcluded, `and|or|nor the?`))))
	if end == i && start > i {
		if past := readFirst(start, &next.draft, details...); past > start {
			next.excluded, end = true, past
		}
	}
	small := max(p.skip(i, words().SmallWords), p.skip(i, words().Courtesies))
	switch topic, past := p.longest(i, words().Narrowing); {
	case past > small && past >= end && (end == i || past > i+1):
		return part{topic: topic, strange: !words().asking[p.at(i).key]}, past
	case end == i && small == i && !p.isSeparator(i):
		return part{topic: p.at(i).key, strange: !words().asking[p.at(i).key]}, i + 1
	case next.Status != "" && !next.excluded && p.message[p.start:i].has(words().Opposites):
		next.excluded, next.said = true, "not "
	}
	next.ofLatest, next.widened = p.is(i-1, "last|latest|recent"), p.message[i:end].has(words().Widened)
	return next, end
}
