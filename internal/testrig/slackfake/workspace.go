package slackfake

import (
	"encoding/json"
	"slices"
	"strings"
)

// User is a member of the workspace, or a visitor.
type User struct {
	ID, Name string
	Zone     string // an IANA name
	Team     string // empty for the home team
	Guest    bool
	Stranger bool
	Bot      bool
	Deleted  bool
}

// Membership is how the bot stands to a channel.
type Membership uint8

const (
	Joined Membership = iota
	Absent            // a public channel that the bot is not in
	Archived
)

// Message is a message as it stands now.
type Message struct {
	Channel, TS, Thread string
	User                string // the author; for a private message, its only reader
	Text                string
	Blocks              json.RawMessage
	Metadata            json.RawMessage
	File                *File
	Edits               int
	Private             bool // ephemeral
	deleted             bool
}

// File is an upload.
type File struct {
	Name, Title, AltText string
	Content              []byte
	size                 int
}

// View is a modal or an App Home.
type View struct {
	ID, Hash string
	JSON     json.RawMessage
}

type channel struct {
	membership Membership
	all        []*Message
	byTS       map[string]*Message
	threads    map[string][]*Message // replies, by their root
}

func newChannel(m Membership) *channel {
	return &channel{membership: m, byTS: map[string]*Message{}, threads: map[string][]*Message{}}
}

// DM is the id of the channel between a user and the bot.
func DM(user string) string { return "D" + user }

// SetUser adds or replaces a user.
func (s *Server) SetUser(u User) {
	defer s.write()()
	s.users[u.ID] = u
	if s.channels[DM(u.ID)] == nil {
		s.channels[DM(u.ID)] = newChannel(Joined)
	}
}

// SetGroup adds or replaces a user group.
func (s *Server) SetGroup(id string, members ...string) {
	defer s.write()()
	s.groups[id] = members
}

// SetChannel adds a channel, or changes how the bot stands to it.
func (s *Server) SetChannel(id string, m Membership) {
	defer s.write()()
	if s.channels[id] == nil {
		s.channels[id] = newChannel(m)
	}
	s.channels[id].membership = m
}

// SetScopes replaces the bot token's scopes.
func (s *Server) SetScopes(scopes ...string) {
	defer s.write()()
	s.scopes = scopes
}

// Delete removes a message, as a workspace admin can.
func (s *Server) Delete(m Message) {
	defer s.write()()
	c := s.channels[m.Channel]
	c.byTS[m.TS].deleted = true
	delete(c.byTS, m.TS)
}

// Posts returns all that the bot has posted in a channel, threads included, oldest first.
func (s *Server) Posts(channel string) []Message {
	defer s.read()()
	return byBot(s.channels[channel].all)
}

// Replies returns what the bot has posted under a message, oldest first.
func (s *Server) Replies(channel, root string) []Message {
	defer s.read()()
	return byBot(s.channels[channel].threads[root])
}

// Private returns the ephemeral messages that a user was shown, by the Web API or a response_url.
func (s *Server) Private(user string) []Message {
	defer s.read()()
	return slices.DeleteFunc(slices.Clone(s.private), func(m Message) bool { return m.User != user })
}

// Modal returns the modal that a user has open.
func (s *Server) Modal(user string) (View, bool) {
	defer s.read()()
	view, ok := s.modals[user]
	return view, ok
}

// Home returns a user's App Home.
func (s *Server) Home(user string) (View, bool) {
	defer s.read()()
	view, ok := s.homes[user]
	return view, ok
}

func byBot(messages []*Message) (kept []Message) {
	for _, m := range messages {
		if m.User == BotUser && !m.deleted {
			kept = append(kept, *m)
		}
	}
	return kept
}

// add gives a message its ts. As in Slack, a reply to a root that is gone lands in the channel.
func (s *Server) add(m Message) *Message {
	c := s.channels[m.Channel]
	m.TS = s.newTS()
	if c.byTS[m.Thread] == nil {
		m.Thread = ""
	} else {
		c.threads[m.Thread] = append(c.threads[m.Thread], &m)
	}
	c.all = append(c.all, &m)
	c.byTS[m.TS] = &m
	return &m
}

// Shown is what a reader sees, a block to a line, with markup left in and buttons in brackets.
func (m Message) Shown() string {
	if len(parseBlocks(m.Blocks)) == 0 {
		return m.Text
	}
	return shown(parseBlocks(m.Blocks))
}

// Shown is what a reader sees, as for a Message.
func (v View) Shown() string { return shown(v.parse().Blocks) }

// Pings lists the mentions that the message would notify, such as <@U1> and <!channel>.
func (m Message) Pings() []string {
	return slices.Compact(slices.Sorted(slices.Values(mention.FindAllString(m.Text+"\n"+m.Shown(), -1))))
}

func shown(blocks []block) string {
	var lines []string
	for _, b := range blocks {
		var parts []string
		for _, t := range []*text{b.Text, b.Label} {
			if t != nil {
				parts = append(parts, t.Text)
			}
		}
		for _, e := range b.elements() {
			switch e.Type {
			case "button":
				parts = append(parts, "["+e.label().Text+"]")
			case "mrkdwn", "plain_text":
				parts = append(parts, e.asText().Text)
			default:
				parts = append(parts, "("+e.Type+")")
			}
		}
		lines = append(lines, strings.Join(parts, " "))
	}
	return strings.Join(lines, "\n")
}
