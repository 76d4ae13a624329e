package pattern

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"medallion-bot/internal/sqltext"
)

// open works out how to read some files.
func (in *ingestion) open(paths []string, has columns) []batch {
	switch in.spec.Format {
	case "json":
		return []batch{in.openJSON(paths, has)}
	case "parquet":
		return in.openParquet(paths)
	}
	return in.openCSV(paths, has)
}

var notInName = regexp.MustCompile(`[^\pL\pN\pM_]+`)

// columnName makes one name of "Booking ID", "booking-id" and "BOOKING_ID". Delta takes no space in a name.
func columnName(header string, position int) string {
	name := strings.ToLower(strings.Join(strings.Fields(notInName.ReplaceAllString(header, " ")), "_"))
	if name == "" {
		return fmt.Sprint("column_", position+1)
	}
	if slices.Contains(arrivalColumns, name) {
		return "file" + name
	}
	return name
}

// columnNames names a file's columns. Where "Change" and "Change %" make one name, their order does not decide which gets it.
func columnNames(headers []string) []string {
	order := make([]int, len(headers))
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(a, b int) int {
		return strings.Compare(strings.ToLower(headers[a]), strings.ToLower(headers[b]))
	})
	names := make([]string, len(headers))
	for k, name := range numbered(each(order, func(i int) string { return columnName(headers[i], i) })) {
		names[order[k]] = name
	}
	return names
}

// numbered adds _2, _3 and so on to the names that repeat.
func numbered(given []string) []string {
	taken := map[string]bool{}
	return each(given, func(base string) string {
		name := base
		for n := 2; taken[name]; n++ {
			name = fmt.Sprint(base, "_", n)
		}
		taken[name] = true
		return name
	})
}

func (in *ingestion) openJSON(paths []string, has columns) batch {
	firstLoad := len(in.known) == 0 // every key is new, so the quicker reading would be wasted
	found := in.rows(in.reader.JSONKeys(paths, firstLoad), mostColumns+1)
	if !firstLoad && slices.ContainsFunc(found, func(row []sqltext.Value) bool {
		_, known := has.find(columnName(row[0].Raw, 0))
		return !known
	}) {
		found = in.rows(in.reader.JSONKeys(paths, true), mostColumns+1)
	}
	if len(found) > mostColumns {
		in.reject("%s: the documents have more than %d different keys.", some(each(paths, in.shown)), mostColumns)
	}
	var b batch
	unplaced := "substr(ltrim(_raw), 1, 1) <> '{'"
	var keys []string
	for i, row := range found {
		keys = append(keys, row[0].Raw)
		f := field{name: columnName(row[0].Raw, 0), value: fmt.Sprint("c", i+1), could: []*kindOf{integer, number, boolean}}
		if row[1].Raw == "true" { // always a string, so "12345" is text
			f.could = []*kindOf{date, timestamp}
		}
		if same := slices.IndexFunc(b.fields, func(other field) bool { return other.name == f.name }); same >= 0 {
			unplaced += " OR " + b.fields[same].value + " <> " + f.value
			b.fields[same].value = "coalesce(" + b.fields[same].value + ", " + f.value + ")"
		} else {
			b.fields = append(b.fields, f)
		}
	}
	b.query, b.extra = in.reader.JSON(paths, keys), "CASE WHEN "+unplaced+" THEN _raw END"
	return b
}

func (in *ingestion) openParquet(paths []string) (batches []batch) {
	shapes := map[string]string{}
	for _, row := range in.rows(in.reader.ParquetShapes(paths), len(paths)) {
		shapes[row[0].Raw] = row[1].Raw
	}
	for _, alike := range groupBy(paths, func(path string) string {
		if shape, ok := shapes[path]; ok {
			return shape
		}
		return path
	}) {
		b := batch{query: in.reader.Parquet(alike)}
		described := in.describe(b.query).without("_file")
		for i, name := range columnNames(described.names()) {
			if described[i].kind != "" && !in.planning {
				b.fields = append(b.fields, field{name: name, value: described[i].sql, kind: described[i].kind})
			}
		}
		batches = append(batches, b)
	}
	return batches
}

// groupBy keeps the order in which the groups first appear.
func groupBy[T any](items []T, key func(T) string) (groups [][]T) {
	at := map[string]int{}
	for _, item := range items {
		k := key(item)
		if _, ok := at[k]; !ok {
			at[k], groups = len(groups), append(groups, nil)
		}
		groups[at[k]] = append(groups[at[k]], item)
	}
	return groups
}
