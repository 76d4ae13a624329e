// Package mail holds the durable records of talking to Slack: what came in, and what is still to be sent.
package mail

import (
	"encoding/json"
	"slices"
	"time"

	"medallion-bot/internal/command"
	"medallion-bot/internal/sqltext"
	"medallion-bot/internal/view"
)

// Place is where a run reports.
type Place struct {
	Channel string `json:"channel"`          // a user's id stands for the direct messages with them
	Thread  string `json:"thread,omitempty"` // the root's ts; empty to post a new root
	User    string `json:"user,omitempty"`   // the Slack id of who asked
}

// Conversation names the thread for dispatch; it is empty outside a thread.
func (p Place) Conversation() string {
	if p.Thread == "" {
		return ""
	}
	return "slack:" + p.Channel + ":" + p.Thread
}

// Message is laid out and escaped, ready to post.
type Message struct {
	Text   string            `json:"text"` // for notifications and screen readers
	Blocks []json.RawMessage `json:"blocks,omitempty"`
}

// Posted is where a message of the bot's stands.
type Posted struct {
	Channel string `json:"channel"`
	Thread  string `json:"thread,omitempty"`
	TS      string `json:"ts"`
}

// Under is the place for what follows the message: its thread, or else a new thread on it.
func (p Posted) Under() Place {
	if p.Thread != "" {
		return Place{Channel: p.Channel, Thread: p.Thread}
	}
	return Place{Channel: p.Channel, Thread: p.TS}
}

// Incoming is a request that was acknowledged to Slack, and stays in the inbox until it is answered.
type Incoming struct {
	ID    string    `json:"id"`  // set by the store; sorts by age
	Key   string    `json:"key"` // the same for every copy that Slack delivers
	At    time.Time `json:"at"`
	Kind  Kind      `json:"kind"`
	Place Place     `json:"place"`
	// Root is set for a message that has no replies yet, and so no thread in which an ephemeral message would show.
	Root bool `json:"root,omitempty"`

	Text    string           `json:"text,omitempty"` // as Slack sent it, markup and all
	Command *command.Command `json:"command,omitempty"`
	Pending string           `json:"pending,omitempty"` // what a Confirm, Approve or Decline button decides
	Yes     bool             `json:"yes,omitempty"`
	// HeldSecret is set when one of the bot's own secrets was taken out of the request, which is then refused.
	HeldSecret bool `json:"held_secret,omitempty"`
	// Target is what a button acts on: all presses with one target make one action.
	Target string `json:"target,omitempty"`
	// Spent is the button's message as it should read once the button has acted.
	Spent *Edit `json:"spent,omitempty"`
}

// Kind is how an Incoming was made.
type Kind string

const (
	Typed      Kind = "message"
	Slash      Kind = "slash"
	Button     Kind = "button"
	HomeButton Kind = "home"
	Form       Kind = "form"
)

// Edit replaces a message.
type Edit struct {
	Of      Posted  `json:"of"`
	Message Message `json:"message"`
	Final   bool    `json:"final,omitempty"` // no later edit replaces it
}

// Notice is a report that is still to reach Slack. It is committed with its run, and stays until the final state is delivered.
type Notice struct {
	ID      string    `json:"id"` // set by the store; sorts by age
	At      time.Time `json:"at"`
	Subject string    `json:"subject,omitempty"` // a run or back-fill, whose present state is what gets posted
	Text    string    `json:"text,omitempty"`    // with a subject, the reply that started it; else all there is to say
	Place   Place     `json:"place"`
	// Unattended is set for a run that nobody asked for in Slack.
	Unattended *Unattended `json:"unattended,omitempty"`

	Reply  *Reply  `json:"reply,omitempty"`
	Edit   *Edit   `json:"edit,omitempty"`
	News   *News   `json:"news,omitempty"`
	Aside  *Aside  `json:"aside,omitempty"`
	Late   *Late   `json:"late,omitempty"`
	Posted *Posted `json:"posted,omitempty"` // the subject's message, once there is one to edit

	Offers  []view.Action `json:"offers,omitempty"`  // the buttons under Text
	Watch   string        `json:"watch,omitempty"`   // the run or back-fill whose end Place.User is to hear of
	Handled string        `json:"handled,omitempty"` // the failed run whose incident was taken or dismissed, from Place
	Unmuted string        `json:"unmuted,omitempty"` // the job whose held incidents are now to be told, after Text if there is any
}

