// Package cli is the way in from a terminal or a script.
package cli

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"log/slog"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"medallion-bot/internal/app"
	_ "medallion-bot/internal/cli/heap" // delays the first garbage collection
	"medallion-bot/internal/cli/local"
	"medallion-bot/internal/cli/screen"
	"medallion-bot/internal/command"
	"medallion-bot/internal/config"
	"medallion-bot/internal/core"
	"medallion-bot/internal/fault"
	"medallion-bot/internal/report"
	"medallion-bot/internal/words"
)

// Exit statuses.
const (
	done    = 0
	failed  = 1 // the run failed or was cancelled, or a check did
	refused = 2 // refused, unclear or unconfirmed
	waiting = 3 // with no server, the run can go no further until someone approves
)

const defaultConfig = "bot.yaml"

// Groups of commands in the help.
const (
	askGroup   = "talk"
	verbGroup  = "verbs"
	adminGroup = "care"
)

// program is one run of the binary.
type program struct {
	version    string
	configPath string // empty unless --config is given
	json       bool

	out    *screen.Screen // for people: standard output, or standard error when that is for JSON alone
	notes  *screen.Screen // standard error
	cfg    *config.Config // once loaded
	status int
}

// Main runs the command line and returns its exit status. An empty version is read from the build.
func Main(args []string, version string) int {
	// Otherwise `bot run JOB | head -1` would end the process in the middle of a statement.
	signal.Ignore(syscall.SIGPIPE)

	p := &program{version: version, notes: screen.New(os.Stderr, "")}
	root := p.root()
	root.SetArgs(args)
	if err := root.Execute(); err != nil {
		// A bad flag stops the parsing, perhaps before --json.
		p.json = p.json || slices.Contains(args, "--json")
		p.printError(err)
	}
	return p.status
}

func (p *program) root() *cobra.Command {
	cobra.EnableCommandSorting = false
	root := &cobra.Command{
		Use:   "bot",
		Short: "Medallion Bot runs YAML SQL jobs from Slack, a terminal, an API, webhooks and schedules.",
		Example: `  bot ask "run medallion-tpch with day = 1995-03-15"
  bot run medallion-tpch day=1995-03-15
  bot explain medallion-tpch`,
		SilenceErrors: true,
		SilenceUsage:  true,
		PersistentPreRun: func(*cobra.Command, []string) {
			name := "bot" + words.If(p.configPath != "", " --config "+screen.Quote(p.configPath))
			if p.out = screen.New(os.Stdout, name); p.json {
				p.out = screen.New(os.Stderr, name)
			}
		},
	}
	root.PersistentFlags().StringVar(&p.configPath, "config", "", "the configuration `PATH` (default ./bot.yaml; without that file, the demo)")
	root.PersistentFlags().BoolVar(&p.json, "json", false, "print JSON alone on standard output")
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		hint := ""
		if command.Verb(cmd.Name()).Takes(command.ParametersField) {
			hint = " A job's parameter is given as NAME=VALUE."
		}
		return fault.New(fault.Invalid, "%v. `%s --help` lists the flags.%s", err, cmd.CommandPath(), hint)
	})
	root.AddGroup(
		&cobra.Group{ID: askGroup, Title: "In your own words:"},
		&cobra.Group{ID: verbGroup, Title: "Jobs and runs:"},
		&cobra.Group{ID: adminGroup, Title: "Set-up and care:"},
	)
	root.AddCommand(p.askCommand(), p.chatCommand())
	for _, spec := range command.Specs() {
		if spec.Verb != command.Help {
			root.AddCommand(p.verbCommand(spec))
		}
	}
	for _, cmd := range []*cobra.Command{
		p.serveCommand(), p.initCommand(), p.validateCommand(), p.testCommand(), p.doctorCommand(),
		p.queryCommand(), p.backupCommand(), p.evalCommand(), p.versionCommand(),
	} {
		cmd.GroupID = adminGroup
		root.AddCommand(cmd)
	}
	root.SetHelpCommand(p.helpCommand())
	root.SetCompletionCommandGroupID(adminGroup)
	return root
}

