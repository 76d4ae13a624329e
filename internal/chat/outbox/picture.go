package outbox

import (
	"bytes"
	"context"
	"time"

	"github.com/slack-go/slack"

	"medallion-bot/internal/chat/layout"
	"medallion-bot/internal/chat/slackapi"
	"medallion-bot/internal/mail"
	"medallion-bot/internal/report"
	"medallion-bot/internal/report/picture"
)

// pictureWithin bounds the tries for a picture, which adds nothing that the messages before it do not say.
const pictureWithin = 2 * time.Minute

func (o *Outbox) shareFailure(ctx context.Context, r *report.Run, place mail.Place) error {
	if len(r.Tasks) < 2 {
		return nil
	}
	return o.sharePicture(ctx, report.Reply{Run: r}, place)
}

// sharePicture shares the picture of a reply, if it has one.
func (o *Outbox) sharePicture(ctx context.Context, of report.Reply, place mail.Place) error {
	drawing := picture.Of(of)
	if drawing == nil {
		return ctx.Err()
	}
	run, _ := of.Subject()
	return o.share(ctx, run, drawing.Title, place, func(ctx context.Context) (string, error) { return o.upload(ctx, drawing.File, drawing.Draw) })
}

// shareChart records the upload before it shares it, so that a restart shares no second one.
func (snd *sender) shareChart(ctx context.Context, post *report.Post) error {
	aside := snd.notice.Aside
	return snd.share(ctx, aside.Run, post.Title, snd.notice.Posted.Under(), func(ctx context.Context) (_ string, err error) {
		if aside.File == "" {
			if aside.File, err = snd.upload(ctx, aside.Task+".png", func() ([]byte, string, error) { return picture.Chart(post) }); err == nil {
				snd.saveAside(ctx)
			}
		}
		return aside.File, err
	})
}

// share shows the file that upload gives, and fails only when ctx ends. It is safe to repeat, since Slack completes an upload only once.
func (o *Outbox) share(ctx context.Context, run, title string, place mail.Place, upload func(context.Context) (string, error)) error {
	tries, cancel := context.WithTimeout(ctx, pictureWithin)
	defer cancel()
	id, err := upload(tries)
	if err == nil {
		err = o.api.Retry(tries, slackapi.Call{Method: "files.completeUploadExternal"}, func() error {
			_, err := o.api.CompleteUploadExternalContext(tries, slack.CompleteUploadExternalParameters{
				Files: []slack.FileSummary{{ID: id, Title: layout.AltText(title)}}, Channel: place.Channel, ThreadTimestamp: place.Thread,
			})
			return err
		})
	}
	if err == nil {
		return nil
	}
	if ctx.Err() == nil {
		o.log.Warn("a picture did not reach Slack", "run", run, "error", err)
	}
	return ctx.Err()
}

// upload returns the id of a file that nobody sees yet.
func (o *Outbox) upload(ctx context.Context, name string, draw func() (png []byte, altText string, err error)) (id string, err error) {
	// A few at a time, so that a burst of failures does not hold all its pictures in memory.
	if err := o.drawing.Acquire(ctx, 1); err != nil {
		return "", err
	}
	defer o.drawing.Release(1)
	png, altText, err := draw()
	if err != nil {
		return "", err
	}
	err = o.api.Retry(ctx, slackapi.Call{Method: slackapi.BeginUpload}, func() error {
		file, err := o.api.GetUploadURLExternalContext(ctx,
			slack.GetUploadURLExternalParameters{FileName: name, FileSize: len(png), AltTxt: layout.AltText(altText)})
		if err != nil {
			return err
		}
		id = file.FileID
		return o.api.UploadToURL(ctx, slack.UploadToURLParameters{UploadURL: file.UploadURL, Filename: name, Reader: bytes.NewReader(png)})
	})
	return id, err
}
