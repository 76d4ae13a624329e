package store

import (
	"time"

	"medallion-bot/internal/command"
)

// What dispatch keeps of requests.
var (
	Receipts      = NewTable[Receipt]("request_keys")       // by request key
	Proposals     = NewTable[Proposal]("proposals")         // by id
	Conversations = NewTable[Conversation]("conversations") // by conversation
	Schedules     = NewTable[Schedule]("schedules")         // by job
)

// Receipt is what a keyed request came to, so that a repeat does nothing again.
type Receipt struct {
	At       time.Time       `json:"at"`
	By       string          `json:"by"`
	Digest   string          `json:"digest,omitempty"` // of what was asked
	Command  command.Command `json:"command"`
	Text     string          `json:"text"`
	Subject  string          `json:"subject,omitempty"`
	Proposal string          `json:"proposal,omitempty"`
}

// Proposal is a command that waits for a yes.
type Proposal struct {
	Command   command.Command `json:"command"`
	Version   string          `json:"version,omitempty"` // of the job that was shown
	Shown     string          `json:"shown,omitempty"`   // a digest of what the command was said to do
	Listed    []string        `json:"listed,omitempty"`  // what an `all` form was said to touch
	By        string          `json:"by"`
	Via       string          `json:"via"`
	Text      string          `json:"text,omitempty"`
	Approval  bool            `json:"approval,omitempty"`
	ExpiresAt time.Time       `json:"expires_at"`
	DecidedBy string          `json:"decided_by,omitempty"`
	Declined  bool            `json:"declined,omitempty"`
	Outdated  bool            `json:"outdated,omitempty"` // a yes was refused, since what was shown had changed
	Subject   string          `json:"subject,omitempty"`
}

// Conversation is what a thread is about, and what it waits for.
type Conversation struct {
	At        time.Time         `json:"at"`
	Subject   string            `json:"subject,omitempty"`
	Last      *command.Command  `json:"last,omitempty"`
	Question  *command.Question `json:"question,omitempty"`
	AskedOf   string            `json:"asked_of,omitempty"`
	AskedAt   time.Time         `json:"asked_at,omitzero"`
	Proposals []string          `json:"proposals,omitempty"` // those that a typed yes may mean
	Talked    bool              `json:"talked,omitempty"`    // people have spoken to each other since the last of them
}

// Schedule is the state of a job's schedule triggers.
type Schedule struct {
	Enabled bool      `json:"enabled"`
	Resumed time.Time `json:"resumed,omitzero"`
	Through time.Time `json:"through"`         // slots up to here are dealt with; while paused, when the pause began
	Crons   []Cron    `json:"crons"`           // the triggers that Through refers to
	Warned  time.Time `json:"warned,omitzero"` // the last slot reported as lost to a broken job file
	// Fired is the latest stretches of time in which every slot ran, so that none runs again when the clock is set back.
	Fired   []Stretch `json:"fired,omitempty"`
	Resumes *Timer    `json:"resumes,omitempty"` // while it is paused until a set time
}

// Stretch is a span of time, with both its ends.
type Stretch struct {
	From time.Time `json:"from"`
	To   time.Time `json:"to"`
}

// Cron is one schedule trigger.
type Cron struct {
	Cron string `json:"cron"`
	Zone string `json:"zone"`
}