// helpCommand needs no configuration or store, so it works wherever the binary does.
func (p *program) helpCommand() *cobra.Command {
	return &cobra.Command{
		Use: "help [COMMAND]", Short: "List the commands, or describe one", GroupID: adminGroup,
		RunE: func(cmd *cobra.Command, args []string) error {
			topic, _, err := cmd.Root().Find(args)
			if err != nil {
				return err
			}
			if !p.json {
				return topic.Help()
			}
			var help report.Help
			for _, c := range cmd.Root().Commands() {
				if topic == c || !topic.HasParent() {
					help.Verbs = append(help.Verbs, report.HelpLine{Usage: c.Use, Summary: c.Short, Example: strings.TrimSpace(c.Example)})
				}
			}
			return printJSON(report.Reply{Outcome: report.Answered, Text: topic.Short, Command: &command.Command{Verb: command.Help}, Result: help})
		},
	}
}

// printError reports an error that kept a request from getting a reply.
func (p *program) printError(err error) {
	reply := report.Reply{Outcome: report.Refused, Code: fault.Invalid, Text: strings.TrimSpace(err.Error())}
	if cause, ok := errors.AsType[*fault.Error](err); ok {
		reply.Code = cause.Code
	} else if errors.Is(err, context.Canceled) {
		reply.Code, reply.Text = fault.Unavailable, "Interrupted."
	}
	if p.cfg != nil {
		reply.Text = p.cfg.Redact(reply.Text)
	}
	p.status = cmp.Or(p.status, refused)
	if !p.json || printJSON(reply) != nil {
		p.notes.Say("%s", reply.Text)
	}
}

// printJSON writes a value on one line.
func printJSON(value any) error {
	encoder := json.NewEncoder(os.Stdout)
	encoder.SetEscapeHTML(false)
	return encoder.Encode(value)
}

// printResult prints a command's result: as JSON if that was asked for, and otherwise as text.
func (p *program) printResult(result any, format string, args ...any) error {
	if p.json {
		return printJSON(result)
	}
	p.out.Say(format, args...)
	return nil
}

// load reads the configuration. Only the default file may be missing.
func (p *program) load() (err error) {
	if _, missing := os.Lstat(defaultConfig); p.configPath != "" || !errors.Is(missing, fs.ErrNotExist) {
		p.cfg, err = app.LoadConfig(cmp.Or(p.configPath, defaultConfig))
		return err
	}
	p.notes.Say("No bot.yaml, so this is the demo: sample jobs on DuckDB, with state in ./.bot.")
	p.cfg, err = app.DemoConfig(".")
	return err
}

// loadFirst is the PreRunE of a command that cannot do without the configuration.
func (p *program) loadFirst(*cobra.Command, []string) error { return p.load() }

// session reaches the bot of the loaded configuration. It holds nothing until it is used.
func (p *program) session(cmd *cobra.Command) *local.Session {
	log := app.NewLog(os.Stderr, p.cfg, slog.LevelError)
	return &local.Session{Store: app.Store(p.cfg, core.OnDemand, log, p.notes.Say), Command: cmd.Name()}
}

// release is deferred by whoever uses a session. By then the result has been printed, so a failure is only a note.
func (p *program) release(session *local.Session) {
	if err := session.Release(); err != nil {
		p.notes.Say("The store did not close cleanly: %s", p.cfg.Redact(err.Error()))
	}
}

// interruptible returns a context that the first Ctrl-C or SIGTERM ends. A second one ends the process.
func interruptible() (context.Context, context.CancelFunc) {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop)
	return ctx, stop
}

// checkArgs checks the number of arguments, and shows the command's form when it is wrong.
func checkArgs(check cobra.PositionalArgs) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		if check(cmd, args) != nil {
			return wrongForm(cmd)
		}
		return nil
	}
}

func wrongForm(cmd *cobra.Command) error {
	return fault.New(fault.Invalid, "The form is: bot %s", cmd.Use)
}
