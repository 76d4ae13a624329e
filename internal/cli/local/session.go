package local

import (
	"context"
	"crypto/rand"
	"errors"
	"io"
	"time"

	"medallion-bot/internal/report"
)

const (
	// openAfter is how long a command holds the store before it serves others. A quick question lets them wait instead,
	// because serving them would keep it alive until their runs end.
	openAfter = time.Second
	// lingerNotice is how long a finished command stays for others before it says so.
	lingerNotice = 300 * time.Millisecond
	// maxHandovers is how often one call may lose its holder. It stops a call that itself brings holders down.
	maxHandovers = 50
)

// Session is one command's use of the bot. It takes the store when that is free, and keeps it until Release.
// It is not safe for concurrent use.
type Session struct {
	Store
	Command string // the name that other processes are given

	host   *Host
	opener *time.Timer
	start  call   // the last call that started something
	asked  Holder // who last took that call
}

// Ask sends a request. Only the wait for the store ends with ctx: once a request is sent, its reply is needed to know what it started.
func (s *Session) Ask(ctx context.Context, r Request) (report.Reply, error) {
	return s.exchange(ctx, call{Request: r, Key: "cli:" + rand.Text()})
}

// Decide says yes or no to a pending command.
func (s *Session) Decide(ctx context.Context, conversation, pendingID string, yes bool) (report.Reply, error) {
	return s.exchange(ctx, call{Request: Request{Conversation: conversation}, Pending: pendingID, Confirm: yes})
}

func (s *Session) exchange(ctx context.Context, c call) (reply report.Reply, err error) {
	c.Zone, c.ZoneOffset = time.Now().Zone()
	err = s.retry(ctx, func(h holder) (err error) {
		if reply, err = h.ask(context.WithoutCancel(ctx), c); err == nil && reply.Outcome == report.Started {
			s.start, s.asked = c, h.who()
		}
		return err
	})
	return reply, err
}

// Follow shows each state of what the last request started, and returns after the final one.
func (s *Session) Follow(ctx context.Context, id string, show func(report.Reply)) error {
	return s.retry(ctx, func(h holder) error {
		if h.who() != s.asked {
			// A new holder runs only what it is asked for. The request's key keeps it from starting anything anew.
			if _, err := h.ask(context.WithoutCancel(ctx), s.start); err != nil {
				return err
			}
			s.asked = h.who()
		}
		if s.host != nil {
			s.serveOthers(s.host)
		}
		return h.follow(ctx, id, func(state report.Reply) error { show(state); return nil })
	})
}

// Backup writes a consistent copy of the store.
func (s *Session) Backup(ctx context.Context, w io.Writer) error {
	return s.retry(ctx, func(h holder) error { return h.backup(ctx, w) })
}

// Probe sends SELECT 1 to a datasource.
func (s *Session) Probe(ctx context.Context, datasource string) error {
	return s.retry(ctx, func(h holder) error { return h.probe(ctx, datasource) })
}

// retry makes a call, and makes it again to the next holder when one goes away.
func (s *Session) retry(ctx context.Context, attempt func(holder) error) (err error) {
	for range maxHandovers {
		var h holder
		if h, err = s.holder(ctx); err != nil {
			return err
		}
		err = attempt(h)
		if other, ok := h.(*remote); ok {
			other.Close()
		}
		if !errors.Is(err, errGone) {
			return err
		}
	}
	return err
}

func (s *Session) holder(ctx context.Context) (holder, error) {
	if s.host == nil {
		held, other, err := s.reach(ctx, func(p presence) bool { return !p.Leaving })
		if err != nil {
			return nil, err
		}
		if other != nil {
			return other, nil
		}
		host := newHost(held, s.Dir, s.Command)
		s.host, s.opener = host, time.AfterFunc(openAfter, func() { s.serveOthers(host) })
	}
	return s.host.direct(), nil
}

// serveOthers opens the socket. A command's own work does not need it, so a failure is only reported.
func (s *Session) serveOthers(host *Host) {
	if err := host.open(); err != nil {
		s.Say("Other commands cannot be served until this one ends: %v", err)
	}
}

// Release gives up the store, if this session has it, once what other commands started here has ended.
// The session can be used again afterwards.
func (s *Session) Release() error {
	if s.host == nil {
		return nil
	}
	host := s.host
	s.host = nil
	defer s.opener.Stop()
	notice := time.AfterFunc(lingerNotice, func() {
		s.Say("This command is done, but other commands have work running in its process, so it stays until that has ended. " +
			"Ctrl-C twice would cut that work off.")
	})
	// Draining fails only when the runner has stopped, and whoever waited for a run has been told why.
	_ = host.drain()
	notice.Stop()
	return host.Close(context.Background())
}
