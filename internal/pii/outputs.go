package pii

import (
	"slices"
	"strings"

	"medallion-bot/internal/job"
	"medallion-bot/internal/sqltext"
	"medallion-bot/internal/tables"
	"medallion-bot/internal/words"
)

// output is a field of a sql task's result. Any other type of task gives only figures.
type output struct {
	giver int
	field string
}

// outputsIn lists the outputs that a task's SQL holds, and those that their givers hold in turn, any of which they may hand on.
func outputsIn(f *tables.Footprint, t *job.Task) (outputs []output) {
	if f == nil {
		return nil
	}
	j := f.Job
	for holders := []*job.Task{t}; len(holders) > 0; holders = holders[1:] {
		for _, sql := range holders[0].SQL {
			for _, use := range sql.Uses.Tasks {
				at, err := j.TaskIndex(use.Task)
				if sql.IsCondition || err != nil || !use.IsOutput() || j.Tasks[at].Type != job.SQLTask {
					continue
				}
				if !slices.ContainsFunc(outputs, func(o output) bool { return o.giver == at }) {
					holders = append(holders, j.Tasks[at])
				}
				if held := (output{at, strings.ToLower(use.Field)}); !slices.Contains(outputs, held) {
					outputs = append(outputs, held)
				}
			}
		}
	}
	return outputs
}

// behindOutputs is the tables from which the outputs in the flow's SQL may come.
func (f Flow) behindOutputs() (ids []tables.ID) {
	for _, o := range outputsIn(f.Footprint, f.Task) {
		ids = slices.Concat(ids, f.Footprint.Tasks[o.giver].Reads, f.Footprint.Tasks[o.giver].Writes)
	}
	return ids
}

// storesOutput reports whether the flow's SQL holds an output that may be personal, under whatever name.
func (f Flow) storesOutput(tags *Tags) bool {
	return slices.ContainsFunc(outputsIn(f.Footprint, f.Task), func(o output) bool {
		giver := Task{Task: f.Footprint.Job.Tasks[o.giver], Reach: f.Footprint.Tasks[o.giver].Reach}
		personal := words.Union(giver.PII, tags.Of(slices.Concat(giver.Reach.Reads, giver.Reach.Writes)...))
		if len(personal) == 0 {
			return false
		}
		tracing := sqltext.Tracing{Columns: personal, Others: []string{}, Stops: hidesValue}
		return slices.ContainsFunc(personal, sqltext.IsUnnamed) || Screen{Trace: tracing.Follow(giver.Dialect, giver.queries()...)}.Hides(o.field)
	})
}
