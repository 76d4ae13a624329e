package web

import (
	"cmp"
	"context"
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

var via = dispatch.Via{Name: "web"}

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
	caller, _ = withCurrentRole(r.Context(), caller, false)
	return caller, ok
}

// withCurrentRole gives someone who signed in from Slack the role that they have there now. Any other role lasts until a restart.
func withCurrentRole(ctx context.Context, caller dispatch.Caller, fresh bool) (_ dispatch.Caller, err error) {
	if caller.CurrentRole != nil {
		caller.Role, err = caller.CurrentRole(ctx, fresh)
	}
	return caller, err
}

// authenticate says who sent a request, with the role that they signed in with.
func (s *site) authenticate(r *http.Request) (dispatch.Caller, bool) {
	if caller, ok := s.sessions.find(cookieValue(r, sessionCookie)); ok {
		return caller, true
	}
	return s.dispatcher.Authenticate(httpkit.BearerToken(r), via)
}

// signedIn lets a handler be reached only by someone who has signed in, and gives it their present role.
func (s *site) signedIn(next handler) handler {
	return func(v *visit) (err error) {
		caller, ok := s.authenticate(v.r)
		v.caller = caller
		switch {
		case ok:
		case httpkit.BearerToken(v.r) != "":
			return s.failures.Refuse(v.r, httpkit.WrongToken)
		case v.r.Method == http.MethodPost:
			return s.askToSignIn(v, "session", v.r.PostFormValue("back"))
		default:
			return s.redirect(v, "/login?next="+url.QueryEscape(v.r.URL.RequestURI()))
		}
		if !s.limiter.Allow(caller.Name) {
			return fault.New(fault.Limit, "Too many requests: the limit is %v pages a second.", s.limiter.PerSecond)
		}
		if v.caller, err = withCurrentRole(v.r.Context(), caller, v.r.Method == http.MethodPost); err != nil {
			return err
		}
		v.caller.Zone = cmp.Or(browserZone(v.r), v.caller.Zone)
		v.edits = s.dispatcher.MayEdit(v.caller) == nil
		return next(v)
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
var signInFailures = map[string]error{
	"token":    httpkit.NewProblem(http.StatusUnauthorized, httpkit.WrongToken),
	"link":     httpkit.NewProblem(http.StatusUnauthorized, "That link has been used or has expired. Ask the bot for another with “login”."),
	"session":  httpkit.NewProblem(http.StatusUnauthorized, "You were signed out, so nothing was done. Sign in and try again."),
	"attempts": httpkit.ErrTooManyFailures,
}

// askToSignIn answers a form. A browser is sent on to a page that says why, so that Back and Refresh send nothing again.
func (s *site) askToSignIn(v *visit, failure, next string) error {
	if !v.wantsPage() {
		return signInFailures[failure]
	}
	return s.redirect(v, "/login?"+url.Values{"failed": {failure}, "next": {localPage(next)}}.Encode())
}

type signInPage struct {
	Next string
	Link string // the token of a sign-in link
}

// showSignIn never uses a link's token up: previews and mail scanners fetch links too.
func (s *site) showSignIn(v *visit) error {
	page := signInPage{Next: v.query("next"), Link: v.query("token")}
	if page.Next != "" {
		s.setCookie(v.w, returnCookie, url.QueryEscape(localPage(page.Next)), returnLifetime)
	} else {
		page.Next, _ = url.QueryUnescape(cookieValue(v.r, returnCookie))
	}
	failure := signInFailures[v.query("failed")]
	if caller, ok := s.identify(v.r); ok && caller.Role != config.None && page.Link == "" && failure == nil {
		return s.redirect(v, localPage(page.Next))
	}
	return s.render(v, "login", "Sign in", page, failure)
}

func (s *site) signIn(v *visit) error {
	next := localPage(v.r.PostFormValue("next"))
	caller, ok := s.dispatcher.Authenticate(strings.TrimSpace(v.r.PostFormValue("token")), via)
	failure := "token"
	if link := v.r.PostFormValue("link"); link != "" {
		caller, ok = s.dispatcher.Redeem(link, via)
		failure = "link"
	}
	if !ok {
		if !s.failures.Allow(v.r) {
			failure = "attempts"
		}
		return s.askToSignIn(v, failure, next)
	}
	s.sessions.close(v.token())
	s.setCookie(v.w, sessionCookie, s.sessions.open(caller), sessionLifetime)
	s.setCookie(v.w, returnCookie, "", 0)
	return s.redirect(v, next)
}

func (s *site) signOut(v *visit) error {
	s.sessions.close(v.token())
	s.setCookie(v.w, sessionCookie, "", 0)
	return s.redirect(v, "/login")
}
