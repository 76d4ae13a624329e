// Package pii decides which columns hold personal data, and which columns of a result may show it.
// Like tables, it has no clock, goroutine or I/O.
package pii

import (
	"slices"
	"strings"

	"medallion-bot/internal/catalog"
	"medallion-bot/internal/job"
	"medallion-bot/internal/sqltext"
	"medallion-bot/internal/tables"
	"medallion-bot/internal/words"
)

// Mask is shown in place of a personal value.
const Mask = "•••"

// Tags is the names of the personal columns of each table, in lower case. A table need not have them all. nil has none.
type Tags struct {
	byLastPart map[string][]tagged
}

type tagged struct {
	tables.ID
	columns []string
}

// MayBeSame is true of one table, and of two whose names agree as far as they go while an engine has yet to say which one is.
func MayBeSame(a, b tables.ID) bool {
	return a == b || (a.Provisional() || b.Provisional()) && catalog.MayBeSame(a.Name, b.Name)
}

// Of unites the tags of some tables.
func (t *Tags) Of(ids ...tables.ID) (columns []string) {
	if t == nil {
		return nil
	}
	for _, id := range ids {
		for _, known := range t.byLastPart[catalog.LastPart(id.Name)] {
			if MayBeSame(known.ID, id) {
				columns = words.Union(columns, known.columns)
			}
		}
	}
	return columns
}

// all is every tag there is.
func (t *Tags) all() (columns []string) {
	if t != nil {
		for _, alike := range t.byLastPart {
			for _, known := range alike {
				columns = words.Union(columns, known.columns)
			}
		}
	}
	return columns
}

// add reports whether any of the columns is new to the table.
func (t *Tags) add(id tables.ID, columns []string) bool {
	alike := t.byLastPart[catalog.LastPart(id.Name)]
	at := slices.IndexFunc(alike, func(known tagged) bool { return known.ID == id })
	if at < 0 {
		at, alike = len(alike), append(alike, tagged{ID: id})
		t.byLastPart[catalog.LastPart(id.Name)] = alike
	}
	had := len(alike[at].columns)
	alike[at].columns = words.Union(alike[at].columns, columns)
	return len(alike[at].columns) > had
}

// Flow is one table that is made from others. Task is nil for a view that no job made.
type Flow struct {
	Task  *job.Task
	Table tables.ID
	From  []tables.ID
}

// Spread tags what each task with `pii` writes, and the tables that are known to hold personal columns, and all that is made from either.
func Spread(flows []Flow, known map[tables.ID][]string) *Tags {
	t := &Tags{byLastPart: map[string][]tagged{}}
	readers := map[string][]int{}
	var todo []int
	for i, f := range flows {
		for _, source := range f.From {
			readers[catalog.LastPart(source.Name)] = append(readers[catalog.LastPart(source.Name)], i)
		}
		if f.Task != nil && f.Task.PII != nil {
			todo = append(todo, i)
		}
	}
	for id, columns := range known {
		t.add(id, columns)
		todo = append(todo, readers[catalog.LastPart(id.Name)]...)
	}
	for i := 0; i < len(todo); i++ {
		f := flows[todo[i]]
		if columns := Carried(f.Task, t.Of(f.From...)); columns != nil && t.add(f.Table, columns) {
			todo = append(todo, readers[catalog.LastPart(f.Table.Name)]...)
		}
	}
	return t
}

// keepers are the functions that give a value back much as it was. What any other makes of it, such as a hash, is the author's to tag.
var keepers = strings.Fields(`lower upper lcase ucase initcap trim ltrim rtrim btrim replace regexp_replace translate concat concat_ws
	cast try_cast safe_cast coalesce nullif nvl ifnull if iff min max any_value first last first_value last_value lag lead
	min_by max_by arg_min arg_max string_agg listagg array_agg collect_list collect_set list
	to_json to_jsonb json_object json_build_object jsonb_build_object struct struct_pack named_struct object_construct array`)

// Carried is the tags of what a task writes: its own, those of what it reads, and the new names that its SQL gives to either.
func Carried(spec *job.Task, read []string) []string {
	if spec == nil {
		return read
	}
	columns := words.Union(spec.PII, read)
	if len(columns) == 0 {
		return nil
	}
	tracing := sqltext.Tracing{Columns: columns, Stops: func(function string) bool { return !slices.Contains(keepers, function) }}
	for _, sql := range spec.SQL {
		dialect := spec.Dialect
		if spec.Source != nil && sql.Datasource == spec.Source.Datasource {
			dialect = spec.Source.Dialect
		}
		if !sql.IsCondition {
			tracing.Columns = tracing.Stored(dialect, sql.Source)
		}
	}
	return tracing.Columns
}
