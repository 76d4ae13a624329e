package sqltext

import (
	"maps"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/expr-lang/expr/ast"
	"github.com/expr-lang/expr/parser"

	"medallion-bot/internal/fault"
	"medallion-bot/internal/lazy"
)

// Constants are what is known when a job loads. They are written into a text before it is compiled,
// so that the lexer sees real table names.
type Constants struct {
	Vars Values
	Item *Value // nil outside for_each
	Read Values // gains each variable that a text reads
}

// Resolved is a text with its constants written in.
type Resolved struct {
	Text  string
	edits []edit
}

// edit says that Text[start:end] stands for the original's [from:to].
type edit struct{ start, end, from, to int }

// Origin returns the offset in the original text of an offset in Text.
func (r Resolved) Origin(offset int) int {
	after, _ := slices.BinarySearchFunc(r.edits, offset+1, func(e edit, offset int) int { return e.start - offset })
	switch {
	case after == 0:
		return offset
	case offset < r.edits[after-1].end:
		return r.edits[after-1].from
	}
	return r.edits[after-1].to + offset - r.edits[after-1].end
}

// replace puts what with returns in the place of each token. An error is placed at its token.
func replace(text string, tokens []Token, with func(Token) (string, error)) (Resolved, error) {
	var out strings.Builder
	var edits []edit
	done := 0
	for _, token := range tokens {
		replacement, err := with(token)
		if err != nil {
			return Resolved{}, errorAt(token.Offset, "%s", err)
		}
		if replacement != token.Text {
			out.WriteString(text[done:token.Offset])
			edits = append(edits, edit{out.Len(), out.Len() + len(replacement), token.Offset, token.end()})
			out.WriteString(replacement)
			done = token.end()
		}
	}
	return Resolved{out.String() + text[done:], edits}, nil
}

// expressionWord matches vars.NAME and item, and whatever could hold those letters and mean something else.
var expressionWord = lazy.Regexp(`'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"|tasks\.[\w.-]+|(?:vars)?\.[\pL\pN_]+|[\pL\pN_]+`)

// InExpression writes vars.NAME and item into a condition, or the inside of a {{ }}, as literals.
func (k Constants) InExpression(source string) (Resolved, error) {
	if len(source) > longestExpression || !strings.Contains(source, "vars.") && !strings.Contains(source, "item") {
		return Resolved{Text: source}, nil
	}
	var words []Token
	for _, m := range expressionWord().FindAllStringIndex(source, -1) {
		words = append(words, Token{Word, source[m[0]:m[1]], m[0]})
	}
	return replace(source, words, func(word Token) (string, error) {
		name, isVariable := strings.CutPrefix(word.Text, "vars.")
		switch value, defined := k.Vars[name]; {
		case isVariable && defined:
			k.Read[name] = value
			return expressionLiteral(value), nil
		case isVariable:
			return "", errorAt(0, "there is no variable %q under variables in bot.yaml.%s", name, fault.Suggest(name, slices.Sorted(maps.Keys(k.Vars))))
		case name != "item":
			return word.Text, nil
		case k.Item == nil:
			return "", errorAt(0, `only a task with "for_each" has an item`)
		}
		return expressionLiteral(*k.Item), nil
	})
}

func expressionLiteral(v Value) string {
	switch {
	case v.Kind == Text:
		return strconv.Quote(v.Raw)
	case strings.HasPrefix(v.Raw, "-"):
		return "(" + v.Raw + ")"
	}
	return v.String()
}

func (t Token) inside() string { return t.Text[2 : len(t.Text)-2] }

// InSQL turns each {{ identifier(…) }} into a quoted name, and writes constants into the other {{ }}.
func (k Constants) InSQL(sql string, d Dialect) (Resolved, error) {
	if !strings.Contains(sql, "{{") {
		return Resolved{Text: sql}, nil
	}
	tokens, _ := Lex(sql, d) // Compile reports what does not lex
	tokens = slices.DeleteFunc(tokens, func(t Token) bool { return t.Kind != Placeholder })
	return replace(sql, tokens, func(token Token) (string, error) {
		written, err := k.InExpression(token.inside())
		if err != nil {
			return "", err
		}
		arguments, isName := identifierArguments(token.inside())
		if !isName {
			return "{{" + written.Text + "}}", nil
		}
		touches := func(i int) bool { return i >= 0 && i < len(sql) && (fuses(sql[i]) || sql[i] == '}') && sql[i] != '.' }
		if touches(token.Offset-1) || touches(token.end()) {
			return "", errorAt(0, "identifier() gives a whole name, so join text inside it: identifier(vars.gold, 'sales_' + item)")
		}
		return k.identifier(arguments, written.Text, d)
	})
}

