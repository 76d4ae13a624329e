package outbox

import (
	"context"

	"medallion-bot/internal/chat/layout"
	"medallion-bot/internal/mail"
)

// tellNews reports on a run that nobody asked for in Slack, or on one that repaired such a run.
func (c *courier) tellNews(ctx context.Context) error {
	s, news := c.read(ctx, c.notice.Subject), *c.notice.News
	var incident mail.Incident
	c.mu.Lock()
	if known := c.incidents.find(news.Incident); known != nil {
		incident = *known
	}
	c.mu.Unlock()

	switch failure := s.failure(); {
	case ctx.Err() != nil:
		return ctx.Err()
	case news.Event == mail.Succeeded:
		_, err := c.postNews(ctx, incident, s.message(""))
		return err
	case news.Event == mail.Eased, news.Event == mail.Resolved:
		return c.tellRepair(ctx, incident, s)
	case news.Warning:
		return c.tellWarnings(ctx, incident, s)
	case failure.Run != nil:
		return c.tellFailure(ctx, incident, s, failure)
	default:
		return nil // the back-fill was resumed meanwhile, and will report again
	}
}

// newsParcel goes to the incident's thread, or else begins one.
func (c *courier) newsParcel(incident mail.Incident, m mail.Message) parcel {
	if incident.Posted != nil {
		return c.parcel("news", incident.Posted.Under(), m)
	}
	return c.parcel("news", c.notice.Place, m)
}

// postNews also makes the thread be about the subject.
func (c *courier) postNews(ctx context.Context, incident mail.Incident, m mail.Message) (mail.Posted, error) {
	posted, err := c.post(ctx, c.newsParcel(incident, m))
	if err == nil {
		c.bind(ctx, posted)
	}
	return posted, err
}

// noteRoot makes a message that began a thread the place of the incident's later news.
func (c *courier) noteRoot(id string, posted mail.Posted) {
	c.record(func(b *mail.Batch) {
		if known := c.incidents.find(id); known != nil && posted.Thread == "" {
			known.Posted = &posted
			keep(b, known)
		}
	})
}

func (c *courier) tellFailure(ctx context.Context, incident mail.Incident, s subject, failure layout.Failure) error {
	if failure.Again = incident.Posted != nil && c.notice.News.Event == mail.Repeated; !failure.Again {
		failure.Mention, incident.Posted = incident.Notify.Mention, nil
	}
	message := failure.Message()
	posted, err := c.postNews(ctx, incident, message)
	if err != nil {
		return err
	}
	c.rememberPrompt(s.id, posted, message)
	c.noteRoot(incident.ID, posted)
	if s.backfill != nil {
		if _, err := c.post(ctx, c.parcel("days", posted.Under(), s.message(""))); err != nil {
			return err
		}
	}
	if failure.Again {
		return nil
	}
	return c.shareFailure(ctx, failure.Run, posted.Under())
}

// tellRepair closes an incident of warnings in silence: a later run without them does not undo what they said.
func (c *courier) tellRepair(ctx context.Context, incident mail.Incident, s subject) error {
	repair := layout.Repair{Incident: incident, News: *c.notice.News}
	repair.By, repair.URL = s.name()
	resolved := repair.News.Event == mail.Resolved
	if incident.Notify.Recovery && !incident.Warning && (resolved || incident.Posted != nil) {
		if _, err := c.post(ctx, c.newsParcel(incident, repair.Message())); err != nil {
			return err
		}
	}
	if !resolved {
		return nil
	}
	c.record(func(b *mail.Batch) {
		if incident.Posted != nil && !incident.Warning {
			b.Notices = append(b.Notices, mail.Notice{Edit: &mail.Edit{Of: *incident.Posted, Message: repair.Root(), Final: true}})
		}
		if known := c.incidents.find(incident.ID); known != nil {
			c.incidents.close(b, known)
		}
	})
	return nil
}
