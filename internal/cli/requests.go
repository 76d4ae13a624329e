package cli

import (
	"context"
	"errors"
	"strings"

	"github.com/spf13/cobra"

	"medallion-bot/internal/cli/local"
	"medallion-bot/internal/command"
	"medallion-bot/internal/dispatch"
	"medallion-bot/internal/report"
)

func (p *program) askCommand() *cobra.Command {
	t := &talk{program: p}
	return t.withFlags(&cobra.Command{
		Use: `ask "TEXT"`, Short: "Make one request, as in chat, and wait for what it starts", GroupID: talkGroup,
		Example: `  bot ask "run medallion-tpch with day = 1995-03-15"`,
		RunE: func(cmd *cobra.Command, args []string) error {
			// In chat an empty message asks for help. In a script it is an unset variable, and must not pass for success.
			text := strings.Join(args, " ")
			if strings.TrimSpace(text) == "" {
				return wrongForm(cmd)
			}
			if err := t.begin(cmd); err != nil {
				return err
			}
			t.request(local.Request{Text: text})
			return nil
		},
	})
}

func (p *program) chatCommand() *cobra.Command {
	t := &talk{program: p}
	return t.withFlags(&cobra.Command{
		Use: "chat", Short: "Hold a conversation, one request to a line", GroupID: talkGroup,
		Args: takes(cobra.NoArgs),
		RunE: func(cmd *cobra.Command, _ []string) error {
			if err := t.begin(cmd); err != nil {
				return err
			}
			return t.chat()
		},
	})
}

// clauses are the flags that stand for a clause of a verb's typed form, in the order that the grammar writes them.
var clauses = []struct {
	field      command.Field
	flag, help string
}{
	{command.StatusField, "status", "only runs in this `STATE`"},
	{command.UserField, "by", "only the requests of this `USER`"},
	{command.RangeField, "from", "the first `DAY`"},
	{command.RangeField, "to", "the last `DAY`"},
	{command.TaskField, "only", "only this `TASK`"},
	{command.TaskField, "from", "this `TASK` and those after it"},
	{command.PageField, "limit", "list at most `N`"},
	{command.PageField, "cursor", "go on from the `CURSOR` of an earlier page"},
}

func (p *program) verbCommand(spec command.Spec) *cobra.Command {
	t := &talk{program: p}
	cmd := t.withFlags(&cobra.Command{Use: spec.Usage, Short: spec.Summary, Example: "  bot " + spec.Example, GroupID: verbGroup})
	values := make([]string, len(clauses))
	for i, clause := range clauses {
		if spec.Takes.Has(clause.field) {
			cmd.Flags().StringVar(&values[i], clause.flag, "", clause.help)
		}
	}
	var export, anyway bool
	if spec.Takes.Has(command.AnywayField) {
		cmd.Flags().BoolVar(&anyway, "anyway", false, "go on although a table that it reads is not sound")
	}
	if spec.Verb == command.Audit {
		cmd.Flags().BoolVar(&export, "jsonl", false, "export every page as JSON Lines, newest first")
	}
	if spec.Verb == command.Timeline {
		cmd.Flags().StringVarP(&t.picturePath, "output", "o", "", "the PNG `FILE` to write (default run-ID.png)")
	}

	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		request := local.Request{Args: append([]string{string(spec.Verb)}, args...)}
		if anyway {
			request.Flags = append(request.Flags, dispatch.Flag{Field: command.AnywayField, Name: "anyway", Value: "true"})
		}
		for i, clause := range clauses {
			if spec.Takes.Has(clause.field) && cmd.Flags().Changed(clause.flag) {
				request.Flags = append(request.Flags, dispatch.Flag{Field: clause.field, Name: clause.flag, Value: values[i]})
			}
		}
		if err := t.begin(cmd); err != nil {
			return err
		}
		if export {
			return t.exportAudit(request)
		}
		t.request(request)
		return nil
	}
	return cmd
}

// exportPage is the largest page that dispatch gives.
const exportPage = 1000

// exportAudit prints every entry that matches, or as many as a limit says.
func (t *talk) exportAudit(request local.Request) error {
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
		for _, entry := range reply.Audit {
			if err := printJSON(entry); err != nil {
				return err
			}
		}
		if limited := request.Args != nil && reply.Command.Limit > 0; limited || reply.NextCursor == "" {
			return nil
		}
		// The export is one request, and has been audited with its first page.
		request = local.Request{Command: reply.Command, DryRun: true}
		request.Command.Limit, request.Command.Cursor = exportPage, reply.NextCursor
	}
}
