package cli

import (
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"medallion-bot/internal/command"
	"medallion-bot/internal/dispatch"
	"medallion-bot/internal/eval"
)

func (p *program) evalCommand() *cobra.Command {
	var noModel bool
	cmd := &cobra.Command{
		Use: "eval FILE", Short: "Score how a file of labelled requests is understood; runs nothing",
		Args:    checkArgs(cobra.ExactArgs(1)),
		PreRunE: p.loadFirst,
		RunE: func(cmd *cobra.Command, args []string) error {
			if noModel {
				p.cfg.LLM = nil
			}
			return p.evaluate(cmd, args[0])
		},
	}
	cmd.Flags().BoolVar(&noModel, "no-model", false, "score the grammar alone, though a model is configured")
	return cmd
}

func (p *program) evaluate(cmd *cobra.Command, path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	// With a store of its own, the score depends on neither the history nor a running server's model.
	if p.cfg.DataDir, err = os.MkdirTemp("", "bot-eval"); err != nil {
		return err
	}
	defer os.RemoveAll(p.cfg.DataDir)
	ctx, stop := interruptible()
	defer stop()
	session := p.session(cmd)
	defer p.release(session)

	score, err := eval.Score(file, func(text string, setting command.Setting) (string, *command.Command, error) {
		if err := ctx.Err(); err != nil {
			return "", nil, err
		}
		reply, err := session.Ask(ctx, dispatch.Request{Text: text, DryRun: true, Setting: setting})
		return string(reply.Outcome), reply.Command, err
	})
	if err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	if !score.Passed() {
		p.status = failed
	}
	return p.printResult(score, "%s", score)
}
