// Package upkeep changes and copies a stored dataset without its spec or its input. It runs in one process.
package upkeep

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"runtime"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/recordmill/recordmill/internal/engine/publish"
	"github.com/recordmill/recordmill/internal/engine/revision"
	"github.com/recordmill/recordmill/internal/engine/rewrite"
	"github.com/recordmill/recordmill/internal/engine/settings"
	"github.com/recordmill/recordmill/internal/schema"
	"github.com/recordmill/recordmill/internal/sinks"
	"github.com/recordmill/recordmill/internal/sinks/sink"
	"github.com/recordmill/recordmill/internal/storage"
	"github.com/recordmill/recordmill/internal/support/display"
	"github.com/recordmill/recordmill/shards"
)

// Options are those that all its commands have.
type Options struct {
	// DryRun only says what would be done.
	DryRun bool
	// Wait is how long to wait for a build that has the dataset.
	Wait time.Duration
	// OnSize is told how many bytes are to be read, once that is known.
	OnSize func(bytes int64)
	Warn   func(string)
}

// A Result says what a command has done, or would do.
type Result struct {
	// Manifest is the dataset as it now stands.
	Manifest *shards.Manifest
	// Change is the entry in the history, if there is a new one.
	Change *shards.Change
	// OldShards counts those that were written anew or removed, and NewShards those that took their place.
	OldShards, NewShards int
}

const leaseTerm = 2 * time.Minute

// claim waits for its turn, since a watch holds the output only during each round.
func (o Options) claim(ctx context.Context, dir string) (*publish.Output, error) {
	pause := 10 * time.Millisecond
	if storage.IsBucket(dir) {
		pause = 500 * time.Millisecond
	}
	for deadline := time.Now().Add(o.Wait); ; {
		output, err := publish.Claim(ctx, dir, leaseTerm)
		if !errors.Is(err, storage.ErrLocked) || time.Now().After(deadline) {
			return output, err
		}
		select {
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-time.After(pause):
		}
	}
}

// holding calls work with the claimed folder. The work of a stopped build stays if it is spared, and if work fails.
func (o Options) holding(ctx context.Context, dir string, spares bool, work func(context.Context, *publish.Output, publish.Existing) error) error {
	output, err := o.claim(ctx, dir)
	if err != nil {
		return err
	}
	running, abort := context.WithCancelCause(ctx)
	defer abort(nil)
	defer output.OnLost(abort)()
	existing, err := output.Look(running)
	if err == nil {
		err = work(running, output, existing)
	}
	if err != nil && running.Err() != nil {
		err = context.Cause(running)
	}
	ctx = context.WithoutCancel(ctx)
	return cmp.Or(err, output.Clean(ctx, spares || o.DryRun || err != nil), output.Release(ctx))
}

// An edit is a change to the shards of a dataset that has been claimed.
type edit struct {
	Options
	*revision.Draft
	old     *shards.Manifest
	spec    *schema.Spec
	sink    sink.Sink
	dataset rewrite.Dataset
}

// editing calls work with a draft of the dataset in dir.
func (o Options) editing(ctx context.Context, dir string, spares bool, work func(context.Context, *edit) error) error {
	// A claim would make the folders on the way to a mistyped path.
	if _, err := storage.Stat(ctx, dir); errors.Is(err, fs.ErrNotExist) && !storage.IsBucket(dir) {
		return noDataset(dir)
	}
	return o.holding(ctx, dir, spares, func(ctx context.Context, output *publish.Output, existing publish.Existing) error {
		switch {
		case existing.Manifest == nil:
			return noDataset(dir)
		case existing.Damage != "":
			return fmt.Errorf("%s: the dataset is damaged: %s", display.Escape(dir), display.Escape(existing.Damage))
		}
		if err := existing.CheckChangeable(dir); err != nil {
			return err
		}
		e, err := o.newEdit(ctx, output, existing.Manifest)
		if err != nil {
			return err
		}
		return work(ctx, e)
	})
}

func noDataset(dir string) error {
	return fmt.Errorf("%s: %w", display.Escape(dir), shards.ErrNoDataset)
}

func (o Options) newEdit(ctx context.Context, output *publish.Output, m *shards.Manifest) (*edit, error) {
	stored, err := shards.ReadSpec(ctx, output.Dir)
	if err != nil {
		return nil, err
	}
	e := &edit{Options: o, old: m, spec: (*schema.Spec)(stored)}
	e.sink = sinks.New(sink.Config{Spec: settings.OutputOf(m), Threads: runtime.GOMAXPROCS(0)})
	if e.dataset, err = rewrite.Describe(ctx, output.Dir, m); err != nil {
		return nil, err
	}
	e.Draft, err = revision.Open(ctx, output, e.sink, *m)
	return e, err
}

// run does some tasks on all cores.
func (e *edit) run(ctx context.Context, tasks []rewrite.Task) ([]rewrite.Result, error) {
	cores := min(runtime.GOMAXPROCS(0), storage.Concurrency(ctx))
	results := make([]rewrite.Result, len(tasks))
	running, ctx := errgroup.WithContext(ctx)
	running.SetLimit(cores)
	for i, task := range tasks {
		running.Go(func() (err error) {
			// The last tasks take the cores that the others leave.
			results[i], err = task.Do(ctx, e.Folder, e.sink, max(cores/(len(tasks)-i), 1))
			return err
		})
	}
	return results, running.Wait()
}

func (e *edit) publish(ctx context.Context, change *shards.Change) (*shards.Manifest, error) {
	change.Time = revision.Now()
	if err := e.Record(ctx, change, false); err != nil {
		return nil, err
	}
	// One that does not grow stays up to date, so that running its build again undoes nothing.
	if e.Manifest.Appendable {
		e.Manifest.Fingerprint = settings.Hash(e.Manifest.Fingerprint, change.Command, change.Where)
	}
	return e.Publish(ctx, func(m *shards.Manifest) (map[string][]byte, error) { return e.sink.Relist(ctx, e.dataset.Dir, m) })
}

func (o Options) announce(tasks []rewrite.Task) {
	bytes := int64(0)
	for _, task := range tasks {
		for _, shard := range task.Shards {
			bytes += shard.Bytes
		}
	}
	o.OnSize(bytes)
}
