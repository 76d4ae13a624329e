package ingest

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/ianaindex"

	"medallion-bot/internal/engine"
	"medallion-bot/internal/job"
	"medallion-bot/internal/task"
	"medallion-bot/internal/task/script"
	"medallion-bot/internal/yamlfile"
)

func init() { task.Register[ingestKeys]("ingest", job.OneSession) }

const readByTheBot = `The bot itself reads .xlsx files and those with an "encoding", so they need a DuckDB datasource, and a folder or s3://.`

// Spec is a loaded task. Its names keep the author's spelling and quoting.
type Spec struct {
	script.Steps
	Files        string // a glob or URL, as written
	Format       string // csv, json, parquet or xlsx: `format`, else told by the extension
	Target       string
	SourceSystem string
	DateOrder    string            // "dmy", "mdy", or "" to go by the file
	DecimalMark  string            // "point", "comma", or "" to go by the file
	HeaderLine   int               // from 1, or 0 to go by the file
	NoHeader     bool              // header_line: 0
	Encoding     encoding.Encoding // nil for UTF-8
	Columns      map[string]string // the SQL type of some columns, in upper case; TEXT stands for the engine's own
	Sheet        string            // "" for the first
	OnChange     string            // "append", "replace", "ignore", or "" to append with a warning
}

type ingestKeys struct {
	Files        yamlfile.Text            `yaml:"files" required:"true" doc:"A glob or URL."`
	Format       string                   `yaml:"format" enum:"csv json parquet xlsx" doc:"Told by the extension when left out."`
	Target       yamlfile.Text            `yaml:"target" required:"true"`
	SourceSystem yamlfile.Text            `yaml:"source_system" doc:"Stored in the column _source_system."`
	DateOrder    string                   `yaml:"date_order" enum:"dmy mdy" doc:"How to read 03/04/1995 in a CSV file."`
	DecimalMark  string                   `yaml:"decimal_mark" enum:"point comma" doc:"How to read 1,234 and 1.234 in a CSV file."`
	HeaderLine   *int                     `yaml:"header_line" min:"0" max:"999" doc:"The line of column names, or 0 for none. Found when left out."`
	Encoding     yamlfile.Text            `yaml:"encoding" doc:"Of text that is not UTF-8 and has no byte order mark, such as windows-1252."`
	Columns      map[string]yamlfile.Text `yaml:"columns" doc:"Types for some columns, such as text, bigint, decimal(18,2) or date."`
	Sheet        yamlfile.Text            `yaml:"sheet" doc:"The name of a sheet of an .xlsx file. The first when left out."`
	OnChange     string                   `yaml:"on_change" enum:"append replace ignore" doc:"For a file changed after loading. append if left out."`
}

