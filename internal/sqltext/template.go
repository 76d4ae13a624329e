package sqltext

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// MaxBytes is the limit on the SQL of one job, and so of any statement.
const MaxBytes = 64 << 20

// Template is one statement, or a fragment of one, with {{ }} in it.
type Template struct {
	Source  string
	Uses    Uses
	Effects Effects
	Secrets []SecretUse // these stay as written when it is rendered, until FillSecrets

	dialect Dialect
	slots   []slot
}

// slot is one {{ }}, together with the type keyword before it if there is one.
type slot struct {
	start, end   int
	keyword, gap string // DATE, and what lies between it and the {{
	interval     bool   // it follows INTERVAL, where every engine takes a quoted number
	readsOutput  bool
	value        evaluator
}

// typeKeywords maps the keywords of typed literals to the parameter type they imply.
var typeKeywords = map[string]string{
	"date": "date", "time": "",
	"timestamp": "timestamp", "timestamptz": "timestamp", "timestamp_ntz": "timestamp", "timestamp_ltz": "timestamp",
}

// quotedPlaceholder tells a misplaced {{ }} from an array or JSON text such as '{{1,2},{3,4}}'.
var quotedPlaceholder = regexp.MustCompile(`\{\{\s*[A-Za-z_][\w.-]*\s*(\}\}|\|)|` +
	`\{\{[^{}]*\b(identifier\(|params[.\[]|tasks[.\[]|run_date\b|run_started_at\b|run_id\b|job_name\b)[^{}]*\}\}`)

// Compile reads one statement. Two statements in one text are an *Error; a closing ; is fine.
func Compile(sql string, d Dialect) (*Template, error) {
	c, err := lexCode(sql, d)
	if err != nil {
		return nil, err
	}
	c = c.statement()
	if len(c) == 0 {
		return nil, errorAt(0, "the statement is empty")
	}
	if end := c.statementEnd(d); end < len(c) {
		return nil, errorAt(c[end+1].Offset, "a second statement starts here; give each statement its own entry")
	}
	t := &Template{Source: sql, dialect: d}
	for i, token := range c {
		switch {
		case token.secretName() != "":
			t.Secrets = append(t.Secrets, SecretUse{token.secretName(), token.Offset})
		case token.Kind == Placeholder:
			err = t.addSlot(c, i)
		case token.Kind == String || token.Kind == QuotedName:
			err = checkQuoted(token)
		case token.Is("{") && c.at(i+1).IsAny("%", "#") && c.at(i+1).Offset == token.end():
			err = errorAt(token.Offset, "Jinja's blocks and comments are not read here; write the SQL out, or repeat the task with for_each")
		}
		if err != nil {
			return nil, err
		}
	}
	t.Effects = effectsOf(c, d)
	return t, nil
}

func checkQuoted(token Token) error {
	if !strings.Contains(token.Text, "{{") {
		return nil
	}
	found := quotedPlaceholder.FindStringIndex(token.Text)
	switch {
	case found == nil:
		return nil
	case token.Kind == QuotedName:
		return errorAt(token.Offset+found[0], "{{ }} is inside a quoted name; it yields a value, never a name")
	}
	return errorAt(token.Offset+found[0], "{{ }} is inside a quoted string; it brings its own quotes, so write DATE {{ run_date }} or 'text' || {{ run_id }}")
}

func (t *Template) addSlot(c code, i int) error {
	token, before := c[i], c.at(i-1)
	value, uses, err := compileExpression(token.inside(), token.Offset+2, false)
	if err != nil {
		return err
	}
	s := slot{start: token.Offset, end: token.end(), value: value, interval: before.Is("interval")}
	if implied, typed := typeKeywords[strings.ToLower(before.Text)]; typed && !c.at(i-2).IsAny(".", "::") {
		s.start, s.keyword, s.gap = before.Offset, before.Text, t.Source[before.end():token.Offset]
		for p := range uses.Params {
			if uses.Params[p].yields {
				uses.Params[p].After = implied
			}
		}
	}
	s.readsOutput = slices.ContainsFunc(uses.Tasks, TaskUse.IsOutput)
	t.Uses.Add(uses)
	t.slots = append(t.slots, s)
	return nil
}

