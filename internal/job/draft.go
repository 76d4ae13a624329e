package job

import (
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"
)

// Files is the folder that the library reads.
func (l *Library) Files() fs.FS { return l.files }

// Read returns one of its files, as much as loading would take of it.
func (l *Library) Read(name string) ([]byte, error) {
	_, content, err := readRegular(l.files, name)
	return content, err
}

// Location is where a job is written. Names are within the library.
type Location struct {
	Job      string // in the file's spelling
	File     string
	SQLFiles []string // that the file's jobs name, whether or not they exist
	Named    bool     // the file gives the job's name, and so is surely a job file
	Sound    bool
}

// Locate finds a job, sound or broken, as the folder stands now.
func (l *Library) Locate(name string) (at Location, found bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.scan()
	e, found := l.index[strings.ToLower(name)]
	if found {
		at = Location{Job: e.name, File: e.file.name, SQLFiles: e.file.beside.names(), Named: e.named, Sound: e.job != nil}
	}
	return at, found
}

func (f *folder) names() (names []string) {
	if f != nil {
		for _, relative := range slices.Sorted(maps.Keys(f.read)) {
			names = append(names, path.Join(f.name, relative))
		}
	}
	return names
}

// Draft is what one job file would come to, if some files were saved.
type Draft struct {
	Jobs     map[string]*Job // the file's, by lower-case name, each as far as it could be read. Those with faults cannot run
	Sound    []*Job          // the file's, and the others that read a changed file
	SQLFiles []string
	Problems Problems // the file's, and those that it would give other jobs
}

// Try reads a job file beside all the others, with texts in place of the files of those names. It changes nothing.
func (l *Library) Try(name string, texts map[string][]byte) Draft {
	changed := func(name string) bool { _, ok := texts[name]; return ok }
	var entries []entry
	readers, wasBroken := []string{name}, map[string]bool{}
	l.mu.Lock()
	l.scan()
	for _, file := range l.distinct {
		switch {
		case file.name == name:
		case slices.ContainsFunc(file.beside.names(), changed):
			readers = append(readers, file.name)
		default:
			entries = append(entries, file.entries...)
		}
	}
	for _, e := range l.entries {
		wasBroken[e.name] = e.job == nil
	}
	l.mu.Unlock()

	draft, reread := Draft{Jobs: map[string]*Job{}}, map[string]bool{}
	for _, file := range readers {
		source := texts[file]
		if !changed(file) {
			source, _ = l.Read(file) // one that has just gone holds no job
		}
		beside := folderOf(l.files, file, texts)
		found, _ := parseFile(l.Path(file), source, l.env, beside)
		if entries, reread[l.Path(file)] = append(entries, found...), true; file == name {
			draft.SQLFiles = beside.names()
			for _, e := range found {
				draft.Jobs[strings.ToLower(e.name)] = e.read
			}
		}
	}
	for _, e := range linked(byName(entries), l.beside) {
		own := e.path == l.Path(name) || slices.ContainsFunc(e.problems, func(p Problem) bool { return p.File == l.Path(name) })
		if e.job != nil && reread[e.path] {
			draft.Sound = append(draft.Sound, e.job)
		} else if own || !wasBroken[e.name] {
			draft.Problems = append(draft.Problems, e.problems...)
		}
	}
	draft.Problems.Sort(l.Path(name))
	return draft
}

// Change calls write while no request can read the library, so that none sees only some of the files that it writes.
func (l *Library) Change(write func() error) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	defer l.scan()
	return write()
}
