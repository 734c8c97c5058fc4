package stages

import (
	"context"
	"encoding/json"
	"io"

	"github.com/recordmill/recordmill/internal/build/publish"
	"github.com/recordmill/recordmill/internal/build/rejects"
	"github.com/recordmill/recordmill/internal/filenames"
	"github.com/recordmill/recordmill/internal/stats"
	"github.com/recordmill/recordmill/internal/storage"
	"github.com/recordmill/recordmill/shards"
	"github.com/recordmill/recordmill/specs"
)

// Commit adds the statistics and the rejects to the shards that the stages have written, and publishes them together.
func Commit(ctx context.Context, output *publish.Output, spec *specs.Spec, target publish.Target, state *State) (*shards.Manifest, error) {
	staged := state.Shards
	if !spec.Output.NoStatistics {
		file, err := stageStatistics(ctx, output, spec, target.Extends, state.Statistics)
		if err != nil {
			return nil, err
		}
		staged = append(staged, file)
	}
	if state.Summary.Rejected > 0 {
		file, err := stageRejects(ctx, output, target.Base.Rejected > 0, state.Rejects)
		if err != nil {
			return nil, err
		}
		staged = append(staged, file)
	}
	target.Base.Rejected += state.Summary.Rejected
	return output.Publish(ctx, target.Base, spec, staged)
}

func stageStatistics(ctx context.Context, output *publish.Output, spec *specs.Spec, hasEarlier bool, added stats.Dataset) (publish.Staged, error) {
	var all stats.Dataset
	if hasEarlier {
		if err := storage.ReadJSON(ctx, storage.Join(output.Dir, filenames.Statistics), &all); err != nil {
			return publish.Staged{}, err
		}
	}
	var keys []string
	for _, leaf := range spec.Leaves() {
		keys = append(keys, leaf.Key)
	}
	all.Merge(added)
	all.Finish(keys)
	return output.Stage(ctx, filenames.Statistics, 1, func(w io.Writer) error {
		encoder := json.NewEncoder(w)
		encoder.SetIndent("", " ")
		return encoder.Encode(all)
	})
}

func stageRejects(ctx context.Context, output *publish.Output, hasEarlier bool, added []rejects.Stored) (publish.Staged, error) {
	return output.Stage(ctx, filenames.Rejected, 0, func(w io.Writer) error {
		if hasEarlier {
			if err := storage.CopyTo(ctx, w, storage.Join(output.Dir, filenames.Rejected)); err != nil {
				return err
			}
		}
		return rejects.Write(ctx, w, added)
	})
}
