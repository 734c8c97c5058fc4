// Package publish writes a dataset so that readers see all of it or none. A build
// claims the folder, stages each file out of sight, and publishes them together.
package publish

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/recordmill/recordmill/internal/storage"
	"github.com/recordmill/recordmill/internal/support/display"
	"github.com/recordmill/recordmill/internal/support/periodic"
	"github.com/recordmill/recordmill/shards"
)

// workName is the hidden folder of a build under way: in a bucket inside the
// dataset's folder, and on local disk beside it, after the folder's own name.
const workName = ".recordmill"

// What stands in the work folder.
const (
	lockFile    = "lock"
	leaseDir    = "lease"
	journalFile = "publish.json"
	keptDir     = "kept"
)

// An Output is one build's claim on a dataset's folder. It travels to workers as JSON.
type Output struct {
	Dir, Work string
	// Run tells this build from every other.
	Run   string
	Lease *storage.Lease
	lock  *storage.FileLock
	// These belong to the renewal of the lease in the process that took it.
	stopRenewing func()
	lost         context.Context
}

// NewRun returns a name that no other build has.
func NewRun() string { return strings.ToLower(rand.Text()) }

// Claim takes a folder for one build, and completes any publication that an earlier one began.
// In a bucket the claim is a lease of the given term, which is renewed until Release or Leave.
func Claim(ctx context.Context, dir string, term time.Duration) (o *Output, err error) {
	o = &Output{Run: NewRun()}
	if o.Dir, err = storage.Abs(dir); err != nil {
		return nil, err
	}
	o.Work = storage.Join(o.Dir, workName)
	if !storage.IsBucket(dir) {
		err = o.lockLocal(ctx)
	} else if err = storage.Reach(ctx, o.Dir); err == nil {
		o.Lease, err = storage.TakeLease(ctx, storage.Join(o.Work, leaseDir), o.Run, term)
	}
	if errors.Is(err, storage.ErrLocked) {
		var described *storage.Error
		if errors.As(err, &described) {
			err = described.Err
		}
		return nil, fmt.Errorf("%s: %w", display.Escape(dir), err)
	} else if err != nil {
		return nil, err
	}
	lost, lose := context.WithCancelCause(context.Background())
	o.lost, o.stopRenewing = lost, sync.OnceFunc(o.KeepLease(context.WithoutCancel(ctx), lose))
	if err = o.CompleteSwap(ctx); err == nil {
		err = o.Clean(ctx, true)
	}
	if err != nil {
		_ = o.Release(context.WithoutCancel(ctx)) // the first error says more
		return nil, err
	}
	return o, nil
}

func (o *Output) lockLocal(ctx context.Context) (err error) {
	if resolved, err := filepath.EvalSymlinks(o.Dir); err == nil {
		o.Dir, o.Work = resolved, filepath.Join(resolved, workName)
	}
	if info, err := storage.Stat(ctx, o.Dir); err == nil && !info.IsDir {
		return &shards.Refusal{Message: display.Escape(o.Dir) + " is a file, not a folder"}
	} else if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if storage.Replaceable(o.Dir) {
		o.Work = filepath.Join(filepath.Dir(o.Dir), "."+filepath.Base(o.Dir)+workName)
	}
	o.lock, err = storage.LockFile(ctx, filepath.Join(o.Work, lockFile))
	return err
}

// Temp returns a path that only this build uses.
func (o *Output) Temp(names ...string) string {
	return storage.Join(storage.Join(o.Work, "run-"+o.Run), names...)
}

// Kept returns a path for work that outlives a build that was stopped.
func (o *Output) Kept(names ...string) string {
	return storage.Join(storage.Join(o.Work, keptDir), names...)
}

// Clean deletes temporary files, this build's and any earlier one's. Resumable
// spares the finished ranges. A swap that is half done is always spared.
func (o *Output) Clean(ctx context.Context, resumable bool) error {
	if err := o.checkLease(ctx); err != nil {
		return err
	}
	entries, err := storage.List(ctx, o.Work)
	if err != nil || slices.ContainsFunc(entries, func(entry storage.Info) bool { return storage.Base(entry.Path) == journalFile }) {
		return err
	}
	for _, entry := range entries {
		switch name := storage.Base(entry.Path); {
		case name == lockFile, name == leaseDir, name == keptDir && resumable:
		case entry.IsDir:
			err = storage.RemoveAll(ctx, entry.Path)
		default:
			err = storage.Remove(ctx, entry.Path)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (o *Output) checkLease(ctx context.Context) error {
	if o.Lease == nil {
		return nil
	}
	return o.Lease.Check(ctx)
}

// KeepLease renews a bucket's lease until stop is called, and tells lost if another build has taken it.
func (o *Output) KeepLease(ctx context.Context, lost func(error)) (stop func()) {
	if o.Lease == nil {
		return func() {}
	}
	return periodic.Start(ctx, o.Lease.RenewalInterval(), func(ctx context.Context) {
		// Any other failure has more tries before the term ends.
		if errors.Is(o.Lease.Renew(ctx), storage.ErrLeaseLost) {
			lost(storage.ErrLeaseLost)
		}
	})
}

// OnLost has a claimed output call tell if another build takes its lease, until stop is called.
func (o *Output) OnLost(tell func(error)) (stop func() bool) {
	return context.AfterFunc(o.lost, func() { tell(storage.ErrLeaseLost) })
}

// Leave stops renewing the lease, and leaves all as it is for workers elsewhere.
func (o *Output) Leave() {
	if o.stopRenewing != nil {
		o.stopRenewing()
	}
}

// Release gives up the claim.
func (o *Output) Release(ctx context.Context) error {
	o.Leave()
	if o.Lease != nil {
		return o.Lease.Release(ctx)
	}
	return o.lock.Release(ctx)
}

func (o *Output) worksInside() bool { return storage.Dir(o.Work) == o.Dir }
