package sqltext

import (
	"regexp"
	"strings"
	"sync"
)

const masked = "…"

// maskPatterns are compiled on first use, since most processes never see an engine error.
var maskPatterns = sync.OnceValue(func() (p struct{ row, key, pointed, aboutValue, number, typeName *regexp.Regexp }) {
	// A row may hold anything, line breaks too, so these take the rest of the message.
	p.row = regexp.MustCompile(`(?s)(Failing row contains|Original Line:|Partition key of the failing row contains|JSON data, line \d+:|Malformed records are detected in record parsing:).*`)
	p.key = regexp.MustCompile(`(?s)(Key \(.*?\)=)\(.*\)`)
	// DuckDB repeats a value, or the SQL, on a line of its own with a caret under it.
	p.pointed = regexp.MustCompile(`\n(?:LINE \d+: )?(.*)\n[ \t]*\^+[ \t]*`)
	p.aboutValue = regexp.MustCompile(`(?i)overflow|out of range|\bcast|conver|\bvalues?\b`)
	p.number = regexp.MustCompile(`(?i)(?:\b(?:line|byte|position|sqlstate|column|row):? |\bdecimal\(\d+, ?|\bdecimal\(|\butf-)?-?\b\d[\w.:+-]*\b`)
	p.typeName = regexp.MustCompile(`^(STRING|VARCHAR|BOOLEAN|(TINY|SMALL|BIG)?INT|FLOAT|DOUBLE|DATE|TIMESTAMP(_NTZ)?|BINARY|DECIMAL\(\d+,\d+\))$`)
	return p
})

// MaskValues hides each value in an engine's message that does not occur in ownSQL: quoted ones,
// PostgreSQL's keys and rows, and the numbers and input lines that DuckDB leaves unquoted.
// Where it cannot tell how far a value reaches, it hides more.
func MaskValues(message, ownSQL string) string {
	p, own := maskPatterns(), ownText(strings.ToLower(ownSQL))
	message = p.row.ReplaceAllString(message, "$1 "+masked)
	message = p.key.ReplaceAllString(message, "$1("+masked+")")
	message = p.pointed.ReplaceAllStringFunc(message, func(lines string) string {
		if own.has(strings.Trim(p.pointed.FindStringSubmatch(lines)[1], ". ")) {
			return lines
		}
		return ""
	})
	message = own.maskQuoted(message)
	if !p.aboutValue.MatchString(message) {
		return message
	}
	return p.number.ReplaceAllStringFunc(message, func(number string) string {
		if labelled := !isDigit(number[0]) && number[0] != '-'; labelled || own.has(number) {
			return number
		}
		return masked
	})
}

// ownText is the job's SQL in lower case.
type ownText string

// has reports whether s occurs in the SQL as whole words.
func (own ownText) has(s string) bool {
	s, sql := strings.ToLower(s), string(own)
	if s == "" {
		return true
	}
	for from := 0; ; from++ {
		found := strings.Index(sql[from:], s)
		if found < 0 {
			return false
		}
		from += found
		if !wordAt(sql, from-1) && !wordAt(sql, from+len(s)) {
			return true
		}
	}
}

func wordAt(s string, i int) bool { return i >= 0 && i < len(s) && isWordByte(s[i]) }

// maskQuoted hides from the first foreign quoted text to the last quote of its kind that does not
// close the job's own text, because engines do not escape the quotes inside a value.
func (own ownText) maskQuoted(message string) string {
	var out strings.Builder
	for i := 0; i < len(message); {
		if !opensQuote(message, i) {
			out.WriteByte(message[i])
			i++
			continue
		}
		if end, ok := own.quotedAt(message, i); ok {
			out.WriteString(message[i:end])
			i = end
			continue
		}
		quote, end := message[i], len(message)
		for j := i + 1; j < len(message); j++ {
			if message[j] != quote {
				continue
			}
			if ownEnd, ok := own.quotedAt(message, j); ok && end < j && opensQuote(message, j) {
				j = ownEnd - 1
			} else if !wordAt(message, j+1) {
				end = j + 1
			}
		}
		out.WriteString(string(quote) + masked + string(quote))
		i = end
	}
	return out.String()
}

// opensQuote tells an opening quote from the apostrophe in "can't".
func opensQuote(s string, i int) bool { return s[i] == '"' || s[i] == '\'' && !wordAt(s, i-1) }

// quotedAt returns the end of the text quoted at index i, if that text may be shown.
func (own ownText) quotedAt(message string, i int) (end int, ok bool) {
	length := strings.IndexByte(message[i+1:], message[i])
	if length < 0 {
		return 0, false
	}
	text, end := message[i+1:i+1+length], i+length+2
	if wordAt(message, end) || text == "" && end < len(message) && !strings.ContainsRune(whitespace+".,", rune(message[end])) {
		return 0, false
	}
	return end, own.has(text) || maskPatterns().typeName.MatchString(text)
}
