package stages

import (
	"context"
	"fmt"
	"slices"

	"github.com/recordmill/recordmill/internal/engine/convert"
	"github.com/recordmill/recordmill/internal/engine/parts"
)

// mergeRounds is enough for the cube of the fan-in in sorted parts: half a petabyte.
const mergeRounds = 2

// MergeKeys returns the stages that leave the state's Keys in few enough runs to be read at once. What goes into their names.
func (b *Build) MergeKeys(what string) List {
	return merger{b, func(s *State) [][]parts.Run { return s.Keys }, true}.rounds(what)
}

// MergeVerdicts does the same for its Verdicts.
func (b *Build) MergeVerdicts(what string) List {
	return merger{b, func(s *State) [][]parts.Run { return s.Verdicts }, false}.rounds(what)
}

// MergeRecords does the same for its Runs.
func (b *Build) MergeRecords(what string, hasHeaders bool) List {
	return merger{b, func(s *State) [][]parts.Run { return s.Runs }, hasHeaders}.rounds(what)
}

func (m merger) rounds(what string) (list List) {
	for round := 1; round <= mergeRounds; round++ {
		list = append(list, One(fmt.Sprint("Merge", what, round), m)...)
	}
	return list
}

// A merger merges the sorted runs of each split that has more than one task should read at once.
type merger struct {
	*Build
	runs       func(*State) [][]parts.Run
	hasHeaders bool
}

// A stretch is a part of the run into which a group of a split's runs is merged.
// As a task it has the Slice to read, and as a result the Run that was written.
type stretch struct {
	Split, Group int
	// Records is negative for a slice that ends at a key.
	Records int64
	Slice   parts.Slice
	Run     parts.Run
}

func (m merger) Divide(_ context.Context, state *State) (tasks []stretch, err error) {
	for split, runs := range m.runs(state) {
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
			var cut []parts.Slice
			if m.hasHeaders {
				cut, counts = parts.CutByKey(group, parts.EvenKeys(stretches), true), slices.Repeat([]int64{-1}, len(counts))
			} else {
				cut = parts.Cut(group, true, counts)
			}
			for i, slice := range cut {
				tasks = append(tasks, stretch{Split: split, Group: g, Records: counts[i], Slice: slice})
			}
		}
		m.runs(state)[split] = make([]parts.Run, len(groups))
	}
	return tasks, nil
}

func (m merger) Run(ctx context.Context, _ *convert.Worker, _ int, task stretch) (stretch, error) {
	result := stretch{Split: task.Split, Group: task.Group}
	err := task.Slice.Read(ctx, func(r *parts.Reader) (err error) {
		result.Run, err = r.Merge(ctx, m.Output.Temp(PartsDir), task.Records, true)
		return err
	})
	return result, err
}

func (m merger) Collect(_ context.Context, state *State, results []stretch) error {
	for _, r := range results {
		run := &m.runs(state)[r.Split][r.Group]
		*run = append(*run, r.Run...)
	}
	return nil
}
