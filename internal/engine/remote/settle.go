package remote

import (
	"context"
	"time"

	"medallion-bot/internal/engine"
)

const earlierStatement = "the task's earlier statement is still running"

// Tags tell a warehouse's history whose a statement is.
func Tags(instance string, options engine.SessionOptions) map[string]string {
	tags := map[string]string{"job": options.Job, "run": options.Run, "task": options.Task}
	if instance != "" {
		tags["bot"] = instance
	}
	return tags
}

// AwaitQuiet asks until a warehouse's history shows nothing running. That lags behind the warehouse, so it must show nothing twice.
func (w *Warehouse) AwaitQuiet(ctx context.Context, options engine.SessionOptions, runs func() (bool, error)) error {
	waiting := engine.Notice{Tell: options.Waiting}
	defer waiting.Set("")
	for began, quiet := time.Now(), false; ; {
		running, err := runs()
		switch {
		case err != nil:
			return err
		case !running && quiet:
			return nil
		case running && time.Since(began) > w.Patience.Busy:
			return engine.Errorf(engine.Transient, "%s: cancel it in the warehouse's query history", earlierStatement)
		case running:
			waiting.Set(earlierStatement)
		}
		if quiet = !running; !Pause(ctx, w.Patience.History) {
			return engine.StoppedError()
		}
	}
}
