package dispatch

import (
	"context"
	"time"

	"medallion-bot/internal/command"
	"medallion-bot/internal/config"
	"medallion-bot/internal/mail"
	"medallion-bot/internal/runner"
)

// Via is the way by which a request came. Each way in declares its own. The gate goes by these traits, and never by the name.
type Via struct {
	Name       string // as the audit and runs record it
	Channel    bool   // others read the reply, so it holds no warehouse value and is of limited length
	MayAsk     bool   // a viewer may ask for a change, which then waits for an admin's approval
	Local      bool   // the caller has the bot's own files
	Redelivers bool   // a key names a delivery, so a repeat counts as the same request even if it would now give another command
	Agent      bool   // a model makes the request, so it sees only what a channel would, and each change waits for a person's yes
}

// Caller is who asks, as the way in has established it just now.
type Caller struct {
	Name string // tells people apart: the name under `users`, else one that the way in makes from their id
	Role config.Role
	Via  Via
	Zone *time.Location // for relative dates; nil is UTC
	// CurrentRole is set when the way in gave a role that it may take away again. It asks for the role now; with fresh, past any cache.
	CurrentRole func(ctx context.Context, fresh bool) (config.Role, error)
}

// seesValues is false in a channel even for an admin, since anyone there reads its threads.
func (c Caller) seesValues() bool { return c.Role == config.Admin && !c.Via.Channel && !c.Via.Agent }

// Request is one thing asked of the bot: a Command, else Args, else Text.
// Its JSON leaves out who asks and from where, which only the way in can establish.
type Request struct {
	Caller  `json:"-"`
	Command *command.Command `json:"command,omitempty"` // already typed, by a button, form or route
	Args    []string         `json:"args,omitempty"`    // `bot VERB ARG…`
	Flags   command.Command  `json:"flags,omitzero"`    // the clauses that were given as flags, beside Args
	Text    string           `json:"text,omitempty"`    // a message; beside a Command, only the words to audit

	// Key makes a repeat of this request do nothing again. The way in scopes it ("api:lead:KEY").
	// The same key with another command or text is refused as a Conflict at the field "Idempotency-Key".
	Key    string `json:"key,omitempty"`
	DryRun bool   `json:"dry_run,omitempty"` // say what would happen; change and record nothing
	Late   bool   `json:"-"`                 // it waited long before it was read, so a change asks for a yes
	Yes    bool   `json:"yes,omitempty"`     // an admin's yes given in advance: --yes, or a route that names exactly what to do

	// Retryable frees Key again once the yes that it asked for is declined, has expired or can no longer be given, as a button needs.
	Retryable bool `json:"-"`

	Setting command.Setting `json:"setting,omitzero"` // only for a DryRun

	Conversation string      `json:"conversation,omitempty"` // the thread or terminal conversation, whose state dispatch keeps
	Place        *mail.Place `json:"-"`                      // where a run that this starts reports; nil outside a chat
	// UserNamed gives the name under which the bot knows someone whom Text mentions, or "". It is nil where there are no mentions.
	UserNamed func(mention string) string `json:"-"`
}

// Change tells a subscriber that a run, a back-fill or the outbox changed.
type Change = runner.Change
