package stages

import (
	"cmp"
	"context"
	"encoding/json"
	"io"
	"slices"

	"github.com/recordmill/recordmill/internal/columns/stats"
	"github.com/recordmill/recordmill/internal/engine/publish"
	"github.com/recordmill/recordmill/internal/engine/rejects"
	"github.com/recordmill/recordmill/internal/schema"
	"github.com/recordmill/recordmill/internal/storage"
	"github.com/recordmill/recordmill/internal/storage/filenames"
	"github.com/recordmill/recordmill/shards"
)

// Commit adds the statistics, the lists and what was learned to the files that the stages have written, and publishes them together.
func (b *Build) Commit(ctx context.Context, target publish.Target, state *State) (_ *shards.Manifest, err error) {
	spec, base, staged := b.Spec, &target.Base, slices.Concat(state.Shards, state.Files)
	stage := func(name string, write func(io.Writer) error) {
		if err == nil {
			var file publish.Staged
			file, err = b.Output.Stage(ctx, name, 0, write)
			staged = append(staged, file)
		}
	}
	if state.Learned != "" {
		finish, finishErr := b.FinishFor(ctx, state.Learned)
		if finishErr != nil {
			return nil, finishErr
		}
		spec = finish.Spec
		stage(filenames.Learned, func(w io.Writer) error { return writeIndented(w, finish.Learned) })
	}
	if b.Pool != nil && b.Pool.HasFiles() {
		err = cmp.Or(err, b.Load(ctx))
		for key, content := range b.Pool.TokenizerFiles() {
			stage(filenames.Tokenizer(key), func(w io.Writer) error { _, err := w.Write(content); return err })
		}
	}
	if !spec.Output.NoStatistics {
		stage(filenames.Statistics, func(w io.Writer) error {
			return b.writeStatistics(ctx, w, spec.Stored(), target.Extends, state.Statistics)
		})
	}
	for i, added := range [][]rejects.Stored{state.Rejects, state.Dropped} {
		if name := []string{filenames.Rejected, filenames.Dropped}[i]; added != nil {
			stage(name, func(w io.Writer) error { return b.writeList(ctx, w, base, name, added) })
		}
	}
	if err != nil {
		return nil, err
	}
	if state.Files != nil {
		base.Files = slices.DeleteFunc(slices.Clone(base.Files), func(f shards.File) bool { return filenames.IsKeys(f.Name) })
	}
	base.Accounts = base.AllAccounts()
	base.Add(state.Summary.Accounts)
	base.Rejected, base.Accepted = base.Rejected+state.Summary.Rejected, slices.Concat(base.Accepted, state.Summary.Breaches)
	return b.Output.Publish(ctx, *base, spec, staged)
}

func writeIndented(w io.Writer, value any) error {
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", " ")
	return encoder.Encode(value)
}

func (b *Build) writeStatistics(ctx context.Context, w io.Writer, stored *schema.Spec, hasEarlier bool, added stats.Dataset) error {
	var all stats.Dataset
	if hasEarlier {
		if err := storage.ReadJSON(ctx, storage.Join(b.Output.Dir, filenames.Statistics), &all); err != nil {
			return err
		}
	}
	var keys []string
	for _, leaf := range stored.Leaves() {
		keys = append(keys, leaf.Key)
	}
	all.Merge(added)
	all.Finish(keys)
	return writeIndented(w, all)
}

func (b *Build) writeList(ctx context.Context, w io.Writer, base *shards.Manifest, name string, added []rejects.Stored) error {
	if slices.ContainsFunc(base.Files, func(f shards.File) bool { return f.Name == name }) {
		if err := storage.CopyTo(ctx, w, storage.Join(b.Output.Dir, name)); err != nil {
			return err
		}
	}
	return rejects.Write(ctx, w, added)
}
