// Package runner commits each step of each run, and only then performs its effects.
// One goroutine owns all live state, and puts whatever happens together into one commit.
package runner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"medallion-bot/internal/config"
	"medallion-bot/internal/fault"
	"medallion-bot/internal/git"
	"medallion-bot/internal/job"
	"medallion-bot/internal/pii"
	"medallion-bot/internal/store"
)

// These bound how long one commit can keep its first request waiting.
const (
	largestBatch    = 256
	longestPatience = 2 * time.Millisecond
)

// Options is what a Runner is made of.
type Options struct {
	Config *config.Config
	Store  *store.Store
	Jobs   job.Environment // for reading back the job versions that runs began with
	Log    *slog.Logger
	// Tags gives the personal columns of every table, over all jobs, with every edit made before asOf.
	Tags func(tx *store.Tx, asOf time.Time) *pii.Tags
	Git  *git.Folder // the jobs folder, whose commit each run records; may be nil
	// OnDemand leaves the stored queue alone, but for the runs that block one started here.
	OnDemand bool
}

// Runner is safe for concurrent use.
type Runner struct {
	Options
	Hub

	operations chan operation
	quit       chan struct{} // closed to end the loop
	done       chan struct{} // closed when the loop has ended
	broken     chan struct{} // closed when a commit has failed
	failure    atomic.Pointer[fault.Error]
	attempts   workers
	sending    context.Context // ends when statements must stop, because the bot is stopping
	interrupt  context.CancelCauseFunc
	asking     context.Context // of what the runner asks an engine for itself; it ends as soon as the bot is stopping
	stopAsking context.CancelFunc
	warehouses map[string]*warehouse

	// The rest belongs to the loop.
	queue    queue
	atlas    atlas
	orphans  []*orphan
	draining bool
	idle     []chan struct{} // closed when no wanted run is left

	// The next commit hopes for this many operations: those that the last one found waiting, and the ends of its attempts.
	expected   int
	expectedBy time.Time
}

type operation struct {
	do   func(*Step)
	done chan error // gets the commit's outcome; nil when nobody waits
}

// Open settles what a crash left, and starts the loop.
func Open(o Options) (*Runner, error) {
	r := &Runner{
		Options:    o,
		operations: make(chan operation, largestBatch),
		quit:       make(chan struct{}),
		done:       make(chan struct{}),
		broken:     make(chan struct{}),
		warehouses: newWarehouses(o.Config),
		queue:      newQueue(),
		atlas:      atlas{surveys: map[string]*survey{}},
	}
	r.attempts.next, r.attempts.quit = make(chan func()), r.quit
	r.sending, r.interrupt = context.WithCancelCause(context.Background())
	r.asking, r.stopAsking = context.WithCancel(context.Background())
	r.commit([]operation{{do: func(s *Step) {
		if fault.Contain(r.Log, "start-up", s.recover) {
			s.Fail(errors.New("its history could not be read back"))
		}
	}}})
	if err := r.Health(); err != nil {
		r.stopAsking()
		return nil, err
	}
	go r.loop()
	if !o.OnDemand {
		go r.keepPruning()
	}
	return r, nil
}

// Do runs change inside the next commit, and returns once that is on disk. The commit is shared,
// so change must return its error before it writes anything, unless it wants those writes kept.
func (r *Runner) Do(ctx context.Context, change func(*Step) error) error {
	var err error = errPanicked // unless change returns
	op := operation{do: func(s *Step) { err = change(s) }, done: make(chan error, 1)}
	select {
	case r.operations <- op:
	case <-r.done:
		return errStopping
	case <-ctx.Done():
		return ctx.Err()
	}
	select {
	case failure := <-op.done:
		return cmp.Or(failure, err)
	case <-r.done:
		if len(op.done) == 0 {
			return errStopping
		}
		return cmp.Or(<-op.done, err)
	}
}

// post is Do for callers that need no answer.
func (r *Runner) post(do func(*Step)) {
	select {
	case r.operations <- operation{do: do}:
	case <-r.done:
	}
}

