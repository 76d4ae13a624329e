package main

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"time"

	"medallion-bot/internal/testrig/slackfake"
)

// slackPatience ends the wait for an answer that will never match.
const slackPatience = 2 * time.Minute

// way times a request from its sending until its whole answer is there.
type way struct {
	name string
	send func(*world, ask) (float64, error)
}

var (
	byCLI   = way{"CLI", (*world).byCLI}
	byAPI   = way{"API", (*world).byHTTP}
	bySlack = way{"Slack", (*world).bySlack}
)

func (w *world) expand(text string) string {
	return strings.NewReplacer("{first}", firstDay, "{last}", w.lastDay, "{run}", w.run, "{backfill}", w.backfill).Replace(text)
}

func (a ask) expected() *regexp.Regexp { return regexp.MustCompile("(?i)" + a.want) }

// check keeps a quick refusal from passing for a quick answer.
func (a ask) check(answer []byte, err error) error {
	if err == nil && a.expected().Match(answer) {
		return nil
	}
	return errors.Join(err, fmt.Errorf("expected %q in: %.500s", a.want, answer))
}

// byCLI is a whole process, with its output piped.
func (w *world) byCLI(a ask) (float64, error) {
	args := strings.Fields(w.expand(a.words))
	if a.confirms() {
		args = append(args, "--yes")
	}
	cmd := exec.CommandContext(w.ctx, w.binary, args...)
	cmd.Dir = w.dir
	var answer []byte
	took, err := timed(func() (err error) { answer, err = cmd.CombinedOutput(); return err })
	return took, a.check(answer, err)
}

func (w *world) byHTTP(a ask) (float64, error) {
	call := request(w.expand(a.route))
	if a.route == "" {
		call = request(fmt.Sprintf(`POST /api/ask%s {"text": %q, "yes": %t}`, untilDone, w.expand(a.words), a.confirms()))
	}
	var answer []byte
	took, err := timed(func() (err error) { answer, err = w.Do(w.ctx, call); return err })
	return took, a.check(answer, err)
}

// bySlack is a mention over Socket Mode, in a new channel. What it starts counts until its message shows the end.
func (w *world) bySlack(a ask) (float64, error) {
	ctx, cancel := context.WithTimeout(w.ctx, slackPatience)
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
	took, err := timed(func() error {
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
