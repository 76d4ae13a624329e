package english

import (
	"cmp"
	"slices"
	"time"

	"medallion-bot/internal/command"
)

// hedge is wording that makes an order something less than an order to act now.
type hedge struct {
	Words          phrases
	Weight         int
	Reason, Advice string
}

const nothingDone = " Nothing was started or changed."

func (h hedge) refusal() command.Reading {
	return command.Unclear("%s%s %s", h.Reason, nothingDone, h.Advice)
}

// refuseHedged turns down a message that names a change and clearly does not order it.
func (p *parser) refuseHedged() (command.Reading, bool) {
	hedges := words().Hedges
	if p.at(p.start).kind == quoted && message(lex(p.at(p.start).text)).find(words().Changing) >= 0 {
		return hedges["quotation"].refusal(), true
	}
	verbs, jobs := p.countVerbsAndJobs()
	isQuestion := p.skip(p.start, words().QuestionOpeners) > p.start
	if verbs == 0 && !p.quotesOrder() || isQuestion && !p.hasOrder() {
		return command.Reading{}, false
	}
	var heaviest hedge
	for _, h := range hedges {
		if cmp.Or(h.Weight-heaviest.Weight, cmp.Compare(h.Reason, heaviest.Reason)) > 0 && p.findOutsideNames(h.Words) {
			heaviest = h
		}
	}
	switch {
	case heaviest.Words != "":
		return heaviest.refusal(), true
	case p.quotesOrder():
		return hedges["quotation"].refusal(), true
	case p.namesTime():
		return hedges["later"].refusal(), true
	case jobs > 1 || p.countOrders() > 1 || isQuestion || p.find(words().Changing) >= 0 && p.find(`all|everything|both`) >= 0 && jobs == 0:
		return command.Unclear("I take one command for one job at a time.%s Send each as its own message.", nothingDone), true
	case p.isQuestion() && (p.hasOrder() || p.skip(p.start, `can|could|may|do i|we`) > p.start):
		return hedges["question"].refusal(), true
	}
	return command.Reading{}, false
}

// countVerbsAndJobs counts the change verbs and the different jobs in the message.
func (p *parser) countVerbsAndJobs() (verbs, jobs int) {
	seen := map[string]bool{}
	for i := p.start; i < len(p.message); i++ {
		if name, end := p.jobAt(i); end > i {
			seen[name] = true
			i = end - 1
		} else if p.skip(i, words().Changing) > i {
			verbs++
		}
	}
	return verbs, len(seen)
}

func (p *parser) findOutsideNames(list phrases) bool {
	for i := p.start; i < len(p.message); i++ {
		if _, end := p.jobAt(i); end > i {
			i = end - 1
		} else if end := p.skip(i, words().Courtesies); end > i {
			i = end - 1
		} else if p.skip(i, list) > i && !p.is(i-1, "=") {
			return true
		}
	}
	return false
}

func (p *parser) quotesOrder() bool {
	for i, t := range p.message {
		if t.kind == quoted && !p.is(i-1, "=|:") && message(lex(t.text)).skip(0, words().Changing) > 0 {
			if _, end := p.jobAt(i); end == i {
				return true
			}
		}
	}
	return false
}

// namesTime reports whether the message has "at 6", "in 10m" or "on" a day to come.
func (p *parser) namesTime() bool {
	for i := range p.message {
		if next := p.at(i + 1).key; p.is(i, "at|in|around|by") && next != "" && isDigit(next[0]) {
			return true
		}
		if s, end := p.calendar(false).periodAt(i); end > i && p.is(i-1, "on") && s.from > p.Now.Format(time.DateOnly) {
			return true
		}
	}
	return false
}

func (p *parser) hasOrder() bool { return p.countOrders() > 0 }

// countOrders counts the clauses that open with a change verb. In "run 42" and "run history" it is a noun.
func (p *parser) countOrders() int {
	n := 0
	for i := p.start; i < len(p.message); i++ {
		opensClause := i == p.start || p.isSeparator(i-1) || p.is(i-1, "and|then|please|dont|never|so") || p.is(i-1, "not") && p.is(i-2, "do")
		if !opensClause || p.skip(i, words().Changing) == i || p.is(i+1, "history|status|log|list|details|timeline|progress") {
			continue
		}
		if _, end := p.runAt(i); end == i {
			n++
		}
	}
	return n
}

// isQuestion reports whether the message ends a sentence with a question mark that no polite request explains.
func (p *parser) isQuestion() bool {
	asks := slices.ContainsFunc(p.message, func(t token) bool { return t.key == "?" })
	return asks && !p.polite && p.find(`please, would|will|could|can you`) < 0
}

// Asks reports whether text is a question and not a polite request, so that no change may be made of it.
func Asks(text string) bool {
	p := newParser(lex(text), command.Context{})
	return p.isQuestion() || p.skip(p.start, words().QuestionOpeners) > p.start
}
