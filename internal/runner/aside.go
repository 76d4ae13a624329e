package runner

import (
	"cmp"
	"unicode/utf8"

	"medallion-bot/internal/dag"
	"medallion-bot/internal/mail"
	"medallion-bot/internal/sqltext"
	"medallion-bot/internal/store"
	"medallion-bot/internal/words"
)

// tellAside owes Slack what a task has to say, in the commit that records it. It goes where the run, or its back-fill, reports.
func (s *Step) tellAside(l *live, i int) {
	if l.Run.Round {
		s.TellRound(l.Run.Job)
	}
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
	aside := mail.Notice{Place: report.Place, Aside: &mail.Aside{Run: dag.RunID(l.Run.ID), Task: l.Run.Tasks[i].Name}}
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

// longestCell is the most characters kept of a value in a post.
const longestCell = 500

// publishable takes the bot's secrets out of a post. Only then does it cut long values, or part of a secret could be left.
func (r *Runner) publishable(found *dag.Post) *dag.Post {
	if found == nil {
		return nil
	}
	clean := func(text string) string {
		if text = r.Config.Redact(text); utf8.RuneCountInString(text) > longestCell {
			return words.Clip(text, longestCell)
		}
		return text
	}
	post := *found
	post.Columns, post.Rows = words.Each(post.Columns, clean), append([][]sqltext.Value{}, post.Rows...)
	cleanRows(post.Rows, clean)
	return &post
}
