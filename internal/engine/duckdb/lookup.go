package duckdb

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"medallion-bot/internal/catalog"
	"medallion-bot/internal/engine"
	"medallion-bot/internal/sqltext"
	"medallion-bot/internal/words"
)

func (w *warehouse) Lookup(ctx context.Context, options engine.SessionOptions, q catalog.Question) (catalog.Answer, error) {
	s, err := w.session(ctx, options)
	if err != nil {
		return catalog.Answer{}, err
	}
	defer s.Close()
	c := &catalogue{conn: s.conn, schema: cmp.Or(w.settings.schema, "main")}
	if err := c.readSchemas(ctx); err != nil {
		return catalog.Answer{}, engine.OfQuery(err)
	}
	answer, err := engine.Resolve(q, func(q catalog.Question, into engine.Entries) error {
		if err := c.describeTables(ctx, q.Tables, into.Tables); err != nil {
			return err
		}
		return c.describeMacros(ctx, q.Functions, into.Functions)
	})
	answer.Database, answer.Private = w.identity(), true
	return answer, engine.OfQuery(err)
}

// catalogue reads DuckDB's catalogue for one lookup. Its lists of views, macros, triggers and keys are slow,
// so each is read only when a quick test of a name calls for it.
type catalogue struct {
	*conn
	home     string            // the default catalog
	schema   string            // and the default schema in it
	catalogs map[string]bool   // all names here are in lower case
	schemas  map[string]string // the full name of each, by id

	// The definitions of each kind by full name, or nil until they are read.
	views, macros, triggers, referenced map[string][]string
}

func (c *catalogue) readSchemas(ctx context.Context) error {
	rows, err := c.texts(ctx, "SELECT oid, parent_schema_oid, database_name, schema_name, current_database() FROM duckdb_schemas()")
	c.catalogs, c.schemas = map[string]bool{}, map[string]string{}
	byID := map[string][]string{}
	for _, row := range rows {
		byID[row[0]] = row
	}
	for _, row := range rows {
		path := row[3]
		for parent := byID[row[1]]; parent != nil; parent = byID[parent[1]] {
			path = parent[3] + "." + path
		}
		c.home, c.catalogs[strings.ToLower(row[2])] = strings.ToLower(row[4]), true
		c.schemas[row[0]] = strings.ToLower(row[2] + "." + path)
	}
	return err
}

// list reads a query of schema id, name and definition, unless it has been read.
func (c *catalogue) list(ctx context.Context, into *map[string][]string, sql string) error {
	if *into != nil {
		return nil
	}
	rows, err := c.texts(ctx, sql)
	*into = map[string][]string{}
	for _, row := range rows {
		name := c.schemas[row[0]] + "." + strings.ToLower(row[1])
		(*into)[name] = append((*into)[name], row[2])
	}
	return err
}

func (c *catalogue) hasSchema(full string) bool {
	for _, schema := range c.schemas {
		if schema == full {
			return true
		}
	}
	return false
}

// qualifier is a name without its last part.
func qualifier(name string) string { return strings.TrimSuffix(name, "."+catalog.LastPart(name)) }

// full returns the name that a new session would use.
func (c *catalogue) full(name string) string {
	first, rest, qualified := strings.Cut(name, ".")
	switch long := strings.Contains(rest, "."); {
	case !qualified:
		return c.home + "." + c.schema + "." + name
	case c.catalogs[first] && !long && !c.hasSchema(c.home+"."+first):
		return first + ".main." + rest
	case !long, !c.catalogs[first] && c.hasSchema(c.home+"."+first):
		return c.home + "." + name
	}
	return name
}

// split cuts a full name into its catalog, its schema, which may be nested, and the rest.
func split(full string) (database, schema, name string) {
	database, rest, _ := strings.Cut(full, ".")
	name = catalog.LastPart(rest)
	return database, strings.TrimSuffix(rest, "."+name), name
}

func quoteFull(full string) string {
	return strings.Join(words.Each(strings.Split(full, "."), quoteName), ".")
}

func (c *catalogue) describeTables(ctx context.Context, names []string, into map[string]engine.Relation) error {
	var tables []string
	for _, name := range names {
		full := c.full(name)
		table, missing := c.probe(full)
		if !table && !missing {
			if err := c.list(ctx, &c.views, "SELECT schema_oid, view_name, sql FROM duckdb_views() WHERE NOT internal"); err != nil {
				return err
			}
		}
		relation := engine.Relation{Name: full}
		relation.Transaction, _, _ = split(full)
		for _, sql := range c.views[full] {
			relation.View, relation.Query = true, c.usesOf(full, sqltext.Analyze(sql, nativeDialect))
			relation.Query.Writes = nil // CREATE VIEW writes the view
		}
		switch {
		case table, relation.View:
			relation.Presence = catalog.Exists
		case !c.hasSchema(qualifier(full)):
			relation.Presence = catalog.NoSchema
		case missing:
			relation.Presence = catalog.Missing
		}
		if into[name] = relation; !missing && !relation.View {
			tables = append(tables, name)
		}
	}
	return c.describeWrites(ctx, tables, into)
}

