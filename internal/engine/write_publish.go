package engine

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/recordmill/recordmill/internal/engine/plan"
	"github.com/recordmill/recordmill/internal/engine/publish"
	"github.com/recordmill/recordmill/internal/engine/stages"
	"github.com/recordmill/recordmill/internal/storage"
	"github.com/recordmill/recordmill/internal/storage/parts"
	"github.com/recordmill/recordmill/internal/support/display"
	"github.com/recordmill/recordmill/shards"
)

// Publish takes the results of all tasks and publishes the dataset. It returns nil if that was there already.
func (w *Write) Publish(ctx context.Context, at Checkpoint, results []stages.Message) (*shards.Manifest, error) {
	output, err := claimPatiently(ctx, at.Output.Dir)
	if err != nil {
		return nil, err
	}
	m, err := w.publishClaimed(ctx, output, at, results)
	err = cmp.Or(err, release(ctx, output, true))
	// After any other failure, the next attempt needs the staged shards.
	if err == nil || errors.As(err, new(*shards.Refusal)) {
		err = cmp.Or(err, storage.RemoveAll(ctx, at.Output.Work))
	}
	return m, err
}

// claimPatiently waits out a claim that a dead attempt has left.
func claimPatiently(ctx context.Context, dir string) (*publish.Output, error) {
	for deadline := time.Now().Add(defaultLeaseTerm); ; {
		output, err := publish.Claim(ctx, dir, defaultLeaseTerm)
		if !errors.Is(err, storage.ErrLocked) || time.Now().After(deadline) {
			return output, err
		}
		select {
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-time.After(time.Second):
		}
	}
}

func (w *Write) publishClaimed(ctx context.Context, output *publish.Output, at Checkpoint, results []stages.Message) (*shards.Manifest, error) {
	existing, err := output.Look(ctx)
	switch old := existing.Manifest; {
	case err != nil, old != nil && old.Fingerprint == at.Fingerprint && existing.Damage == "":
		return nil, err
	case old != nil && old.Fingerprint != at.Fingerprint && !w.Overwrite:
		return nil, &shards.Refusal{Message: display.Escape(at.Output.Dir) + ": a different dataset is there; WriteOptions.Overwrite replaces it"}
	}
	if err := existing.CheckChangeable(at.Output.Dir); err != nil {
		return nil, err
	}
	state, b, err := w.finish(ctx, at, results)
	if err != nil {
		return nil, err
	}
	if err := spareFiles(ctx, output, state); err != nil {
		return nil, err
	}
	for _, warning := range state.Warnings {
		w.warn(warning)
	}
	planned := plan.Plan{Target: publish.Target{Base: w.Base}}
	planned.Base.Fingerprint, b.Output = at.Fingerprint, output
	return b.Commit(ctx, planned, state)
}

func (w *Write) finish(ctx context.Context, at Checkpoint, results []stages.Message) (*stages.State, *stages.Build, error) {
	b, err := w.build(at.Output)
	if err != nil {
		return nil, nil, err
	}
	state := new(stages.State)
	if err := storage.ReadJSON(ctx, at.State, state); err != nil {
		return nil, nil, err
	}
	_, err = b.List().Finish(ctx, state, results)
	return state, b, err
}

// spareFiles gives the shards paths that publishing may use up. On local disk it moves files, which would leave a retry without them.
func spareFiles(ctx context.Context, output *publish.Output, state *stages.State) (err error) {
	for i := range state.Shards {
		shard := &state.Shards[i]
		for _, file := range []*parts.File{&shard.File, &shard.Index} {
			if file.Path == "" || storage.IsBucket(file.Path) {
				continue
			}
			if file.Path, err = output.Twin(ctx, publish.StagedAs(shard.Name, *file)); err != nil {
				return err
			}
		}
	}
	return nil
}
