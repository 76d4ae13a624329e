package local

import (
	"errors"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"syscall"
)

const (
	socketName = "bot.sock"
	// maxAddressBytes fits sun_path on Linux (108 bytes) and macOS (104).
	maxAddressBytes = 100
)

// atAddress listens or dials at dir's socket, by a path that is short enough for that.
func atAddress[T any](dir string, open func(network, address string) (T, error)) (opened T, err error) {
	if address := filepath.Join(dir, socketName); len(address) <= maxAddressBytes {
		return open("unix", address)
	}
	// Not TMPDIR, which may be just as long.
	short, err := os.MkdirTemp("/tmp", "bot")
	if err != nil {
		return opened, err
	}
	defer os.RemoveAll(short)
	link := filepath.Join(short, "d")
	if err := os.Symlink(dir, link); err != nil {
		return opened, err
	}
	return open("unix", filepath.Join(link, socketName))
}

// socket is the holder's end.
type socket struct {
	net.Listener
	dir  string
	file fs.FileInfo
}

// whileLocked keeps a holder that is leaving from removing the socket that the next one has just made.
func whileLocked(dir string, change func(path string) error) error {
	folder, err := os.Open(dir)
	if err != nil {
		return err
	}
	defer folder.Close()
	// Where a folder cannot be locked, the change still goes ahead: the race is a few microseconds wide.
	_ = syscall.Flock(int(folder.Fd()), syscall.LOCK_EX)
	return change(filepath.Join(dir, socketName))
}

// listen replaces any socket in dir; the caller holds the store, so that one is stale.
// It binds in a private folder first, so that nobody else can connect before the mode is set.
func listen(dir string) (*socket, error) {
	private, err := os.MkdirTemp(dir, ".sock")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(private)
	s, draft := &socket{dir: dir}, filepath.Join(private, socketName)
	if s.Listener, err = atAddress(private, net.Listen); err != nil {
		return nil, err
	}
	s.Listener.(*net.UnixListener).SetUnlinkOnClose(false)
	s.file, err = os.Lstat(draft)
	if err = errors.Join(err, os.Chmod(draft, 0o600)); err == nil {
		err = whileLocked(dir, func(path string) error { return os.Rename(draft, path) })
	}
	if err != nil {
		return nil, errors.Join(err, s.Close())
	}
	return s, nil
}

func (s *socket) remove() error {
	defer s.Close()
	return whileLocked(s.dir, func(path string) error {
		if now, err := os.Lstat(path); err == nil && os.SameFile(now, s.file) {
			return os.Remove(path)
		}
		return nil
	})
}
