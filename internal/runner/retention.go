package runner

import (
	"context"
	"slices"
	"time"

	"medallion-bot/internal/store"
)

const (
	firstPruning    = time.Minute // after start-up, which has better things to do
	betweenPrunings = 6 * time.Hour
	removalsAtOnce  = 50 // so that runs are never held up for long
	// inboxKeyLife outlasts Slack's copies of an event, which come for a day at most, however short the retention is.
	inboxKeyLife = 7 * 24 * time.Hour
)

func (r *Runner) keepPruning() {
	for wait := firstPruning; ; wait = betweenPrunings {
		select {
		case <-time.After(wait):
		case <-r.done:
			return
		}
		if err := r.Prune(context.Background(), time.Now().AddDate(0, 0, -r.Config.RetentionDays)); err != nil {
			r.Log.Warn("old history was not pruned", "error", err)
		}
	}
}

// Prune deletes the history that ended before cutoff, and the keys of old Slack messages.
func (r *Runner) Prune(ctx context.Context, cutoff time.Time) error {
	var removals []store.Removal
	if err := r.Store.View(func(tx *store.Tx) error {
		keys := store.InboxKeys.Older(tx, time.Now().Add(-inboxKeyLife), func(at time.Time) time.Time { return at })
		removals = append(tx.Expired(cutoff), keys...)
		return nil
	}); err != nil {
		return err
	}
	for some := range slices.Chunk(removals, removalsAtOnce) {
		if err := r.Do(ctx, func(s *Step) error {
			for _, remove := range some {
				remove(s.Tx)
			}
			return nil
		}); err != nil {
			return err
		}
	}
	return nil
}
