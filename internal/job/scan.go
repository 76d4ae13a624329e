package job

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"time"
	"unicode"
	"unicode/utf8"

	"medallion-bot/internal/yamlfile"
)

// stamp is what a stat said of a file or folder.
type stamp struct {
	info fs.FileInfo
	// settled is false while another edit could still fall in the same tick of the file system's clock.
	settled bool
}

func newStamp(files fs.FS, name string) (stamp, error) {
	now := time.Now()
	info, err := fs.Stat(files, name)
	if err != nil {
		return stamp{}, err
	}
	modified, tick := info.ModTime(), 50*time.Millisecond
	if modified.Nanosecond() == 0 {
		tick = 3 * time.Second
	}
	return stamp{info, !modified.IsZero() && now.Sub(modified).Abs() > tick}, nil
}

// holds reports that the file is surely as it was.
func (s stamp) holds(files fs.FS, name string) bool {
	if !s.settled {
		return false
	}
	now, err := fs.Stat(files, name)
	return err == nil && now.Size() == s.info.Size() && now.ModTime().Equal(s.info.ModTime()) && now.Mode() == s.info.Mode() &&
		(now.Sys() == nil || os.SameFile(now, s.info))
}

// jobFile is one file as last read, or a folder that could not be read.
type jobFile struct {
	name     string // within the library
	stamp    stamp
	sum      [sha256.Size]byte
	entries  []entry
	beside   *folder // nil until it has been parsed
	hasTests bool
}

// Path is what messages call a file of the library.
func (l *Library) Path(name string) string { return filepath.Join(l.dir, filepath.FromSlash(name)) }

func (l *Library) scan() { l.scanFor("") }

// scanFor leaves out the files that cannot define the job of a lower-case name. With "" it leaves out none.
func (l *Library) scanFor(key string) {
	l.scanned, l.only = time.Now(), key
	l.root, _ = newStamp(l.files, l.top)
	before := make(map[string]*jobFile, len(l.known))
	for _, file := range l.known {
		before[file.name] = file
	}
	files := l.walk(l.top, []fs.FileInfo{l.root.info}, nil)
	var group sync.WaitGroup
	workers := runtime.GOMAXPROCS(0)
	for worker := range workers {
		group.Go(func() {
			for i := worker; i < len(files); i += workers {
				switch file := files[i]; {
				case file.entries != nil:
				case key == "" || l.mayDefine(file.name, key):
					files[i] = l.refresh(cmp.Or(before[file.name], file))
				default:
					files[i] = nil
				}
			}
		})
	}
	group.Wait()
	if files = slices.DeleteFunc(files, func(file *jobFile) bool { return file == nil }); !slices.Equal(files, l.known) {
		l.known = files
		l.reindex()
	}
}

// mayDefine searches a file's text, which costs a small part of parsing it. Only an escape can spell a name with other letters.
func (l *Library) mayDefine(name, key string) bool {
	_, source, err := readRegular(l.files, name)
	text, _ := yamlfile.DecodeText(source)
	if err != nil || strings.Contains(text, `\`) {
		return true
	}
	for _, after := range strings.Split(strings.ToLower(text), key)[1:] {
		if next, _ := utf8.DecodeRuneInString(after); !unicode.IsLetter(next) && !unicode.IsDigit(next) {
			return true
		}
	}
	return false
}

// walk lists the job files under a folder, following links except those back to a folder above.
func (l *Library) walk(folder string, above []fs.FileInfo, files []*jobFile) []*jobFile {
	children, err := fs.ReadDir(l.files, folder)
	if err != nil {
		return append(files, l.unreadable(folder, "folder", err))
	}
	for _, child := range children {
		if strings.ContainsAny(child.Name()[:1], ".#~") {
			continue
		}
		name := path.Join(folder, child.Name())
		if child.IsDir() || child.Type()&fs.ModeSymlink != 0 {
			if info, err := fs.Stat(l.files, name); err == nil && info.IsDir() {
				if !slices.ContainsFunc(above, func(other fs.FileInfo) bool { return os.SameFile(info, other) }) {
					files = l.walk(name, append(above, info), files)
				}
				continue
			}
		}
		if extension := strings.ToLower(path.Ext(name)); extension == ".yaml" || extension == ".yml" {
			files = append(files, &jobFile{name: name})
		}
	}
	return files
}

// refresh returns the same file when its content is unchanged, and otherwise a new one.
func (l *Library) refresh(file *jobFile) *jobFile {
	sameSQL := file.beside != nil && file.beside.holds()
	if sameSQL && file.stamp.holds(l.files, file.name) {
		return file
	}
	now, source, err := readRegular(l.files, file.name)
	if err != nil {
		return l.unreadable(file.name, "file", err)
	}
	sum := sha256.Sum256(source)
	if sameSQL && sum == file.sum {
		file.stamp = now
		return file
	}
	beside := folderOf(l.files, file.name, nil)
	entries, hasTests := parseFile(l.Path(file.name), source, l.env, beside)
	return &jobFile{file.name, now, sum, entries, beside, hasTests}
}

// readRegular refuses a pipe or a device, whose reading may never end.
func readRegular(files fs.FS, name string) (stamp, []byte, error) {
	now, err := newStamp(files, name)
	if err != nil {
		return now, nil, err
	}
	if !now.info.Mode().IsRegular() {
		return now, nil, errors.New("it is not a regular file")
	}
	source, err := yamlfile.ReadFile(files, name)
	return now, source, err
}

func (l *Library) unreadable(name, what string, err error) *jobFile {
	return &jobFile{name: name, entries: []entry{unreadable(l.Path(name), cannotRead(what, err))}}
}

func cannotRead(what string, err error) string {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	}
	return "The " + what + " cannot be read: " + err.Error() + "."
}

// withoutLinkedCopies keeps one path to each file, so that a link does not make a job its own duplicate.
func withoutLinkedCopies(files []*jobFile) (kept []*jobFile) {
	first := make(map[[sha256.Size]byte]*jobFile, len(files))
	for _, file := range files {
		if same := first[file.sum]; same == nil {
			first[file.sum] = file
		} else if os.SameFile(same.stamp.info, file.stamp.info) {
			continue
		}
		kept = append(kept, file)
	}
	return kept
}
