package web

import (
	"net/http"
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
	for _, path := range []string{"/", "/jobs/sales?status=failed", "/runs", "/runs/1", "/backfills/b1", "/audit"} {
		form := r.stranger().get(path).at("/login?next=" + url.QueryEscape(path))
		form.press("Sign in", "token", "wrong").is(401, "not a user").press("Sign in", "token", leadToken+"\n").at(path)
	}
	r.stranger().get("/runs/1/live").is(200, "Sign in").lacks("silver")
	r.stranger().post("/do", url.Values{"verb": {"run"}, "job": {"sales"}}).is(401, "nothing was done")
	r.wantRuns(1)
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
