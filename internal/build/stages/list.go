package stages

import (
	"context"
	"fmt"
	"sync"

	"github.com/recordmill/recordmill/internal/build/convert"
	"github.com/recordmill/recordmill/internal/build/parts"
	"github.com/recordmill/recordmill/internal/build/plan"
	"github.com/recordmill/recordmill/internal/build/publish"
	"github.com/recordmill/recordmill/internal/build/rejects"
	"github.com/recordmill/recordmill/internal/steps"
	"github.com/recordmill/recordmill/internal/storage"
	"github.com/recordmill/recordmill/specs"
)

// Tuning holds sizes that never change the result. Tests lower them, to reach with little data what takes a lot.
type Tuning struct {
	// SortSize is how many bytes are sorted in memory, and FanIn the most runs that are merged at once.
	ChunkSize, SortSize, FanIn int
	// TaskSize is the least bytes that one task takes on.
	TaskSize, AlignFrom int64
}

// A Build is what the stages of one build share within a process.
type Build struct {
	Spec *specs.Spec
	Tuning
	Output    *publish.Output
	Pool      *convert.Pool
	Plan      plan.Source
	Stop      *Stop
	Allowance rejects.Allowance
	Progress  *WriteProgress
	// Load reads the files that the steps need, if this process has not yet.
	Load func(context.Context) error
	// TakesParts says that a part which holds exactly a shard's records becomes that shard.
	TakesParts bool
	// MayWait says that more input may come, so that having no records is no error.
	MayWait bool
	// IsRemote says that the launcher is in another process, and may see files that this one does not.
	IsRemote bool
	// IsCheck leaves out the stages that change no count.
	IsCheck bool

	finishing sync.Mutex
	finished  *steps.Finish
	// finishedFrom is the path that finished was read from.
	finishedFrom string
}

// mergeRounds is enough for the cube of the fan-in in sorted parts: half a petabyte.
const mergeRounds = 2

// List returns the stages in order. Their names need no more than the spec, so a graph can be made before any input is seen.
func (b *Build) List() (list List) {
	spec := b.Spec
	add := func(name string, stage Stage) {
		stage.Name = name
		list = append(list, stage)
	}
	merge := func(what string, runs func(*State) [][]parts.Run, hasHeaders bool) {
		for round := 1; round <= mergeRounds; round++ {
			add(fmt.Sprint("Merge", what, round), newStage(merger{b, runs, hasHeaders}))
		}
	}
	records, keys, verdicts := func(s *State) [][]parts.Run { return s.Runs }, func(s *State) [][]parts.Run { return s.Keys }, func(s *State) [][]parts.Run { return s.Verdicts }

	add("Serialize", newStage(serializer{b}))
	if spec.Dedup != nil {
		add("SortKeys", newStage(keySorter{b}))
		merge("Keys", keys, true)
		add("FindDuplicates", newStage(duplicateFinder{b}))
		merge("Duplicates", verdicts, false)
	}
	if partition := spec.Input.Partition; partition != nil && partition.Stratify != "" {
		add("SortClasses", newStage(classSorter{b}))
		merge("Classes", keys, true)
		add("Stratify", newStage(stratifier{b}))
		merge("Shares", verdicts, false)
	}
	if steps.Learns(spec) {
		add("Count", newStage(counter{b}))
		merge("Counts", keys, true)
		add("Learn", newStage(learner{b}))
	}
	if convert.NextForm(spec, convert.RawRows) == convert.RawRows {
		add("Apply", newStage(applier{b}))
	}
	if spec.Group != nil {
		merge("Groups", records, true)
		add("Group", newStage(grouper{b}))
	}
	if spec.Pack != nil {
		add("Pack", newStage(packer{b}))
	}
	if spec.Expect != nil && spec.Expect.Disjoint != nil {
		add("SortValues", newStage(valueSorter{b}))
		merge("Values", keys, true)
		add("FindLeaks", newStage(leakFinder{b}))
	}
	if b.IsCheck {
		return list
	}
	if spec.Output.Shuffle {
		merge("", records, false)
	}
	add("WriteShards", b.WriteShards(spec.Output.Shuffle))
	return list
}

// finish returns the step that applies what is stored at a path, which is "" for a spec that learns nothing.
func (b *Build) finish(ctx context.Context, path string) (_ *steps.Finish, err error) {
	b.finishing.Lock()
	defer b.finishing.Unlock()
	if b.finished != nil && b.finishedFrom == path {
		return b.finished, nil
	}
	var learned steps.Learned
	if path != "" {
		err = storage.ReadJSON(ctx, path, &learned)
	}
	if err == nil {
		b.finishedFrom = path
		b.finished, err = b.Pool.NewFinish(learned)
	}
	return b.finished, err
}

// evenSlices cuts runs whose keys are hashes into tasks.
func (b *Build) evenSlices(runs []parts.Run) []parts.Slice {
	_, bytes := parts.Size(runs...)
	if bytes == 0 {
		return nil
	}
	return parts.CutByKey(runs, parts.EvenKeys(1+bytes/max(4*b.TaskSize, parts.WorthMerging(runs))), true)
}
