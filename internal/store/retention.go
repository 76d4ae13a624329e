package store

import (
	"strings"
	"time"

	"medallion-bot/internal/dag"
	"medallion-bot/internal/tables"
)

// Removal deletes one expired thing.
type Removal func(*Tx)

// Expired finds the history that ended before cutoff. It only reads, so that the search holds up no commit.
// It spares each job's last good run, the run that a back-fill would resume from, and those that a table's repair begins with.
func (tx *Tx) Expired(cutoff time.Time) (removals []Removal) {
	spared := map[uint64]bool{}
	for _, record := range Records.All(tx, "") {
		spared[record.LastGood] = true
	}
	for _, e := range tx.Ledger().Shared() {
		for _, d := range e.Doubts {
			if d.State.HoldsUp() {
				spared[d.Run] = true
			}
		}
	}
	failureStays := map[string]bool{} // by job. Its dismissals then stay too, or it would come back
	expired := func(b dag.Backfill) bool { return b.Status.Ended() && b.FinishedAt.Before(cutoff) }
	for key, backfill := range Backfills.All(tx, "") {
		if !expired(backfill) {
			spared[backfill.Current] = true
			continue
		}
		removals = append(removals, func(tx *Tx) {
			if now, _ := Backfills.Get(tx, key); expired(now) {
				Backfills.Delete(tx, key)
				BackfillDays.DeleteAll(tx, key)
			}
		})
	}
	for _, run := range runs.All(tx, "") {
		if !run.CreatedAt.Before(cutoff) {
			break
		}
		if spared[run.ID] {
			spared[run.RerunAs] = true // or it would be repaired a second time
			failureStays[run.Job] = failureStays[run.Job] || run.Status == dag.Failed
		} else if run.Status.Ended() && run.FinishedAt.Before(cutoff) {
			gone := dag.Run{ID: run.ID, Job: run.Job, Status: run.Status}
			removals = append(removals, func(tx *Tx) { tx.DeleteRun(&gone) })
		}
	}
	removals = append(removals, tx.expiredAudit(cutoff)...)
	for _, completions := range []Table[Completion]{Completions, HeldBack} {
		removals = append(removals, completions.Older(tx, cutoff, func(c Completion) time.Time { return c.At })...)
	}
	for key, h := range Handlings.All(tx, "") {
		if job, _, _ := strings.Cut(key, Within("", "")); h.At.Before(cutoff) && !failureStays[job] {
			removals = append(removals, func(tx *Tx) {
				if now, _ := Handlings.Get(tx, key); now.At.Before(cutoff) {
					Handlings.Delete(tx, key)
				}
			})
		}
	}
	removals = append(removals, RowCounts.Older(tx, cutoff, func(c tables.Count) time.Time { return c.At })...)
	removals = append(removals, Receipts.Older(tx, cutoff, func(r Receipt) time.Time { return r.At })...)
	removals = append(removals, Proposals.Older(tx, cutoff, func(p Proposal) time.Time { return p.ExpiresAt })...)
	return append(removals, Conversations.Older(tx, cutoff, func(c Conversation) time.Time { return c.At })...)
}

// Older finds the records whose time is before cutoff. Each removal looks again, in case its record was renewed.
func (t Table[T]) Older(tx *Tx, cutoff time.Time, at func(T) time.Time) (removals []Removal) {
	for key, record := range t.All(tx, "") {
		if at(record).Before(cutoff) {
			removals = append(removals, func(tx *Tx) {
				if now, found := t.Get(tx, key); found && at(now).Before(cutoff) {
					t.Delete(tx, key)
				}
			})
		}
	}
	return removals
}
