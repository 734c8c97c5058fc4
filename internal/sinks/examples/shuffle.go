package examples

import (
	"slices"
	"strconv"

	"github.com/recordmill/recordmill/internal/operators/operator"
	"github.com/recordmill/recordmill/internal/storage/parts"
)

// mergeRounds is enough for the cube of the fan-in in sorted parts: half a petabyte.
const mergeRounds = 2

func (e *examples) Stages() (stages []operator.Stage) {
	for round := 1; round <= mergeRounds && e.isKeyed; round++ {
		stages = append(stages, operator.NewStage("Merge"+strconv.Itoa(round), divideRuns, mergeStretch, collectStretches))
	}
	return append(stages, operator.NewStage("WriteShards", e.divideSplits, e.writeShards, e.collectShards))
}

// A stretch is a part of the run into which a group of a split's runs is merged.
// As a task it has the Slice to read, and as a result the Run that was written.
type stretch struct {
	Table   string
	Group   int
	Records int64
	Slice   parts.Slice
	Run     parts.Run
}

// divideRuns merges the sorted runs of each split that has more than one task should read at once.
func divideRuns(r *operator.Round) (tasks []stretch, _ error) {
	for _, split := range r.TableNames(TablePrefix) {
		table := TablePrefix + split
		if len(r.Table(table)) <= r.Env.FanIn {
			continue
		}
		for number, group := range slices.Collect(slices.Chunk(r.TakeTable(table), r.Env.FanIn)) {
			records, bytes := parts.Size(group...)
			stretches := min(max(bytes/max(64*r.Env.TaskSize, parts.WorthMerging(group)), 1), records)
			counts := make([]int64, stretches)
			for i := range stretches {
				counts[i] = records*(i+1)/stretches - records*i/stretches
			}
			for i, slice := range parts.Cut(group, true, counts) {
				tasks = append(tasks, stretch{Table: table, Group: number, Records: counts[i], Slice: slice})
			}
		}
	}
	return tasks, nil
}

func mergeStretch(t *operator.Task, task stretch) (stretch, error) {
	result := stretch{Table: task.Table, Group: task.Group}
	err := task.Slice.Read(t.Ctx, func(r *parts.Reader) (err error) {
		result.Run, err = r.Merge(t.Folder, task.Records, true)
		return err
	})
	return result, err
}

func collectStretches(r *operator.Round, results []stretch) error {
	for _, result := range results {
		runs := r.State.Tables[result.Table]
		if result.Group == len(runs) {
			runs = append(runs, nil)
		}
		runs[result.Group] = append(runs[result.Group], result.Run...)
		r.State.Tables[result.Table] = runs
	}
	return nil
}
