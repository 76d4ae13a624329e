package english

import "medallion-bot/internal/command"

// IsBare reports whether text, which did not address the bot, is wholly a command or an answer in one of its threads.
func IsBare(text string, c command.Context) bool {
	if len(text) > command.MaxBytes {
		return false
	}
	p := newParser(lex(text), c)
	reading := p.read()
	switch reading.Kind {
	case command.Yes:
		return p.mayDecide() && p.find(words().Yeses) >= 0 // a passing "ok" confirms nothing
	case command.No:
		return p.mayDecide() || !c.Confirming && c.Question != nil
	case command.Understood:
		return p.start < len(p.message) && !p.asked && p.find(words().Greetings) != 0 && !p.isSmallTalk(reading)
	case command.NotUnderstood, command.Rejected:
	}
	return c.Question != nil && reading.Question != nil && !p.asked
}

func (p *parser) mayDecide() bool {
	return p.Confirming && (!p.Talked || p.find(words().Decisions) >= 0)
}

// isSmallTalk reports whether words that the bot would answer, were they said to it, are more likely meant for a person.
func (p *parser) isSmallTalk(r command.Reading) bool {
	switch {
	case p.Question != nil && r.Command.Verb == p.Question.Command.Verb:
		return false
	case r.Command.Verb.Changes():
		echoes := r.Command.Verb == command.Reload && p.find(`same`) >= 0 && p.find(words().Repeating) < 0 // "same for me"
		return p.mayBeRemark() || echoes || r.Guessed && len(p.message) == 1
	case p.isTyped():
		return false
	case p.find(`you`) > p.start && p.find(`thank you`) < 0:
		return true
	}
	statement := p.is(p.start, "i|we|it|its|that|this|the|they|there|good|looks|still|let")
	return !p.isQuestion() && (statement || len(p.message) == 1 && r.Command.Verb == command.Status)
}

// mayBeRemark reports whether words that read as an order may also be talk about one.
func (p *parser) mayBeRemark() bool {
	opener, report := p.find(words().DoubtfulOpeners), p.find(words().Reports)
	switch {
	case opener >= 0 && opener < p.start && (opener == 0 || !p.isSeparator(opener)):
		return true
	case p.asked || p.is(p.start-1, "please"):
		return false
	case report > p.start && p.endsAt(p.skip(report, words().Reports)) && !p.is(report-1, "what|whatever|that|the|only|just|="):
		return true
	case p.is(p.start, "do"): // "do a full run" is an order, and "do JOB use full mode" a question
		return p.namesJobAt(p.skip(p.start+1, `the|our|my`))
	case p.skip(p.start, words().DoubtfulOrders) > p.start:
		return true
	}
	return p.opensWithNoun() && !p.is(p.start, "turn|switch|fill")
}

// opensWithNoun reports whether the first word may be a noun, as in "resume of JOB".
func (p *parser) opensWithNoun() bool {
	return p.is(p.start+1, "of|for|on|in") && p.namesJobAt(p.start+2)
}
