package command

import (
	"strings"
	"time"
)

// enquiry is a question while its words are being read. Word order matters little in one, since it changes nothing.
type enquiry struct {
	draft
	cue    int  // the first row of cues that the message has
	latest bool // "last night": the latest run, not a date
}

// enquiry reads the message as a question for a read verb. Every word must be a cue, a detail or a small word.
func (p *parser) enquiry() (Reading, bool) {
	if p.hasOrder() {
		return Reading{}, false
	}
	e := enquiry{cue: len(cues)}
	for i := p.start; i < len(p.message); {
		next := p.enquiryPart(i, &e)
		if next == i {
			return Reading{}, false
		}
		i = next
	}
	if e.Verb = p.enquiryVerb(&e); e.Verb == "" {
		return Reading{}, false
	}
	spec, _ := e.Verb.Spec()
	if e.User != "" && !spec.Takes.Has(UserField) || e.stranger != "" && !spec.Takes.Has(JobField) {
		return Reading{}, false
	}
	if !spec.Takes.Has(StatusField) {
		e.Status = ""
	}
	if !spec.Takes.Has(RangeField) {
		e.days = nil
	}
	if !spec.Takes.Has(PageField) {
		e.Limit = 0
	}
	if spec.Takes == 0 {
		e.Job, e.Run = "", ""
	}
	return p.complete(e.draft), true
}

func (p *parser) enquiryPart(i int, e *enquiry) int {
	if spec, _ := Verb(p.at(p.start).key).Spec(); spec.Takes.Has(ParametersField) && p.is(i+1, "=") {
		if next := p.assignment(i, &e.draft); next > i {
			return next
		}
	}
	for _, read := range []detail{p.filterDetail, p.runReference, p.enquiryDays} {
		if next := read(i, &e.draft); next > i {
			return next
		}
	}
	// A job may be named like a cue. The first word is the cue, and a later one the job.
	if i > p.start || !p.isTyped() {
		if next := p.jobDetail(i, &e.draft); next > i {
			return next
		}
	}
	if next := p.skip(i, `last night s?, this morning s?`); next > i {
		e.latest = true
		return next
	}
	next := max(p.skip(i, courtesies), p.skip(i, smallWords))
	for _, s := range states {
		if end := p.skip(i, s.wording); end > i {
			e.Status, next = s.name, max(next, end)
		}
	}
	best, bestEnd := len(cues), i
	for n, c := range cues {
		if end := p.skip(i, c.wording); end > bestEnd {
			best, bestEnd = n, end
		}
	}
	if bestEnd >= next {
		e.cue, next = min(e.cue, best), bestEnd
	}
	if p.isPause(i) || next == i && e.cue == 0 && !p.isForeign(i) && p.at(i).kind == word { // "help backfill"
		return i + 1
	}
	if next > i {
		return next
	}
	if name, end := p.nameAt(i, taskNamed(p.subject(i, &e.draft))); name != "" { // "why did dq-silver fail?"
		return end
	}
	return p.strangerDetail(i, &e.draft)
}

func (p *parser) enquiryDays(i int, d *draft) int {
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
	if at == i || d.User != "" || !p.isForeign(at) && p.at(at).kind != quoted && p.at(at).kind != literal {
		return i
	}
	if _, end := p.jobAt(at); didWhat && end > at {
		return i
	}
	d.User = strings.TrimPrefix(p.at(at).text, "@")
	return at + 1
}

// enquiryVerb weighs the strongest cue against what the question is about.
func (p *parser) enquiryVerb(e *enquiry) Verb {
	var verb Verb
	if e.cue < len(cues) {
		verb = cues[e.cue].verb
	}
	if first := Verb(p.at(p.start).key); first == Audit || first == Runs || first == Days {
		return first
	}
	named := e.Job != "" || e.stranger != "" || e.Run != ""
	ofThread := !named && p.Run != "" && p.find(`anything|everything|jobs|runs|any`) < 0
	vague := verb == "" || verb == Status || e.cue >= len(cues)-2
	isPastDay := e.days != nil && (e.days.isRange || e.days.from != p.Now.Format(time.DateOnly))
	switch {
	case verb == "" && p.hedged():
		return ""
	case e.User != "" && (vague || verb == Runs):
		return Audit
	case verb == Jobs && e.Status != "" && !named, vague && e.Limit > 0:
		return Runs
	case verb == Rows && p.find(`many`) >= 0:
		return Status
	case verb == Runs && e.days != nil && e.Job != "" && e.Status == "" && isPastDay:
		return Days
	case e.Run != "" && (verb == Show || verb == Days || verb == Runs):
		return Status
	case verb == Explain && !named && !ofThread && p.find(`why|explain`) < 0:
		e.Status = "failed"
		return Runs
	case verb == Jobs && named && !vague:
		return Show
	case !vague:
		return verb
	case e.Status == "failed" && p.is(p.start, "what|which|where") && (named || ofThread):
		return Explain
	case e.Status != "" && !named && (!ofThread || p.is(p.start, "what")):
		return Runs
	case isPastDay && e.Run == "" && named && (verb != "" || p.isQuestion() || p.skip(p.start, questionOpeners) > p.start):
		return Days
	case e.Status != "" || e.Run != "" || e.latest && verb != "":
		return Status
	case verb == Status && !named && !ofThread && p.Last == nil:
		if p.find(`status|progress|happening|ran|going|latest|last|state`) < 0 {
			return ""
		}
		return Runs
	case verb == Jobs && named:
		return Show
	case verb == Show && !named && p.at(p.start+1).key != "" && p.find(`it|job|this`) < 0:
		return ""
	case verb == "" && named && p.start+1 == len(p.message):
		return Show
	}
	return verb
}

// hedged reports whether the message has a word that makes it more than a remark on a job.
func (p *parser) hedged() bool {
	return p.skip(p.start, questionOpeners) == p.start && p.findOutsideNames(hedges[1].wording+","+hedges[2].wording)
}
