package english

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"unicode"

	"medallion-bot/internal/command"
	"medallion-bot/internal/fault"
	"medallion-bot/internal/job"
	"medallion-bot/internal/sqltext"
)

// value is what was read for a parameter.
type value struct {
	sqltext.Value
	guessed bool
	fault   *fault.Error
}

func parameterOf(j *job.Job, name string) job.Parameter {
	if i := slices.IndexFunc(known(j).Parameters, func(p job.Parameter) bool { return p.Name == name }); i >= 0 {
		return j.Parameters[i]
	}
	return job.Parameter{Name: name}
}

// set copies the parameters, since a draft shares them with the drafts of other phrases.
func (d *draft) set(name string, v value) {
	if earlier, ok := d.Parameters[name]; ok && earlier != v.Value {
		v.fault = fault.New(fault.Unclear, "%s is given twice, with different values. Give it once.", name).At(name)
	}
	d.Parameters = maps.Collect(maps.All(d.Parameters))
	d.Parameters[name], d.guessed, d.fault = v.Value, d.guessed || v.guessed, cmp.Or(v.fault, d.fault)
}

// assignment reads NAME = VALUE. An unknown name is passed on, for dispatch to refuse with the nearest one.
func (p *parser) assignment(i int, d *draft) int {
	said := p.at(i).text
	if !d.starts() || !p.is(i+1, "=|:") || !isName(said) {
		return i
	}
	j := p.subject(i, d)
	name := parameterNamed(j)(said)
	if name == "" && p.is(i, "date|day") && len(dateParameters(j)) == 1 {
		name, d.guessed = j.DateParameters()[0], true
	}
	if name == "" {
		_, jobEnd := p.jobAt(i)
		_, spanEnd := p.calendar(false).spanAt(i)
		if p.is(i, "task|job") || spanEnd > i+2 || p.is(i+1, ":") && (jobEnd > i || !p.isUnknownWord(i)) {
			return i
		}
		name = said
	}
	v, end := p.valueAt(i+2, parameterOf(j, name))
	if end == i+2 {
		v.fault = fault.New(fault.Unclear, "%s has no value. Write it as `%[1]s = VALUE`.", name).At(name)
	}
	d.set(name, v)
	return end
}

// namedValue reads "region EUROPE", "mode set to full" and "in full mode", which need a name that the job has.
func (p *parser) namedValue(i int, d *draft) int {
	if !d.starts() {
		return i
	}
	j := p.subject(i, d)
	if name, nameEnd := p.nameAt(i, parameterNamed(j)); name != "" {
		parameter, start := parameterOf(j, name), p.skip(nameEnd, words().Operators)
		v, end := p.valueAt(start, parameter)
		sure := p.is(start-1, "=|:") || p.isValue(start, parameter)
		// A last word after "set to" is likely the value, even if it has a meaning in other sentences.
		if end > start && (sure || p.is(start-1, "to|equals") && isFreeText(parameter) && p.endsAt(start+1)) {
			v.guessed = v.guessed || !sure || !p.is(start-1, "=|:|to|equals") && p.mayBeProse(start, parameter)
			d.set(name, v)
			return end
		}
	}
	for n := 1; n <= 5; n++ {
		name, end := p.nameAt(p.skip(i+n, `as the?`), parameterNamed(j))
		if name == "" || p.is(end, "=|:") {
			continue
		}
		before := *p
		before.message = p.message[:i+n]
		parameter := parameterOf(j, name)
		if v, valueEnd := before.valueAt(i, parameter); valueEnd == i+n && v.fault == nil && p.isValue(i, parameter) && !p.isValue(end, parameter) {
			v.guessed = v.guessed || p.mayBeProse(i, parameter)
			d.set(name, v)
			return end
		}
	}
	return i
}

// isValue reports whether what stands at i can be the parameter's value with no = before it.
func (p *parser) isValue(i int, parameter job.Parameter) bool {
	if _, end := p.choiceAt(i, parameter); end > i || p.at(i).kind == quoted {
		return true
	}
	if _, end := p.calendar(false).periodAt(i); parameter.Type == job.Date {
		return end > i
	}
	if _, end := p.jobAt(i); end > i || p.is(i+1, "=") {
		return false
	}
	text := p.at(i).text
	allCaps := p.at(i).kind == word && text == strings.ToUpper(text) && !p.isAllCaps()
	return p.isUnknownWord(i) || allCaps && p.is(i, "all|no|us|it") || parameter.Type == job.Boolean && p.is(i, "yes|no|on|off")
}

// bareValue reads a value with no name: one of a parameter's choices, or "for EUROPE" when just one parameter could take it.
func (p *parser) bareValue(i int, d *draft) int {
	j := p.subject(i, d)
	if j == nil || !d.starts() {
		return i
	}
	var chosen, open []job.Parameter
	for _, parameter := range j.Parameters {
		if _, end := p.choiceAt(i, parameter); end > i {
			chosen = append(chosen, parameter)
		} else if isFreeText(parameter) {
			open = append(open, parameter)
		}
	}
	if len(chosen) == 1 {
		v, end := p.choiceAt(i, chosen[0])
		d.set(chosen[0].Name, value{Value: v, guessed: !p.is(i-1, "a|an|in|as") && p.skip(end, words().RunNouns) == end})
		return end
	}
	if len(open) != 1 || !p.is(i-1, "for|in") || !p.isValue(i, open[0]) || p.at(i).kind == word && !isCapital(p.at(i).text) {
		return i
	}
	v, end := p.valueAt(i, open[0])
	v.guessed = true
	d.set(open[0].Name, v)
	return end
}

