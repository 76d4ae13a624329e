package slackfake

import (
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"unicode/utf8"
)

// Block Kit is read with types of our own, so that the check does not share the client's mistakes.
type (
	text struct {
		Type     string `json:"type"`
		Text     string `json:"text"`
		Verbatim bool   `json:"verbatim"`
		Emoji    *bool  `json:"emoji"`
	}
	option struct {
		Text  *text  `json:"text"`
		Value string `json:"value"`
	}
	element struct {
		Type     string          `json:"type"`
		Text     json.RawMessage `json:"text"` // an object in a button, a string in a context
		Verbatim bool            `json:"verbatim"`
		ActionID string          `json:"action_id"`
		Value    string          `json:"value"`
		Options  []option        `json:"options"`
		Style    string          `json:"style"`
		Confirm  *dialog         `json:"confirm"`
		Decimals *bool           `json:"is_decimal_allowed"`
	}
	dialog struct {
		Title   *text `json:"title"`
		Text    *text `json:"text"`
		Confirm *text `json:"confirm"`
		Deny    *text `json:"deny"`
	}
	block struct {
		Type      string    `json:"type"`
		BlockID   string    `json:"block_id"`
		Text      *text     `json:"text"`
		Fields    []*text   `json:"fields"`
		Label     *text     `json:"label"`
		Hint      *text     `json:"hint"`
		Optional  bool      `json:"optional"`
		Elements  []element `json:"elements"`
		Element   *element  `json:"element"`
		Accessory *element  `json:"accessory"`
	}
	view struct {
		Type     string  `json:"type"`
		Title    *text   `json:"title"`
		Submit   *text   `json:"submit"`
		Close    *text   `json:"close"`
		Blocks   []block `json:"blocks"`
		Metadata string  `json:"private_metadata"`
		Callback string  `json:"callback_id"`
	}
)

const maxMessageBlocksLength = 13000

var mention = regexp.MustCompile(`<[@!][^>]*>`)

func parseBlocks(raw json.RawMessage) (blocks []block) {
	_ = json.Unmarshal(raw, &blocks) // checked when it was posted
	return blocks
}

func (v View) parse() (parsed view) {
	_ = json.Unmarshal(v.JSON, &parsed) // checked when it was opened
	return parsed
}

func (b block) elements() []element {
	all := slices.Clone(b.Elements)
	for _, e := range []*element{b.Element, b.Accessory} {
		if e != nil {
			all = append(all, *e)
		}
	}
	return all
}

func (e element) label() *text {
	var t text
	_ = json.Unmarshal(e.Text, &t) // a wrong shape leaves it empty, which check refuses
	return &t
}

func (e element) asText() *text {
	t := text{Type: e.Type, Verbatim: e.Verbatim}
	_ = json.Unmarshal(e.Text, &t.Text)
	return &t
}

// CheckMessage returns what Slack would have against a message's blocks, given as a JSON array.
func CheckMessage(raw []byte) error {
	var blocks []block
	if err := json.Unmarshal(raw, &blocks); err != nil {
		return malformed("invalid_blocks_format", err)
	}
	if len(raw) > maxMessageBlocksLength {
		return malformed("msg_blocks_too_long", fmt.Errorf("%d bytes", len(raw)))
	}
	return malformed("invalid_blocks", checkBlocks(blocks, 50))
}

// CheckView returns what Slack would have against a modal or an App Home, given as JSON.
func CheckView(raw []byte) error {
	var v view
	if err := json.Unmarshal(raw, &v); err != nil {
		return malformed("invalid_arguments", err)
	}
	faults := []error{checkBlocks(v.Blocks, 100), within("private_metadata", v.Metadata, 0, 3000)}
	if v.Type == "modal" {
		faults = append(faults, v.Title.checkPlain("title", 24))
		if v.Submit != nil || slices.ContainsFunc(v.Blocks, func(b block) bool { return b.Type == "input" }) {
			faults = append(faults, v.Submit.checkPlain("submit", 24))
		}
		if v.Close != nil {
			faults = append(faults, v.Close.checkPlain("close", 24))
		}
	}
	return malformed("invalid_arguments", errors.Join(faults...))
}

