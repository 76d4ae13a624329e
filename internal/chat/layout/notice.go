package layout

import (
	"strings"

	"medallion-bot/internal/mail"
	"medallion-bot/internal/report"
	"medallion-bot/internal/view"
	"medallion-bot/internal/words"
)

// Notice lays out news. It pings the given Slack ids under its heading, or else at its end.
func Notice(n report.Notice, pinged ...string) mail.Message {
	pings := strings.Join(words.Each(pinged[:min(len(pinged), maxMentions)], mention), " ")
	p := page{live: view.First[view.Heading](n.View).State.Live(), pings: pings}
	n.View.Draw(&p)
	p.ping()
	return p.message(words.Sentences(escape(n.Gist, maxFallback), pings))
}

func (p *page) ping() {
	p.section(p.pings)
	p.pings = ""
}

// Watched tells a user that what they watched has ended. The reply has neither run nor back-fill once history no longer holds it.
func Watched(user, name string, ended report.Reply) mail.Message {
	var p page
	v := ended.View(view.Small)
	heading := view.First[view.Heading](v)
	p.section(mention(user) + ", " + name + " has ended.")
	view.View{heading}.Draw(&p)
	if ended.Run != nil {
		ended.Run.Cause().Draw(&p)
	}
	p.Actions(view.First[view.Actions](v))
	return p.message(words.Dotted(mention(user)+", "+name+" has ended", words.If(len(v) > 0, escape(heading.String(), maxFallback))))
}
