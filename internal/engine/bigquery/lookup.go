package bigquery

import (
	"cmp"
	"context"
	"net/http"
	"strings"

	bq "google.golang.org/api/bigquery/v2"

	"medallion-bot/internal/catalog"
	"medallion-bot/internal/engine"
	"medallion-bot/internal/sqltext"
	"medallion-bot/internal/words"
)

// noDataset stands in for the dataset of a bare name, where the datasource has none: only a temporary table can be meant.
const noDataset = "_session"

// Lookup runs no job. Names are asked in lower case and BigQuery's are case-sensitive, so it finds each in a list.
func (w *warehouse) Lookup(ctx context.Context, options engine.SessionOptions, q catalog.Question) (catalog.Answer, error) {
	s, err := w.session(ctx, options)
	if err != nil {
		return catalog.Answer{}, err
	}
	defer s.Close()
	c := &catalogue{session: s, ctx: ctx, listed: map[listing][]catalog.Object{},
		home: engine.Schema{Catalog: w.settings.Project, Name: strings.ToLower(cmp.Or(w.settings.Dataset, noDataset))}}
	answer, err := engine.Resolve(q, func(q catalog.Question, into engine.Entries) error {
		into.Fill(q, c.relation, c.routine)
		return c.err
	})
	answer.Database = "bigquery" // a full name means one table, whichever project asks
	return answer, err
}

// catalogue lists each project and dataset once. After an error it asks nothing more.
type catalogue struct {
	*session
	ctx    context.Context
	home   engine.Schema
	listed map[listing][]catalog.Object
	err    error
}

type listing struct {
	of string
	in engine.Schema
}

// found reports whether a call gave an answer. What the account cannot see, it cannot query either.
func (c *catalogue) found(t *trouble) bool {
	if t != nil && !t.hidden() && t.Status != http.StatusBadRequest && c.err == nil { // the last is for a name that nothing can have
		c.err = t.failure(c.ctx)
	}
	return t == nil
}

func (c *catalogue) list(l listing, read func(context.Context, engine.Schema) ([]catalog.Object, *trouble)) []catalog.Object {
	objects, known := c.listed[l]
	if !known && c.err == nil {
		var t *trouble
		objects, t = read(c.ctx, l.in)
		c.found(t)
		c.listed[l] = objects
	}
	return objects
}

// place is Schema.Place, for a project whose id may have a domain, as in example.com:shop.
func place(home engine.Schema, name string) (engine.Schema, string) {
	domain := name[:strings.IndexByte(name, ':')+1]
	in, last := home.Place(name[len(domain):])
	in.Catalog = domain + in.Catalog
	return in, last
}

func full(home engine.Schema, name string) string {
	in, last := place(home, name)
	return in.Catalog + "." + in.Name + "." + last
}

// spellings gives the datasets that a lower-case one may be. One whose name starts with _ is in no list.
func (c *catalogue) spellings(lower engine.Schema) (datasets []engine.Schema) {
	if strings.HasPrefix(lower.Name, "_") && lower.Name != noDataset {
		return []engine.Schema{lower}
	}
	all := c.list(listing{"datasets", engine.Schema{Catalog: lower.Catalog}}, func(ctx context.Context, in engine.Schema) ([]catalog.Object, *trouble) {
		return c.datasets(ctx, in.Catalog)
	})
	for _, dataset := range all {
		if strings.EqualFold(dataset.Name, lower.Name) {
			datasets = append(datasets, engine.Schema{Catalog: lower.Catalog, Name: dataset.Name})
		}
	}
	return datasets
}

// relation takes tables whose names differ only in case for one, and a wildcard for a view of the tables that it matches.
func (c *catalogue) relation(name string) engine.Relation {
	lower, last := place(c.home, name)
	r := engine.Relation{Name: full(c.home, name), Transaction: strings.ToLower(c.settings.location())}
	prefix, isWildcard := strings.CutSuffix(last, "*")
	holdsRows := false
	for _, in := range c.spellings(lower) {
		for _, table := range c.list(listing{"tables", in}, c.tables) {
			switch spelling := strings.ToLower(table.Name); {
			case isWildcard && strings.HasPrefix(spelling, prefix):
				r.View, r.Query.Reads = true, append(r.Query.Reads, full(lower, spelling))
			case spelling != last:
			case table.Kind == catalog.KindView:
				query, plain := c.view(in, table.Name)
				r.View, r.Query, holdsRows = true, r.Query.And(query), holdsRows || !plain
			default:
				holdsRows = true
			}
		}
	}
	r.View = r.View && !holdsRows
	return r
}

func (c *catalogue) view(in engine.Schema, name string) (query engine.Uses, plain bool) {
	table, t := c.table(c.ctx, &bq.TableReference{ProjectId: in.Catalog, DatasetId: in.Name, TableId: name})
	switch {
	case !c.found(t), orEmpty(table.View).UseLegacySql:
		return engine.Uses{Dynamic: true}, true
	case table.View != nil:
		return usesIn(in, sqltext.Analyze(table.View.Query, dialect)), true
	}
	return usesIn(in, sqltext.Analyze(orEmpty(table.MaterializedView).Query, dialect)), false
}

func (c *catalogue) routine(name string) (uses engine.Uses, made bool) {
	if !strings.Contains(name, ".") && c.home.Name == noDataset {
		return uses, false
	}
	lower, last := place(c.home, name)
	for _, in := range c.spellings(lower) {
		for _, listed := range c.list(listing{"routines", in}, c.routines) {
			if strings.EqualFold(listed.Name, last) {
				uses, made = uses.And(c.definition(in, listed.Name)), true
			}
		}
	}
	return uses, made
}

func (c *catalogue) definition(in engine.Schema, name string) engine.Uses {
	routine, t := ask(c.ctx, c.session, c.api.Routines.Get(in.Catalog, in.Name, name))
	if !c.found(t) {
		return engine.Uses{MayWrite: true, Dynamic: true}
	}
	isProcedure := routine.RoutineType == "PROCEDURE"
	if cmp.Or(routine.Language, "SQL") != "SQL" { // only a procedure, for Spark, can reach a table
		return engine.Uses{MayWrite: isProcedure, Dynamic: isProcedure}
	}
	body := sqltext.Body(routine.DefinitionBody, dialect)
	uses := usesIn(in, body)
	if isProcedure { // its names may be read in the caller's project
		uses = uses.And(usesIn(c.home, body))
		uses.MayWrite = body.Unknown
	}
	return uses
}

// usesIn returns what a definition names, in full.
func usesIn(home engine.Schema, e sqltext.Effects) engine.Uses {
	uses := engine.UsesOf(e)
	for _, names := range []*[]string{&uses.Reads, &uses.Writes, &uses.Calls} {
		*names = words.Each(*names, func(name string) string { return strings.ToLower(full(home, name)) })
	}
	return uses
}
