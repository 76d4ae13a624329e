package store

import (
	"strings"
	"time"

	"medallion-bot/internal/dag"
)

// What ended runs leave for later ones. Retention does not touch these, except a back-fill with its days.
var (
	Marks        = NewTable[dag.Mark]("task_marks")    // by Within(job, task)
	Days         = NewTable[dag.Day]("days")           // by Within(job, day)
	Records      = NewTable[Record]("job_records")     // by job
	Writes       = NewTable[Write]("table_writes")     // by WriteKey
	Backfills    = NewTable[dag.Backfill]("backfills") // by Key(id)
	BackfillDays = NewTable[dag.Day]("backfill_days")  // by Key(id) + day
)

// Within is the key of something that belongs to a job. With an empty name it is the prefix of them all.
func Within(job, name string) string { return job + "\x00" + name }

// Record sums up a job's completed runs.
type Record struct {
	LastGood    uint64          `json:"last_good,omitempty"` // the last that was asked for whole
	LastSuccess time.Time       `json:"last_success,omitzero"`
	Durations   []time.Duration `json:"durations,omitempty"` // of the last few that ran whole
	Closed      uint64          `json:"closed,omitempty"`    // the step at which the last run to pass the closing tasks began
}

// Write is the last that is known of a table.
type Write struct {
	Table   string    `json:"table"`
	Step    uint64    `json:"step"` // when a write was last sent, whatever came of it
	Job     string    `json:"job"`
	Task    string    `json:"task"`
	HeldRun uint64    `json:"held_run,omitempty"` // the last run that wrote it
	HeldAt  time.Time `json:"held_at,omitzero"`
}

// WriteKey puts together the names that may be one table.
func WriteKey(datasource, table string) string { return TableGroup(datasource, table) + table }

// TableGroup is the prefix of WriteKey that a table has however fully it is named.
func TableGroup(datasource, table string) string {
	return datasource + "\x00" + table[strings.LastIndexByte(table, '.')+1:] + "\x00"
}
