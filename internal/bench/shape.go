package main

import (
	"cmp"
	"fmt"
	"strings"
)

const (
	concurrency = 4
	emptyWork   = "SELECT 1"
)

// task is one SQL statement, and the tasks before it.
type task struct {
	sql   string // emptyWork when left out
	after []int
	keys  string // more of a job file's keys, each after a comma
}

type shape []task

func medallion() shape { return shape{{}, {}, {after: []int{0, 1}}, {after: []int{2}}} }

func fanOut(tasks int) shape { return make(shape, tasks) }

func chain(tasks int) shape {
	s := make(shape, tasks)
	for i := 1; i < tasks; i++ {
		s[i].after = []int{i - 1}
	}
	return s
}

// levels counts the tasks at each depth.
func (s shape) levels() (count []int) {
	depth := make([]int, len(s))
	for i, t := range s {
		for _, parent := range t.after {
			depth[i] = max(depth[i], depth[parent]+1)
		}
		if depth[i] == len(count) {
			count = append(count, 0)
		}
		count[depth[i]]++
	}
	return count
}

func taskName(i int) string { return fmt.Sprintf("task_%d", i) }

// list writes the tasks as YAML. The format takes a task's name, its parents, its SQL and its other keys.
func (s shape) list(format string) string {
	var text strings.Builder
	for i, t := range s {
		parents := make([]string, len(t.after))
		for k, parent := range t.after {
			parents[k] = taskName(parent)
		}
		fmt.Fprintf(&text, format, taskName(i), strings.Join(parents, ", "), cmp.Or(t.sql, emptyWork), t.keys)
	}
	return text.String()
}

// job is the shape as a job file. Like Dagu, it lets its runs overlap.
func (s shape) job(name string) string {
	return fmt.Sprintf(`apiVersion: qry.dev/v1
kind: Job
metadata: {name: %s}
spec:
  settings: {concurrency: %d, max_concurrent_runs: 1000}
  triggers: [{type: schedule, cron: "0 3 1 1 *"}]
  tasks:
`, name, concurrency) + s.list("    - {name: %s, type: sql, datasource: warehouse, depends_on: [%s], statements: [%q]%s}\n")
}
