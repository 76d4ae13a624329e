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
	"medallion-bot/internal/report"
	"medallion-bot/internal/yamlfile"
)

func (p *program) validateCommand() *cobra.Command {
	var schema, strict bool
	cmd := &cobra.Command{
		Use: "validate [PATH…]", Short: "Check bot.yaml and the job files, touching no store or warehouse",
		RunE: func(_ *cobra.Command, paths []string) error {
			if schema {
				_, err := os.Stdout.Write(job.Schema())
				return err
			}
			return p.validate(paths, strict)
		},
	}
	cmd.Flags().BoolVar(&schema, "schema", false, "print the JSON Schema of job files instead")
	cmd.Flags().BoolVar(&strict, "strict", false, "count a warning as a fault")
	return cmd
}

// validation is what is known of a set of job files.
type validation struct {
	Valid    bool      `json:"valid"`
	Jobs     []string  `json:"jobs"` // the sound ones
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

func (p *program) validate(paths []string, strict bool) error {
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
	} else {
		v.check(p.cfg, paths)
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
	return p.printResult(v, "%s%s, %s, %s.", &text,
		report.Count(len(v.Jobs), "sound job"), report.Count(len(v.Faults), "fault"), report.Count(len(v.Warnings), "warning"))
}

// check reads the named files and folders, or else the configured jobs.
func (v *validation) check(cfg *config.Config, paths []string) {
	library := core.Library(cfg)
	if len(paths) == 0 {
		v.add(library.All())
	}
	for _, path := range paths {
		if info, err := os.Stat(path); err == nil && info.IsDir() {
			v.add(job.NewLibrary(os.DirFS(path), path, library.Environment()).All())
		} else if source, err := yamlfile.ReadFile(os.DirFS(filepath.Dir(path)), filepath.Base(path)); err != nil {
			v.Faults = append(v.Faults, problem{File: path, Message: fmt.Sprintf("The file cannot be read: %v.", cmp.Or(errors.Unwrap(err), err))})
		} else {
			v.add(job.Parse(filepath.Clean(path), source, library.Environment()))
		}
	}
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
