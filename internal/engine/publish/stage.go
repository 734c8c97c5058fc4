package publish

import (
	"context"
	"io"
	"maps"
	"slices"

	"github.com/recordmill/recordmill/internal/storage/parts"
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
