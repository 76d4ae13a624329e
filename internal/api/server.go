// Package api is the way in over HTTP.
package api

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"runtime/debug"
	"strings"
	"sync"
	"time"

	"github.com/gin-gonic/gin"

	"medallion-bot/internal/api/httpkit"
	"medallion-bot/internal/dispatch"
	"medallion-bot/internal/fault"
	"medallion-bot/internal/mcp"
)

const (
	maxBodyBytes   = 1 << 20
	maxDrainBytes  = 32 << 20
	maxHeaderBytes = 64 << 10
	readTimeout    = 30 * time.Second
)

// usualAllowance is what each user, and each webhook secret, may send.
var usualAllowance = httpkit.Allowance{PerSecond: 10_000, Burst: 20_000}

// Options is what the server is made of.
type Options struct {
	Dispatcher *dispatch.Dispatcher
	Log        *slog.Logger
	Version    string
	Slack      http.Handler // serves /slack/*; may be nil
	SlackLink  func() error // for /healthz; nil without Slack
	Pages      http.Handler // serves every path that is not the API's

	allowance httpkit.Allowance
}

type server struct {
	Options
	routes   func() http.Handler
	agents   *mcp.Handler
	users    httpkit.Limiter[string]
	senders  httpkit.Limiter[string]
	failures *httpkit.Failures
	metrics  *metrics
	streams  *httpkit.Streams
}

// New returns the whole HTTP server, with its time-outs set. The caller calls Serve and Shutdown; Shutdown ends waits and streams.
func New(o Options) *http.Server {
	o.allowance = cmp.Or(o.allowance, usualAllowance)
	s := &server{Options: o, failures: httpkit.NewFailures(), metrics: newMetrics(o.Dispatcher)}
	s.agents = mcp.New(o.Dispatcher, o.Version)
	s.streams = &httpkit.Streams{Watcher: o.Dispatcher, Log: o.Log}
	s.users.Allowance, s.senders.Allowance = o.allowance, o.allowance
	s.routes = sync.OnceValue(s.newRouter) // reflection over every type is left out of start-up

	httpServer := &http.Server{
		Handler:           s,
		ReadHeaderTimeout: 10 * time.Second,
		ReadTimeout:       readTimeout,
		WriteTimeout:      httpkit.WriteTimeout,
		IdleTimeout:       2 * time.Minute,
		MaxHeaderBytes:    maxHeaderBytes,
		ErrorLog:          slog.NewLogLogger(o.Log.Handler(), slog.LevelWarn),
	}
	httpkit.EndWaitsOnShutdown(httpServer)
	httpServer.RegisterOnShutdown(o.Dispatcher.Subscribe(s.metrics.observe))
	return httpServer
}

func (s *server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	defer s.survivePanic(w, r)
	w.Header().Set("X-Content-Type-Options", "nosniff")
	w.Header().Set("Cache-Control", "no-store")
	if r.ContentLength > maxBodyBytes {
		refuseBody(w, r)
		return
	}
	r.Body = http.MaxBytesReader(w, r.Body, maxBodyBytes)

	top, _, _ := strings.Cut(strings.TrimPrefix(r.URL.Path, "/"), "/")
	switch {
	case r.URL.Path == "/healthz" && (r.Method == http.MethodGet || r.Method == http.MethodHead):
		s.health(w, r) // the first thing asked of a new process, so it does not wait for the routes
	case r.URL.Path == "/mcp":
		s.serveAgent(w, r)
	case top == "slack" && s.Slack != nil:
		s.Slack.ServeHTTP(w, r)
	case s.Pages == nil, top == "api", top == "hooks", top == "slack", top == "healthz", top == "metrics", top == "openapi.json":
		s.routes().ServeHTTP(w, r)
	default:
		s.Pages.ServeHTTP(w, r)
	}
}

