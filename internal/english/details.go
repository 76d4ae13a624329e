package english

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"medallion-bot/internal/command"
	"medallion-bot/internal/fault"
	"medallion-bot/internal/job"
	plain "medallion-bot/internal/words"
)

// detail reads one part of a command at i into d. It returns i, and leaves d alone, when none stands there.
type detail func(i int, d *draft) int

func (p *parser) detailAt(i int, d *draft) int {
	return readFirst(i, d, p.assignment, p.datedFailures, p.runDetail, p.jobDetail, p.missingOnlyDetail, p.daysDetail, p.taskDetail, p.namedValue,
		p.clauseDetail, p.comment, p.filler, p.bareValue, p.unknownJobDetail)
}

func readFirst(i int, d *draft, details ...detail) int {
	for _, read := range details {
		if next := read(i, d); next > i {
			return next
		}
	}
	return i
}

// starts reports whether the verb takes the details of a new run. "rerun JOB for DAY" is one, too.
func (d *draft) starts() bool {
	return d.Verb.Takes(command.ParametersField) || d.repeats() || d.Verb == same
}

func (d *draft) repeats() bool { return d.Verb.Does(command.Starts) && d.Verb.Takes(command.RunField) }

// subject is the job of the command, even when it is named further on.
func (p *parser) subject(i int, d *draft) *job.Job {
	name := d.Job
	if name == "" {
		name = cmp.Or(p.firstJob(i), cmp.Or(p.Last, &command.Command{}).Job)
	}
	return p.catalog.job(name)
}

func (p *parser) jobDetail(i int, d *draft) (end int) {
	if d.Job != "" || d.misnamed != nil {
		return i
	}
	d.Job, end = p.jobAt(i)
	return end
}

// unknownJobDetail reads words that stand where a job should, and are a part of a job's name or name none.
func (p *parser) unknownJobDetail(i int, d *draft) int {
	if !p.lenient || d.Job+d.Run+d.Table != "" || d.misnamed != nil || p.firstJob(p.start) != "" || p.quotesOrder(i) {
		return i
	}
	if fits, end := p.fitAt(i); len(fits) == 1 {
		d.Job, d.guessed = fits[0], true
		return end
	} else if len(fits) > 1 {
		d.misnamed, d.guessed = fault.New(fault.Unclear, "Several jobs fit %q: %s. Which one?", p.text(i, end), plain.Few(fits)).At("job"), true
		return end
	}
	nearest, end := p.unknownJobAt(i)
	// An ordinary word with no job near it is left to the model.
	if end == i || p.at(i).text == "" || nearest == "" && !strings.ContainsAny(p.at(i).text, "-_") && (!p.isTyped() || i != p.start+1) {
		return i
	}
	d.misname(p.text(i, end), nearest)
	return end
}

func (d *draft) misname(said, nearest string) {
	d.Job, d.misnamed = nearest, fault.New(fault.Unclear, "There is no job %q. Did you mean %q?", said, nearest).At("job")
	if nearest == "" {
		d.misnamed = fault.New(fault.NotFound, "There is no job %q. Say `jobs` to list them.", said).At("job")
	}
}

