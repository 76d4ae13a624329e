package store

import (
	"strings"
	"time"

	"medallion-bot/internal/tables"
)

// firstWrites is where format 1 kept the last write to each name.
var firstWrites = NewTable[firstWrite]("table_writes")

type firstWrite struct {
	Table   string    `json:"table"`
	Step    uint64    `json:"step"`
	Job     string    `json:"job"`
	Task    string    `json:"task"`
	HeldRun uint64    `json:"held_run"`
	HeldAt  time.Time `json:"held_at"`
}

// Upgrade reports whether the store has format 1. If so it moves the last writes into the ledger and raises the format,
// and the caller derives the rest of the ledger in the same transaction.
func (tx *Tx) Upgrade() (upgraded bool) {
	meta := tx.raw.Bucket(metaBucket)
	if string(meta.Get(formatKey)) != "1" {
		return false
	}
	for key, write := range firstWrites.All(tx, "") {
		if datasource, _, _ := strings.Cut(key, "\x00"); write.HeldRun != 0 {
			tx.Ledger().Put(tables.Entry{
				ID: tables.ID{Database: tables.Unasked(datasource), Name: write.Table}, Datasource: datasource,
				Written: tables.Write{Job: write.Job, Task: write.Task, Run: write.HeldRun, At: write.HeldAt, Step: write.Step},
			})
		}
	}
	firstWrites.DeleteAll(tx, "")
	tx.changed = true
	tx.Fail(stamp(meta))
	return true
}
