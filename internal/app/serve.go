package app

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"strconv"
	"sync"
	"time"

	"medallion-bot/internal/api"
	"medallion-bot/internal/chat"
	"medallion-bot/internal/chat/slackapi"
	"medallion-bot/internal/cli/local"
	"medallion-bot/internal/config"
	"medallion-bot/internal/core"
	"medallion-bot/internal/trigger"
	"medallion-bot/internal/web"
)

const (
	// Grace is how long running statements may go on after a server is told to stop.
	Grace = 25 * time.Second
	// httpGrace is how long the last HTTP replies may take after that.
	httpGrace = 2 * time.Second
)

// Server is a running `bot serve`.
type Server struct {
	Address   string // where it listens
	URL       string // where people reach it
	TokenFile string // holds the operator's API token; empty when users have their own

	log          *slog.Logger
	host         *local.Host
	http         *http.Server
	failed       chan error
	serving      sync.WaitGroup
	stopTriggers func()
	stopSlack    func()
}

// Start takes the store, waiting until ctx ends for a command that has it, and serves until Stop.
func Start(ctx context.Context, cfg *config.Config, version string, logTo io.Writer) (*Server, error) {
	s := &Server{log: NewLog(logTo, cfg, slog.LevelInfo), failed: make(chan error, 1)}
	store := Store(cfg, core.Serving, s.log, func(format string, args ...any) { s.log.Info(fmt.Sprintf(format, args...)) })
	// A second server is told about the first one, rather than about its port.
	err := store.CheckUnserved()
	if err != nil {
		return nil, err
	}
	if s.TokenFile, err = ensureToken(cfg); err != nil {
		return nil, err
	}
	listener, err := net.Listen("tcp", cfg.Listen)
	if err != nil {
		return nil, fmt.Errorf("%w. Set `listen` in bot.yaml, or give --listen.", err)
	}
	s.Address, cfg.Listen = listener.Addr().String(), reachable(listener.Addr().(*net.TCPAddr))
	s.URL = cmp.Or(cfg.PublicURL, "http://"+cfg.Listen)
	if s.host, err = store.Hold(ctx); err != nil {
		return nil, errors.Join(err, listener.Close())
	}

	d := s.host.Dispatcher
	options := api.Options{Dispatcher: d, Log: s.log, Version: version, Pages: web.New(d, cfg.PublicURL, s.log)}
	s.stopSlack = func() {}
	if cfg.Slack != nil {
		bot := chat.New(cfg, d, slackapi.NewTransport(), s.log)
		options.Slack, options.SlackLink = bot.Handler(), bot.Link
		s.stopSlack = work(bot.Run)
	}
	s.http = api.New(options)
	s.serving.Go(func() { s.failed <- s.http.Serve(listener) })
	s.stopTriggers = work(func(ctx context.Context) { trigger.Run(ctx, d, s.log) })
	s.log.Info("serving", "version", version, "listen", s.Address, "data_dir", cfg.DataDir, "slack", cfg.Slack != nil)
	return s, nil
}

// reachable is an address that a browser on this machine can open.
func reachable(address *net.TCPAddr) string {
	if address.IP.IsUnspecified() {
		return net.JoinHostPort("127.0.0.1", strconv.Itoa(address.Port))
	}
	return address.String()
}

// work runs something until stop is called, which returns once it has ended.
func work(run func(context.Context)) (stop func()) {
	ctx, cancel := context.WithCancel(context.Background())
	var running sync.WaitGroup
	running.Go(func() { run(ctx) })
	return func() { cancel(); running.Wait() }
}

// Failed gives the error with which the HTTP server stopped by itself.
func (s *Server) Failed() <-chan error { return s.failed }

// Stop takes no more work, lets running statements finish within grace, and leaves the queue for the next start.
// Slack and HTTP stay up until then, so that the runs which end are reported.
func (s *Server) Stop(grace time.Duration) error {
	s.log.Info("stopping", "grace", grace)
	s.stopTriggers()
	ctx, cancel := context.WithTimeout(context.Background(), grace)
	defer cancel()
	err := s.host.Close(ctx)

	s.stopSlack()
	ctx, cancel = context.WithTimeout(context.Background(), httpGrace)
	defer cancel()
	if s.http.Shutdown(ctx) != nil {
		err = errors.Join(err, s.http.Close())
	}
	s.serving.Wait()
	s.log.Info("stopped")
	return err
}
