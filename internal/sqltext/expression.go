package sqltext

import (
	"cmp"
	"errors"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/expr-lang/expr/ast"
	"github.com/expr-lang/expr/file"
	"github.com/expr-lang/expr/parser"

	"medallion-bot/internal/fault"
)

// longestExpression bounds the size, and with it the nesting, of a {{ }} or condition.
const longestExpression = 4000

var (
	// specialSpelling finds what expr would read as subtraction: a task's name, and a date
	// with no quotes. It matches strings too, so as to step over them.
	specialSpelling = regexp.MustCompile(`'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"|\btasks\.([\w-]+)|\b(\d{4}-\d\d-\d\d)\b`)
	taskStates      = []string{"completed", "failed", "skipped", "cancelled"}
)

// compiler turns expr's syntax tree into closures over Values. expr's own machine is not used: it
// computes in floats, and has loops and ranges that a job has no need of.
type compiler struct {
	source    []rune // expr counts places in runes
	offset    int
	condition bool
	uses      Uses
	err       error // the first fault; no evaluator may be called if there is one
}

// place says where in an expression a node stands.
type place struct {
	defaulted bool // on the left of default()
	yields    bool // its value can be the whole expression's
}

func (p place) operand() place { return place{defaulted: p.defaulted} }

func compileExpression(source string, offset int, condition bool) (evaluator, Uses, error) {
	if len(source) > longestExpression {
		return nil, Uses{}, errorAt(offset, "an expression may be at most %d characters long", longestExpression)
	}
	if !utf8.ValidString(source) {
		return nil, Uses{}, errorAt(offset, "the expression is not UTF-8 text")
	}
	if strings.TrimSpace(source) == "" {
		return nil, Uses{}, errorAt(offset, "the expression is empty")
	}
	parseable, err := maskTaskNames(source, offset)
	if err != nil {
		return nil, Uses{}, err
	}
	c := compiler{source: []rune(source), offset: offset, condition: condition}
	tree, err := parser.Parse(parseable)
	if syntax, ok := errors.AsType[*file.Error](err); ok {
		return nil, Uses{}, errorAt(c.offsetOf(syntax.Location), "cannot read the expression: %s%s", syntax.Message, syntaxHint(syntax.Message))
	}
	if condition && !canBeBool(tree.Node) {
		c.refuse(tree.Node, "a condition must be true or false, like params.mode == 'full'")
	}
	value := c.compile(tree.Node, place{yields: true})
	return value, c.uses, c.err
}

// maskTaskNames overwrites task names with underscores; the compiler reads them from the source.
func maskTaskNames(source string, offset int) (string, error) {
	if !strings.Contains(source, "-") && !strings.Contains(source, "tasks.") {
		return source, nil
	}
	masked := []byte(source)
	for _, m := range specialSpelling.FindAllStringSubmatchIndex(source, -1) {
		if m[4] >= 0 {
			return "", errorAt(offset+m[4], "a date needs quotes: '%s'", source[m[4]:m[5]])
		}
		for i := m[2]; i < m[3]; i++ {
			masked[i] = '_'
		}
	}
	return string(masked), nil
}

func syntaxHint(message string) string {
	switch {
	case strings.Contains(message, `"="`):
		return "; compare with =="
	case strings.Contains(message, `"AND"`), strings.Contains(message, `"OR"`), strings.Contains(message, `"IN"`):
		return "; write and, or, not and in in lower case"
	}
	return ""
}

func canBeBool(node ast.Node) bool {
	switch n := node.(type) {
	case *ast.StringNode, *ast.IntegerNode, *ast.FloatNode, *ast.NilNode:
		return false
	case *ast.IdentifierNode:
		return runVariables[n.Value] == nil
	case *ast.BinaryNode:
		return len(n.Operator) > 1 || !strings.Contains(arithmeticOperators, n.Operator)
	}
	return true
}

func (c *compiler) offsetOf(at file.Location) int {
	return c.offset + len(string(c.source[:min(at.From, len(c.source))]))
}

func (c *compiler) spelling(node ast.Node) string {
	return string(c.source[node.Location().From:node.Location().To])
}

// refuse notes a fault at a node, and gives the node no evaluator.
func (c *compiler) refuse(node ast.Node, format string, args ...any) evaluator {
	c.err = cmp.Or(c.err, errorAt(c.offsetOf(node.Location()), format, args...))
	return nil
}

func constant(v Value) evaluator { return func(*Scope) (Value, error) { return v, nil } }

