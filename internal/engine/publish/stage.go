package publish

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"

	"github.com/recordmill/recordmill/internal/storage"
	"github.com/recordmill/recordmill/internal/storage/parts"
	"github.com/recordmill/recordmill/internal/support/display"
	"github.com/recordmill/recordmill/shards"
)

// A Staged file is complete and synced, under a name unique to the attempt that wrote it.
type Staged struct {
	shards.Shard
	// Split is "" for a file that is no shard.
	Split string
	Path  string
}

// StagedAs gives a file that has been written its name in the dataset.
func StagedAs(name string, file parts.File) Staged {
	return Staged{Shard: shards.Shard{File: shards.File{Name: name, Bytes: file.Bytes, CRC32C: file.CRC32C}}, Path: file.Path}
}

// Stage writes one of the next dataset's files.
func (o *Output) Stage(ctx context.Context, name string, sizeHint int64, write func(io.Writer) error) (Staged, error) {
	file, err := parts.NewFolder(ctx, o.Temp("files")).Write(sizeHint, write)
	return StagedAs(name, file), err
}

// Twin returns the temporary path of a file with the same content as another, which publishing may use up.
// That is a hard link or a copy within a bucket, where that can be.
func (o *Output) Twin(ctx context.Context, file Staged) (string, error) {
	path, err := o.Temp("twins", NewRun()), errors.ErrUnsupported
	switch {
	case storage.IsBucket(path) && storage.InOneBucket(path, file.Path):
		err = storage.Place(ctx, file.Path, path)
	case !storage.IsBucket(path) && !storage.IsBucket(file.Path):
		if err = os.MkdirAll(storage.Dir(path), 0o777); err == nil {
			err = storage.Link(ctx, file.Path, path)
		}
	}
	if !errors.Is(err, errors.ErrUnsupported) {
		storage.CountRead(ctx, file.Bytes)
		return path, err
	}
	copied, err := o.Stage(ctx, file.Name, file.Bytes, func(w io.Writer) error { return storage.CopyTo(ctx, w, file.Path) })
	if err == nil && copied.File != file.File {
		err = fmt.Errorf("%s: %w", display.Escape(file.Path), ErrNotAsListed)
	}
	return copied.Path, err
}

// ErrNotAsListed is the error for a file that differs from its entry in the manifest.
var ErrNotAsListed = errors.New("the file is not as the manifest says")

// StageAll writes files that are given by name, and adds them to others.
func (o *Output) StageAll(ctx context.Context, staged []Staged, files map[string][]byte) ([]Staged, error) {
	for _, name := range slices.Sorted(maps.Keys(files)) {
		file, err := o.Stage(ctx, name, int64(len(files[name])), func(w io.Writer) error {
			_, err := w.Write(files[name])
			return err
		})
		if err != nil {
			return nil, err
		}
		staged = append(staged, file)
	}
	return staged, nil
}
