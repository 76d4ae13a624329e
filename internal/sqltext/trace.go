package sqltext

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"medallion-bot/internal/catalog"
)

// Trace is where the values of some columns may end up in a statement's result. It goes by names, and errs towards more.
type Trace struct {
	Names []string // those columns, and every name that is given to something made from them; in lower case
	// Lost says how values may reach a column whose name the text does not tell. Any column may then hold them.
	Lost string
}

// Tracing is what to trace.
type Tracing struct {
	Columns []string // in lower case
	// Others are the other columns of the tables that are read. With them, a table's name that is none of these stands for its whole row.
	Others []string
	// Stops reports whether a function's result tells nothing of the values that it is given.
	Stops func(function string) bool

	// The rest is for Stored.

	// ColumnsOf gives a table's columns in order and in lower case, or nil if they are not known. It may be nil.
	ColumnsOf func(Table) []string
	// StarKeepsNames says that the columns of a * are stored under their own names, even by position.
	StarKeepsNames bool
}

// Follow traces columns through statements that share a session. A use that only picks, joins, groups or orders rows carries no value.
func (tracing Tracing) Follow(d Dialect, statements ...string) Trace {
	t := newTracer(tracing, d)
	var all []code
	for _, sql := range statements {
		c, err := lexCode(sql, d)
		if all = append(all, c.statement()); err != nil {
			return Trace{Names: tracing.Columns, Lost: "text that cannot be read"}
		}
	}
	t.follow(all...)
	return Trace{Names: slices.Sorted(maps.Keys(t.names)), Lost: t.lost}
}

func (t *tracer) follow(statements ...code) {
	// The first pass only learns which names are tables and which are columns.
	for pass, known := 0, 0; pass < 2 || len(t.names) > known; pass++ {
		t.lost, t.learning, known = "", pass == 0, len(t.names)
		for _, c := range statements {
			t.scope(c, opening, 0)
		}
	}
}

type tracer struct {
	Tracing
	dialect                   Dialect
	names, relations, aliases map[string]bool
	lost                      string
	learning                  bool
}

func newTracer(tracing Tracing, d Dialect) *tracer {
	t := &tracer{Tracing: tracing, dialect: d, names: map[string]bool{}, relations: map[string]bool{}, aliases: map[string]bool{}}
	for _, name := range tracing.Columns {
		t.names[name] = true
	}
	return t
}

// clause is what a stretch of one bracket's tokens is for.
type clause uint8

const (
	opening   clause = iota // before any keyword: WITH, or a query in brackets
	selecting               // a select list
	sourcing                // FROM
	joining                 // ON or USING
	filtering               // WHERE, GROUP BY and the like
	computing               // an expression
	combining               // UNION and the like, which takes its names from the first query
)

// deepestTrace is far past any real query, and bounds the cost of one made of brackets.
const deepestTrace = 100

var (
	reshapers = []string{"pivot", "unpivot", "pivot_wider", "pivot_longer", "summarize", "match_recognize"}
	// expanders make several columns, with names of their own, of one value.
	expanders = []string{"unnest", "unpack", "inline", "inline_outer", "stack", "json_tuple"}
	joinWords = []string{"as", "join", "inner", "left", "right", "full", "outer", "cross", "natural", "lateral", "with", "recursive",
		"materialized", "not", "all", "distinct", "by", "name", "semi", "anti", "asof", "only"}
)

func (t *tracer) lose(how string) { t.lost = cmp.Or(t.lost, how) }

func (c code) closing(open int) int { return c.find(open+1, ")", "]", "}") }

func isIdentifier(t Token) bool { return t.Kind == Word || t.Kind == QuotedName }

func folded(t Token) string { return strings.ToLower(t.Unquote()) }