// describeWrites adds the triggers and foreign keys of tables that exist.
func (c *catalogue) describeWrites(ctx context.Context, names []string, into map[string]engine.Relation) error {
	var tables []string
	for _, name := range names {
		tables = append(tables, into[name].Name)
	}
	if c.triggers == nil && slices.ContainsFunc(tables, c.mayHaveTriggers) {
		if err := c.list(ctx, &c.triggers, "SELECT schema_oid, table_name, sql FROM duckdb_triggers()"); err != nil {
			return err
		}
	}
	if c.referenced == nil && c.mayHaveKeys(ctx, tables) {
		const sql = "SELECT schema_oid, referenced_table, '' FROM duckdb_constraints() WHERE constraint_type = 'FOREIGN KEY'"
		if err := c.list(ctx, &c.referenced, sql); err != nil {
			return err
		}
	}
	for _, name := range names {
		relation := into[name]
		for _, sql := range c.triggers[relation.Name] {
			relation.OnWrite = relation.OnWrite.And(c.usesOf(relation.Name, triggerBody(sql)))
		}
		// DuckDB counts a row as referred to until the deletion of what refers to it has committed.
		if c.referenced[relation.Name] != nil {
			relation.Transaction = ""
		}
		into[name] = relation
	}
	return nil
}

func triggerBody(sql string) sqltext.Effects {
	code, _ := engine.ReadStatement(sql, nativeDialect)
	for i := range code {
		if code.Is(i, "FOR") && code.Is(i+1, "EACH") && i+3 < len(code) {
			return sqltext.Body(code[i+3:].String(), nativeDialect)
		}
	}
	return sqltext.Effects{Dynamic: true}
}

// candidates returns what a name in a definition may mean: DuckDB looks beside the definition, and then as a session does.
func (c *catalogue) candidates(owner, name string) []string {
	database, schema, _ := split(owner)
	var beside []string
	switch {
	case !strings.Contains(name, "."):
		beside = []string{database + "." + schema + "." + name, database + ".main." + name}
	case c.hasSchema(database + "." + qualifier(name)):
		beside = []string{database + "." + name}
	}
	return slices.Compact(append(beside, c.full(name)))
}

// meant returns, for each name in a definition, the candidates that may exist, or all of them if none does yet.
func (c *catalogue) meant(owner string, names []string) (found []string) {
	for _, name := range names {
		candidates, before := c.candidates(owner, name), len(found)
		for _, full := range candidates {
			table, missing := c.probe(full)
			if !missing {
				found = append(found, full)
			}
			if table {
				break
			}
		}
		if len(found) == before {
			found = append(found, candidates...)
		}
	}
	return found
}

func (c *catalogue) usesOf(owner string, e sqltext.Effects) engine.Uses {
	uses := engine.Uses{Reads: c.meant(owner, e.Reads), Writes: c.meant(owner, e.Writes), Dynamic: e.Dynamic}
	for _, name := range e.Calls {
		uses.Calls = append(append(uses.Calls, c.candidates(owner, name)...), name)
	}
	return uses
}

func (c *catalogue) describeMacros(ctx context.Context, names []string, into map[string]engine.Uses) error {
	meanings := func(name string) []string { // in x.f(), x may be the first argument
		if strings.Count(name, ".") > 2 || strings.Contains(name, ".") && !c.hasSchema(qualifier(c.full(name))) {
			return []string{c.full(name), c.full(catalog.LastPart(name))}
		}
		return []string{c.full(name)}
	}
	var all []string
	for _, name := range names {
		all = append(all, meanings(name)...)
	}
	if c.macros == nil && !c.mayBeMacros(ctx, all) {
		return nil
	}
	const sql = `SELECT s.oid, f.function_name, f.macro_definition FROM duckdb_functions() f
		JOIN duckdb_schemas() s USING (database_name, schema_name) WHERE NOT f.internal AND f.macro_definition IS NOT NULL`
	if err := c.list(ctx, &c.macros, sql); err != nil {
		return err
	}
	for _, name := range names {
		for _, full := range meanings(name) {
			for _, definition := range c.macros[full] {
				// A macro's names are the caller's, and the caller may have said USE.
				body := sqltext.Body(definition, nativeDialect)
				into[name] = into[name].And(c.usesOf(full, body)).And(c.usesOf(c.full(catalog.LastPart(full)), body))
			}
		}
	}
	return nil
}
