// Package jobedit is what the graph and the forms do to a job's file: it adds, connects, renames and removes tasks, and sets keys.
// It is pure, and works on a job that has faults, so long as the file is YAML. Its errors are *fault.Error.
package jobedit

import (
	"fmt"
	"slices"
	"strings"

	"medallion-bot/internal/fault"
	"medallion-bot/internal/job"
	"medallion-bot/internal/words"
	"medallion-bot/internal/yamledit"
)

// Job is one job of a file.
type Job struct {
	file *yamledit.File
	root *yamledit.Value
}

// Read picks the job of that name, or else the file's first job.
func Read(source, name string) (*Job, error) {
	file, err := yamledit.Read(source)
	if err != nil {
		return nil, err
	}
	var picked *Job
	for _, root := range file.Documents {
		j := &Job{file, root}
		if root.Is(yamledit.Map) && !strings.EqualFold(root.Get("kind").String(), "Test") && (picked == nil || strings.EqualFold(j.Name(), name)) {
			picked = j
		}
	}
	if picked == nil {
		return nil, fault.New(fault.Invalid, "The file holds no job.")
	}
	return picked, nil
}

// Name is metadata.name.
func (j *Job) Name() string { return j.root.Get("metadata").Get("name").String() }

// NameLine is the line that has it, or 0.
func (j *Job) NameLine() int {
	if name := j.root.Get("metadata").Get("name"); name != nil {
		return name.Line
	}
	return 0
}

// Task is a task as it is written, so one stands for all the items of a for_each.
type Task struct {
	Name, Type     string
	Line, LastLine int
	DependsOn      []string // as written
}

// Tasks lists the tasks in file order.
func (j *Job) Tasks() (tasks []Task) {
	for _, v := range j.tasks() {
		task := Task{Name: nameOf(v), Type: v.Get("type").String(), Line: v.Line}
		v.Walk(func(part *yamledit.Value) {
			task.LastLine = max(task.LastLine, part.Line+strings.Count(part.Text, "\n"))
		})
		if len(tasks) > 0 { // a folded text has more lines than it shows
			tasks[len(tasks)-1].LastLine = v.Line - 1
		}
		for _, parent := range v.Get("depends_on").Entries() {
			task.DependsOn = append(task.DependsOn, parent.Text)
		}
		tasks = append(tasks, task)
	}
	return tasks
}

func (j *Job) tasks() []*yamledit.Value { return j.root.Get("spec").Get("tasks").Entries() }

func nameOf(task *yamledit.Value) string { return task.Get("name").String() }

// Owner returns the index of the task that a name refers to, or -1. An item's name, such as load.de, refers to its for_each.
func (j *Job) Owner(name string) int {
	tasks, found := j.tasks(), -1
	for i, task := range tasks {
		switch own := nameOf(task); {
		case own == "":
		case own == name:
			return i
		case strings.HasPrefix(name, own+".") && !task.Get("for_each").Is(yamledit.Null) && (found < 0 || len(own) > len(nameOf(tasks[found]))):
			found = i
		}
	}
	return found
}

func (j *Job) task(name string) (*yamledit.Value, error) {
	if i := j.Owner(name); i >= 0 {
		return j.tasks()[i], nil
	}
	return nil, fault.New(fault.Invalid, "There is no task %q.", name)
}

func (j *Job) taken(name string, but *yamledit.Value) bool {
	return slices.ContainsFunc(j.tasks(), func(task *yamledit.Value) bool { return task != but && strings.EqualFold(nameOf(task), name) })
}

// Skeleton is the start of a new job.
func Skeleton(name, owner string) string {
	return fmt.Sprintf(`apiVersion: qry.dev/v1
kind: Job
metadata:
  name: %s
%sspec:
  settings:
    fail_fast: true  # a failed task stops the run
    concurrency: 4   # tasks with no dependency between them run at once
  triggers: []
  tasks: []
`, name, words.If(job.IsName(owner), "  owner: "+owner+"\n"))
}