// Aside is what one task of a run has to say, in a message of its own: its question, or its post.
type Aside struct {
	Run     string   `json:"run"`
	Task    string   `json:"task"`
	Under   string   `json:"under,omitempty"` // the notice whose message, not yet posted, begins the run's thread
	Mention []string `json:"mention,omitempty"`
	File    string   `json:"file,omitempty"` // the id of its chart, once that is uploaded
}

// Unattended is the job's `notify`, as it stood when the run was made.
type Unattended struct {
	Mention  []string `json:"mention,omitempty"` // Slack ids of people and groups
	Failure  bool     `json:"failure,omitempty"`
	Recovery bool     `json:"recovery,omitempty"`
	Success  bool     `json:"success,omitempty"`
	Warning  bool     `json:"warning,omitempty"`
}

// Reply is an answer that is posted once and not kept current.
type Reply struct {
	Message   Message         `json:"message"`
	Ephemeral bool            `json:"ephemeral,omitempty"` // shown to the asker alone
	Pending   string          `json:"pending,omitempty"`   // the command that its buttons decide
	Approval  bool            `json:"approval,omitempty"`  // admins must see it, so it is of no use in private
	Picture   string          `json:"picture,omitempty"`   // the run whose timeline follows it
	Result    json.RawMessage `json:"result,omitempty"`    // or else the result whose picture does
}

// News is what the end of a notice's subject means for a job that nobody is watching.
type News struct {
	Event    Event    `json:"event"`
	Incident string   `json:"incident,omitempty"`
	Warning  bool     `json:"warning,omitempty"`  // the incident is one of warnings
	Repaired []string `json:"repaired,omitempty"` // slices, named as in Incident.Days
	Failing  []string `json:"failing,omitempty"`  // slices that are still to be repaired
}

// Late is a missed deadline, or its end.
type Late struct {
	Job   string    `json:"job"`
	Text  string    `json:"text"`
	Run   string    `json:"run,omitempty"`  // that the text speaks of
	Since time.Time `json:"since,omitzero"` // the slot before the one that was missed
	Over  bool      `json:"over,omitempty"`
}

// Event is a kind of News.
type Event string

const (
	Succeeded      Event = "succeeded"
	Opened         Event = "opened"
	Repeated       Event = "repeated"
	PartlyResolved Event = "eased" // some of the failed days were repaired
	Resolved       Event = "resolved"
	Taken          Event = "taken"
	Dismissed      Event = "dismissed"
)

// Incident is one failure of an unattended job, however often it recurs, until successes repair it.
// Warnings make an incident too, until a run gives none.
type Incident struct {
	ID        string     `json:"id"` // JOB/NOTICE, so that a job's incidents lie together
	Job       string     `json:"job"`
	Signature string     `json:"signature"` // equal for the same failure
	Warning   bool       `json:"warning,omitempty"`
	Late      bool       `json:"late,omitempty"` // it is a missed deadline, and has no Days
	Task      string     `json:"task,omitempty"`
	Headline  string     `json:"headline"`
	Run       string     `json:"run"` // the first to fail
	Channel   string     `json:"channel"`
	Notify    Unattended `json:"notify"`
	// Days holds when each unrepaired slice last failed, by its name: "2027-01-15", or "2027-01-15 with region = DE".
	// It is empty once the incident is resolved. Slices holds their parameters, and is nil in the first release's records.
	Slices map[string]sqltext.Values `json:"slices,omitempty"`
	Days   map[string]time.Time      `json:"days,omitempty"`
	LastAt time.Time                 `json:"last_at"`
	Posted *Posted                   `json:"posted,omitempty"` // the root of its thread
	// Held is its last run or back-fill, while a mute has kept Slack from hearing of it at all.
	Held string `json:"held,omitempty"`
}

// Batch is changes to the mail, made in one commit.
type Batch struct {
	Answered  []string // messages, by id
	Notices   []Notice // one with no id is new
	Delivered []string // notices, by id
	Incidents []Incident
	Closed    []string // incidents, by id
}

// Empty reports whether there is nothing to commit.
func (b Batch) Empty() bool {
	return len(b.Answered)+len(b.Notices)+len(b.Delivered)+len(b.Incidents)+len(b.Closed) == 0
}

// Then is b followed by next.
func (b Batch) Then(next Batch) Batch {
	return Batch{
		Answered: slices.Concat(b.Answered, next.Answered),
		Notices:  slices.Concat(b.Notices, next.Notices), Delivered: slices.Concat(b.Delivered, next.Delivered),
		Incidents: slices.Concat(b.Incidents, next.Incidents), Closed: slices.Concat(b.Closed, next.Closed),
	}
}