func (c *compiler) compile(node ast.Node, p place) evaluator {
	switch n := node.(type) {
	case *ast.NilNode:
		return constant(Value{})
	case *ast.BoolNode:
		return constant(BoolValue(n.Value))
	case *ast.StringNode:
		return constant(TextValue(n.Value))
	case *ast.IntegerNode, *ast.FloatNode:
		v := Typed(strings.ReplaceAll(c.spelling(n), "_", ""))
		if v.Kind != Number {
			return c.refuse(n, "write %s as a plain number, or in quotes if it is text", c.spelling(n))
		}
		return constant(v)
	case *ast.IdentifierNode:
		return c.variable(n)
	case *ast.ChainNode:
		return c.compile(n.Node, p)
	case *ast.MemberNode:
		return c.member(n, p)
	case *ast.UnaryNode:
		return unary(n.Operator, c.compile(n.Node, p.operand()))
	case *ast.BinaryNode:
		return c.binary(n, p)
	case *ast.ConditionalNode:
		return c.choice(n, p)
	case *ast.BuiltinNode:
		return c.call(n, n.Name, n.Arguments, p)
	case *ast.CallNode:
		if callee, ok := n.Callee.(*ast.IdentifierNode); ok {
			return c.call(n, callee.Value, n.Arguments, p)
		}
	}
	return c.refuse(node, "an expression cannot use this form; it has values, comparisons, arithmetic and default()")
}

func (c *compiler) variable(n *ast.IdentifierNode) evaluator {
	if value := runVariables[n.Value]; value != nil {
		c.uses.RunDate = c.uses.RunDate || n.Value == "run_date"
		return value
	}
	switch {
	case strings.EqualFold(n.Value, "null"):
		return constant(Value{})
	case n.Value == "secrets" && c.condition:
		return c.refuse(n, "a condition cannot read a secret")
	case n.Value == "secrets":
		return c.refuse(n, "a secret stands alone: write {{ secrets.NAME }}, and join it to other text in SQL")
	case n.Value == "vars":
		return c.refuse(n, "write vars.NAME")
	case n.Value == "params" || n.Value == "tasks":
		return c.refuse(n, "write params.NAME or tasks.TASK.FIELD")
	}
	if suggestion := fault.Suggest(n.Value, variableNames); suggestion != "" {
		return c.refuse(n, "unknown variable %q.%s", n.Value, suggestion)
	}
	return c.refuse(n, "unknown variable %q. A parameter is written params.%[1]s, and text needs quotes.", n.Value)
}

// path splits a.b["c"] into its first node and the names after it.
func (c *compiler) path(node ast.Node) (root ast.Node, names []string) {
	member, ok := node.(*ast.MemberNode)
	if !ok {
		return node, nil
	}
	property, ok := member.Property.(*ast.StringNode)
	if !ok {
		return node, nil
	}
	name := property.Value
	if strings.Trim(name, "_") == "" {
		name = c.spelling(property)
	}
	root, names = c.path(member.Node)
	return root, append(names, name)
}

func (c *compiler) member(n *ast.MemberNode, p place) evaluator {
	first, names := c.path(n)
	root, ok := first.(*ast.IdentifierNode)
	if !ok {
		return c.refuse(n, "write params.NAME or tasks.TASK.FIELD")
	}
	offset := c.offsetOf(root.Location())
	switch {
	case root.Value == "params" && len(names) == 1:
		c.uses.Params = append(c.uses.Params, ParamUse{Name: names[0], HasDefault: p.defaulted, Offset: offset, yields: p.yields})
		return paramVariable(names[0], c.condition && !p.defaulted)
	case root.Value == "tasks" && len(names) >= 2:
		last := len(names) - 1 // a task's name may hold dots
		use := TaskUse{Task: strings.Join(names[:last], "."), Field: names[last], HasDefault: p.defaulted, Offset: offset}
		c.uses.Tasks = append(c.uses.Tasks, use)
		return taskVariable(use)
	}
	c.variable(root) // a fault in it comes first
	return c.refuse(n, "%s has no field %s", root.Value, names[0])
}

func (c *compiler) choice(n *ast.ConditionalNode, p place) evaluator {
	test, then, otherwise := c.compile(n.Cond, p.operand()), c.compile(n.Exp1, p), c.compile(n.Exp2, p)
	return func(s *Scope) (Value, error) {
		holds, err := test.truth(s)
		switch {
		case err != nil:
			return Value{}, err
		case holds:
			return then(s)
		}
		return otherwise(s)
	}
}

// insteadOfDbt is for models that are pasted from a dbt project.
var insteadOfDbt = map[string]string{
	"ref":     "write the table's name, or build it with identifier()",
	"source":  "write the table's name, or build it with identifier()",
	"var":     "write vars.NAME or params.NAME",
	"env_var": "put ${NAME} under variables or secrets in bot.yaml",
}

