package job

import (
	"errors"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"gopkg.in/yaml.v3"

	"medallion-bot/internal/sqltext"
)

type templateKey struct {
	sql     string
	dialect sqltext.Dialect
}

// compiled is kept by its text, since generated jobs and aliases repeat statements.
type compiled struct {
	template *sqltext.Template
	essence  string
	err      error
}

// template compiles SQL from the file. It returns nil when there is none, or after a fault.
// With an unknown datasource nothing is compiled, since the dialect decides what is a fault.
func (r *TaskReader) template(source text) *sqltext.Template {
	if source.Node == nil || !r.hasDialect || r.swallowsCode(source) {
		return nil
	}
	resolved, ok := r.inSQL(source)
	if !ok {
		return nil
	}
	key := templateKey{resolved.Text, r.warehouse.Dialect}
	c := r.templates[key]
	if c == nil {
		c = &compiled{essence: essence(key.sql, key.dialect)}
		c.template, c.err = sqltext.Compile(key.sql, key.dialect)
		r.templates[key] = c
	}
	if c.err != nil {
		r.faultIn(source.Node, resolved, c.err)
		return nil
	}
	for _, use := range c.template.Secrets {
		if !r.restoring && !slices.Contains(r.env.Secrets, use.Name) {
			r.faultAt(source.Node, resolved.Origin(use.Offset), "There is no secret %q under secrets in bot.yaml.%s", use.Name, r.Suggest(use.Name, r.env.Secrets))
		}
	}
	r.Describe(c.essence)
	r.use(placedUses{c.template.Uses, source.Node, false}, resolved)
	r.Task.SQL = append(r.Task.SQL, SQL{Template: c.template, Place: r.startOf(source.Node), Datasource: r.side.Datasource})
	return c.template
}

func (r *TaskReader) condition(source text) *sqltext.Condition {
	if source.Node == nil {
		return nil
	}
	var condition *sqltext.Condition
	resolved, err := r.constants().InExpression(source.Value)
	if err == nil {
		condition, err = sqltext.CompileCondition(resolved.Text)
	}
	if err != nil {
		r.faultIn(source.Node, resolved, err)
		return nil
	}
	r.Describe(essence(resolved.Text, sqltext.Dialect{BackslashEscapes: true, DoubleQuotedText: true, Backticks: true}))
	r.use(placedUses{condition.Uses, source.Node, true}, resolved)
	return condition
}

func (r *TaskReader) faultIn(node *yaml.Node, resolved sqltext.Resolved, err error) {
	offset := 0
	if placed, ok := errors.AsType[*sqltext.Error](err); ok {
		offset = resolved.Origin(placed.Offset)
	}
	r.faultAt(node, offset, "%s", sentence(err.Error()))
}

// withoutCredentials is for every reader, since problems reach Slack and the audit, and an author has the line itself.
func withoutCredentials(problems Problems, sources []string) Problems {
	var credentials []string
	for _, source := range sources {
		credentials = append(credentials, sqltext.Credentials(source)...)
	}
	typed := sqltext.NewRedactor(credentials)
	for i := range problems {
		problems[i].Message = typed.ReplaceInError(problems[i].Message)
	}
	return problems
}

// sentence gives a message of the SQL reader the form of the others.
func sentence(message string) string {
	first, width := utf8.DecodeRuneInString(message)
	if word, _, _ := strings.Cut(message, " "); !strings.ContainsAny(word, "._(") {
		message = string(unicode.ToUpper(first)) + message[width:]
	}
	if strings.HasSuffix(message, "?") || strings.HasSuffix(message, ".") {
		return message
	}
	return message + "."
}

