package pii

import (
	"slices"
	"strings"
	"unicode"

	"medallion-bot/internal/engine"
	"medallion-bot/internal/job"
	"medallion-bot/internal/lazy"
	"medallion-bot/internal/sqltext"
	"medallion-bot/internal/tables"
	"medallion-bot/internal/words"
)

// WholeRecords are the columns in which ingest keeps the text of other columns.
var WholeRecords = []string{"_raw_payload", "_rescued_data"}

// Personal returns those of a table's columns that its tags cover: by name, by place, by a field inside them, or as a copy of the whole record.
func Personal(tags []string, columns []engine.Column) (personal []string) {
	for i, column := range columns {
		name := strings.ToLower(column.Name)
		var fields []string
		for _, text := range []string{column.Type, name} { // an expression with no name is called by its text
			if at := strings.IndexAny(text, "(<"); at >= 0 {
				fields = append(fields, strings.FieldsFunc(strings.ToLower(text[at:]), partsWords)...)
			}
		}
		if slices.ContainsFunc(tags, func(tag string) bool {
			return tag == name || tag == sqltext.ColumnAt(i) || tag == sqltext.AnyColumn || slices.Contains(fields, tag) || slices.Contains(WholeRecords, name)
		}) {
			personal = append(personal, name)
		}
	}
	return personal
}

func partsWords(r rune) bool { return r != '_' && !unicode.IsLetter(r) && !unicode.IsDigit(r) }

// Screen says which columns of one result may hold personal data.
type Screen struct {
	sqltext.Trace
	Sources []string // the personal columns that were read

	byPosition bool // a table counts as personal throughout, because of an INSERT that could not be followed
}

// copySuffix is what an engine adds to the second column of one name.
var copySuffix = lazy.Regexp(`[_:]\d+$`)

// Hides reports whether a column of the result may.
func (s Screen) Hides(column string) bool {
	column = strings.ToLower(column)
	return s.Lost != "" || slices.Contains(s.Names, column) || slices.Contains(s.Names, copySuffix().ReplaceAllString(column, ""))
}

// Apply masks a result's personal values, and names the columns that it masked. A NULL stays, since it is often what is wrong.
func (s Screen) Apply(result engine.Result) (masked []string) {
	for i, column := range result.Columns {
		if !s.Hides(column.Name) {
			continue
		}
		masked = append(masked, column.Name)
		for _, row := range result.Rows {
			if row[i].Kind != sqltext.Null {
				row[i] = sqltext.TextValue(Mask)
			}
		}
	}
	return masked
}

// Task is a task of a job together with its tables. It never changes, so any goroutine may use it.
type Task struct {
	*job.Task
	Reach tables.Reach

	viewed      []tables.ID // under the views that it defines
	readsUnseen bool        // through a user's function, or by a name that it works out as it runs
	footprint   *tables.Footprint
	givers      map[int]Task // of the outputs that its SQL holds, by their places in the job
}

// TaskOf takes a task out of a footprint.
func TaskOf(f *tables.Footprint, names tables.Names, i int) Task {
	t := taskAlone(f, names, i)
	t.footprint, t.givers = f, map[int]Task{}
	for _, o := range outputsIn(t.footprint, t.Task) {
		t.givers[o.giver] = taskAlone(f, names, o.giver)
	}
	return t
}

func taskAlone(f *tables.Footprint, names tables.Names, i int) Task {
	t := Task{Task: f.Job.Tasks[i], Reach: f.Tasks[i].Reach, readsUnseen: f.Tasks[i].ReadsAny}
	for _, step := range t.Steps {
		if step.View {
			for _, name := range step.Reads {
				id, _ := tables.Identify(names, t.Datasource, name)
				t.viewed = append(t.viewed, id)
			}
		}
		for _, call := range step.Calls {
			reach, _ := names.Function(t.Datasource, call)
			t.readsUnseen = t.readsUnseen || len(reach.Reads) > 0
		}
	}
	return t
}

// Written gives the tags that the task's writes carry, whatever those tables held before. ask reads the columns of its tables.
func (t Task) Written(tags *Tags, ask engine.Ask) map[tables.ID][]string {
	tags, shapeOf := tags.named(slices.Concat(t.Reach.Reads, t.Reach.Writes), t.Datasource, ask)
	sources := slices.DeleteFunc(slices.Concat(t.Reach.Reads, t.viewed), func(id tables.ID) bool { return slices.Contains(t.Reach.Writes, id) })
	read, written := tags.Of(sources...), map[tables.ID][]string{}
	for _, id := range t.Reach.Writes { // the job's lineage knows which of several tables each source feeds
		known := words.Union(tags.Of(id), t.PII)
		flow := Flow{Footprint: t.footprint, Task: t.Task, Table: id, From: sources}
		carried := flow.carried(read, flow.storesOutput(tags), shapeOf)
		if len(carried) > 0 && len(t.Reach.Writes) > 1 { // it may be made from another of them, which is filled by position
			carried = words.Union(carried, []string{sqltext.AnyColumn})
		}
		written[id] = slices.DeleteFunc(carried, func(column string) bool { return !slices.Contains(known, column) })
	}
	return written
}

