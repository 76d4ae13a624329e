package layout

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/slack-go/slack"

	"medallion-bot/internal/mail"
)

// Sizes are bytes of JSON, which are never fewer than the characters that Slack counts.
const (
	maxMessage  = 12000 // Slack refuses near 13,000; the rest is room for the note that replaces a spent button
	maxBlocks   = 48
	maxSection  = 2800
	maxFallback = 1000
	maxHeader   = 150 // characters
	maxName     = 120
	maxSentence = 600
)

// page gathers blocks. When they do not all fit, the end of the body gives way and the foot stays.
type page struct {
	body, foot []json.RawMessage
}

func markup(text string) *slack.TextBlockObject {
	return slack.NewTextBlockObject(slack.MarkdownType, text, false, true)
}

func label(text string, limit int) *slack.TextBlockObject {
	return slack.NewTextBlockObject(slack.PlainTextType, escape(oneLine(text), limit), false, false)
}

func smallPrint(text string) json.RawMessage { return encode(slack.NewContextBlock("", markup(text))) }

func (p *page) add(b slack.Block) { p.body = append(p.body, encode(b)) }

// header reports whether all of the text fitted.
func (p *page) header(text string) (whole bool) {
	limit := maxHeader
	if whole = utf8.RuneCountInString(entities.Replace(text)) <= maxHeader; whole {
		limit = maxSection
	}
	p.add(slack.NewHeaderBlock(label(text, limit)))
	return whole
}

func (p *page) section(text string) {
	if strings.TrimSpace(text) != "" {
		p.add(slack.NewSectionBlock(markup(text), nil, nil))
	}
}

func (p *page) context(text string) {
	if text != "" {
		p.body = append(p.body, smallPrint(text))
	}
}

func (p *page) footnote(text string) {
	if text != "" {
		p.foot = append(p.foot, smallPrint(text))
	}
}

// list adds as many lines as fit in room bytes, and counts the rest.
func (p *page) list(title string, lines []string, room int) {
	if len(lines) == 0 {
		return
	}
	var kept []string
	if title != "" {
		kept = append(kept, "*"+title+"*")
	}
	for i, line := range lines {
		if room -= size(line); room < 0 {
			kept = append(kept, fmt.Sprintf("… and %d more", len(lines)-i))
			break
		}
		kept = append(kept, line)
	}
	for _, text := range chunks(kept) {
		p.section(text)
	}
}

// sentences gives each a bullet.
func (p *page) sentences(title string, sentences []string, room int) {
	p.list(title, each(sentences, func(s string) string { return "• " + speech(s, maxSentence) }), room)
}

// chunks joins lines into as few texts as will each fit a section.
func chunks(lines []string) (texts []string) {
	for len(lines) > 0 {
		n, used := 1, size(lines[0])
		for ; n < len(lines) && used+size(lines[n]) <= maxSection; n++ {
			used += size(lines[n])
		}
		texts, lines = append(texts, strings.Join(lines[:n], "\n")), lines[n:]
	}
	return texts
}

// message closes the page. fallback is markup, shown in notifications.
func (p *page) message(fallback string) mail.Message {
	cut := smallPrint("… the rest does not fit in a Slack message.")
	room := maxMessage - len(cut)
	for _, b := range p.foot {
		room -= len(b) + 1
	}
	for i, b := range p.body {
		if room -= len(b) + 1; room < 0 || i+len(p.foot) >= maxBlocks {
			return mail.Message{Text: fallback, Blocks: slices.Concat(p.body[:i], []json.RawMessage{cut}, p.foot)}
		}
	}
	return mail.Message{Text: fallback, Blocks: slices.Concat(p.body, p.foot)}
}

// Plain is a message of a few sentences.
func Plain(text string) mail.Message {
	var p page
	p.section(speech(text, maxSection))
	return p.message(escape(text, maxFallback))
}

// Noted adds a line of small print to a message.
func Noted(m mail.Message, note string) mail.Message {
	if len(m.Blocks) == 0 {
		return m
	}
	return mail.Message{Text: m.Text, Blocks: append(slices.Clip(m.Blocks), smallPrint(speech(note, 300)))}
}

// Blocks hands a message's blocks to the client library.
func Blocks(m mail.Message) []slack.Block {
	blocks := make([]slack.Block, len(m.Blocks))
	for i, raw := range m.Blocks {
		blocks[i] = encoded{raw}
	}
	return blocks
}

type encoded struct{ json.RawMessage }

func (encoded) BlockType() slack.MessageBlockType { return "" }
func (encoded) ID() string                        { return "" }

// Received is a message of the bot's, as Slack sent it back with a click.
func Received(m slack.Message) mail.Message {
	received := mail.Message{Text: m.Text}
	for _, b := range m.Blocks.BlockSet {
		received.Blocks = append(received.Blocks, encode(b))
	}
	return received
}
