package english

import (
	"cmp"
	"regexp"
	"strings"
	"time"

	"medallion-bot/internal/command"
)

// question is a draft for a read verb. Word order matters little in one, since it changes nothing.
type question struct {
	draft
	cue    rule // the heaviest in the message
	latest bool // "last night": the latest run, not a date

	dayWords string   // the period, as it was said
	night    string   // "last night", as it was said
	states   []string // each that was named
	overall  bool     // it asks how everything stands
	lastIn   bool     // "the last failed run", which need not be the last run
	leftOut  []string
}

// nights mean the latest run of a job, and in a list of runs yesterday and today.
const nights = `last night s?, this morning s?, overnight`

var clockTime = regexp.MustCompile(`^\d\d?(am|pm|:\d\d(am|pm)?)$`)

// weakCue is the weight up to which a cue gives way to what the question is about.
const weakCue = 20

// rule is wording that stands for a verb or a state.
type rule struct {
	name   string
	words  phrases
	weight int
}

func (r rule) compare(other rule) int {
	return cmp.Or(r.weight-other.weight, cmp.Compare(r.name, other.name))
}

// ruleAt reads the rule with the longest wording at i, and of several the heaviest.
func (m message) ruleAt(i int, rules []rule) (found rule, end int) {
	end = i
	for _, r := range rules {
		if next := m.skip(i, r.words); next > i && cmp.Or(next-end, r.compare(found)) > 0 {
			found, end = r, next
		}
	}
	return found, end
}

// question reads the message as a question for a read verb. Every word must be a cue, a detail or a small word.
func (p *parser) question() (command.Reading, bool) {
	if p.hasOrder() {
		return command.Reading{}, false
	}
	var q question
	for i := p.start; i < len(p.message); {
		next := p.questionPart(i, &q)
		if next == i {
			return command.Reading{}, false
		}
		i = next
	}
	if q.Verb = p.questionVerb(&q); q.Verb == "" || q.Verb.Changes() {
		return command.Reading{}, false
	}
	spec, _ := q.Verb.Spec()
	if q.User != "" && !spec.Takes.Has(command.UserField) || q.unknownJob != "" && !spec.Takes.Has(command.JobField) {
		return command.Reading{}, false
	}
	return p.narrow(q, spec), true
}

func (p *parser) questionPart(i int, q *question) int {
	if command.Verb(p.at(p.start).key).Takes(command.ParametersField) && p.is(i+1, "=") {
		if next := p.assignment(i, &q.draft); next > i {
			return next
		}
	}
	for _, read := range []detail{p.filterDetail, p.runReference, p.questionDays} {
		if next := read(i, &q.draft); next > i {
			if q.days != nil && q.dayWords == "" {
				q.dayWords = p.text(i, next)
			}
			return next
		}
	}
	// A job may be named like a cue. The first word is the cue, and a later one the job.
	if i > p.start || !p.isTyped() {
		if next := p.jobDetail(i, &q.draft); next > i {
			return next
		}
	}
	if next := p.skip(i, nights); next > i {
		q.latest, q.night = true, p.text(i, next)
		return next
	}
	if p.is(i, "today") && q.days != nil { // a second period, and no small word
		return i
	}
	if next := p.skip(i, words().Overall); next > i && p.firstJob(p.start) == "" {
		q.overall = true
		return next
	}
	if clockTime.MatchString(p.at(i).key) && p.is(i+1, "job|jobs|run|runs|load") && p.firstJob(p.start) == "" { // "did the 3am job run?"
		q.overall, q.leftOut = true, append(q.leftOut, p.at(i).text)
		return i + 1
	}
	state, stateEnd := p.ruleAt(i, words().states)
	if q.Status = cmp.Or(state.name, q.Status); state.name != "" {
		q.states = append(q.states, state.name)
		q.lastIn = q.lastIn || p.is(i-1, "last|latest|recent")
	}
	next := max(p.skip(i, words().Courtesies), p.skip(i, words().SmallWords), stateEnd)
	if c, end := p.ruleAt(i, words().cues); end >= next {
		if next = end; c.compare(q.cue) > 0 {
			q.cue = c
		}
	}
	if p.isSeparator(i) || next == i && q.cue.name == string(command.Help) && !p.isUnknownWord(i) && p.at(i).kind == word { // "help backfill"
		return i + 1
	}
	if next > i {
		return next
	}
	if name, end := p.nameAt(i, taskNamed(p.subject(i, &q.draft))); name != "" { // "why did dq-silver fail?"
		return end
	}
	return p.unknownJobDetail(i, &q.draft)
}

