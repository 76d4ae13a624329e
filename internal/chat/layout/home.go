package layout

import (
	"fmt"

	"github.com/slack-go/slack"

	"medallion-bot/internal/mail"
	"medallion-bot/internal/view"
)

// Home lays out the App Home.
func Home(v view.View) slack.HomeTabViewRequest {
	p := page{home: true}
	p.beside("Mention me in a channel, write to me here, or use the slash command. Try `help`.", button("Refresh", Press{}))
	v.Draw(&p)
	return p.homeView()
}

// HomeNotice is an App Home that only says why it shows nothing.
func HomeNotice(text string) slack.HomeTabViewRequest {
	var p page
	p.section(sentence(text, maxSection))
	return p.homeView()
}

func (p *page) homeView() slack.HomeTabViewRequest {
	blocks := Blocks(mail.Message{Blocks: append(p.blocks(maxList), p.foot...)})
	return slack.HomeTabViewRequest{Type: slack.VTHomeTab, Blocks: slack.Blocks{BlockSet: blocks}}
}

func (p *page) beside(text string, b *slack.ButtonBlockElement) {
	b.ActionID = "button"
	p.add(slack.NewSectionBlock(markup(text), nil, slack.NewAccessory(b)))
}

// rowWithButtons has Slack ask before each press, since a thumb that scrolls a list can press a button in it.
func (p *page) rowWithButtons(text string, offered []view.Button) {
	var buttons []*slack.ButtonBlockElement
	for _, b := range offered {
		question := label(fmt.Sprintf("%s?", b.Command), 300)
		sure := slack.NewConfirmationBlockObject(label("Are you sure?", 100), question, label("Yes", 30), label("No", 30))
		buttons = append(buttons, offer(b, Press{}).WithConfirm(sure))
	}
	p.beside(text, buttons[0])
	for _, block := range buttonRow(buttons[1:]...) {
		p.body = append(p.body, part{block: block})
	}
}
