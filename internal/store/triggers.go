package store

import (
	"time"

	"medallion-bot/internal/dag"
	"medallion-bot/internal/mail"
	"medallion-bot/internal/sqltext"
)

// What triggers have dealt with. Schedules holds each job's switch.
var (
	// Completions holds each day that a whole run or a back-fill has loaded, by Within(job, Key(step)+Key(run)).
	Completions = NewTable[Completion]("completions")
	// HeldBack holds the completions that a following job cannot act on yet, by Within(that job, …).
	HeldBack  = NewTable[Completion]("held_completions")
	Places    = NewTable[Place]("trigger_places") // by Within(type of trigger, job)
	SeenFiles = NewTable[string]("seen_files")    // each file's version, by Within(job, glob) + "\x00" + name
	Rounds    = NewTable[Round]("rounds")         // by job
	Deadlines = NewTable[Deadline]("deadlines")   // by job
)

// Completion is a run that loaded a day whole.
type Completion struct {
	Job           string         `json:"job"`
	Step          uint64         `json:"step"`
	At            time.Time      `json:"at"`
	Day           dag.Day        `json:"day"`
	RunDate       string         `json:"run_date"`
	Parameters    sqltext.Values `json:"parameters,omitempty"`
	DateParameter string         `json:"date_parameter,omitempty"`
	Chain         []string       `json:"chain,omitempty"`
}

// Place is how far a job's triggers of one type have got.
type Place struct {
	Through map[string]uint64 `json:"through"`          // the last step dealt with, for each job or table that they name
	Closed  uint64            `json:"closed,omitempty"` // the sum of those jobs' Record.Closed, which rises when days are checked
}

// Round is the state of a continuous job.
type Round struct {
	Run uint64 `json:"run,omitempty"` // the round whose end is yet to be dealt with
	// Notice is that round's, held out of the outbox until it has something to tell. Told says that it had before its end.
	Notice   *mail.Notice `json:"notice,omitempty"`
	Told     bool         `json:"told,omitempty"`
	Failures int          `json:"failures,omitempty"` // in a row
	EndedAt  time.Time    `json:"ended_at,omitzero"`  // of the last round that left history
}

// Deadline is the state of a job's deadline.
type Deadline struct {
	Cron        Cron      `json:"cron"`
	Since       time.Time `json:"since"`                   // earlier slots do not count
	Alerted     time.Time `json:"alerted,omitzero"`        // the last slot that was reported as missed
	OnByDefault bool      `json:"on_by_default,omitempty"` // the job had no trigger to resume
	// Open is set from an alert until a whole run completes. LastWhole is Record.LastWhole at the alert.
	Open      bool      `json:"open,omitempty"`
	LastWhole time.Time `json:"last_whole,omitzero"`
}
