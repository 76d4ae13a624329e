package job

import (
	"path"
	"strconv"
	"strings"
)

// Ingest appends new files to a bronze table. Target is checked to be a name, and keeps the author's spelling and quoting.
type Ingest struct {
	Files        string // a glob or URL, as written
	Format       string // csv, json or parquet: `format`, else told by the extension
	Target       string
	SourceSystem string
	DateOrder    string // "dmy", "mdy", or "" to go by the file
	DecimalMark  string // "point", "comma", or "" to go by the file
	HeaderLine   int    // from 1, or 0 to go by the file
}

type ingestKeys struct {
	Files        text   `yaml:"files" required:"true" doc:"A glob or URL."`
	Format       string `yaml:"format" enum:"csv json parquet" doc:"Told by the extension when left out."`
	Target       text   `yaml:"target" required:"true"`
	SourceSystem string `yaml:"source_system" doc:"Stored in the column _source_system."`
	DateOrder    string `yaml:"date_order" enum:"dmy mdy" doc:"How to read 03/04/1995 in a CSV file."`
	DecimalMark  string `yaml:"decimal_mark" enum:"point comma" doc:"How to read 1,234 and 1.234 in a CSV file."`
	HeaderLine   int    `yaml:"header_line" min:"1" max:"999" doc:"The line of a CSV file that names its columns. Told from the file when left out."`
}

func (keys *ingestKeys) read(r *taskReader) {
	ingest := &Ingest{
		Files: keys.Files.Value, Format: keys.Format, Target: r.target(keys.Target),
		SourceSystem: keys.SourceSystem, DateOrder: keys.DateOrder, DecimalMark: keys.DecimalMark, HeaderLine: keys.HeaderLine,
	}
	r.task.Ingest = ingest
	if r.hasDialect && !r.warehouse.ReadsFiles {
		r.Fault(r.keys.At("datasource"), "This datasource cannot read files, so an ingest task cannot run there.")
	}
	if strings.Contains(ingest.Files, "{{") {
		r.Fault(keys.Files.Node, `"files" takes no {{ }}. Use a glob: each file is loaded only once.`)
	}
	if keys.Files.Node != nil && !r.keys.Has("format") {
		if ingest.Format = formatOf(ingest.Files); ingest.Format == "" {
			r.Fault(keys.Files.Node, `The extension does not tell the format of these files. Set "format" to csv, json or parquet.`)
		}
	}
	r.describe(ingest.Files, ingest.Format, ingest.SourceSystem, ingest.DateOrder, ingest.DecimalMark, strconv.Itoa(ingest.HeaderLine))
}

func formatOf(files string) string {
	name := strings.ToLower(files)
	switch path.Ext(strings.TrimSuffix(strings.TrimSuffix(name, ".gz"), ".zst")) {
	case ".csv", ".tsv":
		return "csv"
	case ".json", ".jsonl", ".ndjson":
		return "json"
	case ".parquet":
		return "parquet"
	}
	return ""
}
