package editor

import (
	"errors"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/google/renameio/v2"

	"medallion-bot/internal/fault"
	"medallion-bot/internal/yamlfile"
)

// write puts every text on disk before it replaces any file, so that a full disk changes nothing.
// Several files cannot be replaced at once. So each SQL file has a mark beside it until all have been, and no job that names it loads meanwhile.
func (e *Editor) write(files []stored, texts map[string][]byte, record func() error) error {
	refuse := func(err error) error {
		return fault.New(fault.Unavailable, "The jobs folder cannot be written: %s.", cause(err))
	}
	if err := os.MkdirAll(e.config.SavesTo(), 0o750); err != nil {
		return refuse(err)
	}
	root, err := os.OpenRoot(e.config.SavesTo())
	if err != nil {
		return refuse(err)
	}
	defer root.Close()
	marks, contents := &batch{root: root}, &batch{root: root}
	defer marks.close()
	defer contents.close()
	for _, file := range slices.Backward(files) { // the job's own file goes last, so that a crash leaves none that names a missing one
		err := contents.stage(file.target, texts[file.Path])
		if err == nil && len(files) > 1 && hasEnding(file.target, sqlFile) {
			err = marks.stage(yamlfile.SavingMark(file.target), nil)
		}
		if err != nil {
			return refuse(err)
		}
	}
	if err := record(); err != nil {
		return err
	}
	err = e.jobs.Change(func() error {
		if err := marks.replace(); err != nil {
			return err
		}
		if err := contents.replace(); err != nil {
			return err
		}
		return contents.removeMarks()
	})
	if err != nil {
		return refuse(err)
	}
	return nil
}

// batch is new texts, each on disk beside the file that it will replace.
type batch struct {
	root    *os.Root
	names   []string
	folders []*os.Root
	pending []*renameio.PendingFile
}

func (b *batch) stage(name string, text []byte) error {
	if err := b.root.MkdirAll(path.Dir(name), 0o755); err != nil {
		return err
	}
	folder, err := b.root.OpenRoot(path.Dir(name))
	if err != nil {
		return err
	}
	b.folders = append(b.folders, folder)
	file, err := renameio.NewPendingFile(path.Base(name), renameio.WithRoot(folder), renameio.WithPermissions(0o644), renameio.WithExistingPermissions())
	if err != nil {
		return err
	}
	b.names, b.pending = append(b.names, name), append(b.pending, file)
	if _, err := file.Write(text); err != nil {
		return err
	}
	return file.Sync()
}

func (b *batch) replace() error {
	for _, file := range b.pending {
		if err := file.CloseAtomicallyReplace(); err != nil {
			return err
		}
	}
	return b.syncFolders()
}

// removeMarks takes away those that an earlier save has left, too.
func (b *batch) removeMarks() error {
	for _, name := range b.names {
		if err := b.root.Remove(yamlfile.SavingMark(name)); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return b.syncFolders()
}

// syncFolders makes the files' names last, and those of the folders that were made for them.
func (b *batch) syncFolders() error {
	for _, name := range b.names {
		for range strings.Count(name, "/") + 1 {
			name = path.Dir(name)
			folder, err := b.root.Open(name)
			if err != nil {
				return err
			}
			if err := errors.Join(folder.Sync(), folder.Close()); err != nil {
				return err
			}
		}
	}
	return nil
}

func (b *batch) close() {
	for _, file := range b.pending {
		_ = file.Cleanup() // the library passes over a hidden file
	}
	for _, folder := range b.folders {
		folder.Close()
	}
}
