package command

import "time"

// changing are the words that open an order to change something.
const changing phrases = `run|start|trigger|launch|execute|kickoff|kick|fire|backfill|reload|pause|resume|unpause|disable|enable|suspend, ` +
	rerunning + `, ` + stopping + `, turn|switch on|off`

// hedge is wording that makes an order something less than an order to act now.
type hedge struct {
	wording phrases
	reply   string
}

const nothingDone = " Nothing was started or changed."

var hedges = []hedge{
	{`"|>|said|says|say|saying|told|tells|asked|asks|wrote|writes|typed|suggested|suggests|mentioned|wants|according|quote|example|e.g.`,
		"That quotes or reports a command." + nothingDone + " Send the command by itself if you want it carried out."},
	{`dont|not|never|no|didnt|doesnt|shouldnt|wont|cant|cannot|mustnt|wouldnt|avoid|nobody|neither|nor|nevermind|nvm|kidding|jk|joking|refrain, hold off, scratch that`,
		"That sounds like something you do not want done." + nothingDone + " To stop a run say `cancel JOB`, and to stop a schedule `pause JOB`."},
	{`if|unless|when|whenever|once|after|afterwards|before|provided|providing|assuming|until|till|while|depending|suppose|imagine|otherwise, as soon|long as, in case`,
		"I do not act on a condition." + nothingDone + " Send the command by itself when the time has come."},
	{`tomorrow|tonight|later|soon|eventually|midnight|noon|oclock|am|pm|every|hourly|weekly|daily|weekend|minutes|minute|mins|min|hours|hour|next|monday|tuesday|wednesday|thursday|friday|saturday|sunday,
		this evening|afternoon, in the morning|evening, in a bit|while, remind`,
		"I do things now, not at a later time." + nothingDone + " Send the command when it is due, or give the job a schedule."},
	{`except|without|skip|skipping|excluding|exclude|instead`,
		"I cannot leave parts out of a command." + nothingDone + " To run a part of a job say `run JOB only TASK` or `run JOB from TASK`."},
	{`should|shall|maybe|might|perhaps|probably|possibly|whether|safe|wonder|thinking|considering|hypothetically`, questionReply},
}

const (
	questionReply = "That reads as a question." + nothingDone + " If you want it done, send it as a command, with no question mark."
	twoReply      = "I take one command for one job at a time." + nothingDone + " Send each as its own message."

	// chatter is what people say between commands. It is never the value of a parameter.
	chatter phrases = `wait|hold|hang|sec|lol|haha|oops|huh|hm|idk|dunno|brb|checking|unsure|wow|ugh|whoops|nothing|bye|hah|noted|awesome|gotcha`
	// questionOpeners begin a question that a model may still turn into a read verb.
	questionOpeners phrases = `what|which|why|how|when|where|who|did|does|is|are|was|were|has|have|had`
)

// guard turns down a message that names a change and clearly does not order it.
func (p *parser) guard() (Reading, bool) {
	verbs, jobs := p.census()
	if p.at(p.start).kind == quoted && message(lex(p.at(p.start).text)).find(changing) >= 0 {
		return unclear("%s", hedges[0].reply), true
	}
	isQuestion := p.skip(p.start, questionOpeners) > p.start
	if verbs == 0 && !p.quotesOrder() || isQuestion && !p.hasOrder() {
		return Reading{}, false
	}
	for _, h := range hedges {
		if p.findOutsideNames(h.wording) {
			return unclear("%s", h.reply), true
		}
	}
	switch {
	case p.quotesOrder():
		return unclear("%s", hedges[0].reply), true
	case p.namesTime():
		return unclear("%s", hedges[3].reply), true
	case jobs > 1 || p.countOrders() > 1 || isQuestion || p.find(changing+` all|everything|both`) >= 0 && p.find(`all|everything|both`) >= 0 && jobs == 0:
		return unclear(twoReply), true
	case p.isQuestion() && (p.hasOrder() || p.skip(p.start, `can|could|may|do i|we`) > p.start):
		return unclear(questionReply), true
	}
	return Reading{}, false
}

// census counts the change verbs and the different jobs in the message.
func (p *parser) census() (verbs, jobs int) {
	seen := map[string]bool{}
	for i := p.start; i < len(p.message); i++ {
		if name, end := p.jobAt(i); end > i {
			seen[name] = true
			i = end - 1
		} else if p.skip(i, changing) > i {
			verbs++
		}
	}
	return verbs, len(seen)
}

func (p *parser) findOutsideNames(list phrases) bool {
	for i := p.start; i < len(p.message); i++ {
		if _, end := p.jobAt(i); end > i {
			i = end - 1
		} else if end := p.skip(i, courtesies); end > i {
			i = end - 1
		} else if p.skip(i, list) > i && !p.is(i-1, "=") {
			return true
		}
	}
	return false
}

func (p *parser) quotesOrder() bool {
	for i, t := range p.message {
		if t.kind == quoted && !p.is(i-1, "=|:") && message(lex(t.text)).skip(0, changing) > 0 {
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
		opensClause := i == p.start || p.isPause(i-1) || p.is(i-1, "and|then|please|dont|never|so") || p.is(i-1, "not") && p.is(i-2, "do")
		if !opensClause || p.skip(i, changing) == i || p.is(i+1, "history|status|log|list|details|timeline|progress") {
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
	asks := false
	for _, t := range p.message {
		asks = asks || t.key == "?"
	}
	return asks && !p.polite && p.find(`please, would|will|could|can you`) < 0
}

// Asks reports whether text is a question and not a polite request, so that no change may be made of it.
func Asks(text string) bool {
	p := newParser(lex(text), Context{})
	return p.isQuestion() || p.skip(p.start, questionOpeners) > p.start
}
