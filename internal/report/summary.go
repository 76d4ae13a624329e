package report

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"medallion-bot/internal/command"
	"medallion-bot/internal/view"
	"medallion-bot/internal/words"
)

// SummaryResult is the state of all jobs.
type SummaryResult struct {
	*Summary `json:"summary"`
}

// Summary is what needs a person, what runs now and what comes next. One for a period that is over has only Runs and Failures.
type Summary struct {
	AllRight bool      `json:"all_right"`
	Runs     RunCounts `json:"runs"`               // started in the period, or else in the last 24 hours
	Failures []Run     `json:"failures,omitempty"` // the newest of a period that was asked for, repaired or not

	Failed  []Unrepaired  `json:"failed,omitempty"`
	Blocked []Unrepaired  `json:"blocked,omitempty"`
	Late    []LateJob     `json:"late,omitempty"`
	Waiting []Run         `json:"waiting,omitempty"`  // for an approval
	Asked   []Requested   `json:"requests,omitempty"` // what viewers have asked an admin to allow
	Tables  []HeldTable   `json:"tables,omitempty"`   // those that hold up other jobs
	Broken  []string      `json:"broken,omitempty"`   // the jobs whose files do not load
	Running []Run         `json:"running,omitempty"`  // the newest, and then those that are queued
	Next    []NextRun     `json:"next,omitempty"`
	Muted   []TimedSwitch `json:"muted,omitempty"`
	Paused  []TimedSwitch `json:"paused,omitempty"` // those that resume by themselves
}

// RunCounts is how some runs stand.
type RunCounts struct {
	Completed int `json:"completed"`
	Failed    int `json:"failed"`
	Cancelled int `json:"cancelled"`
	Running   int `json:"running"`
	Queued    int `json:"queued"`
}

// Total is how many there are.
func (c RunCounts) Total() int { return c.Completed + c.Failed + c.Cancelled + c.Running + c.Queued }

// String reads "12 runs: 1 failed, 11 completed".
func (c RunCounts) String() string {
	part := func(n int, status Status) string { return words.If(n > 0, fmt.Sprintf("%d %s", n, status)) }
	return words.Join(": ", words.Count(c.Total(), "run"), words.Join(", ",
		part(c.Failed, Failed), part(c.Cancelled, Cancelled), part(c.Running, Running), part(c.Queued, Queued), part(c.Completed, Completed)))
}

// Unrepaired is a job's newest failure that nothing has made good.
type Unrepaired struct {
	Job       string    `json:"job"`
	Run       string    `json:"run"`
	At        time.Time `json:"at"`
	Day       string    `json:"day,omitempty"`
	Failure   *Failure  `json:"failure"`
	OtherDays int       `json:"other_days,omitempty"` // the job's other failed slices
	Incident  *Handling `json:"incident,omitempty"`   // who has taken it
	Muted     bool      `json:"muted,omitempty"`
}

// LateJob is a job that has missed its deadline.
type LateJob struct {
	Job    string    `json:"job"`
	Due    time.Time `json:"due"`
	Reason string    `json:"reason"`
}

// Requested is a change that waits for an admin's yes.
type Requested struct {
	By      string          `json:"by"`
	Command command.Command `json:"command"`
}

// HeldTable is a table that other jobs may not build on.
type HeldTable struct {
	Name  string `json:"name"`
	State string `json:"state"`
	Cause string `json:"cause"`
}

// NextRun is when a job's triggers will next start it.
type NextRun struct {
	Job string    `json:"job"`
	At  time.Time `json:"at"`
}

// Troubles counts what needs a person, in a clause. It is empty if nothing does.
func (s *Summary) Troubles() string {
	count := func(n int, noun, state string) string { return words.If(n > 0, words.Count(n, noun)+" "+state) }
	return words.Join(", ", count(len(s.Failed), "job", "failed"), count(len(s.Blocked), "job", "blocked"), count(len(s.Late), "job", "late"),
		count(len(s.Waiting), "run", "waiting for approval"), count(len(s.Asked), "request", "waiting for an admin"),
		count(len(s.Tables), "table", "not sound"), count(len(s.Broken), "job", "unable to run"))
}

// View leads with what needs a person.
func (s *Summary) View(room view.Room) view.View {
	var next view.Table
	for _, n := range s.Next {
		next.Add(view.Line{jobLink(n.Job)}, view.Line{{At: n.At}})
	}
	return append(s.Needs(room), shortSection("Failed in that period", runTable(s.Failures, view.Small), room),
		shortSection("Running", runTable(s.Running, view.Small), room), shortSection("Next", next, room), s.AllForms(false))
}