func (p *parser) runDetail(i int, d *draft) int {
	takesRun := d.Verb.Takes(command.RunField) || d.Verb.Takes(command.AnywayField) && p.has(words().Repeating) // "run 42 again"
	if !takesRun || p.is(i, "run") && p.isSeparator(i-1) {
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
	_, dateEnd := p.calendar(false).spanAt(end - 1)
	if dateEnd > end || dateEnd == end && end == i+1 && (p.is(i-1, "on|in") && len(id) > 4 || p.firstJob(p.start) != "") {
		return i
	}
	_, isLength := command.ReadLength(id + " " + p.at(end).key)
	isAmount := p.count(i) > 0 && p.skip(i-1, words().BeforeAmount) == i && p.skip(i-2, words().BeforeRun) != i
	if end == i+1 && (isAmount || isLength && len(p.at(end).key) > 1) { // "40 min", but not "42's"
		return i
	}
	d.Run = id
	return end
}

func (p *parser) missingOnlyDetail(i int, d *draft) int {
	if end := p.skip(i, words().MissingOnly); end > i && d.starts() {
		d.MissingOnly = true
		return end
	}
	return i
}

func (p *parser) daysDetail(i int, d *draft) int {
	if d.Verb.Takes(command.UntilField) && p.clauseDetail(i, new(*d)) > i {
		return i
	}
	if d.All && d.repeats() {
		return p.failurePeriod(i, d)
	}
	start := p.skip(i, words().DayNouns)
	if p.is(start, "before") {
		start = i
	}
	if name, _ := p.nameAt(i, parameterNamed(p.catalog.job(d.Job))); name != "" && len(dateParameters(p.catalog.job(d.Job))) > 1 {
		return i
	}
	s, end := p.calendar(d.Verb.Takes(command.RangeField) && !d.Verb.Changes()).spanAt(start)
	if end == start {
		return i
	}
	if p.is(end, "as") && p.namedValue(i, new(*d)) > i { // "1995-03-15 as the day"
		return i
	}
	// "on Monday" and "in March" may say when to run, not which day to load.
	future := s.fault == nil && s.from > p.Now.Format(time.DateOnly)
	weekday := s.guessed && slices.Contains(words().Weekdays, p.at(end-1).key) && !p.is(start, "last")
	if (!d.Verb.Takes(command.RangeField) || d.repeats()) && !p.is(i-1, "for") && !p.is(end, "s") && (future || weekday) {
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

// failurePeriod reads the "last night" of "rerun everything that failed last night" as a question would.
// "for DAY" may be the day that they load, so it is not read.
func (p *parser) failurePeriod(i int, d *draft) int {
	var period draft
	end := p.periodPart(i, &period)
	if end == i && p.is(i, "from|over|during") {
		end = max(i, p.periodPart(i+1, &period))
	}
	if period.days == nil || p.is(i-1, "for") || d.From+d.To != "" || period.From > p.Now.Format(time.DateOnly) {
		return i
	}
	d.From, d.To, d.fault = period.From, period.To, cmp.Or(d.fault, period.days.fault)
	return end
}

// datedFailures reads "all of last night's failures".
func (p *parser) datedFailures(i int, d *draft) int {
	if !d.Verb.Takes(command.AllFailedField) || d.Given() != 0 || p.firstJob(p.start) != "" {
		return i
	}
	start, dated := p.skip(i, `all|every|each of? the?`), *d
	noun := p.skip(p.failurePeriod(start, &dated), `s`)
	end := p.skip(noun, words().Failures)
	if end > noun && noun == start && p.Run == "" { // "the failures from last night"
		end = p.failurePeriod(end, &dated)
	}
	if dated.From+dated.To == "" || end == noun {
		return i
	}
	dated.All, dated.matched = true, d.matched+end-i
	*d = dated
	return end
}

func (p *parser) taskDetail(i int, d *draft) int {
	if d.Task != "" || !d.starts() {
		return i
	}
	from, through := p.skip(i, words().FromTask), p.skip(i, words().ThroughTask)
	start := max(p.skip(i, words().OnlyTask), from, through)
	if start == i && !p.isUnknownWord(i) && !p.is(i+1, "task|step|only") {
		return i
	}
	name, owner, end := p.taskAt(start, p.subject(i, d))
	if owner != "" && start == i && !p.lenient { // with no word that says so, it may be meant as something else
		return i
	}
	if name == "" && start > i && p.mayNameTask(start) && !p.is(i, "at") && !p.is(start+1, "=|:") && (d.Job != "" || !p.namesJobAt(start)) {
		name, end = p.at(start).text, start+1
	}
	if name == "" {
		return i
	}
	end = p.skip(end, `task|step`)
	d.Task, d.Downstream, d.Upstream = name, from > i, through > i
	d.Job, d.guessed = cmp.Or(d.Job, owner), d.guessed || owner != ""
	if next := p.skip(end, words().Upstream); next > end && from == i {
		d.Upstream, end = true, next
	} else if next := p.skip(end, words().Downstream); next > end && through == i && (!p.is(end, "on") || p.endsAt(next)) {
		d.Downstream, end = true, next
	} else if next := p.skip(end, `only|alone, by itself, on its own`); next > end && from == i && through == i {
		end = next
	} else if start == i && !p.is(end-1, "task|step") && !p.is(end, "in|of|from|for") {
		d.guessed = true
	}
	if d.Job == "" {
		end = p.skip(end, `from`)
	}
	return end
}

// mayNameTask reports whether a word that names no task is passed on, for dispatch to refuse with the nearest one.
func (p *parser) mayNameTask(i int) bool {
	return p.at(i).kind == quoted || p.isUnknownWord(i) && !isDigit(p.at(i).key[0])
}

// comment passes over the rest of "on it, probably the source file". That is not understood, so the change waits for a yes.
func (p *parser) comment(i int, d *draft) int {
	opens := p.commented && (words().verbs[d.Verb].Commented || d.All) && (p.isSeparator(i) || p.is(i, "because|since|while"))
	if !opens || p.firstJob(i) != "" || p.message[i:].has(words().NoComment.or(words().Changing)) {
		return i
	}
	for at := i; at < len(p.message) && (d.All || d.Verb.Does(command.Starts)); at++ { // "cancel all, the gold ones" is narrowed by it
		if named := (draft{}); readFirst(at, &named, p.runReference, p.periodPart, p.namePart) > at && (d.All || named.Word == "") {
			return i
		}
	}
	if d.guessed = true; !p.endsAt(i) {
		d.comment = p.text(p.skipAll(i, ``), len(p.message))
	}
	return len(p.message)
}

// filler skips words that add nothing. A linking word must have something after it.
// "run" after a comma or "and" is not skipped as a noun, since "cancel, run…" is two orders.
func (p *parser) filler(i int, d *draft) int {
	if end := p.skip(i, words().Reasons); end > i && (p.isSeparator(i-1) || p.is(i, "since|because|now")) && p.endsAt(end) {
		d.guessed = true
		return end
	}
	if p.isSeparator(i) {
		return i + 1
	}
	end := max(p.skip(i, words().Courtesies), p.skip(i, words().verbs[d.Verb].Fillers), p.skip(i, words().JobNouns))
	if d.starts() {
		end = max(end, p.skip(i, words().EachDay), p.skip(i, words().Repeating))
	}
	if p.is(i, "nightly") && d.Job != "" && p.endsAt(end) { // "run JOB nightly" asks for a schedule
		return i
	}
	if end > i {
		return end
	}
	if opensClause := p.isSeparator(i-1) || p.is(i-1, "and"); !opensClause && (d.starts() || d.Verb.Takes(command.RunField)) {
		if p.is(i, "backfill") && d.Verb.Takes(command.RunField) {
			d.guessed = d.guessed || !strings.HasPrefix(p.Run, "b") && runID(p.at(i+1).key) == ""
			return i + 1
		}
		end = p.skip(i, words().RunNouns)
	}
	if end == i && !p.endsAt(i+1) && (p.skip(i, words().Links) > i || p.is(i, "and|set|setting|where|passing|but") && d.starts()) {
		end++
	}
	return end
}
