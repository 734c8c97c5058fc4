package shards

import (
	"context"
	"fmt"
	"io"
	"io/fs"
	"time"

	"github.com/recordmill/recordmill/internal/storage"
	"github.com/recordmill/recordmill/internal/storage/checksum"
	"github.com/recordmill/recordmill/internal/storage/filenames"
	"github.com/recordmill/recordmill/internal/support/display"
	"github.com/recordmill/recordmill/specs"
)

// ErrChanged is matched by the error for a file that a build has replaced or removed since its [Snapshot] was taken.
var ErrChanged = storage.ErrChanged

// A Snapshot is one version of a dataset. Its shards can still be read after an append, but not after an overwrite.
type Snapshot struct {
	Manifest *Manifest

	dir   string
	files storage.Listing
	// isSealed says that the manifest's own checksum holds.
	isSealed bool
	spec     *specs.Spec
	specErr  error
}

// ReadSnapshot reads the manifest and the spec of the dataset in dir, and notes which version each file has beside them.
func ReadSnapshot(ctx context.Context, dir string) (*Snapshot, error) {
	for {
		if err := awaitManifest(ctx, dir); err != nil {
			return nil, err
		}
		s := &Snapshot{dir: dir}
		files, err := storage.ListSettled(ctx, dir, func(files storage.Listing) error { return s.read(ctx, files) })
		if err != nil {
			return nil, err
		}
		if files.Has(filenames.Manifest) {
			return s, nil
		}
	}
}

func (s *Snapshot) read(ctx context.Context, files storage.Listing) error {
	s.files = files
	if !files.Has(filenames.Manifest) {
		return nil
	}
	data, err := storage.ReadFile(ctx, storage.Join(s.dir, filenames.Manifest))
	if err != nil {
		return err
	}
	if s.Manifest, err = parseManifest(s.dir, data); err != nil {
		return err
	}
	s.isSealed = checksum.IsSealed(data)
	s.spec, s.specErr = ReadSpec(ctx, s.dir)
	return nil
}

// awaitManifest returns ErrNoDataset unless dir has a manifest, or soon gets one. Where a build cannot exchange a
// folder, as in a bucket, it removes the manifest first and writes it last.
func awaitManifest(ctx context.Context, dir string) error {
	const pause, longestCalm, longestWait = 50 * time.Millisecond, time.Second, 30 * time.Second
	start := time.Now()
	lastChange := start
	var before storage.Listing
	for time.Since(lastChange) < longestCalm && time.Since(start) < longestWait {
		files, err := storage.ListByName(ctx, dir)
		if err != nil || files.Has(filenames.Manifest) {
			return err
		}
		if !mayBePublishing(files) {
			break
		}
		if !files.Equal(before) {
			before, lastChange = files, time.Now()
		}
		time.Sleep(pause)
	}
	return fmt.Errorf("%s: %w", display.Escape(dir), ErrNoDataset)
}

// mayBePublishing reports whether a folder without a manifest has what a build leaves there while it publishes.
func mayBePublishing(files storage.Listing) bool {
	if files.Has(filenames.Info) {
		return files.Has(filenames.Spec) // TFDS's own datasets have none
	}
	for name := range files {
		if isShardName(name) {
			return true
		}
	}
	return false
}

// Spec returns the features that the dataset was built with.
func (s *Snapshot) Spec() (*specs.Spec, error) { return s.spec, s.specErr }

// Size returns the bytes of one of the dataset's files as it is stored, or 0 for a missing one.
func (s *Snapshot) Size(name string) int64 { return s.files[name].Size }

// Open reads length bytes of one of the dataset's files from an offset, or to its end if length is negative.
// Open, Read or Close fails with [ErrChanged] if the file is no longer that of the snapshot.
func (s *Snapshot) Open(ctx context.Context, name string, offset, length int64) (io.ReadCloser, error) {
	path := storage.Join(s.dir, name)
	info, found := s.files[name]
	if !found {
		return nil, &storage.Error{Op: "open", Path: path, Err: fs.ErrNotExist}
	}
	if info.IsPipe {
		info.Version = "" // a broken link is missing, and has not changed
	}
	return storage.Open(ctx, path, info.Version, offset, length)
}
