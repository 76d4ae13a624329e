package command

import (
	"slices"
	"strings"
	"sync"

	"medallion-bot/internal/fault"
	"medallion-bot/internal/job"
)

// The limits of one message.
const (
	MaxBytes = 4000
	maxWords = 400
)

// parser reads one message.
type parser struct {
	message
	Context

	start   int  // the first word after the greetings and requests
	polite  bool // "can you…"
	asked   bool // it opens with more than "please", so in a thread it may be meant for a person
	musing  bool // "we need to…"
	lenient bool // a word that names no job may be taken for a misspelt one

	catalog  *catalog
	mentions func() []mention
}

// Parse reads a message. It leaves the checking of parameters and rights to dispatch.
func Parse(text string, c Context) Reading {
	if len(text) > MaxBytes {
		return tooLong()
	}
	return newParser(lex(text), c).read()
}

// FromArgs reads `bot VERB ARG…`, where the shell has already split and unquoted the words.
func FromArgs(args []string, c Context) Reading {
	if len(strings.Join(args, " ")) > MaxBytes {
		return tooLong()
	}
	var tokens message
	for _, arg := range args {
		name, value, assigns := strings.Cut(arg, "=")
		switch name = strings.TrimLeft(name, "-"); {
		case tokens.is(len(tokens)-1, "=|cursor"):
			tokens = append(tokens, token{kind: literal, text: arg})
		case assigns && isName(name):
			tokens = append(tokens, lex(name+"=")...)
			tokens = append(tokens, token{kind: literal, text: value})
		default:
			tokens = append(tokens, lex(arg)...)
		}
	}
	reading := newParser(tokens, c).read()
	if reading.Kind == Understood || reading.Kind == Rejected {
		return reading
	}
	if spec, ok := Verb(tokens.at(0).key).Spec(); ok {
		return unclear("I did not understand that. The form is: %s", spec.Usage)
	}
	return unclear("That is not a command. `help` lists them.")
}

func tooLong() Reading {
	return Reject(fault.New(fault.Invalid, "That message is too long. A request may have %d bytes and %d words.", MaxBytes, maxWords))
}

func newParser(tokens message, c Context) *parser {
	p := &parser{message: tokens, Context: c, catalog: &catalog{Catalog: c.Jobs, found: map[string]*job.Job{}}}
	p.mentions = sync.OnceValue(func() []mention { return tokens.findJobs(p.catalog) })
	for {
		i := p.start
		request, wish, musing := p.skip(i, requests), p.skip(i, wishes), p.skip(i, musings)
		if reason := p.skip(i, reasons); reason > i && (p.isPause(reason) || p.is(reason, "so")) && !p.endsAt(reason) && !p.is(reason, "?") {
			p.start, p.musing = reason, true
			continue
		}
		next := max(request, wish, musing, p.skip(i, greetings), p.skip(i, openers), p.skip(i, courtesies))
		if p.isPause(i) && !p.is(i, "?") {
			next++
		}
		if next == i {
			break
		}
		p.polite = p.polite || next == request || (next == wish || next == musing) && p.is(i, "can|could|may|are|how")
		p.musing = p.musing || next == musing && next != wish
		p.asked = p.asked || (next == request || next == wish || next == musing) && !p.is(i, "please")
		p.start = next
	}
	if verb, ok := gerunds[p.at(p.start).key]; ok && slices.ContainsFunc(tokens[:p.start], func(t token) bool { return oneOf(t.key, "mind|try|about") }) {
		p.message[p.start].key = verb
	}
	return p
}

func (p *parser) read() Reading {
	if len(p.message) > maxWords {
		return tooLong()
	}
	for _, attempt := range []func() (Reading, bool){p.answer, p.yesOrNo, p.pleasantry, p.tableOrder, p.order, p.invertedOrder, p.enquiry, p.guard, p.misspelt} {
		if reading, ok := attempt(); ok {
			return reading
		}
	}
	return Reading{}
}

// isTyped reports whether the message opens with a verb's own name.
func (p *parser) isTyped() bool {
	_, ok := Verb(p.at(p.start).key).Spec()
	return ok
}

// misspelt tries again, with a word that names no job in the job's place.
func (p *parser) misspelt() (Reading, bool) {
	p.lenient = true
	if reading, ok := p.order(); ok {
		return reading, true
	}
	return p.enquiry()
}

// pleasantry answers a message that has nothing but greetings or thanks.
func (p *parser) pleasantry() (Reading, bool) {
	if !p.endsAt(p.start) {
		return Reading{}, false
	}
	if len(p.message) == 0 || p.find(greetings+`, help`) >= 0 && p.find(`thanks|thank|cheers`) < 0 || p.is(0, "?") {
		return Reading{Kind: Understood, Command: Command{Verb: Help}}, true
	}
	return unclear("There is nothing for me to do in that. Say `help` to see what I can do."), true
}

// endsAt reports whether only courtesies and punctuation are left.
func (m message) endsAt(i int) bool {
	for i < len(m) {
		next := m.skip(i, courtesies)
		if m.isPause(i) {
			next++
		}
		if next == i {
			return false
		}
		i = next
	}
	return true
}
