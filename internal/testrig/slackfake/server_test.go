package slackfake_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/slack-go/slack"

	"medallion-bot/internal/testrig/slackfake"
)

func start(t *testing.T, options slackfake.Options) (*slackfake.Server, *slack.Client) {
	t.Helper()
	fake, err := slackfake.New(options)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(fake.Close)
	return fake, slack.New(slackfake.BotToken, slack.OptionAPIURL(fake.APIURL()))
}

func section(text string) slack.Block {
	return slack.NewSectionBlock(slack.NewTextBlockObject(slack.MarkdownType, text, false, true), nil, nil)
}

func TestItRejectsWhatSlackRejects(t *testing.T) {
	fake, client := start(t, slackfake.Options{})
	plain := func(text string) *slack.TextBlockObject {
		return slack.NewTextBlockObject(slack.PlainTextType, text, false, false)
	}
	button := slack.NewButtonBlockElement("same", "v", plain("Go"))
	for name, c := range map[string]struct {
		blocks []slack.Block
		want   string
	}{
		"a full section":   {[]slack.Block{section(strings.Repeat("é", 3000))}, "<nil>"},
		"a long section":   {[]slack.Block{section(strings.Repeat("é", 3001))}, "invalid_blocks"},
		"an empty section": {[]slack.Block{section("")}, "invalid_blocks"},
		"51 blocks":        {slices.Repeat([]slack.Block{section("x")}, 51), "invalid_blocks"},
		"too much in all":  {slices.Repeat([]slack.Block{section(strings.Repeat("x", 3000))}, 5), "msg_blocks_too_long"},
		"a long header":    {[]slack.Block{slack.NewHeaderBlock(plain(strings.Repeat("x", 151)))}, "invalid_blocks"},
		"twin actions":     {[]slack.Block{slack.NewActionBlock("", button, button)}, "invalid_blocks"},
		"a long dialog": {[]slack.Block{slack.NewActionBlock("", slack.NewButtonBlockElement("a", "v", plain("Go")).
			WithConfirm(slack.NewConfirmationBlockObject(plain("Sure?"), plain(strings.Repeat("x", 301)), plain("Yes"), plain("No"))))}, "invalid_blocks"},
		"11 fields":    {[]slack.Block{slack.NewSectionBlock(plain("x"), slices.Repeat([]*slack.TextBlockObject{plain("x")}, 11), nil)}, "invalid_blocks"},
		"a long value": {[]slack.Block{slack.NewActionBlock("", slack.NewButtonBlockElement("a", strings.Repeat("x", 2001), plain("Go")))}, "invalid_blocks"},
	} {
		if _, _, err := client.PostMessage(slackfake.Channel, slack.MsgOptionBlocks(c.blocks...)); fmt.Sprint(err) != c.want {
			t.Errorf("%s: %v, want %s", name, err, c.want)
		}
	}

	posted := fake.Posts(slackfake.Channel)[0]
	if _, _, _, err := client.UpdateMessage(posted.Channel, posted.TS, slack.MsgOptionText(strings.Repeat("x", 4001), false)); fmt.Sprint(err) != "msg_too_long" {
		t.Errorf("a long update: %v", err)
	}
	if _, _, _, err := client.UpdateMessage(posted.Channel, posted.TS, slack.MsgOptionText("bare", false)); err != nil ||
		fake.Posts(slackfake.Channel)[0].Blocks != nil {
		t.Errorf("an update with text alone must delete the blocks: %v", err)
	}
	if n := len(fake.Rejections()); n != 10 {
		t.Errorf("%d rejections were recorded", n)
	}
}

func TestItLimitsRates(t *testing.T) {
	_, client := start(t, slackfake.Options{RateLimits: true})
	var err error
	for i := 0; err == nil && i < 1000; i++ {
		_, _, err = client.PostMessage(slackfake.Channel, slack.MsgOptionText("x", false))
	}
	if limited, ok := errors.AsType[*slack.RateLimitedError](err); !ok || limited.RetryAfter <= 0 {
		t.Errorf("a flood of posts ended in %v", err)
	}
}
