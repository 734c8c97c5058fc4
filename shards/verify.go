package shards

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"runtime"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/recordmill/recordmill/internal/storage"
	"github.com/recordmill/recordmill/internal/storage/checksum"
	"github.com/recordmill/recordmill/internal/storage/container"
	"github.com/recordmill/recordmill/internal/storage/filenames"
	"github.com/recordmill/recordmill/internal/support/display"
)

// Verify reads all of the dataset in dir and returns its faults. The error is for a dataset that cannot be checked at all.
func Verify(ctx context.Context, dir string) (*Manifest, []Fault, error) {
	m, err := ReadManifest(ctx, dir)
	if err != nil {
		return nil, nil, err
	}
	faults, err := m.verifyListing(ctx, dir)
	if err != nil {
		return nil, nil, err
	}
	spec, err := ReadSpec(ctx, dir)
	if err != nil {
		faults = append(faults, Fault{Path: storage.Join(dir, filenames.Spec), Cause: "it cannot be read, so records are not checked against it"})
	}
	records := map[string]int64{}
	for _, split := range m.Splits {
		for _, shard := range split.Shards {
			records[shard.Name] = shard.Records
		}
	}
	files := m.AllFiles()
	found := make([][]Fault, len(files))
	checkers := newCheckers(spec, max(runtime.GOMAXPROCS(0)/max(len(records), 1), 2))
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i, file := range files {
		group.Go(func() error {
			count, isShard := records[file.Name]
			found[i] = verifyListed(ctx, storage.Join(dir, file.Name), Shard{file, count}, isShard, checkers)
			return ctx.Err()
		})
	}
	if err := group.Wait(); err != nil {
		return nil, nil, err
	}
	return m, append(faults, slices.Concat(found...)...), nil
}

// verifyListing checks the manifest against itself, and looks for shards that it does not list.
func (m *Manifest) verifyListing(ctx context.Context, dir string) (faults []Fault, err error) {
	path := storage.Join(dir, filenames.Manifest)
	stored, err := storage.ReadFile(ctx, path)
	if err != nil {
		return nil, err
	}
	if !checksum.IsSealed(stored) {
		faults = append(faults, Fault{Path: path, Cause: "its own checksum does not hold"})
	}
	listed := map[string]bool{}
	for _, file := range m.AllFiles() {
		listed[file.Name] = true
	}
	entries, err := storage.List(ctx, dir)
	for _, entry := range entries {
		if name := storage.Base(entry.Path); !listed[name] && isRecordFile(name) {
			faults = append(faults, Fault{Path: entry.Path, Cause: "a stray shard, which the manifest does not list"})
		}
	}
	return faults, err
}

func verifyListed(ctx context.Context, path string, want Shard, isShard bool, checkers *checkers) (faults []Fault) {
	var records int64
	got, err := checksum.OfFile(ctx, path, func(r io.Reader) {
		if isShard {
			records, faults = checkers.verify(r, path)
		}
	})
	fault := func(format string, args ...any) {
		faults = append(faults, Fault{Path: path, Cause: fmt.Sprintf(format, args...)})
	}
	switch {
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
	return faults
}

// isRecordFile reports whether a file's name says that it holds records.
func isRecordFile(name string) bool {
	isShard := slices.ContainsFunc(container.Names(), func(c string) bool { return strings.Contains(name, "."+c) })
	return (isShard || strings.Contains(name, ".tfrec")) && !strings.HasSuffix(name, filenames.IndexSuffix) && !strings.HasPrefix(name, ".")
}
