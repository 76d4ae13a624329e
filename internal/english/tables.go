package english

import (
	"strings"

	"medallion-bot/internal/command"
)

// tableWording is the words of questions about tables. common.yaml explains its keys.
// They stay out of the vocabulary, so that elsewhere they can still be names and values.
type tableWording struct {
	Layers, Cues, Trust, Fillers phrases
	States                       map[string]phrases
}

// tableQuestion reads a question about one table, or about those of a layer or a job.
func (p *parser) tableQuestion() (command.Reading, bool) {
	if p.isTyped() && !p.is(p.start, "show|status|table|tables") {
		return command.Reading{}, false
	}
	w := words().Tables
	var q question
	var name string
	var cued, trusts, isLayer bool
	for i := p.start; i < len(p.message); {
		cue, trust := p.skip(i, w.Cues), p.skip(i, w.Trust)
		next := max(cue, trust, p.skip(i, w.Fillers), p.skip(i, words().SmallWords), p.skip(i, words().Courtesies), p.skip(i, words().Opposites))
		for state, list := range w.States {
			if end := p.skip(i, list); end > i {
				q.states, q.Status, trust, next = append(q.states, state), state, end, max(next, end)
			}
		}
		t := p.at(i)
		if end := p.jobDetail(i, &q.draft); end > i {
			next = end
		} else if p.namesJobAt(i) && !p.is(i, "the") || p.is(i, "today") && q.days != nil {
			return command.Reading{}, false
		} else if end := p.questionDays(i, &q.draft); end > i {
			q.dayWords, next = p.text(i, end), end
		} else if end := p.skip(i, nights); end > i {
			q.night, next = p.text(i, end), end
		} else if p.isSeparator(i) {
			next = i + 1
		} else if next == i && name == "" && p.isUnknownWord(i) && command.IsTableName(t.text) && !isDigit(t.text[0]) {
			name, isLayer, next = t.text, p.skip(i, w.Layers) > i, i+1
		} else if next == i {
			return command.Reading{}, false
		} else {
			cued, trusts = cued || cue > i, trusts || trust > i
		}
		i = next
	}
	plural := p.find(`tables|layer|schema`) >= 0
	switch {
	case p.hasOrder() || p.hedged() && !p.isQuestion():
		return command.Reading{}, false
	case strings.Contains(name, ".") || name != "" && !isLayer && !plural && (cued || trusts):
		q.Verb, q.Table, q.states = command.Table, name, nil // its verdict says which state holds
	case name != "" && (isLayer || plural):
		q.Verb, q.Word = command.Tables, name
	case name == "" && (trusts && p.find(`it|that|this`) < 0 || plural && p.find(`tables`) >= 0 && q.Job == "" && p.Last == nil):
		q.Verb, q.Word, q.Job = command.Tables, q.Job, ""
	default:
		return command.Reading{}, false
	}
	if q.Verb == command.Tables && q.Word != "" && !p.is(p.start, "what|which|list|show") {
		q.Status, q.states = "", nil // "is gold stale?" is answered by how all of gold stands
	}
	spec, _ := q.Verb.Spec()
	return p.narrow(q, spec), true
}

// refreshesTable tells "refresh TABLE" from "refresh JOB", which runs the job. A name with a hyphen and no dot is taken for a job's.
func (p *parser) refreshesTable() bool {
	i := p.skip(p.start+1, `the? table?`)
	t := p.at(i)
	isName := t.kind == quoted || p.isUnknownWord(i) && command.IsTableName(t.text) && !isDigit(t.text[0]) &&
		(strings.Contains(t.text, ".") || !strings.Contains(t.text, "-"))
	return isName && p.endsAt(p.skip(i+1, `table`)) && (p.firstJob(p.start) == "" || p.find(`table`) >= 0)
}
