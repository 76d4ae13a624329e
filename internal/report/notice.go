package report

import (
	"cmp"

	"medallion-bot/internal/mail"
	"medallion-bot/internal/view"
	"medallion-bot/internal/words"
)

// Notice is news that answers no request.
type Notice struct {
	Gist string // all that a notification shows of it
	View view.View
}

// oneLineNotice makes a notice of one line: what has become of a job, and then the details.
func oneLineNotice(state view.State, verdict, jobName string, details ...view.Span) Notice {
	line := append(view.Line{{Text: verdict, Style: view.Strong, State: state}, {Text: jobName, Style: view.Strong}}, details...)
	return Notice{line.String(), view.View{view.Text{Line: line}}}
}

// Replacing is the notice in place of an incident's first message, so it adds what the incident was.
func (n Notice) Replacing(incident mail.Incident) Notice {
	was := cmp.Or(words.If(incident.Late, "It was late"), "Run "+incident.Run+" had failed")
	n.View = append(n.View, view.Text{Kind: view.SmallPrint, Line: view.Plain(was, incident.Task, incident.Headline)})
	return n
}

// LateNotice tells of a missed deadline, or its end. again says that the reader has seen an earlier slot missed.
func LateNotice(late mail.Late, again bool) Notice {
	if late.Over {
		return oneLineNotice(view.Completed, "Resolved", late.Job, view.Span{Text: words.Sentences("It is no longer late.", late.Text)})
	}
	return oneLineNotice(view.Late, "Late"+words.If(again, " again"), late.Job, view.Span{Text: late.Text})
}

// RepairNotice tells of a success that repaired an incident, wholly or for some of its days. by names that run or back-fill.
func RepairNotice(jobName string, by view.Span, news mail.News) Notice {
	by.Text += " repaired " + cmp.Or(words.List(news.Repaired, 10), "it")
	if news.Event == mail.Resolved {
		return oneLineNotice(view.Completed, "Resolved", jobName, by)
	}
	return oneLineNotice(view.Warning, "Partly repaired", jobName, by, view.Span{Text: "Still failed: " + words.List(news.Failing, 10)})
}

// WarningNotice lists the warnings that some runs of a job gave. by names the run or back-fill that they make up.
func WarningNotice(runs []*Run, by view.Span, again bool) Notice {
	n := oneLineNotice(view.Warning, cmp.Or(words.If(again, "Warned again"), "Completed with warnings"), runs[0].Job, by)
	var first string
	for _, r := range runs {
		for _, t := range r.Tasks {
			for _, warning := range t.Warnings {
				n.View = append(n.View, view.Text{Kind: view.Note, Line: view.Plain(words.If(!r.Undated, r.Day), t.Name+": "+warning)})
				first = cmp.Or(first, warning)
			}
		}
	}
	n.Gist = words.Dotted(n.Gist, first)
	return n
}
