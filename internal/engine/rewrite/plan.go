package rewrite

import (
	"context"
	"fmt"
	"slices"

	"github.com/recordmill/recordmill/internal/engine/ledger"
	"github.com/recordmill/recordmill/internal/storage/provenance"
	"github.com/recordmill/recordmill/internal/support/display"
	"github.com/recordmill/recordmill/shards"
)

// A Removal is the work of taking some inputs' records out of a dataset.
type Removal struct {
	Tasks []Task `json:",omitempty"`
	// Records counts them all, and OfGone those of the inputs that are not read again.
	Records, OfGone int64
}

// PlanRemoval takes a dataset that is traced, the inputs whose records go, and those of them that are gone.
func (d Dataset) PlanRemoval(ctx context.Context, book *ledger.Ledger, inputs, gone []shards.Input) (r Removal, _ error) {
	sourceOf, isGone := SourcesOf(inputs), map[provenance.ID]bool{}
	for _, input := range gone {
		isGone[ledger.IDOf(input)] = true
	}
	for _, shard := range book.Shards {
		list, err := shard.Provenance.Load(ctx, shard.Records)
		if err != nil {
			return r, fmt.Errorf("%s: %w", display.Escape(shard.Path), err)
		}
		task, left := d.NewTask(shard), shard.Records
		task.SourceOf = map[provenance.ID]string{}
		for i, input := range list.Inputs {
			source, isRemoved := sourceOf[input]
			if !isRemoved {
				continue
			}
			task.Inputs, task.SourceOf[input] = append(task.Inputs, input), source
			left -= list.Records[i]
			if isGone[input] {
				r.OfGone += list.Records[i]
			}
		}
		if left < shard.Records {
			slices.Sort(task.Inputs)
			task.Writes, task.Counts = left > 0, left > 0 && d.HasStatistics
			r.Tasks, r.Records = append(r.Tasks, task), r.Records+shard.Records-left
		}
	}
	r.Tasks = append(r.Tasks, d.Recounts(book, r.Tasks)...)
	return r, nil
}

// SourcesOf returns that of each of some inputs.
func SourcesOf(inputs []shards.Input) map[provenance.ID]string {
	sourceOf := map[provenance.ID]string{}
	for _, input := range inputs {
		sourceOf[ledger.IDOf(input)] = input.Source
	}
	return sourceOf
}

// NewTask returns one that only reads some shards.
func (d Dataset) NewTask(some ...ledger.Shard) Task {
	task := Task{Dataset: d}
	for _, shard := range some {
		task.Shards = append(task.Shards, shard.StagedShard)
	}
	return task
}

// Recounts returns a task for each other shard that has no tally once some tasks have changed theirs.
func (d Dataset) Recounts(book *ledger.Ledger, changes []Task) (tasks []Task) {
	if !d.HasStatistics || changes == nil {
		return nil
	}
	isChanged, isVoid := map[string]bool{}, map[int]bool{0: true}
	for _, task := range changes {
		isChanged[task.Shards[0].Name] = true
	}
	for _, shard := range book.Shards {
		isVoid[shard.Tally] = isVoid[shard.Tally] || isChanged[shard.Name]
	}
	for _, shard := range book.Shards {
		if isVoid[shard.Tally] && !isChanged[shard.Name] {
			task := d.NewTask(shard)
			task.Counts = true
			tasks = append(tasks, task)
		}
	}
	return tasks
}

// Shards counts those that it writes anew or removes.
func (r Removal) Shards() (count int) {
	for _, task := range r.Tasks {
		if task.Inputs != nil {
			count++
		}
	}
	return count
}
