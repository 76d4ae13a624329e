// Package faults makes a fake warehouse's calls go wrong, as a network or a gateway would.
package faults

import (
	"bytes"
	"context"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
)

// Fault is trouble with some of the calls, or other steps, that a fake knows by one name.
type Fault struct {
	In      string // the name
	Holding string // if set, only where the request or the SQL holds this
	Times   int    // 0 is for ever

	Answer Answer // of a call
	Err    error  // of a step that is no call
}

// Injector is embedded in a fake. Of the faults that match a call, the oldest takes it.
type Injector struct {
	mu     sync.Mutex
	faults []*Fault
	calls  map[string]int
}

func (in *Injector) Inject(faults ...Fault) {
	in.mu.Lock()
	defer in.mu.Unlock()
	for _, f := range faults {
		in.faults = append(in.faults, &f)
	}
}

// Next gives the answers to the next calls of a name, one each.
func (in *Injector) Next(name string, answers ...Answer) {
	for _, answer := range answers {
		in.Inject(Fault{In: name, Times: 1, Answer: answer})
	}
}

// Heal ends all faults.
func (in *Injector) Heal() {
	in.mu.Lock()
	defer in.mu.Unlock()
	in.faults = nil
}

// Calls counts the calls of a name so far.
func (in *Injector) Calls(name string) int {
	in.mu.Lock()
	defer in.mu.Unlock()
	return in.calls[name]
}

// Take counts a call, and returns its fault or nil.
func (in *Injector) Take(name, text string) *Fault {
	in.mu.Lock()
	defer in.mu.Unlock()
	if in.calls == nil {
		in.calls = map[string]int{}
	}
	in.calls[name]++
	for i, f := range in.faults {
		if f.In == name && strings.Contains(text, f.Holding) {
			if f.Times--; f.Times == 0 {
				in.faults = slices.Delete(in.faults, i, i+1)
			}
			return f
		}
	}
	return nil
}

// Intercept gives a route a name, and puts its faults in front of it.
func (in *Injector) Intercept(name string, route http.HandlerFunc) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		body, err := io.ReadAll(r.Body)
		if err != nil {
			return
		}
		r.Body = io.NopCloser(bytes.NewReader(body))
		f := in.Take(name, r.URL.String()+string(body[:min(len(body), 1<<16)]))
		if f == nil {
			route(w, r)
			return
		}
		held := r.Clone(context.WithoutCancel(r.Context())) // it may be served after its client has gone
		f.Answer(w, func() []byte {
			reply := httptest.NewRecorder()
			route(reply, held)
			return reply.Body.Bytes()
		})
	}
}
