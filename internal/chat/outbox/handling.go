package outbox

import (
	"context"
	"maps"
	"time"

	"medallion-bot/internal/chat/layout"
	"medallion-bot/internal/mail"
)

// passOnHandling queues an ack or a dismissal as news of each incident that it is about, behind that incident's earlier news.
// A dismissed one loses its days at once, so that the next failure opens another.
func (snd *sender) passOnHandling(ctx context.Context) error {
	n := snd.notice
	s := snd.read(ctx, n.Handled)
	if s.run == nil || s.run.Incident == nil {
		return ctx.Err()
	}
	inIncident := false
	snd.record(func(b *mail.Batch) {
		for _, incident := range snd.incidents[s.run.Job] {
			if incident.Warning || len(incident.Days) == 0 || incident.Signature != signature(s.run) {
				continue
			}
			inIncident = true
			news := mail.News{Event: mail.Taken, Incident: incident.ID}
			if s.run.Incident.Dismissed {
				maps.DeleteFunc(incident.Days, func(_ string, failedAt time.Time) bool { return !failedAt.After(s.run.Incident.At) })
				if saveIncident(b, incident); len(incident.Days) > 0 {
					continue
				}
				news.Event = mail.Dismissed
			}
			b.Notices = append(b.Notices, mail.Notice{Subject: s.id, Place: n.Place, News: &news})
		}
	})
	if inIncident {
		return nil
	}
	// A run that was asked for in Slack has no incident's thread, but a message of its failure.
	if told := snd.TakePrompt(s.id); told != nil {
		told.Message = s.failure()
		snd.rememberPrompt(s.id, told.Of, told.Message)
		snd.record(func(b *mail.Batch) { b.Notices = append(b.Notices, mail.Notice{Edit: told}) })
	}
	return nil
}

// tellHandling names the person in the incident's first message, and in its thread unless they spoke there.
func (snd *sender) tellHandling(ctx context.Context, incident mail.Incident, s subject) error {
	dismissed := snd.notice.News.Event == mail.Dismissed
	if root := incident.Posted; root != nil && s.run != nil && s.run.Incident != nil {
		handled := s.run.Incident.Notice(incident.Job)
		if root.Under().Conversation() != snd.notice.Place.Conversation() {
			if _, err := snd.post(ctx, snd.newsPost(incident, layout.Notice(handled))); err != nil {
				return err
			}
		}
		edit := mail.Edit{Of: *root, Message: layout.Notice(handled.Replacing(incident)), Final: dismissed}
		if first := snd.read(ctx, incident.Run); !dismissed && first.failed() != nil {
			first.failed().Incident = s.run.Incident
			edit.Message = first.unattendedFailure(false, incident.Notify.Mention)
			if snd.TakePrompt(first.id) != nil {
				snd.rememberPrompt(first.id, *root, edit.Message)
			}
		}
		snd.record(func(b *mail.Batch) { b.Notices = append(b.Notices, mail.Notice{Edit: &edit}) })
	}
	if dismissed {
		snd.record(func(b *mail.Batch) { snd.incidents.close(b, snd.incidents.find(incident.ID)) })
	}
	return ctx.Err()
}

// tellUnmuted says that a mute is over, and then opens the thread of each incident that it held back and that still stands.
func (snd *sender) tellUnmuted(ctx context.Context) error {
	if snd.notice.Text != "" {
		if err := snd.reply(ctx); err != nil {
			return err
		}
	}
	snd.record(func(b *mail.Batch) {
		for _, incident := range snd.incidents[snd.notice.Unmuted] {
			if incident.Held != "" && len(incident.Days) > 0 {
				alert(b, subject{id: incident.Held}, incident, mail.Opened)
				saveIncident(b, incident)
			}
		}
	})
	return nil
}
