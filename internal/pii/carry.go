package pii

import (
	"slices"
	"strings"

	"medallion-bot/internal/catalog"
	"medallion-bot/internal/lazy"
	"medallion-bot/internal/sqltext"
	"medallion-bot/internal/tables"
	"medallion-bot/internal/words"
)

// keepers are the functions that give a value back much as it was, beside those with json in their name.
// What any other makes of it, such as a hash, is the author's to tag.
var keepers = strings.Fields(`lower upper lcase ucase initcap trim ltrim rtrim btrim replace regexp_replace translate concat concat_ws
	cast try_cast safe_cast coalesce nullif nvl ifnull if iff min max any_value first last first_value last_value lag lead
	min_by max_by arg_min arg_max string_agg listagg array_agg collect_list collect_set list
	row struct struct_pack named_struct object_construct array`)

func hidesValue(function string) bool {
	return !slices.Contains(keepers, function) && !strings.Contains(function, "json")
}

var digest = lazy.Regexp(`hash|md5|^sha\d*$|crc32|fingerprint|checksum`)

// hidesRow is true of few functions, since nearly any that takes a whole row writes it out.
func hidesRow(function string) bool {
	return slices.Contains(measures, function) || function == "exists" || digest().MatchString(function)
}

// unplaced gives a table's tags for what is made from it, where its columns may stand in other places.
func unplaced(tags []string) []string {
	if !slices.ContainsFunc(tags, sqltext.IsUnnamed) {
		return tags
	}
	return words.Union(slices.DeleteFunc(slices.Clone(tags), sqltext.IsUnnamed), []string{sqltext.AnyColumn})
}

// carried is the tags of what a flow writes: its task's own, those of what it reads, and the new names that its SQL gives to either,
// or to a whole row. shapeOf may be nil.
func (f Flow) carried(read []string, storesOutput bool, shapeOf shapes) []string {
	if f.Task == nil {
		return unplaced(read)
	}
	columns := words.Union(f.Task.PII, unplaced(read))
	if storesOutput { // it is a literal by the time that it is sent, and may land in any column
		columns = words.Union(columns, []string{sqltext.AnyColumn})
	}
	if len(columns) == 0 {
		return nil
	}
	// A task's own pii names the columns as it writes them.
	rows := sqltext.Tracing{Others: []string{}, Stops: hidesRow, StarKeepsNames: len(read) == 0, ColumnsOf: f.columnsOf(shapeOf)}
	values := rows
	values.Columns, values.Others, values.Stops = slices.DeleteFunc(slices.Clone(columns), sqltext.IsUnnamed), nil, hidesValue
	var temporary []sqltext.Table
	for _, sql := range f.Task.SQL {
		if sql.IsCondition {
			continue
		}
		dialect := f.Task.Dialect
		if f.Task.Source != nil && sql.Datasource == f.Task.Source.Datasource {
			dialect = f.Task.Source.Dialect
		}
		rows.Columns = rows.Stored(dialect, sql.Source)
		values.Columns = words.Union(values.Columns, rows.Columns)
		stored := values.Stored(dialect, sql.Source)
		values.Columns = slices.DeleteFunc(slices.Clone(stored), sqltext.IsUnnamed)
		rows.Columns = slices.DeleteFunc(rows.Columns, sqltext.IsUnnamed)

		// A place means something only in the table that the statement writes.
		temporary = append(temporary, sql.Effects.Temporary...)
		fillsTemporary := len(sql.Effects.Temporary) > 0 || slices.ContainsFunc(temporary, func(name string) bool { return among(sql.Effects.Writes, name) })
		switch {
		case !fillsTemporary && among(sql.Effects.Writes, f.Table.Name):
			columns = words.Union(columns, stored)
		case fillsTemporary || sql.Effects.Dynamic || !among(f.Task.Writes, f.Table.Name): // its rows may reach the table by another way
			columns = words.Union(columns, unplaced(stored))
		}
	}
	columns = words.Union(columns, values.Columns)
	for _, column := range slices.Clone(columns) {
		// A table may feed itself, so the names must not grow for ever.
		if prefix := f.Task.CopyPrefix; prefix != "" && !sqltext.IsUnnamed(column) && strings.Count(column, prefix) < 3 {
			columns = words.Union(columns, []string{prefix + column})
		}
	}
	return columns
}

func among(names []sqltext.Table, table sqltext.Table) bool {
	return slices.ContainsFunc(names, func(name sqltext.Table) bool { return catalog.MayBeSame(name, table) })
}

// columnsOf finds a table that the SQL names among those of the flow. A name that could be either of two is not known.
func (f Flow) columnsOf(shapeOf shapes) func(sqltext.Table) []string {
	return func(name sqltext.Table) []string {
		meant := slices.DeleteFunc(append(slices.Clone(f.From), f.Table), func(id tables.ID) bool { return !catalog.EndsIn(id.Name, name) })
		if shapeOf == nil || len(meant) == 0 || slices.ContainsFunc(meant, func(id tables.ID) bool { return id != meant[0] }) {
			return nil
		}
		return shapeOf(f.Task, meant[0])
	}
}
