package web

import (
	"log/slog"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"medallion-bot/internal/dispatch"
	"medallion-bot/internal/report"
)

func TestEveryPageNeedsASignInAndIsReturnedTo(t *testing.T) {
	r := start(t, "")
	r.say("backfill sales from 1995-03-01 to 1995-03-01")
	for _, path := range []string{"/", "/jobs/sales?status=failed", "/runs", "/runs/1", "/backfills/b1", "/audit", "/tables/gold_sales", "/ask/days?job=sales"} {
		form := r.stranger().get(path).at("/login?next=" + url.QueryEscape(path))
		form.press("Sign in", "token", "wrong").is(401, "not a user").press("Sign in", "token", leadToken+"\n").at(path)
	}
	r.stranger().get("/runs/1/live").is(200, "Sign in").lacks("silver")
	r.stranger().post("/do", url.Values{"verb": {"run"}, "job": {"sales"}}).is(401, "nothing was done")
	r.wantRuns(1)
}

func TestAFailedSignInIsShownByAPageThatCanBeReloaded(t *testing.T) {
	r := start(t, "")
	person := r.stranger()
	reloaded := func(shown page, failure string) page {
		t.Helper()
		if want := "/login?failed=" + failure + "&next=%2Fruns"; shown.path != want {
			t.Fatalf("at %s, want %s", shown.path, want)
		}
		return shown.get(shown.path)
	}
	wrong := url.Values{"token": {"wrong"}, "next": {"/runs"}}
	reloaded(person.post("/login", wrong), "token").is(401, "not a user")
	reloaded(person.post("/do", url.Values{"verb": {"run"}, "job": {"sales"}, "back": {"/runs"}}), "session").is(401, "nothing was done")
	reloaded(r.signedIn(leadToken).post("/login", url.Values{"link": {"used"}, "next": {"/runs"}}), "link").is(401, "has been used")
	person.get("/login?failed=anything").is(200).lacks("anything")

	shown := person.post("/login", wrong, "Accept", "*/*").is(401, `"detail":"That is not`)
	for tries := 0; shown.status == 401 && tries < 1000; tries++ {
		shown = person.post("/login", wrong)
	}
	reloaded(shown, "attempts").is(429, "Too many").press("Sign in", "token", leadToken).at("/runs")
}

func TestOnlyOwnPagesAreReturnedTo(t *testing.T) {
	for _, elsewhere := range []string{"//example.com", `/\example.com`, "https://example.com", "/\t/example.com", "/runs/../..//example.com", "/logout", ""} {
		if got := localPage(elsewhere); got != "/" {
			t.Errorf("%q leads to %q", elsewhere, got)
		}
	}
}

func TestALinkSurvivesPreviewsAndSignsInOnce(t *testing.T) {
	r := start(t, "")
	person := r.stranger()
	person.get("/jobs/sales").is(200, "Sign in")
	link, _ := url.Parse(report.ResultOf[report.SignIn](r.say("login")).Link)
	preview := r.stranger().get(link.RequestURI()).is(200, "Continue")
	person.get(link.RequestURI()).press("Continue").at("/jobs/sales").is(200, "lead · admin")
	preview.press("Continue").is(401, "has been used")
}

func TestSigningOutEndsTheSessionItself(t *testing.T) {
	r := start(t, "")
	lead := r.signedIn(leadToken)
	site, _ := url.Parse(r.url)
	copied := r.stranger()
	copied.client.Jar.SetCookies(site, lead.client.Jar.Cookies(site))
	copied.get("/").at("/")
	lead.get("/").press("Sign out").at("/login")
	copied.get("/").is(200, "API token")
}

func TestAFormFromAnotherSiteDoesNothing(t *testing.T) {
	r := start(t, "")
	lead, form := r.signedIn(leadToken), url.Values{"verb": {"run"}, "job": {"sales"}}
	lead.post("/do", form, "Sec-Fetch-Site", "same-site").is(403)
	lead.post("/do", form, "Origin", "https://example.com").is(403)
	lead.get("/do?verb=run&job=sales").is(404)
	r.wantRuns(0)
}

