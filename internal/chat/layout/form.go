package layout

import (
	"encoding/json"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/slack-go/slack"

	"medallion-bot/internal/command"
	"medallion-bot/internal/mail"
	"medallion-bot/internal/report"
	"medallion-bot/internal/sqltext"
	"medallion-bot/internal/words"
)

const (
	maxFormState = 3000
	maxFields    = 99
	maxOptions   = 100
	maxOption    = 150
)

// A field's action_id says how to read its answer, and its block_id names the parameter.
const (
	fieldDate   = "date"
	fieldTime   = "time"
	fieldChoice = "choice"
	fieldText   = "text"
	fieldTyped  = "typed" // a number if it is a plain one, else text
)

// Form is a command that lacks parameters, and where it was asked for. It travels in the modal.
type Form struct {
	Command command.Command `json:"command"`
	Place   mail.Place      `json:"place"`
}

// View is a modal with a typed field for each parameter.
func (f Form) View(missing []report.Parameter) (slack.ModalViewRequest, error) {
	state := encode(f)
	if len(state) > maxFormState || len(missing) > maxFields {
		return slack.ModalViewRequest{}, errors.New("the command is too long for a form")
	}
	blocks := []slack.Block{slack.NewSectionBlock(markup(code(f.Command.String(), maxSection)), nil, nil)}
	for _, param := range missing {
		var hint *slack.TextBlockObject
		if strings.TrimSpace(param.Description) != "" {
			hint = label(param.Description, 2000)
		}
		blocks = append(blocks, slack.NewInputBlock(param.Name, label(param.Name, 2000), hint, field(param)))
	}
	return slack.ModalViewRequest{
		Type: slack.VTModal, Title: label(f.Command.Job, 24), Submit: label("Submit", 24), Close: label("Cancel", 24),
		Blocks: slack.Blocks{BlockSet: blocks}, PrivateMetadata: string(state),
	}, nil
}

func field(param report.Parameter) slack.BlockElement {
	choices := param.Choices()
	unfit := func(v sqltext.Value) bool { return len(encode(v)) > maxOption || words.OneLine(v.String()) == "" }
	if len(choices) > 0 && len(choices) <= maxOptions && !slices.ContainsFunc(choices, unfit) {
		options := make([]*slack.OptionBlockObject, len(choices))
		for i, v := range choices {
			options[i] = slack.NewOptionBlockObject(string(encode(v)), label(v.String(), maxButtonText), nil)
		}
		return slack.NewOptionsSelectBlockElement(slack.OptTypeStatic, nil, fieldChoice, options...)
	}
	switch param.Type {
	case "date":
		return slack.NewDatePickerBlockElement(fieldDate)
	case "timestamp":
		return slack.NewDateTimePickerBlockElement(fieldTime)
	case "integer", "number":
		return slack.NewNumberInputBlockElement(nil, fieldTyped, param.Type == "number")
	case "string":
		return slack.NewPlainTextInputBlockElement(nil, fieldText)
	default:
		return slack.NewPlainTextInputBlockElement(nil, fieldTyped)
	}
}

// ReadForm returns a submitted form, with the answers in its command.
func ReadForm(modal slack.View) (Form, error) {
	var f Form
	if err := json.Unmarshal([]byte(modal.PrivateMetadata), &f); err != nil {
		return f, err
	}
	if modal.State == nil {
		return f, errors.New("the form has no answers")
	}
	if f.Command.Parameters == nil {
		f.Command.Parameters = sqltext.Values{}
	}
	for name, fields := range modal.State.Values {
		for kind, answer := range fields {
			var value sqltext.Value
			switch kind {
			case fieldDate:
				value = sqltext.TextValue(answer.SelectedDate)
			case fieldTime:
				value = sqltext.TextValue(time.Unix(answer.SelectedDateTime, 0).UTC().Format(time.RFC3339))
			case fieldChoice:
				if err := json.Unmarshal([]byte(answer.SelectedOption.Value), &value); err != nil {
					return f, err
				}
			case fieldText:
				value = sqltext.TextValue(answer.Value)
			default:
				value = sqltext.Typed(strings.TrimSpace(answer.Value))
			}
			f.Command.Parameters[name] = value
		}
	}
	return f, nil
}
