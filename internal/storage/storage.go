// Package storage is the one way to files, on local disk and in gs:// and s3:// buckets, on the web and the
// Hugging Face Hub, and inside archives on any of those.
// A missing file is an error that matches fs.ErrNotExist, and a denied one fs.ErrPermission.
// It links no cloud client: see UseClients.
package storage

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"slices"
	"strings"
	"time"

	"github.com/recordmill/recordmill/internal/storage/archive"
	"github.com/recordmill/recordmill/internal/storage/hub"
	"github.com/recordmill/recordmill/internal/support/display"
)

// Info describes a file or, in a shallow listing, a folder.
type Info struct {
	Path string
	Size int64
	// Version changes when the content does: a modification time and size, a generation or an ETag.
	Version  string
	Modified time.Time
	// CRC32C is that of the content where a listing gives it, and else 0.
	CRC32C uint32
	// Digest is the hash that a bucket lists for the content, and which a copy therefore shares.
	Digest string
	// Stamp is for a member that of its archive.
	Stamp Stamp
	IsDir bool
	// IsPipe marks what can be read only once, from its start, and a link in an archive.
	IsPipe bool
	// Access is other than archive.Anywhere only for a member of an archive, and where a web server sends no ranges.
	Access archive.Access
}

// ErrChanged is the error for a file that no longer has the version asked for.
var ErrChanged = errors.New("the file changed while it was being read")

// A Mode says how a file is created.
type Mode int

const (
	// Scratch files may be seen half-written and are not synced. Their names must be unique.
	Scratch Mode = iota
	// Durable files are Scratch files that are synced.
	Durable
	// Replace syncs a file and then puts it in place of any other, in one step.
	Replace
	// Exclusive fails with fs.ErrExist where the file exists.
	Exclusive
)

// A Writer is a file being created. Abort after Commit does nothing, so it can be deferred.
type Writer interface {
	io.Writer
	Commit() error
	Abort()
}

// store is what local disk and buckets have in common.
type store interface {
	stat(ctx context.Context, path string) (Info, error)
	list(ctx context.Context, dir, prefix string, deep bool, visit func(Info) error) error
	open(ctx context.Context, path, version string, offset, length int64) (io.ReadCloser, error)
	create(ctx context.Context, path string, mode Mode, sizeHint int64) (Writer, error)
	remove(ctx context.Context, path, version string) error
	removeAll(ctx context.Context, dir string) error
	place(ctx context.Context, from, to string) error
}

// do runs one operation on the store that holds path, and words its error.
func do(ctx context.Context, op, path string, run func(store) error) error {
	if err := intercept(ctx, op, path); err != nil {
		return describe(op, path, err)
	}
	switch {
	case IsWeb(path):
		return describe(op, path, run(web{}))
	case strings.HasPrefix(path, hub.Prefix):
		return describe(op, path, run(hubStore{}))
	case IsBucket(path):
		return describe(op, path, inBucket(ctx, path, run))
	}
	return describe(op, path, run(local{}))
}

// An Error is a failed operation on a path.
type Error struct {
	Op, Path string
	Err      error
}

func (e *Error) Error() string {
	return fmt.Sprintf("cannot %s %s: %v", e.Op, display.Escape(AsGiven(e.Path)), e.Err)
}

func (e *Error) Unwrap() error { return e.Err }

func describe(op, path string, err error) error {
	if err == nil || err == io.EOF || errors.As(err, new(*Error)) {
		return err
	}
	if named, ok := errors.AsType[*fs.PathError](err); ok {
		path, err = named.Path, named.Err
	}
	return &Error{Op: op, Path: path, Err: err}
}

// Stat describes a file or a folder. Buckets have no folders.
func Stat(ctx context.Context, path string) (info Info, err error) {
	if a, member, err := archiveAround(ctx, path, ""); err != nil {
		return info, err
	} else if a != nil {
		info, err = a.stat(member)
		return info, describe("find", path, err)
	}
	err = do(ctx, "find", path, func(s store) (err error) { info, err = s.stat(ctx, path); return err })
	return info, err
}

// List returns what stands directly in a folder, in name order. A missing folder is empty.
func List(ctx context.Context, dir string) (infos []Info, err error) {
	err = list(ctx, dir, "", false, func(info Info) error { infos = append(infos, info); return nil })
	slices.SortFunc(infos, func(a, b Info) int { return cmp.Compare(a.Path, b.Path) }) // S3's directory buckets keep no order
	return infos, err
}

