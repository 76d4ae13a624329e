package job

import (
	"fmt"
	"math/big"
	"slices"

	"medallion-bot/internal/catalog"
)

// Order tells which of a job's tasks must end before which. It is not safe for concurrent use until Ancestors has been called.
type Order struct {
	tasks     []*Task
	ancestors []big.Int // made on first use, since many jobs never need them
}

// NewOrder takes tasks that have parents before children.
func NewOrder(tasks []*Task) *Order { return &Order{tasks: tasks} }

// Ancestors has a bit for each task that ends before this one starts. The caller must not change it.
func (o *Order) Ancestors(task int) *big.Int {
	if o.ancestors == nil {
		o.ancestors = make([]big.Int, len(o.tasks))
		for i, spec := range o.tasks {
			for _, parent := range spec.Parents {
				o.inherit(i, parent)
			}
		}
	}
	return &o.ancestors[task]
}

// Before reports whether a ends before b starts.
func (o *Order) Before(a, b int) bool { return a != b && o.Ancestors(b).Bit(a) == 1 }

func (o *Order) inherit(child, parent int) {
	set := &o.ancestors[child]
	set.Or(set, &o.ancestors[parent]).SetBit(set, parent, 1)
}

func (o *Order) related(a, b int) bool { return a == b || o.Before(a, b) || o.Before(b, a) }

func (o *Order) add(from, to int) {
	for i := range o.tasks {
		if i == to || o.Before(to, i) {
			o.inherit(i, from)
		}
	}
}

// Access is the tables of one task, in whatever form tells tables apart.
type Access[T comparable] struct {
	Reads, Writes []T
	Checks        []T // what it is a gate of. A task that loads one table and checks it is no gate of those that it loads from
}

// Edge is an order that a table calls for: To reads the table that From writes or, with Gate, checks.
type Edge[T comparable] struct {
	From, To int
	Table    T
	Gate     bool
	Cycle    bool // other edges already put To first, so this one was not added
}

// Imply puts each task after the tasks that write what it reads, and a task that writes also after their gates,
// wherever the job gave the two no order. It adds those edges to o, and returns them.
func Imply[T comparable](o *Order, access []Access[T]) (edges []Edge[T]) {
	writers, gates := map[T][]int{}, map[T][]int{}
	for i, a := range access {
		for _, table := range a.Writes {
			writers[table] = append(writers[table], i)
		}
		for _, table := range a.Checks {
			gates[table] = append(gates[table], i)
		}
	}
	given := NewOrder(o.tasks)
	for reader, a := range access {
		for _, table := range a.Reads {
			for _, writer := range slices.Backward(writers[table]) {
				// Two tasks that each read and write one table, as two merges do, may go in either order.
				mutual := slices.Contains(a.Writes, table) && slices.Contains(access[writer].Reads, table)
				if mutual || given.related(writer, reader) || o.Before(writer, reader) || rivalBranches(o.tasks, writer, reader) {
					continue
				}
				edge := Edge[T]{From: writer, To: reader, Table: table, Cycle: o.Before(reader, writer)}
				if edges = append(edges, edge); !edge.Cycle {
					o.add(writer, reader)
				}
			}
		}
	}
	for reader, a := range access {
		for _, table := range a.Reads {
			if len(a.Writes) == 0 && !o.tasks[reader].Publishes || slices.Contains(a.Checks, table) || slices.Contains(a.Writes, table) {
				continue
			}
			for _, gate := range gates[table] {
				checksWrite := func(writer int) bool { return o.Before(writer, reader) && o.Before(writer, gate) }
				if slices.ContainsFunc(writers[table], checksWrite) && !o.related(gate, reader) && !rivalBranches(o.tasks, gate, reader) {
					o.add(gate, reader)
					edges = append(edges, Edge[T]{From: gate, To: reader, Table: table, Gate: true})
				}
			}
		}
	}
	return edges
}

// rivalBranches reports whether one condition task chooses between two tasks, so that they never both run.
func rivalBranches(tasks []*Task, a, b int) bool {
	return slices.ContainsFunc(tasks[a].Parents, func(parent int) bool {
		var hasA, hasB bool
		for _, branch := range tasks[parent].Branches {
			inA, inB := slices.Contains(branch.Tasks, a), slices.Contains(branch.Tasks, b)
			if inA && inB {
				return false
			}
			hasA, hasB = hasA || inA, hasB || inB
		}
		return hasA && hasB
	})
}

// implyOrder adds the edges that the SQL's own names call for. Those that only the engine can see are kept when the job runs.
func (r *reader) implyOrder() {
	tasks := r.job.Tasks
	type table struct{ datasource, name string }
	var names []string
	for _, task := range tasks {
		if names = append(append(names, task.Reads...), task.Writes...); task.Source != nil {
			names = append(names, task.Source.Reads...)
		}
	}
	fullest := catalog.Guess(names)
	access := make([]Access[table], len(tasks))
	for i, task := range tasks {
		for _, name := range task.checked() {
			access[i].Checks = append(access[i].Checks, table{task.Datasource, fullest[name]})
		}
		for side := task; side != nil; side = side.Source {
			for _, name := range side.Reads {
				access[i].Reads = append(access[i].Reads, table{side.Datasource, fullest[name]})
			}
		}
		for _, name := range task.Writes {
			access[i].Writes = append(access[i].Writes, table{task.Datasource, fullest[name]})
		}
	}
	edges := Imply(NewOrder(tasks), access)
	for _, edge := range edges {
		from, to, does := tasks[edge.From], tasks[edge.To], "writes"
		if edge.Gate {
			does = "checks"
		}
		if edge.Cycle {
			r.FaultOnLine(to.Line, `%q reads %s, which %q writes, but %[3]q also needs what %[1]q writes. Say with "depends_on" which goes first.`,
				to.Name, edge.Table.name, from.Name)
			continue
		}
		reason := fmt.Sprintf("%s runs after %s, which %s the %s that it reads.", to.Name, from.Name, does, edge.Table.name)
		r.job.AddedOrder = append(r.job.AddedOrder, reason)
		r.warn(to.Line, `%s Add %q to its "depends_on".`, reason, from.Name)
		to.Parents, to.Implied = append(to.Parents, edge.From), append(to.Implied, edge.From)
	}
	if len(edges) > 0 {
		order, _ := r.order()
		r.renumber(order)
	}
}

// checked lists the tables that a gate reads for its rules, and not only for its writes.
func (t *Task) checked() (names []string) {
	for _, step := range t.Steps {
		if t.Checks && (len(step.Writes) == 0 || t.Type != SQLTask) {
			names = append(names, step.Reads...)
		}
	}
	return names
}
