package dispatch

import (
	"cmp"
	"context"
	"errors"
	"io"
	"time"

	"medallion-bot/internal/dag"
	"medallion-bot/internal/engine"
	"medallion-bot/internal/fault"
	"medallion-bot/internal/report"
	"medallion-bot/internal/serial"
	"medallion-bot/internal/store"
	"medallion-bot/internal/verb"
	"medallion-bot/internal/view"
)

// IsBackfill tells a back-fill's id ("b7") from a run's ("42").
func IsBackfill(id string) bool {
	_, isBackfill := dag.ParseID(id)
	return isBackfill
}

// Run returns a run as the caller may see it. Its error is a *fault.Error.
func (d *Dispatcher) Run(c Caller, id string) (*report.Run, error) {
	return readAs(d, c, func(tx *store.Tx) (*report.Run, error) {
		run, err := verb.ReadRun(tx, d.reader(c), id)
		verb.AddRisk(tx, d.jobs.AsOf(time.Now()), run)
		return run, err
	})
}

// Backfill returns a back-fill as the caller may see it. Its error is a *fault.Error.
func (d *Dispatcher) Backfill(c Caller, id string) (*report.Backfill, error) {
	return readAs(d, c, func(tx *store.Tx) (*report.Backfill, error) { return verb.ReadBackfill(tx, d.reader(c), id) })
}

// Subject is Run or Backfill, as the id says, in a reply that holds nothing else.
func (d *Dispatcher) Subject(c Caller, id string) (report.Reply, error) {
	return readAs(d, c, func(tx *store.Tx) (report.Reply, error) {
		read, err := verb.ReadSubject(tx, d.reader(c), id)
		verb.AddRisk(tx, d.jobs.AsOf(time.Now()), read.Run)
		return read, err
	})
}

// Overview returns the whole bot on one screen. A look at it is not audited. Its error is a *fault.Error.
func (d *Dispatcher) Overview(ctx context.Context, c Caller) (view.View, error) {
	if err := requireRole(c); err != nil {
		return nil, err
	}
	return verb.Overview(ctx, d.newVerbRequest(&exchange{Request: Request{Caller: c}, jobs: d.jobs.AsOf(time.Now())}))
}

func readAs[T any](d *Dispatcher, c Caller, read func(*store.Tx) (T, error)) (found T, err error) {
	if err = requireRole(c); err == nil {
		err = d.View(func(tx *store.Tx) (err error) { found, err = read(tx); return err })
	}
	return found, err
}

// canonicalID spells an id as a Change does, so that listeners match it.
func canonicalID(id string) string {
	number, isBackfill := dag.ParseID(id)
	switch {
	case number == 0:
		return "none"
	case isBackfill:
		return dag.BackfillID(number)
	default:
		return dag.RunID(number)
	}
}

func (d *Dispatcher) signal(id string, when func(Change) bool) (<-chan struct{}, func()) {
	signal := serial.NewSignal()
	return signal, d.runner.Listen(canonicalID(id), func(change Change) {
		if when(change) {
			signal.Raise()
		}
	})
}

// Watch signals after each commit that changes the run or back-fill; signals merge. Watch first, then read.
func (d *Dispatcher) Watch(id string) (changed <-chan struct{}, stop func()) {
	return d.signal(id, func(Change) bool { return true })
}

// Wait returns nil when the run or back-fill has ended, and otherwise ctx's error or why the runner stopped.
func (d *Dispatcher) Wait(ctx context.Context, id string) error {
	ended, stop := d.signal(id, func(change Change) bool { return change.Ended })
	defer stop()
	var found verb.Subject
	if err := d.View(func(tx *store.Tx) (err error) { found, err = verb.FindSubject(tx, id); return err }); err != nil || found.Status.Ended() {
		return err
	}
	return d.runner.Await(ctx, ended)
}

// Subscribe calls f after each commit, once for each change. f runs on the runner's goroutine and must not block.
func (d *Dispatcher) Subscribe(f func(Change)) (stop func()) { return d.runner.Listen("", f) }

// Serving reports whether a server runs, which sees a run through however long it waits.
func (d *Dispatcher) Serving() bool { return !d.runner.OnDemand }

// Health is nil while work can be recorded.
func (d *Dispatcher) Health() error {
	if err := cmp.Or(d.runner.Health(), d.runner.WarehouseHealth()); err != nil {
		return err
	}
	return d.store.View(func(*store.Tx) error { return nil })
}

// Stats is for metrics.
func (d *Dispatcher) Stats() (stats report.Stats, err error) {
	stats.LastSuccess = map[string]time.Time{}
	err = d.View(func(tx *store.Tx) error {
		stats.Queued, stats.Running, stats.Outbox = len(tx.RunIDs(dag.Queued)), len(tx.RunIDs(dag.Running)), store.Outbox.Len(tx)
		for name, record := range store.Records.All(tx, "") {
			if !record.LastSuccess.IsZero() {
				stats.LastSuccess[name] = record.LastSuccess
			}
		}
		return nil
	})
	return stats, err
}

// Backup writes a consistent copy of the store. Only the operator may.
func (d *Dispatcher) Backup(c Caller, w io.Writer) error {
	if err := operatorOnly(c); err != nil {
		return err
	}
	return d.store.Backup(w)
}

// Probe sends SELECT 1 to a datasource, for `bot doctor`. Only the operator may.
func (d *Dispatcher) Probe(ctx context.Context, c Caller, datasource string) error {
	if err := operatorOnly(c); err != nil {
		return err
	}
	_, err := d.runner.Query(ctx, datasource, engine.Statement{SQL: "SELECT 1"})
	if cause, ok := errors.AsType[*engine.Error](err); ok {
		return fault.New(fault.Unavailable, "%s", d.config.Redact(cause.Message))
	}
	return err
}
