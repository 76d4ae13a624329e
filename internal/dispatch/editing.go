package dispatch

import (
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"medallion-bot/internal/catalog"
	"medallion-bot/internal/command"
	"medallion-bot/internal/config"
	"medallion-bot/internal/dag"
	"medallion-bot/internal/editor"
	"medallion-bot/internal/engine"
	"medallion-bot/internal/fault"
	"medallion-bot/internal/report"
	"medallion-bot/internal/runner"
	"medallion-bot/internal/store"
)

// Editing is not a verb, so no chat or model can change a job. Every error here is safe to show.

// MayEdit is nil for a caller who may read and change job files.
func (d *Dispatcher) MayEdit(c Caller) error {
	if err := adminOnly(c, "edit jobs"); err != nil {
		return err
	}
	if !d.config.Editor {
		return fault.New(fault.Forbidden, "The editor is off. `editor: true` in bot.yaml lets admins change job files.")
	}
	return nil
}

func adminOnly(c Caller, what string) error {
	if c.Role == config.Viewer {
		return fault.New(fault.Forbidden, "Only an admin may %s, and %s is a viewer.", what, c.Name)
	}
	return requireRole(c)
}

// Source returns a job's files, byte for byte.
func (d *Dispatcher) Source(c Caller, job string) (editor.Source, error) {
	if err := d.MayEdit(c); err != nil {
		return editor.Source{}, err
	}
	return d.editor.Open(job)
}

// CheckSource judges a draft, and writes nothing. job is "" for a new one.
func (d *Dispatcher) CheckSource(ctx context.Context, c Caller, job string, draft editor.Source) (*editor.Checked, error) {
	if err := d.MayEdit(c); err != nil {
		return nil, err
	}
	return d.editor.Check(ctx, job, draft)
}

// SaveSource writes a draft. The audit entry is committed before any file changes.
func (d *Dispatcher) SaveSource(ctx context.Context, c Caller, job string, draft editor.Source) (saved editor.Source, err error) {
	audit := func(job, text string, outcome report.Outcome, reason string) error {
		entry := store.AuditEntry{By: c.Name, Via: c.Via.Name, Job: d.storable(job), Text: d.storable(text), Outcome: string(outcome), Reason: d.storable(reason)}
		if err := d.runner.Do(context.WithoutCancel(ctx), func(s *runner.Step) error { entry.At = s.Now; s.AddAudit(entry); return nil }); err != nil {
			return d.publicError(err)
		}
		return nil
	}
	var paused bool
	if err = d.MayEdit(c); err == nil {
		saved, err = d.editor.Save(ctx, c.Name, job, draft, func(job, summary string) (err error) {
			if paused, err = d.pauseRemoved(ctx, c, job); err != nil {
				return err
			}
			return audit(job, summary, report.Saved, "")
		})
	}
	if err == nil && paused {
		saved.Notes = append(saved.Notes, "An earlier job of this name was left switched on. This one is off until you resume it.")
	}
	if err != nil {
		_ = audit(job, "save "+job, report.Refused, err.Error()) // the refusal stands even when the store cannot be written
	}
	return saved, err
}

// HasFile reports whether a file has the job, sound or broken.
func (d *Dispatcher) HasFile(job string) bool { _, found := d.jobs.Locate(job); return found }

// pauseRemoved switches off a job whose file is gone, so that a new job of its name does not begin with its triggers on.
func (d *Dispatcher) pauseRemoved(ctx context.Context, c Caller, job string) (paused bool, _ error) {
	if d.HasFile(job) {
		return false, nil
	}
	state, err := readAs(d, c, func(tx *store.Tx) (store.Schedule, error) {
		state, _ := store.Schedules.Get(tx, job)
		return state, nil
	})
	if err != nil || !state.Enabled && state.Resumes == nil {
		return false, err
	}
	if reply := d.Handle(ctx, Request{Caller: c, Command: &command.Command{Verb: command.Pause, Job: job}}); reply.Outcome == report.Refused {
		return false, fault.New(reply.Code, "%s", reply.Text)
	}
	return true, nil
}

// History lists the commits that changed a job's files.
func (d *Dispatcher) History(ctx context.Context, c Caller, job, cursor string) (editor.History, error) {
	if err := requireRole(c); err != nil {
		return editor.History{}, err
	}
	return d.editor.History(ctx, job, cursor, d.maskFor(c))
}

// Revision returns what a commit did to a job's files.
func (d *Dispatcher) Revision(ctx context.Context, c Caller, job, commit string) (editor.Revision, error) {
	if err := requireRole(c); err != nil {
		return editor.Revision{}, err
	}
	return d.editor.Revision(ctx, job, commit, d.maskFor(c))
}

func (d *Dispatcher) maskFor(c Caller) func(string) string {
	reader := d.reader(c)
	return func(text string) string { return reader.Mask(d.config.Redact(text)) }
}

// LastRuns returns a job's newest runs, back to the last that was asked to run every task.
func (d *Dispatcher) LastRuns(c Caller, job string) ([]*report.Run, error) {
	const furthestBack = 20
	return readAs(d, c, func(tx *store.Tx) (runs []*report.Run, _ error) {
		for header := range tx.Headers(store.Filter{Job: job}, 0) {
			runs = append(runs, d.reader(c).Run(tx.Run(header.ID)))
			if !header.Partial() && header.Status != dag.Queued || len(runs) == furthestBack {
				break
			}
		}
		return runs, nil
	})
}

// Datasources lists their names.
func (d *Dispatcher) Datasources() []string { return slices.Sorted(maps.Keys(d.config.Datasources)) }

// Limits on one level of a datasource's schema.
const (
	mostObjects   = 10_000
	schemaTimeout = 100 * time.Second // a warehouse may have to start
)

// Schema lists what a datasource holds directly under a path of names. It reads no rows.
func (d *Dispatcher) Schema(ctx context.Context, c Caller, datasource string, path []string) (catalog.Level, error) {
	if err := adminOnly(c, "browse a datasource"); err != nil {
		return catalog.Level{}, err
	}
	source, known := d.config.Datasources[datasource]
	if !known {
		return catalog.Level{}, fault.New(fault.NotFound, "There is no datasource %.128q in bot.yaml.%s", datasource, fault.Suggest(datasource, d.Datasources()))
	}
	browser, ok := source.Settings.Flavour().(engine.Browser)
	if !ok {
		return catalog.Level{}, fault.New(fault.Invalid, "A datasource of type %s cannot list what it holds.", source.Type)
	}
	ctx, cancel := context.WithTimeout(ctx, schemaTimeout)
	defer cancel()
	level, err := engine.Browse(browser, source.Settings.Dialect(), path, mostObjects, func(sql string, keep int) (engine.Result, error) {
		return d.runner.Query(ctx, datasource, engine.Statement{SQL: sql, KeepRows: keep})
	})
	if cause, ok := errors.AsType[*engine.Error](err); ok && cause.Class == engine.SQLError {
		return level, fault.New(fault.Invalid, "%s", d.config.Redact(cause.Message)).At("path")
	} else if ok {
		return level, fault.New(fault.Unavailable, "%s", d.config.Redact(cause.Message))
	} else if err != nil {
		return level, d.publicError(err)
	}
	return level, nil
}
