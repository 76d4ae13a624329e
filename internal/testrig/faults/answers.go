package faults

import (
	"fmt"
	"net/http"
)

// Answer answers one call in the server's place. serve has the server act on the call, and returns its reply.
type Answer func(w http.ResponseWriter, serve func() []byte)

// Status answers with an HTTP status, and does not act.
func Status(status int) Answer {
	return func(w http.ResponseWriter, _ func() []byte) { w.WriteHeader(status) }
}

// HangUp drops the link, and does not act.
func HangUp(http.ResponseWriter, func() []byte) { panic(http.ErrAbortHandler) }

// ActThen acts, and gives another answer, as a gateway does that has lost the reply.
func ActThen(answer Answer) Answer {
	return func(w http.ResponseWriter, serve func() []byte) {
		reply := serve()
		answer(w, func() []byte { return reply })
	}
}

// LoseReply acts, and drops the link.
var LoseReply = ActThen(HangUp)

// HangUpHalfway acts, and sends half of the reply that it announces.
func HangUpHalfway(w http.ResponseWriter, serve func() []byte) {
	body := serve()
	w.Header().Set("Content-Length", fmt.Sprint(len(body)))
	_, _ = w.Write(body[:len(body)/2])
}

// Truncate acts, and sends half of the reply as if that were all.
func Truncate(w http.ResponseWriter, serve func() []byte) {
	body := serve()
	_, _ = w.Write(body[:len(body)/2])
}
