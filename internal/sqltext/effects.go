package sqltext

import (
	"slices"
	"strings"
)

// Table is a table's name as compared: lower case, unquoted, parts joined by dots.
type Table = string

// Effects is what a statement does, as far as its text tells.
type Effects struct {
	Reads, Writes []Table // sorted; without CTEs and temporary tables
	Temporary     []Table // what it creates for its session alone
	Unknown       bool    // it may touch tables that are not listed (CALL, EXECUTE, IDENTIFIER(…))
	Query         bool    // it only reads
	Rule          bool    // it calls assert_true
	MovesRows     bool    // INSERT, MERGE, UPDATE, DELETE, COPY or CREATE … AS: a row count means something
	Discards      bool    // TRUNCATE, DROP, CREATE OR REPLACE, RESTORE or RENAME: the table's earlier rows are gone
	Transaction   Transaction

	Calls      []string // the functions and procedures that it calls, spelt like tables; sorted
	Dynamic    bool     // it works out a table's name as it runs, so Reads and Writes may lack any table
	View       bool     // it creates, alters or drops a plain view, and so moves no rows
	Refreshes  bool     // REFRESH MATERIALIZED VIEW: it reads what the view's definition reads
	Removes    bool     // DELETE, TRUNCATE or DROP TABLE
	Idempotent bool     // a second run leaves the rows as the first did
	Redefines  bool     // it may change what a name stands for: a view, function, trigger, partition, key, rename or ATTACH
	Alone      bool     // it cannot be part of a transaction, or may end one
	Raises     bool     // it calls error() or raise_error(), or holds RAISE EXCEPTION or ASSERT
	Fragile    bool     // it divides or casts, so bad data can fail it
}

// Transaction is what a statement does to its session's transaction.
type Transaction uint8

const (
	Begins Transaction = iota + 1
	Commits
	RollsBack
)

// Analyze tells what rendered SQL does.
func Analyze(sql string, d Dialect) Effects {
	tokens, err := Lex(sql, d)
	if err != nil {
		return Effects{Unknown: true}
	}
	return effectsOf(codeOf(tokens).statement())
}

// Together returns the effects of statements that run in order on one session. It leaves out the
// temporary tables that earlier ones make for later ones.
func Together(statements ...Effects) Effects {
	all := Effects{Query: len(statements) > 0}
	lasting := func(tables []Table) []Table {
		return slices.DeleteFunc(slices.Clone(tables), func(t Table) bool { return slices.Contains(all.Temporary, t) })
	}
	for _, e := range statements {
		all.Reads = append(all.Reads, lasting(e.Reads)...)
		all.Writes = append(all.Writes, lasting(e.Writes)...)
		all.Temporary = append(all.Temporary, e.Temporary...)
		all.Unknown = all.Unknown || e.Unknown
		all.Query = all.Query && e.Query
		all.Rule = all.Rule || e.Rule
		all.MovesRows = all.MovesRows || e.MovesRows
	}
	return all.sorted()
}

func (e Effects) sorted() Effects {
	for _, tables := range []*[]Table{&e.Reads, &e.Writes, &e.Temporary} {
		slices.Sort(*tables)
		*tables = slices.Compact(*tables)
	}
	return e
}

// NameParts splits a dotted name such as a.`b c` into its unquoted parts, or reports that it is not a name.
func NameParts(name string, d Dialect) (parts []string, ok bool) {
	tokens, err := Lex(name, d)
	c := codeOf(tokens)
	parts, next := c.name(0)
	return parts, err == nil && len(parts) > 0 && next == len(c)
}

// name reads the dotted name at index i, and returns the index after it.
func (c code) name(i int) (parts []string, next int) {
	for c.at(i).Kind == Word || c.at(i).Kind == QuotedName || c.at(i).Kind == Numeral && len(parts) > 0 {
		parts = append(parts, c[i].Unquote())
		if !c.at(i + 1).Is(".") {
			return parts, i + 1
		}
		i += 2
	}
	return nil, i
}

func tableOf(parts []string) Table { return strings.ToLower(strings.Join(parts, ".")) }

// skip steps over any of the words from index i on.
func (c code) skip(i int, words ...string) int {
	for c.at(i).IsAny(words...) && !c.at(i+1).Is(".") {
		i++
	}
	return i
}

