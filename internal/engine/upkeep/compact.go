package upkeep

import (
	"cmp"
	"context"
	"slices"

	"github.com/recordmill/recordmill/internal/engine/ledger"
	"github.com/recordmill/recordmill/internal/engine/rewrite"
	"github.com/recordmill/recordmill/internal/engine/settings"
	"github.com/recordmill/recordmill/internal/storage"
	"github.com/recordmill/recordmill/shards"
)

// A Compaction joins small shards that follow one another.
type Compaction struct {
	Options
	// ShardSize is 0 for that of the dataset's last build.
	ShardSize int64
}

// Run compacts the dataset in dir.
func (c Compaction) Run(ctx context.Context, dir string) (result Result, _ error) {
	err := c.editing(ctx, dir, true, func(ctx context.Context, e *edit) (err error) {
		result, err = c.compact(ctx, e)
		return err
	})
	return result, err
}

func (c Compaction) compact(ctx context.Context, e *edit) (result Result, err error) {
	size := cmp.Or(c.ShardSize, settings.OutputOf(e.old).Output.ShardSize)
	before, stretches := len(e.Ledger.Shards), joinable(e.Ledger.Shards, size)
	result = Result{Manifest: e.old, NewShards: len(stretches)}
	for _, s := range stretches {
		result.OldShards += s.end - s.first
	}
	if stretches == nil || c.DryRun {
		return result, nil
	}
	// A file may take less than its parts, as each of ArrayRecord's is padded. Then more can be joined.
	for ; stretches != nil; stretches = joinable(e.Ledger.Shards, size) {
		if err := e.join(ctx, stretches); err != nil {
			return Result{}, err
		}
	}
	isNew := func(s ledger.Shard) bool { return storage.Dir(s.Path) != e.dataset.Dir }
	untouched := len(slices.DeleteFunc(slices.Clone(e.Ledger.Shards), isNew))
	result.OldShards, result.NewShards = before-untouched, len(e.Ledger.Shards)-untouched
	forgetOldNotes(&e.Manifest)
	result.Change = &shards.Change{Command: "compact"}
	result.Manifest, err = e.publish(ctx, result.Change)
	return result, err
}

// A stretch is the shards from first up to end.
type stretch struct{ first, end int }

func joinable(all []ledger.Shard, size int64) (stretches []stretch) {
	for first, end := 0, 0; first < len(all); first = end {
		bytes := all[first].Bytes
		for end = first + 1; end < len(all) && all[end].Split == all[first].Split && bytes+all[end].Bytes <= size; end++ {
			bytes += all[end].Bytes
		}
		if end-first > 1 {
			stretches = append(stretches, stretch{first, end})
		}
	}
	return stretches
}

func (e *edit) join(ctx context.Context, stretches []stretch) error {
	var tasks []rewrite.Task
	for _, s := range stretches {
		task := e.dataset.NewTask(e.Ledger.Shards[s.first:s.end]...)
		task.Writes = true
		tasks = append(tasks, task)
		if err := e.Ledger.JoinTallies(ctx, e.Folder, s.first, s.end); err != nil {
			return err
		}
	}
	e.announce(tasks)
	results, err := e.run(ctx, tasks)
	if err != nil {
		return err
	}
	e.Apply(results)
	e.Ledger.Shards = slices.DeleteFunc(e.Ledger.Shards, func(s ledger.Shard) bool { return s.Records == 0 })
	return nil
}

// forgetOldNotes shortens the lists of a manifest that only ever grow.
func forgetOldNotes(m *shards.Manifest) {
	const mostKept = 100
	m.Accepted = m.Accepted[max(len(m.Accepted)-mostKept, 0):]
	m.Topics = slices.Clone(m.Topics)
	for i := range m.Topics {
		lost := m.Topics[i].Lost
		m.Topics[i].Lost = lost[max(len(lost)-mostKept, 0):]
	}
}
