package command

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"medallion-bot/internal/sqltext"
)

// MaxShown is the bytes of a typed form that one Slack message can always show whole, however much escaping it needs.
const MaxShown = 1000

// String is the typed form. Parse reads it back to the same command, except that true, false and NULL come back as text.
func (c Command) String() string {
	parts := []string{string(c.Verb)}
	add := func(keyword, value string) {
		if value != "" {
			parts = append(parts, strings.TrimLeft(keyword+" "+value, " "))
		}
	}
	switch {
	case c.Run == "":
		add("", spellName(c.Job))
	case c.From == "" && c.To != "": // "1 to DAY" is a range
		add("", "#"+c.Run)
	default:
		add("", c.Run)
	}
	add("", spellTable(c.Table))
	add("", c.Status)
	add("by", spellName(c.User))
	add("from", c.From)
	add("to", c.To)
	add("over", spellName(c.DateParameter))
	var assignments []string
	for _, name := range slices.Sorted(maps.Keys(c.Parameters)) {
		assignments = append(assignments, name+" = "+spellValue(c.Parameters[name]))
	}
	add("with", strings.Join(assignments, ", "))
	if c.Downstream {
		add("from", spellName(c.Task))
	} else {
		add("only", spellName(c.Task))
	}
	if c.MissingOnly {
		add("missing", "only")
	}
	if c.Anyway {
		add("", "anyway")
	}
	if c.Limit != 0 {
		add("limit", strconv.Itoa(c.Limit))
	}
	if c.Cursor != "" {
		add("cursor", quote(c.Cursor))
	}
	return strings.Join(parts, " ")
}

// spellName quotes a name that could be read as something else.
func spellName(name string) string {
	key := strings.ToLower(name)
	if name == "" || isPlain(name) && !isDigit(name[0]) && !vocabulary()[key] && runID(key) == "" {
		return name
	}
	return quote(name)
}

func spellTable(name string) string {
	if name == "" || tableName.FindString(name) == name {
		return name
	}
	return quote(name)
}

func spellValue(v sqltext.Value) string {
	if v.Kind != sqltext.Text || isPlain(v.Raw) && sqltext.Typed(v.Raw) == v && !oneOf(strings.ToLower(v.Raw), doubtfulValues) {
		return v.String()
	}
	return quote(v.Raw)
}

// isPlain reports whether s is letters and digits, with hyphens and underscores inside.
func isPlain(s string) bool {
	return s != "" && strings.Trim(s, "-_") == s && !strings.Contains(s, "--") &&
		!strings.ContainsFunc(s, func(r rune) bool { return !isAlphanumeric(r) && r != '-' && r != '_' })
}

func quote(s string) string { return `"` + strings.ReplaceAll(s, `"`, `""`) + `"` }
