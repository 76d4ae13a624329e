package command

import (
	"slices"
	"strings"
	"time"

	"medallion-bot/internal/fault"
	"medallion-bot/internal/job"
)

// draft is a command while its words are being read.
type draft struct {
	Command
	job      *job.Job // nil when it is broken or not named yet
	stranger string   // what stood in the job's place and names none; Job is then the nearest
	days     *span
	again    bool
	everyDay bool // it needs a range: without one it asks for a schedule
	guessed  bool
	fault    *fault.Error
}

// detail reads one part of a command at i into d. It returns i, and leaves d alone, when none stands there.
type detail func(i int, d *draft) int

// order reads the message as one of the orders.
func (p *parser) order() (Reading, bool) {
	for _, o := range orders {
		for phrase := range o.wording.each {
			start, loose := p.start, o.loose || p.musing
			// The "and" of "and for the 16th" and the "try" of "try again" have been passed as openers.
			if p.is(start-1, "and|now|also|then|try") && p.is(start-1, strings.Fields(phrase)[0]) {
				start, loose = start-1, o.loose
			} else if o.verb == same && p.is(start-1, "about") {
				start -= 2
			}
			d := draft{Command: Command{Verb: o.verb}, guessed: loose}
			if o.verb == same && !p.inherit(&d) {
				continue
			}
			if reading, ok := p.try(start, phrase, d); ok {
				return reading, true
			}
		}
	}
	return Reading{}, false
}

// invertedOrder reads an order whose job or date comes first: "for 1995-03-15, run JOB", "I need JOB paused", "JOB for 1995-03-15".
func (p *parser) invertedOrder() (Reading, bool) {
	if p.isTyped() || p.firstJob(p.start) == "" && !p.is(p.start, "for|with") {
		return Reading{}, false
	}
	for _, o := range orders {
		wording := o.wording
		if p.asked || p.is(p.start-1, "please") {
			wording += "," + participles[o.verb]
		}
		for phrase := range wording.each {
			if o.verb == same || phrase == "" {
				continue
			}
			if reading, ok := p.try(p.start, gap+" "+phrase, draft{Command: Command{Verb: o.verb}, guessed: true}); ok {
				return reading, true
			}
		}
	}
	d, ok := p.match(p.start, gap, draft{Command: Command{Verb: Run}, guessed: true})
	if !ok || p.isQuestion() || d.days == nil && len(d.Parameters) == 0 && d.Task == "" || d.Job == "" && p.Last == nil {
		return Reading{}, false
	}
	return p.conclude(d)
}

func (p *parser) try(start int, phrase string, d draft) (Reading, bool) {
	if d, ok := p.match(start, phrase+" "+gap, d); ok {
		return p.conclude(d)
	}
	return Reading{}, false
}

