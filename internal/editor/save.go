package editor

import (
	"context"
	"slices"

	"medallion-bot/internal/fault"
	"medallion-bot/internal/words"
	"medallion-bot/internal/yamlfile"
)

// Refusal is a save that wrote nothing, with why. It wraps a *fault.Error.
type Refusal struct {
	error
	Faults  yamlfile.Problems
	Changed []File // the files that someone else has saved meanwhile, as they stand
}

func (r *Refusal) Unwrap() error { return r.error }

// Save writes a draft, as Check takes it, unless it has a fault or one of its files has changed meanwhile. In a Git work tree it commits
// those files. It calls record just before the first file changes, and changes none if that fails.
func (e *Editor) Save(ctx context.Context, author, name string, draft Source, record func(job, summary string) error) (Source, error) {
	e.saving.Lock()
	defer e.saving.Unlock()
	c, err := e.Check(ctx, name, draft)
	if err != nil {
		return Source{}, err
	}
	if refusal := c.refusal(draft); refusal != nil {
		return Source{}, refusal
	}
	changed := slices.DeleteFunc(slices.Concat(c.onDisk, c.halfSaved), func(file stored) bool {
		return !file.halfSaved && file.Version == versionOf(string(c.proposed[file.Path]))
	})
	defer e.git.Changing()()
	if len(changed) > 0 {
		summary := "save " + words.Few(words.Each(changed, func(file stored) string { return file.Path }))
		if err := e.write(changed, c.proposed, func() error { return record(c.Job, summary) }); err != nil {
			return Source{}, err
		}
	}
	// The answer is what was saved, and not what the disk has by now, so that a later edit of the file is seen as a clash.
	saved := Source{File: c.saved(c.File), Job: c.Read.Name, Notes: words.Each(c.Warnings, yamlfile.Problem.String)}
	for _, file := range c.Files {
		saved.Files = append(saved.Files, c.saved(file))
	}
	if e.git.InWorkTree() {
		e.commit(context.WithoutCancel(ctx), author, c.Exists, changed, &saved)
	}
	return saved, nil
}

// commit takes all of the job's files if the save changed none, which makes up for an earlier commit that Git refused.
func (e *Editor) commit(ctx context.Context, author string, existed bool, changed []stored, saved *Source) {
	message, targets := "Add "+saved.Job, words.Each(changed, func(file stored) string { return file.target })
	if existed {
		message = "Edit " + saved.Job
	}
	var err error
	if len(changed) == 0 {
		_, targets, err = e.tracked(saved.Job)
	}
	if len(targets) > 0 {
		saved.Commit, err = e.git.Commit(ctx, author, message, targets)
	}
	if err != nil {
		saved.Notes = slices.Insert(saved.Notes, 0, "It was saved, but not committed. Git: "+e.config.Redact(err.Error())+".")
	} else if saved.Commit != "" && e.git.Detached() {
		saved.Notes = slices.Insert(saved.Notes, 0, "The work tree is on no branch, so a checkout would drop this commit. `git switch -c NAME` keeps it.")
	}
}

func (c *Checked) saved(file File) File {
	if text, proposed := c.proposed[file.Path]; proposed {
		file.Source, file.Version = string(text), versionOf(string(text))
	}
	return file
}

func (c *Checked) refusal(draft Source) *Refusal {
	began := map[string]string{c.Path: draft.Version}
	for _, file := range draft.Files {
		began[file.Path] = file.Version
	}
	var r Refusal
	for _, file := range c.onDisk {
		if file.Version != began[file.Path] {
			r.Changed = append(r.Changed, file.File)
		}
	}
	switch names := words.Few(words.Each(r.Changed, func(file File) string { return file.Path })); {
	case len(r.Changed) > 0 && began[r.Changed[0].Path] == "":
		r.error = fault.New(fault.Conflict, "Nothing was saved: %s exists already. Give the version that you began from.", names).At("version")
	case len(r.Changed) > 0:
		r.error = fault.New(fault.Conflict, "Nothing was saved: %s changed after you opened it.", names).At("version")
	case len(c.Faults) > 0:
		r.Faults, r.error = c.Faults, fault.New(fault.Invalid, "Nothing was saved:\n%s", c.Faults).At("source")
	default:
		return nil
	}
	return &r
}
