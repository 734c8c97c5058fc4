package upkeep

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"

	"golang.org/x/sync/errgroup"

	"github.com/recordmill/recordmill/internal/engine/publish"
	"github.com/recordmill/recordmill/internal/storage"
	"github.com/recordmill/recordmill/internal/storage/filenames"
	"github.com/recordmill/recordmill/internal/support/display"
	"github.com/recordmill/recordmill/shards"
)

// A version is all the files that a dataset had at one moment, under temporary paths.
type version struct {
	manifest *shards.Manifest
	files    []publish.Staged
	isFrozen bool
}

// takeVersion starts again if a build changes the dataset meanwhile. It then copies only the files that it does not have yet.
func (c Copy) takeVersion(ctx context.Context, dir string, output *publish.Output) (*version, error) {
	const mostAttempts = 50
	twins := map[shards.File]string{}
	for range mostAttempts {
		v, err := c.tryVersion(ctx, dir, output, twins)
		if v != nil || err != nil {
			return v, err
		}
	}
	return nil, fmt.Errorf("%s keeps changing; try again once its build has ended", display.Escape(dir))
}

// tryVersion returns nil if the dataset has changed. Twins has the paths of the copies that are known to be right.
func (c Copy) tryVersion(ctx context.Context, dir string, output *publish.Output, twins map[shards.File]string) (*version, error) {
	before, err := storage.ListByName(ctx, dir)
	if err != nil {
		return nil, err
	}
	s, err := shards.ReadSnapshot(ctx, dir)
	if err != nil {
		return nil, err
	}
	v := &version{manifest: s.Manifest, files: filesOf(dir, s.Manifest), isFrozen: before.Has(filenames.Frozen)}
	failures := c.makeTwins(ctx, output, v.files, twins)
	manifest, manifestErr := storage.ReadFile(ctx, storage.Join(dir, filenames.Manifest))
	after, err := storage.ListByName(ctx, dir)
	if err != nil {
		return nil, err
	}
	hasStood := func(name string) bool { return before[name].Version == after[name].Version }
	isWhole := hasStood(filenames.Manifest) && before.Has(filenames.Manifest)
	for i, file := range v.files {
		isRight := failures[i] == nil && hasStood(file.Name) && before[file.Name].Size == file.Bytes
		switch {
		case isRight && before[file.Name].Version != "":
			twins[file.File] = file.Path
		case twins[file.File] == "" && isWhole:
			damage := fmt.Errorf("%s: %w", display.Escape(storage.Join(dir, file.Name)), publish.ErrNotAsListed)
			return nil, cmp.Or(failures[i], damage)
		}
	}
	if !isWhole || manifestErr != nil {
		return nil, ignoreMissing(manifestErr)
	}
	v.files, err = output.StageAll(ctx, v.files, map[string][]byte{filenames.Manifest: manifest})
	return v, err
}

func ignoreMissing(err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}

func filesOf(dir string, m *shards.Manifest) (files []publish.Staged) {
	for _, split := range m.Splits {
		for _, shard := range split.Shards {
			files = append(files, publish.Staged{Shard: shard, Split: split.Name, Path: storage.Join(dir, shard.Name)})
		}
	}
	for _, file := range m.Files {
		files = append(files, publish.Staged{Shard: shards.Shard{File: file}, Path: storage.Join(dir, file.Name)})
	}
	return files
}

// makeTwins gives each file the path of its copy, and returns the error for each.
func (c Copy) makeTwins(ctx context.Context, output *publish.Output, files []publish.Staged, twins map[shards.File]string) []error {
	failures, bytes := make([]error, len(files)), int64(0)
	for _, file := range files {
		bytes += file.Bytes
	}
	c.OnSize(bytes)
	var copying errgroup.Group
	copying.SetLimit(storage.Concurrency(ctx))
	for i := range files {
		file := &files[i]
		if twin := twins[file.File]; twin != "" {
			file.Path = twin
			continue
		}
		copying.Go(func() error {
			file.Path, failures[i] = output.Twin(ctx, *file)
			return nil
		})
	}
	_ = copying.Wait() // the failures have the errors
	return failures
}
