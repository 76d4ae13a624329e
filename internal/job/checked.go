package job

import (
	"slices"
	"strings"

	"medallion-bot/internal/sqltext"
)

// findCheckedReads notes the tables that must not change between a gate and the writes that follow it.
// It takes any earlier gate for an ancestor and compares tables by their last name, which errs on the safe side.
func findCheckedReads(tasks []*Task) {
	checked := map[[2]string]bool{}
	key := func(task *Task, table sqltext.Table) [2]string {
		return [2]string{task.Datasource, table[strings.LastIndexByte(table, '.')+1:]}
	}
	gated := make([]bool, len(tasks))
	for i, task := range tasks {
		gated[i] = slices.ContainsFunc(task.Parents, func(p int) bool { return gated[p] || tasks[p].Gate })
		for _, table := range task.Reads {
			if gated[i] && len(task.Writes) > 0 && checked[key(task, table)] {
				task.CheckedReads = append(task.CheckedReads, table)
			}
		}
		if task.Gate && len(task.Children) > 0 && !task.polls() {
			for _, table := range task.Reads {
				checked[key(task, table)] = true
			}
		}
	}
}

// polls reports whether a gate may be waiting, by its retries, for another job to write what it reads. A rule is never retried.
func (t *Task) polls() bool {
	return t.Type == SQLTask && t.Retries > 0 && !slices.ContainsFunc(t.Statements, func(s *sqltext.Template) bool { return s.Effects.Rule })
}
