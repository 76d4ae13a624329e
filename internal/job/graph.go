package job

import (
	"cmp"
	"slices"
	"strings"

	"medallion-bot/internal/fault"
)

// TaskIndex finds a task whatever the letter case. The error is a *fault.Error (Invalid) with the nearest name.
func (j *Job) TaskIndex(name string) (int, error) {
	if i, ok := j.taskIndex[strings.ToLower(name)]; ok {
		return i, nil
	}
	return 0, fault.New(fault.Invalid, "%s has no task %q.%s", j.Name, clip(name), fault.Suggest(name, j.TaskNames())).At("task")
}

// Selectable returns the job's spelling of a task's name, or of a for_each task's, which stands for the tasks of all its items.
// The error is as TaskIndex gives it.
func (j *Job) Selectable(name string) (string, error) {
	for _, task := range j.Tasks {
		if task.Group != "" && strings.EqualFold(task.Group, name) {
			return task.Group, nil
		}
	}
	i, err := j.TaskIndex(name)
	if err != nil {
		return "", err
	}
	return j.Tasks[i].Name, nil
}

// TaskNames lists all that is Selectable.
func (j *Job) TaskNames() []string {
	var names []string
	listed := map[string]bool{"": true}
	for _, task := range j.Tasks {
		if !listed[task.Group] {
			names, listed[task.Group] = append(names, task.Group), true
		}
		names = append(names, task.Name)
	}
	return names
}

// link turns names into indexes, and puts parents before children. It reports whether the graph has no cycle.
func (r *reader) link() bool {
	j := r.job
	j.taskIndex = make(map[string]int, len(r.drafts))
	for i, draft := range r.drafts {
		j.Tasks = append(j.Tasks, draft.Task)
		key := strings.ToLower(draft.Task.Name)
		if first, taken := j.taskIndex[key]; taken {
			r.FaultOnLine(draft.keys.Name.Node.Line, "There is already a task named %q, on line %d.", j.Tasks[first].Name, j.Tasks[first].Line)
		} else if key != "" {
			j.taskIndex[key] = i
		}
	}
	r.gatherGroups()
	for i, draft := range r.drafts {
		draft.Task.Parents = append(draft.Task.Parents, r.resolve(draft.keys.DependsOn)...)
		for b, names := range draft.branches {
			draft.Task.Branches[b].Tasks = r.resolve(names)
			for _, child := range draft.Task.Branches[b].Tasks {
				j.Tasks[child].Parents = append(j.Tasks[child].Parents, i)
			}
		}
	}
	order, acyclic := r.order()
	if acyclic {
		r.renumber(order)
	}
	return acyclic
}

// gatherGroups also makes sure that a name stands for one thing.
func (r *reader) gatherGroups() {
	r.groups = map[string][]int{}
	first := map[string]*TaskReader{}
	for i, draft := range r.drafts {
		group, key := draft.Task.Group, strings.ToLower(draft.Task.Group)
		if group == "" {
			continue
		}
		if other, taken := r.job.taskIndex[key]; taken {
			first[key] = r.drafts[other]
		}
		if first[key] = cmp.Or(first[key], draft); first[key].keys.Node != draft.keys.Node {
			r.FaultOnLine(draft.keys.Name.Node.Line, "There is already a task named %q, on line %d.", group, first[key].Task.Line)
		}
		r.groups[group] = append(r.groups[group], i)
	}
}

func (r *reader) resolve(names []text) (indexes []int) {
	for _, name := range names {
		if i, ok := r.findTask(name.Value); ok {
			indexes = append(indexes, i)
		} else if group := r.groups[name.Value]; group != nil {
			indexes = append(indexes, group...)
		} else {
			r.Fault(name.Node, "There is no task %q.%s", name.Value, r.suggestTask(name.Value))
		}
	}
	slices.Sort(indexes)
	return slices.Compact(indexes)
}

// findTask wants the exact spelling, since outputs are looked up by it.
func (r *reader) findTask(name string) (int, bool) {
	i, ok := r.job.taskIndex[strings.ToLower(name)]
	return i, ok && r.job.Tasks[i].Name == name
}

func (r *reader) suggestTask(name string) string {
	if r.taskNames == nil {
		r.taskNames = r.job.TaskNames()
	}
	return r.Suggest(name, r.taskNames)
}

// order lists the tasks in file order, except that each is preceded by its ancestors.
func (r *reader) order() (order []int, acyclic bool) {
	const unseen, done = 0, -1
	tasks := r.job.Tasks
	depth := make([]int, len(tasks)) // a task's place in path, from 1, while it is there
	var path []int
	acyclic = true
	var visit func(i int)
	visit = func(i int) {
		if depth[i] != unseen {
			if depth[i] != done {
				acyclic = false
				r.reportCycle(path[depth[i]-1:])
			}
			return
		}
		path = append(path, i)
		depth[i] = len(path)
		slices.Sort(tasks[i].Parents)
		tasks[i].Parents = slices.Compact(tasks[i].Parents)
		for _, parent := range tasks[i].Parents {
			visit(parent)
		}
		path, depth[i] = path[:len(path)-1], done
		order = append(order, i)
	}
	for i := range tasks {
		visit(i)
	}
	return order, acyclic
}

func (r *reader) reportCycle(cycle []int) {
	const shown = 12
	var names []string
	for _, i := range cycle[:min(len(cycle), shown)] {
		names = append(names, r.job.Tasks[i].Name)
	}
	if len(cycle) > shown {
		names = append(names, "…")
	}
	r.FaultOnLine(r.drafts[cycle[0]].keys.At("depends_on").Line, "These tasks wait for each other in a cycle: %s → %s.", strings.Join(names, " → "), names[0])
}

func (r *reader) renumber(order []int) {
	j := r.job
	position := make([]int, len(order))
	drafts := make([]*TaskReader, len(order))
	for now, before := range order {
		position[before], drafts[now], j.Tasks[now] = now, r.drafts[before], r.drafts[before].Task
	}
	r.drafts = drafts
	move := func(indexes []int) {
		for k, before := range indexes {
			indexes[k] = position[before]
		}
		slices.Sort(indexes)
	}
	for i, task := range j.Tasks {
		task.Children = nil
		move(task.Parents)
		move(task.Implied)
		for _, branch := range task.Branches {
			move(branch.Tasks)
		}
		for _, parent := range task.Parents {
			j.Tasks[parent].Children = append(j.Tasks[parent].Children, i)
		}
	}
	for name, before := range j.taskIndex {
		j.taskIndex[name] = position[before]
	}
}

// checkTaskUses makes sure that tasks.TASK.FIELD names a task which has ended by then.
func (r *reader) checkTaskUses(acyclic bool) {
	order := NewOrder(r.job.Tasks)
	for i, draft := range r.drafts {
		for _, placed := range draft.uses {
			for _, use := range placed.Tasks {
				source, ok := r.findTask(use.Task)
				if r.groups[use.Task] != nil {
					r.faultAt(placed.node, use.Offset, `%q is a task for each item. Name one, as tasks["%[1]s.ITEM"].%s.`, use.Task, use.Field)
					continue
				} else if !ok {
					r.faultAt(placed.node, use.Offset, "There is no task %q.%s", use.Task, r.suggestTask(use.Task))
					continue
				}
				if _, isParent := slices.BinarySearch(draft.Task.Parents, source); isParent || !acyclic {
					continue
				}
				if !order.Before(source, i) {
					r.faultAt(placed.node, use.Offset, `%q does not run before %q, so its %s is not known yet. Add it to "depends_on".`, use.Task, draft.Task.Name, use.Field)
				}
			}
		}
	}
}
