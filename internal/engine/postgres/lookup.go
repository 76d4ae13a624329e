package postgres

import (
	"cmp"
	"context"
	_ "embed"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode/utf8"

	"medallion-bot/internal/catalog"
	"medallion-bot/internal/engine"
	"medallion-bot/internal/sqltext"
)

var (
	//go:embed names.sql
	namesSQL string
	//go:embed relations.sql
	relationsSQL string
)

// maxName is the length in bytes to which PostgreSQL cuts a name.
const maxName = 63

func (p *pool) Lookup(ctx context.Context, options engine.SessionOptions, q catalog.Question) (catalog.Answer, error) {
	s, err := p.session(ctx, options)
	if err != nil {
		return catalog.Answer{}, err
	}
	defer s.Close()
	c := catalogue{session: s}
	answer, err := engine.Resolve(q, func(q catalog.Question, into engine.Entries) error { return c.describe(ctx, q, into) })
	answer.Database = c.database
	return answer, err
}

// catalogue reads PostgreSQL's catalogue for one lookup. Plain tables and the server's own functions take one query.
type catalogue struct {
	*session
	database string
}

// wanted is a name to look for. An index finds it in any letter case between two pairs of its spellings.
type wanted struct {
	Function bool   `json:"function"`
	Asked    string `json:"asked"`
	Lower    string `json:"lower"`
	Upper    string `json:"upper"`
	schema   string
}

func want(asked string, function bool) wanted {
	parts := strings.Split(asked, ".")
	w := wanted{Function: function, Asked: asked, Lower: cut(parts[len(parts)-1])}
	if w.Upper = strings.ToUpper(w.Lower); len(parts) > 1 {
		w.schema = cut(parts[len(parts)-2])
	}
	return w
}

func cut(name string) string {
	for len(name) > maxName {
		_, size := utf8.DecodeLastRuneInString(name)
		name = name[:len(name)-size]
	}
	return name
}

// entry is a row of names.sql.
type entry struct{ kind, asked, schema, name, id, detail string }

func (e entry) full() string { return strings.ToLower(e.schema + "." + e.name) }

// server is the detail of the row of names.sql that describes the session.
type server struct {
	Database, User string
	Path           []string // with the schemas that are searched unasked
	Schema         string   // where a new table goes
	UserHasSchema  bool
}

// rank returns the place of a schema among those that the name may be in, or -1.
func (s server) rank(w wanted, schema string) int {
	if w.schema == "" {
		return slices.Index(s.Path, schema)
	}
	if strings.ToLower(schema) == s.schemaOf(w) {
		return 0
	}
	return -1
}

func (s server) schemaOf(w wanted) string {
	if w.schema == "$user" {
		return strings.ToLower(s.User)
	}
	return strings.ToLower(cmp.Or(w.schema, s.Schema, "public"))
}

func (c *catalogue) describe(ctx context.Context, q catalog.Question, into engine.Entries) error {
	names := make([]wanted, 0, len(q.Tables)+len(q.Functions))
	for i, name := range slices.Concat(q.Tables, q.Functions) {
		names = append(names, want(name, i >= len(q.Tables)))
	}
	list, _ := json.Marshal(names) // of strings alone
	rows, err := c.ask(ctx, fmt.Sprintf(namesSQL, dialect.Text(string(list))))
	if err != nil {
		return err
	}
	var here server
	found := map[string][]entry{}
	for _, row := range rows {
		e := entry{row[0], row[1], row[2], row[3], row[4], row[5]}
		if found[e.asked] = append(found[e.asked], e); e.kind == "server" && json.Unmarshal([]byte(e.detail), &here) != nil {
			return engine.Errorf(engine.SQLError, "PostgreSQL's catalogue gave an answer that cannot be read")
		}
	}
	c.database = "postgres:" + here.Database
	involved := map[string][]string{} // the names asked for each relation that is more than a plain table
	for _, w := range names {
		entries := slices.DeleteFunc(slices.Clone(found[w.Asked]), func(e entry) bool {
			return e.kind == "server" || w.Function != (e.kind == "function" || e.kind == "volatile") || here.rank(w, e.schema) < 0
		})
		if w.Function {
			for _, e := range entries {
				into.Functions[w.Asked] = into.Functions[w.Asked].And(routineUses(e))
			}
			continue
		}
		relation := engine.Relation{Name: here.schemaOf(w) + "." + w.Lower, Transaction: "database", Presence: catalog.Missing}
		switch {
		case len(entries) > 0:
			relation.Presence = catalog.Exists
		case w.schema == "$user" && !here.UserHasSchema:
			relation.Presence = catalog.NoSchema
		}
		for _, e := range entries {
			if slices.ContainsFunc(entries, func(other entry) bool { return here.rank(w, other.schema) < here.rank(w, e.schema) }) {
				continue
			}
			if relation.Name, relation.View = e.full(), e.kind == "v"; e.detail == "true" {
				involved[e.id] = append(involved[e.id], w.Asked)
			}
		}
		into.Tables[w.Asked] = relation
	}
	return c.describeRelations(ctx, involved, into.Tables)
}

