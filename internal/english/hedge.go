package english

import (
	"maps"
	"slices"
	"time"

	"medallion-bot/internal/command"
)

const nothingDone = " Nothing was started or changed."

func (c cue) refusal() command.Reading {
	return command.Unclear("%s%s %s", c.Reason, nothingDone, c.Advice)
}

// refuseHedged turns down a message that names a change and clearly does not order it.
func (p *parser) refuseHedged() (command.Reading, bool) {
	var said message // all but its jobs, values and courtesies
	jobs, found := map[string]bool{}, signs{"ORDER": p.countOrders() > 0}
	for i := p.start; i < len(p.message); i++ {
		name, end := p.jobAt(i)
		if jobs[name], end = true, max(end, p.skip(i, words().Courtesies)); end > i {
			i = end - 1
		} else if !p.is(i-1, "=") {
			said = append(said, p.at(i))
			found["QUOTED"], found["TIMED"] = found["QUOTED"] || p.quotesOrder(i), found["TIMED"] || p.namesTime(i)
		}
	}
	delete(jobs, "")
	found["JOB"], found["SEVERAL"] = len(jobs) > 0, len(jobs) > 1 || p.countOrders() > 1
	if !said.has(words().Changing) && !found["QUOTED"] || p.opensQuestion() && !found["ORDER"] {
		return command.Reading{}, false
	}
	hedge := p.outline(said, found).meeting(maps.Values(words().Hedges))[0]
	return hedge.refusal(), hedge.Reason != ""
}

func (p *parser) quotesOrder(i int) bool {
	if p.at(i).kind != quoted || p.is(i-1, ":") {
		return false
	}
	at := lex(p.at(i).text).find(words().Changing)
	return at == 0 || at > 0 && i == p.start
}

// namesTime reports whether "at 6", "in 10m" or "on" a day to come stands at i.
func (p *parser) namesTime(i int) bool {
	s, end := p.calendar(false).periodAt(i + 1)
	next := p.at(i + 1).key
	return p.is(i, "at|in|around|by") && next != "" && isDigit(next[0]) || p.is(i, "on") && end > i+1 && s.from > p.Now.Format(time.DateOnly)
}

// countOrders counts the clauses that open with a change verb. In "run 42" and "run history" it is a noun.
func (p *parser) countOrders() (n int) {
	for i := p.start; i < len(p.message); i++ {
		opensClause := i == p.start || p.isSeparator(i-1) || p.skip(i-1, words().ClauseOpeners) == i || p.skip(i-2, words().ClauseOpeners) == i
		if _, end := p.runAt(i); opensClause && end == i && p.skip(i, words().Changing) > i && p.skip(i+1, words().AfterNoun) == i+1 {
			n++
		}
	}
	return n
}

// isQuestion reports whether the message ends a sentence with a question mark that no polite request explains.
func (p *parser) isQuestion() bool {
	return slices.ContainsFunc(p.message, func(t token) bool { return t.key == "?" }) && !p.polite && !p.has(`please, would|will|could|can you`)
}

func (p *parser) opensQuestion() bool { return p.skip(p.start, words().QuestionOpeners) > p.start }

// Asks reports whether text is a question and not a polite request, so that no change may be made of it.
func Asks(text string) bool {
	p := newParser(lex(text), command.Context{})
	return p.isQuestion() || p.opensQuestion()
}
