package pattern

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"
)

// The ledger has a row for each file. The row is written before the file is loaded and completed after,
// so a run that was cut off in between is settled by looking in the target.
const (
	filesPerRun = 10_000
	// largestDigested is the largest file whose content is compared. The engine holds it in memory to do so.
	largestDigested = 64 << 20
	mostNamed       = 5
)

// prepare creates what is missing, and returns the target's columns. Dropping the target loads every file again.
func (in *ingestion) prepare() columns {
	text, arrival := in.flavour.TextType(), in.arrivalColumns()
	ledger := columns{
		in.column("file", text), in.column("size", "BIGINT"), in.column("modified", "TIMESTAMP"), in.column("digest", text), in.column("loaded_rows", "BIGINT"),
	}
	has := in.look(in.spec.Target)
	if has == nil {
		in.do(in.flavour.Replace(in.ledger, noRows(ledger), false))
		in.do(in.flavour.Replace(in.spec.Target, noRows(arrival), false))
		return arrival
	}
	has = append(has.without(arrival.names()...), in.widen(in.spec.Target, has, arrival)...)
	if in.look(in.ledger) == nil {
		in.do(in.flavour.Replace(in.ledger, fmt.Sprintf("%s\nUNION ALL SELECT %[2]s, NULL, NULL, NULL, count(*) FROM %[3]s WHERE %[2]s IS NOT NULL GROUP BY %[2]s",
			noRows(ledger), sourceFile, in.spec.Target), false))
	}
	if in.counts(in.ledger+" WHERE loaded_rows IS NULL", "count(*)")[0] > 0 {
		in.settle()
	}
	return has
}

// nameOf is a file's name in the ledger and the target. It does not change when the bot's folder is moved.
func (in *ingestion) nameOf(path string) string {
	if in.root == "" {
		return path
	}
	return fmt.Sprintf("CASE WHEN starts_with(%[1]s, %[2]s) THEN substr(%[1]s, %[3]d) ELSE %[1]s END", path, in.dialect.Text(in.root), utf8.RuneCountInString(in.root)+1)
}

func (in *ingestion) shown(path string) string { return strings.TrimPrefix(path, in.root) }

type listedFile struct {
	path   string
	size   int64
	loaded bool
}

// unlike lists the files that the ledger lacks, or has with another size or time. New ones come first.
func (in *ingestion) unlike() (files []listedFile) {
	for _, row := range in.rows(fmt.Sprintf("SELECT f._file, f.size, k.file IS NOT NULL FROM (%s) AS f\nLEFT JOIN %s AS k ON k.file = %s\n"+
		"WHERE f.size > 0 AND k.file IS NULL OR k.size <> f.size OR k.size = f.size AND k.modified IS DISTINCT FROM f.modified ORDER BY 3, 1 LIMIT %d",
		in.reader.List(in.glob), in.ledger, in.nameOf("f._file"), filesPerRun), filesPerRun) {
		size, _ := strconv.ParseInt(row[1].Raw, 10, 64)
		files = append(files, listedFile{row[0].Raw, size, row[2].Raw == "true"})
	}
	return files
}

// newFiles enters the new files in the ledger and returns them. It reports those that changed after loading.
func (in *ingestion) newFiles() (paths []string) {
	files := in.unlike()
	if in.planning {
		files = []listedFile{{path: "…"}}
	}
	var small, large []listedFile
	for _, file := range files {
		if !file.loaded {
			paths = append(paths, file.path)
		}
		if file.size <= largestDigested {
			small = append(small, file)
		} else {
			large = append(large, file)
		}
	}
	var changed []string
	for chunk := range slices.Chunk(small, filesAtOnce) {
		// A time is kept to the second, so that of a file written just now proves nothing.
		changed = append(changed, in.enter(chunk, "md5(content)", "CASE WHEN modified < current_timestamp - INTERVAL 2 SECONDS THEN modified END")...)
	}
	for chunk := range slices.Chunk(large, filesAtOnce) {
		changed = append(changed, in.enter(chunk, "CAST(modified AS "+in.flavour.TextType()+")", "modified")...)
	}
	if len(changed) > 0 {
		in.warn("Changed after loading, and not loaded again: %s. Save new rows under a new name.", some(changed))
	}
	if len(paths) == filesPerRun {
		in.warn("A run loads at most %d files. Run it again for the rest.", filesPerRun)
	}
	if len(files) == 0 && len(in.rows(in.reader.List(in.glob)+" LIMIT 1", 1)) == 0 {
		in.warn("No file matches %s.", in.spec.Files)
	}
	return paths
}

// enter adds files to the ledger, notes the time of those that were only touched, and returns those that changed.
func (in *ingestion) enter(listed []listedFile, digest, modified string) (changed []string) {
	paths := each(listed, func(file listedFile) string { return file.path })
	files := fmt.Sprintf("(SELECT %s AS file, size, %s AS modified, %s AS digest FROM (%s) AS files)", in.nameOf("_file"), modified, digest, in.reader.Contents(paths))
	if slices.ContainsFunc(listed, func(file listedFile) bool { return file.loaded }) {
		for _, row := range in.rows(fmt.Sprintf("SELECT s.file FROM %s AS s JOIN %s AS t ON t.file = s.file WHERE t.digest <> s.digest OR t.size <> s.size ORDER BY 1",
			files, in.ledger), len(paths)) {
			changed = append(changed, row[0].Raw)
		}
	}
	in.do(fmt.Sprintf("MERGE INTO %s AS t\nUSING %s AS s\nON t.file = s.file\nWHEN MATCHED AND t.digest = s.digest THEN UPDATE SET modified = s.modified\n"+
		"WHEN NOT MATCHED THEN INSERT (file, size, modified, digest) VALUES (s.file, s.size, s.modified, s.digest)", in.ledger, files))
	return changed
}

// unsettled is, for a FROM clause, the target's rows from files whose ledger row is not complete.
func (in *ingestion) unsettled() string {
	return fmt.Sprintf("%s WHERE %s IN (SELECT file FROM %s WHERE loaded_rows IS NULL)", in.spec.Target, sourceFile, in.ledger)
}

// settle completes the rows of files that reached the target. The others are new again, which suits a file that is still empty.
func (in *ingestion) settle() {
	in.do(fmt.Sprintf("MERGE INTO %s AS t\nUSING (SELECT %[2]s, count(*) AS n FROM %[3]s GROUP BY %[2]s) AS s\nON t.file = s.%[2]s\nWHEN MATCHED THEN UPDATE SET loaded_rows = s.n",
		in.ledger, sourceFile, in.unsettled()))
	in.do("DELETE FROM " + in.ledger + " WHERE loaded_rows IS NULL")
}

func (in *ingestion) report(loaded bool) {
	counts := make([]int64, 3)
	if loaded {
		counts = in.counts(fmt.Sprintf("(SELECT count(*) AS n, count(%s) AS rescued FROM %s GROUP BY %s) AS loaded", rescuedData, in.unsettled(), sourceFile),
			"count(*)", "sum(n)", "sum(rescued)")
		in.settle()
	}
	in.count("files", counts[0])
	in.count("rescued", counts[2])
	in.wrote(counts[1])
	if counts[2] > 0 {
		in.warn("In %s, values that do not fit their column are kept in %s.", plural(counts[2], "row"), rescuedData)
	}
}

func some(names []string) string {
	if len(names) > mostNamed {
		return fmt.Sprintf("%s and %d more", list(names[:mostNamed]), len(names)-mostNamed)
	}
	return list(names)
}
