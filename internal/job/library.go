package job

import (
	"io/fs"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"medallion-bot/internal/fault"
)

// rescanAfter bounds how long Find can miss a change in another file, such as a second job of the same name.
const rescanAfter = 2 * time.Second

// Library is a folder of job files. It notices edits when asked, and is safe for concurrent use.
type Library struct {
	files fs.FS
	dir   string
	top   string // the folder within files whose jobs it has
	env   Environment
	// beside has further jobs that triggers may name.
	beside *Library

	mu      sync.Mutex
	known   []*jobFile // in path order
	root    stamp
	scanned time.Time
	only    string        // the one name that the last scan was for, if it left files out
	misses  *rate.Limiter // how often an unknown name may cause a scan

	// These follow from known.
	distinct []*jobFile // without linked copies
	entries  []entry    // by name
	names    []string
	index    map[string]*entry // by lower-case name
}

// NewLibrary reads nothing yet. Messages call the folder dir.
func NewLibrary(files fs.FS, dir string, env Environment) *Library {
	return &Library{files: files, dir: dir, top: ".", env: env, misses: rate.NewLimiter(5, 20)}
}

// Under returns a library of the jobs in one of the folders. Their SQL files may still be anywhere in the whole.
func (l *Library) Under(folder string) *Library {
	part := NewLibrary(l.files, l.dir, l.env)
	part.top, part.beside = folder, l.beside
	return part
}

// Beside lets the library's triggers name the jobs of another. Call it before the first read.
func (l *Library) Beside(other *Library) *Library {
	l.beside = other
	return l
}

// unlinked returns each job as its own file leaves it. The library may be nil.
func (l *Library) unlinked() []entry {
	if l == nil {
		return nil
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	l.scan()
	return entriesOf(l.distinct)
}

// Environment is what the library checks its jobs against.
func (l *Library) Environment() Environment { return l.env }

// Find returns the job as its file stands now, whatever the letter case of name. When nothing changed,
// it costs a stat of the file and one of the folder.
// The error is a *fault.Error: NotFound with the nearest name, or Invalid with the file's problems.
func (l *Library) Find(name string) (*Job, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	key := strings.ToLower(name)
	if l.scanned.IsZero() { // a command with no server often needs no other job
		l.scanFor(key)
	}
	if !l.isCurrent(key) {
		l.scan()
	}
	found, ok := l.index[key]
	switch {
	case !ok && len(l.known) == 1 && l.known[0].name == ".":
		return nil, fault.New(fault.NotFound, "There is no job %q. %s", clip(name), l.entries[0].problems)
	case !ok:
		return nil, fault.New(fault.NotFound, "There is no job %q.%s", clip(name), fault.Suggest(name, l.names))
	case found.job == nil:
		return nil, fault.New(fault.Invalid, "%s cannot run until its file is fixed:\n%s", found.name, found.problems)
	}
	return found.job, nil
}

func (l *Library) isCurrent(key string) bool {
	if time.Since(l.scanned) > rescanAfter || !l.root.holds(l.files, l.top) {
		return false
	}
	found, ok := l.index[key]
	if l.only != "" && (l.only != key || !ok || found.job == nil || followersOf(found.job) != nil) {
		return false // the answer depends on the other jobs
	}
	if ok && found.job != nil {
		return l.refresh(found.file) == found.file
	} else if ok && l.refresh(found.file) != found.file {
		return false
	}
	return !l.misses.Allow()
}

// All returns every job as the folder stands now, by name. Unchanged files are not parsed again.
func (l *Library) All() ([]*Job, []Broken) { return l.AsOf(time.Now()).All() }

// Names lists every job, sound or broken, as the folder stands now.
func (l *Library) Names() []string { return l.AsOf(time.Now()).Names() }

// Listing is a library for one request. It has every edit made before the request came, and lists the folder at most once.
type Listing struct {
	*Library
	asOf time.Time
}

// AsOf returns the library for a request that came at that time.
func (l *Library) AsOf(at time.Time) Listing { return Listing{l, at} }

// All returns every job, by name.
func (l Listing) All() ([]*Job, []Broken) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.catchUp()
	return sortOut(l.entries)
}

// Names lists every job, sound or broken.
func (l Listing) Names() []string {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.catchUp()
	return slices.Clone(l.names)
}

func (l Listing) catchUp() {
	if l.only != "" || !l.scanned.After(l.asOf) {
		l.scan()
	}
}

// File reads the jobs of one file by itself, whatever its name ends in.
func (l *Library) File(name string) ([]*Job, []Broken) {
	return sortOut(linked(byName(l.refresh(&jobFile{name: name}).entries), l.beside))
}

// TestFiles lists the files that hold tests, by their names within the folder.
func (l *Library) TestFiles() (names []string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.scan()
	for _, file := range l.distinct {
		if file.hasTests {
			names = append(names, file.name)
		}
	}
	return names
}

func entriesOf(files []*jobFile) (entries []entry) {
	for _, file := range files {
		for _, e := range file.entries {
			e.file = file
			entries = append(entries, e)
		}
	}
	return entries
}

func (l *Library) reindex() {
	l.distinct = withoutLinkedCopies(l.known)
	l.entries, l.names, l.index = linked(byName(entriesOf(l.distinct)), l.beside), nil, map[string]*entry{}
	for i, e := range l.entries {
		if key := strings.ToLower(e.name); l.index[key] == nil && e.file.name != "." {
			l.index[key], l.names = &l.entries[i], append(l.names, e.name)
		}
	}
}
