package publish

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"time"

	"github.com/recordmill/recordmill/internal/storage"
	"github.com/recordmill/recordmill/internal/storage/checksum"
	"github.com/recordmill/recordmill/internal/storage/filenames"
	"github.com/recordmill/recordmill/internal/support/display"
	"github.com/recordmill/recordmill/shards"
)

// Existing is what stands in an output folder.
type Existing struct {
	// Manifest is nil where there is no dataset.
	Manifest *shards.Manifest
	// Foreign names a file that Recordmill did not write, if there is one.
	Foreign string
	// Damage says how the dataset is not whole, if it is not.
	Damage string
	// IsFrozen says that the dataset is a snapshot.
	IsFrozen bool
	names    []string
	versions map[string]string
}

// Look finds what is in the folder. It checks every file's size, and the checksum of any that is newer than the manifest.
func (o *Output) Look(ctx context.Context) (e Existing, err error) {
	entries, err := storage.List(ctx, o.Dir)
	if err != nil {
		return e, err
	}
	found := map[string]storage.Info{}
	e.versions = map[string]string{}
	for _, entry := range entries {
		if name := storage.Base(entry.Path); !o.worksInside() || name != workName && name != "lost+found" {
			found[name], e.names, e.versions[name] = entry, append(e.names, name), entry.Version
		}
	}
	_, e.IsFrozen = found[filenames.Frozen]
	delete(found, filenames.Frozen)
	if manifest, ok := found[filenames.Manifest]; ok {
		if e.Manifest, err = shards.ReadManifest(ctx, o.Dir); err != nil {
			return e, err
		}
		delete(found, filenames.Manifest)
		for _, file := range e.Manifest.AllFiles() {
			if e.Damage == "" {
				if e.Damage, err = damageOf(ctx, file, found[file.Name], manifest.Modified); err != nil {
					return e, err
				}
			}
			if !found[file.Name].IsDir {
				delete(found, file.Name)
			}
		}
	}
	if i := slices.IndexFunc(e.names, func(name string) bool { return found[name].Path != "" }); i >= 0 {
		e.Foreign = e.names[i]
	}
	return e, nil
}

// lookSettled is Look in a bucket where another attempt of the same commit may be at work. It
// helps that one to its end, and returns a look whose manifest was read between two equal listings.
func (o *Output) lookSettled(ctx context.Context) (e Existing, err error) {
	const mostLooks = 6
	isFailure := func(err error) bool {
		return err != nil && !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, shards.ErrNoDataset) && !errors.Is(err, storage.ErrChanged)
	}
	e, err = o.Look(ctx)
	for looks := 1; looks < mostLooks && storage.IsBucket(o.Dir) && !isFailure(err); looks++ {
		if err := o.CompleteSwap(ctx); err != nil {
			return e, err
		}
		next, nextErr := o.Look(ctx)
		if maps.Equal(next.versions, e.versions) && (nextErr == nil) == (err == nil) {
			break
		}
		e, err = next, nextErr
	}
	return e, err
}

// CheckReplaceable refuses a folder that holds files of others.
func (e Existing) CheckReplaceable(dir string) error {
	if e.Foreign == "" {
		return nil
	}
	return &shards.Refusal{Message: fmt.Sprintf("%s holds %s, which is no part of a Recordmill dataset; move it, or choose another --output",
		display.Escape(dir), display.Quote(e.Foreign))}
}

// CheckChangeable also refuses a snapshot.
func (e Existing) CheckChangeable(dir string) error {
	if e.IsFrozen {
		return &shards.Refusal{Message: fmt.Sprintf("%s is a snapshot, which nothing changes; to make it a dataset like any other, remove its file %s",
			display.Escape(dir), filenames.Frozen)}
	}
	return e.CheckReplaceable(dir)
}

func damageOf(ctx context.Context, want shards.File, got storage.Info, published time.Time) (string, error) {
	switch {
	case got.Path == "":
		return want.Name + " is missing", nil
	case got.Size != want.Bytes:
		return want.Name + " has the wrong size", nil
	case !got.Modified.After(published), got.CRC32C != 0 && got.CRC32C == want.CRC32C:
		return "", nil
	}
	sum, err := checksum.OfFile(ctx, got.Path, nil)
	if err == nil && sum.CRC32C != want.CRC32C {
		return want.Name + " has the wrong checksum", nil
	}
	return "", err
}