func (r *Runner) loop() {
	defer close(r.done)
	batch := make([]operation, 0, largestBatch)
	for {
		select {
		case op := <-r.operations:
			batch = append(batch[:0], op)
		case <-r.quit:
			return
		}
		batch = r.gather(batch)
		r.commit(batch)
		clear(batch)
	}
}

// gather adds all that is waiting. Tasks that were launched together and end at once would otherwise split into two groups
// that take turns at the disk, so the first to end waits for the rest, while that costs less than a commit of their own.
func (r *Runner) gather(batch []operation) []operation {
	for len(batch) < largestBatch {
		if len(r.operations) > 0 {
			batch = append(batch, <-r.operations)
			continue
		}
		patience := time.Until(r.expectedBy)
		if len(batch) >= r.expected || patience <= 0 {
			break
		}
		select {
		case op := <-r.operations:
			batch = append(batch, op)
		case <-time.After(patience):
		}
	}
	return batch
}

func (r *Runner) commit(batch []operation) {
	outcome := r.Health()
	if outcome == nil {
		began := time.Now()
		step := &Step{runner: r, Now: began.UTC(), head: sync.OnceValue(r.Git.Head)}
		if err := r.Store.Update(func(tx *store.Tx) {
			step.Tx = tx
			for _, op := range batch {
				fault.Contain(r.Log, "a request", func() { op.do(step) })
				step.settle()
			}
		}); err != nil {
			outcome = r.breakDown(err)
		} else {
			r.expected, r.expectedBy = len(r.operations)+len(step.launched), time.Now().Add(min(time.Since(began), longestPatience))
			step.perform()
		}
	}
	for _, op := range batch {
		if op.done != nil {
			op.done <- outcome
		}
	}
}

// breakDown ends all new work: memory is now ahead of the disk, and only a restart can read the truth back.
func (r *Runner) breakDown(cause error) error {
	r.Log.Error("the store cannot be written; no more work will start", "error", cause)
	failure := fault.New(fault.Unavailable,
		"The bot cannot record work, so it starts none: %v. Free space in data_dir or mend the disk, then restart the bot.", cause)
	r.failure.Store(failure)
	close(r.broken)
	return failure
}

var (
	errStopping = fault.New(fault.Unavailable, "The bot is stopping, and takes no new work. Try again when it is back.")
	errPanicked = fault.From(nil)
)

// Health is nil while work can be recorded.
func (r *Runner) Health() error {
	if failure := r.failure.Load(); failure != nil {
		return failure
	}
	return nil
}

// Await returns nil when signal comes, and otherwise why it never will.
func (r *Runner) Await(ctx context.Context, signal <-chan struct{}) error {
	select {
	case <-signal:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	case <-r.broken:
		return r.Health()
	case <-r.done:
		return errStopping
	}
}

// Drain returns when no run that this runner would run is left.
func (r *Runner) Drain(ctx context.Context) error {
	idle := make(chan struct{})
	r.post(func(*Step) { r.idle = append(r.idle, idle) })
	return r.Await(ctx, idle)
}

// Close starts no more tasks, lets running ones finish until ctx ends, stops the rest, and leaves the queue stored.
func (r *Runner) Close(ctx context.Context) error {
	// This fails only when the runner is broken, and then it starts nothing anyway.
	drain := func() { _ = r.Do(context.WithoutCancel(ctx), func(*Step) error { r.draining = true; return nil }) }
	drain()
	r.stopAsking()
	release := context.AfterFunc(ctx, func() { r.interrupt(errShutdown) })
	r.attempts.Wait()
	drain() // again, behind the ends that the attempts have posted
	release()
	r.interrupt(errShutdown)
	close(r.quit)
	<-r.done
	for _, l := range r.queue.runs {
		l.disarm()
	}
	var failures error
	for name, w := range r.warehouses {
		if err := w.close(); err != nil {
			failures = errors.Join(failures, fmt.Errorf("closing the datasource %s: %w", name, err))
		}
	}
	return failures
}
