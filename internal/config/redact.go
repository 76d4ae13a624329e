package config

import (
	"cmp"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

const (
	hidden = "[redacted]"
	// shortSecret is the length under which a secret turns up inside ordinary words by chance.
	shortSecret = 6
	// longSecret is the length from which a secret is not also somebody's word for a job or a value.
	longSecret = 12
)

// Redact replaces every configured secret in text.
func (c *Config) Redact(text string) string { return c.spellings().Replace(text) }

// HoldsSecret reports whether text holds a configured secret that is too long to be there by chance, as "postgres" may be.
func (c *Config) HoldsSecret(text string) bool {
	return slices.ContainsFunc(c.spellings(), func(secret string) bool { return len(secret) >= longSecret && strings.Contains(text, secret) })
}

func (c *Config) spellings() redactor {
	c.redactOnce.Do(func() { c.redactor = newRedactor(c.secrets()) })
	return c.redactor
}

func (c *Config) secrets() (secrets []string) {
	for _, datasource := range c.Datasources {
		secrets = append(secrets, datasource.Settings.Secrets()...)
	}
	for _, bucket := range c.Storage {
		secrets = append(secrets, bucket.SecretKey)
	}
	for _, user := range c.Users {
		secrets = append(secrets, user.APIToken)
	}
	for _, secret := range c.WebhookSecrets {
		secrets = append(secrets, secret)
	}
	if c.Slack != nil {
		secrets = append(secrets, c.Slack.BotToken, c.Slack.AppToken, c.Slack.SigningSecret)
	}
	if c.LLM != nil {
		secrets = append(secrets, c.LLM.APIKey)
	}
	return secrets
}

// redactor holds each secret as it is, and as a URL or a quoted string would spell it.
type redactor []string

func newRedactor(secrets []string) (spellings redactor) {
	for _, secret := range secrets {
		secret = strings.TrimSpace(secret)
		if quoted := strconv.Quote(secret); secret != "" {
			spellings = append(spellings, secret, quoted[1:len(quoted)-1], url.QueryEscape(secret), url.PathEscape(secret), url.User(secret).String())
		}
	}
	slices.Sort(spellings)
	return slices.Compact(spellings)
}

// Replace hides the union of all matches, so that secrets which overlap leave nothing of each other.
// A short secret is hidden only where it is not part of a longer word.
func (r redactor) Replace(text string) string {
	type span struct{ start, end int }
	var spans []span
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
	if spans == nil {
		return text
	}
	slices.SortFunc(spans, func(a, b span) int { return cmp.Compare(a.start, b.start) })
	var out strings.Builder
	done := 0
	for _, s := range spans {
		if s.start >= done {
			out.WriteString(text[done:s.start])
			out.WriteString(hidden)
		}
		done = max(done, s.end)
	}
	return out.String() + text[done:]
}

func insideWord(text string, at int) bool {
	before, _ := utf8.DecodeLastRuneInString(text[:at])
	after, _ := utf8.DecodeRuneInString(text[at:])
	return isWordPart(before) && isWordPart(after)
}

func isWordPart(r rune) bool { return r == '_' || unicode.IsLetter(r) || unicode.IsDigit(r) }
