package stages

import (
	"context"
	"encoding/json"
	"io"
	"slices"

	"github.com/recordmill/recordmill/internal/columns/stats"
	"github.com/recordmill/recordmill/internal/engine/plan"
	"github.com/recordmill/recordmill/internal/engine/publish"
	"github.com/recordmill/recordmill/internal/engine/rejects"
	"github.com/recordmill/recordmill/internal/schema"
	"github.com/recordmill/recordmill/internal/storage"
	"github.com/recordmill/recordmill/internal/storage/filenames"
	"github.com/recordmill/recordmill/shards"
)

// Commit adds the statistics, the lists and the steps' own files to those that the stages have written, and publishes them together.
func (b *Build) Commit(ctx context.Context, planned plan.Plan, state *State) (*shards.Manifest, error) {
	staged, err := stagedIn(state)
	if err != nil {
		return nil, err
	}
	notes := NotesOf(b.Output, state.Notes)
	stored, err := b.Program.LearnedSpec(ctx, notes)
	if err != nil {
		return nil, err
	}
	files, err := b.smallFiles(ctx, planned, state, stored)
	if err != nil {
		return nil, err
	}
	if staged, err = b.Output.StageAll(ctx, staged, files); err != nil {
		return nil, err
	}
	for name, added := range map[string][]rejects.Stored{filenames.Rejected: state.Bad, filenames.Dropped: state.Dropped} {
		if added == nil {
			continue
		}
		list, err := b.Output.Stage(ctx, name, 0, func(w io.Writer) error { return b.writeList(ctx, w, &planned.Base, name, added) })
		if err != nil {
			return nil, err
		}
		staged = append(staged, list)
	}
	metadata := func(m *shards.Manifest) (map[string][]byte, error) { return b.Sink.Metadata(m, stored) }
	return b.Output.Publish(ctx, manifestWith(planned.Target, state), staged, metadata)
}

// stagedIn returns the files that tasks have written, and makes sure that the shards together hold every record.
func stagedIn(state *State) (staged []publish.Staged, _ error) {
	records := int64(0)
	for _, shard := range state.Shards {
		file := publish.StagedAs(shard.Name, shard.File)
		file.Split, file.Records = shard.Split, shard.Records
		staged, records = append(staged, file), records+shard.Records
	}
	if records != state.Summary.Records {
		return nil, ErrIncomplete
	}
	for name, file := range state.Files {
		staged = append(staged, publish.StagedAs(name, file))
	}
	return staged, nil
}

// manifestWith returns the target's, with the build's counts.
func manifestWith(target publish.Target, state *State) shards.Manifest {
	m, s := target.Base, &state.Summary
	m.Files = slices.DeleteFunc(slices.Clone(m.Files), func(f shards.File) bool { return slices.Contains(state.Retired, f.Name) })
	m.Accounts = m.AllAccounts()
	// Counts by step would be short if an earlier version began the dataset.
	lacksSteps := m.Read > 0 && m.Steps == nil
	if m.Add(s.Accounts); lacksSteps {
		m.Steps = nil
	}
	m.Rejected += s.Rejected
	m.Accepted = slices.Concat(m.Accepted, s.Breaches)
	m.Facts = state.Facts
	return m
}

func (b *Build) smallFiles(ctx context.Context, planned plan.Plan, state *State, stored *schema.Spec) (map[string][]byte, error) {
	if err := b.Load(ctx); err != nil {
		return nil, err
	}
	files, err := b.Program.DatasetFiles(ctx, NotesOf(b.Output, state.Notes))
	if err != nil {
		return nil, err
	}
	for name, path := range planned.Carried {
		if files[name], err = storage.ReadFile(ctx, path); err != nil {
			return nil, err
		}
	}
	if source := b.Program.Env.Spec.Source; source != "" {
		files[filenames.Source] = []byte(source)
	}
	if !stored.Output.NoStatistics {
		files[filenames.Statistics], err = b.statistics(ctx, stored, planned.Extends, state.Tally.Findings.Statistics)
	}
	return files, err
}

func (b *Build) statistics(ctx context.Context, stored *schema.Spec, hasEarlier bool, added stats.Dataset) ([]byte, error) {
	var all stats.Dataset
	if hasEarlier {
		if err := storage.ReadJSON(ctx, storage.Join(b.Output.Dir, filenames.Statistics), &all); err != nil {
			return nil, err
		}
	}
	var keys []string
	for _, leaf := range stored.Leaves() {
		keys = append(keys, leaf.Key)
	}
	all.Merge(added)
	all.Finish(keys)
	data, err := json.MarshalIndent(all, "", " ")
	return append(data, '\n'), err
}

func (b *Build) writeList(ctx context.Context, w io.Writer, base *shards.Manifest, name string, added []rejects.Stored) error {
	if slices.ContainsFunc(base.Files, func(f shards.File) bool { return f.Name == name }) {
		if err := storage.CopyTo(ctx, w, storage.Join(b.Output.Dir, name)); err != nil {
			return err
		}
	}
	return rejects.Write(ctx, w, added)
}
