// Package english reads a command from a message, in its typed form or in everyday English.
package english

import (
	"cmp"
	"strings"
	"sync"

	"medallion-bot/internal/command"
	"medallion-bot/internal/fault"
	plain "medallion-bot/internal/words"
)

// maxWords counts punctuation marks too.
const maxWords = 400

// parser reads one message.
type parser struct {
	message
	command.Context

	start     int  // the first word after the greetings and requests
	polite    bool // "can you…"
	asked     bool // it opens with more than "please", so in a thread it may be meant for a person
	tentative bool // "we need to…"
	lenient   bool // a word that names no job may be taken for a misspelt one
	commented bool // an order may end in a comment
	blank     bool // it has not even an emoji

	catalog  *catalog
	mentions func() []mention
	orders   func() []order
	divided  map[bool]question // by lenient
}

// Parse reads a message. It leaves the checking of parameters and rights to dispatch.
func Parse(text string, c command.Context) command.Reading {
	if len(text) > command.MaxBytes {
		return tooLong()
	}
	p := newParser(lex(text), c)
	p.blank = strings.TrimSpace(text) == ""
	reading := p.read()
	if reading.Kind == command.NotUnderstood {
		reading.Text = "I did not understand that, so I did nothing. " + p.offer()
	}
	return reading
}

func tooLong() command.Reading {
	return command.Reject(fault.New(fault.Invalid, "That message is too long. A request may have %d bytes and %d words.", command.MaxBytes, maxWords))
}

func newParser(tokens message, c command.Context) *parser {
	p := &parser{message: tokens, Context: c, catalog: newCatalog(c.Jobs), divided: map[bool]question{}}
	p.mentions = sync.OnceValue(func() []mention { return tokens.findJobs(p.catalog) })
	p.orders = sync.OnceValue(tokens.possibleOrders)
	for {
		i := p.start
		request, wish, tentative := p.skip(i, words().Requests), p.skip(i, words().Wishes), p.skip(i, words().Tentative)
		reason := p.skip(i, words().Reasons)
		if reason > i && (p.isSeparator(reason) || p.is(reason, "so")) && !p.endsAt(reason) && !p.is(reason, "?") && !p.namesSubject(i, reason) {
			p.start, p.tentative = reason, true
			continue
		}
		next := max(request, wish, tentative, p.skip(i, words().Greetings), p.skip(i, words().Openers), p.skip(i, words().Courtesies))
		if next = max(next, p.pass(i, ",|;|:|.|!|-|(|)|[|]|{|}")); next == i {
			break
		}
		p.polite = p.polite || next == request || (next == wish || next == tentative) && p.is(i, "can|could|may|are|how")
		p.tentative = p.tentative || next == tentative && next != wish
		p.asked = p.asked || (next == request || next == wish || next == tentative) && !p.is(i, "please")
		p.start = next
	}
	if verb, ok := words().Gerunds[p.at(p.start).key]; ok && tokens[:p.start].has("mind|try|about") {
		p.message[p.start].key = verb
	}
	return p
}

func (p *parser) read() command.Reading {
	if len(p.message) > maxWords {
		return tooLong()
	}
	reading, _ := first(p.answer, p.yesOrNo, p.pleasantry, p.typed, p.order, p.invertedOrder, p.orderAfterRemark, p.commentedOrder,
		p.cannot, p.question, p.misspelt, p.refuseHedged, p.mistyped, p.roughQuestion, p.questionBesideRemark)
	return reading
}

// first gives the reading of the first attempt that makes one. Attempts go from the strictest to the loosest.
func first(attempts ...func() (command.Reading, bool)) (command.Reading, bool) {
	for _, attempt := range attempts {
		if reading, ok := attempt(); ok {
			return reading, true
		}
	}
	return command.Reading{}, false
}

// misspelt tries again, with a word that names no job in the job's place.
func (p *parser) misspelt() (command.Reading, bool) {
	p.lenient, p.commented = true, true
	return first(p.order, p.question)
}

// pleasantry answers a message that has nothing but greetings or thanks.
func (p *parser) pleasantry() (command.Reading, bool) {
	w := words()
	if !p.endsAt(p.start) && (p.isQuestion() || !p.consistsOf(w.Thanks.or(w.Pleasantries).or(w.Openers).or(w.Greetings))) {
		return command.Reading{}, false
	}
	if p.blank || p.has(w.Greetings) && !p.has(w.Thanks) || p.isQuestion() && !p.Confirming || p.asked {
		return command.Reading{Kind: command.Understood, Command: command.Command{Verb: command.Help}}, true
	}
	reply := cmp.Or(plain.If(p.Confirming, "A command here still waits for a `yes` or a `no`."), plain.If(p.has(w.Thanks), "You're welcome."))
	return command.Reading{Kind: command.Remark, Text: cmp.Or(reply, "I'm here if you need me.")}, true
}

// endsAt reports whether only courtesies and punctuation are left.
func (m message) endsAt(i int) bool { return m.skipAll(i, words().Courtesies) >= len(m) }

// consistsOf reports whether the message has nothing but the phrases, courtesies and punctuation.
func (m message) consistsOf(list phrases) bool {
	return m.skipAll(0, list.or(words().Courtesies)) == len(m)
}