func TestThePublicURLSetsLinksAndTheCookie(t *testing.T) {
	r := start(t, "public_url: https://data.example.com/bot\n")
	who := r.stranger()
	who.client.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	for _, path := range []string{"/login", "/bot/login"} {
		who.get(path).is(200, `action="/bot/login"`, `href="/bot/assets/site.css`)
	}
	header := who.post("/login", url.Values{"token": {leadToken}, "next": {"/runs"}}, "Origin", "https://data.example.com").is(303).header
	if cookie := header.Get("Set-Cookie"); !strings.HasSuffix(cookie, "Path=/bot; Max-Age=43200; HttpOnly; Secure; SameSite=Lax") ||
		header.Get("Location") != "/bot/runs" {
		t.Errorf("headers: %v", header)
	}
}

func TestSessionsExpireAndAreBounded(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var all sessions
		valid := func(token string) bool { _, ok := all.find(token); return ok }
		other, first := all.open(dispatch.Caller{Name: "other"}), all.open(dispatch.Caller{Name: "lead"})
		for range sessionsPerUser {
			all.open(dispatch.Caller{Name: "lead"})
		}
		if valid(first) || !valid(other) {
			t.Error("only a user's own oldest session should give way")
		}
		time.Sleep(sessionLifetime + time.Second)
		if valid(other) {
			t.Error("a session outlived its time")
		}
	})
}

func TestSessionsThatWereSignedOutOrLeftAloneGiveWayFirst(t *testing.T) {
	var all sessions
	lead := dispatch.Caller{Name: "lead"}
	idle, busy := all.open(lead), all.open(lead)
	for range 2 * sessionsPerUser {
		all.close(all.open(lead))
	}
	if _, ok := all.find(idle); !ok {
		t.Error("signing in and out elsewhere ended a session")
	}
	for range 2 * sessionsPerUser {
		if _, ok := all.find(busy); !ok {
			t.Fatal("a session in use gave way")
		}
		all.open(lead)
	}
}

func TestASessionEndsAfterTwelveHoursHoweverMuchItIsUsed(t *testing.T) {
	r := start(t, "")
	synctest.Test(t, func(t *testing.T) {
		pages := New(r.Dispatcher, "", slog.New(slog.DiscardHandler))
		signIn := httptest.NewRecorder()
		request := httptest.NewRequestWithContext(t.Context(), http.MethodPost, "/login", strings.NewReader("token="+leadToken))
		request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
		pages.ServeHTTP(signIn, request)
		for _, step := range []struct {
			after  time.Duration
			status int
		}{{6 * time.Hour, http.StatusOK}, {6*time.Hour - time.Second, http.StatusOK}, {2 * time.Second, http.StatusSeeOther}} {
			time.Sleep(step.after)
			page, request := httptest.NewRecorder(), httptest.NewRequestWithContext(t.Context(), http.MethodGet, "/runs", nil)
			request.AddCookie(signIn.Result().Cookies()[0])
			if pages.ServeHTTP(page, request); page.Code != step.status {
				t.Errorf("status %d, want %d", page.Code, step.status)
			}
		}
	})
}

func TestBehindTLSTheCookieIsNeverSentInTheClear(t *testing.T) {
	r := start(t, "public_url: https://data.example.com\n")
	inner, _ := url.Parse(r.url)
	proxy := httptest.NewTLSServer(httputil.NewSingleHostReverseProxy(inner))
	defer proxy.Close()
	jar := r.stranger().client.Jar
	secure := reader{&rig{r.Bot, t, proxy.URL}, proxy.Client()}
	secure.client.Jar = jar
	secure.post("/login", url.Values{"token": {leadToken}}).at("/").is(200, "lead · admin")
	secure.client.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	given := http.Response{Header: secure.post("/login", url.Values{"token": {leadToken}}).header}
	// A jar may trust loopback as it does TLS, so it is asked about the public name.
	public := &url.URL{Scheme: "https", Host: "data.example.com"}
	jar.SetCookies(public, given.Cookies())
	if len(jar.Cookies(public)) != 1 || len(jar.Cookies(&url.URL{Scheme: "http", Host: public.Host})) != 0 {
		t.Errorf("cookies: %v", given.Cookies())
	}
}