// clauseAt returns the clause that begins at i, if one does.
func (c code) clauseAt(i int, in clause) (next clause, begins bool) {
	switch t, before := c[i], c.at(i-1); {
	case before.IsAny(".", "as") && !t.IsAny("select", "from", "values", "table"), before.Is("."):
	case t.Is("select"):
		return selecting, true
	case t.Is("from") && (in != computing || i == 0) && !before.Is("distinct"), t.Is("table") && (in == combining || i == 0):
		return sourcing, true
	case t.IsAny("join", "lateral") && in != computing && in != selecting, t.Is(",") && in == joining:
		return sourcing, true
	case t.IsAny("on", "using") && in == sourcing:
		return joining, true
	case before.IsAny(",", "select") && t.Is("qualify"): // a column, where that is no keyword
	case t.IsAny("where", "having", "qualify"), t.IsAny("group", "order", "partition") && c.at(i+1).Is("by"):
		return filtering, true
	case t.IsAny("union", "intersect"), t.Is("except") && !before.Is("*"):
		return combining, true
	case t.Is("values") && c.at(i+1).Is("("), t.Is(">") && before.Is("|"):
		return computing, true
	}
	return in, false
}

// scope reads what one pair of brackets holds, and reports whether that gives out any traced value.
func (t *tracer) scope(c code, in clause, depth int) (gives bool) {
	if depth > deepestTrace {
		t.lose("brackets nested too deeply")
		return true
	}
	isExpression, combined, selects, reads := in == computing, false, false, false
	endArm := func() {
		if gives = gives || reads && !selects; combined && gives {
			t.lose("a UNION, whose columns go by their position")
		}
	}
	var earlier bool
	start := 0
	for i := 0; i <= len(c); i++ {
		next, begins := in, true
		if i < len(c) {
			if c[i].IsAny(reshapers...) {
				t.lose(strings.ToUpper(c[i].Text))
			}
			if next, begins = c.clauseAt(i, in); c[i].IsAny("(", "[", "{") {
				i = min(c.closing(i), len(c)-1)
			}
		}
		if !begins {
			continue
		}
		switch part := c[start:min(i, len(c))]; in {
		case selecting:
			gives, selects = t.selectList(part, depth) || gives, true
		case sourcing:
			reads = true
			t.sources(part, depth)
		case opening, combining:
			reads = t.sources(part, depth) || reads
		case computing:
			if t.expression(part, depth) {
				if gives = true; !isExpression {
					t.lose("VALUES")
				}
			}
		case joining, filtering:
		}
		if next == combining && i < len(c) {
			endArm()
			earlier, combined, gives, selects, reads = earlier || gives, true, false, false, false
		}
		in, start = next, i+1
	}
	endArm()
	return gives || earlier
}

// sources reads a FROM clause, or what comes before a query's first clause. It reports whether a query in brackets gives out a traced value.
func (t *tracer) sources(c code, depth int) (gives bool) {
	isName := func(i int) bool { return isIdentifier(c.at(i)) && !c.at(i).IsAny(joinWords...) }
	renamable := false                     // what came last is a table or a query, and not a function or a list of values
	tablesEnd := c.find(0, "set", "on")    // after which an UPDATE or a MERGE names columns
	if c.at(0).IsAny("create", "insert") { // it names only its target here
		tablesEnd = 0
	}
	for i := 0; i < len(c); i++ {
		if !c[i].IsAny("(", "[") {
			if isName(i) && !c.at(i+1).IsAny("(", ".") {
				if renamable = true; i < tablesEnd {
					t.relations[folded(c[i])], t.relations[catalog.LastPart(folded(c[i]))] = true, true // `a.b.c` is known as c
				}
			} else if c[i].Is(",") {
				renamable = false
			}
			continue
		}
		end := c.closing(i)
		inner := c[i+1 : end]
		onlyNames := !slices.ContainsFunc(inner, func(t Token) bool { return !isIdentifier(t) && !t.Is(",") })
		isAlias := c.at(i-2).IsAny("as", ")") || isName(i-2)
		switch {
		case isName(i-1) && onlyNames && (isAlias && renamable || c.at(end+1).Is("as") && c.at(end+2).IsAny("(", "materialized", "not")):
			t.lose("a list of new column names")
		case isName(i-1) && onlyNames && isAlias:
		case isName(i-1) || c[i].Is("["):
			if renamable = false; t.scope(inner, computing, depth+1) {
				t.lose("a function in FROM")
			}
		default:
			gives, renamable = t.scope(inner, opening, depth+1) || gives, !inner.at(0).Is("values")
		}
		i = end
	}
	return gives
}

