package ingest

import (
	"fmt"
	"slices"

	"medallion-bot/internal/engine"
	"medallion-bot/internal/task/script"
)

// registerFirstRelease makes the registry for a target that the first release loaded, which kept none.
// It learns the headers from the loaded files that are still there, and takes the types for guesses if ingest could have chosen them all.
func (in *ingestion) registerFirstRelease() {
	data := in.has.Without(script.ArrivalColumns...)
	chosen := func(c script.Column) bool {
		return slices.Contains([]string{"BIGINT", "DOUBLE", "BOOLEAN", "DATE", "TIMESTAMP", "TEXT"}, plainType(c.Type))
	}
	if len(data) > 0 && !slices.ContainsFunc(data, func(c script.Column) bool { return !chosen(c) }) {
		counts := in.Counts(in.spec.Target, append(data.Format("count(@)"), "count(*)")...)
		for i, c := range data {
			if guessed := plainType(c.Type); counts[i] == 0 && guessed == "TEXT" && counts[len(data)] > 0 {
				in.registry.add(columnFact{name: c.Name, guessed: noType})
			} else if counts[len(data)] > 0 {
				in.registry.add(columnFact{name: c.Name, guessed: guessed})
			}
		}
	}
	headers := in.loadedHeaders()
	slices.SortStableFunc(headers, func(a, b []string) int { return len(b) - len(a) }) // a file with both "Price $" and "Price €" tells them apart
	for _, header := range headers {
		for i, name := range newColumnRegistry("").place(header) { // each file was named as if there were no other
			given := headerOrPosition(header[i], i)
			if _, exists := data.Find(name); exists && (len(in.registry.byKey[headerKey(given)]) == 0 || !in.registry.claimed[name]) {
				in.registry.add(columnFact{name: name, header: given})
			}
		}
	}
	in.createRegistry()
}

// loadedHeaders reads the headers of the last CSV or Parquet files that were loaded, and have not changed since.
func (in *ingestion) loadedHeaders() (headers [][]string) {
	if in.spec.Format != "csv" && in.spec.Format != "parquet" || in.bucket != nil || in.Err != nil {
		return nil
	}
	var files []*inputFile
	for _, row := range in.Rows(fmt.Sprintf("SELECT f._file FROM (%s) AS f JOIN %s AS k ON k.file = %s AND k.size = f.size "+
		"ORDER BY f.modified DESC LIMIT %d",
		in.reader.List(in.glob), in.ledger, in.nameOf("f._file"), filesAtOnce), filesAtOnce) {
		files = append(files, &inputFile{path: row[0].Raw})
	}
	if failure := in.Failure(engine.SQLError); failure != nil && in.reader.MatchedNothing(failure) {
		in.Err = nil
	}
	if in.spec.Format == "parquet" {
		in.eachFile(files, func(f *inputFile) error {
			headers = append(headers, in.Describe(in.reader.Parquet([]string{f.path})).Without("_file").Names())
			return nil
		})
	} else {
		for _, text := range in.headsInEngine(files) {
			if top, err := in.spec.readHead(text.head); err == nil {
				headers = append(headers, top.header)
			}
		}
	}
	in.refusals = nil // these files are loaded already
	return headers
}
