package yamlfile

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
)

// ErrHalfSaved is a file that was being replaced together with others, which may still be the old ones.
var ErrHalfSaved = errors.New("a save was cut off, so the job's files may be part old and part new")

// SavingMark names the file that stands beside another while a save replaces several.
func SavingMark(name string) string { return path.Join(path.Dir(name), "."+path.Base(name)+".saving") }

// ReadFile reads no more of a file than Parse needs to accept or refuse it. With ErrHalfSaved it still returns the content.
func ReadFile(files fs.FS, name string) ([]byte, error) {
	file, err := files.Open(name)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	content, err := io.ReadAll(io.LimitReader(file, MaxBytes+1))
	if _, noMark := fs.Stat(files, SavingMark(name)); err == nil && noMark == nil {
		err = fmt.Errorf("%w. Look them over, and then save the job in the editor or remove %s", ErrHalfSaved, SavingMark(name))
	}
	return content, err
}
