package files

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/fsnotify/fsnotify"

	"medallion-bot/internal/storage"
	"medallion-bot/internal/trigger/watch"
)

// folders has the system say when a folder changes, so that an idle one is not listed. Its events only hasten a listing.
type folders struct {
	watch.Bot
	notifier *fsnotify.Watcher // nil until a trigger needs it

	mu       sync.Mutex
	watching map[string]map[*folderWatch]bool // by folder
}

// folderWatch is one glob's share of the folders.
type folderWatch struct {
	glob    storage.LocalGlob
	changed atomic.Bool // since its last listing began
	warned  bool
	folders map[string]bool // that its last listing entered
}

func (w *folderWatch) stirred() bool { return w != nil && w.changed.Load() }

func (f *folders) watch(pattern, baseDir string) (*folderWatch, error) {
	glob, err := storage.Local(pattern, baseDir)
	if err != nil {
		return nil, err
	}
	if f.notifier == nil {
		if f.notifier, err = fsnotify.NewWatcher(); err != nil {
			return nil, fmt.Errorf("the system cannot watch folders: %w", err)
		}
		f.watching = map[string]map[*folderWatch]bool{}
		go f.listen(f.notifier)
	}
	return &folderWatch{glob: glob}, nil
}

// list watches each folder before it reads it, so no file falls in between.
func (f *folders) list(w *folderWatch) ([]storage.Object, error) {
	w.changed.Store(false)
	entered := map[string]bool{}
	var refused error
	files, err := w.glob.List(mostFiles, func(folder string) {
		entered[folder] = true
		f.mu.Lock()
		if f.watching[folder] == nil {
			f.watching[folder] = map[*folderWatch]bool{}
		}
		f.watching[folder][w] = true
		f.mu.Unlock()
		if err := f.notifier.Add(folder); err != nil && !errors.Is(err, fs.ErrNotExist) {
			refused = err
		}
	})
	f.keepOnly(w, entered)
	if refused != nil && !w.warned {
		w.warned = true
		f.Log.Warn("a folder cannot be watched, so its new files are found only every poll_seconds", "error", refused)
	}
	return files, err
}

func (f *folders) forget(w *folderWatch) { f.keepOnly(w, nil) }

func (f *folders) keepOnly(w *folderWatch, kept map[string]bool) {
	var unwatched []string
	f.mu.Lock()
	for folder := range w.folders {
		if !kept[folder] {
			delete(f.watching[folder], w)
		}
		if len(f.watching[folder]) == 0 {
			delete(f.watching, folder)
			unwatched = append(unwatched, folder)
		}
	}
	f.mu.Unlock()
	w.folders = kept
	for _, folder := range unwatched {
		_ = f.notifier.Remove(folder) // it may be gone
	}
}

func (f *folders) listen(notifier *fsnotify.Watcher) {
	for open := true; open; {
		var event fsnotify.Event
		select {
		case event, open = <-notifier.Events:
			f.stir(func(w *folderWatch) bool {
				return w.glob.Matches(event.Name) || !event.Has(fsnotify.Write) && !event.Has(fsnotify.Chmod)
			}, filepath.Dir(event.Name), event.Name)
		case _, open = <-notifier.Errors: // events were lost
			f.mu.Lock()
			all := slices.Collect(maps.Keys(f.watching))
			f.mu.Unlock()
			f.stir(func(*folderWatch) bool { return true }, all...)
		}
	}
}

func (f *folders) stir(concerns func(*folderWatch) bool, folders ...string) {
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, folder := range folders {
		for w := range f.watching[folder] {
			if !w.stirred() && concerns(w) {
				w.changed.Store(true)
				f.Wake()
			}
		}
	}
}

func (f *folders) close() error {
	if f == nil || f.notifier == nil {
		return nil
	}
	return f.notifier.Close()
}
