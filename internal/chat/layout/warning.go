package layout

import (
	"strings"

	"medallion-bot/internal/mail"
	"medallion-bot/internal/report"
	"medallion-bot/internal/words"
)

// Warning is a run or back-fill that completed with warnings while nobody was watching.
type Warning struct {
	Runs    []*report.Run // those of its runs that gave them; at least one
	By, URL string        // "run 44", and its page
	Mention []string      // Slack ids to ping
	Again   bool          // the thread has seen these warnings before
}

// Message lists each warning under the name of its task.
func (w Warning) Message() mail.Message {
	var p page
	var lines []string
	var first string
	for _, r := range w.Runs {
		day := r.Day
		if r.Undated {
			day = ""
		}
		for _, t := range r.Tasks {
			for _, warning := range t.Warnings {
				if lines = append(lines, "• "+prose(words.Dotted(day, t.Name)+": "+warning, maxSentence)); first == "" {
					first = warning
				}
			}
		}
	}
	verdict, job := "Completed with warnings", w.Runs[0].Job
	if w.Again {
		verdict = "Warned again"
	}
	pings := strings.Join(words.Each(w.Mention[:min(len(w.Mention), 50)], mention), " ")
	p.section("⚠️ " + words.Dotted("*"+verdict+"*", "*"+prose(job, maxName)+"*", link(w.URL, w.By)))
	p.list(part{lines: lines})
	p.section(pings)
	return p.message(words.Join(" ", escape(words.Dotted(verdict, job, first), maxFallback), pings))
}
