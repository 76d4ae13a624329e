package sqltext

import (
	"slices"
	"strings"
)

// walker finds the tables in a query or a data change, in one pass.
type walker struct {
	code
	Effects
	dialect    Dialect
	procedural bool // it is part of a block, where INTO names a variable
	writes     bool
	changes    []change
	levels     []level
	ctes       map[Table]int // how many open levels define each name
}

// change is what one INSERT, UPDATE, DELETE or MERGE does to its table. A WITH may hold several.
type change struct{ discards, idempotent bool }

// level is what is known inside one pair of brackets.
type level struct {
	opening bool    // a statement may start here
	query   bool    // FROM names tables here, unlike in EXTRACT(x FROM y)
	from    bool    // a comma leads to another table
	with    bool    // a comma leads to another CTE
	recurs  bool    // its CTEs see themselves
	using   bool    // the next USING names a table
	merge   bool    // WHEN ends the list of tables
	pending Table   // the CTE being defined
	ctes    []Table // the CTEs defined so far
}

func (w *walker) level() *level { return &w.levels[len(w.levels)-1] }

func (w *walker) name(i int) (parts []string, next int) { return w.dialect.name(w.code, i) }

func (w *walker) walk(i int) {
	for i < len(w.code) {
		switch t := w.code[i]; {
		case t.Kind == Symbol:
			i = w.symbol(i)
		case t.Kind != Word, w.at(i-1).IsAny(".", ":") || w.at(i+1).Is("."):
			i++
		default:
			i = w.keyword(i)
		}
	}
}

func (w *walker) symbol(i int) int {
	switch l := w.level(); w.code[i].Text {
	case "(", "[", "{":
		w.levels = append(w.levels, level{opening: w.code[i].Text == "("})
	case ")", "]", "}":
		w.closeLevel(i)
	case ",":
		if l.with {
			return w.cte(i + 1)
		}
		if l.from {
			return w.source(i + 1)
		}
	}
	return i + 1
}

func (w *walker) closeLevel(i int) {
	if len(w.levels) == 1 {
		return
	}
	for _, name := range w.level().ctes {
		w.ctes[name]--
	}
	w.levels = w.levels[:len(w.levels)-1]
	// A CTE hides a table of its name only after its own body; the brackets before AS list its columns.
	if l := w.level(); l.pending != "" && !w.at(i+1).IsAny("as", "using") {
		w.define(l.pending)
		l.pending = ""
	}
}

func (w *walker) define(name Table) {
	w.ctes[name]++
	w.level().ctes = append(w.level().ctes, name)
}

func (w *walker) cte(i int) int {
	parts, next := w.name(i)
	if l := w.level(); l.recurs {
		w.define(tableOf(parts))
	} else {
		l.pending = tableOf(parts)
	}
	return next
}

func (w *walker) keyword(i int) int {
	l := w.level()
	opening := l.opening
	l.opening = l.with
	word := strings.ToLower(w.code[i].Text)
	// In a block, a change may follow other words: FOR r IN DELETE …, RETURN QUERY INSERT …
	if opening || w.procedural && w.code[i].IsAny("insert", "update", "delete", "merge") {
		if next, started := w.start(word, i); started {
			return next
		}
	}
	switch word {
	case "with": // after INSERT INTO t; WITH TIME ZONE and WITH ORDINALITY are followed by neither AS ( nor (
		if w.startsCTE(i + 1) {
			l.with, l.opening, l.from, l.recurs = true, true, false, w.at(i+1).Is("recursive")
			return w.cte(w.skip(i+1, "recursive"))
		}
	case "select":
		l.query, l.from, l.with, l.opening = true, false, false, false
	case "from":
		if compares := w.at(i-1).Is("distinct") && w.at(i-2).IsAny("is", "not"); l.query && !compares {
			l.from = true
			return w.source(i + 1)
		}
	case "join":
		if l.query {
			l.from = true
			return w.source(i + 1)
		}
	case "using":
		if columns := w.at(i+1).Is("(") && w.at(i+2).Kind == Word && w.at(i+3).IsAny(",", ")"); l.using && !columns {
			l.using, l.from = false, true
			return w.source(i + 1)
		}
	case "table":
		if l.query && (w.at(i-1).IsAny("union", "all", "except", "intersect") || w.writes && len(w.levels) == 1) {
			return w.source(i + 1)
		}
	case "insert": // Spark's FROM a INSERT INTO b SELECT …
		if w.at(i+1).IsAny("into", "overwrite") {
			return w.insert(i)
		}
	case "into":
		if w.procedural {
			l.from = false
		} else if l.query && len(w.levels) == 1 && !w.writes && !l.from {
			w.MovesRows, w.Creates, w.changes = true, true, append(w.changes, change{})
			return w.target(w.skip(i+1, "temp", "temporary", "unlogged", "table"), w.at(i+1).IsAny("temp", "temporary"))
		}
	case "when":
		l.from = l.from && !l.merge
	case "view": // LATERAL VIEW f(x) AS a, b
		l.from = l.from && !w.at(i-1).Is("lateral")
	case "where", "group", "having", "window", "qualify", "order", "limit", "union", "except", "intersect",
		"set", "returning", "values", "by", "conflict":
		l.from = false
	case "for": // FOR UPDATE OF a, b, unlike FOR VERSION AS OF 1
		l.from = l.from && !w.at(i+1).IsAny("update", "share", "no", "key")
	}
	return i + 1
}

