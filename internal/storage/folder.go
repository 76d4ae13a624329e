package storage

import (
	"errors"
	"fmt"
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

// List returns the files that match, with their paths as URL. It calls enter before it reads each folder in which a match could
// appear. While the first of those is missing, that is the nearest one above it.
func (g LocalGlob) List(enter func(folder string)) ([]Object, error) {
	nearest := g.root
	for !isFolder(nearest) && nearest != filepath.Dir(nearest) {
		nearest = filepath.Dir(nearest)
	}
	if nearest != g.root {
		enter(nearest)
	}
	return walk(g.root, g.levels, enter, nil)
}

func isFolder(name string) bool {
	info, err := os.Stat(name)
	return err == nil && info.IsDir()
}

// walk follows a link to a folder unless ** matched it, since that could go round for ever.
func walk(folder string, levels []string, enter func(string), found []Object) ([]Object, error) {
	enter(folder)
	children, err := os.ReadDir(folder)
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) {
		return found, nil
	} else if err != nil {
		return nil, fmt.Errorf("the folder %s cannot be read: %w", filepath.Base(folder), errors.Unwrap(err))
	}
	own, anyDepth := levels, levels[0] == "**"
	if anyDepth && len(levels) > 1 {
		own = levels[1:]
	}
	for _, child := range children {
		name := filepath.Join(folder, child.Name())
		matches, _ := path.Match(own[0], child.Name())
		if matches && len(own) == 1 {
			if info, err := os.Stat(name); err == nil && info.Mode().IsRegular() {
				found = append(found, Object{URL: name, Size: info.Size(), Modified: info.ModTime()})
			}
		} else if matches && !child.Type().IsRegular() {
			found, err = walk(name, own[1:], enter, found)
		}
		if err == nil && anyDepth && child.IsDir() {
			found, err = walk(name, levels, enter, found)
		}
		if err != nil {
			return nil, err
		}
	}
	return found, nil
}
