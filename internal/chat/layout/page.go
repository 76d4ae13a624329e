package layout

import (
	"encoding/json"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/slack-go/slack"

	"medallion-bot/internal/mail"
	"medallion-bot/internal/report"
	"medallion-bot/internal/view"
	"medallion-bot/internal/words"
)

// Sizes are bytes of JSON, which are never fewer than the characters that Slack counts.
const (
	maxMessage  = 12000 // Slack refuses near 13,000; the rest is room for the note that replaces a spent button
	maxBlocks   = 48
	maxSection  = 2800
	maxFallback = 1000
	maxHeader   = 150 // characters
	maxName     = 120
	maxSentence = 1000
	maxLine     = 2000
	maxParts    = 12 // of a line
	maxList     = 8000
	maxMentions = 50
)

// page gathers a message, and is a view.Renderer. When it does not all fit, long lists give way, then the end of the body. The foot stays.
type page struct {
	body      []part
	foot      []json.RawMessage
	now       time.Time
	title     string // of the section being drawn, until a block takes it
	pings     string // mentions that are yet to be shown
	inSection bool
	live      bool // the outbox keeps the message current
	home      bool // it is the App Home, and not a message
}

// part is one finished block, or a list that is cut to the room that the others leave.
type part struct {
	block      json.RawMessage
	title      string
	lines      []string
	more       int // entries that were cut already
	notes      bool
	fixedWidth bool // the lines are plain text, for a code block
}

func markup(text string) *slack.TextBlockObject {
	return slack.NewTextBlockObject(slack.MarkdownType, text, false, true)
}

func label(text string, limit int) *slack.TextBlockObject {
	return slack.NewTextBlockObject(slack.PlainTextType, escape(words.OneLine(text), limit), false, false)
}

func smallPrint(text string) json.RawMessage { return encode(slack.NewContextBlock("", markup(text))) }

func (p *page) add(b slack.Block) { p.body = append(p.body, part{block: encode(b)}) }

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
		p.body = append(p.body, part{block: smallPrint(text)})
	}
}

func (p *page) footnote(text string) {
	if text != "" {
		p.foot = append(p.foot, smallPrint(text))
	}
}

// list adds lines under the section's title, if that has not been shown yet.
func (p *page) list(l part) {
	l.title, p.title = p.title, ""
	p.body = append(p.body, l)
}

// listOverhead allows for a list's title, its last line and the JSON around its sections.
const listOverhead = 450

// share is the most that one list may take, such that all fit in room. What a short list does not need goes to the others.
func (p *page) share(room int) int {
	var needs []int
	for _, part := range p.body {
		if room -= len(part.block); part.block == nil {
			needs, room = append(needs, size(strings.Join(part.lines, "\n"))), room-listOverhead
		}
	}
	slices.Sort(needs)
	for i, need := range needs {
		if share := room / (len(needs) - i); need > share {
			return min(share, maxList)
		}
		room -= need
	}
	return maxList
}

// blocks finishes the body, with as many lines of each list as fit in share bytes.
func (p *page) blocks(share int) (blocks []json.RawMessage) {
	for _, l := range p.body {
		if l.block != nil {
			blocks = append(blocks, l.block)
			continue
		}
		kept := min(1, len(l.lines))
		for room := share - size(strings.Join(l.lines[:kept], "")); kept < len(l.lines); kept++ {
			if room -= size(l.lines[kept]); room < 0 {
				break
			}
		}
		lines := l.lines[:kept:kept]
		if l.fixedWidth {
			lines = words.Each(chunks(lines), func(text string) string { return codeBlock(text, maxSection) })
		}
		lines = slices.Concat([]string{words.If(l.title != "", "*"+prose(l.title, 200)+"*")}, lines, []string{words.More(l.more + len(l.lines) - kept)})
		for _, text := range chunks(slices.DeleteFunc(lines, func(line string) bool { return line == "" })) {
			blocks = append(blocks, encode(slack.NewSectionBlock(markup(text), nil, nil)))
		}
	}
	return blocks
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
	body := p.blocks(p.share(room))
	for i, b := range body {
		if room -= len(b) + 1; room < 0 || i+len(p.foot) >= maxBlocks {
			return mail.Message{Text: fallback, Blocks: slices.Concat(body[:i], []json.RawMessage{cut}, p.foot)}
		}
	}
	return mail.Message{Text: fallback, Blocks: slices.Concat(body, p.foot)}
}

// Plain is a message of a few sentences, with buttons if there are any.
func Plain(text string, offers ...view.Action) mail.Message {
	var p page
	p.section(sentence(text, maxSection))
	report.Reply{Actions: offers}.View(view.Small).Draw(&p)
	return p.message(escape(text, maxFallback))
}

// Noted adds a line of small print to a message.
func Noted(m mail.Message, note string) mail.Message {
	if len(m.Blocks) == 0 {
		return m
	}
	return mail.Message{Text: m.Text, Blocks: append(slices.Clip(m.Blocks), smallPrint(sentence(note, 300)))}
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