// routineUses reads what pg_get_functiondef gave.
func routineUses(e entry) engine.Uses {
	uses := engine.Uses{Dynamic: true}
	if routine := sqltext.Analyze(e.detail, dialect).Routine; routine != nil {
		uses = engine.UsesOf(sqltext.InSession(ownPath(e.detail), routine.Body)[1])
	}
	uses.MayWrite = e.kind == "volatile"
	return uses
}

// ownPath reads the search path that a function sets for itself, which pg_get_functiondef puts on a line before the body.
func ownPath(definition string) sqltext.Effects {
	header, _, _ := strings.Cut(definition, "\nAS $")
	for line := range strings.Lines(header) {
		if strings.HasPrefix(line, " SET search_path ") {
			return sqltext.Analyze(line, dialect)
		}
	}
	return sqltext.Effects{}
}

// describeRelations adds parents, definitions and what a write sets off.
func (c *catalogue) describeRelations(ctx context.Context, asked map[string][]string, into map[string]engine.Relation) error {
	if len(asked) == 0 {
		return nil
	}
	rows, err := c.ask(ctx, fmt.Sprintf(relationsSQL, strings.Join(slices.Collect(maps.Keys(asked)), ",")))
	for _, row := range rows {
		for _, name := range asked[row[0]] {
			r, other := into[name], strings.ToLower(row[2])
			switch row[1] {
			case "parent":
				if r.Partition { // of two unrelated parents, the first names it and the other is written too
					r.OnWrite.Writes = append(r.OnWrite.Writes, other)
				} else {
					r.Name, r.Partition = other, true
				}
			case "reads":
				r.Query.Reads = append(r.Query.Reads, other)
			case "calls":
				r.Query.Calls = append(r.Query.Calls, other)
			case "write writes":
				r.OnWrite.Writes = append(r.OnWrite.Writes, other)
			case "write calls":
				r.OnWrite.Calls = append(r.OnWrite.Calls, other)
			case "rule":
				r.OnWrite = r.OnWrite.And(ruleUses(row[2]))
			}
			into[name] = r
		}
	}
	return err
}

// ruleUses reads what pg_get_ruledef gave: CREATE RULE … [WHERE condition] DO [INSTEAD] action, or (action; action).
func ruleUses(definition string) engine.Uses {
	code, _ := engine.ReadStatement(definition, dialect)
	condition := ""
	for i := 0; i < len(code); i = code.Next(i) {
		if code.Is(i, "WHERE") {
			condition = code[i+1 : code.Next(i+1)].String()
		}
		if !code.Is(i, "DO") {
			continue
		}
		actions := code[i+1:]
		if actions.Is(0, "INSTEAD") {
			actions = actions[1:]
		}
		if actions.Is(0, "(") && actions.Next(0) == len(actions) {
			actions = actions[1 : len(actions)-1]
		}
		return engine.UsesOf(sqltext.Body(condition+";"+actions.String(), dialect))
	}
	return engine.Uses{Dynamic: true}
}
