package screen

import (
	"slices"
	"strconv"
	"strings"

	"medallion-bot/internal/report"
)

// deepestIndent keeps a long chain of tables on the screen.
const deepestIndent = 30

func (s *Screen) jobs(jobs []report.Job) []line {
	var rows, problems []line
	for _, j := range jobs {
		last := span{"never run", faint}
		if j.LastRun != nil {
			last = span{string(j.LastRun.Status) + " (" + j.LastRun.ID + ")", mark(j.LastRun.Status).style}
		}
		if len(j.Problems) > 0 {
			last = span{"cannot run", red}
			problems = append(problems, bullets("  ", red, j.Problems)...)
		}
		schedule := ""
		if j.Schedule != nil {
			schedule = "off"
			if j.Schedule.Enabled {
				schedule = s.moment(j.Schedule.NextRun)
			}
		}
		rows = append(rows, line{{j.Name, bold}, last, {schedule, plain}, {shorten(strings.TrimSpace(j.Description), 2*widestColumn), plain}})
	}
	lines := table("", []string{"JOB", "LAST RUN", "SCHEDULE", "DESCRIPTION"}, rows)
	if s.Size != nil {
		columns, _ := s.Size()
		for i, l := range lines {
			// Only the description gives way: a name must stay whole to be typed.
			lines[i] = l.clipped(max(columns-1, width(l[1].text)+len(l[0].text)))
		}
	}
	return blocks(lines, section("Problems", capped(problems)))
}

func (s *Screen) job(j *report.Job) []line {
	var facts []line
	fact := func(name, value string) {
		if value != "" {
			facts = append(facts, line{{name, faint}, {value, plain}})
		}
	}
	fact("Owner", j.Owner)
	if j.Schedule != nil {
		fact("Schedule", joined(" · ", j.Schedule.Words, when(!j.Schedule.Enabled, "off"), labelled("next run", s.moment(j.Schedule.NextRun))))
	}
	fact("Webhook", when(j.Webhook, "POST /hooks/"+j.Name))
	if r := j.LastRun; r != nil {
		fact("Last run", joined(" · ", r.ID, r.Summary, s.moment(r.CreatedAt)))
	}
	fact("Page", j.URL)
	return blocks(
		slices.Concat([]line{{{j.Name, bold}}}, paragraph("  ", plain, j.Description), table("  ", nil, facts)),
		section("Problems", bullets("  ", red, j.Problems)),
		section("Parameters", parameters(j.Parameters)),
		section("Tasks, by step", graph(j.Tasks)),
		section("Tables, back to their sources", lineage(j.Lineage)),
	)
}

func parameters(list []report.Parameter) []line {
	var rows []line
	for _, p := range list {
		need := "optional"
		if p.Default != nil {
			need = "default " + p.Default.String()
		} else if p.Required {
			need = "required"
		}
		var choices []string
		for _, v := range p.Enum {
			choices = append(choices, v.String())
		}
		about := joined(" · ", labelled("one of", strings.Join(choices, ", ")), strings.TrimSpace(p.Description))
		rows = append(rows, line{{p.Name, plain}, {p.Type, faint}, {need, plain}, {about, plain}})
	}
	return table("  ", nil, rows)
}

// graph groups tasks by level: those of one step can run side by side.
func graph(tasks []report.JobTask) []line {
	var rows []line
	level := -1
	for _, t := range slices.SortedStableFunc(slices.Values(tasks), func(a, b report.JobTask) int { return a.Level - b.Level }) {
		step := when(t.Level != level, strconv.Itoa(t.Level+1))
		level = t.Level
		traits := joined(", ", when(t.Type != "sql", t.Type), when(t.Gate, "gate"), when(t.Once, "once per back-fill"),
			labelled("if", t.Condition), when(t.UnknownTables, "may touch other tables"))
		rows = append(rows, line{{step, faint}, {t.Name, plain}, {joined(" · ", labelled("←", someOf(t.DependsOn)), traits), faint}})
	}
	return table("  ", nil, rows)
}

func lineage(tree []report.Lineage) []line {
	var lines []line
	for _, l := range tree {
		branch := spaces(2 + 2*min(deepestIndent, max(0, l.Depth-1)))
		lines = append(lines, line{branch, {when(l.Depth > 0, "← "), faint}, {l.Table, plain}, {"  " + joined(" · ", joined("/", l.Job, l.Task), l.Note), faint}})
	}
	return lines
}
