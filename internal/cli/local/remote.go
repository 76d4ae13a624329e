package local

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"time"

	"medallion-bot/internal/fault"
	"medallion-bot/internal/report"
)

const (
	// answerTimeout is how long a holder may stay silent, as a suspended one does, before it is tried anew.
	answerTimeout = 2 * time.Second
	// maxFaultBytes is the size of the buffer that a trailer must fit in.
	maxFaultBytes = 64 << 10
)

// errGone means that the holder went away before it had answered.
var errGone = errors.New("the process that held the store went away")

var errOtherVersion = fault.New(fault.Invalid, "The process that holds the store is another version of the bot. Restart it.")

// remote is the holder in another process. It has one connection, so every call reaches the holder that presence describes.
type remote struct {
	presence
	*http.ClientConn
}

// connect returns nil when nobody answers on dir's socket.
func connect(dir string) *remote {
	ctx, cancel := context.WithTimeout(context.Background(), answerTimeout)
	defer cancel()
	transport := &http.Transport{ReadBufferSize: maxFaultBytes, DialContext: func(context.Context, string, string) (net.Conn, error) {
		return atAddress(dir, (&net.Dialer{Timeout: answerTimeout}).Dial)
	}}
	conn, err := transport.NewClientConn(ctx, "http", "bot:80")
	if err != nil {
		return nil
	}
	r := &remote{ClientConn: conn}
	if r.post(ctx, "/holder", nil, each(func(p presence) error { r.presence = p; return nil })) != nil {
		r.Close()
		return nil
	}
	return r
}

func (r *remote) ask(ctx context.Context, c call) (reply report.Reply, err error) {
	err = r.post(ctx, "/ask", c, each(func(got answer) error {
		if result, has := got.Reply.Result.(*report.Received); has {
			result.Shown = got.View
		}
		if reply = got.Reply; reply.Outcome == "" {
			return errOtherVersion
		}
		return nil
	}))
	return reply, err
}

func (r *remote) follow(ctx context.Context, id string, show func(report.Reply) error) error {
	return r.post(ctx, "/follow", id, each(show))
}

func (r *remote) probe(ctx context.Context, datasource string) error {
	return r.post(ctx, "/probe", datasource, each(func(struct{}) error { return nil }))
}

func (r *remote) backup(ctx context.Context, w io.Writer) error {
	return r.post(ctx, "/backup", nil, func(body io.Reader) error {
		// Part of it has been written, so another holder cannot start again.
		if _, err := io.Copy(w, body); err != nil {
			return fmt.Errorf("The backup was cut off: %w. Try again.", err)
		}
		return nil
	})
}

// post sends input as JSON. read must read the whole answer, after which the trailer is known.
func (r *remote) post(ctx context.Context, path string, input any, read func(io.Reader) error) error {
	body, encodeErr := json.Marshal(input)
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, "http://bot"+path, bytes.NewReader(body))
	if err := errors.Join(encodeErr, err); err != nil {
		return err
	}
	response, err := r.RoundTrip(request)
	if err != nil {
		return cmp.Or(ctx.Err(), errGone)
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return errOtherVersion
	}
	if err := read(response.Body); err != nil {
		return cmp.Or(ctx.Err(), err)
	}
	if failed := new(fault.Error); response.Trailer.Get(faultTrailer) != "" {
		return cmp.Or(json.Unmarshal([]byte(response.Trailer.Get(faultTrailer)), failed), error(failed))
	}
	return nil
}

// each reads a body of JSON values.
func each[T any](take func(T) error) func(io.Reader) error {
	return func(body io.Reader) error {
		for decoder := json.NewDecoder(body); ; {
			var value T
			switch err := decoder.Decode(&value); {
			case errors.Is(err, io.EOF):
				return nil
			case err != nil:
				return errGone
			}
			if err := take(value); err != nil {
				return err
			}
		}
	}
}
