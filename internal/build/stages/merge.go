package stages

import (
	"context"
	"slices"

	"github.com/recordmill/recordmill/internal/build/convert"
	"github.com/recordmill/recordmill/internal/build/parts"
	"github.com/recordmill/recordmill/internal/build/publish"
)

// Merge is the stage of a shuffle that merges the runs of each split that has more than a shard's writer should read at once.
type Merge struct {
	Output *publish.Output
	// FanIn is the most runs that are merged at once, and TaskSize as in WriteShards.
	FanIn    int
	TaskSize int64
}

// Stage returns m as one of a List.
func (m Merge) Stage() Stage { return newStage(m) }

// A stretch is a part of the run into which a group of a split's runs is merged.
// As a task it has the Slice to read, and as a result the Run that was written.
type stretch struct {
	Split, Group int
	Records      int64
	Slice        parts.Slice
	Run          parts.Run
}

func (m Merge) divide(_ context.Context, state *State) (tasks []stretch, err error) {
	for split, runs := range state.Runs {
		if len(runs) <= m.FanIn {
			continue
		}
		groups := slices.Collect(slices.Chunk(runs, m.FanIn))
		for g, group := range groups {
			records, bytes := parts.Size(group...)
			stretches := min(max(bytes/max(64*m.TaskSize, parts.WorthMerging(group)), 1), records)
			counts := make([]int64, stretches)
			for i := range stretches {
				counts[i] = records*(i+1)/stretches - records*i/stretches
			}
			for i, slice := range parts.Cut(group, true, counts) {
				tasks = append(tasks, stretch{Split: split, Group: g, Records: counts[i], Slice: slice})
			}
		}
		state.Runs[split] = make([]parts.Run, len(groups))
	}
	return tasks, nil
}

func (m Merge) run(ctx context.Context, _ *convert.Worker, _ int, task stretch) (stretch, error) {
	result := stretch{Split: task.Split, Group: task.Group}
	err := task.Slice.Read(ctx, func(r *parts.Reader) (err error) {
		result.Run, err = r.Merge(ctx, m.Output.Temp(partsDir), task.Records, true)
		return err
	})
	return result, err
}

func (m Merge) collect(_ context.Context, state *State, results []stretch) error {
	for _, r := range results {
		state.Runs[r.Split][r.Group] = append(state.Runs[r.Split][r.Group], r.Run...)
	}
	return nil
}
