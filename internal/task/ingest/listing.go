package ingest

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"path"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"medallion-bot/internal/engine"
	"medallion-bot/internal/storage"
	"medallion-bot/internal/task/script"
	"medallion-bot/internal/words"
)

const (
	filesPerRun = 10_000
	// largestDigested is the largest file whose content an engine is asked to compare. It holds the file in memory to do so.
	largestDigested = 64 << 20
)

// fileChange is how a file differs from what was loaded.
type fileChange int

const (
	sameContent fileChange = iota
	onlyGrew
	otherContent
	changeUnknown // it has another size or time, and there is no digest to compare
)

// filesToLoad returns the files that are new, and those whose change is to be loaded.
func (in *ingestion) filesToLoad() (load []*inputFile) {
	if in.Planning {
		in.listInEngine()
		return []*inputFile{{name: "…", path: "…"}}
	}
	list := in.listInEngine
	if in.bucket != nil {
		list = in.listBucket
	}
	files, anyMatch := list()
	if !anyMatch {
		in.Warn("No file matches %s.", in.spec.Files)
	}
	if len(files) == filesPerRun {
		in.Warn("A run loads at most %d files. Run it again for the rest.", filesPerRun)
	}
	// Excel keeps ~$NAME.xlsx beside a workbook while it is open.
	files = slices.DeleteFunc(files, func(f *inputFile) bool { return in.spec.Format == "xlsx" && strings.HasPrefix(path.Base(f.name), "~$") })
	in.compare(files)
	var touched []*inputFile
	in.eachFile(files, func(f *inputFile) error {
		ownRows := "t." + script.SourceFile + " = " + in.Dialect.Text(f.name)
		switch {
		case f.entry == nil:
		case f.change == sameContent || f.entry.size == 0:
			touched = append(touched, f)
			return nil
		case in.spec.OnChange == "ignore":
			in.note("Changed after loading, and not loaded again: %s.", f.name)
			return nil
		case in.spec.OnChange == "replace" || f.change == onlyGrew && f.entry.ingestedAt == "":
			f.replaces = ownRows
		case f.change == onlyGrew:
			f.replaces = ownRows + " AND t." + script.IngestedAt + " = " + in.literal(f.entry.ingestedAt, "TIMESTAMP")
		case f.change == changeUnknown:
			return fileFault("it changed after loading, and is too large to tell whether it only grew. Give it a new name, or set " +
				"on_change to replace or ignore.")
		}
		if f.entry != nil && f.change == onlyGrew {
			f.grownSince = f.entry.since
		}
		load = append(load, f)
		return nil
	})
	in.touch(touched)
	return load
}

// sheetSuffix ends a file's name, so that two sheets of a workbook can each be loaded into one target.
func (in *ingestion) sheetSuffix() string {
	return words.If(in.spec.Sheet != "", "#"+in.spec.Sheet)
}

// nameOf is a file's name in the ledger and the target. It does not change when the bot's folder is moved.
func (in *ingestion) nameOf(path string) string {
	if in.root != "" {
		path = fmt.Sprintf("CASE WHEN starts_with(%[1]s, %[2]s) THEN substr(%[1]s, %[3]d) ELSE %[1]s END",
			path, in.Dialect.Text(in.root), utf8.RuneCountInString(in.root)+1)
	}
	if suffix := in.sheetSuffix(); suffix != "" {
		path += " || " + in.Dialect.Text(suffix)
	}
	return path
}

// listInEngine lists the files that the ledger lacks, or has with another size or time. New ones come first.
func (in *ingestion) listInEngine() (files []*inputFile, anyMatch bool) {
	unlike := "k.size IS DISTINCT FROM f.size OR k.modified IS DISTINCT FROM f.modified"
	if in.local { // the bot takes the digests that the first release did not
		unlike += " OR k.digest LIKE '%-%'"
	}
	// A time is kept to the second, so that of a file written just now proves nothing.
	modified := in.AsText("CAST(CASE WHEN f.modified < current_timestamp - INTERVAL 2 SECONDS THEN f.modified END AS TIMESTAMP)")
	for _, row := range in.Rows(fmt.Sprintf("SELECT %s, f._file, %s, f.size, %s, k.size = f.size AND k.modified = f.modified FROM (%s) AS f\n"+
		"LEFT JOIN %s AS k ON k.file = %[2]s\nWHERE f.size > 0 AND (%[6]s) ORDER BY 1, 6 LIMIT %[7]d",
		in.entryColumns(), in.nameOf("f._file"), modified, in.reader.List(in.glob), in.ledger, unlike, filesPerRun), filesPerRun) {
		f := &inputFile{entry: readEntry(row), path: row[5].Raw, name: row[6].Raw, size: script.WholeNumber(row[7]), modified: row[8].Raw}
		if f.entry != nil && f.entry.digest == "" && row[9].Raw == "true" {
			f.entry.size = 0 // it has not changed, so its present state is taken as loaded
		}
		files = append(files, f)
	}
	if failure := in.Failure(engine.SQLError); failure != nil && in.reader.MatchedNothing(failure) {
		in.Err = nil
		return nil, false
	}
	return files, len(files) > 0 || len(in.Rows(in.reader.List(in.glob)+" LIMIT 1", 1)) > 0
}

