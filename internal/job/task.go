package job

import (
	"crypto/sha256"
	"encoding/hex"
	"slices"
	"strings"
	"time"

	"gopkg.in/yaml.v3"

	"medallion-bot/internal/sqltext"
	"medallion-bot/internal/yamlfile"
)

// taskReader builds one task, and keeps the places that later checks point at.
type taskReader struct {
	*reader
	task       *Task
	keys       taskKeys
	item       text // absent without for_each
	warehouse  Datasource
	hasDialect bool
	branches   [][]text // the names under each of task.Branches
	uses       []placedUses
	step       sqltext.Effects // all that the task touches
	behaviour  []string        // what the fingerprint is made of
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
	r.templates = map[templateKey]*compiled{}
	for _, node := range spec.Tasks {
		for _, item := range r.items(node) {
			if len(r.drafts) == MaxTasks {
				r.Fault(node, "With its items written out, the job has more than the limit of %d tasks.", MaxTasks)
				r.drafts = nil
				return
			}
			draft := &taskReader{reader: r, task: &Task{Line: node.Line}, item: item}
			draft.read(node)
			r.drafts = append(r.drafts, draft)
			if r.sqlBytes > MaxSQLBytes {
				r.drafts = nil
				return
			}
		}
	}
}

func (r *taskReader) read(node *yaml.Node) {
	t := r.task
	if t.Type = TaskType(r.Variant(node, "a task", taskTypes)); t.Type == "" {
		// Keep its name, so that the tasks which depend on it are not blamed too.
		if name := yamlfile.Lookup(node, "name"); name != nil {
			r.keys.Name = text{Value: name.Value, Node: name}
			r.nameTask()
		}
		return
	}
	body, what := newTaskBody(t.Type), "a task of type "+string(t.Type)
	if t.Type == ConditionTask {
		r.Decode(node, what, &r.keys, body)
		body.read(r)
	} else {
		var keys warehouseKeys
		r.Decode(node, what, &r.keys, &keys, body)
		keys.Datasource = r.plain(keys.Datasource)
		r.warehouse, r.hasDialect = r.datasource(keys.Datasource)
		body.read(r)
		r.readWarehouseKeys(keys)
	}
	r.nameTask()
	r.keys.DependsOn = r.linkedNames(r.keys.DependsOn)
	r.describe("condition")
	t.Condition = r.condition(r.keys.Condition)
	sum := sha256.Sum256([]byte(string(t.Type) + "\x00" + strings.Join(r.behaviour, "\x00")))
	t.Fingerprint = hex.EncodeToString(sum[:8])
}

// describe adds to what the task's fingerprint is made of.
func (r *taskReader) describe(parts ...string) { r.behaviour = append(r.behaviour, parts...) }

func (r *taskReader) readWarehouseKeys(keys warehouseKeys) {
	t := r.task
	t.Datasource, t.Dialect = keys.Datasource.Value, r.warehouse.Dialect
	t.ContinueOnError = keys.OnError == "continue"
	t.Retries = keys.RetryCount
	t.RetryDelay = duration(keys.RetryDelaySeconds, time.Second)
	t.Timeout = duration(keys.TimeoutSeconds, time.Second)
	r.describe(t.Datasource, keys.OnError)
	if t.Type != SQLTask {
		t.Steps, t.Asserts = []sqltext.Effects{r.step}, t.Gate
	}
	r.readGate(keys)
	if t.GivesReads = keys.Has("reads"); t.GivesReads {
		t.Reads = r.tables(keys.Reads)
	}
	if t.GivesWrites = keys.Has("writes"); t.GivesWrites {
		t.Writes, t.UnknownTables = r.tables(keys.Writes), false
	}
	t.Reads, t.Writes = sortedSet(t.Reads), sortedSet(t.Writes)
	for _, key := range []string{"catalog", "schema_name"} {
		if keys.Has(key) {
			r.warn(keys.At(key).Line, "%q is accepted and not used. Name each table in full, as catalog.schema.table.", key)
		}
	}
}

func (r *taskReader) readGate(keys warehouseKeys) {
	t := r.task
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

func sortedSet(tables []sqltext.Table) []sqltext.Table {
	slices.Sort(tables)
	return slices.Compact(tables)
}

func (keys *sqlKeys) read(r *taskReader) {
	switch statements := yamlfile.Lookup(r.keys.Node, "statements"); {
	case r.keys.Has("file") && r.keys.Has("statements"):
		r.Fault(r.keys.At("file"), `A task takes "statements" or "file", and not both.`)
	case r.keys.Has("file"):
		keys.Statements = r.statementsIn(keys.File)
	case r.keys.Has("statements") && statements.Kind == yaml.SequenceNode && len(statements.Content) == 0:
		r.Fault(statements, `"statements" is empty. Add at least one entry.`)
	case !r.keys.Has("statements") && !r.Misspelt(r.keys.Node, "statements", "file"):
		r.FaultOnLine(r.task.Line, `"statements" is missing in a task of type sql. Give them, or name a "file".`)
	}
	var each []sqltext.Effects
	for _, source := range keys.Statements {
		if statement := r.template(source); statement != nil {
			r.task.Statements = append(r.task.Statements, statement)
			each = append(each, statement.Effects)
		}
	}
	effects := sqltext.Together(each...)
	r.touch(effects)
	r.task.Steps = sqltext.InSession(each...)
	r.task.Gate, r.task.Asserts = effects.Rule || effects.Query, effects.Rule || effects.Raises
}

func (r *taskReader) touch(effects sqltext.Effects) {
	r.task.Reads = append(r.task.Reads, effects.Reads...)
	r.task.Writes = append(r.task.Writes, effects.Writes...)
	r.task.UnknownTables = r.task.UnknownTables || effects.Unknown
	r.step = sqltext.Together(r.step, effects)
}

func (keys *conditionKeys) read(r *taskReader) {
	for i, branch := range keys.Branches {
		if branch.Node.Kind == yaml.MappingNode && !branch.Has("when") && i < len(keys.Branches)-1 {
			r.Fault(branch.Node, `A branch with no "when" is always taken, so it must come last.`)
		}
		r.describe("branch")
		r.task.Branches = append(r.task.Branches, Branch{When: r.condition(branch.When)})
		r.branches = append(r.branches, r.linkedNames(branch.Tasks))
		for _, name := range branch.Tasks {
			r.describe(name.Value)
		}
	}
}

// Rebuilds reports whether a task that is not SQL replaces all the rows of its tables.
func (t *Task) Rebuilds() bool { return t.Expect != nil && len(t.Expect.Keys) == 0 }
