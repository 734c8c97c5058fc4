package stages

import (
	"context"
	"maps"
	"slices"

	"github.com/recordmill/recordmill/internal/columns/stats"
	"github.com/recordmill/recordmill/internal/engine/plan"
	"github.com/recordmill/recordmill/internal/engine/revision"
	"github.com/recordmill/recordmill/internal/schema"
	"github.com/recordmill/recordmill/internal/storage"
	"github.com/recordmill/recordmill/internal/storage/filenames"
	"github.com/recordmill/recordmill/shards"
)

// Commit adds the statistics, the lists and the steps' own files to those that the stages have written, and publishes them together.
// It completes the summary's Change.
func (b *Build) Commit(ctx context.Context, planned plan.Plan, state *State) (*shards.Manifest, error) {
	draft, err := revision.Open(ctx, b.Output, b.Sink, planned.Base)
	if err != nil {
		return nil, err
	}
	addCounts(&draft.Manifest, state)
	if err := b.addShards(draft, state); err != nil {
		return nil, err
	}
	stored, err := b.Program.LearnedSpec(ctx, NotesOf(b.Output, state.Notes))
	if err != nil {
		return nil, err
	}
	if err := b.addStepsFiles(ctx, draft, planned, state); err != nil {
		return nil, err
	}
	if err := b.addStatistics(ctx, draft, stored, state); err != nil {
		return nil, err
	}
	if err := b.writeLists(ctx, draft, planned, state); err != nil {
		return nil, err
	}
	if draft.Manifest.Appendable {
		change := planned.Change
		change.Added = state.Summary.Records
		draft.Ledger.Marks, state.Summary.Change = planned.Marks, &change
		if err := draft.Record(ctx, &change, !planned.GoesOn); err != nil {
			return nil, err
		}
	}
	if planned.Confirms {
		draft.Approve = func(next *shards.Manifest) error { return b.Output.Confirm(ctx, planned.Target, next) }
	}
	return draft.Publish(ctx, func(m *shards.Manifest) (map[string][]byte, error) { return b.Sink.Metadata(m, stored) })
}

// addShards makes sure that those which tasks have written together hold every record.
func (b *Build) addShards(draft *revision.Draft, state *State) (err error) {
	records := int64(0)
	for _, shard := range state.Shards {
		records += shard.Records
	}
	if records != state.Summary.Records {
		return ErrIncomplete
	}
	lots := state.Lots
	if lots == nil && draft.Manifest.Appendable {
		lots, err = lotsOf(draft.Folder, state.Records, state.Tally.Findings.Statistics)
	}
	draft.Apply(state.Rewritten)
	draft.Add(state.Shards, lots)
	return err
}

func addCounts(m *shards.Manifest, state *State) {
	s := &state.Summary
	// Counts by step would be short if an earlier version began the dataset.
	lacksSteps := m.Read > 0 && m.Steps == nil
	if m.Add(s.Accounts); lacksSteps {
		m.Steps = nil
	}
	m.Rejected += s.Rejected
	m.Accepted = slices.Concat(m.Accepted, s.Breaches)
	m.Facts = state.Facts
}

func (b *Build) addStepsFiles(ctx context.Context, draft *revision.Draft, planned plan.Plan, state *State) error {
	for _, name := range state.Retired {
		delete(draft.Files, name)
	}
	maps.Copy(draft.Files, state.Files)
	if err := b.Load(ctx); err != nil {
		return err
	}
	files, err := b.Program.DatasetFiles(ctx, NotesOf(b.Output, state.Notes))
	if err != nil {
		return err
	}
	for name, path := range planned.Carried {
		if files[name], err = storage.ReadFile(ctx, path); err != nil {
			return err
		}
	}
	if source := b.Program.Env.Spec.Source; source != "" {
		files[filenames.Source] = []byte(source)
	}
	return draft.Write(files)
}

func (b *Build) addStatistics(ctx context.Context, draft *revision.Draft, stored *schema.Spec, state *State) error {
	switch {
	case stored.Output.NoStatistics:
		return nil
	case state.Rewritten != nil:
		return draft.AddUpStatistics(ctx, stored)
	}
	var all stats.Dataset
	if old, ok := draft.Files[filenames.Statistics]; ok {
		if err := storage.ReadJSON(ctx, old.Path, &all); err != nil {
			return err
		}
	}
	all.Merge(state.Tally.Findings.Statistics)
	return draft.SetStatistics(all, stored)
}
