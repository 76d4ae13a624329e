package job

import (
	"maps"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"

	"medallion-bot/internal/sqltext"
	"medallion-bot/internal/yamlfile"
)

// Trigger is all of a job's triggers of one type. Package trigger declares the types.
type Trigger interface {
	// Words reads them back: "Every day at 03:00 · Europe/Madrid".
	Words() string
}

// TriggerKeys is the keys of one trigger, as a struct whose tags both the reader and the JSON Schema follow.
type TriggerKeys interface {
	// Read checks the keys, and returns the job's triggers of this type with this one added.
	Read(TriggerReader) Trigger
}

// TriggerReader is what a trigger's keys are checked against.
type TriggerReader struct {
	*yamlfile.Document
	Job             *Job // with its parameters, and the triggers before this one
	Env             Environment
	Restoring       bool // the job was sound when it was stored, so what has left Env since is no fault
	ParametersKnown bool // a task that has a fault may read further ones
	ReadsRunDate    bool

	reader *reader
}

// Plain writes vars into a value that is not SQL, such as a path. After a fault the value is absent.
func (r TriggerReader) Plain(source text) text {
	return r.reader.plainWith(r.reader.constants(), source)
}

// Table returns a table's name as it is compared, or "" after a fault. It may be quoted as in any engine.
func (r TriggerReader) Table(source text) string {
	anyEngine := &TaskReader{reader: r.reader, side: &Task{}, hasDialect: true, warehouse: Datasource{Dialect: sqltext.Dialect{Backticks: true}}}
	_, compared := anyEngine.Table(source)
	return strings.Join(compared, "")
}

// NeedsDefaults faults each parameter that has no default, for a trigger that gives none. what is "A schedule".
func (r TriggerReader) NeedsDefaults(node *yaml.Node, what string) {
	_, missing := r.Job.Bind(nil)
	for _, p := range missing {
		r.Fault(node, "%s gives no parameters, and %q has no default. Give it one under spec.parameters.", what, p.Name)
	}
}

// CheckParameter says why a name is not that of a parameter.
func (r TriggerReader) CheckParameter(name string) error {
	if _, unknown := r.Job.parameter(name); unknown != nil && r.ParametersKnown {
		return unknown
	}
	return nil
}

var triggerKeys = map[string]func() TriggerKeys{}

// RegisterTrigger adds a type of trigger to job files. Call it from init.
func RegisterTrigger(name string, keys func() TriggerKeys) {
	if keys == nil || triggerKeys[name] != nil {
		panic("the trigger " + name + " has no keys, or is registered twice")
	}
	triggerKeys[name] = keys
}

// TriggerTypes lists the types, by name.
func TriggerTypes() []string { return slices.Sorted(maps.Keys(triggerKeys)) }

func (r *reader) readTriggers(nodes []*yaml.Node, parametersKnown bool) {
	if len(nodes) > MaxTriggers {
		r.Fault(nodes[MaxTriggers], "The job has %d triggers, and the limit is %d.", len(nodes), MaxTriggers)
		return
	}
	r.job.Triggers = map[string]Trigger{}
	against := TriggerReader{
		reader: r, Document: r.Document, Job: r.job, Env: r.env, Restoring: r.restoring, ParametersKnown: parametersKnown,
		ReadsRunDate: slices.ContainsFunc(r.drafts, func(draft *TaskReader) bool { return draft.Task.Uses.RunDate }),
	}
	for _, node := range nodes {
		if !r.spend(node, r.sizeUnder(node).bytes) {
			return
		}
		if name := r.Variant(node, "a trigger", TriggerTypes()); triggerKeys[name] != nil {
			keys := triggerKeys[name]()
			r.Decode(node, "a "+name, keys)
			r.job.Triggers[name] = keys.Read(against)
		}
	}
}
