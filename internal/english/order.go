package english

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"medallion-bot/internal/command"
	"medallion-bot/internal/fault"
)

// draft is a command while its words are being read.
type draft struct {
	command.Command
	misnamed *fault.Error // what stood in the job's place names none; Job is then the nearest
	ofThread bool         // it is about the thread's run, even if its verb needs none
	days     *span
	matched  int // words that a phrase accounted for
	guessed  bool
	comment  string // what followed the order, and was not understood
	fault    *fault.Error
}

// same stands in a verb's place for the thread's last command, with some details changed.
const same command.Verb = "same"

// order is one phrase that tells the bot to do something.
type order struct {
	verb       command.Verb
	phrase     string
	loose      bool     // its words have other meanings too
	participle bool     // it orders something only after a request
	needs      []string // the words of the phrase that are not optional
}

// candidate is what one order makes of the whole message.
type candidate struct {
	command.Reading
	loose   bool
	matched int // how many words the phrase itself accounts for
}

// order reads the message as an order that opens with its verb.
func (p *parser) order() (command.Reading, bool) {
	var found []candidate
	for _, o := range p.orders() {
		start, d := p.start, draft{Command: command.Command{Verb: o.verb}, guessed: o.loose || p.tentative}
		// The "and" of "and for the 16th" and the "try" of "try again" have been passed as openers.
		if p.is(start-1, "and|now|also|then|try") && p.is(start-1, strings.Fields(o.phrase)[0]) {
			start, d.guessed = start-1, o.loose
		} else if o.verb == same && p.is(start-1, "about") {
			start -= 2
		}
		if !o.participle && (o.verb != same || p.inherit(&d)) {
			found = p.try(found, start, o, d)
		}
	}
	return best(found)
}

// commentedOrder reads "pause everything, we are migrating" before the comment can be taken for a question or for what the bot cannot do.
func (p *parser) commentedOrder() (command.Reading, bool) {
	p.commented = true
	reading, ok := p.order()
	return reading, ok && reading.Kind == command.Understood && !p.isQuestion()
}

// invertedOrder reads an order whose job or date comes first: "for 1995-03-15, run JOB", "I need JOB paused", "JOB for 1995-03-15".
func (p *parser) invertedOrder() (command.Reading, bool) {
	if p.isTyped() || p.firstJob(p.start) == "" && !p.is(p.start, "for|with") && !strings.Contains(p.at(p.start).text, ".") {
		return command.Reading{}, false
	}
	var found []candidate
	for _, o := range p.orders() {
		if o.phrase = gap + " " + o.phrase; o.verb != same && (!o.participle || p.asked || p.is(p.start-1, "please")) {
			found = p.try(found, p.start, o, draft{Command: command.Command{Verb: o.verb}, guessed: true})
		}
	}
	if len(found) > 0 {
		return best(found)
	}
	d, ok := p.match(p.start, gap, draft{Command: command.Command{Verb: command.Run}, guessed: true})
	if !ok || p.isQuestion() || d.days == nil && len(d.Parameters) == 0 && d.Task == "" || d.Job == "" && p.Last == nil {
		return command.Reading{}, false
	}
	return p.resolve(d)
}

// try adds what the phrase makes of the message, if it accounts for all of it.
func (p *parser) try(found []candidate, start int, o order, d draft) []candidate {
	if d, ok := p.match(start, o.phrase+" "+gap, d); ok {
		if reading, ok := p.resolve(d); ok {
			return append(found, candidate{reading, o.loose, d.matched})
		}
	}
	return found
}

// best picks the reading of the most specific phrase, and among equals the surer and then the safer one.
// The order in which they were found plays no part.
func best(found []candidate) (command.Reading, bool) {
	if len(found) == 0 {
		return command.Reading{}, false
	}
	first := slices.MinFunc(found, func(a, b candidate) int {
		return cmp.Or(b.matched-a.matched, a.doubt()-b.doubt(), strings.Compare(a.summary(), b.summary()))
	})
	var sure, disputed bool
	for _, c := range found {
		agrees := c.summary() == first.summary()
		sure = sure || agrees && !c.Guessed                                      // "stop running JOB" is as sure as "stop JOB"
		disputed = disputed || !agrees && !c.Guessed && c.Command.Verb.Changes() // another phrase is as sure of another change
	}
	first.Guessed = !sure || disputed
	return first.Reading, true
}

func (c candidate) doubt() int {
	switch {
	case c.loose:
		return 3
	case c.Guessed || c.Question != nil && c.Question.Guessed:
		return 2
	case c.Command.Verb.Changes():
		return 1
	}
	return 0
}

// summary tells different readings apart.
func (c candidate) summary() string {
	return fmt.Sprint(c.Command, c.Fault, cmp.Or(c.Question, &command.Question{}).Command)
}

// match follows a phrase to the end of the message, reading details in its gaps.
func (p *parser) match(i int, phrase string, d draft) (draft, bool) {
	before, rest, hasGap := strings.Cut(phrase, gap)
	end, ok := p.follow(i, before)
	d.matched, i = d.matched+end-i, end
	if !ok || !hasGap {
		return d, ok && i == len(p.message)
	}
	for {
		if done, ok := p.match(i, rest, d); ok {
			return done, true
		}
		next := p.detailAt(i, &d)
		if next == i {
			return d, false
		}
		i = next
	}
}

// possibleOrders spares the reading of details for phrases that need a word which the message lacks.
func (m message) possibleOrders() []order {
	lacks := func(alternatives string) bool {
		return !slices.ContainsFunc(m, func(t token) bool { return oneOf(t.key, alternatives) })
	}
	return slices.DeleteFunc(slices.Clone(words().orders), func(o order) bool { return slices.ContainsFunc(o.needs, lacks) })
}
