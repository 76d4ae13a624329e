package job

import (
	"maps"
	"slices"
)

// TaskType is a task's `type`. The two that are built in have no Body; package task registers the others.
type TaskType string

const (
	SQLTask       TaskType = "sql"
	ConditionTask TaskType = "condition"
)

// Sessions is how many sessions a type of task holds, which decides what keys it has beside its own.
type Sessions int

const (
	NoSession   Sessions = iota
	OneSession           // `datasource`, with the keys for retries, the timeout, gates and tables
	TwoSessions          // those, and `source_datasource`
)

// taskType makes a struct for a task's own keys, and gives the function that reads it once it is filled.
type taskType struct {
	sessions Sessions
	newKeys  func() (keys any, read func(*TaskReader))
}

var taskTypes = map[string]taskType{
	string(SQLTask):       {OneSession, func() (any, func(*TaskReader)) { keys := &sqlKeys{}; return keys, keys.read }},
	string(ConditionTask): {NoSession, func() (any, func(*TaskReader)) { keys := &conditionKeys{}; return keys, keys.read }},
}

// RegisterTask adds a type of task to job files. It is for task.Register, which makes sure that the type can run.
func RegisterTask(name string, sessions Sessions, newKeys func() (keys any, read func(*TaskReader))) {
	if _, taken := taskTypes[name]; taken {
		panic("the task type " + name + " is registered twice")
	}
	taskTypes[name] = taskType{sessions, newKeys}
}

func taskTypeNames() []string { return slices.Sorted(maps.Keys(taskTypes)) }

// sharedKeys picks the groups of keys that come with so many sessions.
func (s Sessions) sharedKeys(all *taskKeys, warehouse *warehouseKeys, source *sourceKeys) []any {
	return []any{all, warehouse, source}[:s+1]
}
