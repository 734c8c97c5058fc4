package storage

import (
	"context"
	"crypto/rand"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"
)

type local struct{}

func localInfo(path string, info fs.FileInfo) Info {
	return Info{
		Path: path, Size: info.Size(), Modified: info.ModTime(), IsDir: info.IsDir(), Stamp: localStamp(info),
		IsPipe:  !info.IsDir() && !info.Mode().IsRegular(),
		Version: strconv.FormatInt(info.ModTime().UnixNano(), 10) + "-" + strconv.FormatInt(info.Size(), 10),
	}
}

// HasMadeUpTime reports whether a local version has a time that archives and stores of packages give to all their files, such as 1970 or 1980.
func HasMadeUpTime(version string) bool {
	digits, _, _ := strings.Cut(version, "-")
	nanoseconds, err := strconv.ParseInt(digits, 10, 64)
	return err != nil || time.Unix(0, nanoseconds).Year() < 1990
}

func (local) stat(_ context.Context, path string) (Info, error) {
	info, err := os.Stat(path)
	if err != nil {
		return Info{}, err
	}
	return localInfo(path, info), nil
}

func (local) list(ctx context.Context, dir, _ string, deep bool, visit func(Info) error) error {
	info, err := os.Stat(dir)
	if err != nil {
		return ignoreMissing(err)
	}
	return walk(ctx, dir, deep, []fs.FileInfo{info}, visit)
}

// walk follows symbolic links, but not back into a folder that it is inside.
func walk(ctx context.Context, dir string, deep bool, inside []fs.FileInfo, visit func(Info) error) error {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return ignoreMissing(err)
	}
	for _, entry := range entries {
		path := filepath.Join(dir, entry.Name())
		info, err := os.Stat(path)
		if errors.Is(err, fs.ErrNotExist) && entry.Type() == fs.ModeSymlink {
			// A broken link is listed, so that reading it is an error and not a silent gap.
			info, err = os.Lstat(path)
		}
		if errors.Is(err, fs.ErrNotExist) {
			continue
		}
		if err = errors.Join(err, ctx.Err()); err == nil {
			err = visit(localInfo(path, info))
		}
		if err == nil && deep && info.IsDir() && !slices.ContainsFunc(inside, func(above fs.FileInfo) bool { return os.SameFile(above, info) }) {
			err = walk(ctx, path, deep, append(inside, info), visit)
		}
		if err != nil && !errors.Is(err, fs.SkipDir) {
			return err
		}
	}
	return nil
}

// errVanished is the error for a file that was listed and is now gone.
type errVanished struct{}

func (errVanished) Error() string   { return "the file has been removed since it was listed" }
func (errVanished) Unwrap() []error { return []error{ErrChanged, fs.ErrNotExist} }

type localReader struct {
	io.Reader
	file    *os.File
	version string
}

func (local) open(_ context.Context, path, version string, offset, length int64) (io.ReadCloser, error) {
	file, err := os.Open(path)
	if errors.Is(err, fs.ErrNotExist) && version != "" {
		return nil, errVanished{}
	} else if err != nil {
		return nil, err
	}
	r := &localReader{Reader: file, file: file, version: version}
	if offset > 0 {
		_, err = file.Seek(offset, io.SeekStart)
	}
	if err = errors.Join(err, r.unchanged()); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	if length >= 0 {
		r.Reader = io.LimitReader(file, length)
	}
	return r, nil
}

func (r *localReader) unchanged() error {
	if r.version == "" {
		return nil
	}
	info, err := r.file.Stat()
	if err == nil && localInfo("", info).Version != r.version {
		return ErrChanged
	}
	return err
}

func (r *localReader) Close() error { return errors.Join(r.unchanged(), r.file.Close()) }

type localWriter struct {
	ctx   context.Context
	file  *os.File
	final string
	mode  Mode
	done  bool
}

func (local) create(ctx context.Context, path string, mode Mode, _ int64) (Writer, error) {
	name := path
	if mode == Replace {
		name += ".tmp-" + rand.Text()[:8]
	}
	const flags = os.O_WRONLY | os.O_CREATE | os.O_EXCL
	file, err := os.OpenFile(name, flags, 0o666)
	if errors.Is(err, fs.ErrNotExist) {
		if err = os.MkdirAll(filepath.Dir(name), 0o777); err == nil {
			file, err = os.OpenFile(name, flags, 0o666)
		}
	}
	return &localWriter{ctx: ctx, file: file, final: path, mode: mode}, err
}

func (w *localWriter) Write(p []byte) (int, error) { return w.file.Write(p) }

func (w *localWriter) Commit() error {
	if w.mode != Scratch {
		if err := syncFile(w.ctx, w.file); err != nil {
			return err
		}
	}
	if err := w.file.Close(); err != nil {
		return err
	}
	if w.mode == Replace {
		if err := Rename(w.ctx, w.file.Name(), w.final); err != nil {
			return err
		}
	}
	w.done = true
	return nil
}

func (w *localWriter) Abort() {
	if w.done {
		return
	}
	w.done = true
	// What is left behind goes with its folder later.
	_ = w.file.Close()
	_ = Remove(context.WithoutCancel(w.ctx), w.file.Name())
}

// syncFile gives up waiting when the context ends: a sync can take many seconds.
func syncFile(ctx context.Context, file *os.File) error {
	if err := intercept(ctx, "sync", file.Name()); err != nil {
		return err
	}
	synced := make(chan error, 1)
	go func() { synced <- file.Sync() }()
	select {
	case err := <-synced:
		return err
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (local) remove(_ context.Context, path, _ string) error { return os.Remove(path) }

// removeAll first deletes files side by side, since freeing a large file's pages keeps a core busy.
func (local) removeAll(_ context.Context, dir string) error {
	var group errgroup.Group
	group.SetLimit(8)
	_ = filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			group.Go(func() error { return os.Remove(path) })
		}
		return nil
	})
	_ = group.Wait() // RemoveAll meets and reports whatever failed.
	return os.RemoveAll(dir)
}

func (local) place(_ context.Context, from, to string) error {
	if err := os.MkdirAll(filepath.Dir(to), 0o777); err != nil {
		return err
	}
	err := os.Rename(from, to)
	if errors.Is(err, fs.ErrNotExist) {
		_, err = os.Stat(to)
	}
	return err
}
