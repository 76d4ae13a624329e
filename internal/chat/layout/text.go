// Package layout turns views into Slack messages. It only lays out and escapes, and stays within Slack's limits.
package layout

import (
	"encoding/json"
	"strings"
	"unicode/utf8"

	"medallion-bot/internal/lazy"
	"medallion-bot/internal/view"
	"medallion-bot/internal/words"
)

const zeroWidth = "\u200b"

var (
	entities = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;")
	// styled finds what mrkdwn would show as bold, italic, struck or code.
	styled = lazy.Regexp("(?:^|[^\\pL\\pN])(?:\\*[^*\\s][^*\\n]*\\*|_[^_\\s][^_\\n]*_|~[^~\\s][^~\\n]*~)|`[^`]*`")
	// mrkdwn has no escape for these; a zero-width space on each side keeps one from opening or closing a style.
	markers = strings.NewReplacer("*", zeroWidth+"*"+zeroWidth, "_", zeroWidth+"_"+zeroWidth, "~", zeroWidth+"~"+zeroWidth, "`", "ˋ")
)

// clip cuts text so that, escaped and in JSON, it takes at most limit bytes. Counting so errs on the safe side of every limit.
func clip(text string, limit int) string {
	text = strings.ToValidUTF8(text, "\uFFFD")
	used, cut := 0, 0
	for at, r := range text {
		if used <= limit-len("…") {
			cut = at
		}
		if used += weight(r); used > limit {
			return text[:cut] + "…"
		}
	}
	return text
}

func weight(r rune) int {
	switch {
	case r == '&', r == '<', r == '>':
		return len(`\u0026amp;`)
	case r == '\n', r == '"', r == '\\':
		return 2
	case r < ' ', r == '\u2028', r == '\u2029':
		return len(`\u0000`)
	default:
		return utf8.RuneLen(r)
	}
}

// size is the bytes that markup takes in JSON.
func size(markup string) int { return len(encode(markup)) }

func encode(v any) json.RawMessage {
	raw, err := json.Marshal(v)
	if err != nil {
		panic(err) // only our own types and Block Kit's come here
	}
	return raw
}

// escape makes foreign text safe for plain_text.
func escape(text string, limit int) string { return entities.Replace(clip(text, limit)) }

// prose makes foreign text safe for mrkdwn: it pings nobody, links nowhere and takes no style.
func prose(text string, limit int) string { return escape(unstyled(clip(text, limit)), limit) }

// sentence is prose for the bot's own sentences, which put commands between backticks.
func sentence(text string, limit int) string {
	parts := strings.Split(clip(text, limit), "`")
	if len(parts)%2 == 0 {
		return prose(text, limit)
	}
	for i, part := range parts {
		if i%2 == 0 {
			parts[i] = unstyled(part)
		}
	}
	return escape(strings.Join(parts, "`"), limit)
}

func unstyled(text string) string { return styled().ReplaceAllStringFunc(text, markers.Replace) }

// code shows foreign text inline, in a fixed width.
func code(text string, limit int) string {
	return "`" + escape(strings.ReplaceAll(words.OneLine(text), "`", "ˋ"), limit) + "`"
}

// codeBlock shows foreign text as a block, in a fixed width.
func codeBlock(text string, limit int) string {
	return "```\n" + escape(strings.ReplaceAll(strings.TrimRight(text, " \n"), "``", "`"+zeroWidth+"`"+zeroWidth), limit) + "\n```"
}

// link shows label, which is markup, as a link when there is somewhere to go.
func link(url, label string) string {
	if url == "" {
		return label
	}
	return "<" + strings.ReplaceAll(entities.Replace(url), "|", "%7C") + "|" + label + ">"
}

func mention(id string) string {
	if strings.HasPrefix(id, "S") {
		return "<!subteam^" + entities.Replace(id) + ">"
	}
	return "<@" + entities.Replace(id) + ">"
}

// icons has no sign for the states of a day, which only a calendar shows.
var icons = map[view.State]string{
	view.Completed: "✅", view.Failed: "❌", view.Running: "🔄", view.Cancelled: "🛑", view.Skipped: "➖",
	view.Warning: "⚠️", view.Waiting: "✋", view.Queued: "⏳", view.Pending: "⏳",
	view.Late: "⏰", view.Taken: "👀", view.Dismissed: "☑️",
}

// marked puts a state's sign before markup.
func marked(state view.State, markup string) string { return words.Join(" ", icons[state], markup) }

// line is markup that fits a section, however many parts it has.
func line(l view.Line) string {
	parts := l.Parts()
	kept := min(len(parts), maxParts)
	texts := words.Each(parts[:kept], func(s view.Span) string { return span(s, min(maxSentence, maxLine/kept)) })
	return words.Dotted(append(texts, words.More(len(parts)-kept))...)
}

func span(s view.Span, limit int) string {
	var text string
	switch {
	case s.Style == view.Literal && s.URL == "":
		text = code(s.String(), limit)
	case s.Style == view.Sentence:
		text = sentence(s.String(), limit)
	default:
		text = link(s.URL, prose(words.OneLine(s.String()), limit))
	}
	if s.Style == view.Strong {
		text = "*" + text + "*"
	}
	return marked(s.State, text)
}

// AltText makes a picture's description fit.
func AltText(text string) string { return escape(text, maxFallback) }
