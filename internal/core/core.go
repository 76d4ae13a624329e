// Package core wires the store, the runner and dispatch together.
package core

import (
	"context"
	"errors"
	"log/slog"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"time"

	"medallion-bot/internal/config"
	"medallion-bot/internal/dispatch"
	"medallion-bot/internal/git"
	"medallion-bot/internal/job"
	"medallion-bot/internal/pii"
	"medallion-bot/internal/runner"
	"medallion-bot/internal/store"
	_ "medallion-bot/internal/task/all" // registers the task types
	_ "medallion-bot/internal/trigger"  // registers the triggers, and with them the verbs
	"medallion-bot/internal/verb"
	"medallion-bot/jobs"
)

// ErrLocked means that another process holds the store. Open does not wait for it.
var ErrLocked = store.ErrLocked

// Mode says what a Core runs.
type Mode uint8

const (
	// Serving resumes the whole queue, and prunes old history.
	Serving Mode = iota
	// OnDemand runs only what is started through this Core, and the queued runs that block it.
	OnDemand
)

// Core is the bot without its ways in.
type Core struct {
	Dispatcher *dispatch.Dispatcher
	Jobs       *job.Library

	runner *runner.Runner
}

// Library returns the configured jobs (the samples in the demo) without opening the store.
func Library(cfg *config.Config) *job.Library {
	env := job.Environment{
		Datasources:    map[string]job.Datasource{},
		Users:          slices.Sorted(maps.Keys(cfg.Users)),
		WebhookSecrets: slices.Sorted(maps.Keys(cfg.WebhookSecrets)),
		Secrets:        slices.Sorted(maps.Keys(cfg.Secrets)),
		Variables:      cfg.Variables,
	}
	for name, source := range cfg.Datasources {
		env.Datasources[name] = job.DatasourceOf(source.Settings)
	}
	if cfg.JobsDir == "" {
		return job.NewLibrary(overlay{os.DirFS(cfg.SavesTo()), jobs.Files}, "jobs", env)
	}
	// Messages reach Slack, so they name the folder as bot.yaml does and not by its whole path.
	name, err := filepath.Rel(cfg.BaseDir, cfg.JobsDir)
	if err != nil {
		name = cfg.JobsDir
	}
	return job.NewLibrary(os.DirFS(cfg.JobsDir), name, env)
}

// Open creates data_dir if need be, takes the store and settles what a crash left.
func Open(cfg *config.Config, mode Mode, log *slog.Logger) (*Core, error) {
	db, err := store.Open(cfg.DataDir)
	if err != nil {
		return nil, err
	}
	library := Library(cfg)
	tags := func(tx *store.Tx, asOf time.Time) *pii.Tags {
		all, _ := library.AsOf(asOf).All()
		return verb.Tags(tx, all)
	}
	r, err := runner.Open(runner.Options{
		Config: cfg, Store: db, Jobs: library.Environment(), Log: log, Tags: tags, Git: git.At(cfg.JobsDir), OnDemand: mode == OnDemand,
	})
	if err != nil {
		return nil, errors.Join(err, db.Close())
	}
	return &Core{Dispatcher: dispatch.New(r, library), Jobs: library, runner: r}, nil
}

// Drain returns when no run that this Core would run is left, or with ctx's error.
func (c *Core) Drain(ctx context.Context) error { return c.runner.Drain(ctx) }

// Close stops taking work, lets running statements finish until ctx ends, stops the rest, and leaves the queue for the next start.
// Dispatcher's reads and the mailbox work until it returns.
func (c *Core) Close(ctx context.Context) error {
	return errors.Join(c.runner.Close(ctx), c.runner.Store.Close())
}
