// Package local reaches the bot from a command: directly when this process can take the store,
// and otherwise over HTTP on the Unix socket of the process that holds it.
package local

import (
	"context"
	"encoding/json"
	"io"
	"net/http"
	"time"

	"medallion-bot/internal/config"
	"medallion-bot/internal/dispatch"
	"medallion-bot/internal/report"
	"medallion-bot/internal/view"
)

// Via is the command line, as the gate knows it.
var Via = dispatch.Via{Name: "cli", Local: true}

var operator = dispatch.Caller{Name: config.Operator, Role: config.Admin, Via: Via}

// call is one thing that a command may ask of whoever holds the store. It sends any number of results.
type call[In, Out any] struct {
	path  string
	serve func(ctx context.Context, h *Host, input In, send func(Out) error) error
}

var (
	askCall    = call[message, answer]{"/ask", ask}
	followCall = call[string, report.Reply]{"/follow", follow}
	queryCall  = call[dispatch.Query, dispatch.QueryResult]{"/query", query}
	probeCall  = call[string, struct{}]{"/probe", probe}
)

// send makes the call: directly if this process is the holder, and otherwise as JSON over its socket.
func (c call[In, Out]) send(ctx context.Context, to *holder, input In, take func(Out) error) error {
	if to.host != nil {
		return c.serve(ctx, to.host, input, take)
	}
	return to.post(ctx, c.path, input, each(take))
}

// route is the socket's end of send.
func (c call[In, Out]) route(mux *http.ServeMux, h *Host) {
	mux.Handle("POST "+c.path, handler(h, func(ctx context.Context, input In, w io.Writer) error {
		return c.serve(ctx, h, input, func(result Out) error { return json.NewEncoder(w).Encode(result) })
	}))
}

// into takes a call's one result.
func into[T any](kept *T) func(T) error {
	return func(result T) error { *kept = result; return nil }
}

// message is a request, or else a yes or no to a pending command. The caller is always the operator.
type message struct {
	dispatch.Request
	Pending    string `json:"pending,omitempty"`
	Confirm    bool   `json:"confirm,omitempty"`
	ZoneName   string `json:"zone,omitempty"`
	ZoneOffset int    `json:"zone_offset,omitempty"`

	inProcess bool
}

// answer is a reply with the view of its result, since another process does not know that result's type.
type answer struct {
	Reply report.Reply
	View  view.View
}

func ask(ctx context.Context, h *Host, m message, send func(answer) error) error {
	r := m.Request
	r.Caller = operator
	r.Zone = time.FixedZone(m.ZoneName, m.ZoneOffset)
	var a answer
	if m.Pending != "" {
		a.Reply = h.Dispatcher.Decide(ctx, r, m.Pending, m.Confirm)
	} else {
		a.Reply = h.Dispatcher.Handle(ctx, r)
	}
	if a.Reply.Outcome == report.Started {
		h.started.Store(true)
	}
	if a.Reply.Result != nil && !m.inProcess {
		a.View = a.Reply.Result.View(view.Medium)
	}
	return send(a)
}

func query(ctx context.Context, h *Host, q dispatch.Query, send func(dispatch.QueryResult) error) error {
	found, err := h.Dispatcher.Query(ctx, operator, q)
	if err != nil {
		return err
	}
	return send(found)
}

func probe(ctx context.Context, h *Host, datasource string, _ func(struct{}) error) error {
	return h.Dispatcher.Probe(ctx, operator, datasource)
}
