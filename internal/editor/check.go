package editor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strings"

	"medallion-bot/internal/fault"
	"medallion-bot/internal/job"
	"medallion-bot/internal/jobedit"
	"medallion-bot/internal/textdiff"
	"medallion-bot/internal/yamlfile"
)

// Checked is what a job's files would come to if they were saved.
type Checked struct {
	Source                      // its Files are those that the job names, as they are on disk
	Faults    yamlfile.Problems // a save is refused unless there are none
	Warnings  yamlfile.Problems
	Read      *job.Job          // as far as it could be read; nil when the file is not YAML
	Written   *jobedit.Job      // likewise
	Exists    bool              // the job has a file
	PathsOf   map[string]string // the path within jobs_dir of each file that a fault may name
	onDisk    []stored          // the job's file, and then the SQL files that the draft changes
	halfSaved []stored          // the other SQL files that it names, of a save that was cut off
	proposed  map[string][]byte // the new texts of both
}

// Check judges a draft as `bot validate` would. name is the job that it is of, or "" for a new one, which the draft names.
func (e *Editor) Check(ctx context.Context, name string, draft Source) (*Checked, error) {
	if len(draft.Files) > MaxFiles {
		return nil, fault.New(fault.Invalid, "A save may have at most %d SQL files.", MaxFiles).At("files")
	}
	c := &Checked{Source: Source{Job: name}, PathsOf: map[string]string{}, proposed: map[string][]byte{}}
	c.Written, _ = jobedit.Read(draft.Source, name) // the library says what is wrong with it
	at, exists := job.Location{}, false
	if name != "" {
		at, exists = e.jobs.Locate(name)
	}
	// Only a job that does not load may take another name, since that may be what mends it.
	if c.Written != nil && (name == "" || exists && !at.Sound || strings.EqualFold(c.Written.Name(), name)) {
		c.Job = c.Written.Name()
	}
	if c.Exists, draft.Path = exists, at.File; !exists {
		draft.Path = e.freePath(cmp.Or(c.Job, strings.TrimSuffix(draft.Path, ".yaml"))) // it keeps its place while its name cannot be read
	}
	if err := e.propose(c, draft); err != nil {
		return nil, err
	}
	tried := e.jobs.Try(draft.Path, c.proposed)
	for _, file := range e.addSQL(&c.Source, tried.SQLFiles) {
		if _, proposed := c.proposed[file.Path]; file.halfSaved && !proposed { // it is taken as it stands, so that this save finishes that one
			c.halfSaved, c.proposed[file.Path] = append(c.halfSaved, file), []byte(file.Source)
		}
	}
	if len(c.halfSaved) > 0 {
		tried = e.jobs.Try(draft.Path, c.proposed)
	}
	findings := e.parsers.Check(ctx, e.config, tried.Sound)
	c.Faults, c.Warnings = slices.Concat(tried.Problems, findings.Faults, e.strays(c, tried)), findings.Warnings
	if c.Read = tried.Jobs[strings.ToLower(c.Job)]; c.Read != nil {
		c.Warnings = slices.Concat(c.Read.Warnings, c.Warnings)
	} else if len(c.Faults) == 0 || c.Written != nil && job.IsName(c.Written.Name()) {
		c.Faults = append(c.Faults, e.misnamed(c))
	}
	for _, problems := range []yamlfile.Problems{c.Faults, c.Warnings} {
		for i := range problems {
			problems[i].Message = e.config.Redact(problems[i].Message)
		}
	}
	for _, name := range slices.Concat(tried.SQLFiles, slices.Collect(maps.Keys(c.proposed))) {
		c.PathsOf[e.jobs.Path(name)] = name
	}
	return c, nil
}

// freePath is where a new job goes.
func (e *Editor) freePath(name string) string {
	if !job.IsName(name) {
		name = "new-job"
	}
	free := name + ".yaml"
	for n := 2; n < 100; n++ {
		if _, err := fs.Lstat(e.jobs.Files(), free); errors.Is(err, fs.ErrNotExist) {
			break
		}
		free = fmt.Sprintf("%s-%d.yaml", name, n)
	}
	return free
}

// propose pairs each of a draft's texts with the file that it would replace.
func (e *Editor) propose(c *Checked, draft Source) error {
	for i, file := range append([]File{draft.File}, draft.Files...) {
		endings := sqlFile
		if i == 0 {
			endings = jobFile
		}
		now, err := e.read(file.Path, endings)
		if err != nil {
			return err
		}
		if draft.Bare {
			file.Source = textdiff.Like(now.Source, file.Source)
		}
		switch {
		case len(file.Source) > MaxBytes:
			return fault.New(fault.Invalid, "%s is larger than the limit of %d MiB.", file.Path, MaxBytes>>20)
		case slices.ContainsFunc(c.onDisk, func(other stored) bool { return other.target == now.target }):
			return fault.New(fault.Invalid, "%s is given twice.", file.Path).At("files")
		case i == 0:
			c.File, c.Notes = now.File, now.notes
		case file.Version == versionOf(file.Source), file.Version == now.Version && file.Source == now.Source:
			continue // it came back as it was given out
		}
		c.onDisk, c.proposed[file.Path] = append(c.onDisk, now), []byte(file.Source)
	}
	return nil
}

// strays finds what loading would not: a SQL file that is not the job's, and the marks that a merge has left.
func (e *Editor) strays(c *Checked, tried job.Draft) (faults yamlfile.Problems) {
	for i, file := range c.onDisk {
		shown, text := e.jobs.Path(file.Path), string(c.proposed[file.Path])
		if i > 0 && c.Written != nil && !slices.Contains(tried.SQLFiles, file.Path) {
			faults = append(faults, job.Problem{File: shown, Message: "No task of the job names this file."})
		}
		for _, mark := range []string{textdiff.MineMark, textdiff.TheirsMark} {
			if at := strings.Index("\n"+text, "\n"+mark); at >= 0 {
				faults = append(faults, job.Problem{File: shown, Line: 1 + strings.Count(text[:at], "\n"),
					Message: "You and a colleague changed the same lines. Keep what you want of both, and remove the three lines of marks."})
				break
			}
		}
	}
	return faults
}

func (e *Editor) misnamed(c *Checked) job.Problem {
	problem := job.Problem{File: e.jobs.Path(c.Path), Message: "The file holds no job."}
	if c.Written != nil {
		problem.Line = c.Written.NameLine()
		problem.Message = fmt.Sprintf("The job's name must be %.128q. Runs and triggers know a job by its name, so make a new job for another.", c.Job)
	}
	return problem
}