func (c *compiler) call(n ast.Node, name string, arguments []ast.Node, p place) evaluator {
	if name == "default" {
		if len(arguments) != 2 {
			return c.refuse(n, "write default like params.day | default(run_date)")
		}
		if _, loose := arguments[0].(*ast.BinaryNode); loose {
			return c.refuse(n, "| takes in everything to its left; put brackets round (NAME | default(…))")
		}
		return c.fallback(arguments[0], arguments[1], p, false)
	}
	if name == "identifier" {
		return c.refuse(n, "identifier() gives a name in SQL, and stands alone in its {{ }}")
	}
	if instead, known := insteadOfDbt[name]; known {
		return c.refuse(n, "%s() is dbt's; here, %s", name, instead)
	}
	function := textFunctions[name]
	if function == nil {
		return c.refuse(n, "unknown function %q; there are default, identifier, lower, upper, trim, len and string", name)
	}
	if len(arguments) != 1 {
		return c.refuse(n, "%s takes one value", name)
	}
	argument := c.compile(arguments[0], p.operand())
	return func(s *Scope) (Value, error) {
		v, err := argument(s)
		if err != nil || v.Kind == Null {
			return Value{}, err
		}
		return function(v.Raw), nil
	}
}

// fallback compiles `a | default(b)`, and with replacesNull `a ?? b`.
func (c *compiler) fallback(a, b ast.Node, p place, replacesNull bool) evaluator {
	before := len(c.uses.Params)
	first := c.compile(a, place{defaulted: true, yields: p.yields})
	_, alone := a.(*ast.MemberNode)
	if other, ok := b.(*ast.IdentifierNode); ok && other.Value == "run_date" && alone && len(c.uses.Params) > before {
		c.uses.Params[before].OrRunDate = true
	}
	second := c.compile(b, p)
	return func(s *Scope) (Value, error) {
		v, err := first(s)
		if _, absent := errors.AsType[absentError](err); absent || err == nil && replacesNull && v.Kind == Null {
			return second(s)
		}
		return v, err
	}
}

func (c *compiler) binary(n *ast.BinaryNode, p place) evaluator {
	switch n.Operator {
	case "??":
		return c.fallback(n.Left, n.Right, p, true)
	case "==":
		return c.membership(n.Left, []ast.Node{n.Right}, p)
	case "!=":
		return unary("not", c.membership(n.Left, []ast.Node{n.Right}, p))
	case "in":
		list, ok := n.Right.(*ast.ArrayNode)
		if !ok {
			return c.refuse(n, "in needs a list, like params.mode in ['full', 'delta']")
		}
		return c.membership(n.Left, list.Nodes, p)
	}
	first, second := c.compile(n.Left, p.operand()), c.compile(n.Right, p.operand())
	switch n.Operator {
	case "and", "&&":
		return logical(first, second, false)
	case "or", "||":
		return logical(first, second, true)
	}
	apply := operations[n.Operator]
	if apply == nil {
		return c.refuse(n, "an expression cannot use the operator %s", n.Operator)
	}
	return func(s *Scope) (Value, error) {
		left, err := first(s)
		if err != nil {
			return Value{}, err
		}
		right, err := second(s)
		if err != nil {
			return Value{}, err
		}
		return apply(left, right)
	}
}

// membership compiles == and in.
func (c *compiler) membership(subject ast.Node, candidates []ast.Node, p place) evaluator {
	c.checkStates(subject, candidates)
	paramsBefore := len(c.uses.Params)
	first, others := c.compile(subject, p.operand()), make([]evaluator, len(candidates))
	for i, candidate := range candidates {
		others[i] = c.compile(candidate, p.operand())
	}
	// An untyped parameter is a number in one run and text in the next, so there a mismatch is no mistake.
	untyped := len(c.uses.Params) > paramsBefore
	return func(s *Scope) (Value, error) {
		left, err := first(s)
		if err != nil {
			return Value{}, err
		}
		for _, candidate := range others {
			right, err := candidate(s)
			if err != nil {
				return Value{}, err
			}
			if same, err := equal(left, right, untyped); same || err != nil {
				return BoolValue(same), err
			}
		}
		return BoolValue(false), nil
	}
}

// checkStates refuses a comparison such as tasks.load.status == 'success', which would never hold.
func (c *compiler) checkStates(subject ast.Node, candidates []ast.Node) {
	if _, names := c.path(subject); len(names) < 2 || names[len(names)-1] != "status" {
		return
	}
	for _, candidate := range candidates {
		if text, ok := candidate.(*ast.StringNode); ok && !slices.Contains(taskStates, text.Value) {
			c.refuse(text, "a task's status is one of %s; never %q", strings.Join(taskStates, ", "), text.Value)
		}
	}
}
