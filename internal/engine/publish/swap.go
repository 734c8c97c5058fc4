package publish

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"slices"

	"github.com/recordmill/recordmill/internal/storage"
	"github.com/recordmill/recordmill/internal/storage/filenames"
	"github.com/recordmill/recordmill/shards"
)

// A swap is the change from what a folder holds to the next dataset.
type swap struct {
	// Remove and Keep name the old files.
	Remove, Keep []string
	Add          []Staged
	// Versions has those of the old files in a bucket. No other version is deleted, so an attempt that comes late does no harm.
	Versions map[string]string
}

// withoutUnchanged leaves out the staged files that a sound dataset has already. An ETag would not tell the new one from the old.
func withoutUnchanged(staged []Staged, old Existing) []Staged {
	if old.Manifest == nil || old.Damage != "" {
		return staged
	}
	has := map[shards.File]bool{}
	for _, file := range old.Manifest.AllFiles() {
		has[file] = file.Name != filenames.Info
	}
	return slices.DeleteFunc(staged, func(file Staged) bool { return has[file.File] })
}

func newSwap(m *shards.Manifest, staged []Staged, old []string) *swap {
	s, stays := &swap{Add: staged}, map[string]bool{}
	for _, file := range m.AllFiles() {
		stays[file.Name] = true
	}
	for _, file := range staged {
		stays[file.Name] = false
	}
	for _, name := range old {
		if stays[name] {
			s.Keep = append(s.Keep, name)
		} else {
			s.Remove = append(s.Remove, name)
		}
	}
	return s
}

// holdsWorkingFolder reports whether swapping a folder would leave the user's shell in a deleted one.
func holdsWorkingFolder(dir string) bool {
	here, hereErr := os.Stat(".")
	there, thereErr := os.Stat(dir)
	return hereErr == nil && thereErr == nil && os.SameFile(here, there)
}

// swapFolder gathers the dataset in a folder of its own, and puts that in place in one step.
func (o *Output) swapFolder(ctx context.Context, s *swap) error {
	next := o.Temp("next")
	for i, file := range s.Add {
		path := storage.Join(next, file.Name)
		if err := storage.Place(ctx, file.Path, path); err != nil {
			return err
		}
		s.Add[i].Path = path
	}
	for _, name := range s.Keep {
		if err := storage.Link(ctx, storage.Join(o.Dir, name), storage.Join(next, name)); err != nil {
			return err
		}
	}
	if err := storage.SyncDir(ctx, next); err != nil {
		return err
	}
	old, err := os.Stat(o.Dir)
	if errors.Is(err, fs.ErrNotExist) {
		err = storage.Rename(ctx, next, o.Dir)
	} else if err == nil {
		if err = os.Chmod(next, old.Mode()); err == nil {
			err = storage.Exchange(ctx, next, o.Dir)
		}
	}
	if err != nil {
		return err
	}
	return storage.SyncDir(context.WithoutCancel(ctx), storage.Dir(o.Dir))
}