func (r *TaskReader) use(uses placedUses, resolved sqltext.Resolved) {
	r.Task.Uses.Add(uses.Uses)
	uses.Params, uses.Tasks = slices.Clone(uses.Params), slices.Clone(uses.Tasks)
	for i, use := range uses.Params {
		uses.Params[i].Offset = resolved.Origin(use.Offset)
	}
	for i, use := range uses.Tasks {
		uses.Tasks[i].Offset = resolved.Origin(use.Offset)
	}
	if len(uses.Params)+len(uses.Tasks) > 0 {
		r.uses = append(r.uses, uses)
	}
}

// swallowsCode reports a -- comment that runs on over a line of code, because YAML joined the two lines.
func (r *TaskReader) swallowsCode(source text) bool {
	if source.Node.Style&yaml.LiteralStyle != 0 {
		return false
	}
	comments := sqltext.LineComments(source.Value, r.warehouse.Dialect)
	if len(comments) == 0 {
		return false
	}
	lines := r.LineStarts(source.Node)
	for _, comment := range comments {
		opener := "#"
		if comment.Text[0] != '#' {
			opener = comment.Text[:2]
		}
		for ; len(lines) > 1 && lines[1].Offset < comment.Offset+len(comment.Text); lines = lines[1:] {
			if next := lines[1].Offset; next > comment.Offset && !strings.HasPrefix(source.Value[next:], opener) {
				r.FaultOnLine(lines[0].Line, "YAML joins the lines of this statement, so this %s comment swallows the SQL after it. "+
					"Write the statement as a | block.", opener)
				return true
			}
		}
	}
	return false
}

// essence is SQL without its layout and comments.
func essence(sql string, dialect sqltext.Dialect) string {
	tokens, err := sqltext.Lex(sql, dialect)
	if err != nil {
		return sql
	}
	var out strings.Builder
	for _, token := range tokens {
		switch {
		case !token.IsCode() || token.Is(";"):
			continue
		case token.Kind == sqltext.Placeholder:
			out.WriteString("{{" + strings.TrimSpace(token.Text[2:len(token.Text)-2]) + "}}")
		default:
			out.WriteString(token.Text)
		}
		out.WriteByte(' ')
	}
	return out.String()
}

// nameParts gives the dotted parts of a name, and none for text that is anything else.
// A name goes into generated SQL as it is spelt, so it cannot hold a comment either.
func (r *TaskReader) nameParts(name string) []string {
	parts, ok := sqltext.NameParts(name, r.warehouse.Dialect)
	tokens, _ := sqltext.Lex(name, r.warehouse.Dialect)
	if !ok || slices.Contains(parts, "") || slices.ContainsFunc(tokens, func(token sqltext.Token) bool { return !token.IsCode() }) {
		return nil
	}
	return parts
}

// Name checks that a value is a name of at most so many parts, and returns it as spelt, or "".
func (r *TaskReader) Name(source text, of string, maxParts int) string {
	if source.Node == nil || !r.hasDialect {
		return ""
	}
	resolved, ok := r.inSQL(source)
	if !ok {
		return ""
	}
	name := strings.TrimSpace(resolved.Text)
	if strings.Contains(name, "{{") {
		r.Fault(source.Node, "A %s's name takes {{ }} only as {{ identifier(…) }}, of vars, item and literals.", of)
		return ""
	}
	if parts := len(r.nameParts(name)); parts == 0 || parts > maxParts {
		r.Fault(source.Node, "%q is not a %s name. Quote a name with spaces or hyphens as the warehouse does.", name, of)
		return ""
	}
	return name
}

// Table returns a table's name as spelt, and as compared.
func (r *TaskReader) Table(source text) (name string, compared []sqltext.Table) {
	if name = r.Name(source, "table", 3); name == "" {
		return "", nil
	}
	r.side.Named = append(r.side.Named, name)
	return name, []sqltext.Table{strings.ToLower(strings.Join(r.nameParts(name), "."))}
}

func (r *TaskReader) tables(sources []text) (tables []sqltext.Table) {
	for _, source := range sources {
		_, compared := r.Table(source)
		tables = append(tables, compared...)
	}
	return tables
}
