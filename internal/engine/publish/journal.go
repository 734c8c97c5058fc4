package publish

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"maps"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/recordmill/recordmill/internal/storage"
	"github.com/recordmill/recordmill/internal/storage/checksum"
	"github.com/recordmill/recordmill/internal/storage/filenames"
)

// swapFiles changes a folder file by file, after writing down how, so that the next build can complete it.
func (o *Output) swapFiles(ctx context.Context, s *swap) error {
	if err := o.checkLease(ctx); err != nil {
		return err
	}
	var folders []string
	for _, file := range s.Add {
		folders = append(folders, storage.Dir(file.Path))
	}
	slices.Sort(folders)
	for _, folder := range slices.Compact(folders) {
		if err := storage.SyncDir(ctx, folder); err != nil {
			return err
		}
	}
	if err := storage.WriteJSON(ctx, storage.Join(o.Work, journalFile), storage.Replace, s); err != nil {
		return err
	}
	ctx = context.WithoutCancel(ctx)
	if err := storage.SyncDir(ctx, o.Work); err != nil {
		return err
	}
	return o.replay(ctx, s)
}

// CompleteSwap finishes a publication that was cut short, if there is one.
func (o *Output) CompleteSwap(ctx context.Context) error {
	var s swap
	err := storage.ReadJSON(ctx, storage.Join(o.Work, journalFile), &s)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	for i := 0; i < len(s.Add) && storage.IsBucket(o.Dir); i++ {
		// A true journal's files are never cleared away. This one came from a build that had lost its lease.
		if _, err := storage.Stat(ctx, s.Add[i].Path); errors.Is(err, fs.ErrNotExist) {
			return storage.Remove(ctx, storage.Join(o.Work, journalFile))
		} else if err != nil {
			return err
		}
	}
	return o.replay(ctx, &s)
}

// replay may start from any state that an earlier attempt left. The two files that
// make a folder look whole go first and come last.
func (o *Output) replay(ctx context.Context, s *swap) error {
	stale := map[string]bool{}
	for _, name := range s.Remove {
		stale[name] = true
	}
	for _, file := range s.Add {
		// A bucket copies, and can do so again. On local disk a file that has moved is the only one.
		var err error
		if !storage.IsBucket(o.Dir) {
			_, err = storage.Stat(ctx, file.Path)
		}
		stale[file.Name] = err == nil
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	const others, info, manifest = 0, 1, 2
	var remove, place [3][]func() error
	phase := map[string]int{filenames.Info: info, filenames.Manifest: manifest}
	for _, name := range slices.Sorted(maps.Keys(stale)) {
		if stale[name] {
			remove[phase[name]] = append(remove[phase[name]], func() error { return s.remove(ctx, o.Dir, name) })
		}
	}
	for _, file := range s.Add {
		place[phase[file.Name]] = append(place[phase[file.Name]], func() error { return o.place(ctx, file) })
	}
	for _, steps := range [][]func() error{remove[manifest], remove[info], remove[others], place[others], place[info], place[manifest]} {
		if err := o.checkLease(ctx); err != nil {
			return err
		}
		var group errgroup.Group
		group.SetLimit(storage.Concurrency(ctx))
		for _, step := range steps {
			group.Go(step)
		}
		if err := group.Wait(); err != nil {
			// A successor clears this build's files away, and the user should hear of that, not of a missing file.
			if lost := o.checkLease(ctx); errors.Is(lost, storage.ErrLeaseLost) {
				return lost
			}
			return err
		}
		if err := storage.SyncDir(ctx, o.Dir); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return storage.Remove(ctx, storage.Join(o.Work, journalFile))
}

func (s *swap) remove(ctx context.Context, dir, name string) error {
	if s.Versions == nil {
		return storage.Remove(ctx, storage.Join(dir, name))
	} else if version, isOld := s.Versions[name]; isOld {
		return storage.RemoveVersion(ctx, storage.Join(dir, name), version)
	}
	return nil
}

func (o *Output) place(ctx context.Context, file Staged) error {
	path := storage.Join(o.Dir, file.Name)
	err := storage.Place(ctx, file.Path, path)
	if !errors.Is(err, fs.ErrExist) && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	// A request that was retried finds its own first attempt. Another attempt may have placed the file, and cleared up.
	if sum, readErr := checksum.OfFile(ctx, path, nil); readErr != nil || sum.CRC32C != file.CRC32C || sum.Bytes != file.Bytes {
		return cmp.Or(readErr, err)
	}
	return nil
}
