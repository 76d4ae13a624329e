package english

import (
	"fmt"
	"maps"
	"slices"

	"medallion-bot/internal/command"
	plain "medallion-bot/internal/words"
)

// orderAfterRemark reads "the vendor is down, pause JOB", if the remark hedges nothing and orders nothing. The change waits for a yes.
func (p *parser) orderAfterRemark() (command.Reading, bool) {
	end := p.start
	for end < len(p.message) && !p.is(end, ",|;|.|!|-|so") {
		end++
	}
	remark := p.message[p.start:end]
	if len(remark) < 2 || p.endsAt(end) || p.opensQuestion() || slices.ContainsFunc(remark, func(t token) bool { return t.kind != word }) ||
		remark.has(words().NoComment.or(words().Changing)) || p.outline(remark, nil).meeting(maps.Values(words().Hedges))[0].Reason != "" {
		return command.Reading{}, false
	}
	reading, ok := p.without(p.start, end, (*parser).order)
	ok = ok && (reading.Command.Verb.Changes() || reading.Command.Verb == command.Watch)
	p.asked = p.asked || ok
	return reading, ok
}

// questionBesideRemark reads "just got paged. what's going on?" and "is gold fresh? the board meets soon". A model does that better.
func (p *parser) questionBesideRemark() (command.Reading, bool) {
	for at := p.start + 1; !p.HasModel && !p.endsAt(at); at++ {
		if !p.is(at, ",|;|.|!|?|-|:|because|so") {
			continue
		}
		for _, remark := range [][2]int{{p.pass(at, "?"), len(p.message)}, {p.start, at}} {
			if reading, ok := p.without(remark[0], remark[1], (*parser).plainQuestion); ok && p.countOrders() == 0 {
				return reading, true
			}
		}
	}
	return command.Reading{}, false
}

func (p *parser) plainQuestion() (command.Reading, bool) {
	reading, ok := p.answerIf(roughWeight, 0)
	return reading, ok && p.divide().outline.meets(words().Rough)
}

// without reads the message less a remark, which it names as left out. An "it" stands for the one thing that the remark names.
func (p *parser) without(from, to int, read func(*parser) (command.Reading, bool)) (command.Reading, bool) {
	rest, names := slices.Concat(p.message[p.start:from], p.message[to:]), p.namesIn(from, to)
	if it := rest.find(`it`); it >= 0 && len(names) == 1 {
		rest = slices.Replace(rest, it, it+1, names[0]...)
	}
	again := p.reworded(rest)
	if names != nil && again.namesIn(0, len(rest)) == nil && !rest.has(`all|everything`) { // it may be about those, and not about the thread's run
		return command.Reading{}, false
	}
	reading, ok := read(again)
	reading.Guessed, reading.LeftOut = true, plain.Sentences(leftOut(p.text(p.skipAll(from, ``), to)), reading.LeftOut)
	return reading, ok && reading.Kind == command.Understood
}

// reworded reads other words in the message's place, so a change waits for a yes.
func (p *parser) reworded(m message) *parser {
	again := newParser(m, p.Context)
	again.catalog, again.tentative = p.catalog, true
	return again
}

func leftOut(said string) string {
	return plain.If(said != "", fmt.Sprintf("I left out “%s”.", said))
}

// namesSubject reports whether a reason names what the order after it calls "it", as in "JOB is late, pause it".
func (p *parser) namesSubject(from, to int) bool {
	rest := p.message[to:]
	return rest.has(`it`) && (p.namesJobAt(from) || rest.has(`refresh|rebuild it`) && p.namesIn(from, to) != nil)
}

// namesIn lists the jobs, runs and tables that some of the words name.
func (p *parser) namesIn(from, to int) (names []message) {
	for i := from; i < to; i++ {
		if end := readFirst(i, &draft{}, p.runReference, p.jobPart, p.namePart); end > i {
			names, i = append(names, p.message[i:end]), end-1
		}
	}
	return names
}
