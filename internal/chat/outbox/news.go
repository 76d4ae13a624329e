package outbox

import (
	"context"

	"medallion-bot/internal/chat/layout"
	"medallion-bot/internal/mail"
	"medallion-bot/internal/report"
)

// tellNews reports on a run that nobody asked for in Slack, or on one that repaired such a run.
func (snd *sender) tellNews(ctx context.Context) error {
	s, news := snd.read(ctx, snd.notice.Subject), *snd.notice.News
	var incident mail.Incident
	snd.mu.Lock()
	if known := snd.incidents.find(news.Incident); known != nil {
		incident = *known
	}
	snd.mu.Unlock()

	switch {
	case ctx.Err() != nil:
		return ctx.Err()
	case news.Event == mail.Succeeded:
		_, err := snd.postNews(ctx, incident, s.message(""))
		return err
	case news.Event == mail.PartlyResolved, news.Event == mail.Resolved:
		return snd.tellRepair(ctx, incident, s)
	case news.Event == mail.Taken, news.Event == mail.Dismissed:
		return snd.tellHandling(ctx, incident, s)
	case news.Warning:
		return snd.tellWarnings(ctx, incident, s)
	case s.failed() != nil:
		return snd.tellFailure(ctx, incident, s)
	default:
		return nil // the back-fill was resumed meanwhile, and will report again
	}
}

// newsPost goes to the incident's thread, or else begins one.
func (snd *sender) newsPost(incident mail.Incident, m mail.Message) outgoing {
	if incident.Posted != nil {
		return snd.outgoing("news", incident.Posted.Under(), m)
	}
	return snd.outgoing("news", snd.notice.Place, m)
}

// postNews also makes the thread be about the subject, and a thread that it begins the place of the incident's later news.
func (snd *sender) postNews(ctx context.Context, incident mail.Incident, m mail.Message) (mail.Posted, error) {
	posted, err := snd.post(ctx, snd.newsPost(incident, m))
	if err != nil {
		return posted, err
	}
	snd.bind(ctx, posted, snd.notice.Subject)
	snd.record(func(b *mail.Batch) {
		if known := snd.incidents.find(incident.ID); known != nil && posted.Thread == "" {
			known.Posted = &posted
			saveIncident(b, known)
		}
	})
	return posted, nil
}

// repeats reports whether the news goes on in the incident's thread. If not, it is to begin a new one, and to ping.
func (snd *sender) repeats(incident *mail.Incident) (again bool, pinged []string) {
	if incident.Posted != nil && snd.notice.News.Event == mail.Repeated {
		return true, nil
	}
	incident.Posted = nil
	return false, incident.Notify.Mention
}

func (snd *sender) tellFailure(ctx context.Context, incident mail.Incident, s subject) error {
	again, pinged := snd.repeats(&incident)
	message := s.unattendedFailure(again, pinged)
	posted, err := snd.postNews(ctx, incident, message)
	if err != nil {
		return err
	}
	snd.rememberPrompt(s.id, posted, message)
	if s.backfill != nil {
		if _, err := snd.post(ctx, snd.outgoing("days", posted.Under(), s.message(""))); err != nil {
			return err
		}
	}
	if again {
		return nil
	}
	return snd.shareFailure(ctx, s.failed(), posted.Under())
}

// tellRepair closes an incident of warnings in silence: a later run without them does not undo what they said.
func (snd *sender) tellRepair(ctx context.Context, incident mail.Incident, s subject) error {
	repair := report.RepairNotice(incident.Job, s.link(), *snd.notice.News)
	resolved := snd.notice.News.Event == mail.Resolved
	if incident.Notify.Recovery && !incident.Warning && incident.Held == "" && (resolved || incident.Posted != nil) {
		if _, err := snd.post(ctx, snd.newsPost(incident, layout.Notice(repair))); err != nil {
			return err
		}
	}
	if !resolved {
		return nil
	}
	snd.record(func(b *mail.Batch) {
		if incident.Posted != nil && !incident.Warning {
			b.Notices = append(b.Notices, closingEdit(incident, repair))
		}
		snd.incidents.close(b, snd.incidents.find(incident.ID))
	})
	return nil
}

// closingEdit puts the news of an incident's end in place of its first message.
func closingEdit(incident mail.Incident, end report.Notice) mail.Notice {
	return mail.Notice{Edit: &mail.Edit{Of: *incident.Posted, Message: layout.Notice(end.Replacing(incident)), Final: true}}
}
