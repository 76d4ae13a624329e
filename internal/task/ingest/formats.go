package ingest

import (
	"fmt"
	"slices"

	"medallion-bot/internal/engine"
	"medallion-bot/internal/task/script"
	"medallion-bot/internal/words"
)

// open works out how to read some files.
func (in *ingestion) open(files []*inputFile) (batches []batch) {
	if in.local && (in.spec.Format == "csv" || in.spec.Format == "json") {
		in.eachFile(files, in.decode)
	}
	switch in.spec.Format {
	case "parquet":
		return in.openParquet(files)
	case "json":
		if in.local {
			in.eachFile(files, in.listsToObjects)
		}
		in.isolate(files, func(files []*inputFile) {
			if b := in.openJSON(files); in.Err == nil {
				batches = append(batches, b)
			}
		})
		return batches
	}
	return in.openCSV(files)
}

// sampledDocuments is how many documents are first asked whether a key holds strings.
const sampledDocuments = 10_000

// jsonKeys returns the files' keys and, where a key's column has no type yet, whether it holds strings: "true", "false", or "" if it is always null.
// Telling that is slow, so the rest of the files is read for it only if the first documents leave it open.
func (in *ingestion) jsonKeys(paths []string) (keys []string, holdsStrings map[string]string) {
	holdsStrings = map[string]string{}
	read := func(query string) (keys []string) {
		for _, row := range in.Rows(query, script.MostColumns+1) {
			if keys = append(keys, row[0].Raw); len(row) > 1 {
				holdsStrings[row[0].Raw] = row[1].Raw
			}
		}
		return keys
	}
	if keys = read(in.reader.JSONKeys(paths)); len(keys) > script.MostColumns {
		in.Fail(fileFault("its documents have more than %d different keys.", script.MostColumns))
	}
	if in.Err != nil {
		return nil, nil
	}
	names := map[string]string{}
	for i, name := range in.placeKeys(keys) {
		names[keys[i]] = name
	}
	for _, documents := range []int{sampledDocuments, engine.AllDocuments} {
		if slices.ContainsFunc(keys, func(key string) bool { return holdsStrings[key] == "" && in.typeOf(names[key]) == "" }) {
			inOrder := read(in.reader.JSONTypes(paths, documents)) // as the documents have them
			keys = append(inOrder, slices.DeleteFunc(keys, func(key string) bool { return slices.Contains(inOrder, key) })...)
		}
	}
	return keys, holdsStrings
}

func (in *ingestion) openJSON(files []*inputFile) batch {
	keys, holdsStrings := in.jsonKeys(pathsOf(files))
	b := batch{files: files, read: func(paths []string) string { return in.reader.JSON(paths, keys) }}
	unplaced := "substr(ltrim(_raw), 1, 1) <> '{' AND trim(_raw) <> 'null'" // null is a tombstone in Kafka, and has no value to rescue
	for i, name := range in.placeKeys(keys) {
		f := field{name: name, value: fmt.Sprint("c", i+1), could: kinds}
		switch holdsStrings[keys[i]] {
		case "true": // always a string, so "12345" is text
			f.could = []*textKind{date, timestamp}
		case "false":
			f.could = []*textKind{integer, number, boolean}
		}
		if same := slices.IndexFunc(b.fields, func(other field) bool { return other.name == name }); same >= 0 {
			first := &b.fields[same]
			unplaced += " OR " + first.value + " <> " + f.value
			first.value, first.could = "coalesce("+first.value+", "+f.value+")", common(first.could, f.could)
		} else {
			b.fields = append(b.fields, f)
		}
	}
	b.extra = "CASE WHEN " + unplaced + " THEN _raw END"
	return b
}

// placeKeys gives id and ID one column, since they most likely come from different documents.
func (in *ingestion) placeKeys(keys []string) []string {
	keyOf := func(key string) string { return headerKey(headerOrPosition(key, 0)) }
	distinct := words.Each(groupBy(keys, keyOf), func(alike []string) string { return headerOrPosition(alike[0], 0) })
	names := map[string]string{}
	for i, name := range in.registry.place(distinct) {
		names[keyOf(distinct[i])] = name
	}
	return words.Each(keys, func(key string) string { return names[keyOf(key)] })
}

func (in *ingestion) openParquet(files []*inputFile) (batches []batch) {
	shapes := map[string]string{}
	in.isolate(files, func(files []*inputFile) {
		for _, row := range in.Rows(in.reader.ParquetShapes(pathsOf(files)), len(files)) {
			shapes[row[0].Raw] = row[1].Raw
		}
	})
	for _, alike := range groupBy(files, func(f *inputFile) string {
		if shape, ok := shapes[f.path]; ok {
			return shape
		}
		return f.path
	}) {
		in.isolate(alike, func(files []*inputFile) {
			b := batch{files: files, read: in.reader.Parquet}
			described := in.Describe(b.read(pathsOf(files))).Without("_file")
			names, err := in.placeHeaders(described.Names())
			if in.Fail(err); in.Err != nil {
				return
			}
			for i, name := range names {
				f := field{name: name, value: described[i].SQL, kind: described[i].Type, could: kinds}
				if f.kind == "" {
					f.value = in.AsText(f.value)
				}
				b.fields = append(b.fields, f)
			}
			batches = append(batches, b)
		})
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
