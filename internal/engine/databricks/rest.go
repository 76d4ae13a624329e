package databricks

import (
	"context"
	"fmt"
	"net/http"

	"medallion-bot/internal/engine"
	"medallion-bot/internal/engine/remote"
)

// rest makes a call of the workspace's REST API that is safe to repeat, until accept takes its answer or there is no hope of that.
func (w *warehouse) rest(ctx context.Context, method, path string, payload []byte, accept func(answer) bool) *engine.Error {
	request, err := http.NewRequestWithContext(ctx, method, fmt.Sprint(w.origin, path), nil)
	if err != nil {
		return engine.Errorf(engine.SQLError, "the workspace's API has no valid address")
	}
	if payload != nil {
		request.Header.Set("Content-Type", "application/octet-stream")
	}
	for attempt := 1; ; attempt++ {
		a := w.send(ctx, request, payload)
		switch {
		case accept(a):
			return nil
		case a.lasting() || attempt >= remote.AttemptsIfDown || ctx.Err() != nil:
			return w.credentials.scrub(a.failure(method))
		default:
			remote.Pause(ctx, min(max(w.Patience.FirstPause<<attempt, a.RetryAfter), maxPause))
		}
	}
}

// restError is what a task is told of a call's failure, if it had one. what says what the call was for.
func restError(task context.Context, what string, failure *engine.Error) error {
	switch {
	case task.Err() != nil:
		return engine.StoppedError()
	case failure != nil:
		failure.Message = what + ": " + failure.Message
		return failure
	}
	return nil
}
