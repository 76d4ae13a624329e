package slackfake

import (
	"net/http"
	"slices"
	"sync/atomic"
	"time"

	"github.com/gorilla/websocket"
)

const pingEvery = 10 * time.Second

type socket struct {
	frames chan object
	done   chan struct{}
	mute   atomic.Bool
}

func (s *Server) openConnection(call) (object, error) {
	return object{"url": "ws://" + s.base + "/socket"}, nil
}

// Sockets returns how many Socket Mode connections are open, and how many there have been.
func (s *Server) Sockets() (open, ever int) {
	defer s.read()()
	return len(s.sockets), s.dials
}

// StopPings leaves the present sockets open but silent. Later ones are sound.
func (s *Server) StopPings() {
	defer s.write()()
	for _, sock := range s.sockets {
		sock.mute.Store(true)
	}
}

// Disconnect asks the client to redial, as Slack does every few hours.
func (s *Server) Disconnect() {
	unlock := s.write()
	sockets := s.sockets
	s.sockets = nil
	unlock()
	for _, sock := range sockets {
		sock.send(object{"type": "disconnect", "reason": "refresh_requested"})
	}
}

func (sock *socket) send(frame object) {
	select {
	case sock.frames <- frame:
	case <-sock.done:
	}
}

func (s *Server) serveSocket(w http.ResponseWriter, r *http.Request) {
	upgrader := websocket.Upgrader{CheckOrigin: func(r *http.Request) bool { return r.Header.Get("Origin") == "https://api.slack.com" }}
	conn, err := upgrader.Upgrade(w, r, nil)
	if err != nil {
		return
	}
	defer conn.Close()
	sock := &socket{frames: make(chan object), done: make(chan struct{})}
	go s.readAcks(conn, sock)

	unlock := s.write()
	s.sockets = append(s.sockets, sock)
	s.dials++
	unlock()
	defer func() {
		defer s.write()()
		s.sockets = slices.DeleteFunc(s.sockets, func(other *socket) bool { return other == sock })
	}()

	pings := time.NewTicker(pingEvery)
	defer pings.Stop()
	for err = conn.WriteJSON(object{"type": "hello", "num_connections": 1}); err == nil; {
		select {
		case frame := <-sock.frames:
			err = conn.WriteJSON(frame)
		case <-pings.C:
			if !sock.mute.Load() {
				err = conn.WriteMessage(websocket.PingMessage, nil)
			}
		case <-sock.done:
			return
		case <-s.closed:
			return
		}
	}
}

func (s *Server) readAcks(conn *websocket.Conn, sock *socket) {
	defer close(sock.done)
	for {
		var ack struct {
			ID string `json:"envelope_id"`
		}
		if conn.ReadJSON(&ack) != nil {
			return
		}
		unlock := s.read()
		if acked := s.acks[ack.ID]; acked != nil {
			close(acked)
			delete(s.acks, ack.ID)
		}
		unlock()
	}
}