// Render replaces each {{ }} with a literal. Its error names what is missing, and holds no value.
func (t *Template) Render(scope Scope) (string, error) {
	size := len(t.Source)
	for _, s := range t.slots {
		if !s.readsOutput { // any other value was counted before the run began
			continue
		}
		v, _ := s.value(&scope) // render reports an error
		if size += len(v.Raw); size > MaxBytes {
			return "", fmt.Errorf("with other tasks' outputs written in, the statement has more than the limit of %d MiB of SQL", MaxBytes>>20)
		}
	}
	return t.render(&scope, false)
}

// RenderPublic is Render with every {{ }} that reads a task's output column left as written,
// for plans and for readers who may not see warehouse values. So is one that cannot be worked out.
func (t *Template) RenderPublic(s Scope) string {
	sql, _ := t.render(&s, true) // a public rendering has no errors
	return sql
}

// RenderWith is Render for checking SQL with no run: standIn takes the place of every secret, and of each value that the scope lacks.
func (t *Template) RenderWith(scope Scope, standIn Value) string {
	filled := *t
	filled.slots = slices.Clone(t.slots)
	for i, s := range filled.slots {
		filled.slots[i].readsOutput = false
		if _, err := s.value(&scope); err == nil {
			continue
		}
		if filled.slots[i].value = constant(standIn); s.keyword != "" {
			filled.slots[i].value = constant(Value{})
		}
	}
	secrets := map[string]string{}
	for _, use := range t.Secrets {
		secrets[use.Name] = standIn.Raw
	}
	sql, _, _ := FillSecrets(filled.RenderPublic(scope), t.dialect, secrets) // it lexes, and has no other secret
	return sql
}

func (t *Template) render(scope *Scope, public bool) (string, error) {
	if len(t.slots) == 0 {
		return t.Source, nil
	}
	var out strings.Builder
	out.Grow(len(t.Source))
	done := 0
	for _, s := range t.slots {
		if public && s.readsOutput {
			continue
		}
		v, err := s.value(scope)
		if err != nil {
			if public {
				continue
			}
			return "", err
		}
		out.WriteString(t.Source[done:s.start])
		if written := out.String(); written != "" && fuses(written[len(written)-1]) {
			out.WriteByte(' ')
		}
		out.WriteString(t.literal(s, v))
		if done = s.end; done < len(t.Source) && fuses(t.Source[done]) {
			out.WriteByte(' ')
		}
	}
	out.WriteString(t.Source[done:])
	return out.String(), nil
}

func (t *Template) literal(s slot, v Value) string {
	switch {
	case s.keyword != "":
		return t.dialect.typedLiteral(s.keyword, s.gap, v)
	case s.interval && v.Kind == Number:
		return t.dialect.Literal(TextValue(v.Raw))
	}
	return t.dialect.Literal(v)
}

// fuses reports whether a literal that touches c could be read as one token with it.
func fuses(c byte) bool { return isWordByte(c) || strings.IndexByte("'\"`.$&{", c) >= 0 }

// Condition is a compiled `condition` or `when`.
type Condition struct {
	Source string
	Uses   Uses

	value evaluator
}

// CompileCondition reads an expression that yields true or false. It may be wrapped in {{ }}.
func CompileCondition(source string) (*Condition, error) {
	text, offset := source, 0
	if trimmed := strings.TrimSpace(source); strings.HasPrefix(trimmed, "{{") && placeholderEnd(trimmed) == len(trimmed) {
		text, offset = trimmed[2:len(trimmed)-2], strings.Index(source, "{{")+2
	} else if strings.HasPrefix(trimmed, "{{") {
		return nil, errorAt(0, "a condition needs no {{ }}; write it like params.mode == 'full'")
	}
	value, uses, err := compileExpression(text, offset, true)
	if err != nil {
		return nil, err
	}
	return &Condition{Source: source, Uses: uses, value: value}, nil
}

// Holds evaluates the condition. Its error holds no value.
func (c *Condition) Holds(s Scope) (bool, error) { return c.value.truth(&s) }
