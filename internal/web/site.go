// Package web serves the pages.
package web

import (
	"log/slog"
	"net/http"
	"net/url"
	"strings"
	"sync"

	"medallion-bot/internal/api/httpkit"
	"medallion-bot/internal/command"
	"medallion-bot/internal/config"
	"medallion-bot/internal/dispatch"
	"medallion-bot/internal/fault"
	"medallion-bot/internal/report"
)

const contentPolicy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
	"form-action 'self'; base-uri 'none'; frame-ancestors 'none'"

type site struct {
	dispatcher *dispatch.Dispatcher
	log        *slog.Logger
	base       string // the path of public_url, which every link begins with
	https      bool
	routes     *http.ServeMux
	origins    *http.CrossOriginProtection
	sessions   sessions
	failures   *httpkit.Failures
	streams    *httpkit.Streams
	limiter    httpkit.Limiter[string]
	zoned      sync.Map // a *renderer for each zone's name
}

// New serves the pages. publicURL may be empty.
func New(d *dispatch.Dispatcher, publicURL string, log *slog.Logger) http.Handler {
	s := &site{dispatcher: d, log: log, routes: http.NewServeMux(), origins: http.NewCrossOriginProtection(), failures: httpkit.NewFailures()}
	s.streams = &httpkit.Streams{Watcher: d, Log: log}
	s.limiter.Allowance = httpkit.Allowance{PerSecond: 200, Burst: 2000}
	if public, err := url.Parse(publicURL); err == nil && public.Host != "" {
		s.base, s.https = public.Path, public.Scheme == "https"
		// A proxy may rewrite Host, and a browser on plain HTTP is judged by that header.
		_ = s.origins.AddTrustedOrigin(public.Scheme + "://" + public.Host) // it has a host and no path
	}

	s.routes.HandleFunc("GET /assets/{name}", serveAsset)
	s.route("GET /login", s.showSignIn)
	s.route("POST /login", s.signIn)
	s.route("POST /logout", s.signOut)
	for pattern, page := range map[string]handler{
		"GET /{$}":                     s.front,
		"GET /jobs":                    s.jobs,
		"GET /tables":                  s.list(command.Tables, "Tables", tableFilter),
		"GET /tables/{name}":           s.table,
		"GET /jobs/{job}":              s.job,
		"GET /runs":                    s.list(command.Runs, "Runs", runFilter),
		"GET /runs/{id}":               s.showLive,
		"GET /runs/{id}/live":          s.follow,
		"GET /runs/{id}/charts/{task}": s.chart,
		"GET /backfills":               s.list(command.Backfills, "Back-fills", backfillFilter),
		"GET /backfills/{id}":          s.showLive,
		"GET /backfills/{id}/live":     s.follow,
		"GET /audit":                   s.list(command.Audit, "Audit", auditFilter),
		"GET /ask/{verb}":              s.read,
		"GET /answers/{id}":            s.showKept,
		"POST /do":                     s.act,

		"GET /editor":                      s.openEditor,
		"GET /jobs/{job}/edit":             s.openEditor,
		"PUT /editor/draft":                s.checkDraft, // not POST, for which Slack is asked the sender's role each time
		"POST /editor/save":                s.saveDraft,
		"POST /editor/do":                  s.actInEditor,
		"GET /editor/schema":               s.schemaLevel,
		"GET /jobs/{job}/history":          s.history,
		"GET /jobs/{job}/history/{commit}": s.revision,
	} {
		s.route(pattern, s.signedIn(page))
	}
	s.route("/", func(v *visit) error {
		v.caller, _ = s.identify(v.r)
		return fault.New(fault.NotFound, "There is no such page.")
	})
	return s
}

// handler answers a visit, or else writes nothing and returns why.
type handler func(*visit) error

func (s *site) route(pattern string, handle handler) {
	s.routes.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
		v := &visit{w: w, r: r}
		if err := handle(v); err != nil {
			s.refuse(v, err, localPage(r.PostFormValue("back")))
		}
	})
}

func (s *site) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Content-Security-Policy", contentPolicy)
	w.Header().Set("Referrer-Policy", "same-origin")
	switch {
	case s.origins.Check(r) != nil:
		s.refuse(&visit{w: w, r: r}, fault.New(fault.Forbidden, "That form was sent from another site, so nothing was done."), localPage(r.PostFormValue("back")))
	case s.base != "" && strings.HasPrefix(r.URL.Path, s.base+"/"): // reached without the proxy that strips it
		http.StripPrefix(s.base, s.routes).ServeHTTP(w, r)
	default:
		s.routes.ServeHTTP(w, r)
	}
}

// visit is one request, and who made it.
type visit struct {
	w      http.ResponseWriter
	r      *http.Request
	caller dispatch.Caller
	edits  bool // may change job files
}

func (v *visit) admin() bool { return v.caller.Role == config.Admin }

func (v *visit) token() string { return cookieValue(v.r, sessionCookie) }

func (v *visit) wantsPage() bool { return strings.Contains(v.r.Header.Get("Accept"), "text/html") }

func (v *visit) query(name string) string { return strings.TrimSpace(v.r.URL.Query().Get(name)) }

func (s *site) ask(v *visit, cmd command.Command) (report.Reply, error) {
	reply := s.dispatcher.Handle(v.r.Context(), dispatch.Request{Caller: v.caller, Command: &cmd})
	return reply, httpkit.Refusal(reply)
}

func (s *site) redirect(v *visit, path string) error {
	http.Redirect(v.w, v.r, s.base+path, http.StatusSeeOther)
	return nil
}