// withoutQuantifier is a select list less its DISTINCT or the like.
func (c code) withoutQuantifier() code {
	if c.at(0).Is("distinct") && c.at(1).Is("on") {
		c = c[min(c.closing(2)+1, len(c)):]
	} else if c.at(0).IsAny("distinct", "all") {
		c = c[1:]
	}
	if c.at(0).Is("as") && len(c) > 2 || c.at(0).Is("top") && c.at(1).Kind == Numeral { // AS STRUCT, TOP 5
		c = c[2:]
	}
	return c
}

func (t *tracer) selectList(c code, depth int) (gives bool) {
	for _, item := range c.withoutQuantifier().list() {
		gives = t.item(item, depth) || gives
	}
	return gives
}

// named splits an entry of a select list into its column's name, if the text tells it, and its value.
func (c code) named() (name string, value code) {
	_, afterName := c.name(0)
	switch last, before := c.at(len(c)-1), c.at(len(c)-2); {
	case !isIdentifier(last) || last.Is("end"):
	case afterName == len(c):
		return folded(last), c
	case before.Is("as"):
		return folded(last), c[:len(c)-2]
	case before.IsAny(")", "end") || afterName == len(c)-1:
		return folded(last), c[:len(c)-1]
	}
	return "", c
}

// afterStar gives what follows the * or t.* that an entry of a select list starts with.
func (c code) afterStar() (rest code, isStar bool) {
	if _, at := c.name(0); c.at(at).Is("*") && (at == 0 || c.at(at-1).Is(".")) {
		return c[at+1:], true
	}
	return nil, false
}

// item reads one entry of a select list.
func (t *tracer) item(c code, depth int) (gives bool) {
	if rest, isStar := c.afterStar(); isStar { // its columns keep their names
		if rest.at(0).IsAny("exclude", "except") && rest.at(1).Is("(") {
			rest = rest[min(rest.closing(1)+1, len(rest)):]
		}
		if t.expression(rest, depth) {
			t.lose("a * that renames or replaces it")
		}
		return true
	}
	name, c := c.named()
	if !slices.ContainsFunc(c, func(t Token) bool { return isIdentifier(t) && folded(t) == name }) {
		t.aliases[name] = true
	}
	switch gives = t.expression(c, depth); {
	case !gives || t.learning:
	case name == "" || c.at(0).IsAny(expanders...):
		t.lose("an expression with no name")
	default:
		t.names[name] = true
	}
	return gives
}

func (t *tracer) expression(c code, depth int) (gives bool) {
	for i := 0; i < len(c); i++ {
		token, before, after := c[i], c.at(i-1), c.at(i+1)
		switch {
		case token.Is("when") && !before.Is("."):
			i = c.find(i, "then")
		case token.Is("columns") && after.Is("("), token.IsAny("#", "$") && after.Kind == Numeral, token.Kind == Word && token.Text[0] == '$':
			t.lose("columns chosen by pattern or position")
		case token.Kind == Word && after.Is("(") && !token.IsAny("then", "else", "and", "or", "distinct") && t.Stops(folded(token)):
			i = c.closing(i + 1)
		case token.IsAny("(", "[", "{"):
			end := c.closing(i)
			inner := c[i+1 : end]
			if before.Is("group") { // WITHIN GROUP (ORDER BY x) gives one of the values of x
				inner = inner[min(2, len(inner)):]
			}
			gives, i = t.scope(inner, computing, depth+1) || gives, end
		case token.Is("*"):
			gives = gives || t.Others != nil && (i == 0 || before.IsAny(",", ".", "distinct"))
		case !isIdentifier(token) || after.Is("(") || before.IsAny("as", "::"):
		case after.IsAny("is", "like", "ilike", "rlike", "in", "between", "not"):
		case t.names[folded(token)]:
			gives = gives || !after.Is(".") || !t.relations[folded(token)] || t.isRow(c, i)
		default:
			gives = gives || t.isRow(c, i)
		}
	}
	return gives
}

// isRow reports whether a name stands for all of a table's row, as in to_json(t) and t.to_json().
func (t *tracer) isRow(c code, i int) bool {
	name := folded(c[i])
	whole := !c.at(i+1).Is(".") || c.at(i+3).Is("(") || c.at(i+2).IsAny("to_json", "to_jsonb", "row_to_json")
	isColumn := c.at(i-1).Is(".") && t.relations[folded(c.at(i-2))]
	return t.Others != nil && whole && !isColumn && t.relations[name] && !t.aliases[name] && !slices.Contains(t.Others, name)
}
