package sqltext

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// SecretUse is one {{ secrets.NAME }}.
type SecretUse struct {
	Name   string
	Offset int
}

var secretPlaceholder = regexp.MustCompile(`^\{\{\s*secrets\.([\w-]+)\s*\}\}$`)

// secretName returns the NAME of a token that is {{ secrets.NAME }}, or "".
func (t Token) secretName() string {
	if t.Kind == Placeholder {
		if match := secretPlaceholder.FindStringSubmatch(t.Text); match != nil {
			return match[1]
		}
	}
	return ""
}

// FillSecrets puts a literal in place of each {{ secrets.NAME }} of rendered SQL, and returns the values that it used.
// It goes by tokens, so a parameter that spells a placeholder stays the text that it is.
func FillSecrets(sql string, d Dialect, secrets map[string]string) (filled string, used []string, err error) {
	if !strings.Contains(sql, "secrets.") {
		return sql, nil, nil
	}
	tokens, err := Lex(sql, d)
	if err != nil {
		return "", nil, err
	}
	tokens = slices.DeleteFunc(tokens, func(t Token) bool { return t.secretName() == "" })
	size := len(sql)
	for _, token := range tokens {
		size += len(secrets[token.secretName()])
	}
	if size > MaxBytes {
		return "", nil, fmt.Errorf("with its secrets written in, the statement has more than the limit of %d MiB of SQL", MaxBytes>>20)
	}
	resolved, err := replace(sql, tokens, func(token Token) (string, error) {
		value, known := secrets[token.secretName()]
		if !known {
			return "", fmt.Errorf("there is no secret %q under secrets in bot.yaml", token.secretName())
		}
		used = append(used, value)
		return " " + d.plainString(value) + " ", nil
	})
	return resolved.Text, used, err
}

var (
	// Spark replaces ${NAME} even inside a string.
	backslashEscaper = strings.NewReplacer(`\`, `\\`, `'`, `\'`, `${`, `$\u007B`)
	prefixEscaper    = strings.NewReplacer(`\`, `\\`, `'`, `''`)
)

// plainString writes s as one string token. Literal may write an expression, which PASSWORD and ATTACH do not take.
func (d Dialect) plainString(s string) string {
	switch {
	case d.BackslashEscapes:
		return "'" + backslashEscaper.Replace(s) + "'"
	case d.EscapePrefix && strings.Contains(s, `\`): // E'…' reads the same whatever standard_conforming_strings is
		return "E'" + prefixEscaper.Replace(s) + "'"
	}
	return "'" + strings.ReplaceAll(s, "'", "''") + "'"
}
