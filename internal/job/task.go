package job

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"slices"
	"strings"
	"time"

	"gopkg.in/yaml.v3"

	"medallion-bot/internal/engine"
	"medallion-bot/internal/sqltext"
	"medallion-bot/internal/words"
	"medallion-bot/internal/yamlfile"
)

// TaskReader builds one task. A task type reads its keys through it, and reports their faults to it.
type TaskReader struct {
	*reader
	Task       *Task
	side       *Task // Task, or its Source within InSource
	keys       taskKeys
	item       text // absent without for_each
	warehouse  Datasource
	hasDialect bool
	branches   [][]text // the names under each of task.Branches
	uses       []placedUses
	behaviour  []string // what the fingerprint is made of
}

// placedUses is what one value of the file reads.
type placedUses struct {
	sqltext.Uses
	node        *yaml.Node
	isCondition bool
}

func (r *reader) readTasks(spec specKeys) {
	if len(spec.Tasks) > MaxTasks {
		r.Fault(spec.At("tasks"), "The job has %d tasks, and the limit is %d.", len(spec.Tasks), MaxTasks)
		return
	}
	r.templates, r.fileSizes = map[templateKey]*compiled{}, map[string]textSize{}
	drafts, nodes := r.writeOut(spec.Tasks)
	for i, draft := range drafts {
		draft.read(nodes[i])
	}
	r.drafts = drafts
}

func (r *TaskReader) read(node *yaml.Node) {
	t := r.Task
	if t.Type = TaskType(r.Variant(node, "a task", taskTypeNames())); t.Type == "" {
		// Keep its name, so that the tasks which depend on it are not blamed too.
		if name := yamlfile.Lookup(node, "name"); name != nil {
			r.keys.Name = text{Value: name.Value, Node: name}
			r.nameTask()
		}
		return
	}
	r.readBody(node, taskTypes[string(t.Type)])
	r.nameTask()
	r.keys.DependsOn = r.linkedNames(r.keys.DependsOn)
	r.Describe("condition")
	t.Condition = r.condition(r.keys.Condition)
	sum := sha256.Sum256([]byte(string(t.Type) + "\x00" + strings.Join(r.behaviour, "\x00")))
	t.Fingerprint = hex.EncodeToString(sum[:8])
}

func (r *TaskReader) readBody(node *yaml.Node, kind taskType) {
	var keys warehouseKeys
	var source sourceKeys
	own, read := kind.newKeys()
	t := r.Task
	r.Decode(node, "a task of type "+string(t.Type), append(kind.sessions.sharedKeys(&r.keys, &keys, &source), own)...)
	if r.side, t.Timeout = t, time.Hour; kind.sessions == NoSession {
		read(r)
		return
	}
	t.ContinueOnError, t.Retries = keys.OnError == "continue", keys.RetryCount
	t.RetryDelay, t.Timeout = duration(keys.RetryDelaySeconds, time.Second), duration(keys.TimeoutSeconds, time.Second)
	r.place(t, keys.Datasource)
	if kind.sessions == TwoSessions {
		t.Source = &Task{Type: t.Type}
		if r.place(t.Source, source.SourceDatasource); t.Source.Datasource == t.Datasource && t.Datasource != "" {
			r.Fault(source.SourceDatasource.Node, `"source_datasource" must be another than "datasource". Within one, use a task of type sql.`)
		}
		r.Describe(t.Source.Datasource)
	}
	r.turnTo(t)
	read(r)
	r.readWarehouseKeys(keys)
}

// place puts a task, or its Source, on a datasource.
func (r *TaskReader) place(side *Task, datasource text) {
	datasource = r.Plain(datasource)
	side.Datasource, side.Dialect, side.Steps = datasource.Value, r.datasource(datasource).Dialect, []sqltext.Effects{{}}
}

func (r *TaskReader) turnTo(side *Task) {
	r.side = side
	r.warehouse, r.hasDialect = r.env.Datasources[side.Datasource]
}

// InSource calls read with the reader turned to `source_datasource`: SQL and names are in its dialect, and tables are its tables.
// A task with one session reads from its own datasource.
func (r *TaskReader) InSource(read func()) {
	defer r.turnTo(r.side)
	r.turnTo(cmp.Or(r.Task.Source, r.Task))
	read()
}

// Lacks reports whether the datasource's engine.Flavour is not an F. It is false for an unknown datasource, which is a fault already.
func Lacks[F any](r *TaskReader) bool {
	_, has := r.warehouse.Flavour.(F)
	return r.hasDialect && !has
}

// Restoring reports whether the job is that of a stored run, which must load again whatever is refused today.
func (r *TaskReader) Restoring() bool { return r.restoring }

// Flavour is the datasource's, or nil for an unknown one.
func (r *TaskReader) Flavour() engine.Flavour { return r.warehouse.Flavour }

