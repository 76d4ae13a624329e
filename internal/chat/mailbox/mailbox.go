// Package mailbox keeps Slack's inbox, outbox and incidents. It is the only part of chat that knows the store.
package mailbox

import (
	"context"
	"html"
	"slices"
	"time"

	"medallion-bot/internal/dag"
	"medallion-bot/internal/dispatch"
	"medallion-bot/internal/mail"
	"medallion-bot/internal/store"
)

// Box is the records in one bot's store. Each write shares the runner's next commit.
type Box struct{ d *dispatch.Dispatcher }

// Of returns the records that are kept behind a gate.
func Of(d *dispatch.Dispatcher) Box { return Box{d} }

// Receive puts a message in the inbox, unless a copy of it came before. When it returns nil, the message may be acknowledged.
func (box Box) Receive(ctx context.Context, message mail.Incoming) error {
	words := []string{message.Text, html.UnescapeString(message.Text)} // Slack escapes & < and >
	if message.Command != nil {
		for _, value := range message.Command.Parameters {
			words = append(words, value.Raw)
		}
	}
	if slices.ContainsFunc(words, box.d.Config().HoldsSecret) {
		message.Text, message.Command, message.HeldSecret = box.d.Config().Redact(html.UnescapeString(box.d.Config().Redact(message.Text))), nil, true
	}
	return box.d.Commit(ctx, func(s dispatch.Commit) error {
		s.AddIncoming(message, s.Now)
		return nil
	})
}

// InboxAfter returns the unanswered messages that came after the one with the given id, oldest first.
func (box Box) InboxAfter(id string) ([]mail.Incoming, error) {
	return recordsAfter(box, store.Inbox, id)
}

// NoticesAfter returns the undelivered notices that were added after the one with the given id, oldest first.
func (box Box) NoticesAfter(id string) ([]mail.Notice, error) {
	return recordsAfter(box, store.Outbox, id)
}

// Incidents returns every incident, by job and oldest first.
func (box Box) Incidents() ([]mail.Incident, error) {
	return recordsAfter(box, store.Incidents, "")
}

func recordsAfter[T any](box Box, table store.Table[T], key string) (records []T, err error) {
	err = box.d.View(func(tx *store.Tx) error {
		for _, record := range table.From(tx, "", key+"\x00") {
			records = append(records, record)
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	return records, nil
}

// Save commits a batch. What it both puts and removes is removed.
func (box Box) Save(ctx context.Context, b mail.Batch) error {
	return box.d.Commit(ctx, func(s dispatch.Commit) error {
		for _, notice := range b.Notices {
			if notice.ID == "" {
				s.Notify(notice)
			} else {
				store.Outbox.Put(s.Tx, notice.ID, notice)
			}
		}
		for _, incident := range b.Incidents {
			store.Incidents.Put(s.Tx, incident.ID, incident)
		}
		for _, id := range b.Answered {
			store.Inbox.Delete(s.Tx, id)
		}
		for _, id := range b.Delivered {
			store.Outbox.Delete(s.Tx, id)
		}
		for _, id := range b.Closed {
			store.Incidents.Delete(s.Tx, id)
		}
		return nil
	})
}

// FailedRuns returns a job's newest failed runs, without their tasks.
func (box Box) FailedRuns(job string, most int) (runs []*dag.Run, err error) {
	err = box.d.View(func(tx *store.Tx) error {
		for run := range tx.Headers(store.Filter{Job: job, Status: dag.Failed}, 0) {
			if runs = append(runs, run); len(runs) == most {
				break
			}
		}
		return nil
	})
	return runs, err
}

// Muted reports whether a job's alerts are held back now.
func (box Box) Muted(job string) (muted bool, err error) {
	err = box.d.View(func(tx *store.Tx) error { muted = !tx.MutedUntil(job, time.Now()).IsZero(); return nil })
	return muted, err
}
