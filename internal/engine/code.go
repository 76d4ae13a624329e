package engine

import (
	"slices"
	"strings"

	"medallion-bot/internal/sqltext"
)

// Code is one statement as an adapter reads and edits it: its tokens, with spaces and comments set aside.
type Code []Lexeme

// Lexeme is a token, and the spaces and comments before it.
type Lexeme struct {
	sqltext.Token
	before      string
	replacement *string
}

// ReadStatement lexes sql and drops a closing semicolon. An error is an *Error.
func ReadStatement(sql string, dialect sqltext.Dialect) (Code, error) {
	if strings.ContainsRune(sql, 0) { // an engine would take it for the end, and run what came before
		return nil, Errorf(SQLError, "the statement holds a NUL character")
	}
	tokens, err := sqltext.Lex(sql, dialect)
	if err != nil {
		return nil, &Error{Class: SQLError, Message: validText(err.Error()), Code: "42601"}
	}
	code, end := make(Code, 0, len(tokens)/2+1), 0
	for _, token := range tokens {
		if token.IsCode() {
			code = append(code, Lexeme{Token: token, before: sql[end:token.Offset]})
			end = token.Offset + len(token.Text)
		}
	}
	for code.Is(len(code)-1, ";") {
		code = code[:len(code)-1]
	}
	return code, nil
}

// Is reports whether there is a token at i, and it is one of the keywords or symbols.
func (c Code) Is(i int, words ...string) bool {
	return i >= 0 && i < len(c) && c[i].IsAny(words...)
}

// Has reports whether any token is one of the keywords or symbols.
func (c Code) Has(words ...string) bool {
	return slices.ContainsFunc(c, func(l Lexeme) bool { return l.IsAny(words...) })
}

// Next returns the index of the token after i, stepping over the whole bracket if one opens at i.
func (c Code) Next(i int) int {
	for depth := 0; i < len(c); {
		if c.Is(i, "(", "[", "{") {
			depth++
		} else if c.Is(i, ")", "]", "}") {
			depth--
		}
		if i++; depth <= 0 {
			break
		}
	}
	return i
}

// RewriteCall rewrites a call of the unqualified function name at i, if there is one with the right
// number of arguments: the pieces take the place of what is before, between and after them.
func (c Code) RewriteCall(i int, name string, pieces ...string) {
	if !c.Is(i+1, "(") || !c.Is(i, name) || c.Is(i-1, ".", "FUNCTION", "MACRO", "EXISTS") {
		return
	}
	arguments := c.Arguments(i + 1)
	if len(arguments) != len(pieces)-1 {
		return
	}
	c.Replace(i, pieces[0])
	c.Replace(i+1, "")
	if c.Is(i+2, ")") {
		c.Replace(i+2, "")
	}
	for n, argument := range arguments {
		i += len(argument) + 1
		c.Replace(i+1, pieces[n+1])
	}
}

// RewriteRules rewrites each call of assert_true. The pieces go before its condition, before its message and after that. A missing message is NULL.
func (c Code) RewriteRules(beforeCondition, beforeMessage, afterMessage string) {
	for i := range c {
		if c.Is(i, "assert_true") {
			c.RewriteCall(i, "assert_true", beforeCondition, beforeMessage, afterMessage)
			c.RewriteCall(i, "assert_true", beforeCondition, beforeMessage+"NULL"+afterMessage)
		}
	}
}

// Replace changes the text of the token at i. Is and Next go on seeing the original.
func (c Code) Replace(i int, text string) { c[i].replacement = &text }

// DropComments leaves only spaces and line breaks between the tokens, for an engine that would read the comments otherwise.
func (c Code) DropComments() {
	for i := range c {
		if strings.TrimSpace(c[i].before) != "" {
			c[i].before = " " + strings.Repeat("\n", strings.Count(c[i].before, "\n"))
		}
	}
}

// ReplaceAll puts text in place of the tokens from i up to end.
func (c Code) ReplaceAll(i, end int, text string) {
	for j := i + 1; j < end; j++ {
		c[j].before = ""
		c.Replace(j, "")
	}
	c.Replace(i, text)
}

// Arguments returns what the commas divide in the bracket that opens at i.
func (c Code) Arguments(i int) (arguments []Code) {
	for start, j := i+1, i+1; j < len(c) && !c.Is(i+1, ")"); j = c.Next(j) {
		if c.Is(j, ",", ")") {
			arguments, start = append(arguments, c[start:j]), j+1
		}
		if c.Is(j, ")") {
			return arguments
		}
	}
	return nil
}

// String returns the statement with its replacements.
func (c Code) String() string {
	var sql strings.Builder
	for _, lexeme := range c {
		sql.WriteString(lexeme.before)
		if lexeme.replacement != nil {
			sql.WriteString(*lexeme.replacement)
		} else {
			sql.WriteString(lexeme.Text)
		}
	}
	return sql.String()
}