func (keys *ingestKeys) Read(r *job.TaskReader) task.Body {
	keys.Files, keys.Sheet = r.Plain(keys.Files), r.Plain(keys.Sheet)
	ingest := &Spec{
		Files: keys.Files.Value, Format: keys.Format, Target: r.Target(keys.Target), SourceSystem: r.Plain(keys.SourceSystem).Value,
		DateOrder: keys.DateOrder, DecimalMark: keys.DecimalMark, Sheet: keys.Sheet.Value, OnChange: keys.OnChange,
		Encoding: readEncoding(r, keys.Encoding), Columns: readColumnTypes(r, keys.Columns),
	}
	r.Task.Incremental = true
	if keys.HeaderLine != nil {
		ingest.HeaderLine, ingest.NoHeader = *keys.HeaderLine, *keys.HeaderLine == 0
	}
	if job.Lacks[engine.FileReader](r) {
		r.Fault(r.At("datasource"), "This datasource cannot read files, so an ingest task cannot run there.")
	}
	if keys.Files.Node != nil && !r.Has("format") {
		if ingest.Format = formatOf(ingest.Files); ingest.Format == "" {
			r.Fault(keys.Files.Node, `The extension does not tell the format of these files. Set "format" to csv, json, parquet or xlsx.`)
		}
	}
	if keys.Sheet.Node != nil && ingest.Format != "xlsx" && ingest.Format != "" {
		r.Fault(keys.Sheet.Node, `"sheet" is only for .xlsx files.`)
	}
	if keys.Encoding.Node != nil && (ingest.Format == "xlsx" || ingest.Format == "parquet") {
		r.Fault(keys.Encoding.Node, `"encoding" is only for CSV and JSON files.`)
	}
	if paths, checks := r.Flavour().(engine.PathChecker); checks && keys.Files.Node != nil && !r.Restoring() {
		if why := paths.CannotLocate(ingest.Files); why != "" {
			r.Fault(keys.Files.Node, "%s", why)
		} else if ingest.Format == "xlsx" || ingest.Encoding != nil {
			r.Fault(keys.Files.Node, "%s", readByTheBot)
		}
	}
	r.Describe(ingest.Files, ingest.Format, ingest.SourceSystem, ingest.DateOrder, ingest.DecimalMark, strconv.Itoa(ingest.HeaderLine))
	// A task with none of these keys keeps the fingerprint that its stored runs have.
	if ingest.NoHeader || len(ingest.Columns) > 0 || keys.Encoding.Value+ingest.Sheet+ingest.OnChange != "" {
		r.Describe(fmt.Sprint(ingest.NoHeader, ingest.Columns), keys.Encoding.Value, ingest.Sheet, ingest.OnChange)
	}
	ingest.Steps = ingest.steps
	return ingest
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
	case ".xlsx":
		return "xlsx"
	}
	return ""
}

// readEncoding looks among the web's names first, as they include everyday ones such as cp1252.
func readEncoding(r *job.TaskReader, name yamlfile.Text) encoding.Encoding {
	if name.Node == nil {
		return nil
	}
	found, err := htmlindex.Get(name.Value)
	if err != nil || found == encoding.Replacement {
		found, _ = ianaindex.IANA.Encoding(name.Value)
	}
	if found == nil {
		r.Fault(name.Node, "%q is not an encoding. Use a name such as windows-1252, iso-8859-15, shift_jis or utf-16le.", name.Value)
	} else if canonical, _ := htmlindex.Name(found); canonical == "utf-8" {
		return nil
	}
	return found
}

var (
	plainTypes = map[string]string{
		"text": "TEXT", "string": "TEXT", "varchar": "TEXT", "smallint": "SMALLINT", "int": "INTEGER", "integer": "INTEGER", "bigint": "BIGINT",
		"double": "DOUBLE", "boolean": "BOOLEAN", "date": "DATE", "timestamp": "TIMESTAMP",
	}
	writtenDecimal = regexp.MustCompile(`^(?:decimal|numeric)\((\d\d?)(?:,(\d\d?))?\)$`)
)

func readColumnTypes(r *job.TaskReader, written map[string]yamlfile.Text) map[string]string {
	types := map[string]string{}
	for _, name := range slices.Sorted(maps.Keys(written)) {
		spelled := strings.ToLower(strings.ReplaceAll(written[name].Value, " ", ""))
		types[name] = plainTypes[spelled]
		if parts := writtenDecimal.FindStringSubmatch(spelled); parts != nil {
			digits, _ := strconv.Atoi(parts[1])
			if scale, _ := strconv.Atoi(cmp.Or(parts[2], "0")); digits > 0 && digits <= mostDigits && scale <= digits {
				types[name] = fmt.Sprintf("DECIMAL(%d,%d)", digits, scale)
			}
		}
		if types[name] == "" && written[name].Node != nil {
			r.Fault(written[name].Node, `The type of %q must be text, integer, bigint, double, boolean, date, timestamp, or "decimal(18,2)" in quotes, `+
				"with up to %d digits.", name, mostDigits)
		}
	}
	return types
}
