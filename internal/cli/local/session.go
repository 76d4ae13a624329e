package local

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"time"

	"medallion-bot/internal/dispatch"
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

	own    *holder // while this session has the store
	opener *time.Timer
	start  message // the last message that started something
	asked  process // who last took that message
}

// Ask sends a request. Only the wait for the store ends with ctx: once a request is sent, its reply is needed to know what it started.
func (s *Session) Ask(ctx context.Context, r dispatch.Request) (report.Reply, error) {
	r.Key = "cli:" + rand.Text()
	return s.exchange(ctx, message{Request: r})
}

// Decide says yes or no to a pending command.
func (s *Session) Decide(ctx context.Context, conversation, pendingID string, yes bool) (report.Reply, error) {
	return s.exchange(ctx, message{Request: dispatch.Request{Conversation: conversation}, Pending: pendingID, Confirm: yes})
}

func (s *Session) exchange(ctx context.Context, m message) (reply report.Reply, err error) {
	m.ZoneName, m.ZoneOffset = time.Now().Zone()
	err = s.retry(ctx, func(h *holder) (err error) {
		if reply, err = h.ask(ctx, m); err == nil && reply.Outcome == report.Started {
			s.start, s.asked = m, h.process
		}
		return err
	})
	return reply, err
}

func (h *holder) ask(ctx context.Context, m message) (report.Reply, error) {
	var got answer
	m.inProcess = h.host != nil
	err := askCall.send(context.WithoutCancel(ctx), h, m, into(&got))
	if result, has := got.Reply.Result.(*report.Received); has {
		result.Shown = got.View
	}
	if err == nil && got.Reply.Outcome == "" {
		err = errOtherVersion
	}
	return got.Reply, err
}

// Follow shows each state of what the last request started, and returns after the final one.
func (s *Session) Follow(ctx context.Context, id string, show func(report.Reply)) error {
	return s.retry(ctx, func(h *holder) error {
		if h.process != s.asked {
			// A new holder runs only what it is asked for. The request's key keeps it from starting anything anew.
			if _, err := h.ask(ctx, s.start); err != nil {
				return err
			}
			s.asked = h.process
		}
		if h.host != nil {
			s.serveOthers(h.host)
		}
		return followCall.send(ctx, h, id, func(state report.Reply) error { show(state); return nil })
	})
}

// Backup writes a consistent copy of the store. It is no call, since its result is not JSON.
func (s *Session) Backup(ctx context.Context, w io.Writer) error {
	return s.retry(ctx, func(h *holder) error {
		if h.host != nil {
			return h.host.Dispatcher.Backup(operator, w)
		}
		return h.post(ctx, "/backup", nil, func(body io.Reader) error {
			// Part of it has been written, so another holder cannot start again.
			if _, err := io.Copy(w, body); err != nil {
				return fmt.Errorf("The backup was cut off: %w. Try again.", err)
			}
			return nil
		})
	})
}

// Query sends the operator's SQL. It only reads, so the next holder may be asked again.
func (s *Session) Query(ctx context.Context, q dispatch.Query) (found dispatch.QueryResult, err error) {
	err = s.retry(ctx, func(h *holder) error { return queryCall.send(ctx, h, q, into(&found)) })
	return found, err
}

// Probe sends SELECT 1 to a datasource.
func (s *Session) Probe(ctx context.Context, datasource string) error {
	return s.retry(ctx, func(h *holder) error { return probeCall.send(ctx, h, datasource, into(new(struct{}))) })
}

// retry makes a call, and makes it again to the next holder when one goes away.
func (s *Session) retry(ctx context.Context, attempt func(*holder) error) (err error) {
	for range maxHandovers {
		if s.own != nil {
			return attempt(s.own)
		}
		var h *holder
		if h, err = s.reach(ctx, s.Command, func(p presence) bool { return !p.Leaving }); err != nil {
			return err
		}
		if h.host != nil {
			s.own, s.opener = h, time.AfterFunc(openAfter, func() { s.serveOthers(h.host) })
			return attempt(h)
		}
		err = attempt(h)
		h.conn.Close()
		if !errors.Is(err, errGone) {
			return err
		}
	}
	return err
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
	if s.own == nil {
		return nil
	}
	host := s.own.host
	s.own = nil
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