// AllForms offers the `all` forms that have something to touch. switches adds those that switch jobs on and off.
func (s *Summary) AllForms(switches bool) (offers view.Actions) {
	offer := func(when bool, label string, verb command.Verb) {
		if when {
			offers.Buttons = append(offers.Buttons, view.Button{Action: Action{Label: label, Command: command.Command{Verb: verb, All: true}}})
		}
	}
	offer(len(s.Failed)+len(s.Blocked) > 1, "Re-run all failed", command.Rerun)
	offer(switches && len(s.Running)+len(s.Waiting) > 1, "Cancel all", command.Cancel)
	offer(switches, "Pause all", command.Pause)
	offer(switches, "Resume all", command.Resume)
	return offers
}

// Tally is the summary in figures. Each that is not zero has the state of its trouble.
func (s *Summary) Tally() view.Facts {
	figure := func(name string, n int, state view.State) view.Fact {
		return view.Fact{Name: name, Value: view.Line{{Text: strconv.Itoa(n), State: view.State(words.If(n > 0, string(state)))}}}
	}
	return view.Facts{
		figure("Failing", len(s.Failed)+len(s.Broken), view.Failed), figure("Blocked", len(s.Blocked), view.Failed), figure("Late", len(s.Late), view.Warning),
		figure("Waiting", len(s.Waiting)+len(s.Asked), view.Waiting), figure("Unsound tables", len(s.Tables), view.Failed),
		figure("Runs, 24 h", s.Runs.Total(), view.Running),
	}
}

// Needs is the part of the view that needs a person.
func (s *Summary) Needs(room view.Room) view.View {
	var late, held, broken view.Table
	for _, name := range s.Broken {
		broken.Add(view.Line{{Text: name, Style: view.Strong, Page: JobPage(name)}})
	}
	for _, l := range s.Late {
		late.Rows = append(late.Rows, view.Row{
			State: view.Warning, Cells: []view.Line{{jobLink(l.Job), {Text: "due", At: l.Due}}}, Notes: []view.Line{view.Plain(l.Reason)},
		})
	}
	waiting := runTable(s.Waiting, view.Small)
	for _, r := range s.Asked {
		waiting.Add(view.Line{{Text: r.By + " asks for"}, {Text: words.Clip(r.Command.String(), 120), Style: view.Literal}})
	}
	for _, t := range s.Tables {
		held.Rows = append(held.Rows, view.Row{
			State: view.Failed, Cells: []view.Line{{TableLink(t.Name), {Text: t.State}}},
			Notes: []view.Line{view.Plain(words.Clip(t.Cause, 160))},
		})
	}
	return view.View{
		shortSection("Failed, and not yet repaired", unrepairedTable(s.Failed, room), room), shortSection("Blocked", unrepairedTable(s.Blocked, room), room),
		shortSection("Late", late, room), shortSection("Waiting for a person", waiting, room), shortSection("Tables that hold up jobs", held, room),
		shortSection("Job files that do not load", broken, room),
		shortSection("Muted", timedSwitchTable(s.Muted, "Unmute", command.Unmute, room), room),
		shortSection("Paused for a while", timedSwitchTable(s.Paused, "Resume", command.Resume, room), room),
	}
}

// shortSection keeps each of a summary's lists to what a phone shows at a glance.
func shortSection(title string, table view.Table, room view.Room) view.Section {
	const most = 5
	if room == view.Small {
		table = table.Keep(most)
	}
	return view.Titled(title, table.Cut(room))
}

func unrepairedTable(failures []Unrepaired, room view.Room) (table view.Table) {
	for _, u := range failures {
		headline, _, _ := strings.Cut(u.Failure.Message, "\n")
		others := words.If(u.OtherDays > 0, "and "+words.Count(u.OtherDays, "other day"))
		row := view.Row{
			State: view.Failed,
			Cells: []view.Line{{
				{Text: u.Job, Style: view.Strong, Page: JobPage(u.Job)}, RunLink(u.Run), {At: u.At}, {Text: words.Sentences(u.Day, others)},
				{Text: u.Incident.String(), Style: view.Strong}, {Text: words.If(u.Muted, "muted")},
			}},
			Notes: []view.Line{view.Problem.Of(words.Clip(words.Join(": ", u.Failure.Task, headline), 160))},
		}
		if room != view.Medium && u.Incident == nil {
			row.Buttons = []view.Button{{Action: action("Ack", command.Ack, u.Run)}}
		}
		table.Rows = append(table.Rows, row)
	}
	return table
}

// NewestFirst orders failures by when they happened.
func NewestFirst(failures []Unrepaired) {
	slices.SortFunc(failures, func(a, b Unrepaired) int { return cmp.Or(b.At.Compare(a.At), cmp.Compare(a.Job, b.Job)) })
}
