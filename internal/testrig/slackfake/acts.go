package slackfake

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"
)

// What people do in Slack. Each returns the envelope that tells the app, for Send.

// Say posts a message, given in Slack's markup, and returns its `message` event. thread is empty for a new root.
func (s *Server) Say(user, channel, thread, text string) Envelope {
	defer s.write()()
	m := s.add(Message{Channel: channel, Thread: thread, User: user, Text: text})
	event := m.wire(false)
	event["channel"], event["channel_type"], event["event_ts"] = channel, "channel", m.TS
	if strings.HasPrefix(channel, "D") {
		event["channel_type"] = "im"
	}
	return s.event(m.TS, event)
}

// Mention posts text after a mention of the bot, and returns its `app_mention` event.
func (s *Server) Mention(user, channel, thread, text string) Envelope {
	return s.Say(user, channel, thread, "<@"+BotUser+"> "+text).With("type", "app_mention")
}

// With returns a separate event that differs in one field: the `message` twin of a mention, or one that was `edited`.
func (e Envelope) With(field string, value any) Envelope {
	event := maps.Clone(e.payload["event"].(object))
	event[field] = value
	e.payload = maps.Clone(e.payload)
	e.payload["event"], e.payload["event_id"] = event, fmt.Sprint(e.payload["event_id"], "b")
	return e
}

// OpenHome is a user opening the app's Home tab.
func (s *Server) OpenHome(user string) Envelope {
	defer s.write()()
	return s.event("", object{"type": "app_home_opened", "user": user, "channel": DM(user), "tab": "home"})
}

// Challenge is Slack trying the request URL.
func Challenge(challenge string) Envelope {
	return Envelope{kind: "events_api", payload: object{"type": "url_verification", "challenge": challenge}}
}

func (s *Server) event(ts string, event object) Envelope {
	return Envelope{TS: ts, kind: "events_api", payload: object{
		"type": "event_callback", "team_id": Team, "event_id": s.newID("Ev"), "event_time": time.Now().Unix(), "event": event,
	}}
}

// Slash is a user typing the app's slash command.
func (s *Server) Slash(user, channel, text string) Envelope {
	defer s.write()()
	return Envelope{kind: "slash_commands", payload: object{
		"command": "/medallion", "text": text, "team_id": Team, "user_id": user, "channel_id": channel, "is_enterprise_install": "false",
		"trigger_id": s.newTrigger(user), "response_url": s.newResponseURL(channel, user),
	}}
}

// Click is a user pressing a button of a message, as that message stood when it was read.
func (s *Server) Click(user string, m Message, label string) (Envelope, error) {
	defer s.write()()
	e, err := s.press(user, parseBlocks(m.Blocks), label)
	if err != nil {
		return e, err
	}
	container := object{"type": "message", "channel_id": m.Channel, "message_ts": m.TS, "is_ephemeral": m.Private}
	if m.Thread != "" {
		container["thread_ts"] = m.Thread
	}
	e.payload["container"], e.payload["channel"] = container, object{"id": m.Channel}
	e.payload["response_url"] = s.newResponseURL(m.Channel, user)
	if !m.Private {
		e.payload["message"] = m.wire(false)
	}
	return e, nil
}

// ClickHome is a user pressing the first button with a label in their App Home.
func (s *Server) ClickHome(user, label string) (Envelope, error) {
	defer s.write()()
	home := s.homes[user]
	e, err := s.press(user, home.parse().Blocks, label)
	if err != nil {
		return e, err
	}
	e.payload["container"] = object{"type": "view", "view_id": home.ID}
	e.payload["view"] = object{"id": home.ID, "type": "home", "hash": home.Hash}
	return e, nil
}

func (s *Server) press(user string, blocks []block, label string) (Envelope, error) {
	for _, b := range blocks {
		for _, e := range b.elements() {
			if e.Type == "button" && e.label().Text == label {
				action := object{"type": "button", "block_id": b.BlockID, "action_id": e.ActionID, "value": e.Value, "text": e.Text, "action_ts": s.newTS()}
				if b.BlockID == "" {
					action["block_id"] = s.newID("auto")
				}
				return s.interaction("block_actions", user, "actions", []object{action}), nil
			}
		}
	}
	return Envelope{}, fmt.Errorf("no button %q in:\n%s", label, shown(blocks))
}

func (s *Server) interaction(kind, user, field string, value any) Envelope {
	return Envelope{kind: "interactive", payload: object{
		"type": kind, "team": object{"id": Team}, "user": object{"id": user}, "trigger_id": s.newTrigger(user), field: value,
	}}
}

// Submit is a user filling in their open modal, by the labels of its fields. A choice is given by its text, and a time in Unix seconds.
func (s *Server) Submit(user string, answers map[string]string) (Envelope, error) {
	defer s.write()()
	modal, open := s.modals[user]
	if !open {
		return Envelope{}, fmt.Errorf("%s has no modal open", user)
	}
	form, values := modal.parse(), object{}
	for _, b := range form.Blocks {
		if b.Type != "input" {
			continue
		}
		answer := answers[b.Label.Text]
		if answer == "" && !b.Optional {
			return Envelope{}, fmt.Errorf("the field %q is required", b.Label.Text)
		}
		state := object{"type": b.Element.Type}
		switch b.Element.Type {
		case "datepicker":
			state["selected_date"] = answer
		case "datetimepicker":
			state["selected_date_time"], _ = strconv.Atoi(answer)
		case "static_select":
			at := slices.IndexFunc(b.Element.Options, func(o option) bool { return o.Text.Text == answer })
			if at < 0 {
				return Envelope{}, fmt.Errorf("the field %q has no choice %q", b.Label.Text, answer)
			}
			state["selected_option"] = b.Element.Options[at]
		default:
			state["value"] = answer
		}
		values[b.BlockID] = object{b.Element.ActionID: state}
	}
	delete(s.modals, user)
	return s.interaction("view_submission", user, "view", object{
		"id": modal.ID, "type": "modal", "hash": modal.Hash, "callback_id": form.Callback, "private_metadata": form.Metadata, "state": object{"values": values},
	}), nil
}
