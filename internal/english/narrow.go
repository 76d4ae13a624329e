package english

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"medallion-bot/internal/command"
	plain "medallion-bot/internal/words"
)

// narrow completes a question. Each of its parts goes into a clause that the verb takes, is covered by the verb's answer, or is named as left out.
func (p *parser) narrow(verb command.Verb, q question) command.Reading {
	d := draft{Command: command.Command{Verb: verb}, ofThread: q.outline.meets(words().OfThread)}
	hasRun := verb.Takes(command.RunField) && slices.ContainsFunc(q.parts, func(each part) bool { return each.Run != "" })
	covered := words().verbs[verb].covered
	var leftOut []string
	var notes string
	for _, each := range q.parts {
		if !verb.Takes(command.JobField) { // a job's name is a word to narrow a list by
			each.Word = cmp.Or(each.Word, each.Job)
		} else if hasRun { // a run's number says which job
			each.Job, each.misnamed = "", nil
		}
		told := covered[each.topic] || covered["TASK"] && each.Task != "" ||
			covered["STATE"] && each.Status != "" && !each.ofLatest && (!each.widened || covered["CAUSE"])
		switch applied := !each.excluded && d.apply(each.draft); {
		case !applied && !told && !slices.Contains(leftOut, "“"+each.said+"”"):
			leftOut = append(leftOut, "“"+each.said+"”")
		case applied && each.widened:
			notes += fmt.Sprintf("I read “%s” as %s. ", each.said, cmp.Or(plain.If(each.Status != "", each.Status+" for any cause"), "whole days"))
		case applied && each.guessed && each.Job != "" && each.Job == d.Job:
			notes += fmt.Sprintf("I read “%s” as %s. ", each.said, d.Job)
		}
	}
	reading := p.complete(d)
	if len(leftOut) > 0 {
		notes += fmt.Sprintf("I left out %s: this answers `%s`.", strings.Join(leftOut, " and "), reading.Command)
	}
	reading.LeftOut = strings.TrimSpace(notes)
	return reading
}

// apply adds a part to the draft. It reports false when the verb has no clause for it, or the clause is taken by another value.
func (d *draft) apply(part draft) (applied bool) {
	spec, _ := d.Verb.Spec()
	with := *d
	for _, clause := range spec.Clauses {
		value := clause.Get(part.Command)
		if value != "" && value != clause.Get(with.Command) && clause.Set(&with.Command, value) != nil {
			return false
		}
		applied = applied || value != ""
	}
	if part.misnamed != nil && spec.Takes.Has(command.JobField) && d.Job == "" && d.misnamed == nil {
		with.misnamed, applied = part.misnamed, true
	}
	if applied && part.days != nil && part.days.fault != nil {
		with.days = part.days
	}
	*d = with
	return applied
}
