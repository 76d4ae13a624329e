package runner

import (
	"cmp"

	"medallion-bot/internal/dag"
	"medallion-bot/internal/mail"
	"medallion-bot/internal/store"
)

// tellAside owes Slack what a task has to say, in the commit that records it. It goes where the run, or its back-fill, reports.
func (s *Step) tellAside(l *live, task int) {
	subject := cmp.Or(dag.BackfillID(l.Run.Backfill), dag.RunID(l.Run.ID))
	var report *mail.Notice
	for _, n := range store.Outbox.All(s.Tx, "") {
		if n.Subject == subject && n.News == nil {
			if report = &n; l.Run.Backfill == 0 { // a back-fill that was resumed has a later one
				break
			}
		}
	}
	if report == nil {
		return
	}
	aside := mail.Notice{Place: report.Place, Aside: &mail.Aside{Run: dag.RunID(l.Run.ID), Task: l.Run.Tasks[task].Name}}
	switch {
	case report.Unattended != nil:
		aside.Aside.Mention = report.Unattended.Mention
	case report.Posted != nil:
		aside.Place = report.Posted.Under()
		aside.Place.User = report.Place.User
	default:
		aside.Aside.Under = report.ID
	}
	s.Notify(aside)
}
