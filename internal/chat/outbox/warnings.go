package outbox

import (
	"context"
	"slices"
	"strings"

	"medallion-bot/internal/chat/layout"
	"medallion-bot/internal/mail"
	"medallion-bot/internal/report"
	"medallion-bot/internal/words"
)

// mostWarnedRuns bounds how many of a back-fill's runs are quoted.
const mostWarnedRuns = 10

// withWarnings adds to a subject that completed its runs that gave warnings.
func (o *Outbox) withWarnings(s subject) (subject, error) {
	if !s.completed() {
		return s, nil
	}
	if s.run != nil {
		if s.run.Warnings > 0 {
			s.warned = []*report.Run{s.run}
		}
		return s, nil
	}
	ids := []string{s.backfill.OpeningRun, s.backfill.ClosingRun}
	for _, day := range s.backfill.Days {
		ids = append(ids, day.Run)
	}
	for _, id := range ids {
		if id == "" || len(s.warned) == mostWarnedRuns {
			continue
		}
		part, err := o.subject(id)
		if err != nil {
			return s, err
		}
		if part.run != nil && part.run.Warnings > 0 {
			s.warned = append(s.warned, part.run)
		}
	}
	return s, nil
}

// warningSignature is the same for two subjects whose warnings differ only in counts, dates and ids.
func warningSignature(runs []*report.Run) string {
	var kinds []string
	for _, r := range runs {
		for _, t := range r.Tasks {
			for _, warning := range t.Warnings {
				kinds = append(kinds, t.Name+" "+words.WithoutFigures(warning))
			}
		}
	}
	slices.Sort(kinds)
	return strings.Join(slices.Compact(kinds), "\n")
}

// warn folds a subject's warnings into the incident of those like them.
func (all incidents) warn(b *mail.Batch, n mail.Notice, s subject) {
	incident, event := all.open(b, n, mail.Incident{Job: s.job, Warning: true, Signature: warningSignature(s.warned), Run: s.id})
	addSlice(incident, "", s.slice, s.finishedAt)
	alert(b, s, incident, event)
	saveIncident(b, incident)
}

func (snd *sender) tellWarnings(ctx context.Context, incident mail.Incident, s subject) error {
	snd.retryStore(ctx, func() (err error) {
		s, err = snd.withWarnings(s)
		return err
	})
	if len(s.warned) == 0 {
		return ctx.Err()
	}
	again, pinged := snd.repeats(&incident)
	_, err := snd.postNews(ctx, incident, layout.Notice(report.WarningNotice(s.warned, s.link(), again), pinged...))
	return err
}
