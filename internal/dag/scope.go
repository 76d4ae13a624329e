package dag

import (
	"strconv"
	"strings"
	"time"

	"medallion-bot/internal/job"
	"medallion-bot/internal/sqltext"
)

// Scope is what {{ }} and conditions see in the run as it stands.
func (m *Machine) Scope() sqltext.Scope {
	return sqltext.Scope{
		Params:       m.Run.Parameters,
		RunDate:      m.Run.RunDate,
		RunStartedAt: m.Run.StartedAt.UTC().Format(time.RFC3339),
		RunID:        RunID(m.Run.ID),
		JobName:      m.Run.Job,
		Task: func(task, field string) (sqltext.Value, bool) {
			i, ok := m.index(task)
			if !ok {
				return sqltext.Value{}, false
			}
			return m.Run.Tasks[i].field(field)
		},
	}
}

// FrozenScope is Scope with the fields that one task reads copied out, for use while the run moves on.
func (m *Machine) FrozenScope(task int) sqltext.Scope {
	scope := m.Scope()
	fields := map[[2]string]sqltext.Value{}
	for _, use := range m.Job.Tasks[task].Uses.Tasks {
		if value, ok := scope.Task(use.Task, use.Field); ok {
			fields[[2]string{use.Task, use.Field}] = value
		}
	}
	scope.Task = func(task, field string) (sqltext.Value, bool) {
		value, ok := fields[[2]string{task, field}]
		return value, ok
	}
	return scope
}

func (m *Machine) index(task string) (int, bool) {
	if m.byName == nil {
		m.byName = indexByName(m.Run.Tasks)
	}
	i, ok := m.byName[task]
	return i, ok
}

func indexByName(tasks []Task) map[string]int {
	byName := make(map[string]int, len(tasks))
	for i := range tasks {
		byName[tasks[i].Name] = i
	}
	return byName
}

func (t *Task) field(name string) (sqltext.Value, bool) {
	switch {
	case !t.Status.Ended():
		return sqltext.Value{}, false
	case name == "status" && t.LeftOut():
		return sqltext.TextValue(string(Completed)), true
	case name == "status":
		return sqltext.TextValue(string(t.Status)), true
	case name == "rows_affected" && t.Rows != nil:
		return sqltext.IntValue(*t.Rows), true
	}
	if value, ok := t.Output[name]; ok {
		return value, true
	}
	for column, value := range t.Output {
		if strings.EqualFold(column, name) { // engines differ in how they fold a column's name
			return value, true
		}
	}
	return sqltext.Value{}, false
}

// Choose evaluates a task's condition and, for a condition task, names the tasks of the first branch that holds.
func Choose(j *job.Job, spec *job.Task, scope sqltext.Scope) (holds bool, chosen []string, err error) {
	if spec.Condition != nil {
		if holds, err := spec.Condition.Holds(scope); err != nil || !holds {
			return false, nil, err
		}
	}
	for _, branch := range spec.Branches {
		if branch.When != nil {
			taken, err := branch.When.Holds(scope)
			if err != nil {
				return false, nil, err
			}
			if !taken {
				continue
			}
		}
		for _, i := range branch.Tasks {
			chosen = append(chosen, j.Tasks[i].Name)
		}
		break
	}
	return true, chosen, nil
}

// Signature is the same for two runs of a task only if it has the same definition and is given the same values.
func Signature(spec *job.Task, run *Run) string {
	signature := spec.Fingerprint
	if spec.Uses.RunDate {
		signature += " " + run.RunDate
	}
	for _, use := range spec.Uses.Params {
		signature += " " + strconv.Quote(run.Parameters[use.Name].String())
	}
	return signature
}
