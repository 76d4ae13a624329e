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
	return o.sharePicture(ctx, r, place)
}

// sharePicture fails only when ctx ends.
func (o *Outbox) sharePicture(ctx context.Context, r *report.Run, place mail.Place) error {
	if r == nil {
		return ctx.Err()
	}
	tries, cancel := context.WithTimeout(ctx, pictureWithin)
	defer cancel()
	err := o.upload(tries, r, place)
	if err == nil {
		return nil
	}
	if ctx.Err() == nil {
		o.log.Warn("a timeline picture did not reach Slack", "run", r.ID, "error", err)
	}
	return ctx.Err()
}

func (o *Outbox) upload(ctx context.Context, r *report.Run, place mail.Place) error {
	// A few at a time, so that a burst of failures does not hold all its pictures in memory.
	if err := o.drawing.Acquire(ctx, 1); err != nil {
		return err
	}
	defer o.drawing.Release(1)
	name := "run-" + r.ID + ".png"
	png, altText, err := picture.Timeline(r)
	if err != nil {
		return err
	}
	var file *slack.GetUploadURLExternalResponse
	if err := o.api.Retry(ctx, slackapi.Call{Method: slackapi.BeginUpload}, func() (err error) {
		file, err = o.api.GetUploadURLExternalContext(ctx, slack.GetUploadURLExternalParameters{FileName: name, FileSize: len(png), AltTxt: layout.AltText(altText)})
		if err != nil {
			return err
		}
		return o.api.UploadToURL(ctx, slack.UploadToURLParameters{UploadURL: file.UploadURL, Filename: name, Reader: bytes.NewReader(png)})
	}); err != nil {
		return err
	}
	// Slack completes an upload only once, so a repeat after a lost reply shares nothing twice.
	return o.api.Retry(ctx, slackapi.Call{Method: "files.completeUploadExternal"}, func() error {
		_, err := o.api.CompleteUploadExternalContext(ctx, slack.CompleteUploadExternalParameters{
			Files: []slack.FileSummary{{ID: file.FileID, Title: "Timeline of run " + r.ID}}, Channel: place.Channel, ThreadTimestamp: place.Thread,
		})
		return err
	})
}
