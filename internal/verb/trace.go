package verb

import (
	"maps"
	"slices"

	"medallion-bot/internal/catalog"
	"medallion-bot/internal/report"
	"medallion-bot/internal/tables"
	"medallion-bot/internal/words"
)

const longestTrace = 300

// trace draws the tree from the tables that a job ends in back to their sources, through any job.
func (g *graph) trace(jobName string) (lines []report.Lineage) {
	// Until an engine has answered for them, two spellings of one table are two identities.
	type table struct{ datasource, name string }
	fullest := catalog.Guess(namesOf(g.nodes))
	tableOf := func(id tables.ID) table { return table{g.byID[id].datasource, fullest[id.Name]} }

	var own []tableUse
	writes, feeds, seen := map[table][]tableUse{}, map[table]bool{}, map[table]bool{}
	for _, j := range g.jobs {
		for _, t := range g.uses[j] {
			if !t.writes {
				continue
			}
			if writes[tableOf(t.table)] = append(writes[tableOf(t.table)], t); j.Name == jobName {
				own = append(own, t)
				for _, source := range t.from {
					feeds[tableOf(source)] = true
				}
			}
		}
	}
	var follow func(t table, name string, depth int)
	follow = func(t table, name string, depth int) {
		line, sources := describeWrites(writes[t], jobName), map[string]table{}
		for _, write := range writes[t] {
			for _, id := range write.from {
				sources[write.asWritten(id)] = tableOf(id)
			}
		}
		if seen[t] && len(sources) > 0 {
			line.Note, sources = "see above", nil
		}
		line.Table, line.Depth, seen[t] = name, depth, true
		lines = append(lines, line)
		for _, name := range slices.Sorted(maps.Keys(sources)) {
			follow(sources[name], name, depth+1)
		}
	}
	for _, lastOnly := range []bool{true, false} { // the second pass finds tables that feed each other
		for _, write := range slices.Backward(own) {
			if t := tableOf(write.table); !seen[t] && (!lastOnly || !feeds[t]) {
				follow(t, write.asWritten(write.table), 0)
			}
		}
	}
	if len(lines) > longestTrace {
		return append(lines[:longestTrace], report.Lineage{Table: "…", Note: "and " + words.Count(len(lines)-longestTrace, "more line")})
	}
	return lines
}

// describeWrites names the last task to write a table, in the given job if that does, and notes any other job.
func describeWrites(writes []tableUse, jobName string) (line report.Lineage) {
	if len(writes) == 0 {
		return line
	}
	line.Job = writes[max(0, slices.IndexFunc(writes, func(t tableUse) bool { return t.job == jobName }))].job
	var others []string
	for _, t := range writes {
		if t.task.UnknownTables {
			line.Note = "may read other tables"
		}
		if t.job == line.Job {
			line.Task = t.task.Name
		} else {
			others = append(others, t.job)
		}
	}
	line.Note = words.Join("; ", line.Note, words.Labelled("also written by", words.Few(slices.Compact(others))))
	return line
}

// asWritten is the name that the task gives a table, or else its whole name.
func (t tableUse) asWritten(id tables.ID) string {
	for _, name := range slices.Concat(t.task.Writes, t.task.Reads) {
		if catalog.EndsIn(id.Name, name) {
			return name
		}
	}
	return id.Name
}
