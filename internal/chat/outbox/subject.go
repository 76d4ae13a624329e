package outbox

import (
	"slices"
	"time"

	"medallion-bot/internal/chat/layout"
	"medallion-bot/internal/chat/people"
	"medallion-bot/internal/fault"
	"medallion-bot/internal/mail"
	"medallion-bot/internal/report"
	"medallion-bot/internal/sqltext"
	"medallion-bot/internal/view"
)

// subject is a run or a back-fill, as a channel may see it. It has only its id once history no longer holds it.
type subject struct {
	id       string
	run      *report.Run
	backfill *report.Backfill

	// These are of whichever it is.
	job, url   string
	status     report.Status
	finishedAt time.Time
	slice      sqltext.Values // its parameters apart from its day
	next       view.Actions

	warned []*report.Run // set by withWarnings
	muted  bool          // its job is; set by recordEndings
}

func (o *Outbox) subject(id string) (subject, error) {
	read, err := o.d.Subject(people.Channel, id)
	if r := read.Run; r != nil {
		return subject{id: id, run: r, job: r.Job, url: r.URL, status: r.Status, finishedAt: r.FinishedAt, slice: r.Slice, next: r.Next()}, err
	}
	if b := read.Backfill; b != nil {
		return subject{id: id, backfill: b, job: b.Job, url: b.URL, status: b.Status, finishedAt: b.FinishedAt, slice: b.Parameters, next: b.Next()}, err
	}
	if fault.From(err).Code == fault.NotFound {
		err = nil
	}
	return subject{id: id}, err
}

func (s subject) ended() bool     { return s.status == "" || s.status.Ended() }
func (s subject) completed() bool { return s.status == report.Completed }

// name is "run 42" or "back-fill b7".
func (s subject) name() string { return report.RunLink(s.id).Text }

func (s subject) link() view.Span { return view.Span{Text: s.name(), URL: s.url} }

// failed is the run that failed, or nil if the subject did not.
func (s subject) failed() *report.Run {
	switch {
	case s.status != report.Failed:
		return nil
	case s.backfill != nil:
		return s.backfill.FailedRun
	}
	return s.run
}

// failure tells whoever asked for the subject that it failed.
func (s subject) failure() mail.Message {
	return layout.Notice(s.failed().FailureNotice(s.next, false))
}

// unattendedFailure is failure for a subject that nobody asked for in Slack, so it also offers a mute.
func (s subject) unattendedFailure(again bool, pinged []string) mail.Message {
	s.next.Buttons = append(slices.Clip(s.next.Buttons), s.failed().Mute())
	return layout.Notice(s.failed().FailureNotice(s.next, again), pinged...)
}

func (s subject) message(intro string) mail.Message {
	switch {
	case s.run != nil:
		return layout.Live(s.run.View(view.Small), intro, time.Now())
	case s.backfill != nil:
		return layout.Live(s.backfill.View(view.Small), intro, time.Now())
	}
	return layout.Plain("The history no longer holds " + s.name() + ".")
}
