package screen

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"medallion-bot/internal/report"
)

// Reply prints a reply: its text, what it carries, and what to type next.
func (s *Screen) Reply(r report.Reply) {
	s.print(blocks(paragraph("", plain, r.Text), s.body(r), s.next(r)))
}

func (s *Screen) body(r report.Reply) []line {
	var parts [][]line
	if r.Run != nil {
		parts = append(parts, s.run(r.Run))
	}
	if r.Backfill != nil {
		parts = append(parts, backfill(r.Backfill))
	}
	if r.Plan != nil {
		parts = append(parts, plan(r.Plan))
	}
	if r.Job != nil {
		parts = append(parts, s.job(r.Job))
	}
	if r.Days != nil {
		parts = append(parts, days(r.Days))
	}
	if r.Rows != nil {
		parts = append(parts, rows(r.Rows))
	}
	link := when(!strings.Contains(r.Text, r.Link), r.Link)
	return blocks(append(parts, s.runs(r.Runs), s.jobs(r.Jobs), s.audit(r.Audit), help(r.Help), parameters(r.Missing), paragraph("", cyan, link))...)
}

// next lists the commands that would follow, the one to lead with first.
func (s *Screen) next(r report.Reply) []line {
	actions, page := slices.Clone(r.Actions), ""
	if r.Run != nil {
		actions, page = append(actions, r.Run.Actions...), r.Run.URL
	}
	if r.Backfill != nil {
		actions, page = append(actions, r.Backfill.Actions...), r.Backfill.URL
	}
	var steps []line
	seen := map[string]bool{}
	for _, a := range actions {
		if typed := s.typed(a.Command); !seen[typed] {
			seen[typed] = true
			steps = append(steps, line{{typed, cyan}, {"# " + a.Label, faint}})
		}
	}
	more := when(r.NextCursor != "" && s.Program != "", "There are more: repeat this with --cursor "+Quote(r.NextCursor))
	return blocks(paragraph("", faint, more), section("Next", table("  ", nil, steps)), paragraph("", faint, page))
}

func (s *Screen) moment(t time.Time) string { return when(!t.IsZero(), report.Moment(t.In(s.Zone))) }

func (s *Screen) runs(runs []report.Run) []line {
	var rows []line
	for _, r := range runs {
		took := when(!r.StartedAt.IsZero(), report.Duration(r.Elapsed(s.Now())))
		note := when(r.Empty, "loaded no rows")
		if r.Failure != nil {
			note = shorten(joined(": ", r.Failure.Task, r.Failure.Message), widestColumn)
		}
		rows = append(rows, line{
			{r.ID, bold}, {r.Job, plain}, statusWord(r.Status), {s.moment(r.CreatedAt), plain}, {took, plain},
			{r.Trigger.String(), plain}, {joined(" · ", report.Assignments(r.Parameters), labelled("back-fill", r.Backfill), note), plain},
		})
	}
	return table("", []string{"RUN", "JOB", "STATUS", "CREATED", "TOOK", "BY"}, rows)
}

func (s *Screen) audit(entries []report.AuditEntry) []line {
	var rows []line
	for _, e := range entries {
		asked := e.Text
		if asked == "" && e.Command != nil {
			asked = e.Command.String()
		}
		result := joined(" · ", labelled("approved by", e.ApprovedBy), joined(" ", labelled("run", e.Run), string(e.RunStatus)), e.Reason)
		rows = append(rows, line{{s.moment(e.At), plain}, {e.By, plain}, {e.Via, plain}, {string(e.Outcome), plain}, {asked, plain}, {result, faint}})
	}
	return table("", []string{"WHEN", "WHO", "VIA", "OUTCOME", "REQUEST"}, rows)
}

func rows(r *report.Rows) []line {
	var lines []line
	for _, row := range r.Rows {
		var cells line
		for _, value := range row {
			cells = append(cells, span{value.String(), verbatim})
		}
		lines = append(lines, cells)
	}
	return table("", r.Columns, lines)
}

func help(verbs []report.HelpLine) []line {
	var lines []line
	for _, v := range verbs {
		lines = append(lines, line{{v.Usage, bold}})
		lines = append(lines, paragraph("    ", plain, v.Summary)...)
	}
	return lines
}

func plan(p *report.Plan) []line {
	var tasks [][]line
	for i, t := range p.Tasks {
		about := joined(" · ", labelled("after", someOf(t.DependsOn)), when(t.Skipped, "skipped"), t.Detail)
		lines := []line{{{fmt.Sprintf("%d. %s", i+1, t.Name), bold}, {"  " + about, faint}}}
		for _, sql := range t.Statements {
			lines = append(lines, hanging(span{"   › ", faint}, verbatim, strings.TrimSpace(sql))...)
		}
		tasks = append(tasks, lines)
	}
	return blocks(blocks(tasks...), bullets("", yellow, p.Notes))
}
