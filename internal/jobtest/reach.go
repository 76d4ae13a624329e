package jobtest

import "medallion-bot/internal/words"

// Reach is what some tests change in the warehouse that they run in.
type Reach struct {
	Replaced []string // dropped, and made again with the given rows
	Written  []string // by the jobs
	Unknown  bool     // a job has SQL that does not show its tables
}

// Reach reads the tests and their jobs, and asks no warehouse.
func (b Bench) Reach(tests []*Test) (reach Reach) {
	for _, t := range tests {
		j, err := b.Jobs.Find(t.Job)
		if err != nil || len(t.Problems) > 0 {
			continue // it will not run
		}
		for _, given := range t.given {
			reach.Replaced = append(reach.Replaced, given.String())
		}
		for _, task := range j.Tasks {
			reach.Written, reach.Unknown = append(reach.Written, task.Writes...), reach.Unknown || task.UnknownTables
		}
	}
	reach.Replaced, reach.Written = words.Union(reach.Replaced), words.Union(reach.Written)
	return reach
}