// Walk visits every file below a folder, in any order. Local disk also visits each folder, which
// visit may pass over by returning fs.SkipDir.
func Walk(ctx context.Context, dir string, visit func(Info) error) error {
	return WalkFrom(ctx, dir, "", visit)
}

// WalkFrom is Walk, and may leave out whatever stands in dir under a name that does not begin with prefix.
func WalkFrom(ctx context.Context, dir, prefix string, visit func(Info) error) error {
	return list(ctx, dir, prefix, true, visit)
}

func list(ctx context.Context, dir, prefix string, deep bool, visit func(Info) error) error {
	if a, folder, err := archiveAround(ctx, dir+"/", ""); err != nil {
		return err
	} else if a != nil {
		return a.list(folder, prefix, deep, visit)
	}
	return do(ctx, "list", dir, func(s store) error { return s.list(ctx, dir, prefix, deep, visit) })
}

// Open reads length bytes from offset, or to the end if length is negative. If
// version is not empty, Open, Read or Close fails with ErrChanged for any other.
func Open(ctx context.Context, path, version string, offset, length int64) (io.ReadCloser, error) {
	r := &reader{ctx: ctx, path: path}
	a, member, err := archiveAround(ctx, path, version)
	if err == nil && a != nil {
		r.source, err = a.open(member, version, offset, length)
	} else if err == nil {
		err = do(ctx, "open", path, func(s store) (err error) {
			r.source, err = s.open(ctx, path, version, offset, length)
			return err
		})
	}
	if err != nil {
		return nil, describe("open", path, err)
	}
	return r, nil
}

type reader struct {
	ctx    context.Context
	path   string
	source io.ReadCloser
}

func (r *reader) Read(p []byte) (n int, err error) {
	if err = intercept(r.ctx, "read", r.path); err == nil {
		n, err = r.source.Read(p)
		CountRead(r.ctx, int64(n))
	}
	return n, describe("read", r.path, err)
}

func (r *reader) Close() error { return describe("read", r.path, r.source.Close()) }

// Create starts a file, and any folders above it. A size hint lets a bucket choose parts that are large enough.
func Create(ctx context.Context, path string, mode Mode, sizeHint int64) (Writer, error) {
	w := &writer{ctx: ctx, path: path}
	err := do(ctx, "create", path, func(s store) (err error) {
		w.Writer, err = s.create(ctx, path, mode, sizeHint)
		return err
	})
	if err != nil {
		return nil, err
	}
	return w, nil
}

type writer struct {
	Writer
	ctx  context.Context
	path string
}

func (w *writer) Write(p []byte) (n int, err error) {
	if err = intercept(w.ctx, "write", w.path); err == nil {
		n, err = w.Writer.Write(p)
	}
	return n, describe("write", w.path, err)
}

func (w *writer) Commit() error {
	err := intercept(w.ctx, "close", w.path)
	if err == nil {
		err = w.Writer.Commit()
	}
	if err != nil {
		w.Abort()
	}
	return describe("write", w.path, err)
}

// Remove deletes a file if it exists.
func Remove(ctx context.Context, path string) error {
	return do(ctx, "delete", path, func(s store) error { return ignoreMissing(s.remove(ctx, path, "")) })
}

// RemoveVersion deletes a file if it has the given version. In a bucket that is one step.
func RemoveVersion(ctx context.Context, path, version string) error {
	return do(ctx, "delete", path, func(s store) error {
		// Not every server honours the condition.
		info, err := s.stat(ctx, path)
		if err == nil && info.Version == version {
			err = s.remove(ctx, path, version)
		}
		return ignoreMissing(err)
	})
}

// RemoveAll deletes a folder and all below it, if it exists.
func RemoveAll(ctx context.Context, dir string) error {
	return do(ctx, "delete", dir, func(s store) error { return s.removeAll(ctx, dir) })
}

// Place gives a finished file its final name, and may be repeated. Local disk
// renames it. A bucket copies it, and fails with fs.ErrExist rather than overwrite.
func Place(ctx context.Context, from, to string) error {
	return do(ctx, "rename", to, func(s store) error { return s.place(ctx, from, to) })
}

func ignoreMissing(err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}
