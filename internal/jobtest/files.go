package jobtest

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"

	"medallion-bot/internal/sqltext"
	"medallion-bot/internal/task/ingest"
)

// mostCopied bounds the project's files that one test may have copied.
const mostCopied = 1 << 30

// placeFiles fills the scratch folder with the test's `files`, or else with copies of the project's files that the job names.
func (x *trial) placeFiles(project, scratch string) error {
	for name, content := range x.files {
		if err := create(filepath.Join(scratch, name), bytes.NewReader(content)); err != nil {
			return err
		}
	}
	if len(x.files) > 0 {
		return nil
	}
	var size int64
	for name := range x.namedFiles(os.DirFS(project)) {
		info, err := os.Stat(filepath.Join(project, name))
		if err != nil || !info.Mode().IsRegular() {
			continue
		}
		if size += info.Size(); size > mostCopied {
			return fmt.Errorf(`%s reads more than %d MiB of files. Give the test a few of its own under "files"`, x.Job, mostCopied>>20)
		}
		file, err := os.Open(filepath.Join(project, name))
		if err != nil {
			return err
		}
		if err := errors.Join(create(filepath.Join(scratch, name), file), file.Close()); err != nil {
			return err
		}
	}
	return nil
}

func create(name string, content io.Reader) error {
	if err := os.MkdirAll(filepath.Dir(name), 0o700); err != nil {
		return err
	}
	file, err := os.Create(name)
	if err != nil {
		return err
	}
	_, err = io.Copy(file, content)
	return errors.Join(err, file.Close())
}

// namedFiles finds the files that match an ingest task's glob, or a string in the SQL that looks like a path.
func (x *trial) namedFiles(project fs.FS) map[string]bool {
	globs := map[string]bool{}
	for _, task := range x.job.Tasks {
		if ingest, ok := task.Body.(*ingest.Spec); ok && !x.standsInFor(task) {
			globs[ingest.Files] = true
		}
		for _, sql := range task.SQL {
			tokens, _ := sqltext.Lex(sql.RenderPublic(sqltext.Scope{Params: x.parameters, RunDate: x.runDate}), task.Dialect) // it compiled
			for _, token := range tokens {
				if text := strings.Trim(token.Text, `'"`); token.Kind == sqltext.String && len(path.Ext(text)) > len(".*") {
					globs[text] = true
				}
			}
		}
	}
	found := map[string]bool{}
	for glob := range globs {
		if filepath.IsLocal(glob) {
			addMatches(found, project, path.Clean(glob))
		}
	}
	return found
}

// addMatches may add too many, since the job picks its own among the copies.
func addMatches(found map[string]bool, project fs.FS, glob string) {
	above, _, deep := strings.Cut(glob, "**")
	folders, _ := fs.Glob(project, path.Dir(above)) // a string that is no glob matches nothing
	for _, folder := range folders {
		_ = fs.WalkDir(project, folder, func(name string, entry fs.DirEntry, err error) error {
			if err == nil && entry.IsDir() && name != folder && (!deep || strings.HasPrefix(entry.Name(), ".")) {
				return fs.SkipDir
			}
			if matches, _ := path.Match(strings.ToLower(path.Base(glob)), strings.ToLower(path.Base(name))); matches {
				found[name] = true
			}
			return nil
		})
	}
}