func effectsOf(c code) Effects {
	w := walker{code: c, levels: []level{{query: true, opening: true}}, ctes: map[Table]int{}}
	query := false
	switch strings.ToLower(c.at(0).Text) {
	case "select", "with", "values", "from", "table", "(", "pivot", "unpivot":
		query = true
		w.walk(0)
	case "insert", "merge", "update", "delete":
		w.walk(0)
	case "summarize", "describe", "desc", "show":
		query = true
	case "explain":
		w.Unknown = c.at(1).IsAny("analyze", "analyse", "(")
		query = !w.Unknown
	case "create", "replace":
		w.create()
	case "drop", "alter", "truncate", "restore", "refresh":
		w.change()
	case "copy":
		w.copy()
	case "set", "declare":
		w.levels[0].query = false
		w.walk(1)
	case "begin", "start":
		// Anything else after BEGIN opens a block of a script.
		if len(c) == 1 || c.at(1).IsAny("transaction", "work", "isolation", "read") {
			w.Transaction = Begins
		}
	case "commit", "end":
		w.Transaction = Commits
	case "rollback", "abort":
		if w.find(1, "to") == len(c) { // ROLLBACK TO a savepoint leaves it open
			w.Transaction = RollsBack
		}
	case "reset", "use", "savepoint", "release", "analyze", "vacuum", "optimize", "checkpoint",
		"grant", "revoke", "comment", "install", "load", "attach", "detach", "cache", "uncache", "lock", "reindex":
	default:
		w.Unknown = true
	}
	w.Query = query && !w.writes
	return w.sorted()
}

// target notes the table named at index i as written, and returns the index after its name.
func (w *walker) target(i int, temporary bool) int {
	w.writes = true
	parts, next := w.name(i)
	switch {
	case parts == nil || w.at(i).Is("identifier") && w.at(next).Is("("):
		w.Unknown = true
	case temporary:
		w.Temporary = append(w.Temporary, tableOf(parts))
	default:
		w.Writes = append(w.Writes, tableOf(parts))
	}
	return next
}

// create reads CREATE TABLE and CREATE VIEW. Creating anything else touches no table's rows.
func (w *walker) create() {
	object := w.skip(1, "or", "replace", "refresh", "global", "local", "temp", "temporary", "unlogged", "external",
		"foreign", "materialized", "streaming", "live", "recursive")
	if !w.at(object).IsAny("table", "view") {
		return
	}
	temporary := w.find(0, "temp", "temporary") < object
	w.Discards = w.find(0, "replace") < object
	next := w.target(w.skip(object+1, "if", "not", "exists"), temporary)
	as := w.find(next, "as")
	if copied := w.skip(next, "(", "deep", "shallow"); w.at(copied).IsAny("like", "clone") {
		w.source(copied + 1)
	} else if as < len(w.code) {
		w.MovesRows = w.at(object).Is("table") || w.at(object-1).Is("materialized")
		w.walk(as + 1)
	}
}

// change reads the statements that name the tables they change, and read none.
func (w *walker) change() {
	i := w.skip(1, "materialized", "streaming", "foreign", "temporary")
	if w.at(0).IsAny("drop", "alter") && !w.at(i).IsAny("table", "view") {
		w.Unknown = w.at(i).IsAny("schema", "database", "catalog", "owned")
		return
	}
	i = w.target(w.skip(i, "table", "view", "if", "exists", "only"), false)
	for w.at(i).Is(",") {
		i = w.target(i+1, false)
	}
	renames := w.at(i).Is("rename") && w.at(i+1).Is("to")
	w.Discards = renames || !w.at(0).Is("alter")
	if renames && len(w.Writes) == 1 {
		// A new name with no schema stays in the old one's.
		if parts, _ := w.name(i + 2); len(parts) == 1 {
			old := w.Writes[0]
			w.Writes = append(w.Writes, old[:strings.LastIndexByte(old, '.')+1]+tableOf(parts))
		} else {
			w.target(i+2, false)
		}
	}
}

func (w *walker) copy() {
	w.MovesRows = true
	switch {
	case w.at(1).Is("from"): // a whole database
		w.Unknown = true
	case w.at(1).Is("into"):
		w.target(2, false)
	case w.at(1).Is("("):
		w.walk(1)
	case w.at(w.find(1, "from", "to")).Is("from"):
		w.target(1, false)
	default:
		if parts, _ := w.name(1); parts != nil {
			w.Reads = append(w.Reads, tableOf(parts))
		}
	}
}
