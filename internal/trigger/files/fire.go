package files

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strconv"
	"time"

	"golang.org/x/sync/errgroup"

	"medallion-bot/internal/dispatch"
	"medallion-bot/internal/job"
	"medallion-bot/internal/storage"
	"medallion-bot/internal/store"
	"medallion-bot/internal/trigger/watch"
	"medallion-bot/internal/words"
)

const (
	mostFiles = 1_000_000 // that one trigger matches
	// betweenListings keeps a folder that is being written from being listed without a break.
	betweenListings = 200 * time.Millisecond
	longestListing  = 5 * time.Minute
)

// filesWatcher compares what a glob matches with the files that it has fired for.
type filesWatcher struct {
	watch.Bot
	folders  *folders // nil when it watches buckets
	landings map[landingID]*landing
}

type landingID struct {
	job string
	arrival
}

// landing is what is known of one trigger's files. Only seen is stored.
type landing struct {
	seen     map[string]string // versions, by name
	changing map[string]sighting
	listedAt time.Time
	dueAt    time.Time
	trouble  string // why the last listing failed
	watch    *folderWatch
}

// sighting is a version of a file, and when it was first seen.
type sighting struct {
	version string
	at      time.Time
}

func (w *filesWatcher) Tick(ctx context.Context, now time.Time) (next time.Time, err error) {
	next = now.Add(watch.Recheck)
	jobs, err := w.Resumed(filesType)
	before := w.landings
	w.landings = map[landingID]*landing{}
	var firing errgroup.Group // together, so that they share commits, and none waits for the next listing
	for _, j := range jobs {
		for _, a := range watch.Of[arrivals](j).list {
			if a.remote() != (w.folders == nil) {
				continue
			}
			id := landingID{j.Name, a}
			l := cmp.Or(before[id], &landing{})
			w.landings[id] = l
			if l.watch.stirred() {
				l.dueAt = watch.Earliest(l.dueAt, l.listedAt.Add(betweenListings))
			}
			if !l.dueAt.After(now) {
				err = errors.Join(err, w.look(ctx, j, id, l, now, &firing))
			}
		}
	}
	err = errors.Join(err, firing.Wait())
	for _, l := range w.landings {
		next = watch.Earliest(next, l.dueAt)
	}
	for id, l := range before {
		if w.landings[id] == nil && l.watch != nil {
			w.folders.forget(l.watch)
		}
	}
	return next, err
}

func (w *filesWatcher) Close() error { return w.folders.close() }

// look lists the files, and fires once for those that are new and have settled.
func (w *filesWatcher) look(ctx context.Context, j *job.Job, id landingID, l *landing, now time.Time, firing *errgroup.Group) error {
	l.listedAt, l.dueAt = now, now.Add(min(id.poll, watch.Recheck)) // unless all goes well
	prefix := store.Within(id.job, id.glob) + "\x00"
	if l.seen == nil {
		seen, err := watch.Read(w.Bot, store.SeenFiles, prefix)
		if err != nil {
			return err
		}
		l.seen = seen
	}
	began := time.Now()
	files, err := w.list(ctx, id, l)
	if err != nil {
		return w.complain(ctx, j, id, l, err)
	}
	l.trouble = ""
	settled, gone, dueAt := l.compare(id.arrival, files, now, time.Since(began))
	if len(settled)+len(gone) == 0 {
		l.dueAt = dueAt
		return nil
	}
	firing.Go(func() error {
		done := false
		if err := w.CommitFor(ctx, []*job.Job{j}, func(c dispatch.Commit, j *job.Job) error {
			if err := fireFor(c, j, settled, now); err != nil {
				return err
			}
			for _, name := range slices.Sorted(maps.Keys(settled)) { // in order, which bbolt takes in linear time
				store.SeenFiles.Put(c.Tx, prefix+name, settled[name])
			}
			for _, name := range gone {
				store.SeenFiles.Delete(c.Tx, prefix+name)
			}
			done = true
			return nil
		}); !done || err != nil {
			return err
		}
		maps.Copy(l.seen, settled)
		for _, name := range gone {
			delete(l.seen, name)
		}
		l.dueAt = dueAt
		return nil
	})
	return nil
}

func (w *filesWatcher) list(ctx context.Context, id landingID, l *landing) (_ []storage.Object, err error) {
	glob := storage.AnyCaseExtension(id.glob)
	if id.remote() {
		bucket, err := storage.Open(w.Config().Storage, glob)
		if err != nil {
			return nil, err
		}
		ctx, cancel := context.WithTimeout(ctx, longestListing)
		defer cancel()
		return bucket.ListAtMost(ctx, glob, mostFiles)
	}
	if l.watch == nil {
		if l.watch, err = w.folders.watch(glob, w.Config().BaseDir); err != nil {
			return nil, err
		}
	}
	return w.folders.list(l.watch)
}

// compare finds the files that have stopped changing, with their versions, and those that have gone. It says when to look again.
func (l *landing) compare(a arrival, files []storage.Object, now time.Time, took time.Duration) (map[string]string, []string, time.Time) {
	settled, present, changing, dueAt := map[string]string{}, make(map[string]bool, len(files)), map[string]sighting{}, now.Add(a.poll)
	marker := !storage.HasWildcard(path.Base(a.glob)) // such as _SUCCESS. Any other empty file is yet to be written
	for _, file := range files {
		name, version := file.URL, versionOf(file)
		if present[name] = true; l.seen[name] == version || file.Size == 0 && !marker {
			continue
		}
		first, known := l.changing[name]
		if !known || first.version != version {
			first = sighting{version, now.Add(took)}
		}
		switch settlesAt := first.at.Add(a.settle); {
		case !a.remote() && settlesAt.After(now):
			changing[name], dueAt = first, watch.Earliest(dueAt, settlesAt)
		case !a.remote() && isBeingWritten(name):
			changing[name], dueAt = first, watch.Earliest(dueAt, now.Add(max(time.Second, 20*took)))
		default:
			settled[name] = version
		}
	}
	l.changing = changing
	var gone []string
	for name := range l.seen {
		if !present[name] {
			gone = append(gone, name)
		}
	}
	return settled, gone, dueAt
}

func versionOf(file storage.Object) string {
	return strconv.FormatInt(file.Size, 36) + " " + strconv.FormatInt(file.Modified.UnixNano(), 36) + file.ETag
}

func fireFor(c dispatch.Commit, j *job.Job, settled map[string]string, now time.Time) error {
	if len(settled) == 0 {
		return nil
	}
	cause := words.Count(len(settled), "new file")
	return watch.NewStarter(c, filesType, j).StartOrFold(watch.RunToday(j, now), cause, "for "+cause)
}

// complain says once why files cannot be listed.
func (w *filesWatcher) complain(ctx context.Context, j *job.Job, id landingID, l *landing, cause error) error {
	kind := cause.Error()
	if errors.Is(cause, storage.ErrUnavailable) {
		kind = storage.ErrUnavailable.Error()
	}
	if kind == l.trouble || ctx.Err() != nil {
		return ctx.Err()
	}
	l.trouble = kind
	return w.CommitFor(ctx, []*job.Job{j}, func(c dispatch.Commit, j *job.Job) error {
		c.Warn(filesType, j.Name, j, fmt.Sprintf("%s cannot see new files at %s, and keeps trying: %v", j.Name, id.glob, cause))
		return nil
	})
}
