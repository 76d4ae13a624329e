package cli

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"medallion-bot/internal/config"
	"medallion-bot/internal/core"
	"medallion-bot/internal/job"
	"medallion-bot/internal/sqlcheck"
	"medallion-bot/internal/words"
	"medallion-bot/internal/yamlfile"
)

func (p *program) validateCommand() *cobra.Command {
	var schema, strict, connect bool
	cmd := &cobra.Command{
		Use: "validate [PATH…]", Short: "Check bot.yaml, the jobs, their SQL and their tests, running nothing",
		RunE: func(_ *cobra.Command, paths []string) error {
			if schema {
				_, err := os.Stdout.Write(job.Schema())
				return err
			}
			return p.validate(paths, strict, connect)
		},
	}
	cmd.Flags().BoolVar(&schema, "schema", false, "print the JSON Schema of job files instead")
	cmd.Flags().BoolVar(&strict, "strict", false, "count a warning as a fault")
	cmd.Flags().BoolVar(&connect, "connect", false, "ask each datasource to check its SQL")
	return cmd
}

// validation is what is known of a set of job files.
type validation struct {
	Valid    bool      `json:"valid"`
	Jobs     []string  `json:"jobs"`            // the sound ones
	Tests    []string  `json:"tests,omitempty"` // likewise
	Faults   []problem `json:"faults"`
	Warnings []problem `json:"warnings"`

	paths map[string]string // by job name, in lower case
}

type problem struct {
	File    string `json:"file"`
	Line    int    `json:"line,omitempty"`
	Message string `json:"message"`
}

func (p problem) String() string { return yamlfile.Problem(p).String() }

func newValidation() *validation {
	return &validation{Jobs: []string{}, Faults: []problem{}, Warnings: []problem{}, paths: map[string]string{}}
}

func (p *program) validate(paths []string, strict, connect bool) error {
	// `bot validate path/to/bot.yaml` means that configuration, not a job of that name.
	isConfig := func(path string) bool {
		return filepath.Base(path) == defaultConfig || filepath.Clean(path) == filepath.Clean(p.configPath) && p.configPath != ""
	}
	if i := slices.IndexFunc(paths, isConfig); i >= 0 {
		p.configPath = cmp.Or(p.configPath, paths[i])
		paths = slices.DeleteFunc(paths, isConfig)
	}

	v := newValidation()
	err := p.load()
	if faults, ok := errors.AsType[yamlfile.Problems](err); ok {
		v.add(nil, []job.Broken{{Problems: faults}})
	} else if err != nil {
		return err
	} else if unread := v.check(p.cfg, paths, connect); len(unread) > 0 {
		p.notes.Say("The SQL for %s was not parsed. --connect asks the warehouse.", strings.Join(unread, ", "))
	}

	if v.Valid = len(v.Faults) == 0 && (!strict || len(v.Warnings) == 0); !v.Valid {
		p.status = refused
	}
	var text strings.Builder
	for _, fault := range v.Faults {
		fmt.Fprintln(&text, fault)
	}
	for _, warning := range v.Warnings {
		warning.Message = "warning: " + warning.Message
		fmt.Fprintln(&text, warning)
	}
	sound := words.Count(len(v.Jobs), "sound job")
	if len(v.Tests) > 0 {
		sound += ", " + words.Count(len(v.Tests), "sound test")
	}
	return p.printResult(v, "%s%s, %s, %s.", &text, sound, words.Count(len(v.Faults), "fault"), words.Count(len(v.Warnings), "warning"))
}

// check reads the named files and folders, or else the configured jobs. It returns the datasources whose SQL no parser saw.
func (v *validation) check(cfg *config.Config, paths []string, connect bool) []string {
	found := readProject(cfg, core.Library(cfg), paths)
	v.add(found.sound, found.broken)
	ctx, stop := interruptible()
	defer stop()
	findings := sqlcheck.Check(ctx, cfg, found.sound, connect)
	v.Jobs = slices.DeleteFunc(v.Jobs, func(name string) bool { return findings.Flawed[name] })
	v.add(nil, []job.Broken{{Problems: findings.Faults}})
	for _, warning := range findings.Warnings {
		v.Warnings = append(v.Warnings, problem(warning))
	}
	for _, test := range found.tests {
		if v.add(nil, []job.Broken{{Problems: test.Problems}}); len(test.Problems) == 0 {
			v.Tests = append(v.Tests, test.Name)
		}
	}
	return findings.Unread
}

func (v *validation) add(sound []*job.Job, broken []job.Broken) {
	for _, j := range sound {
		key := strings.ToLower(j.Name)
		if other, taken := v.paths[key]; taken {
			if other != j.Path {
				v.Faults = append(v.Faults, problem{File: j.Path, Message: fmt.Sprintf("The job %q is also in %s.", j.Name, other)})
			}
			continue
		}
		v.paths[key] = j.Path
		v.Jobs = append(v.Jobs, j.Name)
		for _, warning := range j.Warnings {
			v.Warnings = append(v.Warnings, problem(warning))
		}
	}
	for _, b := range broken {
		for _, fault := range b.Problems {
			v.Faults = append(v.Faults, problem(fault))
		}
	}
}
