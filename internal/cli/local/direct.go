package local

import (
	"context"
	"time"

	"medallion-bot/internal/dispatch"
	"medallion-bot/internal/fault"
	"medallion-bot/internal/report"
)

// A follower reads the whole run each time, so it rests between reads: at least leastRest, and
// restFactor times as long as the read took. Showing a large run then costs a bounded share of running it.
const (
	leastRest  = 50 * time.Millisecond
	restFactor = 20
)

// direct is the holder in this process.
type direct struct {
	*dispatch.Dispatcher
	Holder
}

func (d direct) perform(ctx context.Context, c call, emit func(answer) error) error {
	request := c.request()
	switch c.Operation {
	case opHandle:
		return emit(answer{Reply: new(d.Handle(ctx, request))})
	case opConfirm, opDecline:
		return emit(answer{Reply: new(d.Decide(ctx, request, c.Subject, c.Operation == opConfirm))})
	case opFollow:
		return d.follow(ctx, request.Caller, c.Subject, emit)
	case opBackup:
		return d.Backup(request.Caller, chunks(emit))
	case opProbe:
		return d.Probe(ctx, request.Caller, c.Subject)
	default:
		return fault.New(fault.Invalid, "The process that holds the store is another version of the bot. Restart it.")
	}
}

// follow emits the state of a run or back-fill as it changes, ending with its final state.
func (d direct) follow(ctx context.Context, caller dispatch.Caller, id string, emit func(answer) error) error {
	changed, stop := d.Watch(id)
	defer stop()
	ctx, cancel := context.WithCancel(ctx)
	over, waitErr := make(chan struct{}), error(nil)
	defer func() {
		cancel()
		<-over // or it might read the store after the caller has closed it
	}()
	go func() {
		defer close(over)
		waitErr = d.Wait(ctx, id)
	}()

	for {
		began := time.Now()
		state, err := d.read(caller, id)
		if err != nil {
			return err
		}
		if err := emit(answer{Reply: &state}); err != nil {
			return err
		}
		if _, status := state.Subject(); status.Ended() {
			return nil
		}

		var slow <-chan time.Time
		if state.Run != nil && state.Run.SlowAt.After(began) {
			slow = time.After(time.Until(state.Run.SlowAt))
		}
		select {
		case <-time.After(max(leastRest, restFactor*time.Since(began))):
		case <-over:
		}
		select {
		case <-changed:
		case <-slow:
		case <-over:
			if waitErr != nil {
				return waitErr
			}
		}
	}
}

func (d direct) read(caller dispatch.Caller, id string) (state report.Reply, err error) {
	if dispatch.IsBackfill(id) {
		state.Backfill, err = d.Backfill(caller, id)
	} else {
		state.Run, err = d.Run(caller, id)
	}
	return state, err
}

// chunks is a writer whose bytes become answers.
type chunks func(answer) error

func (emit chunks) Write(data []byte) (int, error) {
	if err := emit(answer{Data: data}); err != nil {
		return 0, err
	}
	return len(data), nil
}
