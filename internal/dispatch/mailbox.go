package dispatch

import (
	"context"
	"html"
	"slices"
	"time"

	"medallion-bot/internal/fault"
	"medallion-bot/internal/mail"
	"medallion-bot/internal/report"
	"medallion-bot/internal/runner"
	"medallion-bot/internal/store"
)

// The mailbox is how chat keeps its records. Each write shares the runner's next commit.

// Receive puts a letter in the inbox, unless a copy of it came before. When it returns nil, the letter may be acknowledged.
func (d *Dispatcher) Receive(ctx context.Context, letter mail.Letter) error {
	words := []string{letter.Text, html.UnescapeString(letter.Text)} // Slack escapes & < and >
	if letter.Command != nil {
		for _, value := range letter.Command.Parameters {
			words = append(words, value.Raw)
		}
	}
	if slices.ContainsFunc(words, d.config.HoldsSecret) {
		letter.Text, letter.Command, letter.HeldSecret = d.config.Redact(html.UnescapeString(d.config.Redact(letter.Text))), nil, true
	}
	return d.runner.Do(ctx, func(s *runner.Step) error {
		s.AddLetter(letter, s.Now)
		return nil
	})
}

// RefuseSecret answers and audits a letter that held a secret. What is left of it is not what was asked, so it must not run.
func (d *Dispatcher) RefuseSecret(ctx context.Context, r Request) report.Reply {
	return d.exchange(ctx, r, func(context.Context, *exchange) (report.Reply, error) {
		return report.Reply{}, fault.New(fault.Invalid, "That holds one of the bot's own secrets, so I did nothing. Slack has now seen it: delete the message and change the secret.")
	})
}

// LettersAfter returns the unanswered letters that came after the one with the given id, oldest first.
func (d *Dispatcher) LettersAfter(id string) ([]mail.Letter, error) {
	return recordsAfter(d.store, store.Inbox, id)
}

// NoticesAfter returns the undelivered notices that were added after the one with the given id, oldest first.
func (d *Dispatcher) NoticesAfter(id string) ([]mail.Notice, error) {
	return recordsAfter(d.store, store.Outbox, id)
}

// Incidents returns every incident, by job and oldest first.
func (d *Dispatcher) Incidents() ([]mail.Incident, error) {
	return recordsAfter(d.store, store.Incidents, "")
}

func recordsAfter[T any](s *store.Store, table store.Table[T], key string) (records []T, err error) {
	err = s.View(func(tx *store.Tx) error {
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

// SaveMail commits a batch. What it both puts and removes is removed.
func (d *Dispatcher) SaveMail(ctx context.Context, b mail.Batch) error {
	return d.runner.Do(ctx, func(s *runner.Step) error {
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

// ForgetLetters drops the keys of letters that came before cutoff, of which Slack sends no more copies.
func (d *Dispatcher) ForgetLetters(ctx context.Context, cutoff time.Time) error {
	var removals []store.Removal
	if err := d.store.View(func(tx *store.Tx) error {
		removals = store.LetterKeys.Older(tx, cutoff, func(at time.Time) time.Time { return at })
		return nil
	}); err != nil {
		return err
	}
	for some := range slices.Chunk(removals, 1000) {
		if err := d.runner.Do(ctx, func(s *runner.Step) error {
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
