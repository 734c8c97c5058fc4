package operator

import (
	"math"
	"slices"
	"strconv"

	"github.com/recordmill/recordmill/internal/columns/spill"
	"github.com/recordmill/recordmill/internal/storage/parts"
)

// mergeRounds is enough for the cube of the fan-in in sorted runs.
const mergeRounds = 2

// mergeMemory bounds the blocks that a merge holds, one of each run, unless they are few.
const mergeMemory = 32 << 20

// Merging returns the stages that leave a table in few enough runs to be read at once. What goes into their names.
func Merging(what, table string, layout spill.Layout) (stages []Stage) {
	for round := 1; round <= mergeRounds; round++ {
		m := merger{table, layout, mergeRounds + 2 - round}
		stages = append(stages, NewStage("Merge"+what+strconv.Itoa(round), m.divide, m.run, m.collect))
	}
	return stages
}

type merger struct {
	table  string
	layout spill.Layout
	// readsLeft counts this round, the later ones, and the reading after them.
	readsLeft int
}

// A mergeTask makes one stretch of the run into which a group of runs is merged.
type mergeTask struct {
	Group int
	Slice parts.Slice
}

type merged struct {
	Group int
	Run   parts.Run
}

// fanIn returns how many runs are merged at once. Large records make that fewer.
func (m merger) fanIn(runs []parts.Run, most int) int {
	largest := int64(1)
	for _, run := range runs {
		for _, block := range run[0].Blocks {
			largest = max(largest, block.Bytes)
		}
	}
	needed := int(math.Ceil(math.Pow(float64(len(runs)), 1/float64(m.readsLeft))))
	return min(max(int(mergeMemory/largest), needed, 2), most)
}

func (m merger) divide(r *Round) (tasks []mergeTask, _ error) {
	runs := r.Table(m.table)
	fanIn := m.fanIn(runs, r.Env.FanIn)
	if len(runs) <= fanIn {
		return nil, nil
	}
	for number, group := range slices.Collect(slices.Chunk(r.TakeTable(m.table), fanIn)) {
		_, bytes := parts.Size(group...)
		count := 1 + bytes/max(16*r.Env.TaskSize, parts.WorthMerging(group))
		for _, slice := range parts.CutByKey(group, parts.QuantileKeys(group, int(count))) {
			tasks = append(tasks, mergeTask{number, slice})
		}
	}
	return tasks, nil
}

func (m merger) run(t *Task, task mergeTask) (merged, error) {
	reader := spill.NewMerger(t.Ctx, m.layout, task.Slice)
	defer reader.Close()
	run, err := reader.WriteRun(t.Folder, m.layout)
	return merged{task.Group, run}, err
}

func (m merger) collect(r *Round, results []merged) error {
	if len(results) == 0 {
		return nil
	}
	runs := make([]parts.Run, results[len(results)-1].Group+1)
	for _, result := range results {
		runs[result.Group] = append(runs[result.Group], result.Run...)
	}
	r.State.Tables[r.Notes.scope+m.table] = runs
	return nil
}
