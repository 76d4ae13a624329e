package jobtest

import (
	"slices"
	"strings"

	"gopkg.in/yaml.v3"

	"medallion-bot/internal/lazy"
	"medallion-bot/internal/sqltext"
	"medallion-bot/internal/yamlfile"
)

// Limits on one table of a test.
const (
	MaxRows    = 100_000
	MaxColumns = 1_000
)

// table is rows that a test gives or expects.
type table struct {
	parts   []string // of its name
	quoted  []bool   // for each part
	columns []string
	types   map[int]string // those that the test declares, by column
	rows    []row
}

// row has the cells that were named, by column.
type row map[int]cell

type cell struct {
	sqltext.Value
	isText bool // it was written in quotes, so it is no date
}

func (t *table) String() string { return strings.Join(t.parts, ".") }

func (t *table) key() sqltext.Table { return strings.ToLower(t.String()) }

// column finds a column whatever its letter case, or adds it.
func (t *table) column(name string) int {
	if i := slices.IndexFunc(t.columns, func(other string) bool { return strings.EqualFold(other, name) }); i >= 0 {
		return i
	}
	t.columns = append(t.columns, name)
	return len(t.columns) - 1
}

func (t *table) tooLarge() bool { return len(t.rows) > MaxRows || len(t.columns) > MaxColumns }

// anyQuotes reads a name in either kind of quotes, since a test is the same on every engine.
var anyQuotes = sqltext.Dialect{Backticks: true}

func (r reader) tables(node *yaml.Node, what string) (tables []*table) {
	for name, value := range r.Entries(node, what) {
		t, faults := r.named(name), r.Faults()
		if t == nil {
			continue
		}
		if slices.ContainsFunc(tables, func(other *table) bool { return other.key() == t.key() }) {
			r.Fault(name, "%s is in %q twice.", t, what)
		}
		if value.Kind == yaml.MappingNode && what == "given" {
			value = r.declared(t, value)
		}
		switch {
		case value == nil:
		case value.Kind == yaml.SequenceNode:
			r.listed(t, value)
		case value.Kind == yaml.ScalarNode && !yamlfile.IsNull(value):
			r.csv(t, value)
		default:
			r.Fault(name, "Give %s a list of rows, such as [{id: 1}], or the path of a CSV file.", t)
		}
		if t.tooLarge() {
			r.Fault(name, "%s has more than the limit of %d rows or %d columns.", t, MaxRows, MaxColumns)
		} else if len(t.columns) == 0 && what == "given" && r.Faults() == faults {
			r.Fault(name, "A table with no rows needs its columns: {columns: {id: bigint, name: text}}.")
		}
		tables = append(tables, t)
	}
	return tables
}

func (r reader) named(name *yaml.Node) *table {
	const longestName = 1000 // as written, so that its variables cannot be multiplied
	if len(name.Value) > longestName {
		r.Fault(name, "A table's name has at most %d bytes.", longestName)
		return nil
	}
	constants := sqltext.Constants{Vars: r.jobs.Environment().Variables, Read: sqltext.Values{}}
	resolved, err := constants.InSQL(name.Value, anyQuotes)
	if err != nil {
		r.Fault(name, "In the table's name: %v", err)
		return nil
	}
	parts, ok := sqltext.NameParts(resolved.Text, anyQuotes)
	tokens, _ := sqltext.Lex(strings.TrimSpace(resolved.Text), anyQuotes)
	if !ok || len(parts) > 3 || slices.Contains(parts, "") || len(tokens) != 2*len(parts)-1 {
		r.Fault(name, "%q is not a table's name. Put a part with spaces or hyphens in backticks, and a variable in {{ identifier(…) }}.", name.Value)
		return nil
	}
	t := &table{parts: parts, types: map[int]string{}}
	for i := range parts {
		t.quoted = append(t.quoted, tokens[2*i].Kind == sqltext.QuotedName)
	}
	return t
}

var typeName = lazy.Regexp(`^\pL[\pL\pN_ ,:<>()\[\]]*$`)

// declared reads the long form of a given table, and returns its rows.
func (r reader) declared(t *table, node *yaml.Node) *yaml.Node {
	var keys struct {
		Columns *yaml.Node `yaml:"columns"`
		Rows    *yaml.Node `yaml:"rows"`
	}
	r.Decode(node, "a given table", &keys)
	for name, value := range r.Entries(keys.Columns, "columns") {
		if !typeName().MatchString(value.Value) || strings.Count(value.Value, "(") != strings.Count(value.Value, ")") {
			r.Fault(value, `The type of %q must be one such as text, bigint, date, or "decimal(18,2)" in quotes.`, name.Value)
		}
		t.types[t.column(name.Value)] = value.Value
	}
	return keys.Rows
}

func (r reader) listed(t *table, list *yaml.Node) {
	for _, node := range list.Content {
		cells := row{}
		for name, value := range r.Entries(node, "a row") {
			if t.tooLarge() {
				return
			}
			column := t.column(name.Value)
			if _, twice := cells[column]; twice {
				r.Fault(name, "The row has the column %q twice.", name.Value)
			}
			cells[column] = r.value(value)
		}
		t.rows = append(t.rows, cells)
	}
}

func (r reader) value(node *yaml.Node) cell {
	if node.Kind != yaml.ScalarNode {
		r.Fault(node, "A value must be text, a number, true, false or null. Write a list or a struct as text.")
		return cell{}
	}
	return cell{yamlfile.Text{Value: node.Value, Node: node}.SQLValue(), node.Style != 0}
}
