package layout

import (
	"fmt"

	"github.com/slack-go/slack"

	"medallion-bot/internal/command"
	"medallion-bot/internal/mail"
	"medallion-bot/internal/report"
)

// These keep an App Home under Slack's 100 blocks.
const (
	maxHomeActive = 15
	maxHomeJobs   = 25
)

// Home is what the App Home shows.
type Home struct {
	Active, Recent []report.Run
	Jobs           []report.Job
}

// View lays out the App Home.
func (h Home) View() slack.HomeTabViewRequest {
	var p page
	p.beside("Mention me in a channel, write to me here, or use the slash command. Try `help`.", button("Refresh", Press{}))

	p.header("Running")
	for _, r := range h.Active[:min(len(h.Active), maxHomeActive)] {
		cancel := command.Command{Verb: command.Cancel, Run: r.ID}
		p.beside(runLine(r), sure(button("Cancel", Press{Command: &cancel}).WithStyle(slack.StyleDanger), cancel))
	}
	p.context(flag(len(h.Active) == 0, "Nothing is running."))
	p.context(flag(len(h.Active) > maxHomeActive, "… and more. Ask for `runs`."))

	p.header("Recent runs")
	p.list("", each(h.Recent, runLine), listRoom)
	p.context(flag(len(h.Recent) == 0, "No run has ended yet."))

	p.header("Jobs")
	for _, j := range h.Jobs[:min(len(h.Jobs), maxHomeJobs)] {
		p.homeJob(j)
	}
	if len(h.Jobs) > maxHomeJobs {
		p.list("", each(h.Jobs[maxHomeJobs:], jobLine), listRoom)
	}
	return p.homeView()
}

// HomeNotice is an App Home that only says why it shows nothing.
func HomeNotice(text string) slack.HomeTabViewRequest {
	var p page
	p.section(speech(text, maxSection))
	return p.homeView()
}

func (p *page) homeView() slack.HomeTabViewRequest {
	return slack.HomeTabViewRequest{Type: slack.VTHomeTab, Blocks: slack.Blocks{BlockSet: Blocks(mail.Message{Blocks: p.body})}}
}

func (p *page) homeJob(j report.Job) {
	if len(j.Problems) > 0 {
		p.section(jobLine(j))
		return
	}
	run := command.Command{Verb: command.Run, Job: j.Name}
	p.beside(jobLine(j), sure(button("Run", Press{Command: &run}), run))
	if j.Schedule != nil {
		text, toggle := "Resume schedule", command.Command{Verb: command.Resume, Job: j.Name}
		if j.Schedule.Enabled {
			text, toggle.Verb = "Pause schedule", command.Pause
		}
		b := sure(button(text, Press{Command: &toggle}), toggle)
		b.ActionID = "schedule"
		p.add(slack.NewActionBlock("", b))
	}
}

func (p *page) beside(text string, b *slack.ButtonBlockElement) {
	b.ActionID = "button"
	p.add(slack.NewSectionBlock(markup(text), nil, slack.NewAccessory(b)))
}

// sure makes Slack ask first, since a thumb that scrolls a list can press a button in it.
func sure(b *slack.ButtonBlockElement, c command.Command) *slack.ButtonBlockElement {
	return b.WithConfirm(slack.NewConfirmationBlockObject(label("Are you sure?", 100), label(fmt.Sprintf("%s?", c), 300), label("Yes", 30), label("No", 30)))
}
