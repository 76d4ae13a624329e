package cli

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"medallion-bot/deploy"
	"medallion-bot/internal/app"
	"medallion-bot/internal/cli/screen"
	"medallion-bot/internal/fault"
	"medallion-bot/jobs"
)

func (p *program) initCommand() *cobra.Command {
	return &cobra.Command{
		Use: "init [FOLDER]", Short: "Write a working bot.yaml and the sample jobs, overwriting nothing",
		Args: checkArgs(cobra.MaximumNArgs(1)),
		RunE: func(_ *cobra.Command, args []string) error {
			path := cmp.Or(p.configPath, defaultConfig)
			if len(args) > 0 {
				path = filepath.Join(args[0], filepath.Base(path))
			}
			return p.initialise(path)
		},
	}
}

// initResult is what init did.
type initResult struct {
	Written []string `json:"written"`
	Kept    []string `json:"kept,omitempty"`
}

func (p *program) initialise(configPath string) error {
	if _, err := os.Lstat(configPath); err == nil {
		return fault.New(fault.Conflict, "%s is already there, so nothing was written.", configPath)
	}
	var folder initResult
	dir := filepath.Dir(configPath)
	err := fs.WalkDir(jobs.Files, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		content, err := jobs.Files.ReadFile(name)
		if err != nil {
			return err
		}
		// Jobs name the files that they ingest relative to bot.yaml.
		if !strings.HasPrefix(name, app.Landing+"/") {
			name = "jobs/" + name
		}
		return folder.add(filepath.Join(dir, name), content)
	})
	if err == nil {
		err = folder.add(filepath.Join(dir, ".gitignore"), []byte("/.bot/\n"))
	}
	if err == nil {
		// Last, so that an init which failed can be run again.
		err = folder.add(configPath, deploy.ExampleConfig)
	}
	if err != nil {
		return err
	}

	text := "Wrote " + strings.Join(folder.Written, "\n      ")
	if len(folder.Kept) > 0 {
		text += "\nKept  " + strings.Join(folder.Kept, "\n      ")
	}
	program := "bot"
	if configPath != defaultConfig {
		program += " --config " + screen.Quote(configPath)
	}
	return p.printResult(folder, "%s\n\nTry it:\n  %s run medallion-tpch day=1995-03-15", text, program)
}

func (f *initResult) add(path string, content []byte) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
	if errors.Is(err, fs.ErrExist) {
		f.Kept = append(f.Kept, path)
		return nil
	}
	if err != nil {
		return err
	}
	_, err = file.Write(content)
	if err = errors.Join(err, file.Close()); err != nil {
		return errors.Join(err, os.Remove(path))
	}
	f.Written = append(f.Written, path)
	return nil
}
