package web

import (
	"cmp"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"time"

	"medallion-bot/internal/api/httpkit"
	"medallion-bot/internal/config"
	"medallion-bot/internal/dispatch"
	"medallion-bot/internal/fault"
)

const (
	sessionCookie  = "bot_session"
	returnCookie   = "bot_return" // the page asked for, kept while its reader fetches a sign-in link from Slack
	returnLifetime = 15 * time.Minute
)

func cookieValue(r *http.Request, name string) string {
	cookie, err := r.Cookie(name)
	if err != nil {
		return ""
	}
	return cookie.Value
}

// setCookie is Lax, not Strict, so that a link from Slack opens signed in. An empty value removes the cookie.
func (s *site) setCookie(w http.ResponseWriter, name, value string, lifetime time.Duration) {
	age := int(lifetime.Seconds())
	if value == "" {
		age = -1
	}
	http.SetCookie(w, &http.Cookie{
		Name: name, Value: value, Path: cmp.Or(s.base, "/"), MaxAge: age, HttpOnly: true, Secure: s.https, SameSite: http.SameSiteLaxMode,
	})
}

// identify says who sent a request, with the role that they have now. They have none while Slack will not say.
func (s *site) identify(r *http.Request) (dispatch.Caller, bool) {
	caller, ok := s.authenticate(r)
	caller, _ = s.dispatcher.Reidentify(r.Context(), caller, false)
	return caller, ok
}

// authenticate says who sent a request, with the role that they signed in with.
func (s *site) authenticate(r *http.Request) (dispatch.Caller, bool) {
	if caller, ok := s.sessions.find(cookieValue(r, sessionCookie)); ok {
		return caller, true
	}
	return s.dispatcher.Authenticate(httpkit.BearerToken(r), dispatch.ViaWeb)
}

func (s *site) signedIn(handler func(*visit) *httpkit.Problem) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		caller, ok := s.authenticate(r)
		v := &visit{w: w, r: r, caller: caller}
		var problem *httpkit.Problem
		switch {
		case ok && s.limiter.Allow(caller.Name):
			var err error
			if v.caller, err = s.dispatcher.Reidentify(r.Context(), caller, r.Method == http.MethodPost); err != nil {
				problem = httpkit.ProblemOf(err)
			} else {
				v.caller.Zone = cmp.Or(browserZone(r), v.caller.Zone)
				v.edits = s.dispatcher.MayEdit(v.caller) == nil
				problem = handler(v)
			}
		case ok:
			problem = httpkit.ProblemOf(fault.New(fault.Limit, "Too many requests: the limit is %v pages a second.", s.limiter.PerSecond))
		case httpkit.BearerToken(r) != "":
			problem = s.failures.Refuse(r, httpkit.WrongToken)
		case r.Method == http.MethodPost:
			s.askToSignIn(v, "session", r.PostFormValue("back"))
		default:
			s.redirect(w, r, "/login?next="+url.QueryEscape(r.URL.RequestURI()))
		}
		if problem != nil {
			s.refuse(v, problem)
		}
	}
}

var (
	ownPage = regexp.MustCompile(`^(/|(/[^/\\?\s.][^/\\?\s]*)+)(\?\S*)?$`)
	noPage  = regexp.MustCompile(`^(/login|/logout|/do|/(runs|backfills)/\w+/live)(\?|$)`)
)

// localPage passes only the address of one of these pages, so a link cannot send its reader elsewhere.
func localPage(path string) string {
	if ownPage.MatchString(path) && !noPage.MatchString(path) {
		return path
	}
	return "/"
}

// signInFailures are the reasons for which a form comes back to the sign-in page, by the word that the address has for each.
var signInFailures = map[string]*httpkit.Problem{
	"token":    httpkit.NewProblem(http.StatusUnauthorized, httpkit.WrongToken),
	"link":     httpkit.NewProblem(http.StatusUnauthorized, "That link has been used or has expired. Ask the bot for another with “login”."),
	"session":  httpkit.NewProblem(http.StatusUnauthorized, "You were signed out, so nothing was done. Sign in and try again."),
	"attempts": httpkit.TooManyFailures(),
}

// askToSignIn answers a form. A browser is sent on to a page that says why, so that Back and Refresh send nothing again.
func (s *site) askToSignIn(v *visit, failure, next string) {
	if v.wantsPage() {
		s.redirect(v.w, v.r, "/login?"+url.Values{"failed": {failure}, "next": {localPage(next)}}.Encode())
	} else {
		signInFailures[failure].Write(v.w)
	}
}

type signInPage struct {
	Next string
	Link string // the token of a sign-in link
}

// showSignIn never uses a link's token up: previews and mail scanners fetch links too.
func (s *site) showSignIn(w http.ResponseWriter, r *http.Request) {
	v := &visit{w: w, r: r}
	page := signInPage{Next: v.query("next"), Link: v.query("token")}
	if page.Next != "" {
		s.setCookie(w, returnCookie, url.QueryEscape(localPage(page.Next)), returnLifetime)
	} else {
		page.Next, _ = url.QueryUnescape(cookieValue(r, returnCookie))
	}
	failure := signInFailures[v.query("failed")]
	if caller, ok := s.identify(r); ok && caller.Role != config.None && page.Link == "" && failure == nil {
		s.redirect(w, r, localPage(page.Next))
		return
	}
	s.render(v, "login", "Sign in", page, failure)
}

func (s *site) signIn(w http.ResponseWriter, r *http.Request) {
	next := localPage(r.PostFormValue("next"))
	caller, ok := s.dispatcher.Authenticate(strings.TrimSpace(r.PostFormValue("token")), dispatch.ViaWeb)
	failure := "token"
	if link := r.PostFormValue("link"); link != "" {
		caller, ok = s.dispatcher.Redeem(link)
		failure = "link"
	}
	if !ok {
		if !s.failures.Allow(r) {
			failure = "attempts"
		}
		s.askToSignIn(&visit{w: w, r: r}, failure, next)
		return
	}
	s.sessions.close(cookieValue(r, sessionCookie))
	s.setCookie(w, sessionCookie, s.sessions.open(caller), sessionLifetime)
	s.setCookie(w, returnCookie, "", 0)
	s.redirect(w, r, next)
}

func (s *site) signOut(w http.ResponseWriter, r *http.Request) {
	s.sessions.close(cookieValue(r, sessionCookie))
	s.setCookie(w, sessionCookie, "", 0)
	s.redirect(w, r, "/login")
}
