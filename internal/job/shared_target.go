package job

import (
	"slices"

	"medallion-bot/internal/lazy"
	"medallion-bot/internal/yamlfile"
)

var namesItem = lazy.Regexp(`\{\{[^}]*\bitem\b`)

// OwnToEachItem is for a key that names a table whose rows the task replaces. It refuses one table for all the items of a for_each,
// where only the last item's rows would stay. A condition may pick one item, so a task that has one passes.
func (r *TaskReader) OwnToEachItem(key, otherwise string) {
	if r.item.Node == nil || r.restoring || !r.Has(key) || r.Has("condition") || len(r.At("for_each").Content) < 2 {
		return
	}
	if !yamlfile.IsNull(r.At(key)) && !slices.ContainsFunc([]string{key, "datasource"}, func(k string) bool { return namesItem().MatchString(r.At(k).Value) }) {
		r.Fault(r.At(key), `Every item would replace the rows of this one table, and only the last would stay. Put the item in its name, or %s.`, otherwise)
	}
}
