package dispatch

import (
	"strings"

	"medallion-bot/internal/job"
	"medallion-bot/internal/store"
)

// knownJobs is the jobs that text may name: those with a file, and those whose schedule outlived it and must still be paused.
type knownJobs struct {
	job.Listing
	store *store.Store
}

func (c knownJobs) Names() []string {
	names := c.Listing.Names()
	hasFile := make(map[string]bool, len(names))
	for _, name := range names {
		hasFile[strings.ToLower(name)] = true
	}
	// A store that cannot be read fails the request a moment later.
	_ = c.store.View(func(tx *store.Tx) error {
		for name, schedule := range store.Schedules.All(tx, "") {
			if schedule.Enabled && !hasFile[strings.ToLower(name)] {
				names = append(names, name)
			}
		}
		return nil
	})
	return names
}
