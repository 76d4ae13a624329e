package layout

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"medallion-bot/internal/mail"
	"medallion-bot/internal/report"
)

const maxStatementLines = 8

// Failure is a failed run, and how to tell of it.
type Failure struct {
	Run *report.Run
	// Backfill is set when the run stopped one. Its next steps replace the run's.
	Backfill *report.Backfill
	Mention  []string // Slack ids to ping
	Again    bool     // the thread has seen this failure before
}

// Message leads with the rule's own words, and ends with what to do next.
func (f Failure) Message() mail.Message {
	var p page
	pings := strings.Join(each(f.Mention[:min(len(f.Mention), 50)], mention), " ")
	if f.Again {
		p.section("❌ " + dotted("*Failed again*", runName(f.Run), runOrigin(f.Run)))
		p.section(prose(Headline(f.Run), maxSentence))
	} else {
		p.headline(f.Run)
		p.section(strings.TrimSpace(runTitle(f.Run) + "\n" + runOrigin(f.Run) + "\n" + pings))
		p.damage(f.Run)
	}
	if f.Backfill != nil {
		p.actions(f.Backfill.Actions, Press{Round: round(f.Backfill)})
	} else {
		p.actions(f.Run.Actions, Press{})
	}
	return p.message(strings.TrimSpace(dotted(escape(Headline(f.Run), maxFallback), runFallback(f.Run)) + " " + pings))
}

// Headline is what went wrong in a run, as plain text.
func Headline(r *report.Run) string {
	if r.Failure == nil || strings.TrimSpace(r.Failure.Message) == "" {
		return "The run failed"
	}
	return strings.TrimSpace(r.Failure.Message)
}

func (p *page) headline(r *report.Run) {
	const room = 2000
	text := Headline(r)
	first, _, _ := strings.Cut(text, "\n")
	if whole := p.header(first); !whole || first != text {
		p.section(listing(text, room))
	}
	if r.Failure == nil {
		return
	}
	var more string
	if clip(text, room) != text {
		more = link(r.URL, "The run's page") + " and the API have the whole message."
	}
	p.context(dotted(prose(r.Failure.CodeLine(), maxSentence), more))
}

// damage is what a run that did not complete did and did not do.
func (p *page) damage(r *report.Run) {
	var skipped, others []string
	for i := range r.Tasks {
		switch t := &r.Tasks[i]; {
		case t.Status == report.Failed && r.Failure != nil && t.Name == r.Failure.Task:
			p.statements(t)
		case t.Status == report.Failed && t.Failure != nil:
			others = append(others, t.Name+": "+clip(oneLine(t.Failure.Message), 200))
		case t.SkipReason == "upstream_failed", t.SkipReason == "fail_fast":
			skipped = append(skipped, t.Name)
		}
	}
	p.sentences("Also failed", others, 800)
	if len(skipped) > 0 {
		p.section("*Skipped:* " + some(skipped, 12))
	}
	p.list("Tables", each(r.Tables, func(t report.Table) string { return "• " + code(t.Name, 200) + " " + prose(t.Text, 300) }), 1400)
	if r.Failure != nil && r.Failure.Advice != "" {
		p.section("*Next:* " + speech(r.Failure.Advice, 1000))
	}
}

// some names the first few, and counts the rest.
func some(names []string, few int) string {
	text := prose(strings.Join(names[:min(len(names), few)], ", "), maxSentence)
	if len(names) > few {
		text += fmt.Sprintf(" and %d more", len(names)-few)
	}
	return text
}

// statements shows the one that failed, with its neighbours.
func (p *page) statements(t *report.Task) {
	failed := max(0, slices.IndexFunc(t.Statements, func(s report.Statement) bool { return s.Status == report.Failed }))
	from := max(0, min(failed-maxStatementLines+2, len(t.Statements)-maxStatementLines))
	to := min(len(t.Statements), from+maxStatementLines)
	var lines []string
	for i := from; i < to; i++ {
		s := t.Statements[i]
		var took string
		if s.DurationMS != nil {
			took = report.Duration(time.Duration(*s.DurationMS) * time.Millisecond)
		}
		sql := code(s.SQL, 110)
		if i == failed {
			sql = code(s.SQL, 500)
		}
		lines = append(lines, fmt.Sprintf("%s %d. %s", icon(s.Status), i+1, dotted(sql, prose(dotted(took, s.Detail), 100))))
	}
	title := "Statements of " + prose(t.Name, maxName)
	if len(lines) < len(t.Statements) {
		title += fmt.Sprintf(" (%d to %d of %d)", from+1, to, len(t.Statements))
	}
	p.list(title, lines, maxSection)
}

// Repair is a success that repaired an incident, wholly or for some of its days.
type Repair struct {
	Incident mail.Incident
	News     mail.News
	By, URL  string // "run 44", and its page
}

// Root replaces the first message of a resolved incident.
func (r Repair) Root() mail.Message {
	var p page
	p.section("✅ " + dotted("*Resolved* by "+link(r.URL, r.By), "*"+prose(r.Incident.Job, maxName)+"*"))
	p.context(dotted("Run "+r.Incident.Run+" had failed", prose(r.Incident.Task, maxName), prose(r.Incident.Headline, maxSentence)))
	return p.message(escape(fmt.Sprintf("Resolved by %s · %s: %s", r.By, r.Incident.Job, r.Incident.Headline), maxFallback))
}

// Message tells the incident's thread.
func (r Repair) Message() mail.Message {
	var p page
	job, days := prose(r.Incident.Job, maxName), cmp.Or(some(r.News.Repaired, 10), "it")
	if r.News.Event == mail.Resolved {
		p.section(fmt.Sprintf("✅ *Resolved* · *%s* · %s repaired %s.", job, link(r.URL, r.By), days))
		return p.message(fmt.Sprintf("Resolved: %s of %s repaired %s.", r.By, job, days))
	}
	p.section(fmt.Sprintf("🟡 *%s* · %s repaired %s. Still failed: %s.", job, link(r.URL, r.By), days, some(r.News.Failing, 10)))
	return p.message(fmt.Sprintf("%s: %s repaired %s.", job, r.By, days))
}
