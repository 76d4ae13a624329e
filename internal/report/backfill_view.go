package report

import (
	"cmp"
	"fmt"

	"medallion-bot/internal/view"
	"medallion-bot/internal/words"
)

// View is a back-fill's days, and the failure that stopped it.
func (b *Backfill) View(room view.Room) view.View {
	heading := view.Heading{
		Name: RunLink(b.ID), Within: view.Line{jobLink(b.Job)}, Given: words.Dotted(b.From+" to "+b.To, Assignments(b.Parameters)),
		State: view.State(b.Status), Summary: b.Summary,
	}
	heading.Name.URL = b.URL
	var facts view.Facts
	if room == view.Large {
		facts = view.Facts{
			{Name: "Started by", Value: view.Plain(b.Trigger.String())},
			{Name: "Resumed by", Value: view.Plain(b.ResumedBy.String())},
			{Name: "Asked for", Value: view.Line{{At: b.CreatedAt}}},
			{Name: "Before the days", Value: view.Line{RunLink(b.OpeningRun)}},
			{Name: "After the days", Value: view.Line{RunLink(b.ClosingRun)}},
		}
	} else {
		heading.About = view.Plain(b.Trigger.String(), words.Labelled("resumed by", b.ResumedBy.String()))
	}
	v := append(view.View{heading, facts, calendar(b.Days)}, view.Notes(b.Notes...)...)
	if r := b.FailedRun; r != nil {
		stopped := view.Text{Label: "Stopped by", Line: view.Line{r.link(), {Text: Assignments(r.Parameters)}}}
		v = append(v, r.diagnosis(room, stopped)...)
	}
	return append(v, b.Next())
}

// Next offers the back-fill's actions. Round changes whenever it stops or moves to another run, so that a button works once for each.
func (b *Backfill) Next() view.Actions {
	next := view.Actions{Buttons: buttons(b.Actions...), Round: fmt.Sprint(b.FinishedAt.UnixNano())}
	if !b.Status.Ended() {
		next.Round = "during " + cmp.Or(b.ClosingRun, b.OpeningRun)
		for _, day := range b.Days {
			if day.State == DayRunning {
				next.Round = "during " + day.Run
			}
		}
	}
	return next
}
