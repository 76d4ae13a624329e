package pipeline

import (
	"regexp"

	"medallion-bot/internal/engine/bulk"
	"medallion-bot/internal/job"
	"medallion-bot/internal/sqltext"
	"medallion-bot/internal/task"
	"medallion-bot/internal/task/script"
	"medallion-bot/internal/yamlfile"
)

func init() { task.Register[pipelineKeys]("pipeline", job.TwoSessions) }

type pipelineKeys struct {
	Source          yamlfile.Text   `yaml:"source" required:"true" doc:"A table or a query, on source_datasource."`
	Target          yamlfile.Text   `yaml:"target" required:"true" doc:"A table on datasource. It is made if need be, and gains the source's new columns."`
	Mode            mode            `yaml:"mode" default:"replace" enum:"replace append merge"`
	KeyColumns      []yamlfile.Text `yaml:"keys" doc:"The columns that tell one row from another. merge needs them."`
	Cursor          yamlfile.Text   `yaml:"cursor" doc:"A column that rises as rows come or change. A run reads only what is new."`
	LookbackSeconds float64         `yaml:"lookback_seconds" min:"0" max:"31622400" doc:"How far behind the cursor a late row may be."`
}

type mode string

const (
	replaceRows mode = "replace"
	appendRows  mode = "append"
	mergeRows   mode = "merge"
)

// spec is a loaded task. Its names keep the author's spelling and quoting: keys and cursor in the source's dialect.
type spec struct {
	source *sqltext.Template // always a query: a table name becomes SELECT * FROM it
	target string
	mode   mode
	keys   []string
	cursor job.Cursor
}

var namesTheRun = regexp.MustCompile(`\{\{[^}]*\brun_(id|started_at|date)\b`).MatchString

func (keys *pipelineKeys) Read(r *job.TaskReader) task.Body {
	p := &spec{target: r.Target(keys.Target), mode: keys.Mode}
	r.Describe(string(p.mode))
	checkEngine(r, "datasource")
	if target, ok := r.Flavour().(bulk.Preflighter); ok && target.CannotLoad() != "" {
		r.Fault(r.At("datasource"), "%s", target.CannotLoad())
	}
	r.InSource(func() {
		checkEngine(r, "source_datasource")
		p.source, p.keys, p.cursor = r.SourceQuery(keys.Source), r.Columns(keys.KeyColumns), r.Cursor(keys.Cursor, keys.LookbackSeconds)
	})
	hasKeys, hasCursor := len(keys.KeyColumns) > 0, keys.Cursor.Node != nil
	r.Task.Rebuilds, r.Task.Appends, r.Task.Incremental = p.mode == replaceRows, p.mode == appendRows && !hasCursor, hasCursor
	if r.Task.Rebuilds {
		r.OwnToEachItem("target", "use mode: merge or mode: append")
	}
	switch {
	case p.mode == mergeRows && !hasKeys:
		r.Fault(r.At("mode"), `mode: merge needs "keys", the columns that tell one row from another.`)
	case p.mode == replaceRows && hasCursor:
		r.Fault(keys.Cursor.Node, `"cursor" needs mode: merge or mode: append. Otherwise the target is replaced by the whole source.`)
	case p.mode != mergeRows && hasKeys && !hasCursor:
		r.Fault(r.At("keys"), `"keys" needs mode: merge, or mode: append with a "cursor".`)
	case p.mode == appendRows && hasCursor && !hasKeys && p.source != nil && (script.MayVary(p.source.Source) || namesTheRun(p.source.Source)):
		r.Fault(keys.Cursor.Node, `This source may give a row other values on another run, so add "keys" by which to know that it is appended already.`)
	}
	return script.Steps(p.steps)
}

func checkEngine(r *job.TaskReader, key string) {
	if job.Lacks[bulk.Flavour](r) {
		r.Fault(r.At(key), "A pipeline cannot move rows to or from this type of datasource.")
	}
}
