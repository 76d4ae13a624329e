package report

import (
	"time"

	"medallion-bot/internal/command"
	"medallion-bot/internal/view"
)

// Handling is who has taken a failure's incident, or dismissed it.
type Handling struct {
	By        string    `json:"by"`
	At        time.Time `json:"at"`
	Dismissed bool      `json:"dismissed,omitempty"`
}

// String reads "taken by ana". It is empty for nil.
func (h *Handling) String() string {
	switch {
	case h == nil:
		return ""
	case h.Dismissed:
		return "dismissed by " + h.By
	}
	return "taken by " + h.By
}

// Text is empty for nil.
func (h *Handling) Text() view.Text {
	if h == nil {
		return view.Text{}
	}
	return view.Text{Label: "Incident", Line: view.Line{{Text: h.String(), Style: view.Strong}, {At: h.At}}}
}

// Notice tells who has taken or dismissed a job's incident.
func (h *Handling) Notice(jobName string) Notice {
	if h.Dismissed {
		return oneLineNotice(view.Dismissed, "Dismissed by "+h.By, jobName, view.Span{Text: "not repaired"})
	}
	return oneLineNotice(view.Taken, "Taken by "+h.By, jobName)
}

// SetHandling offers to take or dismiss a failure that is open.
func (r *Run) SetHandling(h *Handling, open bool) {
	if r.Incident = h; open {
		r.Actions = append(r.Actions, h.Offers(r.ID)...)
	}
}

// Offers is what may still be said of the incident of a run or back-fill. h is nil when nothing has been.
func (h *Handling) Offers(subject string) (offers []Action) {
	if h == nil {
		offers = append(offers, action("Ack", command.Ack, subject))
	}
	if h == nil || !h.Dismissed {
		offers = append(offers, action("Dismiss", command.Dismiss, subject))
	}
	return offers
}

// Mute offers to hold back the alerts of the run's job, for about as long as a repair takes.
func (r *Run) Mute() view.Button {
	return view.Button{Action: Action{Label: "Mute for 2 hours", Command: command.Command{Verb: command.Mute, Job: r.Job, Until: "2h"}}}
}

// TimedSwitch is a job that is muted, or paused, until a set time.
type TimedSwitch struct {
	Job   string    `json:"job"`
	Until time.Time `json:"until"`
	By    string    `json:"by"`
}

// timedSwitchTable gives each row the button that ends it now.
func timedSwitchTable(jobs []TimedSwitch, label string, end command.Verb, room view.Room) (table view.Table) {
	for _, q := range jobs {
		row := view.Row{Cells: []view.Line{{jobLink(q.Job), {Text: "until", At: q.Until}, {Text: "by " + q.By}}}}
		if room != view.Medium {
			row.Buttons = []view.Button{{Action: Action{Label: label, Command: command.Command{Verb: end, Job: q.Job}}}}
		}
		table.Rows = append(table.Rows, row)
	}
	return table
}
