// Package local reaches the bot from a command: directly when this process can take the store,
// and otherwise through the socket of the process that holds it.
package local

import (
	"context"
	"time"

	"medallion-bot/internal/command"
	"medallion-bot/internal/config"
	"medallion-bot/internal/dispatch"
	"medallion-bot/internal/fault"
	"medallion-bot/internal/report"
)

// holder is whoever has the store: this process, or another one.
type holder interface {
	who() Holder
	// perform carries out a call, giving emit each part of the answer in turn.
	perform(ctx context.Context, c call, emit func(answer) error) error
}

// Request is what a command may ask. The caller is always the operator, so the socket carries no identity.
type Request struct {
	Command      *command.Command `json:"command,omitempty"`
	Args         []string         `json:"args,omitempty"`
	Flags        command.Command  `json:"flags,omitzero"`
	Text         string           `json:"text,omitempty"`
	DryRun       bool             `json:"dry_run,omitempty"`
	Yes          bool             `json:"yes,omitempty"`
	Conversation string           `json:"conversation,omitempty"`
}

type operation string

const (
	opHandle  operation = "handle"
	opConfirm operation = "confirm" // Subject is a pending command
	opDecline operation = "decline"
	opFollow  operation = "follow" // Subject is a run or back-fill
	opBackup  operation = "backup"
	opProbe   operation = "probe" // Subject is a datasource
)

// On the socket, each connection carries JSON lines: a greeting, one call, and answers up to one that is Last.
type (
	greeting struct {
		Holder
		Leaving bool `json:"leaving,omitempty"` // it takes no more calls, and will soon release the store
	}

	call struct {
		Operation  operation `json:"operation"`
		Request    Request   `json:"request,omitzero"`
		Subject    string    `json:"subject,omitempty"`
		Key        string    `json:"key,omitempty"`
		Zone       string    `json:"zone,omitempty"`
		ZoneOffset int       `json:"zone_offset,omitempty"`
	}

	answer struct {
		Reply *report.Reply `json:"reply,omitempty"`
		Data  []byte        `json:"data,omitempty"`
		Last  bool          `json:"last,omitempty"`
		Fault *fault.Error  `json:"fault,omitempty"`
	}
)

// Holder says which process has the store.
type Holder struct {
	PID     int    `json:"pid"`
	Command string `json:"command"` // "serve", "run", …
	Since   int64  `json:"since"`   // when it took the store, which tells two turns of one process apart
}

func (c call) request() dispatch.Request {
	r := c.Request
	return dispatch.Request{
		Caller:  dispatch.Caller{Name: config.Operator, Role: config.Admin, Via: dispatch.ViaCLI, Zone: time.FixedZone(c.Zone, c.ZoneOffset)},
		Command: r.Command, Args: r.Args, Flags: r.Flags, Text: r.Text, DryRun: r.DryRun, Yes: r.Yes, Conversation: r.Conversation, Key: c.Key,
	}
}