func (s *server) survivePanic(w http.ResponseWriter, r *http.Request) {
	cause := recover()
	if cause == nil {
		return
	}
	if err, ok := cause.(error); ok && errors.Is(err, http.ErrAbortHandler) {
		panic(cause)
	}
	s.Log.Error("request failed", "method", r.Method, "path", r.URL.Path, "panic", cause, "stack", string(debug.Stack()))
	httpkit.ProblemOf(fmt.Errorf("%v", cause)).Write(w)
}

// refuseBody first reads what is on its way, since a client that is cut off while sending sees a reset and not the reason.
func refuseBody(w http.ResponseWriter, r *http.Request) {
	if r.Header.Get("Expect") == "" {
		_, _ = io.CopyN(io.Discard, r.Body, maxDrainBytes) // the answer is the same however far this gets
	}
	w.Header().Set("Connection", "close")
	tooLarge().Write(w)
}

func tooLarge() *httpkit.Problem {
	return httpkit.NewProblem(http.StatusRequestEntityTooLarge, "The request's body is larger than the limit of 1 MiB.")
}

func (s *server) newRouter() http.Handler {
	configureLibraries()
	router := gin.New()
	router.RedirectTrailingSlash = false
	router.HandleMethodNotAllowed = true
	router.NoRoute(func(c *gin.Context) {
		httpkit.ProblemOf(fault.New(fault.NotFound, "There is no such route. /openapi.json lists them.")).Write(c.Writer)
	})
	router.NoMethod(func(c *gin.Context) {
		httpkit.NewProblem(http.StatusMethodNotAllowed, "This route takes "+c.Writer.Header().Get("Allow")+".").Write(c.Writer)
	})

	signedIn := router.Group("", s.authenticate)
	api := newTypedAPI(router, signedIn, s.Version)
	s.addJobRoutes(api)
	s.addEditingRoutes(api)
	s.addRunRoutes(api)
	s.addTableRoutes(api)
	s.addBackfillRoutes(api)
	s.addAskRoutes(api)
	s.addAuditRoutes(api)
	describeUntypedRoutes(api.OpenAPI())

	signedIn.GET("/metrics", gin.WrapH(s.metrics.handler(s.Log)))
	router.POST("/hooks/:job", s.hook)
	router.GET("/healthz", gin.WrapF(s.health))
	router.GET("/openapi.json", func(c *gin.Context) { c.JSON(http.StatusOK, api.OpenAPI()) })
	return router
}

// visit is what typed handlers need of the request beside their input.
type visit struct {
	caller dispatch.Caller
	writer http.ResponseWriter
}

type visitKey struct{}

func visitOf(ctx context.Context) visit { return ctx.Value(visitKey{}).(visit) }

func (s *server) authenticate(c *gin.Context) {
	caller, err := s.admit(c.Request)
	if err != nil {
		httpkit.ProblemOf(err).Write(c.Writer)
		c.Abort()
		return
	}
	// Every body here is JSON, whatever `curl -d` calls it. With no cookie in play, that opens nothing to other sites.
	c.Request.Header.Del("Content-Type")
	c.Request = c.Request.WithContext(context.WithValue(c.Request.Context(), visitKey{}, visit{caller, c.Writer}))
}

func (s *server) serveAgent(w http.ResponseWriter, r *http.Request) {
	caller, err := s.admit(r)
	if err != nil {
		httpkit.ProblemOf(err).Write(w)
		return
	}
	s.agents.Serve(w, r, caller)
}

func (s *server) admit(r *http.Request) (dispatch.Caller, error) {
	token := httpkit.BearerToken(r)
	if token == "" {
		return dispatch.Caller{}, httpkit.NewProblem(http.StatusUnauthorized, `Send an API token in the header "Authorization: Bearer TOKEN".`)
	}
	caller, ok := s.Dispatcher.Authenticate(token, dispatch.Via{Name: "api"})
	if !ok {
		return caller, s.failures.Refuse(r, httpkit.WrongToken)
	}
	if !s.users.Allow(caller.Name) {
		return caller, s.tooFast()
	}
	return caller, nil
}

func (s *server) tooFast() error {
	return fault.New(fault.Limit, "Too many requests: the limit is %v a second.", s.allowance.PerSecond)
}
