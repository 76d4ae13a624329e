package cli

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"medallion-bot/internal/chat"
	"medallion-bot/internal/cli/local"
	"medallion-bot/internal/cli/screen"
	"medallion-bot/internal/command"
	"medallion-bot/internal/config"
	"medallion-bot/internal/core"
	"medallion-bot/internal/dispatch"
	"medallion-bot/internal/intent"
	"medallion-bot/internal/words"
)

func (p *program) doctorCommand() *cobra.Command {
	d := &doctor{program: p}
	var deep bool
	cmd := &cobra.Command{
		Use: "doctor [--deep DATASOURCE SCHEMA]", Short: "Try the configuration, jobs, datasources, Slack and the model",
		RunE: func(cmd *cobra.Command, args []string) error {
			switch {
			case deep && len(args) == 2:
				if err := d.checkDeep(args[0], args[1]); err != nil {
					return err
				}
			case deep || len(args) > 0:
				return wrongForm(cmd)
			default:
				d.checkAll(cmd)
			}
			if d.faults > 0 {
				p.status = failed
			}
			return p.printResult(struct {
				Healthy bool      `json:"healthy"`
				Checks  []finding `json:"checks"`
			}{d.faults == 0, d.findings}, "\n%s.", words.Count(d.faults, "fault"))
		},
	}
	cmd.Flags().DurationVar(&d.timeout, "timeout", time.Minute, "how long each check may take; with --deep, each statement")
	cmd.Flags().BoolVar(&deep, "deep", false, "prove one datasource with scratch tables in a schema, which are dropped again")
	return cmd
}

type doctor struct {
	*program
	timeout  time.Duration
	findings []finding
	faults   int
}

type finding struct {
	Check  string `json:"check"`
	Status string `json:"status"` // ok, warning or fault
	Text   string `json:"text"`
}

// note prints each finding as it is made, since the next may take a while.
func (d *doctor) note(verdict screen.Verdict, check, format string, args ...any) {
	text := fmt.Sprintf(format, args...)
	if d.cfg != nil {
		text = d.cfg.Redact(text)
	}
	if verdict == screen.Fault {
		d.faults++
	}
	status := [...]string{screen.Passed: "ok", screen.Warning: "warning", screen.Fault: "fault"}[verdict]
	d.findings = append(d.findings, finding{check, status, text})
	d.out.Check(verdict, check+": "+text)
}

func (d *doctor) checkAll(cmd *cobra.Command) {
	if err := d.load(); err != nil {
		d.note(screen.Fault, "config", "%v\nNothing else can be tried until that is fixed. `bot init FOLDER` writes a working example.", err)
		return
	}
	if d.cfg.Demo() {
		d.note(screen.Passed, "config", "the demo. `bot init` writes a bot.yaml.")
	} else {
		d.note(screen.Passed, "config", "%s", d.cfg.Path)
	}
	d.checkJobs()
	d.checkWarehouses(d.session(cmd))
	d.checkSlack()
	d.checkModel()
}

func (d *doctor) checkJobs() {
	sound, broken := core.Library(d.cfg).All()
	for _, b := range broken {
		d.note(screen.Fault, "jobs", "%v", b.Problems)
	}
	for _, j := range sound {
		for _, user := range slices.Compact([]string{j.Owner, j.Identity}) {
			if d.cfg.RoleOf(user) != config.Admin {
				d.note(screen.Fault, "jobs", "%s: %s cannot run, since %q is not an admin. Give that user `role: admin` in bot.yaml, or name another.",
					j.Path, j.Name, user)
			}
		}
		for _, warning := range j.Warnings {
			d.note(screen.Warning, "jobs", "%v", warning)
		}
	}
	if len(sound) > 0 {
		d.note(screen.Passed, "jobs", "%s", words.Count(len(sound), "sound job"))
	} else if len(broken) == 0 {
		d.note(screen.Warning, "jobs", "there are none. Put a job file in %s.", d.cfg.JobsDir)
	}
}

func (d *doctor) checkWarehouses(session *local.Session) {
	defer d.release(session)
	if _, err := session.Ask(context.Background(), dispatch.Request{Command: &command.Command{Verb: command.Help}, DryRun: true}); err != nil {
		remedy := ""
		if errors.Is(err, fs.ErrPermission) || errors.Is(err, syscall.EROFS) {
			remedy = "This user must be able to write to data_dir, " + d.cfg.DataDir + ". "
		}
		d.note(screen.Fault, "store", "%v\n%sNo datasource was tried.", err, remedy)
		return
	}
	d.note(screen.Passed, "store", "%s", d.cfg.DataDir)
	for _, name := range slices.Sorted(maps.Keys(d.cfg.Datasources)) {
		ctx, cancel := context.WithTimeout(context.Background(), d.timeout)
		switch err := session.Probe(ctx, name); {
		case err == nil:
			d.note(screen.Passed, "datasource "+name, "%s answers", d.cfg.Datasources[name].Type)
		case ctx.Err() != nil:
			d.note(screen.Fault, "datasource "+name,
				"no answer within %s.\nCheck its address and the network, or give a warehouse that is starting a longer --timeout.", d.timeout)
		default:
			d.note(screen.Fault, "datasource "+name, "%v\nCheck the keys of datasources.%s in bot.yaml, and that the warehouse is up. "+
				"A running `bot serve` sees a change only after a restart.", err, name)
		}
		cancel()
	}
}

func (d *doctor) checkSlack() {
	if d.cfg.Slack == nil {
		d.note(screen.Passed, "slack", "not configured")
		return
	}
	ctx, cancel := context.WithTimeout(context.Background(), d.timeout)
	defer cancel()
	faults := chat.Check(ctx, *d.cfg.Slack)
	for _, err := range faults {
		d.note(screen.Fault, "slack", "%v", err)
	}
	if len(faults) == 0 {
		d.note(screen.Passed, "slack", "the tokens and scopes are accepted")
	}
	if !slices.ContainsFunc(slices.Collect(maps.Values(d.cfg.Users)), func(u config.User) bool { return u.Role == config.Admin && u.Slack != "" }) {
		d.note(screen.Warning, "slack", "no admin has a Slack id, so nobody can start a run from Slack. Add `slack: U…` to one under `users`.")
	}
}

func (d *doctor) checkModel() {
	if d.cfg.LLM == nil {
		d.note(screen.Passed, "model", "not configured; typed commands need none")
		return
	}
	ctx, cancel := context.WithTimeout(context.Background(), d.timeout)
	defer cancel()
	if err := intent.New(*d.cfg.LLM).Check(ctx); err != nil {
		d.note(screen.Fault, "model", "%v", err)
	} else {
		d.note(screen.Passed, "model", "%s answers", d.cfg.LLM.Model)
	}
}
