package english

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"medallion-bot/internal/command"
	"medallion-bot/internal/fault"
)

// cannot says plainly that the bot does not do what was asked, and names the nearest thing that it does.
func (p *parser) cannot() (command.Reading, bool) {
	q := p.divide()
	limit := q.outline.meeting(maps.Values(words().Limits))[0]
	if limit.Reason == "" {
		return command.Reading{}, false
	}
	return command.Reject(fault.New(fault.Invalid, "%s %s", limit.Reason, p.examples(q).Replace(limit.Advice))), true
}

// Nearest names the commands nearest to a message, for when a model could make nothing of it either.
func Nearest(text string, c command.Context) string { return newParser(lex(text), c).offer() }

// offer names the three commands nearest to a message that was not understood: first those whose orders it has words of.
func (p *parser) offer() string {
	p.lenient = true
	q, cues := p.divide(), slices.Clone(words().cues)
	for _, o := range p.orders() {
		if o.verb != same && !o.loose && !o.participle && p.skip(p.start, phrases(o.phrase)) > p.start {
			cues = append(cues, cue{When: "START", Weight: math.MaxInt16, verb: o.verb})
		}
	}
	var forms []string
	for _, c := range q.outline.meeting(slices.Values(cues)) {
		spec, _ := c.verb.Spec()
		opening, _, _ := strings.Cut(strings.ReplaceAll(spec.Usage, " [", "|"), "|") // its name and subject
		if form := "`" + cmp.Or(words().verbs[c.verb].Offer, opening) + "`"; len(forms) < 3 && !slices.Contains(forms, form) {
			forms = append(forms, form)
		}
	}
	near := p.examples(q).Replace(strings.Join(forms, ", "))
	return "The nearest that I can do: " + near + ". `help` lists the rest."
}

// examples fills a form with the job, run and table of the message, else of the thread, else with some that the team has.
func (p *parser) examples(q question) *strings.Replacer {
	var c command.Command
	for _, each := range q.parts {
		c.Job, c.Run, c.Table, c.Word = cmp.Or(c.Job, each.Job), cmp.Or(c.Run, each.Run), cmp.Or(c.Table, each.Table), cmp.Or(c.Word, each.Word)
	}
	c.Job = cmp.Or(c.Job, cmp.Or(p.Last, &command.Command{}).Job)
	wanted := "." + strings.ToLower(cmp.Or(c.Table, c.Word)) + "."
	some, best := command.Command{Job: "JOB", Table: "TABLE"}, ""
	for _, j := range p.catalog.contents().all {
		for _, task := range j.Tasks {
			for _, table := range append(slices.Clone(task.Writes), "TABLE") {
				// "true" sorts after "false", so each condition counts for more than all those after it.
				if fit := fmt.Sprint(strings.Contains("."+table+".", wanted), j.Name == c.Job, table != "TABLE", len(j.Triggers) > 0); fit > best {
					some, best = command.Command{Job: j.Name, Table: table}, fit
				}
			}
		}
	}
	name := command.JobSlot.Spell(cmp.Or(c.Job, some.Job))
	return strings.NewReplacer("JOB", name, "RUN", cmp.Or(c.Run, p.Run, name), "TABLE", cmp.Or(c.Table, some.Table))
}
