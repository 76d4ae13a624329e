package local

import (
	"context"
	"errors"
	"math/rand/v2"
	"time"

	"medallion-bot/internal/core"
	"medallion-bot/internal/fault"
)

const (
	// silenceLimit is how long the store may stay held by a process that does not answer.
	silenceLimit = 10 * time.Second
	// waitNotice is how long a command waits before it says what for.
	waitNotice = time.Second
	// A held store gives no signal when it is free, so it is tried again after a delay that grows up to this.
	maxRetryDelay = 50 * time.Millisecond

	serveCommand = "serve"
)

// Store is how to reach one data folder.
type Store struct {
	Dir  string
	Open func() (*core.Core, error) // returns core.ErrLocked while another process holds the store
	Say  func(format string, args ...any)
}

// reach takes the store, or connects to a holder that accepts. While another holder answers, it waits for that one to leave.
func (s Store) reach(ctx context.Context, accepts func(presence) bool) (*core.Core, *remote, error) {
	began, said := time.Now(), false
	heard, delay := began, time.Millisecond
	for {
		other := connect(s.Dir)
		switch {
		case other != nil && accepts(other.presence):
			return nil, other, nil
		case other != nil:
			other.Close()
			heard = time.Now()
			if !said && time.Since(began) > waitNotice {
				s.Say("Waiting for %s, which holds the store, to finish.", other.Holder)
				said = true
			}
		default:
			if held, err := s.Open(); !errors.Is(err, core.ErrLocked) {
				return held, nil, err
			}
			if time.Since(heard) > silenceLimit {
				return nil, nil, fault.New(fault.Unavailable,
					"Another process holds the store in %s and does not answer on its socket. "+
						"If it is suspended, resume it. If it is stuck, or an older version of the bot, stop it.", s.Dir)
			}
		}
		select {
		case <-ctx.Done():
			return nil, nil, ctx.Err()
		case <-time.After(delay/2 + rand.N(delay/2)):
			delay = min(2*delay, maxRetryDelay)
		}
	}
}

func isServer(p presence) bool { return p.Command == serveCommand && !p.Leaving }

func (s Store) taken(by *remote) error {
	by.Close()
	return fault.New(fault.Conflict, "%s already holds the store in %s. Stop it first, or give this server another data_dir.", by.Holder, s.Dir)
}

// CheckUnserved says which server has the store, if one has.
func (s Store) CheckUnserved() error {
	other := connect(s.Dir)
	if other == nil {
		return nil
	}
	if isServer(other.presence) {
		return s.taken(other)
	}
	return other.Close()
}

// Hold takes the store for a server, once any command that has it is done.
func (s Store) Hold(ctx context.Context) (*Host, error) {
	held, other, err := s.reach(ctx, isServer)
	if err != nil {
		return nil, err
	}
	if other != nil {
		return nil, s.taken(other)
	}
	host := newHost(held, s.Dir, serveCommand)
	if err := host.open(); err != nil {
		return nil, errors.Join(err, host.Close(ctx))
	}
	return host, nil
}
