package english

import "medallion-bot/internal/command"

// IsBare reports whether text, which did not address the bot, is wholly a command or an answer in one of its threads.
func IsBare(text string, c command.Context) bool {
	if len(text) > command.MaxBytes {
		return false
	}
	c.HasModel = true // what is only roughly understood is left alone
	p := newParser(lex(text), c)
	reading := p.read()
	mayDecide := p.Confirming && (!p.Talked || p.has(words().Decisions))
	switch reading.Kind {
	case command.Yes:
		return mayDecide && p.has(words().Yeses) // a passing "ok" confirms nothing
	case command.No:
		return mayDecide || !c.Confirming && c.Question != nil
	case command.Understood:
		return p.start < len(p.message) && !p.asked && p.find(words().Greetings) != 0 && !p.isAside(reading)
	case command.NotUnderstood, command.Rejected, command.Remark:
	}
	return c.Question != nil && reading.Question != nil && !p.asked
}

// isAside reports whether words that the bot would answer, were they said to it, are more likely meant for a person.
func (p *parser) isAside(r command.Reading) bool {
	verb := r.Command.Verb
	if p.Question != nil && verb == p.Question.Command.Verb {
		return false
	}
	m := p.outline(p.message[p.start:], signs{"CHANGE": verb.Changes(), "GUESSED": r.Guessed, "INCIDENT": p.Failed, "ONEWORD": len(p.message) == 1})
	return m.meets(words().Asides) || m.meets(words().verbs[verb].Asides) || verb.Changes() && p.mayBeRemark()
}

// mayBeRemark reports whether words that read as an order may also be talk about one.
func (p *parser) mayBeRemark() bool {
	if opener := p.find(words().DoubtfulOpeners); opener >= 0 && opener < p.start && (opener == 0 || !p.isSeparator(opener)) {
		return true
	}
	if p.asked || p.is(p.start-1, "please") {
		return false
	}
	report, beforeJob := p.find(words().Reports), p.skip(p.start, words().DoubtfulBeforeJob)
	return report > p.start && p.endsAt(p.skip(report, words().Reports)) && !p.is(report-1, "what|whatever|that|the|only|just|=") ||
		p.skip(p.start, words().DoubtfulOrders) > p.start || beforeJob > p.start && p.namesJobAt(beforeJob) ||
		p.is(p.start+1, "of|for|on|in") && p.namesJobAt(p.start+2) && !p.is(p.start, "do|turn|switch|fill") // a noun: "resume of JOB"
}
