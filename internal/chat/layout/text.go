// Package layout turns reports into Slack messages. It only lays out and escapes, and stays within Slack's limits.
package layout

import (
	"encoding/json"
	"regexp"
	"strings"
	"unicode/utf8"
)

const zeroWidth = "\u200b"

var (
	entities = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;")
	// styled finds what mrkdwn would show as bold, italic, struck or code.
	styled = regexp.MustCompile("(?:^|[^\\pL\\pN])(?:\\*[^*\\s][^*\\n]*\\*|_[^_\\s][^_\\n]*_|~[^~\\s][^~\\n]*~)|`[^`]*`")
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
func prose(text string, limit int) string { return escape(disarm(clip(text, limit)), limit) }

// speech is prose for the bot's own sentences, which put commands between backticks.
func speech(text string, limit int) string {
	parts := strings.Split(clip(text, limit), "`")
	if len(parts)%2 == 0 {
		return prose(text, limit)
	}
	for i, part := range parts {
		if i%2 == 0 {
			parts[i] = disarm(part)
		}
	}
	return escape(strings.Join(parts, "`"), limit)
}

func disarm(text string) string { return styled.ReplaceAllStringFunc(text, markers.Replace) }

func oneLine(text string) string { return strings.Join(strings.Fields(text), " ") }

// code shows foreign text inline, in a fixed width.
func code(text string, limit int) string {
	return "`" + escape(strings.ReplaceAll(oneLine(text), "`", "ˋ"), limit) + "`"
}

// listing shows foreign text as a block, in a fixed width.
func listing(text string, limit int) string {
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

// dotted joins the parts that are not empty.
func dotted(parts ...string) string {
	var kept []string
	for _, part := range parts {
		if part != "" {
			kept = append(kept, part)
		}
	}
	return strings.Join(kept, " · ")
}

func each[T any](items []T, line func(T) string) []string {
	lines := make([]string, len(items))
	for i, item := range items {
		lines[i] = line(item)
	}
	return lines
}
