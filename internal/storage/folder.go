package storage

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"
	"syscall"
)

// LocalGlob is a glob of files on this machine.
type LocalGlob struct {
	root   string // the folder that its levels begin in
	levels []string
}

// Local reads a glob such as landing/**/*.csv, which may be relative to baseDir.
func Local(glob, baseDir string) (LocalGlob, error) {
	glob = filepath.ToSlash(filepath.Clean(glob))
	if path.IsAbs(glob) {
		baseDir = "/"
	}
	root, err := filepath.Abs(baseDir)
	if err != nil {
		return LocalGlob{}, err
	}
	names := strings.Split(strings.TrimPrefix(glob, "/"), "/")
	for len(names) > 1 && !HasWildcard(names[0]) {
		root, names = filepath.Join(root, names[0]), names[1:]
	}
	levels, err := levelsOf(strings.Join(names, "/"))
	return LocalGlob{root, levels}, err
}

// Matches tests a file's whole path.
func (g LocalGlob) Matches(file string) bool {
	name, err := filepath.Rel(g.root, file)
	return err == nil && name != "." && filepath.IsLocal(name) && matchLevels(g.levels, strings.Split(filepath.ToSlash(name), "/"))
}

// List returns the files that match, in no order, with their paths as URL. It gives up as soon as it has found more than most.
// It calls enter before it reads each folder in which a match could appear. While the first of those is missing, that is the nearest one above it.
func (g LocalGlob) List(most int, enter func(folder string)) (files []Object, err error) {
	nearest := g.root
	for !isFolder(nearest) && nearest != filepath.Dir(nearest) {
		nearest = filepath.Dir(nearest)
	}
	if nearest != g.root {
		enter(nearest)
	}
	w := walker{most: most, enter: enter}
	if err := w.walk(g.root, g.levels); err != nil {
		return nil, err
	}
	files = make([]Object, 0, len(w.found))
	for _, name := range w.found {
		if info, err := os.Stat(name); err == nil && info.Mode().IsRegular() {
			files = append(files, Object{URL: name, Size: info.Size(), Modified: info.ModTime()})
		}
	}
	return files, nil
}

func isFolder(name string) bool {
	info, err := os.Stat(name)
	return err == nil && info.IsDir()
}

// walker gathers the paths that match.
type walker struct {
	most  int
	enter func(folder string)
	found []string
}

// walk reads a folder a part at a time, since it may hold any number of files.
func (w *walker) walk(folder string, levels []string) error {
	w.enter(folder)
	open, err := os.OpenFile(folder, os.O_RDONLY|syscall.O_DIRECTORY, 0)
	if err == nil {
		defer open.Close()
	}
	for err == nil {
		var children []fs.DirEntry
		children, err = open.ReadDir(1000)
		for _, child := range children {
			if err := w.visit(filepath.Join(folder, child.Name()), child, levels); err != nil {
				return err
			}
		}
	}
	if errors.Is(err, io.EOF) || errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) {
		return nil
	}
	return fmt.Errorf("the folder %s cannot be read: %w", filepath.Base(folder), errors.Unwrap(err))
}

// visit follows a link to a folder unless ** matched it, since that could go round for ever.
func (w *walker) visit(name string, child fs.DirEntry, levels []string) (err error) {
	own, anyDepth := levels, levels[0] == "**"
	if anyDepth && len(levels) > 1 {
		own = levels[1:]
	}
	switch matches, _ := path.Match(own[0], child.Name()); {
	case matches && len(own) == 1 && !child.IsDir():
		if w.found = append(w.found, name); len(w.found) > w.most {
			return tooMany(w.most)
		}
	case matches && len(own) > 1 && !child.Type().IsRegular():
		err = w.walk(name, own[1:])
	}
	if err == nil && anyDepth && child.IsDir() {
		err = w.walk(name, levels)
	}
	return err
}
