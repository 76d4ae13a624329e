package yamledit

import (
	"slices"
	"strconv"
	"strings"

	"gopkg.in/yaml.v3"

	"medallion-bot/internal/words"
	"medallion-bot/internal/yamlfile"
)

// place is what surrounds a value.
type place struct {
	inline bool // no line may be added, as between brackets
	flow   bool
	indent int // the column of its key or dash
}

// rendering is a value as text: what stands on the line of its key or dash, and the lines below, each with its line break before it.
type rendering struct{ head, body string }

// tall reports whether the value takes lines of its own, where it may.
func (v *Value) tall() bool {
	if v.origin != nil && isFlow(v.origin) && len(v.origin.Content) > 0 {
		return false
	}
	return strings.Contains(v.Text, "\n") || v.Kind == Map && len(v.Items) > 0 || slices.ContainsFunc(v.Items, (*Value).tall)
}

func newLine(indent int) string { return "\n" + strings.Repeat(" ", indent) }

func render(v *Value, in place) (r rendering) {
	switch {
	case v.Kind == Null:
		r.head = "null"
	case v.Kind == Text:
		return renderText(v, in)
	case in.inline || !v.tall():
		entries := words.Each(v.Items, func(item *Value) string { return renderEntry(v.Kind, item, place{inline: true, flow: true}) })
		if r.head = "[" + strings.Join(entries, ", ") + "]"; v.Kind == Map {
			r.head = "{" + strings.Join(entries, ", ") + "}"
		}
	default:
		in.indent += 2
		for _, item := range v.Items {
			r.body += newLine(in.indent) + renderEntry(v.Kind, item, in)
		}
	}
	return r
}

// renderEntry writes an item with its key or dash, which goes at the place's column.
func renderEntry(of Kind, item *Value, in place) string {
	r := render(item, in)
	switch {
	case of == Map:
		return strings.TrimSuffix(renderText(&Value{Text: item.Key}, place{inline: true, flow: true}).head+": "+r.head, " ") + r.body
	case in.flow:
		return r.head
	case r.head == "":
		return "- " + strings.TrimLeft(r.body, blanks)
	}
	return "- " + r.head + r.body
}

// renderText takes the first spelling that reads back rightly, beginning with the one that the value had.
func renderText(v *Value, in place) rendering {
	var style yaml.Style
	if v.origin != nil {
		style = v.origin.Style
	}
	oneLine := !strings.Contains(v.Text, "\n") && !strings.ContainsFunc(v.Text, needsEscape)
	single := "'" + strings.ReplaceAll(v.Text, "'", "''") + "'"
	switch {
	case !in.inline && v.Text != "" && (!oneLine || style&(yaml.LiteralStyle|yaml.FoldedStyle) != 0):
		if r := renderBlock(v.Text, in.indent+2); means(r.head+r.body, v.Text, in) {
			return r
		}
	case !oneLine, style&yaml.DoubleQuotedStyle != 0:
	case style&yaml.SingleQuotedStyle == 0 && v.Text != "<<" && means(v.Text, v.Text, in):
		return rendering{head: v.Text}
	case style&yaml.SingleQuotedStyle != 0 || strings.ContainsAny(v.Text, `"\`) && !strings.Contains(v.Text, "'"):
		return rendering{head: single}
	}
	return rendering{head: strconv.Quote(v.Text)} // YAML has all of Go's escapes
}

func needsEscape(r rune) bool { return r != '\n' && r != '\t' && !strconv.IsGraphic(r) }

func renderBlock(text string, indent int) rendering {
	r := rendering{head: "|"}
	if !strings.HasSuffix(text, "\n") {
		r.head = "|-"
	}
	for line := range strings.SplitSeq(strings.TrimSuffix(text, "\n"), "\n") {
		if line == "" {
			r.body += "\n"
		} else {
			r.body += newLine(indent) + line
		}
	}
	return r
}

func means(written, text string, in place) bool {
	read, ok := yamlfile.ReadScalar(written, in.flow)
	return ok && read == text && !strings.ContainsFunc(written, needsEscape)
}

// respell changes only the words that differ in a value as it is written, so that one over several lines keeps its line breaks.
func respell(written string, was *yaml.Node, text string, in place) (string, bool) {
	escape, from := func(word string) string { return word }, 0
	switch {
	case isBlockText(was):
		from = strings.IndexByte(written+"\n", '\n')
	case was.Style&yaml.SingleQuotedStyle != 0:
		escape, from = strings.NewReplacer("'", "''").Replace, 1
	case was.Style&yaml.DoubleQuotedStyle != 0:
		escape, from = strings.NewReplacer(`"`, `\"`, `\`, `\\`).Replace, 1
	}
	before, after := strings.Fields(was.Value), strings.Fields(text)
	if len(before) != len(after) {
		return "", false
	}
	var out strings.Builder
	out.WriteString(written[:from])
	rest := written[from:]
	for i, word := range before {
		gap, tail, found := strings.Cut(rest, escape(word))
		if !found {
			return "", false
		}
		out.WriteString(gap + escape(after[i]))
		rest = tail
	}
	out.WriteString(rest)
	return out.String(), means(out.String(), text, in)
}
