package chat_test

import (
	"log/slog"
	"net/http"
	"net/http/httptest"
	"net/url"
	"regexp"
	"strings"
	"testing"

	. "medallion-bot/internal/testrig/chattest"
	"medallion-bot/internal/web"
)

func TestAWebSessionHasTheRoleThatSlackGivesNow(t *testing.T) {
	InWorld(t, SignedHTTP, func(w *World) {
		pages := web.New(w.Dispatcher, "", slog.New(slog.DiscardHandler))
		var cookies []*http.Cookie
		request := func(want int, method, path string, form url.Values) {
			w.T.Helper()
			r, reply := httptest.NewRequest(method, path, strings.NewReader(form.Encode())), httptest.NewRecorder()
			r.Header.Set("Content-Type", "application/x-www-form-urlencoded")
			for _, cookie := range cookies {
				r.AddCookie(cookie)
			}
			if pages.ServeHTTP(reply, r); reply.Code != want {
				w.T.Fatalf("%s %s: %d, want %d", method, path, reply.Code, want)
			}
			cookies = append(cookies, (&http.Response{Header: reply.Header()}).Cookies()...)
		}
		w.Ask(Member, "login")
		token := regexp.MustCompile(`token=(\w+)`).FindStringSubmatch(w.Exactly(1, w.Slack.Private(Member))[0].Shown())[1]
		request(http.StatusSeeOther, "POST", "/login", url.Values{"link": {token}})
		request(http.StatusOK, "GET", "/audit", nil)

		heal := w.Slack.Inject(Unavailable)
		run := url.Values{"verb": {"run"}, "job": {"quick"}}
		request(http.StatusServiceUnavailable, "POST", "/do", run)
		heal()

		w.Slack.SetGroup(OnCall)
		request(http.StatusForbidden, "POST", "/do", run)
		request(http.StatusForbidden, "GET", "/audit", nil)
		w.Runs("quick", 0)
		w.Slack.SetGroup(OnCall, Member)
		request(http.StatusSeeOther, "POST", "/do", run)
		w.Settle()
	})
}