// counters give a number of rows or values, and never one of them. A figure that drift compares may also be a sum or a mean.
var (
	counters = []string{"count", "count_if", "countif", "approx_count_distinct"}
	measures = append([]string{"sum", "avg", "mean", "stddev", "stddev_pop", "stddev_samp", "variance"}, counters...)
)

// Screen works out what some queries of the task may show. With none given, they are its own.
// ask reads the columns of its tables, on its datasource; where that fails, a table is taken to have all that are tagged.
func (t Task) Screen(tags *Tags, ask engine.Ask, queries ...string) Screen {
	tags, _ = tags.named(slices.Concat(t.Reach.Reads, t.Reach.Writes), t.Datasource, ask)
	// What it writes is made from what it reads, so a column that is personal there is so here.
	own := words.Union(t.PII, tags.Of(t.Reach.Writes...))
	if t.Reach.ReadsAny {
		own = words.Union(own, tags.all())
	}
	tracing := sqltext.Tracing{Others: []string{}, Stops: func(function string) bool {
		return slices.Contains(counters, function) || t.Measures && slices.Contains(measures, function)
	}}
	if t.Reach.ReadsAny {
		tracing.Columns = own
	}
	if len(words.Union(own, tags.Of(t.Reach.Reads...))) > 0 {
		for _, id := range slices.Concat(t.Reach.Reads, t.Reach.Writes) {
			tagged := words.Union(own, tags.Of(id))
			if columns, ok := describe(ask, t.Task, id); ok {
				tagged, tracing.Others = Personal(tagged, columns), append(tracing.Others, lowerNames(columns)...)
			}
			tracing.Columns = words.Union(tracing.Columns, tagged)
		}
	}
	s := Screen{Sources: tracing.Columns, byPosition: slices.Contains(tags.Of(t.Reach.Reads...), sqltext.AnyColumn)}
	if len(s.Sources) > 0 {
		if queries == nil {
			queries = t.queries()
		}
		if s.Trace = tracing.Follow(t.Dialect, queries...); t.readsUnseen {
			s.Lost = "a function or a name that hides which columns it reads"
		} else if slices.ContainsFunc(s.Sources, sqltext.IsUnnamed) {
			s.Lost = "a table that is filled by position, and whose columns could not be read"
		}
	}
	s.Names = words.Union(s.Names, t.PII)
	return t.withOutputs(s, tags, ask)
}

// returning finds what a statement that writes gives back, which is traced as if it were selected.
var returning = lazy.Regexp(`(?is)\bRETURNING\b(.*?)[;\s]*$`)

// queries is the task's SQL that gives rows, or keeps them for a later statement.
func (t Task) queries() (queries []string) {
	for _, sql := range t.SQL {
		if !sql.IsCondition && (sql.Effects.Query || len(sql.Effects.Temporary) > 0) {
			queries = append(queries, sql.Source)
		} else if list := returning().FindStringSubmatch(sql.Source); list != nil && len(sql.Effects.Writes) > 0 {
			queries = append(queries, "SELECT "+list[1]+"\nFROM "+sql.Effects.Writes[0])
		}
	}
	return queries
}

// withOutputs counts a personal value that an earlier task handed on.
func (t Task) withOutputs(s Screen, tags *Tags, ask engine.Ask) Screen {
	screens := map[int]Screen{}
	for _, o := range outputsIn(t.footprint, t.Task) {
		giver, there := t.givers[o.giver], ask
		if giver.Datasource != t.Datasource {
			there = AskNothing
		}
		if _, done := screens[o.giver]; !done {
			screens[o.giver] = giver.Screen(tags, there)
		}
		if given := screens[o.giver]; given.Hides(o.field) {
			s.Lost, s.Sources = "the output "+o.field+" of "+giver.Name, words.Union(s.Sources, given.Sources, giver.PII)
		}
	}
	return s
}

// Refusal says why a result with these columns may not be shown to everyone. It is empty if it may.
func (s Screen) Refusal(columns []string) string {
	advice := " Nothing was shown. Leave it out, or count it; a query may also filter and join on it."
	if s.byPosition {
		advice += " Every column counts, since an INSERT upstream could not be followed: list the columns of its table, and those that it selects."
	}
	if s.Lost != "" {
		return "The query may show personal data (pii: " + words.Few(s.Sources) + ") through " + s.Lost + "." + advice
	}
	if hidden := slices.DeleteFunc(slices.Clone(columns), func(column string) bool { return !s.Hides(column) }); len(hidden) > 0 {
		return "The query would show personal data (pii) in " + words.Few(hidden) + "." + advice
	}
	return ""
}
