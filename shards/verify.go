package shards

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"runtime"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/recordmill/recordmill/internal/schema"
	"github.com/recordmill/recordmill/internal/sinks/shardfile"
	"github.com/recordmill/recordmill/internal/storage"
	"github.com/recordmill/recordmill/internal/storage/checksum"
	"github.com/recordmill/recordmill/internal/storage/container"
	"github.com/recordmill/recordmill/internal/storage/filenames"
	"github.com/recordmill/recordmill/internal/support/display"
)

// Verify reads all of one version of the dataset in dir, and returns its manifest and its faults. It starts again if a
// build replaces a file before that has been read. The error is for a dataset that cannot be checked at all.
func Verify(ctx context.Context, dir string) (*Manifest, []Fault, error) {
	const mostAttempts = 10
	for range mostAttempts {
		s, err := ReadSnapshot(ctx, dir)
		if err != nil {
			return nil, nil, err
		}
		faults, err := s.verifyFiles(ctx)
		if errors.Is(err, ErrChanged) {
			continue
		} else if err != nil {
			return nil, nil, err
		}
		return s.Manifest, append(s.verifyListing(), faults...), nil
	}
	return nil, nil, fmt.Errorf("%s keeps changing; verify it once its build has ended", display.Escape(dir))
}

// verifyListing checks that the manifest and the spec are sound, and looks for shards that the manifest does not list.
func (s *Snapshot) verifyListing() (faults []Fault) {
	fault := func(name, cause string) {
		faults = append(faults, Fault{Path: storage.Join(s.dir, name), Cause: cause})
	}
	if !s.isSealed {
		fault(filenames.Manifest, "its own checksum does not hold")
	}
	listed := map[string]bool{}
	for _, file := range s.Manifest.AllFiles() {
		listed[file.Name] = true
	}
	for _, name := range slices.Sorted(maps.Keys(s.files)) {
		if !listed[name] && isRecordFile(name) {
			fault(name, "a stray shard, which the manifest does not list")
		}
	}
	if s.specErr != nil {
		fault(filenames.Spec, "it cannot be read, so records are not checked against it")
	}
	return faults
}

// verifyFiles reads each file that the manifest lists.
func (s *Snapshot) verifyFiles(ctx context.Context) ([]Fault, error) {
	var shards []Shard
	for _, split := range s.Manifest.Splits {
		shards = append(shards, split.Shards...)
	}
	threads := runtime.GOMAXPROCS(0)
	checkers := newCheckers(s.spec, max(threads/max(len(shards), 1), 2))
	ofShards := make([][]Fault, len(shards))
	ofOthers := make([][]Fault, len(s.Manifest.Files))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(threads)
	// An append replaces these and keeps the shards, so one that comes after them costs no second attempt.
	for i, file := range s.Manifest.Files {
		group.Go(func() (err error) {
			ofOthers[i], err = s.verifyFile(ctx, Shard{File: file}, nil)
			return err
		})
	}
	for i, shard := range shards {
		group.Go(func() (err error) {
			ofShards[i], err = s.verifyFile(ctx, shard, checkers)
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	return slices.Concat(append(ofShards, ofOthers...)...), nil
}

// verifyFile takes nil checkers for a file that is no shard. Its error says nothing of the dataset's soundness.
func (s *Snapshot) verifyFile(ctx context.Context, want Shard, checkers *checkers) (faults []Fault, _ error) {
	path := storage.Join(s.dir, want.Name)
	var records int64
	got, err := s.sum(ctx, want.Name, func(r io.Reader) {
		if checkers != nil {
			records, faults = checkers.verify(r, s.shardFile(ctx, want.Name))
		}
	})
	fault := func(format string, args ...any) {
		faults = append(faults, Fault{Path: path, Cause: fmt.Sprintf(format, args...)})
	}
	switch {
	case errors.Is(err, ErrChanged):
		return nil, err
	case errors.Is(err, fs.ErrNotExist):
		fault("the file is missing")
	case err != nil:
		fault("%v", err)
	case got.Bytes != want.Bytes:
		fault("it has %s, and the manifest says %s", display.Count(got.Bytes, "byte"), display.Number(want.Bytes))
	case got.CRC32C != want.CRC32C:
		fault("its CRC-32C is %08x, and the manifest says %08x", got.CRC32C, want.CRC32C)
	}
	if err == nil && records != want.Records {
		fault("it has %s, and the manifest says %s", display.Count(records, "record"), display.Number(want.Records))
	}
	return faults, ctx.Err()
}

func (s *Snapshot) shardFile(ctx context.Context, name string) shardfile.File {
	open := func(path string, offset int64) (io.ReadCloser, error) {
		return s.Open(ctx, storage.Base(path), offset, -1)
	}
	return shardfile.File{Path: storage.Join(s.dir, name), Size: s.Size(name), Spec: (*schema.Spec)(s.spec), Open: open}
}

// sum reads all of a file, of which read sees as much as it likes.
func (s *Snapshot) sum(ctx context.Context, name string, read func(io.Reader)) (sum checksum.Sum, _ error) {
	r, err := s.Open(ctx, name, 0, -1)
	if err != nil {
		return sum, err
	}
	read(io.TeeReader(r, &sum))
	_, err = io.Copy(&sum, r)
	return sum, errors.Join(err, r.Close())
}

// isRecordFile reports whether a file's name says that it holds records.
func isRecordFile(name string) bool {
	hasContainer := isShardName(name) || slices.ContainsFunc(container.Names(), func(c string) bool { return strings.Contains(name, "."+c) })
	isLeftOut := strings.HasSuffix(name, filenames.IndexSuffix) || strings.HasPrefix(name, ".")
	return (hasContainer || strings.Contains(name, ".tfrec")) && !isLeftOut
}

// isShardName reports whether a file is named as a build names shards.
func isShardName(name string) bool { return container.OfShard(name) != nil }
