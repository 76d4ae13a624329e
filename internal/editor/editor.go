// Package editor opens, checks and saves the files of jobs, and reads their history. Rights and the audit are dispatch's.
package editor

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"

	"medallion-bot/internal/config"
	"medallion-bot/internal/fault"
	"medallion-bot/internal/git"
	"medallion-bot/internal/job"
	"medallion-bot/internal/sqlcheck"
	"medallion-bot/internal/textdiff"
	"medallion-bot/internal/yamlfile"
)

// Limits on what is edited.
const (
	MaxBytes = 1 << 20 // of one file
	MaxFiles = 1000    // of one save
)

// Editor is safe for concurrent use.
type Editor struct {
	config  *config.Config
	jobs    *job.Library
	git     *git.Folder
	parsers sqlcheck.Parsers
	saving  sync.Mutex
}

// New edits the library's files.
func New(cfg *config.Config, jobs *job.Library, repository *git.Folder) *Editor {
	return &Editor{config: cfg, jobs: jobs, git: repository}
}

// File is one file's text.
type File struct {
	Path    string `json:"path,omitempty" doc:"Within jobs_dir. A save chooses that of the job's own file"`
	Source  string `json:"source"`
	Version string `json:"version" required:"false" doc:"Of the file that this text began as; empty for a new file"`
}

// Source is a job's file, with its SQL files.
type Source struct {
	File
	Files  []File   `json:"files,omitempty" doc:"The SQL files that it names. A save need give only those that it changes"`
	Job    string   `json:"job,omitempty" readOnly:"true"`
	Commit string   `json:"commit,omitempty" readOnly:"true" doc:"The Git commit that a save made"`
	Notes  []string `json:"notes,omitempty" readOnly:"true"`

	// Bare says that the texts have LF line ends and no byte order mark, as a browser keeps them. Each is saved with those of its file.
	Bare bool `json:"-"`
}

// Bared returns the source as a browser keeps it.
func (s Source) Bared() Source {
	s.Bare, s.Source, s.Files = true, textdiff.Bare(s.Source), slices.Clone(s.Files)
	for i := range s.Files {
		s.Files[i].Source = textdiff.Bare(s.Files[i].Source)
	}
	return s
}

// Open returns a job's files as they stand, whether or not the job is sound.
func (e *Editor) Open(name string) (Source, error) {
	at, err := e.locate(name)
	if err != nil {
		return Source{}, err
	}
	own, err := e.read(at.File, jobFile)
	if err != nil {
		return Source{}, err
	}
	s := Source{File: own.File, Job: at.Job, Notes: own.notes}
	e.addSQL(&s, at.SQLFiles)
	return s, nil
}

func (e *Editor) locate(name string) (job.Location, error) {
	at, found := e.jobs.Locate(name)
	if !found {
		return at, fault.New(fault.NotFound, "There is no job %.128q.%s", name, fault.Suggest(name, e.jobs.Names()))
	}
	return at, nil
}

// addSQL adds those of the files that may be edited, and returns them. One that does not exist yet is empty.
func (e *Editor) addSQL(s *Source, names []string) (added []stored) {
	for _, name := range names {
		if file, err := e.read(name, sqlFile); err != nil {
			s.Notes = append(s.Notes, err.Error())
		} else {
			s.Files, s.Notes = append(s.Files, file.File), append(s.Notes, file.notes...)
			added = append(added, file)
		}
	}
	return added
}

// The endings that each kind of file may have. A job can name any file as its SQL, but the editor touches only these.
var jobFile, sqlFile = []string{".yaml", ".yml"}, []string{".sql"}

func hasEnding(name string, endings []string) bool {
	return slices.Contains(endings, strings.ToLower(path.Ext(name)))
}

// stored is a file as it is on disk.
type stored struct {
	File
	target    string // its name with links followed
	halfSaved bool
	notes     []string
}

// target follows a file's links, and refuses unless it is one that the editor may read and write.
func (e *Editor) target(name string, endings []string) (string, error) {
	refuse := func(why string) (string, error) {
		return "", fault.New(fault.Invalid, "The editor cannot open %.300s: %s.", name, why)
	}
	target, err := job.Beside(e.jobs.Files(), ".", name)
	switch {
	case err != nil:
		return refuse("it is outside the jobs folder")
	case strings.HasPrefix(target, ".") || strings.Contains(target, "/."):
		return refuse("it is hidden")
	case !hasEnding(target, endings):
		return refuse("its name does not end in " + yamlfile.Choices(endings))
	}
	info, _ := fs.Stat(e.jobs.Files(), target)
	if configInfo, err := os.Stat(e.config.Path); err == nil && os.SameFile(info, configInfo) {
		return refuse("it is the bot's configuration")
	}
	return target, nil
}

// read gives a file that does not exist no text and no version.
func (e *Editor) read(name string, endings []string) (stored, error) {
	target, err := e.target(name, endings)
	if err != nil {
		return stored{}, err
	}
	file := stored{File: File{Path: name}, target: target}
	content, err := e.jobs.Read(target)
	file.halfSaved = errors.Is(err, yamlfile.ErrHalfSaved)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return file, nil
	case err != nil && !file.halfSaved:
		return file, fault.New(fault.Invalid, "The editor cannot open %.300s: %s.", name, cause(err))
	case len(content) > MaxBytes:
		return file, fault.New(fault.Invalid, "The editor cannot open %s: it is larger than the limit of %d MiB.", name, MaxBytes>>20)
	}
	if file.Source, file.Version = string(content), versionOf(string(content)); !utf8.Valid(content) {
		text, _ := yamlfile.DecodeText(content)
		file.Source = strings.ToValidUTF8(text, "\uFFFD")
		file.notes = []string{name + " is not UTF-8, and a save will make it so. A character that could not be read shows as \uFFFD."}
	}
	if file.halfSaved {
		file.notes = append(file.notes, fmt.Sprintf("%s: %v. The job cannot run until you have looked them over and saved it.", name, yamlfile.ErrHalfSaved))
	}
	return file, nil
}

func versionOf(content string) string { return fmt.Sprintf("%.8x", sha256.Sum256([]byte(content))) }

// cause leaves out the path, which may be the machine's own.
func cause(err error) error {
	for errors.Unwrap(err) != nil {
		err = errors.Unwrap(err)
	}
	return err
}