// match follows a phrase to the end of the message, reading details in its gaps.
func (p *parser) match(i int, phrase string, d draft) (draft, bool) {
	words, rest, hasGap := strings.Cut(phrase, gap)
	i, ok := p.follow(i, words)
	if !ok || !hasGap {
		return d, ok && i == len(p.message)
	}
	if !p.mayFollow(rest) {
		return d, false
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

// mayFollow spares the reading of details when a word that must come after them is nowhere in the message.
func (p *parser) mayFollow(rest string) bool {
	for element := range strings.FieldsSeq(rest) {
		if element != gap && !strings.HasSuffix(element, "?") && !slices.ContainsFunc(p.message, func(t token) bool { return oneOf(t.key, element) }) {
			return false
		}
	}
	return true
}

func (p *parser) detailAt(i int, d *draft) int {
	if i >= len(p.message) {
		return i
	}
	for _, read := range []detail{p.assignment, p.runDetail, p.jobDetail, p.anywayDetail, p.gapsDetail, p.daysDetail, p.taskDetail, p.namedValue, p.filler, p.bareValue, p.strangerDetail} {
		if next := read(i, d); next > i {
			return next
		}
	}
	return i
}

// starts reports whether the verb takes the details of a new run. "rerun JOB for DAY" is one, too.
func (d *draft) starts() bool { return d.Verb != Cancel && d.Verb != Pause && d.Verb != Resume }

// subject is the job of the command, even when it is named further on.
func (p *parser) subject(i int, d *draft) *job.Job {
	if d.job != nil || d.Job != "" {
		return d.job
	}
	if name := p.firstJob(i); name != "" || p.Last == nil {
		return p.catalog.job(name)
	}
	return p.catalog.job(p.Last.Job)
}

func (p *parser) jobDetail(i int, d *draft) int {
	if d.Job != "" || d.stranger != "" {
		return i
	}
	name, end := p.jobAt(i)
	if end > i {
		d.Job, d.job = name, p.catalog.job(name)
	}
	return end
}

func (p *parser) strangerDetail(i int, d *draft) int {
	if !p.lenient || d.Job != "" || d.stranger != "" || d.Run != "" || p.firstJob(i) != "" {
		return i
	}
	nearest, end := p.strangerAt(i)
	// An ordinary word with no job near it is left to the model.
	if end == i || p.at(i).text == "" || nearest == "" && !strings.ContainsAny(p.at(i).text, "-_") && (!p.isTyped() || i != p.start+1) {
		return i
	}
	d.stranger, d.Job, d.job = p.text(i, end), nearest, p.catalog.job(nearest)
	return end
}

func (p *parser) runDetail(i int, d *draft) int {
	spec, _ := d.Verb.Spec()
	if d.Run != "" || !spec.Takes.Has(RunField) && d.Verb != Run || p.is(i, "run") && p.isPause(i-1) {
		return i
	}
	if d.Verb == Run && p.find(repeating) < 0 { // only "run 42 again"
		return i
	}
	return p.runReference(i, d)
}

// runReference reads a run's id. 2024 and 19950315 are dates where a job is named, and so is the 15 of "15 March".
func (p *parser) runReference(i int, d *draft) int {
	id, end := p.runAt(i)
	if end == i || d.Run != "" {
		return i
	}
	if _, dateEnd := p.calendar(false).spanAt(end - 1); dateEnd > end || dateEnd == end && end == i+1 && (p.is(i-1, "on|in") && len(id) > 4 || d.Job != "" || p.firstJob(end) != "") {
		return i
	}
	d.Run = id
	return end
}

// anywayDetail reads the override. A message that opens with "anyway" only changes the subject.
func (p *parser) anywayDetail(i int, d *draft) int {
	if !p.is(i, "anyway") || !p.endsAt(i+1) && d.Job == "" && d.Run == "" {
		return i
	}
	d.Anyway = true
	return i + 1
}

// tableOrder reads a verb that takes a table.
func (p *parser) tableOrder() (Reading, bool) {
	spec, _ := Verb(p.at(p.start).key).Spec()
	if !spec.Takes.Has(TableField) {
		return Reading{}, false
	}
	at := p.start + 1
	if !p.endsAt(at + 1) {
		at = p.skip(at, `the? table`)
	}
	name := p.at(at).text
	if p.at(at).kind == quoted {
		name = quote(name)
	}
	switch {
	case p.at(at).kind == mark && p.endsAt(at):
		return unclear("Which table? The form is `%s`.", spec.Usage), true
	case !p.endsAt(at+1) || tableName.FindString(name) != name:
		return Reading{}, false
	case p.isQuestion():
		return unclear(questionReply), true
	}
	return Reading{Kind: Understood, Command: Command{Verb: spec.Verb, Table: name}, Guessed: p.musing || p.at(p.start).code}, true
}

func (p *parser) gapsDetail(i int, d *draft) int {
	if !d.starts() {
		return i
	}
	if end := p.skip(i, gapsOnly); end > i {
		d.MissingOnly = true
		return end
	}
	if d.Verb != Backfill || !p.is(i, "over|by") {
		return i
	}
	name, end := p.nameAt(i+1, parameterNamed(d.job))
	if name == "" && d.job == nil && d.Job != "" && p.at(i+1).kind != mark { // a broken job
		name, end = p.at(i+1).text, i+2
	}
	if name == "" {
		return i
	}
	d.DateParameter = name
	return end
}

func (p *parser) daysDetail(i int, d *draft) int {
	start := p.skip(i, dayNouns)
	if p.is(start, "before") {
		start = i
	}
	if name, _ := p.nameAt(i, parameterNamed(d.job)); name != "" && len(d.job.DateParameters()) > 1 {
		return i
	}
	s, end := p.calendar(false).spanAt(start)
	if end == start {
		return i
	}
	if p.is(end, "as") && p.namedValue(i, new(*d)) > i { // "1995-03-15 as the day"
		return i
	}
	// "on Monday" and "in March" may say when to run, not which day to load.
	future := s.fault == nil && s.from > p.Now.Format(time.DateOnly)
	if d.Verb != Backfill && !p.is(i-1, "for") && !p.is(end, "s") && (future || s.guessed && p.is(end-1, strings.ReplaceAll(dayNames, " ", "|")) && !p.is(start, "last")) {
		return i
	}
	s.guessed = s.guessed || future || d.Job != "" && p.is(i-1, "but") // "but DAY" may leave it out
	switch earlier := d.days; {
	case earlier == nil || *earlier == s:
	case earlier.isRange && earlier.to == "" && s.from == "":
		s.from, s.guessed = earlier.from, s.guessed || earlier.guessed
	default:
		d.fault = fault.New(fault.Unclear, "That names more than one date. Give one day, or a range: `backfill JOB from DAY to DAY`.")
	}
	d.days = &s
	return p.skip(end, `s`)
}

func (p *parser) taskDetail(i int, d *draft) int {
	if d.Task != "" || !d.starts() {
		return i
	}
	only, from := p.skip(i, onlyTask), p.skip(i, fromTask)
	start := max(only, from)
	if start == i && !p.isForeign(i) && !p.is(i+1, "task|step|only") {
		return i
	}
	name, end := p.nameAt(start, taskNamed(p.subject(i, d)))
	if name == "" && start > i && !p.is(i, "at") && !p.is(start+1, "=|:") && (p.at(start).kind == quoted || p.isForeign(start) && !isDigit(p.at(start).key[0])) {
		if d.Job != "" || !p.namesJobAt(start) {
			name, end = p.at(start).text, start+1
		}
	}
	if name == "" {
		return i
	}
	end = p.skip(end, `task|step`)
	d.Task, d.Downstream = name, from > i
	if next := p.skip(end, downstream); next > end && (!p.is(end, "on") || p.endsAt(next)) {
		d.Downstream, end = true, next
	} else if next := p.skip(end, `only|alone, by itself, on its own`); next > end && from == i {
		end = next
	} else if start == i && !p.is(end-1, "task|step") && !p.is(end, "in|of|from|for") {
		d.guessed = true
	}
	if d.Job == "" {
		end = p.skip(end, `from`)
	}
	return end
}

// filler passes words that add nothing. A link must lead to something, and "cancel, run…" is two orders.
func (p *parser) filler(i int, d *draft) int {
	if end := p.skip(i, reasons); end > i && (p.isPause(i-1) || p.is(i, "since|because|now")) && p.endsAt(end) {
		d.guessed = true
		return end
	}
	if p.isPause(i) {
		return i + 1
	}
	if end := p.skip(i, repeating); end > i && d.Verb != Cancel && d.Verb != Pause {
		d.again = true
		return end
	}
	end := max(p.skip(i, courtesies), p.skip(i, fillers[d.Verb]), p.skip(i, jobNouns))
	if d.starts() {
		end = max(end, p.skip(i, eachDay))
		d.everyDay = d.everyDay || p.skip(i, eachDay) > i
	}
	if p.is(i, "nightly") && d.Job != "" && p.endsAt(end) { // "run JOB nightly" asks for a schedule
		return i
	}
	if end > i {
		return end
	}
	if opensClause := p.isPause(i-1) || p.is(i-1, "and"); !opensClause && d.Verb != Pause && d.Verb != Resume {
		if p.is(i, "backfill") && (d.Verb == Cancel || d.Verb == Rerun) {
			d.guessed = d.guessed || !strings.HasPrefix(p.Run, "b") && runID(p.at(i+1).key) == ""
			return i + 1
		}
		end = p.skip(i, runNouns)
	}
	if end == i && !p.endsAt(i+1) && (p.skip(i, links) > i || p.is(i, "and|set|setting|where|passing|but") && d.starts()) {
		end++
	}
	return end
}