func checkBlocks(blocks []block, limit int) error {
	faults := []error{count("blocks", len(blocks), 0, limit)}
	ids := map[string]bool{}
	for _, b := range blocks {
		if b.BlockID != "" && ids[b.BlockID] {
			faults = append(faults, fmt.Errorf("block_id %q is used twice", b.BlockID))
		}
		ids[b.BlockID] = true
		faults = append(faults, within("block_id", b.BlockID, 0, 255), b.check())
	}
	return errors.Join(faults...)
}

func (b block) check() error {
	var faults []error
	switch b.Type {
	case "divider":
	case "section":
		faults = append(faults, b.Text.check("section", 3000), count("section fields", len(b.Fields), 0, 10))
		for _, field := range b.Fields {
			faults = append(faults, field.check("section field", 2000))
		}
	case "header":
		faults = append(faults, b.Text.checkPlain("header", 150))
	case "context":
		faults = append(faults, count("context elements", len(b.Elements), 1, 10))
	case "actions":
		faults = append(faults, count("actions elements", len(b.Elements), 1, 25))
	case "input":
		faults = append(faults, b.Label.checkPlain("label", 2000), count("input elements", len(b.elements()), 1, 1))
		if b.Hint != nil {
			faults = append(faults, b.Hint.checkPlain("hint", 2000))
		}
	default:
		return fmt.Errorf("unknown block type %q", b.Type)
	}
	ids := map[string]bool{}
	for _, e := range b.elements() {
		if e.ActionID != "" && ids[e.ActionID] {
			faults = append(faults, fmt.Errorf("action_id %q is used twice in a block", e.ActionID))
		}
		ids[e.ActionID] = true
		faults = append(faults, within("action_id", e.ActionID, 0, 255), e.check())
	}
	return errors.Join(faults...)
}

func (e element) check() error {
	switch e.Type {
	case "mrkdwn", "plain_text":
		return e.asText().check("context text", 3000)
	case "button":
		if !slices.Contains([]string{"", "primary", "danger"}, e.Style) {
			return fmt.Errorf("unknown button style %q", e.Style)
		}
		return errors.Join(e.label().checkPlain("button text", 75), within("button value", e.Value, 0, 2000), e.Confirm.check())
	case "static_select":
		faults := []error{count("options", len(e.Options), 1, 100)}
		for _, o := range e.Options {
			faults = append(faults, o.Text.checkPlain("option text", 75), within("option value", o.Value, 1, 150))
		}
		return errors.Join(faults...)
	case "number_input":
		if e.Decimals == nil {
			return errors.New("a number_input lacks is_decimal_allowed")
		}
		return nil
	case "plain_text_input", "datepicker", "datetimepicker":
		return nil
	default:
		return fmt.Errorf("unknown element type %q", e.Type)
	}
}

func (d *dialog) check() error {
	if d == nil {
		return nil
	}
	return errors.Join(d.Title.checkPlain("dialog title", 100), d.Text.check("dialog text", 300), d.Confirm.checkPlain("confirm", 30),
		d.Deny.checkPlain("deny", 30))
}

func (t *text) check(what string, limit int) error {
	switch {
	case t == nil:
		return fmt.Errorf("%s is missing", what)
	case t.Type == "mrkdwn" && t.Emoji != nil, t.Type == "plain_text" && t.Verbatim:
		return fmt.Errorf("%s has a field that %s does not take", what, t.Type)
	case t.Type == "mrkdwn" && !t.Verbatim:
		// Slack would take it, and then ping any bare @name in it.
		return fmt.Errorf("%s is mrkdwn without verbatim", what)
	}
	return within(what, t.Text, 1, limit)
}

func (t *text) checkPlain(what string, limit int) error {
	if t != nil && t.Type != "plain_text" {
		return fmt.Errorf("%s must be plain_text", what)
	}
	return t.check(what, limit)
}

func within(what, s string, least, most int) error {
	return count("characters in "+what, utf8.RuneCountInString(s), least, most)
}

func count(what string, n, least, most int) error {
	if n < least || n > most {
		return fmt.Errorf("%d %s, where %d to %d are allowed", n, what, least, most)
	}
	return nil
}
