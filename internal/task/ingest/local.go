package ingest

import (
	"cmp"
	"compress/gzip"
	"context"
	"crypto/md5"
	"crypto/sha256"
	"errors"
	"fmt"
	"hash"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/cespare/xxhash/v2"
	"github.com/klauspost/compress/zstd"

	"medallion-bot/internal/engine"
	"medallion-bot/internal/storage"
)

// This file has what the bot does with files that it can open itself. All of it streams, so memory does not grow with a file's size.

// scratch is the folder for this task's copies of files. Tasks with one target take turns, so the next also clears what a crash left.
func (in *ingestion) scratch() string {
	sum := sha256.Sum256([]byte(in.Task.Datasource + "\x00" + in.spec.Target))
	return filepath.Join(in.DataDir, "ingest", fmt.Sprintf("%x", sum[:8]))
}

func (in *ingestion) removeCopies() {
	if in.local {
		_ = os.RemoveAll(in.scratch()) // the next run tries again
	}
}

// writeCopy writes a file for the engine to read in f's place.
func (in *ingestion) writeCopy(f *inputFile, extension string, write func(io.Writer) error) error {
	if err := os.MkdirAll(in.scratch(), 0o700); err != nil {
		return err
	}
	in.copies++
	copied, err := os.OpenFile(filepath.Join(in.scratch(), fmt.Sprint(in.copies, extension)), os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}
	if err := errors.Join(write(copied), copied.Close()); err != nil {
		return err
	}
	f.path, err = filepath.Abs(copied.Name())
	return err
}

// rewrite replaces f by a copy that convert makes from its content.
func (in *ingestion) rewrite(f *inputFile, convert func(to io.Writer, from io.Reader) error) error {
	return in.writeCopy(f, "", func(to io.Writer) error {
		return in.readContent(f.path, func(from io.Reader) error { return convert(to, from) })
	})
}

func (in *ingestion) download(f *inputFile, object storage.Object) error {
	packing := path.Ext(object.URL)
	if packing != ".gz" && packing != ".zst" {
		packing = ""
	}
	return in.writeCopy(f, packing, func(to io.Writer) error { return in.bucket.Download(in.Ctx, object, to) })
}

// fileReader ends when the task is stopped, and turns a failure to read into the file's fault.
type fileReader struct {
	ctx  context.Context
	from io.Reader
}

func (r fileReader) Read(p []byte) (int, error) {
	if r.ctx.Err() != nil {
		return 0, engine.StoppedError()
	}
	n, err := r.from.Read(p)
	if err != nil && !errors.Is(err, io.EOF) {
		err = readFault(err)
	}
	return n, err
}

func readFault(err error) error {
	if failure, ok := errors.AsType[*fs.PathError](err); ok {
		return fileFault("it cannot be read: %v.", failure.Err)
	}
	return fileFault("it is not packed as its extension says, or was cut short.")
}

// readContent gives read a file's content, unpacked.
func (in *ingestion) readContent(path string, read func(io.Reader) error) error {
	file, err := os.Open(path)
	if err != nil {
		return readFault(err)
	}
	defer file.Close()
	var content io.Reader = file
	switch filepath.Ext(path) {
	case ".gz":
		if content, err = gzip.NewReader(file); err != nil {
			return readFault(err)
		}
	case ".zst":
		unpacker, err := zstd.NewReader(file, zstd.WithDecoderConcurrency(1))
		if err != nil {
			return readFault(err)
		}
		defer unpacker.Close()
		content = unpacker
	}
	return read(fileReader{in.Ctx, content})
}

func (in *ingestion) firstBytes(f *inputFile, most int64) (start []byte, err error) {
	err = in.readContent(f.path, func(content io.Reader) error {
		start, err = io.ReadAll(io.LimitReader(content, most))
		return err
	})
	return start, err
}

// compareLocal takes a file's digest. It is that of the unpacked text, or of a workbook's cells, so that saving the same rows again is no change.
func (in *ingestion) compareLocal(f *inputFile) (err error) {
	source := f.path
	if in.spec.Format == "xlsx" {
		err = in.writeCopy(f, "", func(to io.Writer) error { return in.writeSheet(to, source, f.name) })
	} else if in.bucket == nil {
		if f.seen, err = os.Stat(source); err != nil {
			return readFault(err)
		}
		f.original = source
	}
	if err != nil {
		return err
	}
	loaded := cmp.Or(f.entry, &ledgerEntry{}).digest
	var start string
	if f.digest, start, err = in.digests(f.path, loaded); err != nil || loaded == "" || strings.Contains(loaded, ":") {
		f.change = changeFrom(loaded, f.digest, start)
		return err
	}
	// The first release, and engines, take the MD5 of the file as it is stored.
	stored, err := os.Open(source)
	if err != nil {
		return readFault(err)
	}
	defer stored.Close()
	whole, start, _, err := hashWithStart(md5.New(), fileReader{in.Ctx, stored}, f.entry.size)
	f.change = changeFrom(loaded, whole, start)
	return err
}

// digests returns a file's digest, as LENGTH:HASH, and that of as much of its start as an earlier digest covers.
func (in *ingestion) digests(path, earlier string) (whole, start string, err error) {
	written, _, _ := strings.Cut(earlier, ":")
	startLength, _ := strconv.ParseInt(written, 10, 64)
	err = in.readContent(path, func(content io.Reader) error {
		sum, startSum, length, err := hashWithStart(xxhash.New(), content, startLength)
		whole, start = fmt.Sprint(length, ":", sum), fmt.Sprint(startLength, ":", startSum)
		return err
	})
	return whole, start, err
}

func hashWithStart(sum hash.Hash, content io.Reader, startLength int64) (whole, start string, length int64, err error) {
	if length, err = io.Copy(sum, io.LimitReader(content, startLength)); err != nil {
		return "", "", 0, err
	}
	start = fmt.Sprintf("%x", sum.Sum(nil))
	rest, err := io.Copy(sum, content)
	return fmt.Sprintf("%x", sum.Sum(nil)), start, length + rest, err
}

// checkUnchanged fails if a file was written anew since its digest was taken, for the ledger would then describe other rows than were loaded.
// One that only grew passes: the next run replaces its rows.
func (in *ingestion) checkUnchanged(f *inputFile) error {
	if f.original == "" {
		return nil
	}
	now, _ := os.Stat(f.original) // one that has been moved away was read whole
	if now == nil || os.SameFile(now, f.seen) && now.Size() == f.seen.Size() && now.ModTime().Equal(f.seen.ModTime()) {
		return nil
	}
	_, start, err := in.digests(f.original, f.digest)
	if err == nil && start != f.digest {
		return fileFault("it was replaced while it was being read. The next run reads it again.")
	}
	return err
}
