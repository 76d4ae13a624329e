package cli

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"medallion-bot/internal/command"
	"medallion-bot/internal/dispatch"
	"medallion-bot/internal/fault"
	"medallion-bot/internal/report"
)

func (p *program) askCommand() *cobra.Command {
	t := &client{program: p}
	return t.attach(&cobra.Command{
		Use: `ask "TEXT"`, Short: "Make one request, as in chat, and wait for what it starts", GroupID: askGroup,
		Example: `  bot ask "run medallion-tpch with day = 1995-03-15"`,
		Args: func(cmd *cobra.Command, args []string) error {
			// In chat an empty message asks for help. In a script it is an unset variable, and must not pass for success.
			if strings.TrimSpace(strings.Join(args, " ")) == "" {
				return wrongForm(cmd)
			}
			return nil
		},
		Run: func(_ *cobra.Command, args []string) { t.request(dispatch.Request{Text: strings.Join(args, " ")}) },
	})
}

func (p *program) chatCommand() *cobra.Command {
	t := &client{program: p}
	return t.attach(&cobra.Command{
		Use: "chat", Short: "Hold a conversation, one request to a line", GroupID: askGroup,
		Args: checkArgs(cobra.NoArgs),
		RunE: func(*cobra.Command, []string) error { return t.chat() },
	})
}

// verbCommand makes `bot VERB`, with a flag for each clause that has one.
func (p *program) verbCommand(spec command.Spec) *cobra.Command {
	t := &client{program: p}
	cmd := t.attach(&cobra.Command{Use: spec.Usage, Short: spec.Summary, Example: "  bot " + spec.Example, GroupID: verbGroup})
	flagged := slices.DeleteFunc(slices.Clone(spec.Clauses), func(c command.Clause) bool { return c.Help == "" })
	for _, clause := range flagged {
		if clause.Slot == command.NoSlot {
			cmd.Flags().Bool(clause.Flag(), false, clause.Help)
		} else {
			cmd.Flags().String(clause.Flag(), "", clause.Help)
		}
	}
	var export bool
	switch spec.Export {
	case command.JSONLines:
		cmd.Flags().BoolVar(&export, "jsonl", false, "export every page as JSON Lines, newest first")
	case command.Picture:
		cmd.Flags().StringVarP(&t.picturePath, "output", "o", "", "the PNG `FILE` to write (default run-ID.png, or lineage.png)")
	}

	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		request := dispatch.Request{Args: append([]string{string(spec.Verb)}, args...)}
		for _, clause := range flagged {
			if flag := cmd.Flag(clause.Flag()); flag.Changed {
				if err := clause.Set(&request.Flags, flag.Value.String()); err != nil {
					t.refuse(fmt.Sprintf("--%s %v", flag.Name, err))
					return nil
				}
			}
		}
		if export {
			return t.export(request)
		}
		t.request(request)
		return nil
	}
	return cmd
}

// refuse prints a refusal as it would one from the bot.
func (t *client) refuse(text string) {
	t.exchange(func(context.Context) (report.Reply, error) {
		return report.Reply{Outcome: report.Refused, Code: fault.Invalid, Text: t.cfg.Redact(text)}, nil
	})
}

// export prints every entry that matches, or as many as a limit says. They are under the verb's name in its result.
func (t *client) export(request dispatch.Request) error {
	defer t.release(t.session)
	request.DryRun = t.dryRun
	for {
		reply, err := t.session.Ask(context.Background(), request)
		if err != nil {
			return err
		}
		if reply.Outcome != report.Answered {
			return errors.New(reply.Text)
		}
		var entries []json.RawMessage
		if listed := report.ResultOf[map[string]json.RawMessage](reply)[string(reply.Command.Verb)]; listed != nil {
			if err := json.Unmarshal(listed, &entries); err != nil {
				return err
			}
		}
		for _, entry := range entries {
			if err := printJSON(entry); err != nil {
				return err
			}
		}
		next := report.ResultOf[struct {
			Cursor string `json:"next_cursor"`
		}](reply).Cursor
		if limited := request.Args != nil && reply.Command.Limit > 0; limited || next == "" {
			return nil
		}
		// The export is one request, and has been audited with its first page.
		request = dispatch.Request{Command: reply.Command, DryRun: true}
		request.Command.Limit, request.Command.Cursor = command.MaxLimit, next
	}
}
