package databricks

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"medallion-bot/internal/engine"
	"medallion-bot/internal/engine/databricks/wire"
	"medallion-bot/internal/testrig/enginetest"
	"medallion-bot/internal/testrig/faults"
)

const (
	httpPath     = "/sql/1.0/warehouses/test"
	accessToken  = "dapi-plum-tree-7"
	clientSecret = "dose-pear-tree-9"
)

type fault = faults.Fault

func signInPage(w http.ResponseWriter, _ func() []byte) { fmt.Fprint(w, "<html>Sign in</html>") }

func redirect(w http.ResponseWriter, _ func() []byte) {
	w.Header().Set("Location", httpPath)
	w.WriteHeader(http.StatusTemporaryRedirect)
}

// gateway stands where Databricks' front end would: it signs clients in, checks their tokens, and injects faults.
type gateway struct {
	faults.Injector
	t        *testing.T
	url      string
	upstream string

	mu        sync.Mutex
	token     string // the one that is valid
	issued    int
	delivered []wire.Message
	onCall    func(method string)
	history   http.HandlerFunc
}

func newGateway(t *testing.T, upstream string) *gateway {
	g := &gateway{t: t, upstream: upstream, token: accessToken}
	server := httptest.NewServer(g)
	t.Cleanup(server.Close)
	g.url = server.URL
	return g
}

func (g *gateway) open() *warehouse { return g.openWith(Settings{Token: accessToken}) }

func (g *gateway) openWith(settings Settings) *warehouse {
	settings.Host, settings.HTTPPath = g.url, httpPath
	w := enginetest.Open(g.t, &settings).(*warehouse)
	w.Patience.FirstPause = time.Millisecond
	return w
}

func (g *gateway) change(edit func()) {
	g.mu.Lock()
	defer g.mu.Unlock()
	edit()
}

func (g *gateway) expireToken()                  { g.change(func() { g.token = "none" }) }
func (g *gateway) before(do func(method string)) { g.change(func() { g.onCall = do }) }

func (g *gateway) calls(method string) []wire.Message {
	g.mu.Lock()
	defer g.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(g.delivered), func(m wire.Message) bool { return m.Method != method })
}

func (g *gateway) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if r.URL.Path == "/oidc/v1/token" {
		g.signIn(w, r)
		return
	}
	if r.URL.Path == "/api/2.0/sql/history/queries" && g.history != nil {
		g.history(w, r)
		return
	}
	call, err := wire.Read(r.Body)
	if r.URL.Path != httpPath || err != nil {
		g.t.Errorf("unexpected request for %s", r.URL) // such as telemetry
		return
	}
	if g.onCall != nil {
		g.onCall(call.Method)
	}
	if given := r.Header.Get("Authorization"); given != "Bearer "+g.token {
		w.Header().Set("X-Databricks-Reason-Phrase", "Token is expired: "+given)
		http.Error(w, given, http.StatusForbidden)
		return
	}
	if f := g.Take(call.Method, ""); f != nil {
		f.Answer(w, func() []byte { return g.deliver(call) })
	} else {
		_, _ = w.Write(g.deliver(call))
	}
}

func (g *gateway) deliver(call wire.Message) []byte {
	g.delivered = append(g.delivered, call)
	response, err := http.Post(g.upstream, "application/x-thrift", bytes.NewReader(call.Bytes()))
	if err != nil {
		g.t.Error(err)
		return nil
	}
	defer response.Body.Close()
	reply, _ := io.ReadAll(response.Body)
	return reply
}

func (g *gateway) signIn(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Content-Type", "application/json")
	id, secret, _ := r.BasicAuth()
	if id != "robot" || secret != clientSecret || r.PostFormValue("grant_type") != "client_credentials" || r.PostFormValue("scope") != "all-apis" {
		w.WriteHeader(http.StatusUnauthorized)
		fmt.Fprintf(w, `{"error": "invalid_client", "error_description": "%s is wrong"}`, secret)
		return
	}
	g.issued++
	g.token = fmt.Sprint("oauth-plum-tree-", g.issued)
	fmt.Fprintf(w, `{"access_token": %q, "token_type": "Bearer", "expires_in": 3600}`, g.token)
}

// fails checks an error's class and text, and that it holds no credential.
func fails(t *testing.T, err error, class engine.Class, text string) {
	t.Helper()
	if got := enginetest.WantClass(t, err, class); !strings.Contains(got.Message, text) || strings.Contains(got.Message, "-tree-") {
		t.Errorf("got %q, want %q and no credential", got.Message, text)
	}
}
