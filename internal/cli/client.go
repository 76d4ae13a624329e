package cli

import (
	"bufio"
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"medallion-bot/internal/cli/local"
	"medallion-bot/internal/command"
	"medallion-bot/internal/dispatch"
	"medallion-bot/internal/fault"
	"medallion-bot/internal/report"
	"medallion-bot/internal/report/picture"
)

// client is a command that makes requests: ask, chat or a verb.
type client struct {
	*program
	yes, dryRun bool
	picturePath string

	session      *local.Session
	input        *bufio.Scanner
	interactive  bool   // a person is there to answer
	conversation string // empty when no answer can follow
}

// attach gives a command the flags and the start that all clients share.
func (t *client) attach(cmd *cobra.Command) *cobra.Command {
	cmd.PreRunE = t.begin
	cmd.Flags().BoolVarP(&t.yes, "yes", "y", false, "say yes in advance to a request that would wait for it")
	cmd.Flags().BoolVar(&t.dryRun, "dry-run", false, "say what would happen, and change nothing")
	return cmd
}

func (t *client) begin(cmd *cobra.Command, _ []string) error {
	if err := t.load(); err != nil {
		return err
	}
	t.session, t.input = t.program.session(cmd), bufio.NewScanner(os.Stdin)
	t.interactive = !t.json && term.IsTerminal(int(os.Stdin.Fd())) && term.IsTerminal(int(os.Stdout.Fd()))
	if t.interactive || cmd.Name() == "chat" {
		t.conversation = "cli:" + rand.Text()
	}
	return nil
}

// request makes one request, and on a terminal asks for what it lacks.
func (t *client) request(r dispatch.Request) {
	reply := t.ask(r)
	if t.dryRun {
		return
	}
	for t.interactive && reply.Outcome == report.Clarify && reply.Field != "" {
		answer, _ := t.prompt(reply.Field + ": ")
		if answer == "" {
			return
		}
		reply = t.ask(dispatch.Request{Text: answer})
	}
	if reply.Outcome != report.Confirm {
		return
	}
	if !t.interactive {
		t.notes.Say("Nothing was started. Repeat this with --yes to go ahead.")
		return
	}
	answer, _ := t.prompt("Go ahead? [y/N] ")
	yes := slices.Contains([]string{"y", "yes"}, strings.ToLower(answer))
	t.exchange(func(ctx context.Context) (report.Reply, error) {
		return t.session.Decide(ctx, t.conversation, reply.Pending.ID, yes)
	})
	if !yes {
		t.status = refused
	}
}

// chat holds the store only during each request, so a server can start while it waits for the next.
func (t *client) chat() error {
	t.out.Program = ""
	if t.interactive {
		t.out.Say("Say what you want, or `help`. `exit` or Ctrl-D leaves.")
	}
	for {
		text, more := t.prompt("\n> ")
		if !more || slices.Contains([]string{"exit", "quit", "bye"}, strings.ToLower(text)) {
			break
		}
		if text == "" {
			continue
		}
		if !t.interactive && !t.json {
			t.out.Say("\n> %s", text) // so that a transcript shows what each reply answers
		}
		t.ask(dispatch.Request{Text: text})
	}
	t.status = done
	if errors.Is(t.input.Err(), bufio.ErrTooLong) {
		return fault.New(fault.Invalid, "That line is too long. A request may have %d bytes.", command.MaxBytes)
	}
	return t.input.Err()
}

// prompt reads a line. more is false at the end of the input.
func (t *client) prompt(text string) (answer string, more bool) {
	if t.interactive {
		fmt.Print(text)
	}
	if more = t.input.Scan(); !more && t.interactive {
		fmt.Println()
	}
	return strings.TrimSpace(t.input.Text()), more
}

func (t *client) ask(r dispatch.Request) report.Reply {
	r.Yes, r.DryRun, r.Conversation = t.yes, t.dryRun, t.conversation
	return t.exchange(func(ctx context.Context) (report.Reply, error) { return t.session.Ask(ctx, r) })
}