// choiceAt reads one of the parameter's allowed values, in any letter case.
func (p *parser) choiceAt(i int, parameter job.Parameter) (sqltext.Value, int) {
	var choice sqltext.Value
	_, end := p.nameAt(i, func(said string) string {
		at := slices.IndexFunc(parameter.Enum, func(v sqltext.Value) bool { return v.Raw == said })
		if at < 0 {
			at = slices.IndexFunc(parameter.Enum, func(v sqltext.Value) bool {
				return strings.EqualFold(v.Raw, said) || !p.is(i-1, "=|:") && oneOf(strings.ToLower(said), v.Raw+"ly|"+v.Raw+"y") // "incrementally"
			})
		}
		if at < 0 {
			return ""
		}
		choice = parameter.Enum[at]
		return said
	})
	return choice, end
}

func (p *parser) valueAt(i int, parameter job.Parameter) (value, int) {
	t := p.at(i)
	s, dateEnd := p.calendar(false).periodAt(i)
	switch {
	case t.kind == mark || t.kind == word && p.is(i+1, "="):
		return value{}, i
	case parameter.Type == job.Date && dateEnd > i && !s.isRange:
		return value{Value: sqltext.TextValue(s.from), guessed: s.guessed}, dateEnd
	case t.kind == quoted:
		return value{Value: sqltext.TextValue(t.text)}, i + 1
	case t.kind == literal:
		return value{Value: sqltext.Typed(t.text)}, i + 1
	case dateEnd > i+1 && (parameter.Type == job.Date || !s.guessed):
		text := strings.ReplaceAll(p.text(i, dateEnd), " ,", ",")
		return value{Value: sqltext.TextValue(text), guessed: true}, dateEnd
	case parameter.Type == job.Timestamp && p.isUnknownWord(i+1) && isDigit(p.at(i + 1).key[0]) && strings.Contains(p.at(i+1).key, ":"):
		return value{Value: sqltext.TextValue(p.text(i, i+2))}, i + 2
	}
	if choice, end := p.choiceAt(i, parameter); end > i {
		return value{Value: choice}, end
	}
	return p.wordsAt(i, parameter)
}

// wordsAt reads an unquoted value. Where it has several words the last may not belong to it, so it is a guess.
func (p *parser) wordsAt(i int, parameter job.Parameter) (value, int) {
	end := i + 1
	isText := isFreeText(parameter)
	for isText && p.isUnknownWord(end) && p.skip(end+1, `=|:`) == end+1 && isCapital(p.at(end).text) == isCapital(p.at(i).text) && !p.opensDetail(end) {
		end++
	}
	text := p.text(i, end)
	unresolved := isText && (command.IsUnsure(p.at(i).key) || isPlaceholder(text))
	// In "EAST ONE" and "Buy Now" the last word has a meaning of its own, but is more likely part of the value.
	meaningful := words().JobNouns.or(words().RunNouns).or(words().verbs[command.Run].Fillers)
	cutShort := isText && p.at(end).kind == word && !p.is(end+1, "=|:") &&
		(p.skip(end, meaningful) > end && !p.is(end, "only|just") || isCapital(p.at(end).text) && !p.isAllCaps())
	lostMarks := isText && p.at(i).styled && p.is(i-1, "=|:")
	return value{Value: sqltext.Typed(text), guessed: end > i+1 || cutShort || unresolved || lostMarks}, end
}

// opensDetail reports whether a job, a date or a parameter's name stands at i.
func (p *parser) opensDetail(i int) bool {
	_, jobEnd := p.jobAt(i)
	_, dateEnd := p.calendar(false).periodAt(i)
	name, _ := p.nameAt(i, parameterNamed(p.catalog.job(p.mentions()[0].name)))
	return jobEnd > i || dateEnd > i || name != ""
}

// isAllCaps reports whether the message is in capitals, so that they mark nothing.
func (p *parser) isAllCaps() bool {
	first := p.at(p.start).text
	return first == strings.ToUpper(first)
}

// mayBeProse reports whether a value with no = before it may be an ordinary word, as in "any region" or "region unchanged".
func (p *parser) mayBeProse(i int, parameter job.Parameter) bool {
	return isFreeText(parameter) && p.at(i).kind == word && strings.IndexFunc(p.at(i).text, unicode.IsLower) == 0
}

// isPlaceholder reports whether a value was left as a runbook writes it: <region>, ${REGION} or dots.
func isPlaceholder(text string) bool {
	return strings.IndexAny(text, "<$") == 0 || strings.Trim(text, ".…_") == ""
}

func isFreeText(parameter job.Parameter) bool {
	return len(parameter.Enum) == 0 && (parameter.Type == "" || parameter.Type == job.String)
}

func isCapital(text string) bool {
	return strings.IndexFunc(text, unicode.IsUpper) == 0
}
