package sparksql

import (
	"strconv"
	"strings"
	"unicode/utf16"
)

var escapes = map[byte]string{'0': "\x00", 'b': "\b", 'n': "\n", 'r': "\r", 't': "\t", 'Z': "\x1a", '%': `\%`, '_': `\_`}

// Unquote returns the text of one string token: '…', "…" or r'…'.
func Unquote(literal string) string {
	if literal[0] == 'r' || literal[0] == 'R' {
		return literal[2 : len(literal)-1]
	}
	quote, rest := literal[0], literal[1:len(literal)-1]
	var text strings.Builder
	for rest != "" {
		piece, width := rest[:1], 1
		switch {
		case len(rest) == 1:
		case rest[0] == quote: // doubled
			width = 2
		case rest[0] == '\\':
			piece, width = unescape(rest)
		}
		text.WriteString(piece)
		rest = rest[width:]
	}
	return text.String()
}

// unescape reads the escape that s starts with.
func unescape(s string) (text string, width int) {
	if high, ok := codePoint(s, `\u`, 4, 16); ok {
		if low, ok := codePoint(s[6:], `\u`, 4, 16); ok && utf16.IsSurrogate(high) {
			return string(utf16.DecodeRune(high, low)), 12
		}
		return string(high), 6
	}
	if r, ok := codePoint(s, `\U`, 8, 16); ok {
		return string(r), 10
	}
	if r, ok := codePoint(s, `\`, 3, 8); ok && r < 0x80 {
		return string(r), 4
	}
	if text, ok := escapes[s[1]]; ok {
		return text, 2
	}
	return s[1:2], 2
}

func codePoint(s, prefix string, digits, base int) (rune, bool) {
	s, ok := strings.CutPrefix(s, prefix)
	if !ok || len(s) < digits {
		return 0, false
	}
	n, err := strconv.ParseUint(s[:digits], base, 32)
	return rune(n), err == nil
}