// exchange sends a request, waits for what it starts, prints the result and sets the exit status.
// An error is printed here too, since releasing the store may take a while.
func (t *client) exchange(send func(context.Context) (report.Reply, error)) report.Reply {
	ctx, stop := interruptible()
	defer stop()
	defer t.release(t.session)

	t.status = done
	reply, err := send(ctx)
	if id, _ := reply.Subject(); err == nil && reply.Outcome == report.Started && id != "" && !t.dryRun {
		err = t.await(ctx, &reply)
	} else if err == nil {
		err = cmp.Or(t.printReply(reply), t.awaitEach(ctx, reply))
	}
	if err == nil && t.json {
		err = printJSON(reply)
	}
	if err != nil {
		t.printError(err)
	}
	return reply
}

// printReply prints a reply that leaves nothing to wait for.
func (t *client) printReply(reply report.Reply) error {
	if reply.Outcome != report.Started && reply.Outcome != report.Answered {
		t.status = refused
	}
	if !t.json {
		t.out.Reply(reply)
	}
	if reply.Outcome != report.Answered || reply.Command == nil || t.dryRun || !reply.Command.Verb.Exports(command.Picture) {
		return nil
	}
	drawing := picture.Of(reply)
	if drawing == nil {
		t.status = refused
		t.notes.Say("No picture was saved: that needs the number of one run.")
		return nil
	}
	png, _, err := drawing.Draw()
	if err != nil {
		return err
	}
	path := cmp.Or(t.picturePath, drawing.File)
	if err := os.WriteFile(path, png, 0o644); err != nil {
		return err
	}
	t.out.Say("\nSaved the picture as %s.", path)
	return nil
}

// await shows the reply's run or back-fill until it ends, and leaves its final state in the reply.
func (t *client) await(ctx context.Context, reply *report.Reply) error {
	id, _ := reply.Subject()
	// A cancel only looks at a run that someone else started.
	own := !reply.Command.Verb.Does(command.Stops)
	live := t.out.Live()
	defer live.Stop()
	show := func(state report.Reply) {
		reply.Run, reply.Backfill = state.Run, state.Backfill
		if _, status := state.Subject(); !status.Ended() {
			live.Show(state)
		}
	}

	live.Say("%s", reply.Text)
	err := t.session.Follow(ctx, id, show)
	if errors.Is(err, context.Canceled) && own && !reply.Command.Verb.Does(command.Follows) {
		live.Say("Cancelling. Press Ctrl-C again to leave at once.")
		ctx = context.WithoutCancel(ctx)
		// It is refused if the run has just ended, and then that end is what there is to show.
		if _, err = t.session.Ask(ctx, dispatch.Request{Command: &command.Command{Verb: command.Cancel, Run: id}}); err == nil {
			err = t.session.Follow(ctx, id, show)
		}
	}
	if err != nil {
		t.status = failed
		return fault.New(fault.Unavailable, "Stopped waiting for %s, which `bot status %s` shows: %v", id, id, err)
	}
	live.End(*reply)
	switch _, status := reply.Subject(); {
	case !own:
	case !status.Ended():
		t.status = waiting
		t.notes.Say("%s", howToGoOn(*reply))
	case status != report.Completed:
		t.status = failed
	}
	return nil
}

// awaitEach waits for each run that an `all` form has started, and leaves the worst exit status.
func (t *client) awaitEach(ctx context.Context, reply report.Reply) error {
	if reply.Outcome != report.Started || t.dryRun || !reply.Command.Verb.Does(command.Starts) {
		return nil
	}
	worst := done
	for _, target := range report.ResultOf[struct{ Targets []struct{ Run string } }](reply).Targets {
		one := report.Reply{Command: reply.Command, Run: &report.Run{ID: target.Run}}
		if err := t.await(ctx, &one); err != nil {
			return err
		}
		if worst != failed && t.status != done {
			worst = t.status
		}
	}
	t.status = worst
	return nil
}

// howToGoOn says what to type for a run or back-fill that was left waiting.
func howToGoOn(reply report.Reply) string {
	id, _ := reply.Subject()
	if reply.Run != nil && len(reply.Run.Waiting) == 0 || reply.Backfill != nil && len(reply.Backfill.Waiting) == 0 {
		return "No server is running, and this is queued behind a run that waits for approval. `bot runs` shows which."
	}
	return fmt.Sprintf("No server is running, so this is left waiting. Go on with `bot approve %s`, or stop it with `bot decline %[1]s`.", id)
}
