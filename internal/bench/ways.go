package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"html"
	"net/http"
	"net/url"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"time"

	"medallion-bot/internal/config"
	"medallion-bot/internal/dispatch"
	"medallion-bot/internal/testrig/botproc"
	"medallion-bot/internal/testrig/slackfake"
)

// patience ends the wait for an answer that will never come.
const patience = time.Minute

// way times a request from its sending until its whole answer is there, with the end of any run that it starts.
type way struct {
	name  string
	send  func(*world, ask) (float64, error)
	takes func(ask) bool // nil for all
}

var (
	waysIn = []way{
		{name: "CLI", send: (*world).byCLI},
		{name: "API", send: (*world).byHTTP},
		{name: "Slack", send: (*world).bySlack},
		{name: "MCP", send: (*world).byMCP, takes: isTool},
		{name: "form", send: (*world).byForm},
	}
	alone = way{name: "alone", send: (*world).byCLIAlone, takes: func(a ask) bool { return !a.needsServer }}
)

func (w *world) expand(text string) string {
	return strings.NewReplacer("{first}", firstDay, "{last}", w.lastDay, "{run}", w.run, "{backfill}", w.backfill, "{posted}", w.posted,
		"{commit}", w.commit, "{draft}", w.draft).Replace(text)
}

func (a ask) expected() *regexp.Regexp { return regexp.MustCompile("(?i)" + a.want) }

// check keeps a quick refusal from passing for a quick answer.
func (a ask) check(answer []byte, err error) error {
	if err == nil && a.expected().Match(answer) {
		return nil
	}
	return errors.Join(err, fmt.Errorf("expected %q in: %.500s", a.want, answer))
}

func (w *world) timeAnswer(a ask, answer func() ([]byte, error)) (float64, error) {
	var got []byte
	took, err := w.bench.spent(w.bot, func() (err error) { got, err = answer(); return err })
	return took, a.check(got, err)
}

// byCLI is a whole process, with its output piped.
func (w *world) byCLI(a ask) (float64, error) {
	args := strings.Fields(w.expand(a.words))
	if a.confirms() {
		args = append(args, "--yes")
	}
	cmd := exec.CommandContext(w.ctx, w.bench.binary, args...)
	cmd.Dir = w.dir
	return w.timeAnswer(a, cmd.CombinedOutput)
}

func (w *world) byCLIAlone(a ask) (float64, error) {
	if err := w.stop(); err != nil {
		return 0, err
	}
	return w.byCLI(a)
}

func (w *world) byHTTP(a ask) (float64, error) {
	call := request(w.expand(a.route))
	if a.route == "" {
		call = request(fmt.Sprintf(`POST /api/ask%s {"text": %q, "yes": %t}`, untilDone, w.expand(a.words), a.confirms()))
	}
	return w.timeAnswer(a, func() ([]byte, error) { return w.Do(w.ctx, call) })
}

// command is the JSON of what the words mean.
func (w *world) command(a ask) (map[string]any, error) {
	reply, err := botproc.JSON[struct{ Command map[string]any }](w.ctx, w.Server,
		request(fmt.Sprintf(`POST /api/ask {"text": %q, "dry_run": true}`, w.expand(a.words))))
	return reply.Command, err
}

func isTool(a ask) bool {
	return slices.ContainsFunc(dispatch.Tools(config.Admin), func(t dispatch.Tool) bool { return a.is(t.Verb) })
}

var pendingInJSON = regexp.MustCompile(`"pending":\{"id":"([^"]+)"`)

// byMCP calls a tool, and says yes through the API to what that proposes.
func (w *world) byMCP(a ask) (float64, error) {
	arguments, err := w.command(a)
	if err != nil {
		return 0, err
	}
	name := arguments["verb"]
	delete(arguments, "verb")
	encoded, _ := json.Marshal(arguments) // it was JSON a moment ago
	call := request(fmt.Sprintf(`POST /mcp {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": %q, "arguments": %s}}`, name, encoded))
	call.Header = http.Header{"Accept": {"application/json, text/event-stream"}}
	return w.timeAnswer(a, func() ([]byte, error) {
		answer, err := w.Do(w.ctx, call)
		if pending := pendingInJSON.FindSubmatch(answer); pending != nil {
			return w.Do(w.ctx, request(fmt.Sprintf(`POST /api/pending/%s%s {"yes": true}`, pending[1], untilDone)))
		}
		return answer, err
	})
}

var (
	pendingInPage = regexp.MustCompile(`name="pending" value="([^"]+)"`)
	liveInPage    = regexp.MustCompile(`data-live="([^"]+)"`)
)

// byForm presses a page's button, and its yes. It loads the page that this leads to, and follows that to the end of a run.
func (w *world) byForm(a ask) (float64, error) {
	cmd, err := w.command(a)
	if err != nil {
		return 0, err
	}
	encoded, _ := json.Marshal(cmd) // it was JSON a moment ago
	press := func(field, value string) ([]byte, error) {
		return w.Do(w.ctx, botproc.Call{Method: http.MethodPost, Path: "/do", Body: url.Values{field: {value}, "back": {"/runs"}}.Encode(),
			Header: http.Header{"Content-Type": {"application/x-www-form-urlencoded"}}})
	}
	if a.want != completed {
		a.want = "" // a page has its own words, and gives a refusal an error's status
	}
	return w.timeAnswer(a, func() ([]byte, error) {
		page, err := press("command", string(encoded))
		if pending := pendingInPage.FindSubmatch(page); pending != nil && a.changes() {
			page, err = press("pending", string(pending[1]))
		}
		if live := liveInPage.FindSubmatch(page); live != nil && a.want == completed {
			return w.Do(w.ctx, request("GET "+html.UnescapeString(string(live[1]))))
		}
		return page, err
	})
}

// bySlack is a mention over Socket Mode, in a new channel. What it starts counts until its message shows the end.
func (w *world) bySlack(a ask) (float64, error) {
	ctx, cancel := context.WithTimeout(w.ctx, patience)
	defer cancel()
	posts, edits := 1, 0
	if a.confirms() {
		posts, edits = 2, 2
	} else if a.want == completed {
		edits = 1
	}
	if err := errors.Join(w.posts.WaitN(ctx, posts), w.edits.WaitN(ctx, edits)); err != nil {
		return 0, err
	}
	w.channels++
	channel := fmt.Sprintf("C%08d", w.channels)
	w.slack.SetChannel(channel, slackfake.Joined)
	mention := w.slack.Mention(slackUser, channel, "", w.expand(a.words))
	exchange := func(said slackfake.Envelope, want *regexp.Regexp) error {
		if err := w.slack.Send(ctx, said); err != nil {
			return err
		}
		return w.slack.Wait(ctx, func() bool { return want.MatchString(w.shown(channel)) })
	}
	final := a.expected()
	took, err := w.bench.spent(w.bot, func() error {
		if !a.confirms() {
			return exchange(mention, final)
		}
		if err := exchange(mention, anything); err != nil {
			return err
		}
		return exchange(w.slack.Mention(slackUser, channel, mention.TS, "yes"), final)
	})
	return took, a.check([]byte(w.shown(channel)), err)
}

var anything = regexp.MustCompile(".")

// shown is all that the user has been sent in a channel.
func (w *world) shown(channel string) string {
	var text strings.Builder
	for _, m := range slices.Concat(w.slack.Posts(channel), w.slack.Private(slackUser)) {
		if m.Channel != channel {
			continue
		}
		text.WriteString(m.Text)
		text.Write(m.Blocks)
		if m.File != nil {
			text.WriteString(m.File.Name)
		}
	}
	return text.String()
}
