package layout

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/slack-go/slack"

	"medallion-bot/internal/mail"
	"medallion-bot/internal/report"
	"medallion-bot/internal/view"
	"medallion-bot/internal/words"
)

// Reply lays out the answer to a request.
func Reply(r report.Reply, now time.Time) mail.Message {
	p := page{now: now}
	p.opening(r)
	r.View(view.Small).Draw(&p)
	// A question's own buttons replace any others.
	switch {
	case r.Pending != nil && r.Outcome == report.Confirm:
		p.decision(r.Pending)
	case len(r.Missing) > 0 && r.Command != nil:
		p.foot = buttonRow(button("Fill in…", Press{Command: r.Command, Incomplete: true}).WithStyle(slack.StylePrimary))
	}
	return p.message(cmp.Or(escape(r.Text, maxFallback), string(r.Outcome)))
}

// opening shows all of a command that waits for a yes, and first, since the end of a message may be cut.
func (p *page) opening(r report.Reply) {
	if r.Outcome != report.Confirm || r.Command == nil || strings.Contains(clip(r.Text, maxSection), r.Command.String()) {
		p.section(sentence(r.Text, maxSection))
		return
	}
	p.section(sentence(strings.Replace(r.Text, "`"+r.Command.String()+"`", "the command below", 1), 600))
	for part := range slices.Chunk([]rune(r.Command.String()), maxSection/weight('&')-1) {
		p.section(codeBlock(string(part), maxSection))
	}
}

// Live is the one message that follows a run or back-fill from its start to its end. intro is the reply that started it.
func Live(v view.View, intro string, now time.Time) mail.Message {
	heading := view.First[view.Heading](v)
	p := page{now: now, live: heading.State.Live()}
	v.Progress().Draw(&p)
	// The intro says such things as what the run is queued behind, which are stale by its end.
	p.footnote(words.If(p.live, sentence(intro, maxSentence)))
	if heading.State != view.Failed { // a failure has its own message, with the buttons
		p.Actions(view.First[view.Actions](v))
	}
	return p.message(escape(heading.String(), maxFallback))
}

// AlreadyPressed tells someone who pressed a button that it had already been pressed.
func AlreadyPressed(r report.Reply) mail.Message {
	if strings.HasPrefix(r.Text, r.FirstBy+" ") {
		return Plain(r.Text)
	}
	return Plain(r.FirstBy + " was first, so nothing was done again. " + r.Text)
}
