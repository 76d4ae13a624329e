package job

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"medallion-bot/internal/fault"
	"medallion-bot/internal/sqltext"
	"medallion-bot/internal/words"
	"medallion-bot/internal/yamlfile"
)

// MaxValueBytes is the limit on one parameter's value.
const MaxValueBytes = 64 << 10

// DateParameters lists the parameters of type date.
func (j *Job) DateParameters() (names []string) {
	for _, p := range j.Parameters {
		if p.Type == Date {
			names = append(names, p.Name)
		}
	}
	return names
}

// Check puts given values under their declared names, in their types' one spelling, and drops empty ones.
// The error is a *fault.Error with Field set: Invalid for an unknown name or a bad value, Unclear for an ambiguous date.
func (j *Job) Check(given sqltext.Values) (sqltext.Values, error) {
	checked := make(sqltext.Values, len(given))
	var faults []error
	for _, name := range slices.Sorted(maps.Keys(given)) {
		p, refusal := j.parameter(name)
		if refusal != nil {
			return nil, fault.All(append(faults, refusal)...)
		}
		if p.isEmpty(given[name]) {
			continue
		}
		value, refusal := p.accept(given[name])
		if refusal != nil {
			faults = append(faults, refusal)
			continue
		}
		if earlier, repeated := checked[p.Name]; repeated && earlier != value {
			return nil, fault.New(fault.Invalid, "%s is given twice, with different values.", p.Name).AtParameter(p.Name)
		}
		checked[p.Name] = value
	}
	if faults != nil {
		return nil, fault.All(faults...)
	}
	return checked, j.checkSize(checked)
}

// Bind adds defaults to checked values, and lists the required parameters that still have none.
func (j *Job) Bind(checked sqltext.Values) (bound sqltext.Values, missing []Parameter) {
	bound = make(sqltext.Values, len(j.Parameters))
	for _, p := range j.Parameters {
		switch value, given := checked[p.Name]; {
		case given:
			bound[p.Name] = value
		case p.Default != nil:
			bound[p.Name] = *p.Default
		case p.Required:
			missing = append(missing, p)
		}
	}
	return bound, missing
}

func (j *Job) parameter(name string) (Parameter, error) {
	var names []string
	for _, p := range j.Parameters {
		if strings.EqualFold(p.Name, name) {
			return p, nil
		}
		names = append(names, p.Name)
	}
	hint := fault.Suggest(name, names)
	switch {
	case len(names) == 0:
		hint = " It takes none."
	case hint == "" && len(names) <= 12:
		hint = " It takes " + strings.Join(names, ", ") + "."
	}
	return Parameter{}, fault.New(fault.Invalid, "%s has no parameter %q.%s", j.Name, clip(name), hint).At(clip(name))
}

// isEmpty reports a value that counts as not given. A JSON null is one, unless the parameter can be NULL.
func (p Parameter) isEmpty(value sqltext.Value) bool {
	if value.Kind == sqltext.Null {
		takesAnything := p.Type == "" && len(p.Enum) == 0
		return !takesAnything && !slices.Contains(p.Enum, value) && (p.Default == nil || *p.Default != value)
	}
	return value.Raw == "" || p.Type != "" && p.Type != String && strings.TrimSpace(value.Raw) == ""
}

// accept returns a value in its type's one spelling.
func (p Parameter) accept(value sqltext.Value) (sqltext.Value, error) {
	if value.Kind == sqltext.Null {
		return value, nil
	}
	value, refusal := p.convert(value)
	if refusal == nil && len(p.Enum) > 0 {
		value, refusal = p.choose(value)
	}
	if refusal != nil {
		return sqltext.Value{}, fault.New(fault.From(refusal).Code, "%s: %s", p.Name, refusal).AtParameter(p.Name)
	}
	return value, nil
}

func (p Parameter) convert(value sqltext.Value) (sqltext.Value, error) {
	switch {
	case len(value.Raw) > MaxValueBytes:
		return value, fault.New(fault.Invalid, "The value is longer than the limit of %d KiB.", MaxValueBytes>>10)
	case !utf8.ValidString(value.Raw):
		return value, fault.New(fault.Invalid, "The value is not UTF-8 text.")
	}
	raw := strings.TrimSpace(value.Raw)
	switch p.Type {
	case String:
		return sqltext.TextValue(value.Raw), nil
	case Integer, Number:
		return parseNumber(raw, p.Type)
	case Boolean:
		truth, ok := yamlfile.ParseBool(raw)
		if !ok && raw != "0" && raw != "1" {
			return value, fault.New(fault.Invalid, "%q is not true or false.", clip(raw))
		}
		return sqltext.BoolValue(truth || raw == "1"), nil
	case Date:
		date, refusal := ParseDate(raw)
		return sqltext.TextValue(date), refusal
	case Timestamp:
		instant, refusal := parseTimestamp(raw)
		return sqltext.TextValue(instant), refusal
	}
	// Chat has no booleans, and the text 'true' would fail a condition written for a true or false default.
	if truth, ok := yamlfile.ParseBool(raw); ok && p.Default != nil && p.Default.Kind == sqltext.Bool {
		return sqltext.BoolValue(truth), nil
	}
	return value, nil
}

var numeral = regexp.MustCompile(`^(?:\+|(-))?([0-9]*)(\.[0-9]+)?([eE][+-]?[0-9]{1,3})?$`)

func parseNumber(raw string, t ParamType) (sqltext.Value, error) {
	match := numeral.FindStringSubmatch(raw)
	if match == nil || match[2]+match[3] == "" || t == Integer && strings.Trim(match[3], ".0")+match[4] != "" {
		example := "a number, such as 1234.5"
		if t == Integer {
			example = "a whole number, such as 1234"
		}
		return sqltext.Value{}, fault.New(fault.Invalid, "%q is not %s.", clip(raw), example)
	}
	digits := match[1] + cmp.Or(strings.TrimLeft(match[2], "0"), "0")
	if t == Number {
		digits += match[3] + match[4]
	}
	return sqltext.Value{Kind: sqltext.Number, Raw: digits}, nil
}

// choose finds a value in the enum, in another letter case if only one entry fits.
func (p Parameter) choose(value sqltext.Value) (sqltext.Value, error) {
	var alike []sqltext.Value
	var allowed []string
	for _, choice := range p.Enum {
		if choice.Kind != sqltext.Null && choice.Raw == value.Raw {
			return choice, nil
		}
		if strings.EqualFold(choice.String(), value.Raw) {
			alike = append(alike, choice)
		}
		allowed = append(allowed, choice.String())
	}
	if len(alike) == 1 {
		return alike[0], nil
	}
	hint := fault.Suggest(value.Raw, allowed)
	if len(allowed) <= 20 {
		hint = " Use " + yamlfile.Choices(allowed) + "."
	}
	return value, fault.New(fault.Invalid, "%q is not allowed.%s", clip(value.Raw), hint)
}

// clip shortens what someone typed, for a message.
func clip(typed string) string { return words.ClipBytes(typed, MaxNameLength) }
