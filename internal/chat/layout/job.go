package layout

import (
	"cmp"
	"fmt"
	"strings"

	"medallion-bot/internal/report"
	"medallion-bot/internal/sqltext"
)

func jobLine(j report.Job) string {
	line := "*" + link(j.URL, prose(j.Name, maxName)) + "*"
	if len(j.Problems) > 0 {
		return "⚠️ " + dotted(line, "cannot run: "+prose(oneLine(j.Problems[0]), 300))
	}
	var last string
	if r := j.LastRun; r != nil {
		last = icon(r.Status) + " " + link(r.URL, "run "+prose(r.ID, maxName))
	}
	return dotted(line, prose(oneLine(j.Description), 160), schedule(j.Schedule), last)
}

func schedule(s *report.Schedule) string {
	switch {
	case s == nil:
		return ""
	case !s.Enabled:
		return prose(s.Words, 200) + " (paused)"
	case s.NextRun.IsZero():
		return prose(s.Words, 200)
	default:
		return prose(s.Words, 200) + ", next " + report.Moment(s.NextRun)
	}
}

func (p *page) job(j *report.Job) {
	p.section(jobLine(*j))
	var facts []string
	if j.Owner != "" {
		facts = append(facts, "Owner: "+prose(j.Owner, maxName))
	}
	if j.Webhook {
		facts = append(facts, "Takes webhooks")
	}
	p.context(dotted(facts...))
	p.sentences("Problems", j.Problems, 2000)
	p.list("Parameters", each(j.Parameters, parameterLine), 1500)
	p.list("Tasks", each(j.Tasks, func(t report.JobTask) string {
		return "• " + dotted(prose(t.Name, maxName), flag(t.Gate, "gate"), flag(t.Once, "once in a back-fill"), after(t.DependsOn),
			flag(t.Condition != "", "if "+code(t.Condition, 200)))
	}), 4000)
	if len(j.Lineage) > 0 {
		p.section("*Tables*\n" + listing(strings.Join(each(j.Lineage, lineageLine), "\n"), maxSection))
	}
}

func flag(on bool, text string) string {
	if on {
		return text
	}
	return ""
}

func parameterLine(param report.Parameter) string {
	facts := dotted(param.Type, flag(param.Required, "required"), strings.Join(each(param.Enum, sqltext.Value.String), " | "))
	if param.Default != nil {
		facts = dotted(facts, "default "+cmp.Or(param.Default.String(), "empty"))
	}
	return "• " + dotted(code(param.Name, maxName), prose(dotted(facts, oneLine(param.Description)), 400))
}

func lineageLine(l report.Lineage) string {
	line := l.Table
	if l.Depth > 0 {
		line = strings.Repeat("  ", l.Depth-1) + "← " + line
	}
	if l.Job != "" {
		line += fmt.Sprintf(" (%s / %s)", l.Job, l.Task)
	}
	return dotted(line, l.Note)
}
