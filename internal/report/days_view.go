package report

import "medallion-bot/internal/view"

// View is a job's calendar. A terminal's days link nowhere, so it also lists the runs to look into.
func (d *Days) View(room view.Room) view.View {
	days := calendar(d.Days)
	var trouble view.Table
	for _, day := range days {
		if room == view.Medium && day.Run.Text != "" && day.State != view.Loaded {
			trouble.Add(view.Plain(day.Date), view.Line{{Text: string(day.State), State: day.State}}, view.Plain(day.Run.Text))
		}
	}
	var earlier view.Text
	if room == view.Large && d.Earlier != "" { // elsewhere the reply's text says what to type
		earlier.Line = view.Line{{Text: "Earlier days, up to " + d.Earlier, Page: JobPage(d.Job) + "?to=" + d.Earlier + "#days"}}
	}
	return view.View{earlier, days, trouble.Cut(room)}
}

func calendar(days []Day) view.Calendar {
	cells := make(view.Calendar, len(days))
	for i, day := range days {
		cells[i] = view.Day{Date: day.Day, State: view.State(day.State)}
		if day.Run != "" {
			cells[i].Run = RunLink(day.Run)
			cells[i].Run.State = view.State(day.Status)
		}
	}
	return cells
}
