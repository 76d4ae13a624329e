package bigquery

import (
	"context"
	"log/slog"
	"time"

	"golang.org/x/sync/semaphore"
	bq "google.golang.org/api/bigquery/v2"
	"google.golang.org/api/option"

	"medallion-bot/internal/engine"
	"medallion-bot/internal/engine/remote"
)

// A rate limit is waited out for as long as a loss of contact.
var patience = remote.Patience{
	FirstPause: 100 * time.Millisecond, Reply: time.Minute, Contact: 2 * time.Minute, Busy: 15 * time.Minute, Cancel: 30 * time.Second,
	Closing: 15 * time.Second, History: 2 * time.Second,
}

type warehouse struct {
	*remote.Warehouse
	settings *Settings
	signer   *signer

	api      *bq.Service
	unusable error // why there is no api
}

func (s *Settings) Open(env engine.Environment) engine.Engine {
	w := &warehouse{Warehouse: remote.NewWarehouse(env, patience), settings: s}
	w.signer = &signer{key: w.key, transport: w.Transport, renewing: semaphore.NewWeighted(1)}
	origin, _ := s.origin() // Check has passed
	// Given an HTTP client, the library looks for no credentials, and so never asks a metadata server. Its log would hold SQL and rows.
	w.api, w.unusable = bq.NewService(context.Background(), option.WithHTTPClient(remote.NewClient(w.signer)), option.WithTelemetryDisabled(),
		option.WithEndpoint(origin.String()+"/bigquery/v2/"), option.WithUserAgent("medallion-bot"), option.WithLogger(slog.New(slog.DiscardHandler)))
	return w
}

// Session only signs in. BigQuery's own session starts with the first statement that needs one.
func (w *warehouse) Session(ctx context.Context, options engine.SessionOptions) (engine.Session, error) {
	s, err := w.session(ctx, options)
	if err != nil {
		return nil, err
	}
	return s, nil
}

func (w *warehouse) session(ctx context.Context, options engine.SessionOptions) (*session, error) {
	if w.unusable != nil {
		return nil, engine.Errorf(engine.SQLError, "the BigQuery client could not be set up: %v", w.unusable)
	}
	slot, err := w.TakeSlot(ctx)
	if err != nil {
		return nil, err
	}
	s := &session{Slot: slot, warehouse: w, options: options, waiting: engine.Notice{Tell: options.Waiting},
		jobPrefix: jobPrefix(w.Env.Instance, options), temporary: map[string]bool{}}
	s.HangUp = s.hangUp
	if _, trouble := repeat(ctx, s.backoff(false), w.signer.token); trouble != nil {
		s.CloseAndWait()
		return nil, trouble.failure(ctx)
	}
	return s, nil
}
