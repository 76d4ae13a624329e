package layout

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/slack-go/slack"

	"medallion-bot/internal/command"
	"medallion-bot/internal/mail"
	"medallion-bot/internal/report"
	"medallion-bot/internal/sqltext"
)

const listRoom = 8000

// Reply lays out the answer to a request.
func Reply(r report.Reply, now time.Time) mail.Message {
	var p page
	p.opening(r)
	actions, base := r.Actions, Press{}
	switch {
	case r.Outcome == report.Started:
		// The run's own message shows what comes of it.
	case r.Run != nil:
		p.run(r.Run, now)
		// A status shows the headline; the whole account is for `explain`.
		if r.Command != nil && r.Command.Verb == command.Explain {
			p.explanation(r.Run)
		} else if r.Run.Failure != nil {
			p.section(listing(Headline(r.Run), maxSentence))
		}
		if len(actions) == 0 {
			actions = r.Run.Actions
		}
	case r.Backfill != nil:
		p.backfill(r.Backfill)
		if r.Backfill.FailedRun != nil {
			p.explanation(r.Backfill.FailedRun)
		}
		if base.Round = round(r.Backfill); len(actions) == 0 {
			actions = r.Backfill.Actions
		}
	}
	p.details(r)

	switch {
	case r.Pending != nil && r.Outcome == report.Confirm:
		p.decision(r.Pending)
	case len(r.Missing) > 0 && r.Command != nil:
		p.buttons(button("Fill in…", Press{Command: r.Command, Incomplete: true}).WithStyle(slack.StylePrimary))
	default:
		p.actions(actions, base)
	}
	return p.message(cmp.Or(escape(r.Text, maxFallback), string(r.Outcome)))
}

// opening shows all of a command that waits for a yes, and first, since the end of a message may be cut.
func (p *page) opening(r report.Reply) {
	if r.Outcome != report.Confirm || r.Command == nil || strings.Contains(clip(r.Text, maxSection), r.Command.String()) {
		p.section(speech(r.Text, maxSection))
		return
	}
	p.section(speech(strings.Replace(r.Text, "`"+r.Command.String()+"`", "the command below", 1), maxSentence))
	for part := range slices.Chunk([]rune(r.Command.String()), maxSection/weight('&')-1) {
		p.section(listing(string(part), maxSection))
	}
}

func (p *page) explanation(r *report.Run) {
	if r.Failure != nil {
		p.headline(r)
	}
	p.sentences("Since the last good run", r.Differences, 1500)
	p.damage(r)
}

func (p *page) details(r report.Reply) {
	if r.Plan != nil {
		p.plan(r.Plan, r.Outcome == report.Answered)
	}
	if r.Job != nil {
		p.job(r.Job)
	}
	if r.Days != nil {
		p.calendar(r.Days.Days)
	}
	if r.Rows != nil {
		p.rows(r.Rows)
	}
	if r.Link != "" {
		p.section(link(r.Link, "Sign in to the run pages"))
	}
	p.list("", each(r.Runs, runLine), listRoom)
	p.list("", each(r.Jobs, jobLine), listRoom)
	p.list("", each(r.Audit, auditLine), listRoom)
	p.list("", each(r.Help, func(h report.HelpLine) string { return code(h.Usage, 200) + " " + prose(h.Summary, 200) }), listRoom)
}

func runLine(r report.Run) string {
	return dotted(runTitle(&r), prose(dotted(r.Day, r.Trigger.String()), 200), report.Moment(r.CreatedAt))
}

func auditLine(e report.AuditEntry) string {
	asked := e.Text
	if asked == "" && e.Command != nil {
		asked = e.Command.String()
	}
	result := dotted(string(e.Outcome), e.Reason)
	if e.Run != "" {
		kind := "run "
		if strings.HasPrefix(e.Run, "b") {
			kind = "back-fill "
		}
		result = dotted(result, strings.TrimSpace(kind+e.Run+" "+string(e.RunStatus)))
	}
	who := report.Trigger{Type: e.Via, By: e.By, ApprovedBy: e.ApprovedBy}
	return dotted(report.Moment(e.At), prose(who.String(), 200), code(cmp.Or(asked, "-"), 200), speech(oneLine(result), 300))
}

func (p *page) plan(plan *report.Plan, withSQL bool) {
	p.sentences("", plan.Notes, 1500)
	var lines []string
	for _, t := range plan.Tasks {
		bullet := "•"
		if t.Skipped {
			bullet = icon(report.Skipped)
		}
		lines = append(lines, bullet+" "+dotted("*"+prose(t.Name, maxName)+"*", after(t.DependsOn), prose(t.Detail, 200)))
		if withSQL && len(t.Statements) > 0 {
			lines = append(lines, listing(strings.Join(each(t.Statements, strings.TrimSpace), ";\n\n"), max(300, min(2500, listRoom/len(plan.Tasks)-200))))
		}
	}
	if withSQL {
		p.list("", lines, listRoom)
	} else {
		p.list("", lines, 1500)
	}
}

func after(parents []string) string {
	if len(parents) == 0 {
		return ""
	}
	return "after " + some(parents, 5)
}

func (p *page) rows(rows *report.Rows) {
	var table strings.Builder
	columns := tabwriter.NewWriter(&table, 0, 0, 2, ' ', 0)
	fmt.Fprintln(columns, strings.Join(each(rows.Columns, oneLine), "\t"))
	for _, row := range rows.Rows {
		fmt.Fprintln(columns, strings.Join(each(row, func(v sqltext.Value) string { return clip(oneLine(v.String()), 60) }), "\t"))
	}
	_ = columns.Flush() // a strings.Builder takes everything
	var lines []string
	for line := range strings.Lines(table.String()) {
		lines = append(lines, clip(strings.TrimRight(line, " \n"), 2000))
	}
	for _, text := range chunks(lines) {
		p.section(listing(text, maxSection))
	}
}

// Second tells someone who pressed a button that it had already been pressed.
func Second(r report.Reply) mail.Message {
	if strings.HasPrefix(r.Text, r.FirstBy+" ") {
		return Plain(r.Text)
	}
	return Plain(r.FirstBy + " was first, so nothing was done again. " + r.Text)
}
