package outbox

import (
	"cmp"
	"context"

	"medallion-bot/internal/chat/layout"
	"medallion-bot/internal/chat/mailbox"
	"medallion-bot/internal/chat/slackapi"
	"medallion-bot/internal/mail"
	"medallion-bot/internal/report"
)

// rememberThread notes where a run's message stands, for the asides that were filed before that was known.
func (f *follower) rememberThread() {
	if place := f.thread(); f.notice.Posted.TS != "" && place != f.notice.Place {
		remember(&f.threads, f.notice.ID, place)
	}
}

// readAside returns nil for a task that history no longer holds.
func (snd *sender) readAside(ctx context.Context) (*report.Run, *report.Task) {
	run := snd.read(ctx, snd.notice.Aside.Run).run
	return run, run.Task(snd.notice.Aside.Task)
}

// saveAside commits the notice as it is now, before anything is done that rests on it.
func (snd *sender) saveAside(ctx context.Context) {
	snd.retryStore(ctx, func() error { return mailbox.Of(snd.d).Save(ctx, mail.Batch{Notices: []mail.Notice{snd.notice}}) })
}

func (snd *sender) postAside(ctx context.Context) error {
	aside := snd.notice.Aside
	run, task := snd.readAside(ctx)
	if task == nil || snd.notice.Posted != nil {
		return ctx.Err()
	}
	if thread, moved := snd.threads.Load(aside.Under); moved {
		snd.notice.Place = thread.(mail.Place)
		snd.saveAside(ctx)
	}
	var posted mail.Posted
	var err error
	switch p := snd.outgoing("aside", snd.notice.Place, mail.Message{}); {
	case task.Post != nil:
		p.render = func() mail.Message { return layout.Notice(run.Posted(task)) }
		posted, err = snd.post(ctx, p)
	case task.Status == report.Waiting:
		p.render = func() mail.Message { return layout.Notice(run.Question(task), aside.Mention...) }
		posted, err = snd.post(ctx, p)
	case snd.recovered: // nobody need be asked any more, but a question that was posted must lose its buttons
		posted, _ = snd.search(ctx, p, p.place)
	}
	if err != nil || posted.TS == "" {
		return cmp.Or(err, ctx.Err())
	}
	if posted.Thread == "" {
		snd.bind(ctx, posted, aside.Run)
	}
	snd.notice.Posted = &posted
	snd.saveAside(ctx)
	return nil
}

// followAside shares a post's chart, or replaces a question's buttons with what came of it, however that was decided.
func (snd *sender) followAside(ctx context.Context) error {
	if snd.notice.Posted == nil {
		return nil
	}
	changed, stop := snd.d.Watch(snd.notice.Aside.Run)
	defer stop()
	for {
		switch run, task := snd.readAside(ctx); {
		case task != nil && task.Post != nil && task.Post.Chart != "":
			return snd.shareChart(ctx, task.Post)
		case task == nil || task.Approval == nil:
			return ctx.Err()
		case task.Status != report.Waiting:
			return snd.replace(ctx, mail.Edit{Of: *snd.notice.Posted, Message: layout.Notice(run.Question(task))})
		}
		select {
		case <-changed:
			slackapi.Sleep(ctx, editEvery) // the run's other tasks may change it very often
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}