// listBucket is listInEngine for S3, where an object's ETag tells whether it was written again. It downloads what it lists.
func (in *ingestion) listBucket() (files []*inputFile, anyMatch bool) {
	entries, etags := map[string]*ledgerEntry{}, map[string]string{}
	for _, row := range in.Rows("SELECT "+in.entryColumns()+", k.file, k.etag FROM "+in.ledger+" AS k", math.MaxInt32) {
		entries[row[5].Raw], etags[row[5].Raw] = readEntry(row), row[6].Raw
	}
	if in.Err != nil {
		return nil, false
	}
	listed, err := in.bucket.List(in.Ctx, in.glob)
	in.Fail(in.storageError(err))
	var fresh, changed []*inputFile
	objects := map[*inputFile]storage.Object{}
	for _, object := range listed {
		name := object.URL + in.sheetSuffix()
		if object.Size == 0 || entries[name] != nil && etags[name] == object.ETag {
			continue
		}
		f := &inputFile{name: name, entry: entries[name], size: object.Size, modified: object.Modified.UTC().Format(time.DateTime), etag: object.ETag}
		if objects[f] = object; f.entry == nil {
			fresh = append(fresh, f)
		} else {
			changed = append(changed, f)
		}
	}
	files = slices.Concat(fresh, changed)
	files = files[:min(len(files), filesPerRun)]
	in.eachFile(files, func(f *inputFile) error { return in.storageError(in.download(f, objects[f])) })
	return files, len(listed) > 0
}

func (in *ingestion) storageError(err error) error {
	switch {
	case err == nil:
		return nil
	case in.Ctx.Err() != nil:
		return engine.StoppedError()
	case errors.Is(err, storage.ErrReplaced):
		return fileFault("%v. The next run reads it again.", err)
	case errors.Is(err, storage.ErrForbidden):
		return fileFault("%v.", err)
	case errors.Is(err, storage.ErrUnavailable):
		return engine.Errorf(engine.Transient, "%v", err)
	}
	return engine.Errorf(engine.SQLError, "%v", err)
}

// compare takes the files' digests, and tells how those that were loaded before have changed.
func (in *ingestion) compare(files []*inputFile) {
	if in.local {
		in.eachFile(files, in.compareLocal)
		return
	}
	var small []*inputFile
	for _, f := range files {
		if f.change = changeUnknown; f.size <= largestDigested {
			small = append(small, f)
		}
	}
	for chunk := range slices.Chunk(small, filesAtOnce) {
		in.isolate(chunk, func(files []*inputFile) {
			start := in.perFile(files, func(f *inputFile) string { return fmt.Sprint(cmp.Or(f.entry, &ledgerEntry{}).size) })
			for _, row := range in.Rows(in.reader.Digests(pathsOf(files), start), len(files)) {
				f := files[slices.Index(pathsOf(files), row[0].Raw)]
				if f.digest = row[1].Raw; f.entry != nil {
					f.change = changeFrom(f.entry.digest, f.digest, row[2].Raw)
				}
			}
		})
	}
	for _, f := range files {
		if f.change == changeUnknown && f.entry != nil && f.size < f.entry.size {
			f.change = otherContent
		}
	}
}

// changeFrom compares the digest of what was loaded with those of the whole file, and of as much of its start.
func changeFrom(loaded, whole, start string) fileChange {
	switch {
	case loaded == "" || strings.Contains(loaded, ":") != strings.Contains(whole, ":"):
		return changeUnknown
	case loaded == whole:
		return sameContent
	case loaded == start:
		return onlyGrew
	}
	return otherContent
}
