package pii

import (
	"slices"
	"strings"

	"medallion-bot/internal/engine"
	"medallion-bot/internal/job"
	"medallion-bot/internal/sqltext"
	"medallion-bot/internal/tables"
	"medallion-bot/internal/words"
)

// shapes gives the columns of a table that a task names, in order and in lower case, or nil if they are not known.
type shapes func(namedBy *job.Task, table tables.ID) []string

// AskNothing stands for an engine that cannot be asked.
func AskNothing(string, int) (engine.Result, error) { return engine.Result{}, &engine.Error{} }

// Named is Of for one table, with the names of the columns that are filled by position. ask reads the columns of a datasource's tables.
func (t *Tags) Named(id tables.ID, datasource string, ask engine.Ask) []string {
	named, _ := t.named([]tables.ID{id}, datasource, ask)
	return named.Of(id)
}

// named spreads the tags of some tables again, now that their shapes can be read. With no column filled by position, it asks nothing.
func (t *Tags) named(ids []tables.ID, datasource string, ask engine.Ask) (*Tags, shapes) {
	if !slices.ContainsFunc(t.Of(ids...), sqltext.IsUnnamed) {
		return t, nil
	}
	shapeOf := shapesBeside(ids, datasource, ask)
	var upstream []Flow
	for i := 0; i < len(ids); i++ {
		for _, f := range t.flows {
			if MayBeSame(f.Table, ids[i]) {
				upstream = append(upstream, f)
				ids = slices.Concat(ids, slices.DeleteFunc(slices.Concat(f.From, f.behindOutputs()), func(id tables.ID) bool { return slices.Contains(ids, id) }))
			}
		}
	}
	return spread(upstream, t.known, shapeOf, nil), shapeOf
}

// shapesBeside asks once about each table that is in the same database as some others.
func shapesBeside(others []tables.ID, datasource string, ask engine.Ask) shapes {
	asked := map[tables.ID][]string{}
	return func(namedBy *job.Task, id tables.ID) []string {
		reachable := namedBy.Datasource == datasource && slices.ContainsFunc(others, func(other tables.ID) bool { return other.Database == id.Database })
		if _, done := asked[id]; !done && reachable {
			if columns, ok := describe(ask, namedBy, id); ok {
				asked[id] = lowerNames(columns)
			} else {
				asked[id] = nil
			}
		}
		return asked[id]
	}
}

func describe(ask engine.Ask, namedBy *job.Task, id tables.ID) (columns []engine.Column, ok bool) {
	shape, err := ask("SELECT * FROM "+namedBy.Spell(id.Name, namedBy.Datasource)+" WHERE 1 = 0", 0)
	return shape.Columns, err == nil
}

func lowerNames(columns []engine.Column) []string {
	return words.Each(columns, func(c engine.Column) string { return strings.ToLower(c.Name) })
}