func (p *parser) questionDays(i int, d *draft) int {
	s, end := p.calendar(true).spanAt(i)
	if end == i || d.Job == "" && p.namesJobAt(i) || d.days != nil || p.is(i, "may") && end == i+1 && !p.is(i-1, "in|for") {
		return i
	}
	d.days = &s
	return end
}

// filterDetail reads how many entries to list, from where, and whose.
func (p *parser) filterDetail(i int, d *draft) int {
	at := p.skip(i, `limit|last|latest|top|recent|past|previous =|:?`)
	if n := p.count(at); n > 0 && p.calendar(true).daysIn(at+1) == 0 && !p.is(at, "one") &&
		(at > i || p.skip(at+1, `most? recent|latest|last|failed? runs|entries`) > at+1) {
		d.Limit = n
		return at + 1
	}
	if at := p.skip(i, `cursor =|:?`); at > i && p.at(at).kind != mark {
		d.Cursor = p.at(at).text
		return at + 1
	}
	at = p.skip(i, `by|for? user =|:?, by`)
	didWhat := p.is(i, "did|has") && p.is(i-1, "what") && p.is(i+2, "do|done|run|ask|asked|start|started|request|requested")
	if didWhat {
		at = i + 1
	}
	if at == i || d.User != "" || !p.isUnknownWord(at) && p.at(at).kind != quoted && p.at(at).kind != literal {
		return i
	}
	if _, end := p.jobAt(at); didWhat && end > at {
		return i
	}
	d.User = strings.TrimPrefix(p.at(at).text, "@")
	return at + 1
}

// questionVerb weighs the strongest cue against what the question is about.
func (p *parser) questionVerb(q *question) command.Verb {
	verb := command.Verb(q.cue.name)
	if first := command.Verb(p.at(p.start).key); words().verbs[first].Leads {
		return first
	}
	named := q.Job != "" || q.unknownJob != "" || q.Run != ""
	ofThread := !named && p.Run != "" && p.find(`anything|everything|jobs|runs|any`) < 0
	vague := verb == command.Status || q.cue.weight <= weakCue
	isPastDay := q.days != nil && (q.days.isRange || q.days.from != p.Now.Format(time.DateOnly))
	switch {
	case q.overall && !named && (!ofThread || p.find(`it|this|that`) < 0) && (vague || verb == command.Show || verb == command.Jobs):
		return command.Summary
	case q.overall && vague && (q.Run != "" || ofThread), verb == command.Stats && q.Run != "":
		return command.Status
	case q.Status == "failed" && q.Run == "" && (named || ofThread) && p.find(`how often`) >= 0:
		return command.Stats
	case verb == "" && p.hedged():
		return ""
	case q.User != "" && (vague || verb == command.Runs):
		return command.Audit
	case verb == command.Jobs && q.Status != "" && !named, vague && q.Limit > 0:
		return command.Runs
	case verb == command.Rows && p.find(`many`) >= 0:
		return command.Status
	case vague && q.lastIn && q.Run == "" && !ofThread:
		return command.Runs
	case q.Run != "" && (verb == command.Show || verb == command.Days || verb == command.Runs):
		return command.Status
	case verb == command.Explain && !named && !ofThread && p.find(`why|explain`) < 0:
		q.Status = "failed"
		return command.Runs
	case verb == command.Jobs && named && !vague:
		return command.Show
	case !vague:
		return verb
	case q.Status == "failed" && p.is(p.start, "what|which|where") && (named || ofThread):
		return command.Explain
	case q.Status != "" && !named && (!ofThread || p.is(p.start, "what")):
		return command.Runs
	case q.days != nil && !named && !ofThread && p.find(`ran|run|happened`) >= 0:
		return command.Runs
	case isPastDay && q.Run == "" && named && (verb != "" || p.isQuestion() || p.skip(p.start, words().QuestionOpeners) > p.start):
		return command.Days
	case q.Status != "" || q.Run != "" || q.latest && verb != "":
		return command.Status
	case verb == command.Status && !named && !ofThread && p.Last == nil:
		if p.find(`status|progress|happening|ran|going|latest|last|state`) < 0 {
			return ""
		}
		return command.Runs
	case verb == command.Jobs && named:
		return command.Show
	case verb == "" && named && p.is(p.start, "summary"):
		return command.Status
	case verb == command.Show && !named && p.at(p.start+1).key != "" && p.find(`it|job|this`) < 0:
		return ""
	case verb == "" && named && p.start+1 == len(p.message):
		return command.Show
	}
	return verb
}

// hedged reports whether the message has a word that makes it more than a remark on a job.
func (p *parser) hedged() bool {
	hedges := words().Hedges
	return p.skip(p.start, words().QuestionOpeners) == p.start && p.findOutsideNames(hedges["negation"].Words.or(hedges["condition"].Words))
}
