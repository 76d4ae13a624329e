package sqltext

import (
	"encoding/hex"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

const (
	// shortSecret is the length under which a secret turns up inside ordinary words by chance.
	shortSecret = 6
	// LongSecret is the length from which a secret is not also somebody's word for a job or a value.
	LongSecret = 12
	// shortestPiece is the least of a secret that is looked for where an engine may have cut it.
	shortestPiece = 8
)

// Redactor holds each secret as it is, and as a URL, a quoted string or SQL would spell it.
type Redactor []string

// NewRedactor ignores empty secrets.
func NewRedactor(secrets []string) (spellings Redactor) {
	for _, secret := range secrets {
		if secret = strings.TrimSpace(secret); secret == "" {
			continue
		}
		quoted := strconv.Quote(secret)
		spellings = append(spellings, secret, quoted[1:len(quoted)-1], url.QueryEscape(secret), url.PathEscape(secret), url.User(secret).String(),
			strings.ReplaceAll(secret, `'`, `''`), strings.ReplaceAll(secret, `"`, `""`), backslashEscaper.Replace(secret), prefixEscaper.Replace(secret))
		if len(secret) >= LongSecret {
			spellings = append(spellings, hex.EncodeToString([]byte(secret)), strings.ToUpper(hex.EncodeToString([]byte(secret))))
		}
	}
	slices.Sort(spellings)
	return slices.Compact(spellings)
}

// Replace hides every secret. A short one is hidden only where it is not part of a longer word.
func (r Redactor) Replace(text string) string { return redactSpans(text, r.find(text)) }

func (r Redactor) find(text string) (spans []span) {
	for _, secret := range r {
		for from := 0; ; {
			at := strings.Index(text[from:], secret)
			if at < 0 {
				break
			}
			start, end := from+at, from+at+len(secret)
			if len(secret) >= shortSecret || !insideWord(text, start) && !insideWord(text, end) {
				spans = append(spans, span{start, end})
			}
			from = start + 1
		}
	}
	return spans
}

// echo is where DuckDB repeats a stretch of the statement, with a caret under it.
var echo = regexp.MustCompile(`\s*\nLINE \d+: .*\n *\^+`)

// ReplaceInError is for the error of a statement that held the secrets. An engine may cut one short or change its letter case,
// so pieces are hidden too, and the echo of the statement is dropped.
func (r Redactor) ReplaceInError(message string) string {
	if len(r) == 0 {
		return message
	}
	pieces := map[string]bool{}
	for _, secret := range r {
		for i := 0; i+shortestPiece <= len(secret); i++ {
			pieces[strings.ToLower(secret[i:i+shortestPiece])] = true
		}
	}
	message = echo.ReplaceAllString(message, "")
	spans := r.find(message)
	for i := 0; i+shortestPiece <= len(message); i++ {
		if pieces[strings.ToLower(message[i:i+shortestPiece])] {
			spans = append(spans, span{i, i + shortestPiece})
		}
	}
	return strings.ToValidUTF8(redactSpans(message, spans), "")
}

func insideWord(text string, at int) bool {
	before, _ := utf8.DecodeLastRuneInString(text[:at])
	after, _ := utf8.DecodeRuneInString(text[at:])
	return isWordPart(before) && isWordPart(after)
}

func isWordPart(r rune) bool { return r == '_' || unicode.IsLetter(r) || unicode.IsDigit(r) }
