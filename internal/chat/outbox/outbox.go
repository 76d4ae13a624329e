// Package outbox delivers the bot's messages to Slack: once, within its limits, and whatever becomes of Slack meanwhile.
//
// Each notice has a goroutine, which waits its turn at Slack's rate limits and only then renders, so changes merge.
// One loop reads new notices and writes all bookkeeping in batches. A crash may lose the last batch; what was then
// already posted is found again by the id in its metadata.
package outbox

import (
	"cmp"
	"context"
	"log/slog"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"

	"medallion-bot/internal/chat/mailbox"
	"medallion-bot/internal/chat/slackapi"
	"medallion-bot/internal/dispatch"
	"medallion-bot/internal/fault"
	"medallion-bot/internal/mail"
	"medallion-bot/internal/serial"
)

const (
	tidyEvery = time.Hour
	// giveUpAfter is how long a notice waits when every channel that it could go to refuses it. An outage has no limit.
	giveUpAfter = 7 * 24 * time.Hour
)

// Outbox is safe for concurrent use.
type Outbox struct {
	d              *dispatch.Dispatcher
	api            *slackapi.Client
	log            *slog.Logger
	defaultChannel string

	wake       serial.Signal
	senders    sync.WaitGroup
	turns      serial.Queues
	cursor     string // the last notice read
	responders responders
	finals     sync.Map // the messages that have had their final edit
	threads    sync.Map // by notice id, the place under a run's message that began a thread
	prompts    sync.Map // the confirmations and failures that still have buttons, each as it would read without them
	drawing    *semaphore.Weighted

	mu          sync.Mutex
	awaitingEnd map[string][]mail.Notice // by subject
	ended       []string                 // subjects, in the order they ended
	unsaved     mail.Batch
	incidents   incidents
}

// New sends nothing.
func New(d *dispatch.Dispatcher, api *slackapi.Client, defaultChannel string, log *slog.Logger) *Outbox {
	return &Outbox{
		d: d, api: api, log: log, defaultChannel: defaultChannel, wake: serial.NewSignal(), drawing: semaphore.NewWeighted(4),
		awaitingEnd: map[string][]mail.Notice{}, responders: responders{urls: map[mail.Place][]string{}},
	}
}

// Run delivers until ctx ends. What is undelivered by then waits for the next start.
func (o *Outbox) Run(ctx context.Context) {
	defer o.d.Subscribe(o.changed)()
	o.retryStore(ctx, func() error { return o.recover(ctx) })
	tidy := time.NewTicker(tidyEvery)
	defer tidy.Stop()
	for ctx.Err() == nil {
		o.retryStore(ctx, func() error { return o.step(ctx) })
		select {
		case <-o.wake:
		case <-tidy.C:
			o.record(func(b *mail.Batch) { o.incidents.forget(b, time.Now()) })
		case <-ctx.Done():
		}
	}
	o.turns.Wait()
	o.senders.Wait()
	if err := o.save(context.WithoutCancel(ctx)); err != nil {
		o.log.Debug("the outbox stopped with deliveries unrecorded; the next start finds them in Slack", "error", err)
	}
}

// retryStore repeats work on the store until it succeeds or ctx ends.
func (o *Outbox) retryStore(ctx context.Context, work func() error) {
	var backoff slackapi.Backoff
	for err := work(); err != nil && backoff.Wait(ctx); err = work() {
		o.log.Error("the outbox cannot use the store", "error", err)
	}
}

// changed leaves progress to the followers, which Watch their own subjects.
func (o *Outbox) changed(c dispatch.Change) {
	switch {
	case c.ID == "":
		o.wake.Raise()
	case c.Ended:
		o.mu.Lock()
		defer o.mu.Unlock()
		if o.awaitingEnd[c.ID] != nil {
			o.ended = append(o.ended, c.ID)
			o.wake.Raise()
		}
	}
}

func (o *Outbox) recover(ctx context.Context) error {
	stored, err := mailbox.Of(o.d).Incidents()
	if err != nil {
		return err
	}
	var upgraded []*mail.Incident
	for i := range stored {
		if incident := &stored[i]; incident.Slices == nil && len(incident.Days) > 0 {
			if err := o.upgrade(incident); err != nil {
				return err
			}
			upgraded = append(upgraded, incident)
		}
	}
	o.record(func(b *mail.Batch) {
		for _, incident := range upgraded {
			saveIncident(b, incident)
		}
		o.incidents = newIncidents(stored)
		o.incidents.forget(b, time.Now())
	})
	return o.read(ctx, true)
}

func (o *Outbox) step(ctx context.Context) error {
	if err := o.read(ctx, false); err != nil {
		return err
	}
	if err := o.recordEndings(); err != nil {
		return err
	}
	return o.save(ctx)
}

// read takes on the notices that were added since the last call. recovered ones may be posted already.
func (o *Outbox) read(ctx context.Context, recovered bool) error {
	notices, err := mailbox.Of(o.d).NoticesAfter(o.cursor)
	for _, n := range notices {
		o.cursor = n.ID
		n.Place.Channel = cmp.Or(n.Place.Channel, o.defaultChannel)
		if n.Subject != "" && n.News == nil {
			// It may have ended before it was known here, so it is looked at once in any case.
			o.mu.Lock()
			o.awaitingEnd[n.Subject] = append(o.awaitingEnd[n.Subject], n)
			o.ended = append(o.ended, n.Subject)
			o.mu.Unlock()
			if n.Unattended != nil {
				continue
			}
		}
		(&sender{Outbox: o, notice: n, recovered: recovered}).start(ctx)
	}
	return err
}

// recordEndings turns the runs and back-fills that have ended into incidents and news.
func (o *Outbox) recordEndings() error {
	o.mu.Lock()
	ids := slices.Clone(o.ended)
	o.mu.Unlock()
	var endings []subject
	for _, id := range ids {
		s := subject{id: id} // one that cannot be read counts as gone, or it would be tried for ever
		var err error
		fault.Contain(o.log, "reading "+id+" for Slack", func() {
			if s, err = o.subject(id); err == nil {
				s, err = o.withWarnings(s)
			}
			if err == nil {
				s.muted, err = mailbox.Of(o.d).Muted(s.job)
			}
		})
		if err != nil {
			return err
		}
		if s.ended() {
			endings = append(endings, s)
		}
	}
	slices.SortStableFunc(endings, func(a, b subject) int { return a.finishedAt.Compare(b.finishedAt) })

	o.mu.Lock()
	defer o.mu.Unlock()
	o.ended = o.ended[len(ids):]
	for _, s := range endings {
		for _, n := range o.awaitingEnd[s.id] {
			fault.Contain(o.log, "weighing the end of "+s.id, func() { o.incidents.recordEnding(&o.unsaved, n, s, o.d.Jobs()) })
			if n.Unattended != nil {
				o.unsaved.Delivered = append(o.unsaved.Delivered, n.ID)
			}
		}
		delete(o.awaitingEnd, s.id)
	}
	return nil
}

// record adds to the next batch.
func (o *Outbox) record(change func(*mail.Batch)) {
	defer o.wake.Raise()
	o.mu.Lock()
	defer o.mu.Unlock()
	change(&o.unsaved)
}

func (o *Outbox) save(ctx context.Context) error {
	o.mu.Lock()
	batch := o.unsaved
	o.unsaved = mail.Batch{}
	o.mu.Unlock()
	if batch.Empty() {
		return nil
	}
	err := mailbox.Of(o.d).Save(ctx, batch)
	if err != nil {
		o.record(func(later *mail.Batch) { *later = batch.Then(*later) })
	}
	return err
}
