package sqltext

import "strings"

// notFunctions are the keywords and type names that a bracket may follow.
var notFunctions = wordSet(`all and any array as between by case cast check columns conflict cube default distinct else except exclude exists
	extract filter for from group grouping having identifier if ilike in insert intersect interval into is join key lateral like limit
	materialized not offset on only or over partition pivot qualify return returning rollup row select set sets some table tablesample
	then to try_cast union unique unpivot using values when where window with
	bit char character decimal enum float map numeric struct time timestamp timestamptz varchar varying`)

func wordSet(words string) map[string]bool {
	set := map[string]bool{}
	for word := range strings.FieldsSeq(words) {
		set[word] = true
	}
	return set
}

// calls notes the functions that are called from index i on, and what else may make the statement fail.
func (w *walker) calls(i int) {
	for i < len(w.code) {
		parts, next := w.name(i)
		switch {
		case parts == nil:
			w.Fragile = w.Fragile || w.code[i].IsAny("/", "%", "::")
			next = max(next, i+1)
		case w.code[i].Is("div"), w.code[i].IsAny("cast", "mod") && w.at(next).Is("("):
			w.Fragile = true
		case !w.at(next).Is("("), len(parts) == 1 && w.code[i].Kind == Word && notFunctions[tableOf(parts)]:
		case w.at(i-1).IsAny("into", "as", "::", "with", "recursive", "references", "overwrite"): // a table, an alias or a type
		case w.at(i-1).Is("table") && w.at(i-2).IsAny("into", "overwrite"):
		default:
			w.call(parts, next)
		}
		i = next
	}
}

// call notes one call, whose bracket opens at index open.
func (w *walker) call(parts []string, open int) {
	w.Calls = append(w.Calls, tableOf(parts))
	switch tableOf(parts[len(parts)-1:]) {
	case "assert_true":
		w.Rule = true
	case "error", "raise_error":
		w.Raises = true
	case "dblink", "dblink_exec", "crosstab", "query_to_xml", "table_to_xml", "json_execute_serialized_sql": // they run SQL given as text
		w.Dynamic = true
	case "set_config":
		if name, _ := w.at(open + 1).plainText(); strings.EqualFold(name, "search_path") {
			w.Path = schemasIn(w.code[min(open+3, len(w.code)):w.find(open+3, ",", ")")])
			w.Path.Local = w.rest(open + 1).has("true")
		}
	}
}