func (w *walker) startsCTE(i int) bool {
	if w.at(i).Is("recursive") {
		return true
	}
	return w.at(i+1).Is("(") || w.at(i+1).Is("as") && w.at(i+2).IsAny("(", "materialized", "not")
}

// start reads a word that means something only as the first of a statement or subquery.
func (w *walker) start(word string, i int) (next int, started bool) {
	l := w.level()
	if l.pending != "" || len(w.levels) > 1 && w.at(i-1).Is("(") && w.at(i-2).IsAny("trim", "extract") {
		return 0, false
	}
	// INTO and FROM may be left out where the word can be nothing else: first in its statement, and before a name.
	short := i == 0 && isIdentifier(w.at(1))
	switch word {
	case "from":
		l.query, l.from, l.with, l.opening = true, true, false, false
		return w.source(i + 1), true
	case "table", "pivot", "unpivot":
		l.with, l.opening = false, false
		return w.source(i + 1), true
	case "values":
		l.with, l.opening = false, false
	case "insert":
		if short || w.at(i+1).IsAny("into", "overwrite", "or") {
			return w.insert(i), true
		}
	case "merge":
		if into := w.skip(i+1, "with", "schema", "evolution"); short || w.at(into).Is("into") {
			l.using, l.merge = true, true
			return w.modify(w.skip(into, "into"), change{discards: w.rest(i).has("not", "matched", "by", "source", "then", "delete")}), true
		}
	case "delete":
		if name := w.skip(i+1, "from"); short || name > i+1 {
			l.using, w.Removes = true, true
			return w.modify(name, change{discards: w.rest(name).takesEveryRow(), idempotent: true}), true
		}
	case "update":
		if _, after := w.name(w.skip(i+1, "only")); i == 0 || w.at(after).Is("set") || w.at(after+1).Is("set") || w.at(after+2).Is("set") {
			return w.modify(i+1, change{discards: w.rest(i + 1).takesEveryRow()}), true
		}
	}
	return 0, false
}

// takesEveryRow reports whether an UPDATE or DELETE, from its table's name on, has nothing that picks rows.
func (c code) takesEveryRow() bool {
	c = c[:c.find(0, "returning")]
	picks := c.find(0, "where", "using", "from", "limit")
	if c.at(0).Is("only") || picks == len(c) {
		return !c.at(0).Is("only")
	}
	condition := c[picks+1:]
	return c[picks].Is("where") && (len(condition) == 1 && condition[0].Is("true") ||
		len(condition) == 3 && condition[0].Kind == Numeral && condition[1].Is("=") && condition[2].Text == condition[0].Text)
}

// rest returns the code from index i to the end of the brackets that it is in.
func (c code) rest(i int) code { return c[min(i, len(c)):c.find(i, ")")] }

