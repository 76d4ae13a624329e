package local

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"syscall"
	"time"
)

const (
	socketName = "bot.sock"
	// longestAddress fits sun_path on Linux (108 bytes) and macOS (104).
	longestAddress = 100
	// greetingWait is how long a holder may stay silent, as a suspended one does, before it is tried anew.
	greetingWait = 2 * time.Second
)

// errGone means that the holder went away before it had answered.
var errGone = errors.New("the process that held the store went away")

// withAddress calls use with a path to dir's socket that is short enough to bind or dial.
func withAddress(dir string, use func(address string) error) error {
	if address := filepath.Join(dir, socketName); len(address) <= longestAddress {
		return use(address)
	}
	// Not TMPDIR, which may be just as long.
	short, err := os.MkdirTemp("/tmp", "bot")
	if err != nil {
		return err
	}
	defer os.RemoveAll(short)
	link := filepath.Join(short, "d")
	if err := os.Symlink(dir, link); err != nil {
		return err
	}
	return use(filepath.Join(link, socketName))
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
// It binds by hand to set the mode before the first connection is possible.
func listen(dir string) (*socket, error) {
	fd, err := syscall.Socket(syscall.AF_UNIX, syscall.SOCK_STREAM, 0)
	if err != nil {
		return nil, err
	}
	file := os.NewFile(uintptr(fd), socketName)
	defer file.Close()
	s := &socket{dir: dir}
	err = whileLocked(dir, func(path string) error {
		if err := os.Remove(path); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		if err := withAddress(dir, func(address string) error { return syscall.Bind(fd, &syscall.SockaddrUnix{Name: address}) }); err != nil {
			return err
		}
		if err := os.Chmod(path, 0o600); err != nil {
			return err
		}
		if s.file, err = os.Lstat(path); err != nil {
			return err
		}
		return syscall.Listen(fd, syscall.SOMAXCONN)
	})
	if err == nil {
		s.Listener, err = net.FileListener(file)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot open the socket for other commands in %s: %w", dir, err)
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

// remote is a connection to the holder in another process. It is good for one call.
type remote struct {
	greeting
	conn    net.Conn
	decoder *json.Decoder
}

// dial returns nil when nobody answers on dir's socket.
func dial(dir string) *remote {
	var r remote
	err := withAddress(dir, func(address string) (err error) {
		r.conn, err = net.DialTimeout("unix", address, greetingWait)
		return err
	})
	if err != nil {
		return nil
	}
	r.decoder = json.NewDecoder(r.conn)
	if errors.Join(r.conn.SetDeadline(time.Now().Add(greetingWait)), r.decoder.Decode(&r.greeting), r.conn.SetDeadline(time.Time{})) != nil {
		r.conn.Close()
		return nil
	}
	return &r
}

func (r *remote) perform(ctx context.Context, c call, emit func(answer) error) error {
	defer r.conn.Close()
	defer context.AfterFunc(ctx, func() { r.conn.Close() })()
	err := json.NewEncoder(r.conn).Encode(c)
	for err == nil {
		var a answer
		if err = r.decoder.Decode(&a); err != nil {
			break
		}
		if a.Fault != nil {
			return a.Fault
		}
		if a.Last {
			return nil
		}
		if err := emit(a); err != nil {
			return err
		}
	}
	if ctx.Err() != nil {
		return ctx.Err()
	}
	return errGone
}
