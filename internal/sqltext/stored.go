package sqltext

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// AnyColumn stands among a table's stored names for a column of which neither the name nor the place is known.
const AnyColumn = "(any column)"

// ColumnAt stands among them for a column of which only the place, from 0, is known.
func ColumnAt(i int) string { return fmt.Sprintf("(column %d)", i+1) }

// IsUnnamed reports whether a stored name is AnyColumn or a ColumnAt.
func IsUnnamed(name string) bool { return name == AnyColumn || strings.HasPrefix(name, "(column ") }

// Stored returns the names under which a statement may keep the traced values in a table. Beside those that Follow finds,
// they are the names that an INSERT, a column list, a UNION's first query, an assignment, a RENAME or the engine gives.
func (tracing Tracing) Stored(d Dialect, sql string) []string {
	c, _ := lexCode(sql, d) // text that cannot be read is not run
	c = c.statement()
	t := newTracer(tracing, d)
	for known := -1; len(t.names) > known; {
		t.follow(c)
		known = len(t.names)
		t.stored(c, 0)
	}
	if arms := c.arms(0); len(arms) > 0 && !c.has("insert") {
		t.namedByEngine(arms[0].items)
	}
	return slices.Sorted(maps.Keys(t.names))
}

// namedByEngine notes what an engine may call a value that has no name. PostgreSQL takes its function's name, and the others its whole text.
func (t *tracer) namedByEngine(items []code) {
	var given []string
	for _, item := range items {
		if _, isStar := item.afterStar(); isStar {
			continue
		}
		if name, _ := item.named(); name == "" && t.expression(item, 0) {
			given = append(given, "?column?")
			for i, token := range item {
				if isIdentifier(token) && (item.at(i+1).Is("(") || token.Is("case") || t.isRow(item, i)) {
					given = append(given, folded(token))
				}
			}
		}
	}
	for _, name := range given {
		t.names[name] = true
	}
}

func (t *tracer) stored(c code, depth int) {
	if depth > deepestTrace {
		return
	}
	if arms := c.arms(depth); len(arms) > 1 && c.find(0, "union", "intersect") < len(c) {
		var names []string
		for _, item := range arms[0].items {
			name, _ := item.named()
			names = append(names, name)
		}
		t.byPosition(listed(names), arms[1:], depth)
	}
	for i := 0; i < len(c); i++ {
		switch {
		case c[i].Is("set"):
			t.assignments(c[i+1:c.find(i, "from", "where", "when", "returning")], depth)
		case c[i].Is("insert"):
			t.insert(c, i, depth)
		case c[i].Is("rename"):
			t.renames(c[i+1:])
		case c[i].Is("("):
			end := c.closing(i)
			query := c[min(end+1, len(c)):]
			if query.at(0).Is("as") {
				query = query[1:]
			}
			if names := c[i+1 : end].onlyNames(); names != nil && query.at(0).IsAny("select", "with", "values", "(") {
				t.byPosition(listed(names), query.arms(depth), depth)
			}
			t.stored(c[i+1:end], depth+1)
			i = end
		}
	}
}

// listed gives the name in each place of a list, and "" past its end.
func listed(names []string) func(int) string {
	return func(i int) string {
		if i < len(names) {
			return names[i]
		}
		return ""
	}
}

func anyColumn(int) string { return AnyColumn }

func (t *tracer) columnsOf(table []string) []string {
	if t.ColumnsOf == nil || table == nil {
		return nil
	}
	return t.ColumnsOf(tableOf(table))
}

// insert reads the INSERT at index i, which may be a clause of a MERGE.
func (t *tracer) insert(c code, i, depth int) {
	table, next := t.dialect.name(c, c.skip(i+1, "or", "replace", "ignore", "into", "overwrite", "table"))
	if c.at(i - 1).Is("then") {
		table, _ = t.dialect.name(c, c.skip(c.find(0, "merge")+1, "into"))
		next = c.skip(i+1, "all")
	} else if c.at(next).Is("as") {
		next += 2
	}
	query, nameAt := c[min(next, len(c)):], ColumnAt
	afterBrackets := func(open int) code { return query[min(query.closing(open)+1, len(query)):] }
	if query.at(0).Is("partition") { // its columns may be left out of the query
		query, nameAt = afterBrackets(1), anyColumn
	}
	switch {
	case table == nil, query.at(0).Is("default"), query.at(0).Is("by") && query.at(1).Is("name"):
		return
	case query.at(0).Is("*") && t.dialect.Backticks: // Databricks goes by name
		return
	case query.at(0).Is("(") && query[1:query.closing(0)].onlyNames() != nil:
		query, nameAt = afterBrackets(0), listed(query[1:query.closing(0)].onlyNames())
	case nameAt(0) != AnyColumn && t.columnsOf(table) != nil:
		nameAt = listed(t.columnsOf(table))
	}
	arms := query.arms(depth)
	if len(arms) == 0 && !t.StarKeepsNames { // FROM t, TABLE t, or a MERGE's whole source
		t.names[AnyColumn] = true
	}
	t.byPosition(nameAt, arms, depth)
}