// Has reports whether the task gives a key.
func (r *TaskReader) Has(key string) bool { return r.keys.Has(key) }

// At returns a key's value, or else the task, as the place for a fault.
func (r *TaskReader) At(key string) *yaml.Node { return r.keys.At(key) }

// Describe adds to what the task's fingerprint is made of. Stored runs hold fingerprints, so a type keeps its parts and their order.
func (r *TaskReader) Describe(parts ...string) { r.behaviour = append(r.behaviour, parts...) }

func (r *TaskReader) readWarehouseKeys(keys warehouseKeys) {
	t := r.Task
	r.Describe(t.Datasource, keys.OnError)
	if t.Type != SQLTask {
		t.Asserts = t.Gate
	}
	r.readGate(keys)
	r.readPII(keys.PII)
	r.InSource(func() {
		if r.side.GivesReads = keys.Has("reads"); r.side.GivesReads {
			r.side.Reads = r.tables(keys.Reads)
		}
		r.side.Reads = words.Union(r.side.Reads)
	})
	if t.GivesWrites = keys.Has("writes"); t.GivesWrites {
		t.Writes, t.UnknownTables = r.tables(keys.Writes), false
	}
	t.Reads, t.Writes = words.Union(t.Reads), words.Union(t.Writes)
	for _, key := range []string{"catalog", "schema_name"} {
		if keys.Has(key) {
			r.warn(keys.At(key).Line, "%q is accepted and not used. Name each table in full, as catalog.schema.table.", key)
		}
	}
}

func (r *TaskReader) readGate(keys warehouseKeys) {
	t := r.Task
	mayFail := t.Asserts || slices.ContainsFunc(t.Steps, func(e sqltext.Effects) bool { return e.Fragile })
	if keys.Gate == nil {
		t.Checks = t.Gate && mayFail
		return
	}
	t.Gate, t.Checks, t.GivesGate = *keys.Gate, *keys.Gate, true
	onlyLists := func(e sqltext.Effects) bool { return e.Query && !e.Unknown && len(e.Reads) > 0 }
	if t.Gate && !mayFail && t.Type == SQLTask && !t.UnknownTables && slices.ContainsFunc(t.Steps, onlyLists) {
		r.warn(keys.At("gate").Line, "This gate asserts nothing: a query that returns rows still completes. "+
			"Write it as SELECT assert_true(count(*) = 0, 'message') FROM (…).")
	}
}

func (keys *sqlKeys) read(r *TaskReader) {
	switch statements := yamlfile.Lookup(r.keys.Node, "statements"); {
	case r.keys.Has("file") && r.keys.Has("statements"):
		r.Fault(r.keys.At("file"), `A task takes "statements" or "file", and not both.`)
	case r.keys.Has("file"):
		keys.Statements = r.statementsIn(keys.File)
	case r.keys.Has("statements") && statements.Kind == yaml.SequenceNode && len(statements.Content) == 0:
		r.Fault(statements, `"statements" is empty. Add at least one entry.`)
	case !r.keys.Has("statements") && !r.Misspelt(r.keys.Node, "statements", "file"):
		r.FaultOnLine(r.Task.Line, `"statements" is missing in a task of type sql. Give them, or name a "file".`)
	}
	var each []sqltext.Effects
	for _, source := range keys.Statements {
		if statement := r.template(source); statement != nil {
			r.Task.Statements = append(r.Task.Statements, statement)
			each = append(each, statement.Effects)
		}
	}
	effects := sqltext.Together(each...)
	r.touch(effects)
	r.Task.Steps = sqltext.InSession(each...)
	r.Task.Gate, r.Task.Asserts = effects.Rule || effects.Query, effects.Rule || effects.Raises
}

// touch notes the tables that the task reads and writes.
func (r *TaskReader) touch(effects sqltext.Effects) {
	side := r.side
	side.Reads, side.Writes = append(side.Reads, effects.Reads...), append(side.Writes, effects.Writes...)
	r.Task.UnknownTables = r.Task.UnknownTables || effects.Unknown
	side.Steps = []sqltext.Effects{sqltext.Together(append(side.Steps, effects)...)}
}

func (keys *conditionKeys) read(r *TaskReader) {
	for i, branch := range keys.Branches {
		if branch.Node.Kind == yaml.MappingNode && !branch.Has("when") && i < len(keys.Branches)-1 {
			r.Fault(branch.Node, `A branch with no "when" is always taken, so it must come last.`)
		}
		r.Describe("branch")
		r.Task.Branches = append(r.Task.Branches, Branch{When: r.condition(branch.When)})
		r.branches = append(r.branches, r.linkedNames(branch.Tasks))
		for _, name := range branch.Tasks {
			r.Describe(name.Value)
		}
	}
}
