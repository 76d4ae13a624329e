package tables

import "slices"

// Flow is one table that a task writes, with the tables that it makes it from.
type Flow struct {
	Task  int
	Table ID
	From  []ID
}

// Flows lists what the job makes from what. A task that writes several tables is taken statement by statement.
func (f *Footprint) Flows(names Names) (flows []Flow) {
	for i := range f.Tasks {
		t := &f.Tasks[i]
		var shared set // what may reach any of its writes: through an output, or a temporary table
		for _, giver := range t.givers {
			if !f.Tasks[giver].MayWrite() {
				shared.add(f.Tasks[giver].Reads...)
			}
		}
		for k := range t.steps {
			if s := &t.steps[k]; len(s.Writes) == 0 && !s.text.Query && !s.text.Rule {
				shared.add(s.Reads...)
			}
		}
		for _, table := range t.Writes {
			from := slices.Clone(shared)
			for k := range t.steps {
				s := &t.steps[k]
				if !s.Writes.has(table) {
					continue
				}
				if from.add(s.Reads...); s.text.View { // its step reads no row
					for _, name := range s.text.Reads {
						id, _ := Identify(names, f.Job.Tasks[i].Datasource, name)
						from.add(id)
					}
				}
			}
			flows = append(flows, Flow{i, table, slices.DeleteFunc(from, func(id ID) bool { return id == table })})
		}
	}
	return flows
}

// Through names the task whose run, with all that it needs, writes a table and checks it. It is "" if only the whole job does.
func (f *Footprint) Through(table ID) string {
	needed := slices.Clone(f.writers[table])
	for _, writer := range f.writers[table] {
		needed = append(needed, f.Tasks[writer].gates[table]...)
	}
	for _, last := range needed {
		if !slices.ContainsFunc(needed, func(other int) bool { return other != last && !f.order.Before(other, last) }) {
			return f.Job.Tasks[last].Name
		}
	}
	return ""
}
