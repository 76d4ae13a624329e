package outbox

import (
	"context"
	"slices"
	"time"

	"medallion-bot/internal/chat/layout"
	"medallion-bot/internal/mail"
	"medallion-bot/internal/report"
)

// tellLate reports a missed deadline, or its end. All the slots that a job misses in a row share one thread.
func (snd *sender) tellLate(ctx context.Context) error {
	n := snd.notice
	incident, open := snd.lateIncident()
	late := report.LateNotice(*n.Late, open)
	var pinged []string
	switch {
	case n.Late.Over && !open, open && incident.ID == lateID(n): // the second was told before a crash
		return nil
	case !n.Late.Over:
		pinged = n.Unattended.Mention
	}
	posted, err := snd.post(ctx, snd.newsPost(incident, layout.Notice(late, pinged...)))
	if err != nil {
		return err
	}
	snd.record(func(b *mail.Batch) {
		known := snd.incidents.find(incident.ID)
		if n.Late.Over {
			if incident.Posted != nil && incident.Posted.Thread == "" {
				b.Notices = append(b.Notices, closingEdit(incident, late))
			}
			snd.incidents.close(b, known)
			return
		}
		if !open || known == nil {
			known = &mail.Incident{ID: lateID(n), Job: n.Late.Job, Late: true, Headline: n.Late.Text, Channel: n.Place.Channel, Posted: &posted}
			snd.incidents[known.Job] = append(snd.incidents[known.Job], known)
		}
		known.LastAt = time.Now()
		saveIncident(b, known)
	})
	return nil
}

func lateID(n mail.Notice) string { return n.Late.Job + "/" + n.ID }

// lateIncident finds the job's open incident of lateness. Without one, it gives the failure that has made the job late, if
// that has a thread to speak in.
func (snd *sender) lateIncident() (incident mail.Incident, open bool) {
	snd.mu.Lock()
	defer snd.mu.Unlock()
	n := snd.notice
	for _, known := range slices.Backward(snd.incidents[n.Late.Job]) {
		if known.Late {
			return *known, true
		}
		failing := !known.Warning && len(known.Days) > 0 && known.LastAt.After(n.Late.Since)
		if failing && incident.ID == "" && known.Posted != nil && known.Channel == n.Place.Channel {
			incident = *known
		}
	}
	return incident, false
}
