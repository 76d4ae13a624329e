package mailbox

import (
	"context"
	"time"

	"medallion-bot/internal/dispatch"
	"medallion-bot/internal/mail"
	"medallion-bot/internal/store"
)

// digests holds, under each cadence's words, the time up to which its slots are dealt with.
var digests = store.NewTable[time.Time]("digests")

// DigestedThrough is the zero time for a cadence that is new.
func (box Box) DigestedThrough(cadence string) (through time.Time, err error) {
	err = box.d.View(func(tx *store.Tx) error { through, _ = digests.Get(tx, cadence); return nil })
	return through, err
}

// Digest queues notices in the commit that moves the time on, so that a slot is posted once, whatever crashes.
func (box Box) Digest(ctx context.Context, cadence string, through time.Time, notices ...mail.Notice) error {
	return box.d.Commit(ctx, func(s dispatch.Commit) error {
		digests.DeleteAll(s.Tx, "")
		digests.Put(s.Tx, cadence, through)
		for _, notice := range notices {
			s.Notify(notice)
		}
		return nil
	})
}