// byPosition gives each value the name of its place. From a * of unknown columns on, the places are not known.
func (t *tracer) byPosition(nameAt func(int) string, arms []arm, depth int) {
	for _, a := range arms {
		nameAt := nameAt
		for i, item := range t.withoutStars(a) {
			_, value := item.named()
			_, isStar := item.afterStar()
			switch {
			case nameAt(i) == "":
			case isStar || item.at(0).Is("columns") && item.at(1).Is("("):
				if nameAt = anyColumn; !t.StarKeepsNames {
					t.names[AnyColumn] = true
				}
			case t.expression(value, depth):
				t.names[nameAt(i)] = true
			}
		}
	}
}

// withoutStars writes out each plain * of a query that reads one table, if its columns are known.
func (t *tracer) withoutStars(a arm) (items []code) {
	table, next := t.dialect.name(a.from, 0)
	if len(a.from) > a.from.skip(next, "as")+1 { // more than an alias follows
		table = nil
	}
	for _, item := range a.items {
		var columns []string
		if rest, isStar := item.afterStar(); isStar && len(rest) == 0 && (len(item) == 1 || len(item) == 3 && t.relations[folded(item[0])]) {
			columns = t.columnsOf(table)
		}
		for _, name := range columns {
			items = append(items, code{{Kind: QuotedName, Text: t.dialect.ExactName(name)}})
		}
		if columns == nil {
			items = append(items, item)
		}
	}
	return items
}

func (t *tracer) assignments(c code, depth int) {
	for _, assignment := range c.list() {
		equals := assignment.find(0, "=")
		if equals == 0 || equals == len(assignment) || !t.expression(assignment[equals+1:], depth) {
			continue
		}
		if last := assignment[equals-1]; isIdentifier(last) {
			t.names[folded(last)] = true
		} else if equals > 1 { // SET (a, b) = (…)
			for _, name := range assignment[1 : equals-1].onlyNames() {
				t.names[name] = true
			}
		}
	}
}

// renames reads what follows the RENAME of an ALTER TABLE or of a *.
func (t *tracer) renames(c code) {
	c = c[:c.find(0, "from")]
	for i, old := range c {
		if isIdentifier(old) && t.names[folded(old)] && c.at(i+1).IsAny("to", "as") && isIdentifier(c.at(i+2)) {
			t.names[folded(c[i+2])] = true
		}
	}
}

// arm is a query's select list and FROM clause, or a row of VALUES.
type arm struct {
	items []code
	from  code
}

// arms returns the queries and rows that c puts together by position.
func (c code) arms(depth int) (arms []arm) {
	rowEnd := -1 // where the last row of VALUES closes
	for i := 0; i < len(c) && depth <= deepestTrace; i++ {
		switch before := c.at(i - 1); {
		case before.IsAny("union", "all") && c[i].Is("by"), c[i].Is("when") && c.at(i+1).IsAny("matched", "not"): // BY NAME, or a MERGE's next clause
			return arms
		case c[i].Is("select"):
			end := c.find(i, "from", "where", "union", "intersect")
			a := arm{items: c[i+1 : end].withoutQuantifier().list()}
			if c.at(end).Is("from") {
				a.from = c[end+1 : c.find(end, "where", "qualify", "order", "limit", "union", "intersect", "except", "on")]
			}
			arms, i = append(arms, a), end
		case c[i].Is("("):
			end := c.closing(i)
			if before.Is("values") || before.Is(",") && rowEnd == i-2 {
				arms, rowEnd = append(arms, arm{items: c[i+1 : end].list()}), end
			} else if i == 0 || before.IsAny("union", "intersect", "all", "distinct") {
				arms = append(arms, c[i+1:end].arms(depth+1)...)
			}
			i = end
		}
	}
	return arms
}

// list splits at the commas that are in no bracket.
func (c code) list() (items []code) {
	for len(c) > 0 {
		end := c.find(0, ",")
		items, c = append(items, c[:end]), c[min(end+1, len(c)):]
	}
	return items
}

// onlyNames is nil unless c is a list of names.
func (c code) onlyNames() (names []string) {
	for _, item := range c.list() {
		if parts, end := item.name(0); parts == nil || end != len(item) {
			return nil
		}
		names = append(names, folded(item[len(item)-1]))
	}
	return names
}
