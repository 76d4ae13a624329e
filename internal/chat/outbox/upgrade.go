package outbox

import (
	"maps"
	"slices"

	"medallion-bot/internal/chat/mailbox"
	"medallion-bot/internal/dag"
	"medallion-bot/internal/mail"
)

// upgrade gives an incident of the first release what it lacks, from the runs that failed: the slice of each day,
// and a headline that quotes no rows.
func (o *Outbox) upgrade(incident *mail.Incident) error {
	first, err := o.subject(incident.Run)
	if err != nil {
		return err
	}
	incident.Headline = ""
	if first.run != nil {
		incident.Signature, incident.Headline = signature(first.run), headline(first.run)
	}
	failures, err := mailbox.Of(o.d).FailedRuns(incident.Job, 100)
	if err != nil {
		return err
	}
	days := maps.Clone(incident.Days)
	clear(incident.Days)
	for day, failedAt := range days {
		slice := first.slice
		if at := slices.IndexFunc(failures, func(r *dag.Run) bool { return r.Day == day && r.FinishedAt.Equal(failedAt) }); at >= 0 {
			slice = failures[at].Slice()
		}
		addSlice(incident, day, slice, failedAt)
	}
	return nil
}
