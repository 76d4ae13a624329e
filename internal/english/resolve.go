package english

import (
	"maps"
	"slices"
	"strings"
	"time"

	"medallion-bot/internal/command"
	"medallion-bot/internal/fault"
	"medallion-bot/internal/sqltext"
)

// inherit gives a draft the job of the thread's last command, and reports whether there was one.
func (p *parser) inherit(d *draft) bool {
	if p.Last != nil {
		d.Job = p.Last.Job
	}
	return d.Job != ""
}

// resolve settles what an order means once all its words are read. It reports false when they make no sense together.
func (p *parser) resolve(d draft) (command.Reading, bool) {
	found, wording := d.signs(), words().verbs[d.Verb]
	found["DETAILS"] = d.days != nil || d.Given().Has(command.ParametersField|command.TaskField|command.GapsField)
	found["ALL"], found["GUESSED"], found["EACHDAY"], found["AGAIN"] = d.All, d.guessed, p.has(words().EachDay), p.has(words().Repeating)
	found["JOBLIKE"] = d.Table != "" && p.isJobLike(d.Table, d.Verb)
	m := p.outline(p.message[p.start:], found)
	if m.meets(wording.Unless) || d.All && (d.Job != "" || d.Run != "" || found["DETAILS"]) {
		return command.Reading{}, false
	}
	if m.meets(wording.Refuses.When) {
		return wording.Refuses.refusal(), true
	}
	if spec, _ := d.Verb.Spec(); !d.starts() && d.days != nil && !spec.Takes.Has(command.RangeField) {
		return command.Unclear("I cannot %s by date.%s The form is `%s`.", d.Verb, nothingDone, spec.Usage), true
	}
	for _, verb := range slices.Sorted(maps.Keys(wording.Means)) {
		if m.meets(wording.Means[verb]) {
			d.Verb, d.guessed = verb, true
		}
	}
	if d.Verb == same || d.Verb.Takes(command.ParametersField) && d.Verb.Takes(command.TaskField) && !found["JOB"] && p.inherit(&d) {
		p.fillFromLast(&d)
	}
	if d.Verb.Changes() {
		if p.isQuestion() && (!d.guessed || !p.is(p.start+1, "about")) { // "what about the 16th?" is a proposal
			return words().Hedges["question"].refusal(), true
		}
		// A whole command in backticks may be a quotation, or pasted from the help.
		d.guessed = d.guessed || p.at(p.start).code || p.mayBeRemark() || d.Run != "" && d.Job != ""
		if !p.isTyped() { // "load sales" beside a job called load-sales
			other, end := p.jobAt(p.start)
			d.guessed = d.guessed || end > p.start+1 && other != d.Job
		}
	}
	return p.complete(d), true
}

// isJobLike reports whether a word that stands in a table's place is more likely a job's name, or a part of one.
func (p *parser) isJobLike(name string, verb command.Verb) bool {
	if strings.ContainsAny(name, `."`) {
		return false
	}
	mayBeJob := !p.is(p.start, string(verb)) || words().vocabulary[name] || strings.Contains(name, "-") || fault.Nearest(name, p.catalog.names()) != ""
	return p.catalog.named(name) != "" || mayBeJob && p.catalog.table(name) == ""
}

// fillFromLast fills a draft with what the thread's last command had and the message did not change.
func (p *parser) fillFromLast(d *draft) {
	last := *p.Last
	// After a re-run or a question, the thread does not tell the first run's parameters.
	d.guessed = d.guessed || d.Verb != same || last.Verb != command.Run
	if d.Verb == same {
		if d.Verb = command.Run; last.Verb.Takes(command.ParametersField) && (!last.Verb.Changes() || d.days == nil) {
			d.Verb = last.Verb
		}
	}
	parameters := maps.Collect(maps.All(last.Parameters))
	if dates := dateParameters(p.catalog.job(d.Job)); d.days != nil && len(dates) == 1 {
		delete(parameters, dates[0])
	}
	if maps.Copy(parameters, d.Parameters); len(parameters) > 0 {
		d.Parameters = parameters
	}
	if d.Task == "" {
		d.Task, d.Downstream, d.Upstream = last.Task, last.Downstream, last.Upstream
	}
	if d.Verb.Takes(command.GapsField) {
		d.From, d.To, d.MissingOnly, d.DateParameter = last.From, last.To, d.MissingOnly || last.MissingOnly, last.DateParameter
	}
}