// has reports whether the words stand in a row, outside all brackets.
func (c code) has(words ...string) bool {
	for i := c.find(0, words[0]); i < len(c); i = c.find(i+1, words[0]) {
		if slices.EqualFunc(c[i:min(i+len(words), len(c))], words, Token.Is) {
			return true
		}
	}
	return false
}

func (w *walker) insert(i int) int {
	overwrites := w.at(i + 1).Is("overwrite")
	i = w.skip(i+1, "or", "replace", "ignore", "into", "overwrite", "local")
	if w.at(i).Is("directory") && w.at(i+1).Kind != Word && !w.at(i+1).Is("(") {
		w.writes = true
		return i + 1
	}
	i = w.skip(i, "table")
	_, next := w.name(i)
	return w.modify(i, change{discards: overwrites && !w.at(next).Is("partition"), idempotent: overwrites})
}

func (w *walker) modify(i int, c change) int {
	l := w.level()
	l.query, l.from, l.with, l.opening = true, false, false, false
	w.MovesRows, w.changes = true, append(w.changes, c)
	return w.target(w.skip(i, "only"), false)
}

// target notes the table named at index i as written, and returns the index after its name.
func (w *walker) target(i int, temporary bool) int {
	w.writes = true
	parts, next := w.name(i)
	switch {
	case parts == nil || w.at(i).Is("identifier") && w.at(next).Is("("):
		w.Dynamic = true
	case temporary || w.Creates && len(parts) == 2 && (strings.EqualFold(parts[0], "pg_temp") || strings.EqualFold(parts[0], "_session")):
		w.Temporary = append(w.Temporary, tableOf(parts[len(parts)-1:]))
	default:
		w.Writes = append(w.Writes, tableOf(parts))
	}
	return next
}

// source reads what stands where a table may, and returns the index to go on from.
func (w *walker) source(i int) int {
	for {
		i = w.skip(i, "lateral", "only")
		if w.at(i).Is("stream") && (w.at(i+1).Is("(") || w.at(i+2).IsAny(".", "(")) {
			i++
		}
		if !w.at(i).Is("(") {
			break
		}
		// A subquery, or a join in brackets.
		i++
		subquery := w.at(i).IsAny("select", "with", "from", "values", "table", "pivot", "unpivot", "describe", "show", "summarize")
		w.levels = append(w.levels, level{opening: subquery, query: true, from: !subquery})
		if subquery {
			return i
		}
	}
	parts, next := w.name(i)
	switch {
	case w.at(i).Kind == Placeholder:
		w.Dynamic = true
	case parts == nil || w.at(i).IsAny("values", "where", "group", "order", "limit"):
		return i
	case w.at(next).Is("("):
		w.tableFunction(tableOf(parts), w.at(next+1))
	case len(parts) > 1 || w.ctes[tableOf(parts)] == 0:
		w.Reads = append(w.Reads, tableOf(parts))
	}
	return next
}

// tableFunction marks as unknown every function that is not known to leave tables alone.
func (w *walker) tableFunction(name string, argument Token) {
	switch name {
	case "range", "generate_series", "generate_subscripts", "unnest", "explode", "explode_outer", "posexplode",
		"posexplode_outer", "inline", "inline_outer", "stack", "glob", "repeat", "json_tuple", "json_each", "jsonb_each",
		"json_array_elements", "jsonb_array_elements", "regexp_split_to_table", "string_to_table", "parquet_scan", "pg_sleep",
		"flatten", "generator", "split_to_table":
	case "table": // TABLE(f(…)), or a name that is given as a value
		if argument.Kind == Word {
			w.tableFunction(strings.ToLower(argument.Text), Token{})
		} else {
			w.Dynamic = true
		}
	case "table_changes":
		if argument.Kind == String && argument.Text[0] == '\'' {
			w.Reads = append(w.Reads, strings.ToLower(strings.ReplaceAll(strings.Trim(argument.Text, "'"), "`", "")))
		} else {
			w.Dynamic = true
		}
	case "identifier", "query", "query_table":
		w.Dynamic = true
	default:
		w.Unknown = w.Unknown || !strings.HasPrefix(name, "read_")
	}
}