// InText puts the value of each {{ }} into text that is not SQL, such as a path.
func (k Constants) InText(text string) (string, error) {
	var placeholders []Token
	for at := 0; strings.Contains(text[at:], "{{"); {
		at += strings.Index(text[at:], "{{")
		length := placeholderEnd(text[at:])
		if length == unclosed {
			return "", errorAt(at, "this {{ is never closed")
		}
		placeholders = append(placeholders, Token{Placeholder, text[at : at+length], at})
		at += length
	}
	resolved, err := replace(text, placeholders, func(token Token) (string, error) {
		written, err := k.InExpression(token.inside())
		if err != nil {
			return "", err
		}
		if tree, err := parser.Parse(written.Text); err == nil && dependsOnRun(tree.Node) {
			return "", errorAt(0, "{{ }} here takes only %s", knownAtLoad)
		}
		value, _, err := compileExpression(written.Text, 0, false)
		if err != nil {
			return "", err
		}
		v, err := value(&Scope{})
		return v.Raw, err
	})
	return resolved.Text, err
}

const knownAtLoad = "what is known when the job loads: vars.NAME, item and literals"

func mentions(node ast.Node, is func(name string) bool) bool {
	return ast.Find(node, func(n ast.Node) bool {
		name, ok := n.(*ast.IdentifierNode)
		return ok && is(name.Value)
	}) != nil
}

func dependsOnRun(node ast.Node) bool {
	return mentions(node, func(name string) bool {
		return runVariables[name] != nil || name == "params" || name == "tasks" || name == "secrets"
	})
}

// identifierArguments reports whether an expression is one call of identifier.
func identifierArguments(source string) ([]ast.Node, bool) {
	if len(source) > longestExpression || !strings.Contains(source, "identifier") {
		return nil, false
	}
	if tree, err := parser.Parse(source); err == nil {
		if call, ok := tree.Node.(*ast.CallNode); ok && call.Callee.String() == "identifier" {
			return call.Arguments, true
		}
	}
	return nil, false
}

// identifier works out a call. It takes the arguments as they were written, and the call with its constants written in.
func (k Constants) identifier(asWritten []ast.Node, call string, d Dialect) (string, error) {
	arguments, _ := identifierArguments(call)
	if len(arguments) == 0 {
		return "", errorAt(0, "write identifier like identifier(vars.gold, 'sales')")
	}
	c := compiler{source: []rune(call)}
	var quoted []string
	for i, argument := range arguments {
		if dependsOnRun(argument) {
			return "", errorAt(0, "identifier() takes only %s. A parameter is never SQL text", knownAtLoad)
		}
		value := c.compile(argument, place{})
		if c.err != nil {
			return "", c.err
		}
		v, err := value(&Scope{})
		if err != nil {
			return "", err
		}
		parts := strings.Split(v.Raw, ".")
		if mentions(asWritten[i], func(name string) bool { return name == "item" }) {
			if strings.Contains(k.Item.Raw, ".") {
				parts = []string{v.Raw} // an item never adds parts
			}
		} else if unquoted, ok := NameParts(v.Raw, Dialect{Backticks: true}); ok && strings.ContainsAny(v.Raw, "`\"") {
			parts = unquoted
		}
		for _, part := range parts {
			// Spark replaces ${NAME} even inside quotes.
			if strings.TrimSpace(part) == "" || strings.ContainsFunc(part, unicode.IsControl) || strings.Contains(part, "${") {
				return "", errorAt(0, "identifier() cannot make a name of %q", v.Raw)
			}
			quoted = append(quoted, d.Name(part))
		}
	}
	return strings.Join(quoted, "."), nil
}
