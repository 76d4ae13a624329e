// Package slackfake is a strict stand-in for Slack, for tests and benchmarks. It serves the Web API and Socket Mode
// to the real client, sends signed HTTP requests, and rejects what Slack is documented to reject.
package slackfake

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"slices"
	"sync"
	"time"

	"medallion-bot/internal/config"
)

// The workspace that every Server starts with.
const (
	BotToken      = "xoxb-fake-bot-token"
	AppToken      = "xapp-fake-app-token"
	SigningSecret = "fake-signing-secret"
	BotUser       = "U0BOT"
	Team          = "T0HOME"
	Channel       = "C0DATA" // the bot is a member

	botID = "B0BOT"
)

// Options says how a Server listens and how strict it is about rates.
type Options struct {
	// InMemory serves through Dial alone, with no socket, so that the Server works inside a synctest bubble.
	InMemory bool
	// RateLimits answers 429 past Slack's published rates.
	RateLimits bool
}

// Server is one workspace with the app installed. It is safe for concurrent use.
type Server struct {
	options  Options
	listener net.Listener
	http     *http.Server
	base     string
	closed   chan struct{}
	workers  sync.WaitGroup

	mu         sync.Mutex
	changed    chan struct{} // closed and replaced at each change
	serial     int
	lastTS     int64
	scopes     []string
	users      map[string]User
	groups     map[string][]string
	channels   map[string]*channel
	private    []Message
	uploads    map[string]*File
	modals     map[string]View
	homes      map[string]View
	triggers   map[string]*trigger
	responders map[string]*responder
	calls      map[string]int
	recent     map[string][]time.Time // accepted calls, by what Slack limits
	faults     []*Fault
	rejections []string
	target     http.Handler
	sockets    []*socket
	dials      int
	acks       map[string]chan struct{}
}

// New starts a Server, on loopback unless it is in memory.
func New(options Options) (*Server, error) {
	s := &Server{
		options: options, closed: make(chan struct{}), changed: make(chan struct{}), scopes: neededScopes(),
		users:    map[string]User{BotUser: {ID: BotUser, Name: "medallion", Bot: true}},
		channels: map[string]*channel{Channel: newChannel(Joined)},
		groups:   map[string][]string{}, uploads: map[string]*File{}, modals: map[string]View{}, homes: map[string]View{},
		triggers: map[string]*trigger{}, responders: map[string]*responder{}, calls: map[string]int{},
		recent: map[string][]time.Time{}, acks: map[string]chan struct{}{},
	}
	if options.InMemory {
		s.listener = &pipeListener{conns: make(chan net.Conn), closed: make(chan struct{})}
	} else {
		var err error
		if s.listener, err = net.Listen("tcp", "127.0.0.1:0"); err != nil {
			return nil, err
		}
	}
	s.base = s.listener.Addr().String()

	routes := http.NewServeMux()
	routes.HandleFunc("POST /api/{method}", s.serveAPI)
	routes.HandleFunc("POST /upload/{id}", s.serveUpload)
	routes.HandleFunc("POST /respond/{id}", s.serveResponseURL)
	routes.HandleFunc("GET /socket", s.serveSocket)
	s.http = &http.Server{Handler: routes}
	s.workers.Go(func() { _ = s.http.Serve(s.listener) })
	return s, nil
}

// Close drops every connection.
func (s *Server) Close() {
	close(s.closed)
	_ = s.http.Close()
	s.workers.Wait()
}

// APIURL is the value for slack.api_url.
func (s *Server) APIURL() string { return "http://" + s.base + "/api/" }

// Settings is a configuration that reaches this Server over both Socket Mode and signed HTTP.
func (s *Server) Settings() config.Slack {
	return config.Slack{BotToken: BotToken, AppToken: AppToken, SigningSecret: SigningSecret, Channel: Channel, APIURL: s.APIURL(), DefaultRole: config.None}
}

// Dial connects to this Server, whatever the address.
func (s *Server) Dial(ctx context.Context, _, _ string) (net.Conn, error) {
	if pipes, ok := s.listener.(*pipeListener); ok {
		return pipes.dial(ctx)
	}
	return new(net.Dialer).DialContext(ctx, "tcp", s.base)
}

// Wait returns when done reports true, asking again after each change to the workspace.
func (s *Server) Wait(ctx context.Context, done func() bool) error {
	for {
		s.mu.Lock()
		changed := s.changed
		s.mu.Unlock()
		if done() {
			return nil
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// Calls counts the requests for a Web API method, refused ones included.
func (s *Server) Calls(method string) int {
	defer s.read()()
	return s.calls[method]
}

// Rejections lists the calls that were malformed or past a limit. A sound client leaves it empty.
func (s *Server) Rejections() []string {
	defer s.read()()
	return slices.Clone(s.rejections)
}

func (s *Server) read() (unlock func()) {
	s.mu.Lock()
	return s.mu.Unlock
}

// write is read for a change, which wakes those who Wait.
func (s *Server) write() (unlock func()) {
	s.mu.Lock()
	return func() {
		close(s.changed)
		s.changed = make(chan struct{})
		s.mu.Unlock()
	}
}

func (s *Server) newID(prefix string) string {
	s.serial++
	return fmt.Sprintf("%s%08d", prefix, s.serial)
}

func (s *Server) newTS() string {
	s.lastTS = max(s.lastTS+1, time.Now().UnixMicro())
	return fmt.Sprintf("%010d.%06d", s.lastTS/1e6, s.lastTS%1e6)
}

type pipeListener struct {
	conns  chan net.Conn
	closed chan struct{}
	once   sync.Once
}

func (l *pipeListener) dial(ctx context.Context) (net.Conn, error) {
	near, far := net.Pipe()
	select {
	case l.conns <- far:
		return near, nil
	case <-l.closed:
		return nil, net.ErrClosed
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

func (l *pipeListener) Accept() (net.Conn, error) {
	select {
	case conn := <-l.conns:
		return conn, nil
	case <-l.closed:
		return nil, net.ErrClosed
	}
}

func (l *pipeListener) Close() error {
	l.once.Do(func() { close(l.closed) })
	return nil
}

func (l *pipeListener) Addr() net.Addr { return &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)} }
