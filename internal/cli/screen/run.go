package screen

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"medallion-bot/internal/report"
	"medallion-bot/internal/sqltext"
)

// How much of a large run is spelt out. The JSON form has all of it.
const (
	mostTimelineRows = 200
	mostListed       = 20
	mostSQLLines     = 12
	statementColumns = 72
)

// run is the whole account of a run.
func (s *Screen) run(r *report.Run) []line {
	lines := []line{runHeading(r), s.origin(r)}
	if s.Size == nil {
		for i := range r.Tasks {
			lines = append(lines, s.taskLine(&r.Tasks[i]))
		}
	} else {
		columns, _ := s.Size()
		lines = append(lines, s.timeline(r, columns, mostTimelineRows, func(*report.Task) bool { return true })...)
	}
	return append(lines, s.conclusion(r)...)
}

func (s *Screen) origin(r *report.Run) line {
	return line{{joined(" · ", s.moment(r.CreatedAt), r.Trigger.String(), labelled("repeats run", r.RerunOf), labelled("part of back-fill", r.Backfill)), faint}}
}

// conclusion is what follows a run's tasks: how it stands, and why.
func (s *Screen) conclusion(r *report.Run) []line {
	return blocks(
		append([]line{s.runSummary(r)}, bullets("  ", yellow, r.Notes)...),
		section("Results", capped(results(r))),
		section("Warnings", capped(warnings(r))),
		diagnosis(r),
		section("Since the last good run", bullets("  ", plain, r.Differences)),
	)
}

// diagnosis says what broke, what that held up, and what to do.
func diagnosis(r *report.Run) []line {
	var failures [][]line
	var advice []line
	if r.Failure != nil {
		failures = append(failures, failure(r.Failure, taskNamed(r, r.Failure.Task)))
		advice = paragraph("", plain, r.Failure.Advice)
	}
	var skipped []string
	for i := range r.Tasks {
		t := &r.Tasks[i]
		switch {
		case t.Status == report.Failed && t.Failure != nil && (r.Failure == nil || t.Name != r.Failure.Task) && len(failures) < mostListed:
			failures = append(failures, failure(t.Failure, t))
		case t.SkipReason == "upstream_failed" || t.SkipReason == "fail_fast":
			skipped = append(skipped, t.Name)
		}
	}
	var tables []line
	for _, t := range r.Tables {
		tables = append(tables, line{{t.Name, yellow}, {t.Text, plain}})
	}
	return blocks(blocks(failures...), hanging(span{"Skipped: ", bold}, plain, someOf(skipped)), section("Tables", capped(table("  ", nil, tables))), advice)
}

func taskNamed(r *report.Run, name string) *report.Task {
	if i := slices.IndexFunc(r.Tasks, func(t report.Task) bool { return t.Name == name }); i >= 0 {
		return &r.Tasks[i]
	}
	return &report.Task{Name: name}
}

func failure(f *report.Failure, t *report.Task) []line {
	lines := paragraph("", boldRed, f.Message)
	lines = append(lines, paragraph("  ", faint, joined(" · ", labelled("in", t.Name), f.CodeLine()))...)

	// A long task shows the statements around the one that failed.
	failed := slices.IndexFunc(t.Statements, func(st report.Statement) bool { return st.Status == report.Failed })
	first := max(0, min(failed-mostListed/2, len(t.Statements)-mostListed))
	for i, st := range t.Statements[first:min(len(t.Statements), first+mostListed)] {
		label := line{spaces(2), mark(st.Status), {fmt.Sprintf(" %d. ", first+i+1), faint}}
		if st.Status != report.Failed {
			lines = append(lines, append(label, span{shorten(strings.Join(strings.Fields(st.SQL), " "), statementColumns), plain}, span{"  " + st.Detail, faint}))
			continue
		}
		sql := paragraph(spaces(4+width(label[2].text)-1).text, verbatim, strings.TrimSpace(st.SQL))
		if len(sql) > mostSQLLines {
			sql = append(sql[:mostSQLLines], line{sql[0][0], {"…", faint}})
		}
		if len(sql) > 0 {
			sql[0] = append(label, sql[0][1])
		}
		lines = append(lines, sql...)
	}
	return lines
}

// results are the figures of medallion tasks and the outputs of queries. The NULL that a rule answers with is none.
func results(r *report.Run) []line {
	var rows []line
	for _, t := range r.Tasks {
		var parts []string
		for _, f := range t.Figures {
			parts = append(parts, f.Name+" = "+f.Value.String())
		}
		output := maps.Clone(t.Output)
		maps.DeleteFunc(output, func(_ string, v sqltext.Value) bool { return t.Gate && v.Kind == sqltext.Null })
		if len(parts) == 0 && len(output) > 0 {
			parts = append(parts, report.Assignments(output))
		}
		if len(parts) > 0 {
			rows = append(rows, line{{t.Name, plain}, {strings.Join(parts, ", "), plain}})
		}
	}
	return table("  ", nil, rows)
}

// warnings include the statements that failed under on_error: continue.
func warnings(r *report.Run) []line {
	var lines []line
	for _, t := range r.Tasks {
		label := span{"  " + t.Name + ": ", plain}
		for _, text := range t.Warnings {
			lines = append(lines, hanging(label, yellow, text)...)
		}
		for i, st := range t.Statements {
			if t.Status == report.Completed && st.Failure != nil {
				lines = append(lines, hanging(label, yellow, fmt.Sprintf("statement %d failed: %s", i+1, st.Failure.Message))...)
			}
		}
	}
	return lines
}

func capped(lines []line) []line {
	if len(lines) <= mostListed {
		return lines
	}
	return append(lines[:mostListed], line{{fmt.Sprintf("  … and %d more lines, which --json has", len(lines)-mostListed), faint}})
}

func someOf(names []string) string {
	if len(names) <= mostListed {
		return strings.Join(names, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(names[:mostListed], ", "), len(names)-mostListed)
}