// complete turns a draft into a command, or into a question for what it lacks.
func (p *parser) complete(d draft) command.Reading {
	if d.fault != nil {
		return command.Reject(d.fault)
	}
	if d.Verb == command.Run && (d.MissingOnly || d.days != nil && d.days.isRange) {
		d.Verb = command.Backfill
	}
	spec, _ := d.Verb.Spec()
	if d.days != nil {
		d.From, d.To, d.guessed = d.days.from, d.days.to, d.guessed || d.days.guessed
		if d.days.fault != nil && spec.Takes.Has(command.RangeField) {
			d.From, d.To = "", ""
			return d.ask(command.AskRange, d.days.fault)
		}
		if d.days.isRange && !spec.Takes.Has(command.RangeField) {
			return command.Unclear("A %s is for one day. The form is `%s`.", d.Verb, spec.Usage)
		}
	}
	switch p.fillFromThread(&d, spec); {
	case d.misnamed != nil:
		return d.ask(command.AskJob, d.misnamed)
	case spec.Needs.Has(command.RunField) && !d.Given().Has(spec.Needs):
		return d.ask(command.AskRun, fault.New(fault.Unclear, "Which run? Give its number, or a job's name for its latest run.").At("run"))
	case spec.Needs.Has(command.JobField) && !d.Given().Has(spec.Needs):
		return d.ask(command.AskJob, fault.New(fault.Unclear, "Which job? The form is `%s`, and `jobs` lists them.", spec.Usage).At("job"))
	case spec.Requires.Has(command.RangeField) && p.catalog.job(d.Job) != nil && (d.From == "" || d.To == ""):
		which := fault.New(fault.Unclear, "Which days? Give the first and the last, as in `from 1995-03-01 to 1995-03-31`.")
		return d.ask(command.AskRange, which.At("from"))
	case spec.Requires.Has(command.UntilField) && d.Until == "":
		return d.ask(command.AskUntil, fault.New(fault.Unclear, "For how long? %s", command.WhenHint).At("until"))
	case spec.Needs != 0 && !d.Given().Has(spec.Needs), spec.Requires&^(d.Given()|command.RangeField) != 0:
		return command.Unclear("That lacks a part. The form is `%s`.", spec.Usage)
	case spec.Takes.Has(command.ParametersField) && !spec.Takes.Has(command.RangeField) && d.From != "":
		return p.assignDay(d)
	}
	if d.Run != "" {
		d.Job = ""
	}
	if d.Given()&^spec.Takes != 0 {
		return command.Unclear("That has a part which %s does not take. The form is `%s`.", d.Verb, spec.Usage)
	}
	return command.Reading{Kind: command.Understood, Command: d.Command, Guessed: d.guessed, LeftOut: leftOut(d.comment)}
}

// fillFromThread makes a bare verb mean the thread's run or job.
func (p *parser) fillFromThread(d *draft, spec command.Spec) {
	sameJob := p.Last != nil && d.Job == p.Last.Job && d.repeats()
	if d.ofThread {
		spec.Needs = spec.Takes
	}
	switch {
	case !spec.Needs.Has(command.JobField) || d.All || d.misnamed != nil || d.Run != "" || d.Job != "" && !sameJob:
	case spec.Needs.Has(command.RunField) && p.Run != "":
		d.Run = p.Run
	case d.Job == "" && p.inherit(d):
		d.guessed = d.guessed || d.Verb.Changes()
	}
}

// assignDay completes a draft whose date was given with no name, by moving it from From to the job's date parameter.
func (p *parser) assignDay(d draft) command.Reading {
	j := p.catalog.job(d.Job)
	names := dateParameters(j)
	if d.DateParameter != "" {
		names = []string{d.DateParameter}
	}
	switch {
	case len(names) > 1:
		which := fault.New(fault.Unclear, "%s has several dates. Which one is %s: %s?", d.Job, d.From, strings.Join(names, " or "))
		return d.ask(command.AskDateParameter, which)
	case len(names) == 1:
		d.set(names[0], value{Value: sqltext.TextValue(d.From)})
	case j != nil && (d.From != p.Now.Format(time.DateOnly) || !d.guessed): // "run it today" names no day to load
		d.fault = fault.New(fault.Invalid, "%s has no date parameter, so it cannot run for %s. `show %[1]s` lists what it takes.", d.Job, d.From)
	}
	d.days, d.From, d.To, d.DateParameter = nil, "", "", ""
	return p.complete(d)
}

func (d *draft) ask(field string, f *fault.Error) command.Reading {
	reading := command.Reject(f)
	if f.Code == fault.Unclear {
		reading.Question = &command.Question{Command: d.Command, Field: field, Guessed: d.guessed}
	}
	return reading
}

// Settle finishes a command that was made outside the grammar, as if it had been typed and guessed:
// it finds the job, fills in the thread's run, and asks for what is missing.
func Settle(proposed command.Command, c command.Context) command.Reading {
	p := newParser(nil, c)
	d := draft{Command: proposed, guessed: true}
	if d.Job != "" {
		if d.Job = p.catalog.named(proposed.Job); d.Job == "" {
			d.misname(proposed.Job, fault.Nearest(proposed.Job, p.catalog.names()))
		}
	}
	return p.complete(d)
}
